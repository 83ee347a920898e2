package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"gpusample/internal/spline"
)

// listSmoothReplications returns replication index of s(), t2(), and an approximate and an exact gp().
func listSmoothReplications(seed uint64, index int) (sources []Source) {
	add := func(scenario, familyName string, build func(*caseBuilder) structuredTerm) {
		sources = append(sources, newStructuredSource(scenario, familyName, seed, index, build))
	}
	add("smooth-thin-plate", "gaussian", func(c *caseBuilder) structuredTerm { return c.newSmooth(false, 0.5) })
	add("smooth-tensor", "poisson", func(c *caseBuilder) structuredTerm { return c.newSmooth(true, 0.5) })
	add("smooth-gp", "gaussian", func(c *caseBuilder) structuredTerm { return c.newGaussianProcess(8, 1) })
	add("smooth-exact-gp", "poisson", func(c *caseBuilder) structuredTerm { return c.newGaussianProcess(0, 0.5) })
	return sources
}

// chooseSmooths now and then adds a smooth or a Gaussian process to a model with one mean.
func (s *surveyed) chooseSmooths() {
	if s.family.hasPredictorPerCategory() || s.rows < 20 {
		return
	}
	if drawBernoulli(s.random, 0.08) {
		s.mean.structured = append(s.mean.structured, s.newSmooth(drawBernoulli(s.random, 0.3), s.size))
	} else if drawBernoulli(s.random, 0.08) {
		s.mean.structured = append(s.mean.structured, s.newGaussianProcess(pick(s.random, 0, 10), s.size))
	}
}

// newSmooth takes its basis from package spline, which other tests compare with mgcv.
func (c *caseBuilder) newSmooth(isTensor bool, size float64) structuredTerm {
	ones := c.intercept().values
	sample := spline.Sample{Inputs: [][]float64{c.numbers("sa", c.random.Float64).values}, Counts: ones, ByWeights: ones, IsCentred: true}
	text, label, unpenalizedCount := "s(sa, k = 6)", "ssa", 1
	smooth, err := spline.Learn(spline.Spec{Kind: spline.ThinPlate, Dimension: 1, Size: 6}, sample)
	if isTensor {
		text, label, unpenalizedCount = "t2(sa, sb, k = 4)", "t2sasb", 3
		sample.Inputs = append(sample.Inputs, c.numbers("sb", c.random.Float64).values)
		smooth, err = spline.LearnTensor(slices.Repeat([]spline.Spec{{Kind: spline.Cubic, Dimension: 1, Size: 4}}, 2), sample)
	}
	if err != nil {
		panic(err) // the inputs are distinct
	}
	sdPrior, slopePrior := normal(0, 4*size), normal(0, size/2)
	priors := []string{"sds ~ " + sdPrior.text}
	for k := range unpenalizedCount {
		priors = append(priors, fmt.Sprintf("bs_%s_%d ~ %s", label, k+1, slopePrior.text))
	}
	return structuredTerm{text, priors, func(s *simulation) {
		var coefficients []float64
		for block, blockSize := range smooth.BlockSizes {
			sd := s.record("sds", fmt.Sprintf("sds_%s_%d", label, block+1), sdPrior.above(0).draw(s.random))
			for k := range blockSize {
				coefficients = append(coefficients, s.record("s", fmt.Sprintf("s_%s_%d[%d]", label, block+1, k+1), sd*s.random.NormFloat64()))
			}
		}
		for k := range unpenalizedCount {
			coefficients = append(coefficients, s.record("bs", fmt.Sprintf("bs_%s_%d", label, k+1), slopePrior.draw(s.random)))
		}
		for j, column := range smooth.Evaluate(sample.Inputs) {
			floats.AddScaled(s.eta[""], coefficients[j], column)
		}
	}}
}

// newGaussianProcess makes one on a grid over [0, 1], which is exact if basisSize is 0.
func (c *caseBuilder) newGaussianProcess(basisSize int, size float64) structuredTerm {
	const pointCount, boundary = 10, 1.25
	grid, row := floats.Span(make([]float64, pointCount), 0, 1), -1
	c.numbers("u", func() float64 { row++; return grid[row%pointCount] })
	text, sdPrior, lengthPrior := "gp(u)", normal(0, size), gamma(6, 24)
	if basisSize > 0 {
		text = fmt.Sprintf("gp(u, k = %d)", basisSize)
	}
	return structuredTerm{text, []string{"sdgp ~ " + sdPrior.text, "lscale ~ " + lengthPrior.text}, func(s *simulation) {
		sd, length := s.record("sdgp", "sdgp_gpu", sdPrior.above(0).draw(s.random)), s.record("lscale", "lscale_gpu", lengthPrior.draw(s.random))
		var root mat.Matrix
		if basisSize > 0 {
			sines := mat.NewDense(pointCount, basisSize, nil)
			sines.Apply(func(i, k int, _ float64) float64 {
				frequency := float64(k+1) * math.Pi / (2 * boundary)
				density := math.Sqrt(2*math.Pi) * length * math.Exp(-length*length*frequency*frequency/2)
				return math.Sqrt(density/boundary) * math.Sin(frequency*(grid[i]-stat.Mean(grid, nil)+boundary))
			}, sines)
			root = sines
		} else {
			root = factorizeKernel(grid, length)
		}
		_, count := root.Dims()
		z := normals(s.random, count)
		for k, value := range z {
			s.record("zgp", fmt.Sprintf("zgp_gpu[%d]", k+1), value)
		}
		for row := range s.eta[""] {
			s.eta[""][row] += sd * floats.Dot(mat.Row(nil, row%pointCount, root), z)
		}
	}}
}

// factorizeKernel returns the Cholesky factor of the squared exponential correlations, with the documented nugget.
func factorizeKernel(points []float64, length float64) mat.Matrix {
	kernel := mat.NewSymDense(len(points), nil)
	for i, x := range points {
		for j, y := range points[:i] {
			kernel.SetSym(i, j, math.Exp(-(x-y)*(x-y)/(2*length*length)))
		}
		kernel.SetSym(i, i, 1+1e-8)
	}
	var cholesky mat.Cholesky
	cholesky.Factorize(kernel)
	return cholesky.RawU().T()
}

// newStructuredSource returns a replication of a model with a slope and one structured term.
func newStructuredSource(scenario, familyName string, seed uint64, index int, build func(*caseBuilder) structuredTerm) Source {
	f := families[slices.IndexFunc(families, func(f family) bool { return f.name == familyName })]
	return Source{fmt.Sprintf("%s-%d", scenario, index+1), scenario, seed, rankESS, func(r *rand.Rand) *caseBuilder {
		c := newCaseBuilder(r, f, f.links[0], 40)
		x := c.numbers("x", r.NormFloat64)
		c.addPart(part{intercept: normal(1, 0.5), slopes: []slope{{x, normal(0, 0.5)}}, structured: []structuredTerm{build(c)}})
		return c
	}}
}
