package stopping

import (
	"math/rand/v2"
	"strings"
	"testing"

	"gpusample/internal/diagnostics"
	"gpusample/internal/initialize"
	"gpusample/nuts"
)

type properModel struct{}

func (properModel) Runaway([]diagnostics.Summary) int { return -1 }
func (properModel) Remedy(int) string                 { return "" }

// summariseNormalDraws returns the summaries of two variables with independent draws in four chains.
func summariseNormalDraws(t *testing.T, draws int) []diagnostics.Summary {
	t.Helper()
	random, matrix := rand.New(rand.NewPCG(1, 1)), diagnostics.Matrix{Chains: 4, Iterations: draws}
	for range 2 * 4 * draws {
		matrix.Values = append(matrix.Values, random.NormFloat64())
	}
	summary, err := diagnostics.Summarise(t.Context(), matrix, 0)
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func newTestRule() Rule {
	return Rule{ESS: 1000, Chains: 4, Model: properModel{}, Names: []string{"b_x", "r_g[a,x]"}, MainVariables: 1}
}

func TestRhatLimitHoldsForMainVariablesOnly(t *testing.T) {
	for _, test := range []struct {
		variable, fixedDraws int
		rhat                 float64
		isExtended           bool
	}{{0, 0, 1.0099, false}, {0, 0, 1.0101, true}, {1, 0, 1.02, false}, {0, 500, 1.02, false}} {
		rule, summary := newTestRule(), summariseNormalDraws(t, 500)
		rule.FixedDraws, summary[test.variable].Rhat = test.fixedDraws, test.rhat
		assessment := rule.Assess(summary, Counters{Draws: 500})
		if draws, problems := assessment.Decide().Draws, assessment.ListProblems(); (draws > 500) != test.isExtended || (len(problems) > 0) != test.isExtended {
			t.Errorf("%+v: the next check is at %d draws, with the problems %q", test, draws, problems)
		}
	}
}

func TestModeWithoutJumpsIsNamed(t *testing.T) {
	const draws = 10_000
	rule := newTestRule()
	rule.Modes = []initialize.Mode{{Probability: 0.9}, {Probability: 0.1, Value: 2.5, ReferenceValue: 0.06, Distance: 50}}
	for entries, isTrusted := range map[int]bool{0: false, 2000: true} {
		assessment := rule.Assess(summariseNormalDraws(t, draws), Counters{
			Draws: draws, Components: []nuts.ComponentCounts{{Draws: 4*draws - 2*entries, Entries: entries}, {Draws: 2 * entries, Entries: entries}},
		})
		problems := strings.Join(assessment.ListProblems(), "\n")
		if assessment.Decide().Draws != 0 || isTrusted != (problems == "") || !isTrusted && !strings.Contains(problems, "b_x is near 2.5 instead of 0.06") {
			t.Errorf("%d entries give the decision %+v and the problems %q", entries, assessment.Decide(), problems)
		}
	}
}
