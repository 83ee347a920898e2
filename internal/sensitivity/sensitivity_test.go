package sensitivity

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"gpusample/cpu"
	"gpusample/internal/design"
	"gpusample/internal/model"
	"gpusample/internal/modeltest"
	"gpusample/internal/prior"
	"gpusample/internal/table"
	"gpusample/internal/transform"
	"gpusample/internal/whiten"
)

// memoryDraws is one chain, as [variable][draw].
type memoryDraws [][]float64

func (d memoryDraws) Shape() (chains, iterations, variables int) { return 1, len(d[0]), len(d) }

func (d memoryDraws) Read(first, count int, out []float64) error {
	copy(out, slices.Concat(d[first:][:count]...))
	return nil
}

// perturbPriors returns statements that change the densities of the model's priors, but not their supports.
func perturbPriors(m *model.Model) (statements []string) {
	for _, assignment := range m.Priors {
		p := assignment.Prior
		p.Args = slices.Clone(p.Args)
		switch p.Name {
		case "flat":
			p.Name, p.Args = "normal", []float64{0.3, 2}
		case "normal", "student_t", "gamma", "lkj":
			p.Args[len(p.Args)-1] *= 1.5
		case "dirichlet":
			floats.AddConst(2, p.Args)
		case prior.Horseshoe:
			p.Args[2], p.Args[4] = 5, 7 // df_global and df_slab
		case prior.R2D2:
			p.Args[0] /= 2 // mean_R2
		}
		if !slices.ContainsFunc(statements, func(s string) bool { return strings.HasPrefix(s, assignment.Target+" ~ ") }) {
			statements = append(statements, assignment.Target+" ~ "+p.String())
		}
	}
	return statements
}

// A sample holds a model's variables and log densities at some points of the sampler's space.
type sample struct {
	draws                       memoryDraws
	logPosterior, logLikelihood []float64
}

const pointCount = 5

func evaluatePoints(t *testing.T, m *model.Model, r *model.Reparameterization) (s sample) {
	evaluator, random := cpu.New(m.Cells, 1).Chain(0), rand.New(rand.NewPCG(1, 2))
	density, q, values := m.NewDensity(r, evaluator), make([]float64, r.Dim()), make([]float64, len(m.Names))
	s.draws = make(memoryDraws, len(values))
	for range pointCount {
		for i := range q {
			q[i] = 0.1 * random.NormFloat64()
		}
		logPosterior, err := density.LogDensity(q, make([]float64, len(q)))
		logLikelihood, evalErr := evaluator.Eval(density.Coefficients(q), make([]float64, len(m.Start.Latent)))
		if err != nil || evalErr != nil {
			t.Fatal(err, evalErr)
		}
		s.logPosterior, s.logLikelihood = append(s.logPosterior, logPosterior), append(s.logLikelihood, logLikelihood)
		density.Values(q, values)
		for v, x := range values {
			s.draws[v] = append(s.draws[v], x)
		}
	}
	return s
}

// At equal points, two models that differ in their priors alone differ in the sampler's log density by their top-level
// log priors.
func TestLogDensitiesMatchTheSampler(t *testing.T) {
	columns := modeltest.GenerateData(100)
	data, err := table.New("data", columns)
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range modeltest.Models {
		t.Run(text, func(t *testing.T) {
			m := modeltest.MustBuild(t, text, columns, model.Options{})
			formula, _, _ := strings.Cut(text, " @ ")
			other := modeltest.MustBuild(t, formula+" @ "+strings.Join(perturbPriors(m), " @ "), columns, model.Options{})
			r := &model.Reparameterization{Whitening: whiten.NewFrozenPlan(m.Problem).Fit(m.Expand(m.Start))}
			for _, centre := range m.Start.Hyper {
				r.Skews = append(r.Skews, transform.Skew{Centre: centre, Scale: 1})
			}
			own, perturbed := evaluatePoints(t, m, r), evaluatePoints(t, other, r)
			frame, err := m.Design.Apply(data, design.Everything, true)
			if err != nil {
				t.Fatal(err)
			}
			a := NewAnalysis(t.Context(), m.Structure, own.draws, m.ListTopLevelPriors())
			if err := a.AddLikelihood(frame, math.MaxInt); err != nil {
				t.Fatal(err)
			}
			isComparable := len(frame.ObservedRows) == 0 && m.CheckPointwiseLikelihood() == nil // the sampler's includes imputed values
			if expected := newLogDensitySeries(own.logLikelihood); isComparable && !floats.EqualApprox(a.logLikelihood, expected, 1e-7) {
				t.Errorf("the log-likelihood is %v, expected %v", a.logLikelihood[:pointCount], expected[:pointCount])
			}
			difference := NewAnalysis(t.Context(), other.Structure, perturbed.draws, other.ListTopLevelPriors()).logPrior
			floats.Sub(difference, a.logPrior)
			floats.Sub(perturbed.logPosterior, own.logPosterior)
			if expected := newLogDensitySeries(perturbed.logPosterior); !floats.EqualApprox(difference, expected, 1e-7) {
				t.Errorf("the log priors differ by %v, expected %v", difference[:pointCount], expected[:pointCount])
			}
		})
	}
}

// A log density with many terms gives unrelated variables a Value above Threshold by chance.
func TestNoiseIsNotDiagnosed(t *testing.T) {
	const drawCount, variableCount = 1000, 200
	random := rand.New(rand.NewPCG(3, 4))
	drawNormals := func(sd float64) []float64 {
		values := make([]float64, drawCount)
		for i := range values {
			values[i] = sd * random.NormFloat64()
		}
		return values
	}
	a := &Analysis{logPrior: newLogDensitySeries(drawNormals(20))}
	var values, noises []float64
	for range variableCount {
		row := a.diagnose("x", drawNormals(1), nil)
		if values, noises = append(values, row.Prior.Value), append(noises, row.Prior.Noise); row.Diagnosis != Insensitive {
			t.Errorf("an unrelated variable has the row %v", row)
		}
	}
	if ratio := floats.Norm(values, 2) / floats.Norm(noises, 2); !(math.Abs(ratio-1) < 0.1 && floats.Min(values) > Threshold) {
		t.Errorf("the values are %v times their noise, and at least %v; expected 1, and above the threshold", ratio, floats.Min(values))
	}
	if row := a.diagnose("constant", make([]float64, drawCount), nil); row.Prior != (Measure{}) {
		t.Errorf("a constant has the sensitivity %v", row.Prior)
	}
}
