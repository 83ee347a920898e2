package initialize

import (
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/model"
	"gpusample/internal/vec"
)

// A second mode is another resolution of a conflict between the data and a prior: a larger group sd, a
// larger sigma, or a coefficient in its prior's tail. A scan finds it by profiling each scale from tiny
// to huge. The whitening solves out the coefficients, so most grid points cost one gradient.

// The grids are in natural logs. A mode's basin is far wider than the mode.
var (
	upwardGrid   = []float64{1, 2, 3, 4, 5.5, 7, 9, 11, 14, 18}
	downwardGrid = []float64{-1, -2, -3, -4.5, -6, -8, -11, -14}
)

const (
	profileSteps      = 3   // L-BFGS iterations at each grid point
	maxRefinements    = 2   // bisections of one grid interval
	maxFullProfileDim = 500 // above it, the group effects only follow the whitening
)

// A scan searches around one mode for initial points of other modes.
type scan struct {
	*search
	origin     *mode
	density    *model.Density
	margin     float64 // the deficit in log density up to which a peak is of interest
	isFree     []bool  // per coordinate: whether a profile optimises it
	baseline   profilePoint
	candidates []candidate
}

// A candidate is an initial point for a variational fit.
type candidate struct {
	model.Point
	needsCoefficients bool // only its hyperparameters are reliable
}

// A profilePoint maximises the log density on a hyperplane, approximately.
type profilePoint struct {
	q          []float64
	distance   float64 // of the hyperplane from the origin
	value      float64
	derivative float64 // in distance
	gain       float64 // the predicted increase from optimising the coordinates that were held fixed
}

// findCandidates returns initial points for the modes that may lie within margin nats of origin.
func (s *search) findCandidates(origin *mode, margin float64) (points []model.Point) {
	if s.Cells.Count == 0 {
		return nil
	}
	template := scan{search: s, origin: origin, density: origin.density, margin: margin, isFree: s.selectFreeCoordinates(origin)}
	template.baseline = template.optimize(origin.q, make([]float64, len(origin.q)), math.Inf(-1))
	tasks := s.listScans()
	scans := slices.Repeat([]scan{template}, len(tasks))
	s.runTasks(len(tasks), func(worker, task int) {
		scans[task].density = origin.densities[worker]
		tasks[task](&scans[task])
	})
	for _, each := range scans {
		for _, c := range each.candidates {
			if c.needsCoefficients {
				c.Point = s.fitCoefficients(model.Point{Hyper: c.Hyper, Latent: origin.Latent})
			}
			points = append(points, c.Point)
		}
	}
	return points
}

func (s *search) selectFreeCoordinates(origin *mode) []bool {
	isFree, hyperCount := make([]bool, len(origin.q)), len(origin.Hyper)
	for i := range isFree {
		// A frozen factor's Jacobian is too inexact to optimise the terms' variances.
		isConstant := i < len(s.Scalars) && s.Scalars[i].Predictor >= 0
		isFree[i] = i < hyperCount && (isConstant || !s.plan.IsFrozen()) || i >= hyperCount && len(isFree) <= maxFullProfileDim
	}
	for _, i := range origin.reparameterization.Whitening.ListGlobalCoordinates() {
		isFree[hyperCount+i] = true
	}
	return isFree
}

// listScans lists the independent parts of a search.
func (s *search) listScans() (tasks []func(*scan)) {
	for i := range s.Scalars {
		tasks = append(tasks, func(c *scan) { c.scanScalar(i, downwardGrid) }, func(c *scan) { c.scanScalar(i, upwardGrid) })
	}
	for p, population := range s.Populations {
		if population == nil {
			continue
		}
		if parameter := s.Predictors[p].Parameter; parameter.Name != "mu" && parameter.Link != family.Identity && population.Centred.Indices != nil {
			tasks = append(tasks, func(c *scan) { c.scanLogScale(population.Centred) })
		}
		tasks = append(tasks, func(c *scan) { c.scanHeavyTails(population) })
	}
	return tasks
}

func (c *scan) scanScalar(index int, grid []float64) {
	direction, scale := make([]float64, len(c.origin.q)), c.origin.reparameterization.Skews[index].Scale
	direction[index] = 1
	if hasOvershot := c.scanLine(direction, scale, grid); hasOvershot && grid[0] > 0 && c.Scalars[index].Predictor < 0 {
		c.scanQuadraticModel(direction, scale)
	}
}

// scanLogScale profiles a linear combination of latent values that is the log of a scale.
func (c *scan) scanLogScale(combination model.LinearCombination) {
	if direction, sd := c.findDirection(combination); vec.IsFinite(sd) && sd > 0 {
		c.scanLine(direction, sd, downwardGrid)
		c.scanLine(direction, sd, upwardGrid)
	}
}

// findDirection returns the unit vector along which a linear combination of latent values grows while
// all others follow their conditional means, and the combination's sd.
func (c *scan) findDirection(combination model.LinearCombination) (direction []float64, sd float64) {
	direction = c.density.DifferentiateLatent(c.origin.q, combination)
	sd = math.Sqrt(vec.Dot(direction, direction))
	vec.Scale(direction, 1/sd, direction)
	return direction, sd
}

// scanLine profiles the log density along a unit vector, on which the scanned quantity changes by scale
// per unit, and adds a candidate at each peak. It reports whether the effects were so far from their
// conditional mode that a peak may have been hidden.
func (c *scan) scanLine(direction []float64, scale float64, grid []float64) (hasOvershot bool) {
	if grid[0] < 0 {
		direction = slices.Clone(direction)
		vec.Scale(direction, -1, direction)
	}
	threshold := c.baseline.value - c.margin
	evaluate := func(from profilePoint, distance float64) profilePoint {
		q := slices.Clone(from.q)
		vec.Axpy(distance-from.distance, direction, q)
		next := c.optimize(q, direction, threshold)
		next.distance = distance
		hasOvershot = hasOvershot || !(next.value > threshold) && !(next.value+next.gain < threshold)
		return next
	}
	profile := []profilePoint{c.baseline}
	var extend func(distance float64, refinements int)
	extend = func(distance float64, refinements int) {
		previous := profile[len(profile)-1]
		next, width := evaluate(previous, distance), distance-previous.distance
		if !vec.IsFinite(next.value) {
			return
		}
		// A mean slope above both end slopes means that the profile is steeper upward in between.
		endSlope := max(previous.derivative, next.derivative)
		if refinements > 0 && endSlope < 0 && next.value-previous.value > endSlope*width+minBarrier && next.value-next.derivative*width > threshold {
			extend(distance-width/2, refinements-1)
			extend(distance, refinements-1)
			return
		}
		profile = append(profile, next)
	}
	for _, offset := range grid {
		if c.ctx.Err() == nil {
			extend(math.Abs(offset)/scale, maxRefinements)
		}
	}
	for _, peak := range findPeaks(profile, threshold, float64(c.Rows+len(direction))*scale) {
		if peak.value < c.baseline.value+searchMargin/3 && !hasValley(c.density, c.baseline.q, peak.q, c.origin.barrier) {
			continue
		}
		c.addCandidate(peak.q)
	}
	return hasOvershot
}

// findPeaks returns the point nearest to each local maximum beyond the first that may exceed threshold.
// Beside a true peak, the profile falls by at most maxDerivative on its gentler side.
func findPeaks(profile []profilePoint, threshold, maxDerivative float64) (peaks []profilePoint) {
	for i := 1; i < len(profile); i++ {
		previous, current := profile[i-1], profile[i]
		if !(current.derivative > 0 || i > 1 && current.value > previous.value) {
			continue
		}
		for i+1 < len(profile) && profile[i+1].value > current.value {
			i++
			previous, current = current, profile[i]
		}
		// The profile is concave near a peak, so its tangent bounds it.
		neighbour := previous
		if current.derivative > 0 && i+1 < len(profile) {
			neighbour = profile[i+1]
		}
		if current.value+min(math.Abs(current.derivative), maxDerivative)*math.Abs(neighbour.distance-current.distance) > threshold {
			peaks = append(peaks, current)
		}
	}
	return peaks
}

// optimize takes a few L-BFGS steps from q, orthogonally to direction. It stops early where the
// predicted increase is small beside the deficit from threshold.
func (c *scan) optimize(q, direction []float64, threshold float64) profilePoint {
	best := profilePoint{q: slices.Clone(q), value: math.Inf(-1), gain: math.Inf(1)}
	var last struct {
		q, grad []float64
		value   float64
	}
	objective := func(q, grad []float64) float64 {
		if slices.Equal(q, last.q) {
			copy(grad, last.grad)
			return last.value
		}
		value, _ := c.density.LogDensity(q, grad)
		derivative, gain := vec.Dot(grad, direction), 0.0
		vec.Axpy(-derivative, direction, grad)
		for i, isFree := range c.isFree {
			if gain += grad[i] * grad[i] / 2; !isFree {
				grad[i] = 0
			}
		}
		if value > best.value && vec.IsFinite(value) {
			best = profilePoint{q: append(best.q[:0], q...), value: value, derivative: derivative, gain: gain}
		}
		last.q, last.grad, last.value = append(last.q[:0], q...), append(last.grad[:0], grad...), value
		return value
	}
	q = slices.Clone(q)
	if value := objective(q, make([]float64, len(q))); vec.IsFinite(value) {
		lbfgs{c.origin.computeMaxSteps(), profileSteps, max(elboTolerance, (threshold-value)/4)}.maximize(objective, q)
	}
	return best
}

func (c *scan) addCandidate(q []float64) {
	c.candidates = append(c.candidates, candidate{Point: c.density.ComputePoint(q)})
}
