package serial

import "math"

// A semiseparable correlation has variance on the diagonal, and covariance·decay^(lag-1) beside it. That covers
// ARMA(1, 1) and compound symmetry, and the innovations algorithm factorises it in linear time. With e = z - mean,
//
//	v[i]           = variance + noise[i] - explained[i]
//	gain[i]        = (covariance - decay·explained[i]) / v[i]
//	mean[i+1]      = decay·mean[i] + gain[i]·e[i]
//	explained[i+1] = decay²·explained[i] + gain[i]²·v[i]
//
// A ConditionalARMA process is that of a Latent: a moving average whose innovations before the series are 0. It has no gradient.
type semiseparable struct {
	Process
	variance, covariance, decay, ma                  float64
	varianceAdjoint, covarianceAdjoint, decayAdjoint float64
	// steps has the factor of the selected series. Without noise, that of a shorter one is a prefix.
	steps []innovationStep
}

type innovationStep struct {
	explained, gain, sd, inverseSD float64
	logDet                         float64 // up to and including this step
}

func (s *semiseparable) setParameters(parameters []float64) {
	*s = semiseparable{Process: s.Process, steps: s.steps[:0]}
	if s.Kind == CompoundSymmetry {
		s.variance, s.covariance, s.decay = 1, parameters[0], 1
		return
	}
	if s.Kind == ConditionalARMA {
		s.ma = parameters[0]
	} else if s.AROrder > 0 {
		s.decay = parameters[0]
	}
	if s.MAOrder > 0 {
		s.ma = parameters[s.AROrder]
	}
	sum := s.decay + s.ma
	excess := sum * sum / (1 - s.decay*s.decay)
	s.variance, s.covariance = 1+excess, sum+s.decay*excess
}

func (s *semiseparable) writeGradient(grad []float64) {
	if s.Kind == CompoundSymmetry {
		grad[0] = s.covarianceAdjoint
		return
	}
	sum, inflation := s.decay+s.ma, 1/(1-s.decay*s.decay)
	excess, excessAdjoint := sum*sum*inflation, s.varianceAdjoint+s.decay*s.covarianceAdjoint
	sumAdjoint := s.covarianceAdjoint + 2*sum*inflation*excessAdjoint
	if s.AROrder > 0 {
		grad[0] = s.decayAdjoint + sumAdjoint + excess*(s.covarianceAdjoint+2*s.decay*inflation*excessAdjoint)
	}
	if s.MAOrder > 0 {
		grad[s.AROrder] = sumAdjoint
	}
}

func (s *semiseparable) factorize(times, noise []float64) float64 {
	if noise != nil {
		s.steps = s.steps[:0]
	}
	for i := len(s.steps); i < len(times); i++ {
		var step innovationStep
		if i > 0 {
			last := &s.steps[i-1]
			step.explained, step.logDet = s.decay*s.decay*last.explained+last.gain*last.gain*last.sd*last.sd, last.logDet
		} else if s.Kind == ConditionalARMA {
			step.explained = s.variance - 1
		}
		v := s.variance - step.explained
		if noise != nil {
			v += noise[i]
		}
		step.gain, step.sd, step.logDet = (s.covariance-s.decay*step.explained)/v, math.Sqrt(v), step.logDet+math.Log(v)
		step.inverseSD = 1 / step.sd
		s.steps = append(s.steps, step)
	}
	return s.steps[len(times)-1].logDet
}

func (s *semiseparable) whiten(x []float64) {
	mean := 0.0
	for i := range x {
		innovation := x[i] - mean
		x[i], mean = innovation*s.steps[i].inverseSD, s.decay*mean+s.steps[i].gain*innovation
	}
}

func (s *semiseparable) color(x []float64) {
	mean := 0.0
	for i := range x {
		innovation := x[i] * s.steps[i].sd
		x[i], mean = mean+innovation, s.decay*mean+s.steps[i].gain*innovation
	}
}

func (s *semiseparable) backpropagate(z, whitened []float64, squareAdjoint, logDetAdjoint float64, zAdjoints, noiseAdjoints []float64) {
	meanAdjoint, explainedAdjoint := 0.0, 0.0 // of step i + 1
	for i := len(z) - 1; i >= 0; i-- {
		step := &s.steps[i]
		mean, ratio := z[i]-whitened[i]*step.sd, whitened[i]*step.inverseSD // e / v
		numeratorAdjoint := meanAdjoint*ratio + 2*explainedAdjoint*step.gain
		zAdjoints[i] = 2*squareAdjoint*ratio + meanAdjoint*step.gain
		noiseAdjoints[i] = logDetAdjoint*step.inverseSD*step.inverseSD - squareAdjoint*ratio*ratio - step.gain*(meanAdjoint*ratio+explainedAdjoint*step.gain)
		s.decayAdjoint += meanAdjoint*mean + (2*s.decay*explainedAdjoint-numeratorAdjoint)*step.explained
		s.covarianceAdjoint += numeratorAdjoint
		s.varianceAdjoint += noiseAdjoints[i]
		meanAdjoint = s.decay*meanAdjoint - zAdjoints[i]
		explainedAdjoint = s.decay*(s.decay*explainedAdjoint-numeratorAdjoint) - noiseAdjoints[i]
	}
}
