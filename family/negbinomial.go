package family

// Statistics: n = Σw; y.
// Predictors: mu; shape. With L = log1p(y/shape), q = shape/(shape + mu) and δ from stirling:
//
//	LogP = n ((shape + y)(L + log q) - L/2 + y(log mu - 1) + δ(shape + y) - δ(shape))

import (
	"math/rand/v2"

	"gpusample/internal/vec"
)

func init() {
	register(definition{
		name: "negbinomial", kind: Number, isCount: true,
		parameters:    []parameter{countMean, dispersion("shape", "inv_gamma(0.4, 0.3)", 0)},
		build:         func(b base) Family { return &negbinomial{counting{b}} },
		buildWithRate: newRatedNegbinomial,
	})
}

type negbinomial struct{ counting }

func (f *negbinomial) Traits() Traits { return Traits{HasResponseTerm: true, Cost: 4} }

func (f *negbinomial) Keys(r *Responses) [][]float64 { return r.Y }

func (f *negbinomial) Reduce(r *Responses, cellOf []int32, cells int) [][]float64 {
	return [][]float64{r.sum(cellOf, cells, one), shared(cellOf, cells, r.Y[0])}
}

func (f *negbinomial) Density(b *Block) {
	w := workspace{block: b}
	n, y := b.Stats[0], b.Stats[1]
	logMu := w.spread(w.logged(f.link(0), b.Eta[0]))
	logShape := w.logged(f.link(1), b.Eta[1])
	shape := w.power(logShape, 1)

	// Apart from the count terms, this is a binomial with n y successes and n shape failures.
	logOdds, successes, failures, logQ := w.column(), w.column(), w.column(), w.column()
	muSlope, shapeSlope := b.Slope[0], b.Slope[1]
	vec.Sub(logOdds, logMu, w.spread(logShape))
	vec.Mul(successes, n, y)
	vec.Mul(failures, n, w.spread(shape))
	vec.BinomialLogit(b.LogP, muSlope, logQ, successes, failures, logOdds)
	// Its log density has the term -n y log shape, which would cancel against the count terms.
	vec.Mul(b.LogP, failures, logQ)
	vec.Sub(shapeSlope, b.LogP, muSlope)
	vec.Add(logQ, logQ, logMu)
	vec.AddMul(b.LogP, successes, logQ)

	f.addCountTerms(&w, shape, logShape)
	w.chainLogged(f.link(0), b.Eta[0], muSlope)
	w.chainLogged(f.link(1), b.Eta[1], shapeSlope)
}

const (
	countCacheSize = 1024 // a power of 2
	// countBatchSize cache misses are computed together: enough for vector loops, but few enough
	// that a count is seldom computed twice.
	countBatchSize = 32
)

// addCountTerms adds the terms in y and shape alone to LogP, and their derivatives in log shape to Slope[1].
func (f *negbinomial) addCountTerms(w *workspace, shape, logShape []float64) {
	b := w.block
	y := b.Stats[1]
	n, logP, shapeSlope := b.Stats[0][:len(y)], b.LogP[:len(y)], b.Slope[1][:len(y)]
	cache := (*[countCacheSize]termEntry)(b.terms.getEntries(f, countCacheSize))
	stride := min(len(shape)-1, 1) // 0 for a constant shape
	var misses [countBatchSize]int
	for i := 0; i < len(y); {
		missCount := 0
		for ; i < len(y) && missCount < countBatchSize; i++ {
			if e := &cache[uint(int(y[i]))%countCacheSize]; e.response == y[i] && e.parameter == logShape[i*stride] {
				logP[i] += n[i] * e.value
				shapeSlope[i] += n[i] * e.derivative
			} else if y[i] != 0 || stride == 0 { // the terms are 0 at y = 0, but a cache hit is a predictable branch
				misses[missCount] = i
				missCount++
			}
		}
		if missCount == 0 {
			return
		}
		start := w.used
		cells := misses[:missCount]
		value, derivative := w.computeCountTerms(w.gather(y, cells), w.gather(shape, cells), w.gather(logShape, cells))
		for j, cell := range cells {
			cache[uint(int(y[cell]))%countCacheSize] = termEntry{y[cell], logShape[cell*stride], value[j], derivative[j]}
			logP[cell] += n[cell] * value[j]
			shapeSlope[cell] += n[cell] * derivative[j]
		}
		w.used = start
	}
}

// computeCountTerms returns (shape + y - ½) L - y + δ(shape + y) - δ(shape) and its derivative in log shape.
// shape and logShape may have length 1.
func (w *workspace) computeCountTerms(y, shape, logShape []float64) (value, derivative []float64) {
	stride := min(len(shape)-1, 1)
	logGrowth, total, logTotal := w.take(len(y)), w.take(len(y)), w.take(len(y))
	for i, count := range y {
		logGrowth[i], total[i] = count/shape[i*stride], shape[i*stride]+count
	}
	vec.Log1p(logGrowth, logGrowth)
	for i, v := range logGrowth {
		logTotal[i] = logShape[i*stride] + v
	}
	delta, deltaSlope := w.stirling(shape, logShape)
	value, derivative = w.stirling(total, logTotal)
	for i, count := range y {
		if count == 0 {
			value[i], derivative[i] = 0, 0
			continue
		}
		a := shape[i*stride]
		value[i] = total[i]*logGrowth[i] - logGrowth[i]/2 - count + (value[i] - delta[i*stride]) // NaN, not +Inf, if y/shape overflows
		derivative[i] = a*logGrowth[i] + ((count/2+a*derivative[i])/total[i] - deltaSlope[i*stride])
	}
	return value, derivative
}

func (f *negbinomial) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	out[0] = drawPoisson(rng, f.value(0, eta)*drawUnitGamma(rng, f.value(1, eta)))
}
