// Package shrinkage holds the scale mixtures behind the horseshoe and R2D2 priors. Given the hyperparameters,
// the coefficients are independent normals with mean 0.
package shrinkage

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/prior"
)

// GlobalCount is the number of hyperparameters before the local ones, of which each coefficient has one. Each
// hyperparameter is unconstrained, and they are independent under the prior.
func GlobalCount(name string) int {
	if name == prior.Horseshoe {
		return 2
	}
	return 1
}

// NameGlobals returns brms's names of the variables that all coefficients share.
func NameGlobals(name string) []string {
	if name == prior.Horseshoe {
		return []string{"hs_global", "hs_slab"}
	}
	return []string{"R2D2_R2", "R2D2_tau2"}
}

// A Mixture is one prior. It does not change. In its methods logUnit is the log of sigma, or 0 where that does not scale it.
type Mixture interface {
	// ComputeLogVariances fills logVariances, and returns the log prior density of hyper.
	ComputeLogVariances(hyper []float64, logUnit float64, logVariances []float64) float64
	// Backpropagate sets hyperAdjoints from the adjoints of logVariances, with the log prior's derivatives added. It
	// returns the adjoint of logUnit.
	Backpropagate(hyper []float64, logUnit float64, logVariances, adjoints, hyperAdjoints []float64) float64
	ComputeGlobals(hyper []float64, logUnit float64) [2]float64
	// ListGlobalPriors returns the priors of the first GlobalCount results of ComputeGlobals, for a logUnit of 0.
	ListGlobalPriors() []prior.Prior
}

// New returns the mixture of a shrinkage prior, in a model with rowCount rows.
func New(p prior.Prior, rowCount int) Mixture {
	if p.Name == prior.R2D2 {
		mean, precision := p.GetArgument("mean_R2"), p.GetArgument("prec_R2")
		return &r2d2{mean * precision, (1 - mean) * precision, p.GetArgument("cons_D2")}
	}
	scale := p.GetArgument("scale_global")
	if ratio := p.GetArgument("par_ratio"); ratio > 0 {
		scale = ratio / math.Sqrt(float64(rowCount))
	}
	return &horseshoe{p.GetArgument("df"), p.GetArgument("df_global"), p.GetArgument("df_slab"), math.Log(scale), math.Log(p.GetArgument("scale_slab"))}
}

// softplus returns log(1 + exp(x)) and its derivative.
func softplus(x float64) (value, derivative float64) {
	odds := math.Exp(-math.Abs(x))
	if derivative = 1 / (1 + odds); x < 0 {
		derivative *= odds
	}
	return max(x, 0) + math.Log1p(odds), derivative
}

// computeLogHalfStudent returns the log density of the log of a half-t variable, and its derivative.
func computeLogHalfStudent(x, freedom float64) (logDensity, derivative float64) {
	value, fraction := softplus(2*x - math.Log(freedom))
	return x - (freedom+1)/2*value, 1 - (freedom+1)*fraction
}

// horseshoe is the regularised horseshoe of Piironen and Vehtari (2017): a coefficient's precision is 1/(τλ)² + 1/c².
// Its hyperparameters are the logs of τ and of c², each relative to its prior's scale, and of each λ.
type horseshoe struct{ localFreedom, globalFreedom, slabFreedom, logGlobalScale, logSlabScale float64 }

func (h *horseshoe) computeLogSlab(hyper []float64) float64 { return hyper[1] + 2*h.logSlabScale }

func (h *horseshoe) ComputeLogVariances(hyper []float64, logUnit float64, logVariances []float64) float64 {
	logDensity, _ := computeLogHalfStudent(hyper[0], h.globalFreedom)
	logDensity -= h.slabFreedom / 2 * (hyper[1] + math.Exp(-hyper[1]))
	logGlobal, logSlab := hyper[0]+h.logGlobalScale+logUnit, h.computeLogSlab(hyper)
	for j, logLocal := range hyper[2:] {
		excess, _ := softplus(logSlab - 2*(logGlobal+logLocal))
		logPrior, _ := computeLogHalfStudent(logLocal, h.localFreedom)
		logVariances[j], logDensity = logSlab-excess, logDensity+logPrior
	}
	return logDensity
}

func (h *horseshoe) Backpropagate(hyper []float64, _ float64, logVariances, adjoints, hyperAdjoints []float64) float64 {
	logSlab, globalAdjoint := h.computeLogSlab(hyper), 0.0
	for j, logLocal := range hyper[2:] {
		localAdjoint := -2 * adjoints[j] * math.Expm1(logVariances[j]-logSlab)
		_, score := computeLogHalfStudent(logLocal, h.localFreedom)
		hyperAdjoints[2+j], globalAdjoint = localAdjoint+score, globalAdjoint+localAdjoint
	}
	_, score := computeLogHalfStudent(hyper[0], h.globalFreedom)
	hyperAdjoints[0] = globalAdjoint + score
	hyperAdjoints[1] = floats.Sum(adjoints) - globalAdjoint/2 + h.slabFreedom/2*math.Expm1(-hyper[1])
	return globalAdjoint
}

func (h *horseshoe) ComputeGlobals(hyper []float64, logUnit float64) [2]float64 {
	return [2]float64{math.Exp(hyper[0] + h.logGlobalScale + logUnit), math.Exp(hyper[1])}
}

func (h *horseshoe) ListGlobalPriors() []prior.Prior {
	global := prior.New("student_t", h.globalFreedom, 0, math.Exp(h.logGlobalScale))
	global.Lower = 0
	return []prior.Prior{global, prior.New("inv_gamma", h.slabFreedom/2, h.slabFreedom/2)}
}

// r2d2 is the prior of Zhang et al. (2022): Dirichlet proportions divide the variance R²/(1 - R²), with a beta prior on R².
// Its hyperparameters are the logit of R², and the logs of the gamma variables whose proportions those are.
type r2d2 struct{ alpha, beta, concentration float64 }

func (r *r2d2) ComputeLogVariances(hyper []float64, logUnit float64, logVariances []float64) float64 {
	normalizer, _ := softplus(hyper[0])
	logTotal := floats.LogSumExp(hyper[1:])
	for j, logGamma := range hyper[1:] {
		logVariances[j] = 2*logUnit + hyper[0] + logGamma - logTotal
	}
	return r.alpha*hyper[0] - (r.alpha+r.beta)*normalizer + r.concentration*floats.Sum(hyper[1:]) - math.Exp(logTotal)
}

func (r *r2d2) Backpropagate(hyper []float64, logUnit float64, logVariances, adjoints, hyperAdjoints []float64) float64 {
	total := floats.Sum(adjoints)
	for j, logGamma := range hyper[1:] {
		proportion := math.Exp(logVariances[j] - 2*logUnit - hyper[0])
		hyperAdjoints[1+j] = adjoints[j] - total*proportion + r.concentration - math.Exp(logGamma)
	}
	_, explained := softplus(hyper[0])
	hyperAdjoints[0] = total + r.alpha - (r.alpha+r.beta)*explained
	return 2 * total
}

func (r *r2d2) ComputeGlobals(hyper []float64, logUnit float64) [2]float64 {
	_, explained := softplus(hyper[0])
	return [2]float64{explained, math.Exp(2*logUnit + hyper[0])}
}

func (r *r2d2) ListGlobalPriors() []prior.Prior {
	return []prior.Prior{prior.New("beta", r.alpha, r.beta)}
}
