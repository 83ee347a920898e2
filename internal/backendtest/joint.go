package backendtest

import (
	"math/rand/v2"
	"testing"

	"gpusample/family"
	"gpusample/internal/partition"
	"gpusample/likelihood"
)

// checkJoints checks independent responses with subsets, and the multivariate normal and Student t.
func checkJoints(t *testing.T, open Open) {
	for name, names := range map[string][]string{
		"independent": {"student", "poisson", "gaussian"}, "normal": {"gaussian", "gaussian", "gaussian"}, "student": {"student", "student"},
	} {
		t.Run("multivariate "+name, func(t *testing.T) {
			newFixture(t, open, buildJointCells(newJoint(t, names, name != "independent"), name == "independent"), 2).Check()
		})
	}
}

func newJoint(t *testing.T, names []string, isCorrelated bool) *family.Joint {
	t.Helper()
	var families []family.Family
	var nu *family.Parameter
	for _, name := range names {
		choice, err := family.Parse(name)
		if err != nil {
			t.Fatal(err)
		}
		if isCorrelated && name == "student" {
			nu = new(family.Parameter)
			choice, *nu = choice.RemoveNu()
		}
		f, err := choice.New(family.Options{})
		if err != nil {
			t.Fatal(err)
		}
		families = append(families, f)
	}
	if isCorrelated {
		return family.NewCorrelatedJoint(families, nu)
	}
	return family.NewJoint(families)
}

// buildJointCells gives each mean a design and the other predictors a constant, and draws small counts as responses.
func buildJointCells(f *family.Joint, hasSubsets bool) *likelihood.Cells {
	const count = 203
	rng := rand.New(rand.NewPCG(3, count))
	drawColumn := func(limit int) []float64 {
		column := make([]float64, count)
		for i := range column {
			column[i] = float64(rng.IntN(limit))
		}
		return column
	}
	cells := &likelihood.Cells{Family: f, Count: count}
	for _, parameter := range f.Choice().Parameters {
		d := likelihood.Design{Copies: 1, Intercept: true}
		if parameter.Name == "mu" {
			d = Everything.design(rng, count)
		}
		cells.Designs = append(cells.Designs, d)
	}
	var components []*family.Responses
	for range f.Families {
		r := &family.Responses{Y: [][]float64{drawColumn(7)}, Weights: drawColumn(4)}
		if components = append(components, r); hasSubsets {
			r.Subset = drawColumn(2)
		}
	}
	cells.Stats = f.Reduce(f.JoinResponses(components), partition.Singletons(count).Of, count)
	return cells
}
