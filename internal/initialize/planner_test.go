package initialize

import (
	"bytes"
	"encoding/gob"
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"gpusample/cpu"
	"gpusample/internal/diagnostics"
	"gpusample/internal/model"
	"gpusample/internal/modeltest"
	"gpusample/nuts"
)

// generateCoupledData has factors that nest and cross, a predictor that is constant within groups, and
// enough information for their couplings to dominate the posterior.
func generateCoupledData() map[string]any {
	random, columns := rand.New(rand.NewPCG(5, 6)), map[string][]float64{}
	for range 3000 {
		class, rater, day := float64(random.IntN(120)), float64(random.IntN(25)), float64(random.IntN(20))
		school, x := math.Floor(class/6), random.NormFloat64()
		eta := math.Sin(7*class) + math.Cos(3*school) + math.Sin(5*rater) + day/10 + x*math.Cos(11*school)/2
		for name, value := range map[string]float64{
			"class": class, "school": school, "rater": rater, "day": day, "x": x, "size": math.Sin(13 * class),
			"y": eta + 0.2*random.NormFloat64(), "varied": eta + math.Exp(math.Sin(school))*random.NormFloat64(),
			"a": math.Round(40 + 10*math.Sin(school) + 4*random.NormFloat64()), "b": math.Round(50 + 10*math.Cos(school) + 4*random.NormFloat64()), "c": float64(1 + random.IntN(3)),
		} {
			columns[name] = append(columns[name], value)
		}
	}
	data := map[string]any{}
	for name, column := range columns {
		data[name] = column
	}
	return data
}

// measureGradientsPerESS samples a model, and returns the sampling gradients per effective draw of its worst variable.
func measureGradientsPerESS(t *testing.T, m *model.Model) float64 {
	t.Helper()
	const chains, draws = 4, 200
	p, _ := mustInitialize(t, m)
	backend, densities := cpu.New(m.Cells, chains), make([]nuts.Density, chains)
	for c := range densities {
		densities[c] = p.Density(backend.Chain(c))
	}
	sampler, err := nuts.New(densities, p.Config)
	if err != nil || sampler.Warm(t.Context()) != nil {
		t.Fatal("warm-up failed", err)
	}
	warmupGradients := sampler.Gradients()
	matrix := diagnostics.Matrix{Chains: chains, Iterations: draws, Values: make([]float64, chains*draws*len(m.Names))}
	if err := sampler.Sample(t.Context(), draws, func(chain, iteration int, q []float64, _ *nuts.Stats) error {
		values := make([]float64, len(m.Names))
		densities[chain].(*Density).Values(q, values)
		for v, value := range values {
			matrix.Values[(v*chains+chain)*draws+iteration] = value
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	summary, err := diagnostics.Summarise(t.Context(), matrix, 0)
	if err != nil {
		t.Fatal(err)
	}
	minESS := math.Inf(1)
	for _, s := range summary {
		minESS = min(minESS, s.ESSBulk)
	}
	return float64(sampler.Gradients()-warmupGradients) / minESS
}

// Each model needs one of the planner's heuristics. A well-whitened posterior takes under 7 gradients per effective draw.
func TestPlannerKeepsTheCouplingsThatMatter(t *testing.T) {
	const maxGradientsPerESS = 10
	for heuristic, text := range map[string]string{
		"nested terms":          "gaussian: y ~ (1 | school/class)",
		"small crossed terms":   "gaussian: y ~ (1 | class) + (1 | rater)",
		"group-level predictor": "gaussian: y ~ size + (1 | class)",
		"varying slope":         "gaussian: y ~ x + (x | school)",
		"walk":                  "gaussian: y ~ rw(day) + (1 | school)",
		"dispersion by group":   "gaussian: varied ~ (1 | school); sigma ~ (1 | school)",
		"categories":            "multinomial: cbind(c, a, b) ~ (1 | school)",
	} {
		t.Run(heuristic, func(t *testing.T) {
			got := measureGradientsPerESS(t, modeltest.MustBuild(t, text, generateCoupledData(), model.Options{}))
			if t.Logf("%.1f gradients per effective draw", got); !(got < maxGradientsPerESS) {
				t.Errorf("expected fewer than %d", maxGradientsPerESS)
			}
		})
	}
}

// Groups of four rows with very different sigmas: the rows of one whose sigma shrinks pin the crossed effects.
func TestSmallGroupsWithTheirOwnSigmaMix(t *testing.T) {
	random, columns := rand.New(rand.NewPCG(1, 1)), map[string][]float64{}
	for group := range 30 {
		mean, sigma := 2*random.NormFloat64(), math.Exp(1.5*random.NormFloat64())
		for range 4 {
			rater := float64(random.IntN(60))
			columns["y"] = append(columns["y"], mean+0.3*math.Sin(rater)+sigma*random.NormFloat64())
			columns["g"], columns["rater"] = append(columns["g"], float64(group)), append(columns["rater"], rater)
		}
	}
	data := map[string]any{"y": columns["y"], "g": columns["g"], "rater": columns["rater"]}
	m := modeltest.MustBuild(t, "gaussian: y ~ (1 | p | g) + (1 | rater); sigma ~ (1 | p | g)", data, model.Options{})
	if got := measureGradientsPerESS(t, m); !(got < 50) {
		t.Errorf("%.1f gradients per effective draw, expected fewer than 50", got)
	}
}

// Few workers change firm, so that many directions are coupled, and only a frozen factor can keep them all.
func TestWeaklyConnectedFactorsGetAFrozenFactor(t *testing.T) {
	const workerCount, firmCount = 2400, 400
	random, columns := rand.New(rand.NewPCG(1, 1)), map[string][]float64{}
	for worker := range workerCount {
		firm, effect := random.IntN(firmCount), random.NormFloat64()
		for range 4 {
			if random.Float64() < 0.1 {
				firm = random.IntN(firmCount)
			}
			columns["y"] = append(columns["y"], effect+math.Sin(float64(firm))+0.1*random.NormFloat64())
			columns["worker"], columns["firm"] = append(columns["worker"], float64(worker)), append(columns["firm"], float64(firm))
		}
	}
	data := map[string]any{"y": columns["y"], "worker": columns["worker"], "firm": columns["firm"]}
	if got := measureGradientsPerESS(t, modeltest.MustBuild(t, "gaussian: y ~ (1 | worker) + (1 | firm)", data, model.Options{})); !(got < 10) {
		t.Errorf("%.1f gradients per effective draw, expected fewer than 10", got)
	}
}

func TestSkewedEffectsGetMarginals(t *testing.T) {
	const personCount = 3000
	random := rand.New(rand.NewPCG(1, 1))
	var y, person []int
	for id := range personCount {
		probability := 1 / (1 + math.Exp(1-2*random.NormFloat64()))
		for range 4 {
			y, person = append(y, int(random.Float64()+probability)), append(person, id)
		}
	}
	m := modeltest.MustBuild(t, "bernoulli: y ~ (1 | person)", map[string]any{"y": y, "person": person}, model.Options{})
	p, density := mustInitialize(t, m)
	q := perturb(make([]float64, len(p.Config.Starts[0])), random)
	globals := p.Config.Coupled
	for _, i := range globals {
		q[i] = 0
	}
	grad := make([]float64, len(q))
	_, _ = density.LogDensity(q, grad)
	floats.Add(grad, q)
	for _, i := range globals {
		grad[i] = 0
	}
	if got := floats.Dot(grad, grad); p.reparameterizations[0].Marginals == nil || !(got < minNonNormality) {
		t.Errorf("the score is off from a standard normal's by a sum of squares of %v", got)
	}
	checkGradient(t, density, q, []int{0, 1, 2, personCount})
}

func TestConstantMeanAtTheEdgeOfItsSupportMixes(t *testing.T) {
	m := modeltest.MustBuild(t, "poisson(identity): y ~ 1", map[string]any{"y": make([]float64, 40)}, model.Options{})
	if got := measureGradientsPerESS(t, m); !(got < 20) {
		t.Errorf("%.1f gradients per effective draw, expected fewer than 20", got)
	}
}

func TestRestoredPosteriorHasTheSameDensity(t *testing.T) {
	m := modeltest.MustBuild(t, "gaussian: varied ~ (1 | class) + (1 | rater); sigma ~ (1 | school)", generateCoupledData(), model.Options{})
	p, density := mustInitialize(t, m)
	var encoded bytes.Buffer
	var setup Setup
	if err := errors.Join(gob.NewEncoder(&encoded).Encode(p.Setup), gob.NewDecoder(&encoded).Decode(&setup)); err != nil {
		t.Fatal(err)
	}
	q := perturb(p.Config.Starts[0], rand.New(rand.NewPCG(1, 1)))
	expected, _ := density.LogDensity(q, make([]float64, len(q)))
	if actual, _ := Restore(m, &setup).Density(cpu.New(m.Cells, 1).Chain(0)).LogDensity(q, make([]float64, len(q))); actual != expected {
		t.Errorf("the restored log density is %v, expected %v", actual, expected)
	}
}
