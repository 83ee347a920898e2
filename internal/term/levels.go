package term

// IndependentLevels is a Term whose levels may be independent, given its hyperparameters.
type IndependentLevels interface {
	// FindStratum returns the index of a level's covariance matrix, or -1 if the level depends on others.
	FindStratum(level int) int
	// ComputeCovarianceRoots returns for each draw, column after column, a matrix R such that R·Rᵀ is the covariance
	// of the members in a stratum. It reads only the DrawCount and GetDraws of context.
	ComputeCovarianceRoots(context SamplerContext, stratum int) []float64
}

func (t *iid) FindStratum(int) int {
	if t.levelCovariance != nil {
		return -1
	}
	return 0
}

func (t *iid) ComputeCovarianceRoots(context SamplerContext, _ int) []float64 {
	context.FirstIndices = make([]int, len(t.members))
	return (&iidSampler{SamplerContext: context}).computeCovarianceRoots()
}

func (t stratified) FindStratum(level int) int {
	if t.levelCovariance != nil {
		return -1
	}
	return int(t.members[0].Design.Strata.Indices[level])
}

func (t stratified) ComputeCovarianceRoots(context SamplerContext, stratum int) []float64 {
	return t.iid.ComputeCovarianceRoots(t.selectStratum(context, stratum), 0)
}
