package stream

import "math"

// A BrownianTree is one draw of a Brownian path from a known value, as a virtual Brownian tree (Li et al.
// 2020, section 4.2). Its nodes are at dyadic offsets, so the value at an offset does not depend on which
// other offsets are evaluated.
type BrownianTree struct {
	Generator *Generator
	Key       Key
	Draw      int
	SD        float64 // per square root of a unit of offset
	// IsIntegrated makes the path the integral of a Brownian slope.
	IsIntegrated bool
}

// A State is a path's value, and the derivative of an integrated one.
type State struct{ Value, Slope float64 }

type node struct {
	offset float64
	State
}

// addNoise perturbs a node by a normal with the given variances and covariance, for an SD of 1.
func (b BrownianTree) addNoise(mean node, valueVariance, covariance, slopeVariance float64) node {
	random := b.Generator.Start(b.Key.CombineNumber(mean.offset), b.Draw)
	z, sd := random.NormFloat64(), math.Sqrt(valueVariance)
	if mean.Value += b.SD * sd * z; b.IsIntegrated && sd > 0 {
		mean.Slope += b.SD * (covariance/sd*z + math.Sqrt(max(slopeVariance-covariance*covariance/valueVariance, 0))*random.NormFloat64())
	}
	return mean
}

func (b BrownianTree) sampleAfter(left node, offset float64) node {
	gap := offset - left.offset
	if !b.IsIntegrated {
		return b.addNoise(node{offset, left.State}, gap, 0, 0)
	}
	return b.addNoise(node{offset, State{left.Value + gap*left.Slope, left.Slope}}, gap*gap*gap/3, gap*gap/2, gap)
}

// sampleBetween draws from a bridge. The mean of an integrated one is the cubic Hermite interpolant.
func (b BrownianTree) sampleBetween(left, right node, offset float64) node {
	gap, change := right.offset-left.offset, right.Value-left.Value
	p := (offset - left.offset) / gap
	if !b.IsIntegrated {
		return b.addNoise(node{offset, State{Value: left.Value + p*change}}, p*(right.offset-offset), 0, 0)
	}
	q := 1 - p
	mean := State{
		Value: left.Value + p*p*(1+2*q)*change + gap*p*q*(q*left.Slope-p*right.Slope),
		Slope: 6*p*q*change/gap + q*(q-2*p)*left.Slope + p*(p-2*q)*right.Slope,
	}
	scale := gap * p * q
	return b.addNoise(node{offset, mean}, scale*scale*scale/3, scale*scale*(q-p)/2, scale*(1-3*p*q))
}

// Extrapolate returns the value at an offset from the start.
func (b BrownianTree) Extrapolate(start State, offset float64) float64 {
	left := node{0, start}
	right := b.sampleAfter(left, 1)
	for right.offset < offset {
		left, right = right, b.sampleAfter(right, 2*right.offset)
	}
	return b.bisect(left, right, offset)
}

// Interpolate returns the value at an offset on a bridge of the given length.
func (b BrownianTree) Interpolate(start, end State, length, offset float64) float64 {
	return b.bisect(node{0, start}, node{length, end}, offset)
}

// bisect samples one node for each binary digit of offset.
func (b BrownianTree) bisect(left, right node, offset float64) float64 {
	_, exponent := math.Frexp(right.offset - left.offset)
	for step := math.Ldexp(1, exponent-1); step > 0 && offset < right.offset; step /= 2 {
		split := left.offset + step
		if split >= right.offset {
			continue
		}
		middle := b.sampleBetween(left, right, split)
		if split < offset {
			left = middle
		} else {
			right = middle
		}
	}
	return right.Value
}
