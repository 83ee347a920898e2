package calibrate

import (
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"gpusample"
)

// fitAll lets change falsify each case before it is fitted.
func fitAll(t *testing.T, sources []Source, change func(*Case)) []*Outcome {
	t.Helper()
	var outcomes []*Outcome
	for _, source := range sources {
		c, err := source.Simulate()
		if err != nil {
			t.Fatal(err)
		}
		change(&c)
		o := source.Fit(t.Context(), c, Backend{Device: gpusample.DeviceCPU}, 5*time.Minute)
		if o.Err != nil {
			t.Fatal(o)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes
}

func failedClasses(t *testing.T, outcomes []*Outcome) []string {
	t.Helper()
	tests, classes := Uniformity(outcomes), []string{}
	if len(tests) == 0 {
		t.Fatal("nothing was tested")
	}
	for _, test := range tests {
		if t.Logf("%+v", test); test.Failed() && !slices.Contains(classes, test.Class) {
			classes = append(classes, test.Class)
		}
	}
	return classes
}

func TestEveryScenarioIsCalibrated(t *testing.T) {
	t.Parallel()
	sources := Replications(1, 2)
	for i := range sources {
		sources[i].ess = 100
	}
	outcomes := fitAll(t, sources, func(*Case) {})
	if failed := failedClasses(t, outcomes); len(failed) > 0 {
		t.Errorf("the ranks of %v are not uniform", failed)
	}
	for _, c := range Coverages(outcomes) {
		if c.Fits >= leastFits && !(math.Abs(c.Share-0.9) <= 4*c.SE) {
			t.Errorf("coverage: %+v", c)
		}
	}
}

// The log-Jacobian of an sd is log(sd), so to drop it is to fit gamma(a - 1, b) in place of gamma(a, b).
func TestDroppedJacobianIsCaught(t *testing.T) {
	t.Parallel()
	sources := make([]Source, 60)
	for n := range sources {
		sources[n] = Source{Name: strconv.Itoa(n), seed: 1, ess: 100, caseBuilder: func(r *rand.Rand) *caseBuilder {
			c := newCaseBuilder(r, families[0], "identity", 12)
			p := part{intercept: normal(0, 1)}
			for _, name := range labels("g", 4) {
				p.groups = append(p.groups, groupTerm{c.factor(name, 2, 0), "|", []slope{{c.intercept(), gamma(2, 4)}}})
			}
			c.addPart(p)
			return c
		}}
	}
	if failed := failedClasses(t, fitAll(t, sources, func(*Case) {})); len(failed) > 0 {
		t.Errorf("with the Jacobian, the ranks of %v are not uniform", failed)
	}
	dropped := fitAll(t, sources, func(c *Case) {
		for i, statement := range c.Spec.Priors {
			c.Spec.Priors[i] = strings.Replace(statement, "gamma(2, 4)", "gamma(1, 4)", 1)
		}
	})
	if failed := failedClasses(t, dropped); !slices.Contains(failed, "sd") {
		t.Errorf("without the Jacobian, only %v failed", failed)
	}
}

// Every variable of a fit shares one error here, which a test that took them as independent would not survive.
func TestUniformity(t *testing.T) {
	for name, c := range map[string]struct {
		shift, width float64
		fails        bool
	}{"right": {0, 1, false}, "shifted": {0.4, 1, true}, "narrow": {0, 0.7, true}, "wide": {0, 1.4, true}} {
		r := rand.New(rand.NewPCG(1, 2))
		outcomes := repeat(600, func() *Outcome {
			draws := repeat(rankDraws, func() float64 { return c.shift + c.width*r.NormFloat64() })
			return &Outcome{Classes: map[string]*ClassRanks{"b": {Ranks: slices.Repeat([]int{rank(r.NormFloat64(), draws)}, 100)}}}
		})
		if failed := len(failedClasses(t, outcomes)) > 0; failed != c.fails {
			t.Errorf("%s: failed is %v", name, failed)
		}
	}
}

// Each correlation of an LKJ(eta) matrix of size d has mean 0 and variance 1 / (2 eta + d - 1).
func TestLKJ(t *testing.T) {
	const size, eta, draws = 4, 2, 40_000
	r := rand.New(rand.NewPCG(1, 2))
	factors := repeat(draws, func() [][]float64 { return lkjFactor(r, size, eta) })
	for i := range size {
		for j := range i {
			correlations := make([]float64, draws)
			for n, factor := range factors {
				correlations[n] = floats.Dot(factor[i], factor[j])
			}
			if mean, variance := stat.MeanVariance(correlations, nil); !(math.Abs(mean) <= 0.008) || !(math.Abs(variance*(2*eta+size-1)-1) <= 0.025) {
				t.Errorf("correlation %d, %d has mean %g and variance %g", i, j, mean, variance)
			}
		}
	}
}

func TestSurveyedModelsAreAccepted(t *testing.T) {
	t.Parallel()
	for _, source := range Survey(1, 2*len(families)) {
		c, err := source.Simulate()
		if err != nil {
			t.Fatal(err)
		}
		c.Spec.Chains, c.Spec.Warmup, c.Spec.Draws = 1, 1, 4
		if o := source.Fit(t.Context(), c, Backend{Device: gpusample.DeviceCPU}, 5*time.Minute); o.Err != nil {
			t.Error(o)
		}
	}
}

func TestWrittenCaseGivesTheSameFit(t *testing.T) {
	sources := Replications(1, 1)
	c, err := sources[slices.IndexFunc(sources, func(s Source) bool { return s.Scenario == "multinomial-walks" })].Simulate()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := c.Write(dir); err != nil {
		t.Fatal(err)
	}
	spec, err := gpusample.ReadSpec(filepath.Join(dir, "model.toml"))
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(firstDraws(t, spec, nil), firstDraws(t, c.Spec, c.Table)) {
		t.Error("the draws differ")
	}
}

func firstDraws(t *testing.T, spec gpusample.Spec, table gpusample.Columns) []float64 {
	t.Helper()
	fit, err := gpusample.Run(t.Context(), spec, gpusample.Options{Device: gpusample.DeviceCPU, Table: table, Out: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	draws, err := fit.Variable(fit.Names()[0])
	if err := errors.Join(err, fit.Close()); err != nil {
		t.Fatal(err)
	}
	return draws
}

// This case has proportions down to 1e-80, where the observed information between categories is indefinite.
func TestDirichletWithExtremeRowsIsFitted(t *testing.T) {
	sources := slices.DeleteFunc(Replications(1, 34), func(s Source) bool { return s.Name != "dirichlet-groups-34" })
	if outcome := fitAll(t, sources, func(*Case) {})[0]; !outcome.Trusted() {
		t.Error(outcome)
	}
}
