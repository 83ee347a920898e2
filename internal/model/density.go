package model

import (
	"slices"

	"gpusample/internal/term"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
	"gpusample/internal/whiten"
	"gpusample/likelihood"
)

// A Reparameterization gives the sampler's coordinates their meaning: first one for each hyperparameter,
// then the whitened coefficients.
type Reparameterization struct {
	Skews []transform.Skew
	// Marginals, if not nil, maps the other coordinates before Whitening does.
	Marginals transform.Marginals
	Whitening *whiten.Map
}

// Dim is the number of coordinates.
func (r *Reparameterization) Dim() int { return len(r.Skews) + r.Whitening.Dim }

// A Potential is a further term of the log density.
type Potential interface {
	// AddLogDensity returns the term, and adds its gradient to the two scores.
	AddLogDensity(hyper, coef, hyperScore, coefScore []float64) float64
}

// A Density is the posterior for one chain, in the sampler's coordinates.
type Density struct {
	likelihood.Evaluator
	Potential Potential // or nil

	model     *Model
	skews     []transform.Skew
	whitening *whiten.Workspace
	priors    []term.Prior

	coefficientMaps []coefficientMap

	marginals                        transform.Marginals
	z, zDerivatives, zLogDerivatives []float64 // the results of marginals

	skewResults, scalars          []transform.Result
	bounded                       [][]transform.Result // per predictor
	hyper, hyperAdjoints          []float64
	scalarAdjoints, potentialGrad []float64
	coef, grad, alpha             []float64
	lastQ                         []float64 // the point that coef and hyper belong to
}

// NewDensity allocates a density. Its next evaluation sees any changes to r.Skews.
func (m *Model) NewDensity(r *Reparameterization, evaluator likelihood.Evaluator) *Density {
	hyperCount, size := len(m.Start.Hyper), len(m.Start.Latent)
	d := &Density{
		Evaluator: evaluator, model: m, skews: r.Skews, whitening: r.Whitening.NewWorkspace(),
		skewResults: make([]transform.Result, hyperCount), scalars: make([]transform.Result, len(m.allScalars)), bounded: m.newBoundedResults(),
		hyper: make([]float64, hyperCount), hyperAdjoints: make([]float64, hyperCount),
		scalarAdjoints: make([]float64, len(m.allScalars)), potentialGrad: make([]float64, hyperCount),
		coef: make([]float64, size), grad: make([]float64, size), alpha: make([]float64, len(m.dirichlet)),
	}
	if size := len(r.Marginals); size > 0 {
		d.marginals, d.z, d.zDerivatives, d.zLogDerivatives = r.Marginals, make([]float64, size), make([]float64, size), make([]float64, size)
	}
	for i, t := range m.Terms {
		own := &m.terms[i]
		binding := own.bind(d.scalars, d.hyper)
		binding.ScalarAdjoints, binding.VectorAdjoints = d.scalarAdjoints[own.firstScalar:][:own.scalarCount], d.hyperAdjoints[own.firstVector:][:own.vectorCount]
		binding.Weights, binding.WeightAdjoints = d.whitening.GetBlockWeights(i)
		for _, first := range own.firstEffects {
			binding.Effects = append(binding.Effects, d.coef[first:][:t.EffectCount()])
			binding.EffectScores = append(binding.EffectScores, d.grad[first:][:t.EffectCount()])
		}
		d.priors = append(d.priors, t.NewPrior(binding))
	}
	d.appendRescorPrior()
	for i := range m.shrinkage {
		d.priors = append(d.priors, m.shrinkage[i].newDensity(d))
	}
	d.coefficientMaps = m.newCoefficientMaps()
	d.appendTimeCorrelationPriors()
	return d
}

func (m *Model) newBoundedResults() [][]transform.Result {
	results := make([][]transform.Result, len(m.Populations))
	for p, population := range m.Populations {
		if population != nil {
			results[p] = make([]transform.Result, len(population.bounded))
		}
	}
	return results
}

// LogDensity implements nuts.Density.
func (d *Density) LogDensity(q, grad []float64) (float64, error) {
	m := d.model
	logDensity := d.forward(q, nil)
	logLikelihood, err := d.Eval(d.coef, d.grad)
	if err != nil {
		return 0, err
	}
	t := m.ridge.computePosition(d.hyper)
	logPrior, tScore := m.addPopulationPriors(d.coef, d.grad, d.alpha, t)
	logDensity += logLikelihood + logPrior
	if clear(d.potentialGrad); d.Potential != nil {
		logDensity += d.Potential.AddLogDensity(d.hyper, d.coef, d.potentialGrad, d.grad)
	}
	clear(d.scalarAdjoints)
	for _, l := range m.latentScales {
		logDensity += l.addLogDensity(d)
	}
	clear(d.whitening.InputAdjoints)
	for _, p := range d.priors {
		logDensity += p.AddQuadraticForm()
	}
	for _, late := range [2]bool{true, false} {
		for _, c := range d.coefficientMaps {
			if d.whitening.IsLate(c.getTarget()) == late {
				c.backpropagate(d.coef, d.grad, d.whitening.GetExpansion())
			}
		}
		for p, population := range m.Populations {
			if population != nil && d.whitening.IsLate(p) == late {
				population.backpropagate(d.coef, d.grad, d.bounded[p])
			}
		}
		d.whitening.Backward(late, d.coef, d.grad, grad[len(d.skews):])
	}
	if zGrad := grad[len(d.skews):]; d.marginals != nil {
		vec.Mul(zGrad, zGrad, d.zDerivatives)
		vec.Add(zGrad, zGrad, d.zLogDerivatives)
	}
	logDensity += d.backpropagateHyper(t, tScore)
	for i, result := range d.skewResults {
		grad[i] = result.Backpropagate(d.hyperAdjoints[i] + d.potentialGrad[i])
	}
	return logDensity, nil
}

// forward sets the coefficients, and the latent values too if that slice is not nil. It returns the log
// Jacobian plus the terms of the log prior that depend on the hyperparameters alone.
func (d *Density) forward(q, latent []float64) float64 {
	d.lastQ = append(d.lastQ[:0], q...)
	logDensity := 0.0
	for i, skew := range d.skews {
		d.skewResults[i] = skew.Constrain(q[i])
		d.hyper[i] = d.skewResults[i].Value
		logDensity += d.skewResults[i].LogJacobian
	}
	logDensity += d.constrainHyper()
	z := q[len(d.skews):]
	if d.marginals != nil {
		logDensity += d.marginals.Constrain(z, d.z, d.zDerivatives, d.zLogDerivatives)
		z = d.z
	}
	for _, late := range [2]bool{false, true} {
		logDensity += d.whitening.Forward(late, z, d.coef)
		for p, population := range d.model.Populations {
			if population == nil || d.whitening.IsLate(p) != late {
				continue
			}
			if latent != nil {
				copy(latent[population.First:population.End], d.coef[population.First:])
			}
			logDensity += population.constrain(d.coef, d.bounded[p])
		}
		for _, c := range d.coefficientMaps {
			if d.whitening.IsLate(c.getTarget()) == late {
				logDensity += c.apply(d.coef, latent, d.whitening.GetExpansion())
			}
		}
	}
	return logDensity
}

func (m *Model) addPopulationPriors(coef, grad, alpha []float64, t float64) (logDensity, tScore float64) {
	if m.dirichlet != nil {
		return m.addDirichletPrior(coef, grad, alpha), 0
	}
	for _, population := range m.Populations {
		if population != nil {
			logPrior, score := population.addLogPrior(coef, grad, t)
			logDensity, tScore = logDensity+logPrior, tScore+score
		}
	}
	return logDensity, tScore
}

// Coefficients returns what a backend is given at q. It is valid until the next call on d.
func (d *Density) Coefficients(q []float64) []float64 {
	d.forward(q, nil)
	return d.coef
}

// GetParameters returns the hyperparameters and the coefficients of the last call on d, until the next.
func (d *Density) GetParameters() (hyper, coef []float64) { return d.hyper, d.coef }

// ComputePoint returns the parameters at q.
func (d *Density) ComputePoint(q []float64) Point {
	latent := make([]float64, len(d.coef))
	d.forward(q, latent)
	return Point{Hyper: slices.Clone(d.hyper), Latent: latent}
}

// ComputeCoordinates inverts ComputePoint, for a reparameterization without Marginals.
func (d *Density) ComputeCoordinates(point Point) []float64 {
	q := make([]float64, len(d.skews)+d.whitening.Dim)
	for i, skew := range d.skews {
		q[i] = skew.Unconstrain(point.Hyper[i])
	}
	d.lastQ = d.lastQ[:0]
	copy(d.hyper, point.Hyper)
	d.constrainHyper()
	latent, coef := slices.Clone(point.Latent), d.model.Expand(point).Coef
	for _, c := range d.coefficientMaps {
		c.invert(latent, coef, d.whitening.GetExpansion())
	}
	d.whitening.Invert(latent, coef, q[len(d.skews):])
	return q
}

// DifferentiateLatent returns the gradient at q of a linear combination of latent values, with the
// hyperparameters held fixed, for a reparameterization without Marginals.
func (d *Density) DifferentiateLatent(q []float64, combination LinearCombination) []float64 {
	d.forward(q, nil)
	var gradients [2][]float64 // the first is that of the log Jacobian alone, which Backward includes
	for k := range gradients {
		gradients[k] = make([]float64, len(q))
		clear(d.grad)
		combination.addGradient(d.grad, float64(k))
		for _, late := range [2]bool{true, false} {
			d.whitening.Backward(late, d.coef, d.grad, gradients[k][len(d.skews):])
		}
	}
	for i, x := range gradients[0] {
		gradients[1][i] -= x
	}
	return gradients[1]
}
