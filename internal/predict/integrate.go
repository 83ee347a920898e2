package predict

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"gpusample/internal/stream"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// maxIntegratedEffects bounds the time per row, which grows with its cube. Further effects keep their draws.
const maxIntegratedEffects = 32

var integrationKey = stream.HashLabels("row effects")

// An integrator integrates a row's likelihood over the effects that no other row informs, in all draws at once.
//
// It uses importance sampling, from the effects' prior times a Gaussian approximation of the likelihood. The first
// sample is the draw's own value of the effects. Where the fit includes the row, that makes the reciprocal of the estimate
// an exact importance ratio, as in particle Gibbs (Andrieu, Doucet and Holenstein 2010). Where the fit omits the row, it
// is a sample from the prior, which bounds the weights of a mixture (Hesterberg 1995). So a poor approximation adds noise
// and no bias.
type integrator struct {
	// fitted has the draws of the fit to all rows. target is fitted, or has those of a fit without the row.
	fitted, target *seriesWorker
	terms          []*independentTerm

	effects    []rowEffect
	predictors []int // those that the effects enter
	site       site
	buffers    [][]float64
	usedCount  int // of buffers
}

// A site is the quadratic gradientᵀx - xᵀ·precision·x/2 that approximates a row's log-likelihood, where x is the
// integrator's predictors minus centre.
type site struct {
	centre, gradient []float64
	precision        *mat.SymDense
}

// takeSeries returns count series of zeros, which are valid until the next row.
func (n *integrator) takeSeries(count int) [][]float64 {
	if missing := n.usedCount + count - len(n.buffers); missing > 0 {
		n.buffers = append(n.buffers, allocateMatrix(missing, max(n.fitted.job.draws.count, n.target.job.draws.count))...)
	}
	series := slices.Clone(n.buffers[n.usedCount:][:count])
	for k := range series {
		series[k] = series[k][:n.target.job.draws.count]
		clear(series[k])
	}
	n.usedCount += count
	return series
}

// computeLogLik returns a row's log-likelihood in each of target's draws, without its constant, until the next call.
func (n *integrator) computeLogLik(row int32, stats [][]float64) ([]float64, error) {
	if err := n.target.loadOnHost([]int32{row}, stats); err != nil {
		return nil, err
	}
	conditional := n.target.computeOutputs(0)[0]
	n.effects, n.predictors, n.usedCount = listRowEffects(n.effects[:0], n.terms, n.target.rows, row), n.predictors[:0], 0
	for _, effect := range n.effects {
		if !slices.Contains(n.predictors, effect.predictor) {
			n.predictors = append(n.predictors, effect.predictor)
		}
	}
	if len(n.effects) == 0 {
		return conditional, nil
	}
	if n.fitted != n.target {
		if err := n.fitted.loadOnHost([]int32{row}, stats); err != nil {
			return nil, err
		}
		n.fitted.computeOutputs(0)
	}
	n.fitSite()
	return n.sampleEffects(row, conditional), nil
}

// fitSite regresses the score on the predictors over the fitted draws, which gives the expected Hessian (Stein's lemma).
func (n *integrator) fitSite() {
	size, drawCount := len(n.predictors), n.fitted.job.draws.count
	n.site = site{make([]float64, size), make([]float64, size), mat.NewSymDense(size, nil)}
	deviations, scores := n.takeSeries(size), make([][]float64, size)
	for i, p := range n.predictors {
		deviations[i], scores[i] = deviations[i][:drawCount], n.fitted.scores[p]
		n.site.centre[i], n.site.gradient[i] = vec.Sum(n.fitted.eta[p])/float64(drawCount), vec.Sum(scores[i])/float64(drawCount)
		vec.Shift(deviations[i], -n.site.centre[i], n.fitted.eta[p])
	}
	scatter, products := mat.NewDense(size, size, nil), mat.NewDense(size, size, nil)
	for i, x := range deviations {
		for j, y := range deviations {
			scatter.Set(i, j, vec.Dot(x, y))
			products.Set(i, j, -vec.Dot(x, scores[j]))
		}
		const ridge = 1e-9 // one effect can make several predictors collinear
		scatter.Set(i, i, (1+ridge)*scatter.At(i, i))
	}
	var slopes, vectors mat.Dense
	var eigen mat.EigenSym
	if slopes.Solve(scatter, products) != nil || !vec.IsFinite(mat.Sum(&slopes)+vec.Sum(n.site.gradient)) {
		clear(n.site.gradient) // leaves the prior
		return
	}
	products.Add(&slopes, slopes.T())
	if eigen.Factorize(mat.NewSymDense(size, products.RawMatrix().Data), true) {
		eigen.VectorsTo(&vectors)
		for k, value := range eigen.Values(nil) { // a likelihood need not be log-concave
			n.site.precision.SymRankOne(n.site.precision, max(0, value/2), vectors.ColView(k))
		}
	}
}

// evaluate sets logSite to the site at x. scratch is a series.
func (s *site) evaluate(logSite []float64, x [][]float64, scratch []float64) {
	clear(logSite)
	for i := range x {
		vec.Fill(scratch, s.gradient[i])
		s.subtractProduct(scratch, i, 0.5, x)
		vec.AddMul(logSite, scratch, x[i])
	}
}

// subtractProduct subtracts factor times element i of precision·x from result.
func (s *site) subtractProduct(result []float64, i int, factor float64, x [][]float64) {
	for j := range x {
		vec.Axpy(-factor*s.precision.At(i, j), x[j], result)
	}
}

// removeEffects takes the effects out of x, and returns the loadings B, as [dimension][predictor][draw], such that their
// prior is that of adding Bᵀz with standard normal z.
func (n *integrator) removeEffects(x [][]float64) (loadings [][][]float64) {
	firstDimensions := map[[2]int]int{} // by term and level
	for _, effect := range n.effects {
		size, key := len(effect.term.firstIndices), [2]int{effect.term.firstIndices[0], effect.level}
		if _, exists := firstDimensions[key]; !exists {
			if len(loadings)+size > maxIntegratedEffects {
				continue
			}
			firstDimensions[key] = len(loadings)
			for range size {
				loadings = append(loadings, n.takeSeries(len(x)))
			}
		}
		i, roots := slices.Index(n.predictors, effect.predictor), effect.term.getRoots(effect.level, n.target.job.draws)
		vec.Axpy(-effect.value, n.target.getSeries(effect.index), x[i])
		for column := range size {
			vec.Axpy(effect.value, roots[column*size+effect.member], loadings[firstDimensions[key]+column][i])
		}
	}
	return loadings
}

// multiplyBySite turns the mean and the loadings of a normal distribution of x into those of its product with the site.
// It returns the log of that product's integral.
func (n *integrator) multiplyBySite(mean [][]float64, loadings [][][]float64) (logIntegral []float64) {
	series := n.takeSeries(4)
	logIntegral, scale, score, scratch := series[0], series[1], series[2], series[3]
	n.site.evaluate(logIntegral, mean, scratch)
	curvature := n.takeSeries(len(mean))
	// Gram-Schmidt in the metric of z's posterior precision, I + B·precision·Bᵀ. directions has the basis vectors in z.
	directions := make([][][]float64, len(loadings))
	for k := range directions {
		directions[k] = n.takeSeries(k + 1)
		vec.Fill(directions[k][k], 1)
	}
	for k, loading := range loadings {
		for i := range curvature {
			clear(curvature[i])
			n.site.subtractProduct(curvature[i], i, -1, loading)
		}
		// computeProduct sets scratch to the inner product of vectors k and other.
		computeProduct := func(other int) {
			clear(scratch)
			addProducts(scratch, directions[k], directions[other])
			addProducts(scratch, curvature, loadings[other])
		}
		computeProduct(k)
		vec.InvSqrt(scale, scratch)
		for _, values := range slices.Concat(directions[k], loading, curvature) {
			vec.Mul(values, values, scale)
		}
		vec.Log(scale, scale)
		vec.Add(logIntegral, logIntegral, scale)
		for later := k + 1; later < len(loadings); later++ {
			computeProduct(later)
			subtractMultiples(directions[later], scratch, directions[k])
			subtractMultiples(loadings[later], scratch, loading)
		}
	}
	for i := range curvature { // now the site's gradient at the prior mean
		vec.Fill(curvature[i], n.site.gradient[i])
		n.site.subtractProduct(curvature[i], i, 1, mean)
	}
	for _, loading := range loadings {
		clear(score)
		addProducts(score, curvature, loading)
		vec.Mul(scratch, score, score)
		vec.Axpy(0.5, scratch, logIntegral)
		for i := range mean {
			vec.AddMul(mean[i], score, loading[i])
		}
	}
	return logIntegral
}

// addProducts adds x[k]·y[k] to sum, for each series of x.
func addProducts(sum []float64, x, y [][]float64) {
	for k := range x {
		vec.AddMul(sum, x[k], y[k])
	}
}

// subtractMultiples subtracts factor·x[k] from y[k], for each series of x.
func subtractMultiples(y [][]float64, factor []float64, x [][]float64) {
	for k := range x {
		vec.SubMul(y[k], factor, x[k])
	}
}

// sampleEffects returns the log of the mean importance weight in each draw. conditional is the target's log density.
func (n *integrator) sampleEffects(row int32, conditional []float64) []float64 {
	w, size := n.target, len(n.predictors)
	x, mean, eta, series := n.takeSeries(size), n.takeSeries(size), n.takeSeries(size), n.takeSeries(2)
	for i, p := range n.predictors {
		vec.Shift(x[i], -n.site.centre[i], w.eta[p])
		copy(mean[i], x[i])
		w.eta[p] = eta[i]
	}
	loadings := n.removeEffects(mean)
	logIntegral, noise, scratch := n.multiplyBySite(mean, loadings), series[0], series[1]
	logWeights, random := n.takeSeries(6+2*len(loadings)), w.generator.Start(integrationKey, int(row))
	for sample, logWeight := range logWeights {
		if sample > 0 {
			for i := range x {
				copy(x[i], mean[i])
			}
			for _, loading := range loadings {
				for draw := range noise {
					noise[draw] = random.NormFloat64()
				}
				subtractMultiples(x, noise, loading)
			}
			for i := range x {
				vec.Shift(eta[i], n.site.centre[i], x[i])
			}
			w.computeLogDensity(0)
		}
		n.site.evaluate(logWeight, x, scratch)
		vec.Sub(logWeight, logWeight, logIntegral) // the log of the proposal over the prior
		if priorFraction := 1 / float64(len(logWeights)); n.target != n.fitted {
			vec.Exp(logWeight, logWeight)
			vec.Scale(logWeight, 1-priorFraction, logWeight)
			vec.Shift(logWeight, priorFraction, logWeight)
			vec.Log(logWeight, logWeight)
		}
		vec.Sub(logWeight, conditional, logWeight)
	}
	return averageExponentials(logWeights, n.takeSeries(2))
}

// averageExponentials returns the log of the mean of the exponentials of logs, in which NaN stands for -Inf. It overwrites
// logs, and two series of zeros.
func averageExponentials(logs, zeros [][]float64) []float64 {
	mean, maximum := zeros[0], zeros[1]
	vec.Fill(maximum, -math.MaxFloat64)
	for _, series := range logs {
		if math.IsNaN(vec.Sum(series)) {
			replaceNaN(series)
		}
		vec.Max(maximum, maximum, series)
	}
	for _, series := range logs {
		vec.Sub(series, series, maximum)
		vec.Exp(series, series)
		vec.Axpy(1/float64(len(logs)), series, mean)
	}
	vec.Log(mean, mean)
	vec.Add(mean, mean, maximum)
	return mean
}

// replaceNaN gives likelihood 0 to the draws whose parameters are outside the family's range.
func replaceNaN(logLik []float64) {
	for draw, value := range logLik {
		if math.IsNaN(value) {
			logLik[draw] = math.Inf(-1)
		}
	}
}

// newHostWorker returns a worker for single rows in pure Go, which keeps the scores.
func (e *engine) newHostWorker(statCount int) *seriesWorker {
	job := &seriesJob{engine: e, predictors: likelihood.LayOut(e.layout.Designs), statCount: statCount, batchRows: 1}
	w := job.newWorker()
	w.scores = allocateMatrix(len(job.predictors), e.draws.count)
	return w
}
