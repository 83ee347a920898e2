// Package univariate computes the quantiles and the mean of a distribution from its CDF alone.
package univariate

import "math"

// A Distribution lies in (Lower, Upper], either of which may be infinite. It is not safe for concurrent use.
type Distribution struct {
	Lower, Upper float64
	IsInteger    bool    // then its finite bounds are whole, as is every y that it is evaluated at
	Guess        float64 // of its location, from which the searches start
	// ComputeLogOdds sets logOdds to those of P(Y <= y), at points strictly between the bounds.
	ComputeLogOdds func(logOdds, y []float64)

	points, logOdds [panelSize + 1]float64
}

// evaluatePoints returns the log odds at the first count points, which ascend within the closed bounds.
func (d *Distribution) evaluatePoints(count int) []float64 {
	y, logOdds := d.points[:count], d.logOdds[:count]
	for i := 0; d.IsInteger && i < count; i++ {
		y[i] = math.Floor(y[i])
	}
	first, end := 0, count
	for ; first < end && y[first] <= d.Lower; first++ {
		logOdds[first] = math.Inf(-1)
	}
	for ; first < end && y[end-1] >= d.Upper; end-- {
		logOdds[end-1] = math.Inf(1)
	}
	if first < end {
		d.ComputeLogOdds(logOdds[first:end], y[first:end])
	}
	return logOdds
}

func (d *Distribution) evaluatePoint(y float64) float64 {
	d.points[0] = y
	return d.evaluatePoints(1)[0]
}

// findBracket returns points at which the log odds are below minLogOdds, and at least maxLogOdds. An end is NaN or
// infinite if there is none.
func (d *Distribution) findBracket(minLogOdds, maxLogOdds float64) (lower, upper float64) {
	start := min(max(d.Guess, d.Lower), d.Upper)
	search := func(direction float64, isInside func(logOdds float64) bool) float64 {
		step := math.Abs(start) / 64
		if step == 0 {
			step = 1e-6
		}
		for ; ; step *= 4 {
			y := min(max(start+direction*step, d.Lower), d.Upper)
			switch logOdds := d.evaluatePoint(y); {
			case math.IsNaN(logOdds) || math.IsNaN(y):
				return math.NaN()
			case !isInside(logOdds) || math.IsInf(step, 0):
				return d.points[0]
			}
		}
	}
	return search(-1, func(logOdds float64) bool { return logOdds >= minLogOdds }),
		search(1, func(logOdds float64) bool { return logOdds < maxLogOdds })
}

// convertOrdinal maps the bits of a float64 to an integer in the same order, and back.
func convertOrdinal(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }

// FindQuantile returns the smallest y whose CDF has at least these log odds, or NaN if the CDF is NaN.
func (d *Distribution) FindQuantile(logOdds float64) float64 {
	lower, upper := d.findBracket(logOdds, logOdds)
	if !(lower < upper) {
		return math.NaN()
	}
	for {
		// Bisecting the representable numbers takes at most 64 steps, also next to 0.
		a, b := convertOrdinal(int64(math.Float64bits(lower))), convertOrdinal(int64(math.Float64bits(upper)))
		middle := math.Float64frombits(uint64(convertOrdinal(a>>1 + b>>1 + a&b&1)))
		if d.IsInteger {
			middle = math.Floor(lower/2 + upper/2)
		}
		if !(lower < middle && middle < upper) {
			return upper + 0 // not -0
		}
		// The CDF of a very narrow interval can round to NaN, where the bound is the nearer end.
		if value := d.evaluatePoint(middle); value >= logOdds || math.IsNaN(value) && d.Upper-middle < middle-d.Lower {
			upper = middle
		} else {
			lower = middle
		}
	}
}

// panelSize is the order of the Clenshaw-Curtis rule, whose even nodes are those of the rule of half the order.
const panelSize = 16

var (
	fineNodes, fineWeights = computeClenshawCurtisRule(panelSize)
	_, coarseWeights       = computeClenshawCurtisRule(panelSize / 2)
)

// computeClenshawCurtisRule returns the nodes and weights on [0, 1] of an even order.
func computeClenshawCurtisRule(order int) (nodes, weights []float64) {
	n := float64(order)
	for k := range order + 1 {
		angle := math.Pi * float64(k) / n
		sum := 1 - math.Cos(n*angle)/(n*n-1)
		for j := 2.0; j < n; j += 2 {
			sum -= 2 * math.Cos(j*angle) / (j*j - 1)
		}
		if k == 0 || k == order {
			sum /= 2
		}
		nodes, weights = append(nodes, (1-math.Cos(angle))/2), append(weights, sum/n)
	}
	return nodes, weights
}

// ComputeMean integrates the survival function, to a relative error of about 1e-7. It omits the tails beyond a
// probability of 2e-16, so those must not be as heavy as a power law's.
func (d *Distribution) ComputeMean() float64 {
	const maxLogOdds = 36
	lower, upper := d.findBracket(-maxLogOdds, maxLogOdds)
	if math.IsInf(upper-lower, 0) || !(lower < upper) {
		return math.NaN()
	}
	return lower + d.addIntegral(0, lower, upper)
}

func convertToSurvival(logOdds float64) float64 { return 1 / (1 + math.Exp(logOdds)) }

// addIntegral returns total plus the integral of the survival function from lower to upper, by adaptive bisection.
func (d *Distribution) addIntegral(total, lower, upper float64) float64 {
	width := upper - lower
	if d.IsInteger && width <= panelSize {
		for k := range int(width) {
			d.points[k] = lower + float64(k)
		}
		for _, logOdds := range d.evaluatePoints(int(width)) {
			total += convertToSurvival(logOdds)
		}
		return total
	}
	for k, node := range fineNodes {
		d.points[k] = min(lower+width*node, upper)
	}
	var fine, coarse float64
	for k, logOdds := range d.evaluatePoints(len(fineNodes)) {
		area := width * convertToSurvival(logOdds)
		if fine += fineWeights[k] * area; k%2 == 0 {
			coarse += coarseWeights[k/2] * area
		}
	}
	middle := lower + width/2
	if d.IsInteger {
		middle = math.Floor(middle)
	}
	// The estimate is that of the coarse rule's error. The steps of an integer's CDF make the fine rule no better.
	tolerance := 1e-6
	if d.IsInteger {
		tolerance = 1e-8
	}
	const maxSummedWidth = 256 // over few integers, both rules can miss the steps alike
	if !(math.Abs(fine-coarse) > tolerance*(total+fine) || d.IsInteger && width <= maxSummedWidth) || !(lower < middle && middle < upper) {
		return total + fine
	}
	return d.addIntegral(d.addIntegral(total, lower, middle), middle, upper)
}
