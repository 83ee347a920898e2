package initialize

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gpusample/internal/model"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
	"gpusample/internal/whiten"
	"gpusample/likelihood"
)

const (
	elboTolerance      = 0.1  // nats, for every four hyperparameters
	lbfgsTolerance     = 0.02 // nats
	minReprobeIncrease = 3    // nats in a round, below which the hyperparameters' scales are kept
	minRounds          = 4    // before a fit can be abandoned, and the rounds over which its increase is extrapolated
	maxRounds          = 50
	iterationsPerRound = 12
	maxHyperStep       = 1.5 // in the log of an sd
	cheapGradient      = 2e4 // nanoseconds
)

// A search makes variational fits: whiten at the current point, take a few L-BFGS steps, and repeat.
//
// The joint mode of effects and sds has every sd at 0, and a sigma that varies by group can reach 0 as well.
// So the objective is the mean log density over a few fixed points one sd around the current one, in the
// sampler's coordinates and with their Jacobian. That is an evidence lower bound (ELBO) on the marginal density
// of the hyperparameters, and has neither fault.
type search struct {
	*model.Model
	*workerPool
	plan       *whiten.Plan
	planChoice planChoice
	minELBO    float64 // a fit that will not reach it is abandoned
}

func newSearch(ctx context.Context, m *model.Model, backend likelihood.Backend, chains int) *search {
	s := &search{Model: m, minELBO: math.Inf(-1)}
	s.plan, s.planChoice = buildFirstPlan(m)
	s.workerPool = newWorkerPool(ctx, backend, chains, s.estimateBaseCost())
	return s
}

// A mode is the result of a variational fit, with the reparameterization that is expanded there.
type mode struct {
	model.Point
	reparameterization *model.Reparameterization
	density            *model.Density   // the first of densities
	densities          []*model.Density // per worker
	pool               *workerPool
	q                  []float64
	offsets            [][]float64 // of the quadrature points
	barrier            float64     // the depth from which a valley separates another mode
	elbo               float64
	logMass            float64 // by importance sampling; set only where there are several modes
}

// LogDensity is computeELBO as a nuts.Density.
func (m *mode) LogDensity(q, grad []float64) (float64, error) { return m.computeELBO(q, grad), nil }

// computeELBO averages the log density over the quadrature points around q.
func (m *mode) computeELBO(q, grad []float64) float64 {
	return m.averageLogDensity(m.pool.runTasks, q, grad)
}

// computeELBOOnWorker is computeELBO for a task of the pool.
func (m *mode) computeELBOOnWorker(worker int, q, grad []float64) float64 {
	return m.averageLogDensity(func(count int, run func(worker, task int)) {
		for task := range count {
			run(worker, task)
		}
	}, q, grad)
}

func (m *mode) averageLogDensity(runTasks func(int, func(worker, task int)), q, grad []float64) float64 {
	values, gradients := make([]float64, len(m.offsets)), make([][]float64, len(m.offsets))
	runTasks(len(m.offsets), func(worker, k int) {
		point := make([]float64, len(q))
		vec.Add(point, q, m.offsets[k])
		gradients[k] = make([]float64, len(q))
		values[k], _ = m.densities[worker].LogDensity(point, gradients[k])
	})
	mean, weight := 0.0, 1/float64(len(m.offsets))
	clear(grad)
	for k, value := range values {
		mean += weight * value
		vec.Axpy(weight, gradients[k], grad)
	}
	return mean
}

// chooseOffsets takes opposite pairs of random signs, which is two-point Gauss-Hermite quadrature for each
// effect. They shrink if the density there is far too low.
func (s *search) chooseOffsets(m *mode) {
	pairs := 1
	if s.GradientCost() < cheapGradient {
		pairs = 2
	}
	if s.IsLeastSquares() && !s.HasDistributionalFormula() && !s.plan.HasTangents() { // the information is the same everywhere
		m.offsets = [][]float64{make([]float64, len(m.q))}
		return
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range pairs {
		plus, minus := make([]float64, len(m.q)), make([]float64, len(m.q))
		for i := len(m.Hyper); i < len(plus); i++ {
			plus[i] = float64(random.IntN(2)*2 - 1)
			minus[i] = -plus[i]
		}
		m.offsets = append(m.offsets, plus, minus)
	}
	// Far from the mode the first whitening's sds can be wrong by orders of magnitude.
	grad := make([]float64, len(m.q))
	centre, _ := m.density.LogDensity(m.q, grad)
	for try := 0; try < maxBacktracks && vec.IsFinite(centre) && !(m.computeELBO(m.q, grad) > centre-1.5*float64(len(m.q))); try++ {
		for _, offset := range m.offsets {
			vec.Scale(offset, 0.5, offset)
		}
	}
}

func newUnitSkews(count int) []transform.Skew {
	return slices.Repeat([]transform.Skew{{Scale: 1}}, count)
}

// expandAt builds the reparameterization around a point, with the hyperparameters' scales of skews.
func (s *search) expandAt(point model.Point, skews []transform.Skew) *mode {
	r := &model.Reparameterization{Skews: slices.Clone(skews), Whitening: s.plan.Fit(s.Expand(point))}
	for i, centre := range point.Hyper {
		r.Skews[i].Centre = centre
	}
	m := &mode{Point: point, reparameterization: r, pool: s.workerPool, barrier: minBarrier}
	m.setDensities(s)
	if s.plan.IsFrozen() {
		m.barrier = minFrozenBarrier
	}
	m.q = m.density.ComputeCoordinates(point)
	s.chooseOffsets(m)
	return m
}

func (m *mode) setDensities(s *search) {
	m.densities = nil
	for _, evaluator := range s.workers {
		m.densities = append(m.densities, s.NewDensity(m.reparameterization, evaluator))
	}
	m.density = m.densities[0]
}

// computePoint returns the parameters at q, with the quadrature points around them.
func (m *mode) computePoint(q []float64) model.Point {
	point, displaced := m.density.ComputePoint(q), make([]float64, len(q))
	for _, offset := range m.offsets {
		vec.Add(displaced, q, offset)
		point.QuadraturePoints = append(point.QuadraturePoints, slices.Clone(m.density.Coefficients(displaced)))
	}
	return point
}

// fitMode maximises the ELBO from a point. It returns nil if the density there is not finite, or if
// the result would be far below a known mode.
func (s *search) fitMode(point model.Point) *mode {
	return s.fitModeWithin(point, elboTolerance*max(1, float64(len(point.Hyper))/4), maxRounds)
}

// fitModeWithin stops when a round gains less than tolerance, or after roundLimit rounds.
func (s *search) fitModeWithin(point model.Point, tolerance float64, roundLimit int) *mode {
	skews := newUnitSkews(len(point.Hyper))
	highest, highestRound := math.Inf(-1), 0
	for round, increase := 1, math.Inf(1); ; round++ {
		m := s.expandAt(point, skews)
		if increase > minReprobeIncrease {
			m.fitHyperScales()
		}
		skews = m.reparameterization.Skews
		q := slices.Clone(m.q)
		first, last := lbfgs{m.computeMaxSteps(), iterationsPerRound, lbfgsTolerance}.maximize(m.computeELBO, q)
		if !vec.IsFinite(first) {
			return nil
		}
		m.elbo, increase = first+m.computeOffsetEntropy(), last-first
		if round >= minRounds && m.elbo+minRounds*increase < s.minELBO {
			return nil
		}
		if last > highest+tolerance {
			highest, highestRound = last, round
		}
		// Where outliers keep changing the information, each expansion undoes the last round's increase.
		isCycling := round-highestRound >= minRounds && last > highest-increase
		if round > 1 && increase < tolerance || isCycling || round == roundLimit || s.findVanishingSigma(s.Expand(point).Coef) >= 0 {
			return m
		}
		point = m.computePoint(q)
	}
}

// computeMaxSteps returns the step limit of each hyperparameter's coordinate.
func (m *mode) computeMaxSteps() []float64 {
	maxSteps := make([]float64, len(m.Hyper))
	for i, skew := range m.reparameterization.Skews {
		maxSteps[i] = maxHyperStep / skew.Scale
	}
	return maxSteps
}

// computeOffsetEntropy returns the decrease of a standard normal's log density at the offsets. Adding it
// makes modes comparable whose offsets were shrunk by different factors.
func (m *mode) computeOffsetEntropy() float64 {
	sum := 0.0
	for _, offset := range m.offsets {
		sum += vec.Dot(offset, offset) / 2
	}
	return sum / float64(len(m.offsets))
}
