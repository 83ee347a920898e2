package calibrate

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// falseAlarm is the chance that a right sampler fails any test of one call of Uniformity.
const falseAlarm = 0.001

// Pooled is the scenario of a RankTest over all scenarios.
const Pooled = "all"

// Departures names the ways in which ranks are tested for not being uniform: the first four components
// of the Cramér-von Mises statistic (Durbin and Knott 1972). A positive shift means that the posterior lies above the
// truth, and a positive width that it is too narrow.
var Departures = [...]string{"shift", "width", "skew", "tails"}

// A RankTest says whether the ranks of one class of variable are uniform.
type RankTest struct {
	Scenario, Class string
	Fits            int
	T               [len(Departures)]float64 // t statistics
	P               float64                  // the smallest p-value, times the number of all statistics, up to 1
}

// Failed reports whether the ranks are not uniform.
func (t RankTest) Failed() bool { return t.P < falseAlarm }

// Uniformity tests each class in each scenario, and over all of them. The ranks within a fit depend on each
// other, so a fit gives one mean score per departure, and only those are taken as independent.
func Uniformity(outcomes []*Outcome) []RankTest {
	type key struct{ scenario, class string }
	fits := map[key][][]int{}
	for _, o := range outcomes {
		for class, p := range o.Classes {
			for _, k := range []key{{o.Source.Scenario, class}, {Pooled, class}} {
				fits[k] = append(fits[k], p.Ranks)
			}
		}
	}
	maps.DeleteFunc(fits, func(_ key, ranks [][]int) bool { return len(ranks) < leastFits })
	var tests []RankTest
	for k, ranks := range fits {
		test := RankTest{Scenario: k.scenario, Class: k.class, Fits: len(ranks), P: 1}
		null := distuv.StudentsT{Sigma: 1, Nu: float64(len(ranks) - 1)}
		for d := range Departures {
			test.T[d] = cosineStatistic(ranks, d+1)
			test.P = min(test.P, 2*null.CDF(-math.Abs(test.T[d]))*float64(len(fits)*len(Departures)))
		}
		tests = append(tests, test)
	}
	slices.SortFunc(tests, func(a, b RankTest) int {
		return cmp.Or(cmp.Compare(a.Scenario, b.Scenario), cmp.Compare(a.Class, b.Class))
	})
	return tests
}

// leastFits is the fewest for which a mean score is near enough to normal.
const leastFits = 20

// cosineStatistic tests a score whose mean over uniform ranks is exactly 0.
func cosineStatistic(fits [][]int, frequency int) float64 {
	scores := make([]float64, len(fits))
	for i, ranks := range fits {
		for _, rank := range ranks {
			scores[i] += math.Cos(float64(frequency)*math.Pi*(float64(rank)+0.5)/(rankDraws+1)) / float64(len(ranks))
		}
	}
	mean, sd := stat.MeanStdDev(scores, nil)
	return mean / stat.StdErr(sd, float64(len(scores)))
}

// Coverage is how often the 90% intervals of one class of variable held the truth, pooled over all fits.
type Coverage struct {
	Class           string
	Fits, Variables int
	Share, SE       float64 // the standard error allows for dependence within a fit
}

// Coverages lists the classes in alphabetical order.
func Coverages(outcomes []*Outcome) []Coverage {
	fits := map[string][]*ClassRanks{}
	for _, o := range outcomes {
		for class, p := range o.Classes {
			fits[class] = append(fits[class], p)
		}
	}
	var coverages []Coverage
	for _, class := range slices.Sorted(maps.Keys(fits)) {
		c, covered := Coverage{Class: class, Fits: len(fits[class])}, 0
		for _, p := range fits[class] {
			c.Variables, covered = c.Variables+len(p.Ranks), covered+p.Covered
		}
		c.Share = float64(covered) / float64(c.Variables)
		for _, p := range fits[class] {
			c.SE = math.Hypot(c.SE, (float64(p.Covered)-c.Share*float64(len(p.Ranks)))/float64(c.Variables))
		}
		coverages = append(coverages, c)
	}
	return coverages
}
