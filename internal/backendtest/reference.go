package backendtest

import (
	"fmt"
	"math"

	"gpusample/family"
	"gpusample/likelihood"
)

// Tolerance is the error allowed in a sum, as a share of the sum of its terms' magnitudes.
const Tolerance = 1e-10

// An accuracy is what a backend's arithmetic must achieve.
type accuracy struct {
	tolerance float64
	step      float64 // in a predictor; see sumCells
	minSlope  float64 // the least magnitude that a cell's slope counts with
	underflow float64 // backends may flush smaller values to 0
	// referenceMagnitude is that of the log-likelihood at the reference of mixed precision, whose error enters every value.
	referenceMagnitude float64
}

var doubleAccuracy = accuracy{tolerance: Tolerance, step: 1e-3, underflow: 1e-290}

// inputs visits everything that enters a cell's predictors but the offsets: x times coefficient k, in predictor p.
func inputs(cells *likelihood.Cells, cell int, visit func(p, k int, x float64)) {
	p, k := 0, 0
	for _, d := range cells.Designs {
		for range d.Copies {
			if d.Intercept {
				visit(p, k, 1)
				k++
			}
			for _, column := range d.Dense {
				visit(p, k, column[cell])
				k++
			}
			var firstLevels []int
			for i, term := range d.Indexed {
				x := 1.0
				if term.Value != nil {
					x = term.Value[cell]
				}
				if firstLevels = append(firstLevels, k); term.AliasOffset == 0 {
					k += term.Levels
				}
				visit(p, firstLevels[i-term.AliasOffset]+int(term.Level[cell]), x)
			}
			p++
		}
	}
}

func predict(cells *likelihood.Cells, cell int, coef, eta []float64) {
	clear(eta)
	p := 0
	for _, d := range cells.Designs {
		for range d.Copies {
			if d.Offset != nil {
				eta[p] = d.Offset[cell]
			}
			p++
		}
	}
	inputs(cells, cell, func(p, k int, x float64) { eta[p] += x * coef[k] })
}

// An exact sum comes with the sum of its terms' magnitudes.
type exact struct{ value, magnitude float64 }

func (a accuracy) matches(expected exact, got float64) bool {
	return math.Abs(got-expected.value) <= a.tolerance*expected.magnitude+a.underflow
}

// sumCells sums one cell at a time. A cell's log density and slopes are themselves differences that
// can cancel, such as count - expected, so their magnitudes are the larger of here and a small step away.
func (a accuracy) sumCells(cells *likelihood.Cells, coef []float64) (logp exact, grad []exact) {
	grad = make([]exact, len(coef))
	eta := make([]float64, cells.Family.Predictors())
	b := &family.Block{Stats: make([][]float64, len(cells.Stats)), LogP: make([]float64, 2)}
	for range eta {
		b.Eta, b.Slope = append(b.Eta, make([]float64, 2)), append(b.Slope, make([]float64, 2))
	}
	larger := func(pair []float64) float64 {
		if finite(pair[1]) {
			return max(math.Abs(pair[0]), math.Abs(pair[1]))
		}
		return math.Abs(pair[0])
	}
	parts := splitTerms(cells)
	for index := range cells.Count * len(parts) {
		cell := index / len(parts)
		for k, stat := range parts[index%len(parts)] {
			b.Stats[k] = append(b.Stats[k][:0], stat[cell], stat[cell])
		}
		predict(cells, cell, coef, eta)
		for p, x := range eta {
			b.Eta[p][0], b.Eta[p][1] = x, x+a.step*float64(p+1)/float64(len(eta))
		}
		cells.Family.Density(b)
		logp = exact{logp.value + b.LogP[0], logp.magnitude + larger(b.LogP)}
		for p, x := range eta {
			logp.magnitude += measureCancelledInflation(cells.Family, p, x)
		}
		inputs(cells, cell, func(p, k int, x float64) {
			grad[k] = exact{grad[k].value + x*b.Slope[p][0], grad[k].magnitude + math.Abs(x)*max(a.minSlope, larger(b.Slope[p]), cancelled(cells.Family, p, eta[p]))}
		})
	}
	return logp, grad
}

// cancelled is the size of the terms that cancel in the slope of a shape, of nu or of a count's phi, which tends to 0 as
// the family nears its limit, the poisson, the gaussian or the multinomial. In the parameter's log they are of order 1.
func cancelled(f family.Family, p int, eta float64) float64 {
	parameter, _ := family.FindParameter(f, p)
	if parameter.Name == "zi" {
		return parameter.Link.Slope(eta) // see measureCancelledInflation
	}
	if p == 0 && f.Options().HasDiscrimination && f.Choice().HasOrderedThresholds() { // the two tails cancel as disc tends to 0
		return 1
	}
	if p == 0 && f.Traits().HasHurdle && f.Choice().HasCountResponse() { // a count of 1 cancels against its mean as mu tends to 0
		return 1
	}
	isSkewness := parameter.Name == "alpha" || p > 0 && f.Choice().Name == "exgaussian" // which has a limit in either scale
	if !isSkewness && parameter.Name != "shape" && parameter.Name != "nu" && (parameter.Name != "phi" || !f.Choice().HasCountResponse()) {
		return 0
	}
	if parameter.Link == family.Log { // the ratio would be 0/0 far out
		return 1
	}
	return math.Abs(parameter.Link.Slope(eta) / parameter.Link.Inverse(eta))
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// Compare says how a result in double precision differs from a slow and obvious sum, or returns nil.
func Compare(cells *likelihood.Cells, coef []float64, logp float64, grad []float64) error {
	return doubleAccuracy.compare(cells, coef, logp, grad)
}

func (a accuracy) compare(cells *likelihood.Cells, coef []float64, logp float64, grad []float64) error {
	expectedLogP, expectedGrad := a.sumCells(cells, coef)
	if !finite(expectedLogP.value) {
		if logp > math.Inf(-1) {
			return fmt.Errorf("the log-likelihood at an impossible point is %v", logp)
		}
		return nil
	}
	if expectedLogP.magnitude += a.referenceMagnitude; !a.matches(expectedLogP, logp) {
		return fmt.Errorf("the log-likelihood is %v, expected %+v", logp, expectedLogP)
	}
	for k, expected := range expectedGrad {
		if finite(expected.value) && !a.matches(expected, grad[k]) {
			return fmt.Errorf("derivative %d is %v, expected %+v", k, grad[k], expected)
		}
	}
	return nil
}

// measureCancelledInflation returns the size of the terms in zi that cancel in a generated log density,
// where a zero-inflated family's two components both give 0. It is 0 for any other predictor.
func measureCancelledInflation(f family.Family, p int, eta float64) float64 {
	parameter, _ := family.FindParameter(f, p)
	if _, isComposite := f.(family.Composite); !isComposite || parameter.Name != "zi" {
		return 0
	}
	return parameter.Link.Slope(eta)
}
