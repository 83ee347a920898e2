package family

import (
	"math"
	"math/rand/v2"

	"gpusample/internal/autodiff"
	"gpusample/internal/special"
)

func init() {
	alpha := parameter{
		Parameter{Name: "alpha", Lower: math.Inf(-1), Upper: math.Inf(1), Prior: "normal(0, 4)", InterceptPrior: "normal(0, 4)"},
		[]Link{Identity, Log},
	}
	register(definition{
		name: "skew_normal", kind: Number, takesSE: true,
		parameters: []parameter{realMean(Identity, Log, Inverse), sigma, alpha},
		build:      func(b base) Family { return compose(&skewNormal{base: b}) },
	})
}

// skewNormal has the mean mu and the standard deviation s of the gaussian. It is a shift and scaling of the Z whose
// density is 2 φ(z) Φ(alpha z).
type skewNormal struct{ unbounded }

// halfNormalMean is √(2/π). Z has this mean times alpha/√(1 + alpha²), and E[Z²] = 1.
const halfNormalMean = math.Sqrt2 / math.SqrtPi

var skewNormalLogOddsFunction = autodiff.NewScalarFunction("skew_normal_log_odds", 250, func(x, partials []float64) (value float64) {
	value, partials[0], partials[1] = special.ComputeSkewNormalLogOdds(x[0], x[1])
	return value
})

// defineStandardization returns the map from y to z, and the log of the scale omega by which that divides.
func (f *skewNormal) defineStandardization(s *scope, eta []autodiff.Value) (computeZ func(y autodiff.Value) autodiff.Value, alpha, logOmega autodiff.Value) {
	alpha = f.defineParameter(len(eta)-1, eta)
	zMean := alpha.Scale(halfNormalMean).Div(sqrtFunction.Apply(alpha.Square().Shift(1)))
	logOmega = (&scaled{f.base}).defineLogScale(s, eta).Sub(zMean.Square().Neg().Log1p().Scale(0.5))
	return func(y autodiff.Value) autodiff.Value {
		return standardize(y, f.defineParameter(0, eta), logOmega).Add(zMean)
	}, alpha, logOmega
}

func (f *skewNormal) defineDensity(s *scope, eta []autodiff.Value) {
	computeZ, alpha, logOmega := f.defineStandardization(s, eta)
	z := computeZ(s.readResponse())
	s.addPerRow(computeLogNormalDensity(z).Add(computeLogNormalCDF(alpha.Mul(z))).Sub(logOmega.Shift(-math.Ln2)))
}

func (f *skewNormal) defineCDF(s *scope, eta []autodiff.Value) cdf {
	computeZ, alpha, _ := f.defineStandardization(s, eta)
	return func(y autodiff.Value) logTails {
		return convertLogOdds(skewNormalLogOddsFunction.Apply(computeZ(y), alpha))
	}
}

func (f *skewNormal) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	alpha := f.value(len(eta)-1, eta)
	norm := math.Hypot(1, alpha)
	z, zMean := (alpha*math.Abs(rng.NormFloat64())+rng.NormFloat64())/norm, halfNormalMean*alpha/norm
	out[0] = f.value(0, eta) + (&scaled{f.base}).rowScale(eta, row)*(z-zMean)/math.Sqrt(1-zMean*zMean)
}
