package report

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/diagnostics"
	"gpusample/internal/formula"
	"gpusample/internal/model"
	"gpusample/internal/table"
)

// noise stands for the draws of a fit that would take too long to make.
type noise struct {
	chains, iterations, variables int
	scale                         float64
}

func (n noise) Shape() (chains, iterations, variables int) {
	return n.chains, n.iterations, n.variables
}

func (n noise) Read(first, _ int, out []float64) error {
	rng := rand.New(rand.NewPCG(uint64(first), 0))
	for i := range out {
		out[i] = n.scale * rng.Float64()
	}
	return nil
}

func newNoiseFit(t *testing.T, formulaText, familyText string, data *table.Table, draws noise) *Fit {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	f, err := formula.Parse(formulaText)
	must(err)
	choice, err := family.Parse(familyText)
	must(err)
	choices := []family.Choice{choice}
	d, frame, err := design.Learn(f, data, choices, nil)
	must(err)
	s, err := model.NewStructure(d, choices)
	must(err)
	priors, err := model.ResolveTopLevelPriors(d, frame, model.Options{Families: choices, FormatLocation: data.FormatLocation})
	must(err)
	draws.variables = len(s.Names)
	return &Fit{
		Structure: s, Data: data, Rows: frame, LikelihoodRows: frame, TopLevelPriors: priors, Draws: draws,
		Summary:   generateSlice(len(s.Names), func(v int) diagnostics.Summary { return diagnostics.Summary{Q5: -1, Q50: 1 / float64(v+1), Q95: 2} }),
		Divergent: slices.Repeat([]bool{true}, draws.chains*draws.iterations),
	}
}

func TestPageIsSmall(t *testing.T) {
	const rows, limit = 10_000, 5_000_000
	labels := func(levels int) []string {
		return generateSlice(rows, func(i int) string { return fmt.Sprint(strings.Repeat("<", 300), i%levels) })
	}
	data, err := table.New("data", map[string]any{
		"y": generateSlice(rows, func(i int) int { return i % 7 }), "day": generateSlice(rows, func(i int) int { return i / 20 }),
		"many": labels(rows), "some": labels(20), "class": generateSlice(rows, func(i int) int { return i % 41 }),
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		formula, family               string
		variables, chains, iterations int
	}{
		{"y ~ many", "gaussian", 10_000, 8, 600},
		{"y ~ (1 | many) + rw(day) + rw(day, by = some) + (day | some)", "categorical", 100_000, 4, 5},
		{"class ~ day + (1 | some) + rw(y, by = some)", "categorical", 5000, 4, 5},
		{"y ~ day + (1 | some)", "poisson", 20, 1024, 50},
	} {
		t.Run(c.formula, func(t *testing.T) {
			fit := newNoiseFit(t, c.formula, c.family, data, noise{chains: c.chains, iterations: c.iterations, scale: 1})
			s := fit.Structure
			fit.Priors = s.Names
			var page bytes.Buffer
			if err := Write(t.Context(), &page, fit); err != nil {
				t.Fatal(err)
			}
			if t.Log(len(s.Names), "variables,", page.Len(), "bytes"); page.Len() > limit || len(s.Names) < c.variables {
				t.Errorf("want at least %d variables in at most %d bytes", c.variables, limit)
			}
		})
	}
}
