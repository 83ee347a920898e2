package initialize

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/model"
	"gpusample/internal/vec"
)

const (
	maxModes = 12
	// searchMargin is the deficit in log mass, in nats, up to which a mode is pursued. It exceeds
	// -minLogMass by the error of a variational estimate.
	searchMargin = 15
	minLogMass   = -9.5 // relative to the largest mode
	// minBarrier is the depth, in nats, from which a valley separates two modes. NUTS crosses a shallower one.
	minBarrier = 1
	// A frozen factor is inexact far from its expansion point, which deepens the valleys that a line meets.
	minFrozenBarrier  = 5
	importanceSamples = 128
)

// A modeSet holds distinct modes in descending order of their ELBO.
type modeSet struct{ modes []*mode }

// add inserts a mode, which may be nil. Of two that no barrier separates it keeps the earlier, unless
// the later is clearly higher.
func (s *modeSet) add(candidate *mode) {
	if candidate == nil {
		return
	}
	if k := slices.IndexFunc(s.modes, func(known *mode) bool { return !known.isSeparatedFrom(candidate) }); k < 0 {
		s.modes = append(s.modes, candidate)
	} else if candidate.elbo > s.modes[k].elbo+candidate.barrier {
		s.modes[k] = candidate
	}
	slices.SortStableFunc(s.modes, func(a, b *mode) int { return cmp.Compare(b.elbo, a.elbo) })
}

// isSeparatedFrom reports whether the density has a valley on the line to another mode.
func (m *mode) isSeparatedFrom(other *mode) bool {
	return hasValley(m.density, m.q, m.density.ComputeCoordinates(other.Point), m.barrier)
}

// hasValley reports whether a density falls by depth between two points.
func hasValley(density *model.Density, from, to []float64, depth float64) bool {
	difference, q, grad := make([]float64, len(from)), make([]float64, len(from)), make([]float64, len(from))
	if vec.Sub(difference, to, from); vec.Dot(difference, difference) < 1 {
		return false
	}
	evaluate := func(fraction float64) float64 {
		vec.AxpyTo(q, from, fraction, difference)
		logDensity, _ := density.LogDensity(q, grad)
		return logDensity
	}
	threshold := min(evaluate(0), evaluate(1)) - depth
	return slices.ContainsFunc([]float64{0.5, 0.25, 0.75, 0.375, 0.625, 0.1, 0.9, 0.03, 0.97}, func(fraction float64) bool {
		return !(evaluate(fraction) > threshold)
	})
}

// searchModes scans from each mode that may hold mass, those that it finds included.
func (s *search) searchModes(found *modeSet) {
	var scanned []*mode
	for len(scanned) < 2*maxModes && s.ctx.Err() == nil {
		next := slices.IndexFunc(found.modes, func(m *mode) bool { return !slices.Contains(scanned, m) })
		if next < 0 || found.modes[next].elbo < found.modes[0].elbo+minLogMass {
			return
		}
		origin := found.modes[next]
		scanned = append(scanned, origin)
		candidates := s.findCandidates(origin, searchMargin-(found.modes[0].elbo-origin.elbo))
		for _, candidate := range append(candidates, s.findMirrorImages(origin)...) {
			s.fitAndAdd(found, candidate)
		}
	}
}

// selectModes finishes the reparameterizations of the modes that hold mass, and returns those in descending order of mass.
func (s *search) selectModes(modes []*mode) []*mode {
	highest := slices.MaxFunc(modes, func(a, b *mode) int { return cmp.Compare(a.elbo, b.elbo) })
	modes = slices.DeleteFunc(slices.Clone(modes), func(m *mode) bool {
		return m != highest && (m.elbo < highest.elbo-searchMargin || s.findVanishingSigma(s.Expand(m.Point).Coef) >= 0)
	})
	for k, m := range modes {
		if s.plan.TracksVariances = s.plan.IsFrozen(); s.plan.TracksVariances {
			modes[k] = s.expandAt(m.Point, m.reparameterization.Skews)
			modes[k].elbo = m.elbo
		}
		s.plan.TracksVariances = false
		modes[k].fitHyperSkewness()
	}
	if len(modes) == 1 {
		s.fitMarginals(modes[0])
		return modes
	}
	for _, m := range modes {
		m.logMass = m.estimateLogMass()
	}
	slices.SortStableFunc(modes, func(a, b *mode) int { return cmp.Compare(b.logMass, a.logMass) })
	threshold := modes[0].logMass + minLogMass
	return slices.Concat(modes[:1], slices.DeleteFunc(modes[1:], func(m *mode) bool { return !(m.logMass > threshold) }))
}

// eachSample visits a fixed sample of the mode's normal approximation, with the log density of each point.
func (m *mode) eachSample(visit func(q []float64, logProposal float64)) {
	random, q := rand.New(rand.NewPCG(1, 3)), make([]float64, len(m.q))
	for range importanceSamples {
		for i := range q {
			q[i] = random.NormFloat64()
		}
		logProposal := -vec.Dot(q, q) / 2
		vec.Add(q, q, m.q)
		visit(q, logProposal)
	}
}

// estimateLogMass estimates the log mass by importance sampling, up to a constant that all modes share.
func (m *mode) estimateLogMass() float64 {
	logWeights, grad := []float64{math.Inf(-1)}, make([]float64, len(m.q))
	m.eachSample(func(q []float64, logProposal float64) {
		if logDensity, _ := m.density.LogDensity(q, grad); vec.IsFinite(logDensity) {
			logWeights = append(logWeights, logDensity-logProposal)
		}
	})
	return floats.LogSumExp(logWeights)
}

// A Mode describes one mode of a multimodal posterior.
type Mode struct {
	Probability float64 // an estimate from before sampling
	// Variable is the index of the variable that best separates the mode from the first one, and for the
	// first from the second. Value and ReferenceValue are its locations in the two.
	Variable              int
	Value, ReferenceValue float64
	Distance              float64 // between those locations, in sds of the other mode
}

func describeModes(described *model.Model, modes []*mode) []Mode {
	logMasses := make([]float64, len(modes))
	moments := make([]sampleMoments, len(modes))
	for k, m := range modes {
		logMasses[k] = m.logMass
		moments[k] = m.computeMoments(len(described.Names), func(q, values []float64) { m.density.Values(q, values) })
	}
	descriptions := make([]Mode, len(modes))
	for k := range modes {
		own, reference := moments[k], moments[0]
		if k == 0 {
			reference = moments[1]
		}
		separations := own.computeSeparations(reference)
		variable := floats.MaxIdx(separations[:described.MainVariables])
		if separations[variable] < 1 { // the modes differ in a group effect alone
			variable = floats.MaxIdx(separations)
		}
		descriptions[k] = Mode{
			Probability: math.Exp(logMasses[k] - floats.LogSumExp(logMasses)),
			Variable:    variable, Value: own.means[variable], ReferenceValue: reference.means[variable],
			Distance: math.Abs(own.means[variable]-reference.means[variable]) / reference.sds[variable],
		}
	}
	return descriptions
}

type sampleMoments struct{ means, sds []float64 }

// computeMoments returns the moments of a vector function under the mode's normal approximation.
func (m *mode) computeMoments(length int, evaluate func(q, values []float64)) sampleMoments {
	means, sds, values, count := make([]float64, length), make([]float64, length), make([]float64, length), 0.0
	m.eachSample(func(q []float64, _ float64) {
		evaluate(q, values)
		count++
		for i, value := range values { // Welford's update
			deviation := value - means[i]
			means[i] += deviation / count
			sds[i] += deviation * (value - means[i])
		}
	})
	for i, squares := range sds {
		sds[i] = math.Sqrt(squares / count)
	}
	return sampleMoments{means, sds}
}

// computeSeparations returns the distances between the means, in sums of the two sds; 0 for a constant.
func (a sampleMoments) computeSeparations(b sampleMoments) []float64 {
	separations := make([]float64, len(a.means))
	for i := range separations {
		if separation := math.Abs(a.means[i]-b.means[i]) / (a.sds[i] + b.sds[i]); vec.IsFinite(separation) {
			separations[i] = separation
		}
	}
	return separations
}
