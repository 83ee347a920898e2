package initialize

import (
	"math"
	"slices"

	"gpusample/internal/vec"
)

const (
	// matchedDistance is the coordinate at which a hyperparameter's density is matched to a standard normal's.
	matchedDistance = 2.5
	// maxProbedHyper bounds the gradients that are spent on the hyperparameters one by one.
	maxProbedHyper = 200
	// minSkewedScale is the posterior sd below which a hyperparameter is as good as normal.
	minSkewedScale = 0.05
	maxSkewness    = 0.7 // relative to the scale
)

// fitHyperScales gives each hyperparameter unit curvature, or unit scale where it is flatter than that.
func (m *mode) fitHyperScales() {
	skews := m.reparameterization.Skews
	if len(skews) == 0 {
		return
	}
	const step = 0.05
	// Very many are probed several at a time; their correlations only blur the result. The last probe is the centre.
	probeCount := min(len(skews), maxProbedHyper)
	hyperGradients := make([][]float64, probeCount+1)
	m.pool.runTasks(len(hyperGradients), func(worker, probe int) {
		q, grad := slices.Clone(m.q), make([]float64, len(m.q))
		for i := probe; i < len(skews) && probe < probeCount; i += maxProbedHyper {
			q[i] += step
		}
		m.computeELBOOnWorker(worker, q, grad)
		hyperGradients[probe] = slices.Clone(grad[:len(skews)])
	})
	grad := hyperGradients[probeCount]
	for i := range skews {
		curvature := (grad[i] - hyperGradients[i%maxProbedHyper][i]) / step
		if !(curvature > 0) {
			curvature = 0
		}
		// Far from the mode, the gradient predicts the information at the mode.
		if scale := min(1, skews[i].Scale/math.Sqrt(max(curvature, math.Abs(grad[i])*skews[i].Scale))); scale > 0 {
			skews[i].Scale = scale
		}
	}
}

// fitHyperSkewness matches each hyperparameter's transform to how the density falls on either side of the mode.
func (m *mode) fitHyperSkewness() {
	skews := m.reparameterization.Skews
	var skewed []int
	for i, skew := range skews[:min(len(skews), maxProbedHyper)] {
		if skew.Scale >= minSkewedScale {
			skewed = append(skewed, i)
		}
	}
	if skewed == nil {
		return
	}
	peak, distances := m.computeELBO(m.q, make([]float64, len(m.q))), make([]float64, 2*len(skewed))
	m.pool.runTasks(len(distances), func(worker, task int) {
		distances[task] = m.findMatchedDistance(worker, skewed[task/2], float64(task%2*2-1), peak)
	})
	for k, i := range skewed {
		left, right := distances[2*k], distances[2*k+1]
		scale, skewness := (right+left)/(2*matchedDistance), (right-left)/2/(math.Hypot(1, matchedDistance)-1)
		skews[i].Skewness = skews[i].Scale * max(-maxSkewness*scale, min(maxSkewness*scale, skewness))
		skews[i].Scale *= scale
	}
}

// findMatchedDistance finds how far along a coordinate the density has fallen as a standard normal's has at matchedDistance.
func (m *mode) findMatchedDistance(worker, coordinate int, sign, peak float64) float64 {
	q, grad, distance := slices.Clone(m.q), make([]float64, len(m.q)), matchedDistance
	for range 6 {
		q[coordinate] = sign * distance
		decrease := peak - m.computeELBOOnWorker(worker, q, grad)
		ratio := 0.5
		if vec.IsFinite(decrease) { // Newton's step, on the logs of distance and decrease
			power := max(0.7, -grad[coordinate]*q[coordinate]/decrease)
			if ratio = math.Pow(matchedDistance*matchedDistance/2/decrease, 1/power); !(ratio < 2) {
				ratio = 2
			}
		}
		if distance = min(distance*max(ratio, 0.5), 4*matchedDistance); math.Abs(ratio-1) < 0.15 {
			break
		}
	}
	return distance
}
