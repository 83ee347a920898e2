package family

import (
	"math"
	"math/rand/v2"

	"gpusample/internal/autodiff"
)

// ratedNegbinomial is a negbinomial or a geometric with rate(), whose denominator multiplies both mu and the shape. The
// response is then distributed as the sum of that many independent counts.
type ratedNegbinomial struct {
	composite
	inner Family // a negbinomial with log links
}

func newRatedNegbinomial(b base) Family {
	choice := Choice{Name: "negbinomial", Parameters: []Parameter{{Name: "mu", Link: Log}, {Name: "shape", Link: Log}}}
	return compose(&ratedNegbinomial{composite{base: b}, &negbinomial{counting{base{choice: choice}}}})
}

func (f *ratedNegbinomial) Check(r *Responses) (int, string) { return f.inner.Check(r) }

// computeInnerPredictors returns the logs of the mean and the shape of the scope's rows.
func (f *ratedNegbinomial) computeInnerPredictors(s *scope, eta []autodiff.Value) []autodiff.Value {
	logRate := s.readLogRate()
	innerEta := []autodiff.Value{logRate, logRate}
	for p, x := range eta {
		innerEta[p] = computeParameter(f.link(p), x).Log().Add(logRate)
	}
	return innerEta
}

// readLogRate is readColumn for the log of the denominator of rate().
func (s *scope) readLogRate() autodiff.Value {
	return s.readColumn(func(r *Responses) []float64 { return r.Rate }).Log()
}

func (f *ratedNegbinomial) defineDensity(s *scope, eta []autodiff.Value) {
	s.addFamily(f.inner, f.computeInnerPredictors(s, eta)...)
}

func (f *ratedNegbinomial) defineMean(eta []autodiff.Value, row rowValues) autodiff.Value {
	return computeParameter(f.link(0), eta[0]).Mul(row.rate)
}

func (f *ratedNegbinomial) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	shape := row.Rate
	if f.Predictors() > 1 {
		shape *= f.value(1, eta)
	}
	out[0] = drawPoisson(rng, row.Rate*f.value(0, eta)*drawUnitGamma(rng, shape))
}

// computeLogExposure returns the log of the factor by which a row's offset and rate() multiply mu.
func (f *counting) computeLogExposure(r *Responses, row int) float64 {
	if f.options.HasRate {
		return r.offset(row) + math.Log(r.Rate[row])
	}
	return r.offset(row)
}

// getRate returns the denominator of rate(), or 1 if the response has none.
func (b *base) getRate(row Row) float64 {
	if b.options.HasRate {
		return row.Rate
	}
	return 1
}
