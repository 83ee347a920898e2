package family

// The multivariate normal and Student t. Their scale matrix is D·L·Lᵀ·D, where D holds each response's scale s as in
// the gaussian, and L is the Cholesky factor of the residual correlations. Its predictors are the inputs of
// transform.Correlation. A shared nu is the last predictor.

import (
	"math"
	"math/rand/v2"
	"slices"

	"gpusample/internal/autodiff"
	"gpusample/internal/transform"
)

// RemoveNu returns a student choice without nu, and that parameter. The result serves only in NewCorrelatedJoint.
func (c Choice) RemoveNu() (Choice, Parameter) {
	last := len(c.Parameters) - 1
	nu := c.Parameters[last]
	c.Parameters = slices.Clip(c.Parameters[:last])
	return c, nu
}

// NewCorrelatedJoint returns the multivariate normal of gaussian families or, if nu is not nil, the multivariate
// Student t of student families from RemoveNu. A family may be behind a Nonlinear.
func NewCorrelatedJoint(families []Family, nu *Parameter) *Joint {
	f := NewJoint(families)
	f.isCorrelated, f.hasSharedNu = true, nu != nil
	f.choice.Parameters = append(f.choice.Parameters, make([]Parameter, transform.PackedIndex(len(families)-1, 0))...)
	if nu != nil {
		f.choice.Parameters = append(f.choice.Parameters, *nu)
	}
	return f
}

func (f *scaled) getScaled() *scaled { return f }

// unwrapScaled returns the gaussian or student part of a family, and the non-linear formulas before it or nil.
func unwrapScaled(f Family) (*scaled, *Nonlinear) {
	nonlinear, isNonlinear := f.(*Nonlinear)
	if isNonlinear {
		f = nonlinear.Inner
	}
	return f.(interface{ getScaled() *scaled }).getScaled(), nonlinear
}

// defineLocationAndScale returns mu and log s of response k.
func (f *Joint) defineLocationAndScale(s *scope, k int, eta []autodiff.Value) (mu, logScale autodiff.Value) {
	own, nonlinear := unwrapScaled(f.Families[k])
	if s, eta = s.selectComponent(k), eta[f.firstPredictors[k]:f.firstPredictors[k+1]]; nonlinear != nil {
		eta = nonlinear.defineInnerPredictors(s, eta)
	}
	if mu = computeParameter(own.link(0), eta[0]); own.hasSigma() {
		logScale = computeParameter(own.link(1), eta[1]).Log()
	}
	if !own.options.SE {
		return mu, logScale
	}
	variance := s.readColumn(func(r *Responses) []float64 { return r.SE }).Square()
	if own.hasSigma() {
		variance = variance.Add(logScale.Scale(2).Exp())
	}
	return mu, variance.Log().Scale(0.5)
}

// defineInverseFactor returns the lower triangle of L⁻¹, and log det L.
func defineInverseFactor(size int, inputs []autodiff.Value) (inverse [][]autodiff.Value, logDeterminant autodiff.Value) {
	zero := inputs[0].Constant(0)
	logDeterminant = zero
	for i := range size {
		row, logRemainder := slices.Repeat([]autodiff.Value{zero}, i+1), zero
		for j := range i {
			// With p = inv_logit(2x), tanh x = p - q and sech x = 2√(pq).
			logP, logQ := computeLogProbabilities(Logit, inputs[transform.PackedIndex(i-1, j)].Scale(2))
			entry := logP.Exp().Sub(logQ.Exp()).Mul(logRemainder.Exp())
			logRemainder = logRemainder.Add(logP.Add(logQ).Scale(0.5).Shift(math.Ln2))
			for k, earlier := range inverse[j] {
				row[k] = row[k].Sub(entry.Mul(earlier))
			}
		}
		row[i] = zero.Constant(1)
		for k := range row {
			row[k] = row[k].Mul(logRemainder.Neg().Exp())
		}
		inverse, logDeterminant = append(inverse, row), logDeterminant.Add(logRemainder)
	}
	return inverse, logDeterminant
}

func (f *Joint) defineCorrelatedDensity(s *scope, eta []autodiff.Value) {
	size, zero := len(f.Families), eta[0].Constant(0)
	inverse, logDeterminant := defineInverseFactor(size, eta[f.firstPredictors[size]:])
	residuals, precisionRoots := make([]autodiff.Value, size), make([]autodiff.Value, size)
	squaredDistance := zero
	for k := range size {
		mu, logScale := f.defineLocationAndScale(s, k, eta)
		residuals[k], precisionRoots[k], logDeterminant = f.defineResponse(s, k).Sub(mu), logScale.Neg().Exp(), logDeterminant.Add(logScale)
		whitened := zero
		for j, entry := range inverse[k] {
			whitened = whitened.Add(entry.Mul(precisionRoots[j]).Mul(residuals[j]))
		}
		squaredDistance = squaredDistance.Add(whitened.Square())
	}
	logNormalizer := logDeterminant.Shift(float64(size) * halfLog2Pi)
	if f.hasSharedNu {
		s.addPerRow(f.defineStudentKernel(s, eta[len(eta)-1], squaredDistance).Sub(logNormalizer))
		return
	}
	trace := zero // of the precision matrix times the cell's scatter matrix
	for i := range size {
		for j := range i + 1 {
			precision := zero
			for _, row := range inverse[i:] {
				precision = precision.Add(row[i].Mul(row[j]))
			}
			precision = precision.Mul(precisionRoots[i]).Mul(precisionRoots[j]).Scale(1 + indicator(i != j))
			trace = trace.Add(precision.Mul(defineScatter(s, i, j)))
		}
	}
	s.addPerCell(s.sumWeights().Mul(squaredDistance.Scale(-0.5).Sub(logNormalizer)).Sub(trace.Scale(0.5)))
}

// defineResponse returns response k of a row, or for the normal its mean in a cell.
func (f *Joint) defineResponse(s *scope, k int) autodiff.Value {
	if f.hasSharedNu {
		return s.selectComponent(k).readResponse()
	}
	return s.reduceRows(func(r *Responses, cellOf []int32, cells int) []float64 {
		_, mean := r.means(cellOf, cells, r.Components[k].Y[0])
		return mean
	})
}

// defineScatter returns the weighted sum of products of responses i and j about their means in a cell.
func defineScatter(s *scope, i, j int) autodiff.Value {
	return s.reduceRows(func(r *Responses, cellOf []int32, cells int) []float64 {
		x, y := r.Components[i].Y[0], r.Components[j].Y[0]
		_, xMean := r.means(cellOf, cells, x)
		_, yMean := r.means(cellOf, cells, y)
		return r.sum(cellOf, cells, func(row int) float64 { return (x[row] - xMean[cellOf[row]]) * (y[row] - yMean[cellOf[row]]) })
	})
}

// defineStudentKernel returns the log density without the normal's normaliser. With a = nu/2 and h = size/2, the
// ratio Γ(a + h) / (Γ(a) aʰ) is written with Stirling's series, so that it keeps its digits at a large nu.
func (f *Joint) defineStudentKernel(s *scope, nuEta, squaredDistance autodiff.Value) autodiff.Value {
	nu, h := computeParameter(f.link(f.Predictors()-1), nuEta), float64(len(f.Families))/2
	a := nu.Scale(0.5)
	logRatio := a.Shift(h - 0.5).Mul(a.Constant(h).Div(a).Log1p()).Shift(-h).
		Add(stirlingFunction.Apply(a.Shift(h).Log())).Sub(stirlingFunction.Apply(a.Log()))
	ratio := squaredDistance.Div(nu)
	s.definition.markOuterFunction(ratio.Log1p(), ratio, ratio.Constant(1).Div(ratio.Shift(1)))
	return logRatio.Sub(a.Shift(h).Mul(ratio.Log1p()))
}

func (f *Joint) simulateCorrelated(rng *rand.Rand, eta []float64, row Row, out []float64) {
	size, mixingScale := len(f.Families), 1.0
	if f.hasSharedNu {
		mixingScale = 1 / math.Sqrt(drawUnitGamma(rng, f.value(len(eta)-1, eta)/2))
	}
	for k := range size {
		out[k] = mixingScale * rng.NormFloat64()
	}
	for k := size - 1; k >= 0; k-- { // row k of L reads the normals up to k
		residual, remainder := 0.0, 1.0
		for j := range k {
			x := eta[f.firstPredictors[size]+transform.PackedIndex(k-1, j)]
			residual, remainder = residual+remainder*math.Tanh(x)*out[j], remainder/math.Cosh(x)
		}
		residual += remainder * out[k]
		own, nonlinear := unwrapScaled(f.Families[k])
		setResponse := func(eta []float64) { out[k] = own.value(0, eta) + own.rowScale(eta, row.Components[k])*residual }
		if ownEta := eta[f.firstPredictors[k]:f.firstPredictors[k+1]]; nonlinear != nil {
			nonlinear.WithInnerPredictors(ownEta, row.Components[k], setResponse)
		} else {
			setResponse(ownEta)
		}
	}
}
