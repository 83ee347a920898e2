package family

// Statistics: n = Σw; the category k, from 0.
// Predictors: mu; the thresholds t[0] to t[Categories-2]. With F the inverse link, and t infinite beyond its ends:
//
//	LogP = n log(F(t[k] - mu) - F(t[k-1] - mu)),  and NaN in a cell with any threshold below the one before

import (
	"math"
	"math/rand/v2"
	"slices"

	"gpusample/internal/vec"
)

// cumulative is the hand-written density without disc. ordinal.go registers the family.
type cumulative struct{ base }

// isCumulativeLink reports whether the hand-written density has a link.
func isCumulativeLink(link Link) bool { return link == Logit || link == Probit || link == Cloglog }

func (f *cumulative) Predictors() int { return f.options.Categories }

func (f *cumulative) Traits() Traits {
	return Traits{HasResponseTerm: true, Cost: 2*chanceCost(f.link(0)) + 0.1*float64(f.options.Categories)}
}

func (f *cumulative) Check(r *Responses) (int, string) { return f.checkCategory(r) }

func (f *cumulative) Keys(r *Responses) [][]float64 { return r.Y }

func (f *cumulative) Reduce(r *Responses, cellOf []int32, cells int) [][]float64 {
	return [][]float64{r.sum(cellOf, cells, one), shared(cellOf, cells, r.Y[0])}
}

func (f *cumulative) Constants(r *Responses) []float64 { return make([]float64, len(r.Y[0])) }

// intervals are the cells' stretches of the latent scale. The width is taken from the thresholds
// themselves, since upper - lower would lose its digits where they are close.
type intervals struct {
	lower, upper, width    []float64
	logFactor, factorSlope []float64 // log(1 - exp(-width)) and its derivative
	// out: log(F(upper) - F(lower)), and its derivatives in mu and in each end
	logP, muSlope, lowerSlope, upperSlope []float64
}

func (f *cumulative) Density(b *Block) {
	w := workspace{block: b}
	n, category := b.Stats[0], b.Stats[1]
	v := intervals{w.column(), w.column(), w.column(), w.column(), w.column(), b.LogP, b.Slope[0], w.column(), w.column()}
	f.findThresholds(&w, &v)
	mu := w.spread(b.Eta[0])
	vec.Sub(v.lower, v.lower, mu)
	vec.Sub(v.upper, v.upper, mu)
	switch f.link(0) {
	case Logit:
		v.logit()
	case Probit:
		v.probit(&w)
	default:
		v.cloglog()
	}

	for _, out := range [...][]float64{v.logP, v.muSlope, v.lowerSlope, v.upperSlope} {
		vec.Mul(out, out, n)
	}
	for k := 1; k < len(b.Slope); k++ {
		vec.SelectAdjacent(b.Slope[k], v.lowerSlope, v.upperSlope, category, float64(k))
	}
	refuseDisorder(&w, b.Eta[1:])
}

// findThresholds sets v.lower and v.upper to the thresholds around each cell's category, their distance and its factor.
func (f *cumulative) findThresholds(w *workspace, v *intervals) {
	eta, category := w.block.Eta, w.block.Stats[1]
	if !slices.ContainsFunc(eta[1:], func(threshold []float64) bool { return len(threshold) > 1 }) {
		vec.Lookup(v.lower, v.upper, v.logFactor, v.factorSlope, f.tabulateIntervals(w, eta[1:]), category)
		vec.Sub(v.width, v.upper, v.lower)
		return
	}
	// Row k of ends is the lower end of category k in every cell, so that a look-up needs no branch.
	count := len(category)
	ends := w.take((len(eta) + 1) * count)
	vec.Fill(ends[:count], math.Inf(-1))
	vec.Fill(ends[len(eta)*count:], math.Inf(1))
	for k := 1; k < len(eta); k++ {
		copy(ends[k*count:], w.spread(eta[k]))
	}
	for i, k := range category {
		index := int(k)*count + i
		v.lower[i], v.upper[i] = ends[index], ends[index+count]
	}
	if vec.Sub(v.width, v.upper, v.lower); f.link(0) != Probit { // which has a factor of its own
		computeLog1mExp(v.logFactor, v.factorSlope, v.width)
	}
}

// tabulateIntervals returns lower, upper, logFactor and factorSlope for one category after another.
func (f *cumulative) tabulateIntervals(w *workspace, thresholds [][]float64) []float64 {
	count := len(thresholds) + 1
	table, cache := w.take(4*count), w.block.terms.getEntries(f, count)
	table[0], table[4*count-3] = math.Inf(-1), math.Inf(1)
	for k, threshold := range thresholds {
		table[4*k+1], table[4*k+4] = threshold[0], threshold[0]
	}
	width := w.take(1)
	for k := range count {
		row, e := table[4*k:], &cache[k]
		if width[0] = row[1] - row[0]; e.parameter != width[0] {
			computeLog1mExp(row[2:3], row[3:4], width)
			e.parameter, e.value, e.derivative = width[0], row[2], row[3]
		}
		row[2], row[3] = e.value, e.derivative
	}
	return table
}

// refuseDisorder makes logP NaN where a threshold is below the one before, whoever chose that category.
func refuseDisorder(w *workspace, thresholds [][]float64) {
	var minGap, gap []float64
	for k := 1; k < len(thresholds); k++ {
		before, after := thresholds[k-1], thresholds[k]
		if len(before) == 1 && len(after) == 1 && before[0] <= after[0] {
			continue
		}
		if minGap == nil {
			minGap, gap = w.filled(0), w.column()
		}
		vec.Sub(gap, w.spread(after), w.spread(before))
		vec.Min(minGap, minGap, gap)
	}
	for i, x := range minGap {
		if x < 0 {
			w.block.LogP[i] = math.NaN()
		}
	}
}

// logit uses F(upper) - F(lower) = F(upper) (1 - F(lower)) (1 - exp(-width)).
func (v *intervals) logit() {
	vec.LogisticTails(v.logP, v.lowerSlope, v.upperSlope, v.lower, v.upper)
	vec.Add(v.logP, v.logP, v.logFactor)
	vec.Sub(v.muSlope, v.lowerSlope, v.upperSlope)
	vec.Add(v.upperSlope, v.upperSlope, v.factorSlope)
	vec.Add(v.lowerSlope, v.lowerSlope, v.factorSlope)
	vec.Scale(v.lowerSlope, -1, v.lowerSlope)
}

// probit works in the lower tail, by symmetry, with F(upper) (1 - exp(-drop)) and drop = log(F(upper)/F(lower)).
func (v *intervals) probit(w *workspace) {
	const minWidth = 0.01
	from, to, drop, densityRatio := w.column(), w.column(), w.column(), w.column()
	vec.Scale(from, -1, v.upper)
	vec.Min(from, from, v.lower)
	vec.Scale(to, -1, v.lower)
	vec.Min(to, to, v.upper)
	vec.Add(densityRatio, from, to)
	vec.Mul(densityRatio, densityRatio, v.width)
	vec.Scale(densityRatio, 0.5, densityRatio)
	vec.Exp(densityRatio, densityRatio) // of the density at from to that at to
	below, above := w.computeProbitChance(from), w.computeProbitChance(to)
	vec.Sub(drop, above.logP, below.logP)
	for i, width := range v.width {
		if width < minWidth { // the difference would cancel; Simpson's rule on its derivative is exact enough
			_, _, middleHazard := probitTails(from[i] + width/2)
			drop[i] = width * (below.up[i] + 4*middleHazard + above.up[i]) / 6
		}
	}
	computeLog1mExp(v.logFactor, v.factorSlope, drop)
	vec.Add(v.logP, above.logP, v.logFactor)
	for i, ratio := range densityRatio {
		toSlope, excess := above.up[i]*(1+v.factorSlope[i]), ratio-1
		if ratio > 1-minWidth {
			excess = math.Expm1(v.width[i] * (from[i] + to[i]) / 2)
		}
		// isMirrored is an index, since a branch would be unpredictable.
		slopes, isMirrored := [2]float64{toSlope, -toSlope * ratio}, math.Float64bits(-(v.lower[i]+v.upper[i]))>>63
		sign := 1 - 2*float64(int(isMirrored))
		v.muSlope[i], v.upperSlope[i], v.lowerSlope[i] = sign*toSlope*excess, sign*slopes[isMirrored&1], sign*slopes[(isMirrored^1)&1]
	}
}

// cloglog uses F(upper) - F(lower) = (1 - F(lower)) F(upper + log(1 - exp(-width))).
func (v *intervals) cloglog() {
	for i, factorSlope := range v.factorSlope {
		rate := math.Exp(min(v.lower[i], 700))
		logP, _, up, _ := cloglogTails(v.upper[i] + v.logFactor[i])
		v.logP[i], v.muSlope[i] = logP-rate, rate-up
		v.lowerSlope[i], v.upperSlope[i] = -rate-up*factorSlope, up*(1+factorSlope)
	}
}

// probability returns that of category k in one row.
func (f *cumulative) probability(eta []float64, k int) float64 {
	lower, upper := 0.0, 1.0
	if k > 0 {
		lower = f.link(0).Inverse(eta[k] - eta[0])
	}
	if k < f.options.Categories-1 {
		upper = f.link(0).Inverse(eta[k+1] - eta[0])
	}
	return upper - lower
}

func (f *cumulative) Mean(eta []float64, _ Row, out []float64) {
	for k := range f.options.Categories {
		out[k] = f.probability(eta, k)
	}
}

func (f *cumulative) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	out[0] = drawCategory(rng, f.options.Categories, func(k int) float64 { return f.probability(eta, k) })
}
