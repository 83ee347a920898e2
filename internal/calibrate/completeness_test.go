package calibrate

import (
	"testing"

	registry "gpusample/family"
	"gpusample/internal/formula"
	"gpusample/internal/term"
)

func TestEveryFamilyAndTermKindIsSimulated(t *testing.T) {
	t.Parallel()
	const surveyModelCount = 100 // a prefix of the default survey
	for mode, sources := range map[string][]Source{"ranks": Replications(1, 1), "survey": Survey(1, surveyModelCount)} {
		familyCounts, termCounts := map[string]int{}, map[string]int{}
		for _, source := range sources {
			c, err := source.Simulate()
			if err != nil {
				t.Fatal(err)
			}
			choice, err := registry.Parse(c.Spec.Family)
			if err != nil {
				t.Fatal(err)
			}
			familyCounts[choice.Name]++
			parsed, err := formula.Parse(c.Spec.Formula)
			if err != nil {
				t.Fatal(err)
			}
			termCounts[formula.LatentKind] += len(parsed.ListParameterCalls("me"))
			for _, part := range parsed.Parts {
				for _, smooth := range part.Smooths {
					termCounts[smooth.Function]++
				}
				if part.Autocorrelation != nil && choice.Name == "poisson" {
					termCounts[formula.LatentResidualKind]++
				}
				for _, gaussian := range part.GaussianTerms {
					termCounts[gaussian.Kind]++
				}
			}
		}
		for _, name := range registry.Names() {
			if familyCounts[name] == 0 {
				t.Errorf("%s: no model has the family %s; add it to families.go", mode, name)
			}
		}
		for _, kind := range term.ListKinds() {
			if termCounts[kind] == 0 {
				t.Errorf("%s: no model has a term of the kind %s; add one to scenarios.go and survey.go", mode, kind)
			}
		}
	}
}
