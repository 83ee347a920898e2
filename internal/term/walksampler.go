package term

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"gpusample/internal/stream"
)

// A walkSampler extends a fitted walk to new groups, and along a Brownian path or its integral to new times.
type walkSampler struct {
	SamplerContext
	walk   *randomWalk
	times  []float64
	fitted []int // indices into times
	sds    []float64
}

func (w *randomWalk) NewConditionalSampler(context SamplerContext) ConditionalSampler {
	s := &walkSampler{SamplerContext: context, walk: w, times: mergeTimes(w.design, context.Rows), sds: context.GetDraws(0)}
	for _, time := range w.times {
		index, _ := slices.BinarySearch(s.times, time)
		s.fitted = append(s.fitted, index)
	}
	return s
}

func (s *walkSampler) VisitFittedEffects(visit func(offset, effect int)) {
	for group := range s.walk.countGroups() {
		for t, index := range s.fitted {
			visit(group*len(s.times)+index, group*len(s.fitted)+t)
		}
	}
}

func (s *walkSampler) PlanStep(offset int) Step {
	index := offset % len(s.times)
	start, key := s.FirstIndices[0]+offset-index, s.Key.Combine(s.LevelKeys[offset/len(s.times)])
	interval, isFitted := slices.BinarySearch(s.fitted, index)
	if isFitted {
		return s.planUnseenGroup(start, key)
	}
	if s.walk.levelCovariance != nil {
		return s.planCorrelatedTime(index, interval)
	}
	return Step{Inputs: s.listInputs(start, interval), Simulate: func(coefficients []float64, generator *stream.Generator, draw int) {
		tree := stream.BrownianTree{Generator: generator, Key: key, Draw: draw, SD: s.sds[draw]}
		coefficients[start+index] = s.sampleTime(coefficients[start:], index, interval, tree)
	}}
}

// listInputs returns the coefficients that sampleTime reads, for the path at start.
func (s *walkSampler) listInputs(start, interval int) (inputs []int) {
	for _, index := range s.fitted[max(interval-s.walk.order, 0):min(interval+s.walk.order, len(s.fitted))] {
		inputs = append(inputs, start+index)
	}
	return inputs
}

// sampleTime draws a path's value at a new time, before which lie interval fitted times. It is linear in the path
// and the tree's SD together.
func (s *walkSampler) sampleTime(path []float64, index, interval int, tree stream.BrownianTree) float64 {
	// Outside the fitted times, left and right are both the nearer end.
	left, right := max(interval-1, 0), min(interval, len(s.fitted)-1)
	offset, gap := s.times[index]-s.walk.times[left], s.walk.times[right]-s.walk.times[left]
	start, end := stream.State{Value: path[s.fitted[left]]}, stream.State{Value: path[s.fitted[right]]}
	if tree.IsIntegrated = s.walk.order == 2; tree.IsIntegrated {
		start.Slope, end.Slope = s.sampleSlope(path, left, tree), s.sampleSlope(path, right, tree)
	}
	if tree.Key = tree.Key.Combine(uint64(interval)); left < right {
		return tree.Interpolate(start, end, gap, offset)
	}
	if offset < 0 {
		start.Slope = -start.Slope
	}
	return tree.Extrapolate(start, math.Abs(offset))
}

// sampleSlope draws the derivative of an integrated Brownian path at fitted time t, given its values there and at
// the adjacent times. Each side measures it by a mean slope, with an error of variance sd²·gap/3.
func (s *walkSampler) sampleSlope(path []float64, t int, tree stream.BrownianTree) float64 {
	sum, precision := 0.0, 0.0
	for k := max(t-1, 0); k <= min(t, len(s.walk.gaps)-1); k++ {
		gap := s.walk.gaps[k]
		sum, precision = sum+3*(path[s.fitted[k+1]]-path[s.fitted[k]])/(gap*gap), precision+3/gap
	}
	z := tree.Generator.Start(tree.Key.Combine(math.MaxUint64-uint64(t)), tree.Draw).NormFloat64()
	return sum/precision + tree.SD*z/math.Sqrt(precision)
}

// planCorrelatedTime draws all groups at a new time: each one's conditional mean, plus independent deviations that
// the covariance's Cholesky factor mixes.
func (s *walkSampler) planCorrelatedTime(index, interval int) (step Step) {
	var factor mat.TriDense
	s.walk.levelCovariance.getCholesky().LTo(&factor)
	zeroPath := make([]float64, len(s.times))
	for group := range s.walk.countGroups() {
		start := s.FirstIndices[0] + group*len(s.times)
		step.Inputs, step.Outputs = append(step.Inputs, s.listInputs(start, interval)...), append(step.Outputs, start+index)
	}
	outputs := step.Outputs
	step.Simulate = func(coefficients []float64, generator *stream.Generator, draw int) {
		for group, output := range slices.Backward(outputs) {
			tree := stream.BrownianTree{Generator: generator, Key: s.Key.Combine(s.LevelKeys[group]), Draw: draw}
			coefficients[output] = s.sampleTime(coefficients[output-index:], index, interval, tree)
			tree.SD = s.sds[draw]
			deviation := s.sampleTime(zeroPath, index, interval, tree)
			for later := group; later < len(outputs); later++ {
				coefficients[outputs[later]] += factor.At(later, group) * deviation
			}
		}
	}
	return step
}

// planUnseenGroup draws a walk at the fitted times, over which it sums to zero like the others.
func (s *walkSampler) planUnseenGroup(start int, key stream.Key) Step {
	times, gaps := s.walk.times, s.walk.gaps
	var trendSDs []float64
	if s.walk.order == 2 {
		trendSDs = s.GetDraws(1)
	}
	step := Step{Simulate: func(coefficients []float64, generator *stream.Generator, draw int) {
		path, random := coefficients[start:], generator.Start(key, draw)
		value, slope, trend, sum := 0.0, 0.0, 0.0, 0.0
		for t, index := range s.fitted {
			switch z := s.sds[draw] * random.NormFloat64(); {
			case t > 0 && trendSDs == nil:
				value += z * math.Sqrt(gaps[t-1])
			case t > 1:
				slope += z * math.Sqrt((gaps[t-2]+gaps[t-1])/2)
				value += slope * gaps[t-1]
			}
			path[index] = value
		}
		if trendSDs != nil {
			trend = (trendSDs[draw]*random.NormFloat64() - value) / (times[len(gaps)] - times[0])
		}
		for t, index := range s.fitted {
			path[index] += trend * (times[t] - times[0])
			sum += path[index]
		}
		for _, index := range s.fitted {
			path[index] -= sum / float64(len(s.fitted))
		}
	}}
	for _, index := range s.fitted {
		step.Outputs = append(step.Outputs, start+index)
	}
	return step
}
