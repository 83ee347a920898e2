package prior

import (
	"math"
	"math/rand/v2"
)

// Typical returns the median of the truncated distribution and half the width of its central 68%.
// The centre is finite and strictly inside Support. The scale is positive, and +Inf only for an improper prior.
func (p Prior) Typical() (centre, scale float64) {
	if !p.Proper() {
		return p.ClampToSupport(min(max(0, p.Lower+1), p.Upper-1)), infinity
	}
	const oneSD = 0.15865525393145705 // a normal's mass below -1
	scale = p.Quantile(1-oneSD)/2 - p.Quantile(oneSD)/2
	return p.Quantile(0.5), max(scale, math.SmallestNonzeroFloat64)
}

// Draw returns a random value from a proper scalar prior, strictly inside Support.
func (p Prior) Draw(rng *rand.Rand) float64 {
	return p.Quantile((float64(rng.Uint64()>>12) + 0.5) / (1 << 52))
}

// Quantile inverts the truncated distribution function, working in whichever tail keeps the digits.
func (p Prior) Quantile(u float64) float64 {
	law := p.law()
	lower, upper := p.Support()
	if law.tails == nil {
		return p.ClampToSupport((1-u)*lower + u*upper)
	}
	belowLower, aboveLower, belowUpper, aboveUpper := 0.0, 1.0, 1.0, 0.0
	if lower > law.lower {
		belowLower, aboveLower = law.tails(lower)
	}
	if upper < law.upper {
		belowUpper, aboveUpper = law.tails(upper)
	}
	mass, tail := belowUpper-belowLower, belowUpper
	if aboveLower < belowUpper {
		mass, tail = aboveLower-aboveUpper, aboveLower
	}
	if mass < max(1e-9*tail, 1e-290) {
		return p.ClampToSupport(sliverQuantile(law, p.ClampToSupport(lower), p.ClampToSupport(upper), aboveLower < belowUpper, u))
	}
	wantBelow, wantAbove := belowLower+u*mass, aboveUpper+(1-u)*mass
	return p.ClampToSupport(bisect(lower, upper, func(x float64) bool {
		below, above := law.tails(x)
		if wantBelow < wantAbove {
			return below >= wantBelow
		}
		return above <= wantAbove
	}))
}

// sliverQuantile serves bounds so close together, or so far out in a tail, that their mass is lost to rounding.
// Over what matters of such a range the log density is a straight line, from the bound nearer the median.
func sliverQuantile(law law, lower, upper float64, rightTail bool, u float64) float64 {
	from, width := lower, upper-lower
	if !rightTail {
		from, width, u = upper, lower-upper, 1-u
	}
	_, slope := law.density(from)
	switch rise := slope * width; {
	case math.Abs(rise) < 1e-12:
		return from + u*width
	case math.IsNaN(rise) || math.IsInf(slope, 0):
		return from
	default:
		return from + math.Log1p(u*math.Expm1(rise))/slope
	}
}

// bisect returns the first float64 in (lower, upper] that is reached. It halves the count of floats,
// not the distance, so 64 steps suffice at any scale.
func bisect(lower, upper float64, reached func(float64) bool) float64 {
	// flip takes a float's bits to an integer in the floats' order, and back.
	flip := func(bits int64) int64 { return bits ^ (bits>>63)&math.MaxInt64 }
	float := func(key int64) float64 { return math.Float64frombits(uint64(flip(key))) }
	low, high := flip(int64(math.Float64bits(lower))), flip(int64(math.Float64bits(upper)))
	for low+1 < high {
		if middle := low + int64(uint64(high-low)/2); reached(float(middle)) {
			high = middle
		} else {
			low = middle
		}
	}
	return float(high)
}

// ClampToSupport returns the finite number nearest to x that is strictly within Support.
func (p Prior) ClampToSupport(x float64) float64 {
	lower, upper := p.Support()
	return min(max(x, math.Nextafter(lower, upper)), math.Nextafter(upper, lower))
}
