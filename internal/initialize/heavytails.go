package initialize

import (
	"math"
	"slices"

	"gpusample/internal/model"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
)

// A prior that is not log-concave can give a coefficient two modes: one at the prior's centre, and one
// at the likelihood's. That needs a standard error of about the prior's scale or more.
const minRelativeSD = 0.3

// scanHeavyTails adds a candidate for each coefficient of population whose prior gives it another mode.
func (c *scan) scanHeavyTails(population *model.Population) {
	var sds []float64
	priors := slices.DeleteFunc(slices.Clone(population.Priors), func(f model.CoefficientPrior) bool { return f.IsLogConcave() })
	if len(priors) > importanceSamples/8 { // a forward map is cheaper than findDirection
		sds = c.origin.computeMoments(len(priors), func(q, values []float64) {
			coef := c.density.Coefficients(q)
			for k := range priors {
				values[k] = priors[k].Evaluate(coef)
			}
		}).sds
	}
	for k := range priors {
		switch f := &priors[k]; {
		case c.ctx.Err() != nil:
		case f.Bounds != transform.Unbounded:
			c.scanLogScale(model.SelectCoefficient(f.Indices[0]))
		case sds == nil || sds[k] > minRelativeSD*computePriorScale(f):
			c.scanCoefficient(f)
		}
	}
}

func computePriorScale(f *model.CoefficientPrior) float64 {
	_, scale := f.Typical()
	return scale
}

// scanCoefficient approximates the marginal likelihood of one coefficient by a normal, and looks for
// other modes of that times the prior.
func (c *scan) scanCoefficient(f *model.CoefficientPrior) {
	centre, scale := f.Typical()
	direction, sd := c.findDirection(f.LinearCombination)
	if !(sd > minRelativeSD*scale) || !vec.IsFinite(sd) {
		return
	}
	current := f.Evaluate(c.density.Coefficients(c.baseline.q))
	q, grad := make([]float64, len(direction)), make([]float64, len(direction))
	// evaluate returns the log density at a value of the coefficient, and the derivative without the prior's.
	evaluate := func(x float64) (logDensity, score float64) {
		vec.AxpyTo(q, c.baseline.q, (x-current)/sd, direction)
		logDensity, _ = c.density.LogDensity(q, grad)
		_, coef := c.density.GetParameters()
		_, priorScore := f.LogDensity(f.Evaluate(coef))
		return logDensity, vec.Dot(grad, direction)/sd - priorScore
	}
	_, score := evaluate(current)
	_, displacedScore := evaluate(current + sd)
	precision := (score - displacedScore) / sd
	if !(precision > 0) {
		return
	}
	estimate := current + score/precision
	approximate := func(x float64) float64 {
		logPrior, _ := f.LogDensity(x)
		return logPrior - precision*(x-estimate)*(x-estimate)/2
	}
	for _, end := range [2]float64{centre, estimate} {
		peak, found := findPeakBeyondValley(approximate, current, end, centre, scale)
		if !found {
			continue
		}
		logDensity, _ := evaluate(peak)
		derivative := vec.Dot(grad, direction)
		gain, maxWidth := (vec.Dot(grad, grad)-derivative*derivative)/2, 1/math.Sqrt(precision)
		if logDensity+gain+math.Log(maxWidth/sd) > c.baseline.value-c.margin {
			c.addCandidate(q)
		} else if !vec.IsFinite(logDensity) { // the expansion has overshot under a non-linear link
			evaluate(current + math.Copysign(min(math.Abs(peak-current), 3*maxWidth), peak-current))
			c.addCandidate(q)
		}
	}
}

// findPeakBeyondValley returns the highest point between from and to that lies beyond a valley of f. Its
// grid is densest within scale of centre.
func findPeakBeyondValley(f func(float64) float64, from, to, centre, scale float64) (peak float64, found bool) {
	const points = 200
	first, last := math.Asinh((from-centre)/scale), math.Asinh((to-centre)/scale)
	lowest, highest := f(from), math.Inf(-1)
	for i := 1; i <= points; i++ {
		x := centre + scale*math.Sinh(first+(last-first)*float64(i)/points)
		value := f(x)
		if lowest = min(lowest, value); value > max(highest, lowest+minBarrier/2.0) && lowest < f(from)-minBarrier/2.0 {
			peak, highest, found = x, value, true
		}
	}
	return peak, found
}
