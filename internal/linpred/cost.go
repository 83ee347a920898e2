package linpred

// Approximate nanoseconds of a product and its transpose, measured on an AMD Zen 3. They only choose between
// equivalent forms, and are constants so that the order of addition depends on the model alone.
const (
	denseCost   = 0.2 // per cell
	indexedCost = 1.1 // per cell
	bundleCost  = 1.7 // per cell, for up to four columns
	runOverhead = 22  // per run
)

// estimateRunCost returns the cost per cell of a column that is processed a run at a time.
func estimateRunCost(runCount, cellCount int) float64 {
	return denseCost + runOverhead*float64(runCount)/float64(max(cellCount, 1))
}

// estimateCost returns the column's cost per cell.
func (c *column) estimateCost() float64 {
	switch {
	case c.factor == nil, c.isIdentity:
		return denseCost
	case c.runs != nil:
		return estimateRunCost(len(c.runs), len(c.levels))
	}
	return c.estimateUnsortedCost()
}

// estimateUnsortedCost returns the column's cost per cell if its levels have no runs.
func (c *column) estimateUnsortedCost() float64 {
	switch {
	case c.factor == nil:
		return denseCost
	case c.values == nil:
		return indexedCost
	}
	return indexedCost + 2*denseCost
}

// EstimateCellNanoseconds returns the approximate time of one cell's predictors and their transpose.
func (p *Plan) EstimateCellNanoseconds() float64 {
	cost := bundleCost * float64(len(p.bundles))
	for _, predictor := range p.predictors {
		cost += denseCost * float64(len(predictor.dense))
		for _, c := range predictor.indexed {
			cost += c.estimateCost()
		}
	}
	return cost
}
