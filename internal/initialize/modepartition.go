package initialize

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A modePartition is a partition of unity: smooth weights, one for each mode, that sum to 1 at every value
// of the parameters. Component k of the sampler's target is the posterior times weight k, so the
// components sum to the posterior whatever the weights. Each weight is near 1 around its own mode, which
// keeps a chain in the region that its component's reparameterization fits.
//
// The weights are the class probabilities of a naive Bayes classifier with Student's t features.
type modePartition struct {
	Features  []modeFeature
	LogPriors []float64 // per mode, with the features' normalising constants
}

// A modeFeature is asinh((x - centre) / scale) of one parameter x. The centre and the scale are those of
// the narrowest mode, whose tails may be as heavy as a Cauchy prior's.
type modeFeature struct {
	Vector, Index int // vector 0 holds the hyperparameters, and 1 the coefficients
	Centre, Scale float64
	Means, SDs    []float64 // per mode
}

const (
	featureFreedom = 6 // the degrees of freedom of each feature's distribution
	featureScale   = 3 // in sds of the narrowest mode
)

func newModePartition(modes []*mode) *modePartition {
	hyperCount := len(modes[0].Hyper)
	moments := make([]sampleMoments, len(modes))
	for k, m := range modes {
		moments[k] = m.computeMoments(hyperCount+len(m.Latent), func(q, values []float64) {
			copy(values[hyperCount:], m.density.Coefficients(q))
			hyper, _ := m.density.GetParameters()
			copy(values, hyper)
		})
	}
	var selected []int
	for k := range modes {
		for _, other := range moments[:k] {
			selected = append(selected, floats.MaxIdx(moments[k].computeSeparations(other)))
		}
	}
	slices.Sort(selected)
	p := &modePartition{}
	for _, i := range slices.Compact(selected) {
		f := modeFeature{Index: i, Scale: math.Inf(1)}
		if i >= hyperCount {
			f.Vector, f.Index = 1, i-hyperCount
		}
		for _, each := range moments {
			if featureScale*each.sds[i] < f.Scale {
				f.Centre, f.Scale = each.means[i], featureScale*each.sds[i]
			}
		}
		p.Features = append(p.Features, f)
	}
	for _, m := range modes {
		own := m.computeMoments(len(p.Features), func(q, values []float64) {
			coef := m.density.Coefficients(q)
			hyper, _ := m.density.GetParameters()
			for j := range p.Features {
				values[j], _ = p.Features[j].transform([2][]float64{hyper, coef})
			}
		})
		logPrior := m.logMass - modes[0].logMass
		for j := range p.Features {
			f := &p.Features[j]
			f.Means, f.SDs, logPrior = append(f.Means, own.means[j]), append(f.SDs, own.sds[j]), logPrior-math.Log(own.sds[j])
		}
		p.LogPriors = append(p.LogPriors, logPrior)
	}
	return p
}

func (f *modeFeature) transform(parameters [2][]float64) (value, derivative float64) {
	x := (parameters[f.Vector][f.Index] - f.Centre) / f.Scale
	return math.Asinh(x), 1 / (f.Scale * math.Hypot(1, x))
}

// computeLogDensity returns the log density of a feature's value under mode k, and its derivative.
func (f *modeFeature) computeLogDensity(k int, value float64) (logDensity, derivative float64) {
	z := (value - f.Means[k]) / f.SDs[k]
	return -(featureFreedom + 1) * math.Log1p(z*z/featureFreedom) / 2, -(featureFreedom + 1) * z / (featureFreedom + z*z) / f.SDs[k]
}

// A modeWeight is the log of one mode's weight, as a model.Potential.
type modeWeight struct {
	*modePartition
	component int
}

func (p modeWeight) AddLogDensity(hyper, coef, hyperScore, coefScore []float64) float64 {
	component, parameters, gradients := p.component, [2][]float64{hyper, coef}, [2][]float64{hyperScore, coefScore}
	var storage [maxModes]float64
	scores := append(storage[:0], p.LogPriors...)
	for j := range p.Features {
		value, _ := p.Features[j].transform(parameters)
		for k := range scores {
			logDensity, _ := p.Features[j].computeLogDensity(k, value)
			scores[k] += logDensity
		}
	}
	logTotal := floats.LogSumExp(scores)
	for j := range p.Features {
		f := &p.Features[j]
		value, chainFactor := f.transform(parameters)
		_, score := f.computeLogDensity(component, value)
		for k := range scores {
			_, derivative := f.computeLogDensity(k, value)
			score -= math.Exp(scores[k]-logTotal) * derivative
		}
		gradients[f.Vector][f.Index] += score * chainFactor
	}
	return scores[component] - logTotal
}
