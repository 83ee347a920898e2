package family

import (
	"math"

	"gpusample/internal/vec"
)

// A workspace lends columns of a block's Scratch for one call of Density.
//
// What depends on a constant predictor alone is computed once, in columns of length 1, and then spread.
type workspace struct {
	block *Block
	used  int
}

// take lends n numbers. Growing Scratch leaves earlier loans valid in the old array.
func (w *workspace) take(n int) []float64 {
	end := w.used + n
	if end > len(w.block.Scratch) {
		w.block.Scratch = make([]float64, 2*end)
	}
	loan := w.block.Scratch[w.used:end:end]
	w.used = end
	return loan
}

// column lends a number per cell.
func (w *workspace) column() []float64 { return w.take(len(w.block.LogP)) }

// filled lends a column that holds a in every cell.
func (w *workspace) filled(a float64) []float64 {
	column := w.column()
	vec.Fill(column, a)
	return column
}

// spread returns x with an element per cell. The result may be x itself.
func (w *workspace) spread(x []float64) []float64 {
	if len(x) == len(w.block.LogP) {
		return x
	}
	return w.filled(x[0])
}

// gather returns the elements of x at the given cells, or x itself if it has length 1.
func (w *workspace) gather(x []float64, cells []int) []float64 {
	if len(x) == 1 {
		return x
	}
	out := w.take(len(cells))
	for i, cell := range cells {
		out[i] = x[cell]
	}
	return out
}

// power returns x to the power k, given log x.
func (w *workspace) power(logX []float64, k float64) []float64 {
	out := w.take(len(logX))
	vec.Scale(out, k, logX)
	vec.Exp(out, out)
	return out
}

// natural returns the parameter whose linear predictor is eta. The result may be eta itself.
func (w *workspace) natural(link Link, eta []float64) []float64 {
	switch link {
	case Identity:
		return eta
	case Log:
		return w.power(eta, 1)
	}
	out := w.take(len(eta))
	for i, x := range eta {
		out[i] = link.Inverse(x)
	}
	return out
}

// chainNatural turns derivatives in a parameter, with these values, into derivatives in eta.
func (w *workspace) chainNatural(link Link, eta, values, slope []float64) {
	switch link {
	case Identity:
	case Log:
		vec.Mul(slope, slope, values)
	default:
		for i, x := range w.spread(eta) {
			slope[i] *= link.Slope(x)
		}
	}
}

// logged returns the log of a positive parameter, or NaN where eta makes it negative.
// Densities are written in these logs. The result may be eta itself.
func (w *workspace) logged(link Link, eta []float64) []float64 {
	if link == Log {
		return eta
	}
	out := w.take(len(eta))
	vec.Log(out, w.natural(link, eta))
	return out
}

// chainLogged turns derivatives in the log of a parameter into derivatives in eta.
func (w *workspace) chainLogged(link Link, eta, slope []float64) {
	if link == Log {
		return
	}
	factor := w.take(len(eta))
	for i, x := range eta {
		factor[i] = link.Slope(x) / link.Inverse(x)
	}
	vec.Mul(slope, slope, w.spread(factor))
}

// A chance holds the logs of a probability p and of q = 1 - p, with the derivatives in eta of log p
// (up) and of -log q (down). Under the logit link, up is q and down is p.
type chance struct{ logP, logQ, up, down []float64 }

// chance returns the probability whose linear predictor is eta, for every cell.
func (w *workspace) chance(link Link, eta []float64) chance {
	n := len(eta)
	logP, logQ, up, down := w.take(n), w.take(n), w.take(n), w.take(n)
	switch link {
	case Logit:
		vec.Logistic(down, up, logP, logQ, eta)
	case Probit:
		c := w.computeProbitChance(eta)
		logP, logQ, up, down = c.logP, c.logQ, c.up, c.down
	case Cloglog:
		computeCloglogChance(chance{logP, logQ, up, down}, eta)
	case ProbitApprox:
		logOdds, derivatives := w.take(n), w.take(n)
		for i, x := range eta {
			logOdds[i], derivatives[i] = computeProbitLogOdds(x)
		}
		vec.Logistic(down, up, logP, logQ, logOdds)
		vec.Mul(up, up, derivatives)
		vec.Mul(down, down, derivatives)
	case Cauchit:
		for i, x := range eta {
			p, q, density := link.Inverse(x), link.Inverse(-x), link.Slope(x)
			logP[i], logQ[i], up[i], down[i] = math.Log(p), math.Log(q), density/p, density/q
		}
	case Log:
		vec.Scale(logP, -1, eta)
		computeLog1mExp(logQ, down, logP)
		for i, x := range eta {
			if logP[i], up[i] = x, 1; x > 0 {
				logP[i], logQ[i] = math.NaN(), math.NaN()
			}
		}
	default: // Identity
		for i, p := range eta {
			if p < 0 || p > 1 {
				p = math.NaN()
			}
			logP[i], logQ[i], up[i], down[i] = math.Log(p), math.Log1p(-p), 1/p, 1/(1-p)
		}
	}
	return chance{w.spread(logP), w.spread(logQ), w.spread(up), w.spread(down)}
}
