package family

import (
	"math"
	"slices"

	"gpusample/internal/vec"
)

// A meanComputer is a family with its own ComputeMeans.
type meanComputer interface {
	computeMeans(eta [][]float64, row Row, out [][]float64, scratch *Block)
}

// ComputeMeans is Mean for one row in many draws: it reads eta[predictor][draw] and fills out[value][draw].
// It calls Mean for each draw, unless the family's mean has one of the common forms, which are vectorised.
// It grows scratch as it needs.
func ComputeMeans(f Family, eta [][]float64, row Row, out [][]float64, scratch *Block) {
	w, link := workspace{block: scratch}, f.Choice().Parameters[0].Link
	switch f := f.(type) {
	case *gaussian, *student, *gamma, *beta, *negbinomial, *geometric, *bernoulli:
		InvertLink(link, out[0], eta[0])
	case *poisson:
		InvertLink(link, out[0], eta[0])
		vec.Scale(out[0], f.getRate(row), out[0])
	case *binomial:
		InvertLink(link, out[0], eta[0])
		vec.Scale(out[0], row.Trials, out[0])
	case *zeroInflatedPoisson:
		inflation := w.take(len(out[0]))
		InvertLink(link, out[0], eta[0])
		InvertLink(f.Choice().Parameters[1].Link, inflation, eta[1])
		vec.Scale(inflation, -1, inflation)
		vec.Shift(inflation, 1, inflation)
		vec.Mul(out[0], out[0], inflation)
	case *lognormal:
		variance := w.take(len(out[0]))
		if clear(variance); len(eta) > 1 { // logged keeps the NaN of a negative sigma
			variance = w.power(w.logged(f.Choice().Parameters[1].Link, eta[1]), 2)
		}
		vec.Shift(variance, row.SE*row.SE, variance)
		InvertLink(link, out[0], eta[0])
		vec.Axpy(0.5, variance, out[0])
		vec.Exp(out[0], out[0])
	case meanComputer:
		f.computeMeans(eta, row, out, scratch)
	case interface {
		compositeFamily
		meanDefiner
	}:
		f.getComposite().evaluateMean(func(predictor int) []float64 { return eta[predictor] }, row, out[0])
	case *categorical, *dirichlet:
		w.computeShares(eta, Row{Trials: 1}, out)
	case *multinomial, *dirichletMultinomial:
		w.computeShares(eta, row, out)
	case *cumulative:
		computeOrdinalProbabilities(link, eta, out)
	default:
		w.callMean(f, eta, row, out)
	}
}

func (w *workspace) callMean(f Family, eta [][]float64, row Row, out [][]float64) {
	drawEta, means := w.take(len(eta)), w.take(len(out))
	for draw := range out[0] {
		for p, series := range eta {
			drawEta[p] = series[draw]
		}
		f.Mean(drawEta, row, means)
		for k, series := range out {
			series[draw] = means[k]
		}
	}
}

// InvertLink sets dst = link.Inverse(eta).
func InvertLink(link Link, dst, eta []float64) {
	switch link {
	case Identity:
		copy(dst, eta)
	case Log:
		vec.Exp(dst, eta)
	case Logit:
		var ones [256]float64
		vec.Fill(ones[:], 1)
		vec.Scale(dst, -1, eta)
		vec.Exp(dst, dst)
		vec.Shift(dst, 1, dst)
		for chunk := range slices.Chunk(dst, len(ones)) {
			vec.Div(chunk, ones[:], chunk)
		}
	default:
		for i := range dst {
			dst[i] = link.Inverse(eta[i])
		}
	}
}

// computeShares fills out with the softmax of the categories on offer, times the trials.
func (w *workspace) computeShares(eta [][]float64, row Row, out [][]float64) {
	largest, sum := w.take(len(out[0])), w.take(len(out[0]))
	vec.Fill(largest, math.Inf(-1))
	for k, logOdds := range out {
		switch {
		case row.Offered != nil && !row.Offered[k]:
			vec.Fill(logOdds, math.Inf(-1))
		case k == 0:
			clear(logOdds)
		default:
			copy(logOdds, eta[k-1])
		}
		vec.Max(largest, largest, logOdds)
	}
	clear(sum)
	for _, odds := range out {
		vec.Sub(odds, odds, largest)
		vec.Exp(odds, odds)
		vec.Add(sum, sum, odds)
	}
	for _, odds := range out {
		vec.Div(odds, odds, sum)
		vec.Scale(odds, row.Trials, odds)
	}
}

// computeOrdinalProbabilities fills out with the differences of the cumulative probabilities.
func computeOrdinalProbabilities(link Link, eta, out [][]float64) {
	last := len(out) - 1
	for k, probability := range out[:last] {
		vec.Sub(probability, eta[k+1], eta[0])
		InvertLink(link, probability, probability)
	}
	vec.Fill(out[last], 1)
	for k := last; k > 0; k-- {
		vec.Sub(out[k], out[k], out[k-1])
	}
}
