package family

import (
	"math"

	"gpusample/internal/vec"
)

// sigma's default priors are scaled by the response, with or without a formula.
var sigma = parameter{Parameter{Name: "sigma", Upper: math.Inf(1), PrecisionPower: -2}, []Link{Log, Identity}}

// scaled is a family on the real line with a scale s made of sigma, se() or both.
// Sigma is its second predictor, and se² its last statistic.
type scaled struct{ base }

func (f *scaled) hasSigma() bool { return !f.options.SE || f.options.SEAndSigma }

func (f *scaled) Check(r *Responses) (int, string) {
	return r.checkRows(func(row int) string {
		switch {
		case !vec.IsFinite(r.Y[0][row]):
			return "finite numbers"
		case !f.options.SE || isPositive(r.SE[row]):
		case !f.hasSigma():
			return "standard errors above 0"
		case r.SE[row] != 0:
			return "standard errors of 0 or more"
		}
		return ""
	})
}

func (f *scaled) Constants(r *Responses) []float64 {
	return r.weighted(func(int) float64 { return -halfLog2Pi })
}

func (f *scaled) keySE(r *Responses) [][]float64 {
	if !f.options.SE {
		return nil
	}
	return [][]float64{r.SE}
}

func (f *scaled) appendSE(stats [][]float64, r *Responses, cellOf []int32, cells int) [][]float64 {
	if !f.options.SE {
		return stats
	}
	se := shared(cellOf, cells, r.SE)
	vec.Mul(se, se, se)
	return append(stats, se)
}

// A scale holds log s and 1/s² for each cell, and sigma² where s also has se() in it.
type scale struct{ log, precision, sigmaSquared []float64 }

func (f *scaled) scale(w *workspace) scale {
	b := w.block
	var s scale
	variance := b.Stats[len(b.Stats)-1]
	if f.hasSigma() {
		logSigma := w.logged(f.link(1), b.Eta[1])
		if !f.options.SE {
			return scale{log: w.spread(logSigma), precision: w.spread(w.power(logSigma, -2))}
		}
		s.sigmaSquared = w.spread(w.power(logSigma, 2))
		total := w.column()
		vec.Add(total, variance, s.sigmaSquared)
		variance = total
	}
	s.log, s.precision = w.column(), w.filled(1)
	vec.Log(s.log, variance)
	vec.Scale(s.log, 0.5, s.log)
	vec.Div(s.precision, s.precision, variance)
	return s
}

// getScaleScore returns a column for the derivatives in log s, which chainScale need not copy.
func (f *scaled) getScaleScore(w *workspace) []float64 {
	if f.hasSigma() {
		return w.block.Slope[1]
	}
	return w.column()
}

// chainScale writes sigma's Slope, if there is a sigma, from the derivatives in log s.
func (f *scaled) chainScale(w *workspace, s scale, slope []float64) {
	if !f.hasSigma() {
		return
	}
	out := w.block.Slope[1]
	copy(out, slope)
	if f.options.SE {
		vec.Mul(out, out, s.sigmaSquared)
		vec.Mul(out, out, s.precision)
	}
	w.chainLogged(f.link(1), w.block.Eta[1], out)
}

func (f *scaled) rowScale(eta []float64, row Row) float64 {
	if !f.hasSigma() {
		return row.SE
	}
	return math.Hypot(nonNegative(f.value(1, eta)), row.SE)
}
