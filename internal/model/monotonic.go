package model

import (
	"math"
	"slices"
	"strconv"

	"gpusample/internal/design"
	"gpusample/internal/inputerr"
	"gpusample/internal/prior"
	"gpusample/internal/term"
	"gpusample/internal/vec"
)

// A Simplex holds the relative sizes of the steps of one MonotonicFactor.
type Simplex struct {
	Name                string // without the index, such as "simo_mox1"
	Predictor           int
	FirstVariable, Size int
	id                  string
	source              int // the index of the first simplex with the same id, which has the parameters
}

func (s *Structure) listSimplexes() error {
	type key struct {
		target int
		id     string
	}
	sources := map[key]int{}
	for p, predictor := range s.Predictors {
		f := predictor.Factor
		if f.Kind != MonotonicFactor {
			continue
		}
		product := s.getProduct(f)
		monotonic := product.Monotonics[f.Monotonic]
		name := "simo_" + design.JoinNames(s.Predictors[f.Target].Prefix, "_", product.Part.Columns[0]+strconv.Itoa(f.Monotonic+1))
		source, isShared := sources[key{f.Target, monotonic.ID}]
		if !isShared || monotonic.ID == "" {
			source = len(s.Simplexes)
			sources[key{f.Target, monotonic.ID}] = source
		} else if size := s.Simplexes[source].Size; size != monotonic.StepCount {
			return inputerr.Errorf("formula: the calls of mo() with id = %q have %d and %d steps; give each its own id", monotonic.ID, size, monotonic.StepCount)
		}
		s.Simplexes = append(s.Simplexes, Simplex{Name: name, Predictor: p, Size: monotonic.StepCount, id: monotonic.ID, source: source})
	}
	return nil
}

func (s *Structure) nameSimplexes() {
	for i := range s.Simplexes {
		s.Simplexes[i].FirstVariable = s.addArray(term.NewNumberedVector(s.Simplexes[i].Name, s.Simplexes[i].Size))
	}
}

// simplexParameters are the hyperparameters of a Simplex, by stick-breaking: element k is the fraction inv_logit(hyper k)
// of what the earlier ones leave. Under a Dirichlet prior those fractions are independent betas.
type simplexParameters struct {
	*Simplex
	firstHyper, firstCoefficient int
	// The shapes of each fraction's beta. They are nil if an earlier simplex has the hyperparameters.
	alphas, betas []float64
}

func (m *Model) addSimplexes(priors *prior.Resolver) {
	for i := range m.Simplexes {
		simplex := &m.Simplexes[i]
		own := simplexParameters{Simplex: simplex, firstHyper: len(m.Start.Hyper), firstCoefficient: m.Coefficients[simplex.Predictor].Terms[0][0]}
		if simplex.source != i {
			own.firstHyper = m.simplexes[simplex.source].firstHyper
		} else {
			class := design.JoinNames("simo", "_", m.Predictors[m.Predictors[simplex.Predictor].Factor.Target].Prefix)
			names := []string{simplex.Name}
			if simplex.id != "" { // brms's coef
				names = []string{class + "_" + simplex.id, simplex.Name}
			}
			concentrations := priors.ResolveSimplex(slices.Compact([]string{"simo", class}), names, simplex.Size)
			for k, alpha := range concentrations[:simplex.Size-1] {
				own.alphas, own.betas = append(own.alphas, alpha), append(own.betas, vec.Sum(concentrations[k+1:]))
				m.Start.Hyper = append(m.Start.Hyper, math.Log(alpha/own.betas[k]))
			}
		}
		m.simplexes = append(m.simplexes, own)
	}
}

// splitStick returns inv_logit(x) and its complement.
func splitStick(x float64) (fraction, complement float64) {
	odds := math.Exp(-math.Abs(x))
	if x < 0 {
		return odds / (1 + odds), 1 / (1 + odds)
	}
	return 1 / (1 + odds), odds / (1 + odds)
}

// constrain sets the factor's coefficients, and returns the log prior density of the hyperparameters.
func (s *simplexParameters) constrain(hyper, coef []float64) (logDensity float64) {
	levels, remainder := coef[s.firstCoefficient:][:s.Size+1], float64(s.Size)
	levels[0], levels[s.Size] = 0, float64(s.Size)
	for k, x := range hyper[s.firstHyper:][:s.Size-1] {
		fraction, complement := splitStick(x)
		if levels[k+1], remainder = levels[k]+remainder*fraction, remainder*complement; s.alphas != nil {
			logDensity += s.alphas[k]*math.Log(fraction) + s.betas[k]*math.Log(complement)
		}
	}
	return logDensity
}

// backpropagate sets hyperAdjoints, or adds to them if an earlier simplex has the hyperparameters.
func (s *simplexParameters) backpropagate(hyper, coef, grad, hyperAdjoints []float64) {
	sum := 0.0 // over the later levels, of the score times the remainder
	for k := s.Size - 2; k >= 0; k-- {
		level, index := s.firstCoefficient+k+1, s.firstHyper+k
		sum += grad[level] * (float64(s.Size) - coef[level])
		if fraction, complement := splitStick(hyper[index]); s.alphas == nil {
			hyperAdjoints[index] += sum * fraction
		} else {
			hyperAdjoints[index] = (sum-s.betas[k])*fraction + s.alphas[k]*complement
		}
	}
}

func (s *simplexParameters) writeVariables(hyper, values []float64) {
	remainder := 1.0
	for k, x := range hyper[s.firstHyper:][:s.Size-1] {
		fraction, complement := splitStick(x)
		values[s.FirstVariable+k], remainder = remainder*fraction, remainder*complement
	}
	values[s.FirstVariable+s.Size-1] = remainder
}
