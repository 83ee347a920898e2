// Package psis estimates leave-one-out predictive densities by Pareto-smoothed importance sampling, as R's package loo does.
package psis

import (
	"math"

	"gpusample/internal/diagnostics"
	"gpusample/internal/radixsort"
	"gpusample/internal/vec"
)

// Pointwise is the leave-one-out result of one observation.
type Pointwise struct {
	ELPD float64 // expected log predictive density when the observation is left out
	LPD  float64 // log predictive density when it is not; LPD - ELPD is its contribution to p_loo
	// K is the shape of the importance ratios' tail. Above MaxParetoK, ELPD is unreliable. It is +Inf if no tail
	// could be fitted, and 0 if the likelihood is the same in every draw, which makes ELPD exact.
	K float64
}

// MaxParetoK returns the largest Pareto k that gives a reliable estimate from this many draws (Vehtari et al. 2024).
func MaxParetoK(draws int) float64 { return min(1-1/math.Log10(float64(draws)), 0.7) }

// Workspace holds the buffers for one goroutine to do Pareto-smoothed importance sampling (Vehtari et al. 2024)
// on one observation after another, without allocating.
type Workspace struct {
	series diagnostics.SplitChains
	sorter radixsort.Sorter
	pareto paretoFit

	likelihood []float64 // scaled so that the largest is 1
	ratios     []float64
	tail       []float64
}

// NewWorkspace returns a workspace for draws of this shape.
func NewWorkspace(chains, iterations int) *Workspace {
	size := chains * iterations
	return &Workspace{
		series: diagnostics.NewSplitChains(chains, iterations), likelihood: make([]float64, size), ratios: make([]float64, size),
	}
}

// ComputeLOO takes an observation's log-likelihood in each draw, chain after chain, and does not modify it.
// The result is that of R's loo(), with r_eff from relative_eff().
func (p *Workspace) ComputeLOO(logLik []float64) Pointwise {
	low, high := p.sorter.MinMax(logLik)
	switch {
	case !vec.IsFinite(high):
		return Pointwise{high, high, math.Inf(1)}
	case low == high:
		return Pointwise{high, high, 0}
	}
	size := float64(len(logLik))
	lpd, efficiency := p.computeLPD(logLik, high)
	if !vec.IsFinite(high - low) {
		return Pointwise{low, lpd, math.Inf(1)}
	}
	// The importance ratios are 1/likelihood, scaled so that the largest is 1.
	if high-low < 700 { // no likelihood has underflowed
		vec.Fill(p.ratios, math.Exp(low-high))
		vec.Div(p.ratios, p.ratios, p.likelihood)
	} else {
		vec.Scale(p.ratios, -1, logLik)
		vec.Shift(p.ratios, low, p.ratios)
		vec.Exp(p.ratios, p.ratios)
	}
	const minTailLength = 5
	if length := int(math.Ceil(min(0.2*size, 3*math.Sqrt(size/efficiency)))); length >= minTailLength {
		if elpd, k := p.smoothTail(logLik, low, high, length); vec.IsFinite(k) {
			return Pointwise{elpd, lpd, k}
		}
	}
	return Pointwise{low + math.Log(size/vec.Sum(p.ratios)), lpd, math.Inf(1)}
}

// computeLPD returns the log of the mean likelihood, and that mean's effective sample size per draw.
func (p *Workspace) computeLPD(logLik []float64, high float64) (lpd, efficiency float64) {
	likelihood, size := p.likelihood, float64(len(logLik))
	vec.Shift(likelihood, -high, logLik)
	vec.Exp(likelihood, likelihood)
	if efficiency = p.series.EstimateESS(likelihood) / size; math.IsNaN(efficiency) {
		efficiency = 1
	}
	return high + math.Log(vec.Sum(likelihood)/size), efficiency
}

// smoothTail replaces the largest ratios by the quantiles of a fitted tail. If k is not finite it changes nothing.
func (p *Workspace) smoothTail(logLik []float64, low, high float64, length int) (elpd, k float64) {
	p.sorter.SortRanks(logLik, low, high, 0, length)
	values, order := p.sorter.Values[:length], p.sorter.Order
	if values[0] == values[length-1] {
		return 0, math.Inf(1)
	}
	p.tail = resize(p.tail, length) // largest first
	tail, cutoff := p.tail, p.ratios[order[length]]
	for j := range tail {
		tail[j] = p.ratios[order[j]] - cutoff
	}
	k, sigma := p.pareto.fit(tail)
	if !vec.IsFinite(k) {
		return 0, k
	}
	p.pareto.computeQuantiles(tail, k, sigma)
	for j := range tail {
		if tail[j] += cutoff; tail[j] > 1 {
			tail[j] = 1
		}
		p.ratios[order[j]] = tail[j]
	}
	// Weight times likelihood is exp(low) for every draw outside the tail.
	vec.Log(tail, tail)
	vec.Shift(values, -low, values)
	vec.Add(tail, tail, values)
	maximum := 0.0
	for _, x := range tail {
		if x > maximum {
			maximum = x
		}
	}
	vec.Shift(tail, -maximum, tail)
	vec.Exp(tail, tail)
	weighted := vec.Sum(tail) + float64(len(logLik)-length)*math.Exp(-maximum)
	return low + maximum + math.Log(weighted/vec.Sum(p.ratios)), k
}
