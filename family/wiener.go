package family

import (
	"math"
	"math/rand/v2"

	"gpusample/internal/autodiff"
	"gpusample/internal/special"
	"gpusample/internal/vec"
)

func init() {
	separation := parameter{
		Parameter{Name: "bs", Upper: math.Inf(1), Prior: "gamma(1, 1)", InterceptPrior: "normal(-0.6, 1.3)"},
		[]Link{Log, Identity},
	}
	register(definition{
		name: "wiener", kind: Number,
		parameters: []parameter{realMean(Identity, Log), separation, nonDecisionTime, newProbabilityParameter("bias")},
		build:      func(b base) Family { return compose(&wiener{base: b}) },
	})
}

// wiener is the diffusion model. A Wiener process with the drift mu starts at bias times bs, and ends at the boundary 0
// or bs, which dec() gives. The response is ndt plus the time that it takes.
type wiener struct{ duration }

var wienerLogDensityFunction = autodiff.NewScalarFunction("wiener_log_density", 60, func(x, partials []float64) (value float64) {
	value, partials[0], partials[1] = special.ComputeWienerLogDensity(x[0], x[1])
	return value
})

func (f *wiener) defineDensity(s *scope, eta []autodiff.Value) {
	decision := s.readColumn(func(r *Responses) []float64 { return r.Decision })
	logSeparation, ndt := f.defineLogParameter(1, eta), f.defineParameter(2, eta)
	logBias, logComplement := computeLogProbabilities(f.link(3), eta[3])
	// The upper boundary is the lower one of the reflected process.
	sign := decision.Scale(-2).Shift(1)
	start := decision.Neg().Shift(1).Mul(logBias.Exp()).Add(decision.Mul(logComplement.Exp()))
	drift, startLogOdds := sign.Mul(f.defineParameter(0, eta)), sign.Mul(logBias.Sub(logComplement))
	time := s.readResponse().Sub(autodiff.SelectLess(ndt, ndt.Constant(0), ndt.Constant(math.NaN()), ndt))
	logDriftless := wienerLogDensityFunction.Apply(time.Mul(logSeparation.Scale(-2).Exp()), startLogOdds).Sub(logSeparation.Scale(2))
	s.addPerRow(logDriftless.Sub(drift.Mul(logSeparation.Exp().Mul(start).Add(drift.Mul(time).Scale(0.5)))))
}

// defineMean returns the mean over both decisions. By Wald's identity, the drift times the mean time is the mean distance.
func (f *wiener) defineMean(eta []autodiff.Value, _ rowValues) autodiff.Value {
	drift, separation, zero := f.defineParameter(0, eta), f.defineLogParameter(1, eta).Exp(), eta[0].Constant(0)
	logBias, logComplement := computeLogProbabilities(f.link(3), eta[3])
	// These are of the process on [0, 1] that drifts upward.
	start, speed := autodiff.SelectLess(drift, zero, logComplement, logBias).Exp(), drift.Abs().Mul(separation)
	upperProbability := expm1Function.Apply(speed.Mul(start).Scale(-2)).Div(expm1Function.Apply(speed.Scale(-2)))
	series := start.Sub(start.Square()).Mul(speed.Mul(start.Scale(-2).Shift(1)).Scale(1.0 / 3).Shift(1))
	time := autodiff.SelectLess(speed, speed.Constant(1e-5), series, upperProbability.Sub(start).Div(speed))
	return time.Mul(separation.Square()).Add(f.defineParameter(2, eta))
}

// Simulate draws the response, whichever the decision.
func (f *wiener) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	out[0], _ = f.drawTrial(rng, eta)
}

// drawTrial takes the process through one interval after another, each centred on its position and reaching the nearer
// boundary. From the centre, the time and the side of its exit are independent.
func (f *wiener) drawTrial(rng *rand.Rand, eta []float64) (response, decision float64) {
	drift, separation, bias := f.value(0, eta), f.value(1, eta), f.value(3, eta)
	if !vec.IsFinite(drift*separation) || !(separation > 0 && bias >= 0 && bias <= 1) {
		return math.NaN(), math.NaN()
	}
	response, position := nonNegative(f.value(2, eta)), bias
	for position > 0 && position < 1 {
		radius := min(position, 1-position)
		length := radius * separation
		response += length * length * drawExitTime(rng, math.Abs(drift*length))
		if rng.Float64() < Logit.Inverse(2*drift*length) {
			position += radius
		} else {
			position -= radius
		}
	}
	return response, position
}

// drawExitTime draws the time at which a Wiener process from 0 with a drift of speed >= 0 leaves (-1, 1). It proposes the
// first passage through 1, an inverse Gaussian (Michael, Schucany and Haas 1976), and accepts that with the probability
// that the path avoids -1. That probability does not depend on the drift, and averages at least ½.
func drawExitTime(rng *rand.Rand, speed float64) float64 {
	for {
		z := math.Abs(rng.NormFloat64())
		root := (z + math.Sqrt(z*z+4*speed)) / 2
		time := 1 / (root * root)
		if ratio := speed * time; rng.Float64()*(1+ratio) > 1 {
			time /= ratio * ratio
		}
		const minTime = 0.04 // below it the probability rounds to 1
		logTwoSided, _, _ := special.ComputeWienerLogDensity(time/4, 0)
		logOneSided := -0.5/time - 1.5*math.Log(time) - halfLog2Pi
		if time < minTime || -rng.ExpFloat64() < logTwoSided-2*math.Ln2-logOneSided {
			return time
		}
	}
}
