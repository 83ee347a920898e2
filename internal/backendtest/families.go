package backendtest

import (
	"fmt"
	"math"
	"testing"

	"gpusample/family"
	"gpusample/likelihood"
)

var links = []family.Link{
	family.Identity, family.Log, family.Inverse, family.Sqrt, family.LogM1, family.Logit, family.Probit, family.Cloglog,
	family.Cauchit, family.ProbitApprox, family.Softplus,
}

// Variants lists a family with its default links and then with others, until each parameter has had
// each of its links.
func Variants(name string) []string {
	usual, _ := family.Parse(name)
	variants := []family.Choice{usual}
	for i, parameter := range usual.Parameters {
		next := 1
		for _, link := range links {
			choice, _ := family.Parse(name)
			choice.Parameters[i].Link = link
			if _, err := family.Parse(choice.String()); err != nil || link == parameter.Link {
				continue
			}
			if next == len(variants) {
				variants = append(variants, choice)
			}
			variants[next].Parameters[i].Link = link
			next++
		}
	}
	var names []string
	for _, choice := range variants {
		names = append(names, choice.String())
	}
	return names
}

// isGenerated reports whether a family's kernel is generated from expressions. Its other links then add no code of its
// own, and are not worth the seconds that a build takes.
func isGenerated(name string) bool {
	cells, err := Synthetic(name, 0, Shape{})
	if err != nil {
		return false
	}
	_, isComposite := cells.Family.(family.Composite)
	return isComposite && cells.Family.Choice().Kind == family.Number
}

// Families tries every family and link, at ordinary points and in the tails. The default links run
// with the other parameters constant, and the other links with a formula for each.
func Families(t *testing.T, open Open) {
	try := func(name, variant string, shape Shape) {
		t.Run(name, func(t *testing.T) {
			for _, shape.Unweighted = range []bool{false, true} { // kernels have a separate path for weights of 1
				New(t, open, variant, 203, shape, 2).Check()
				New(t, open, variant, 9, shape, len(distances)).tails()
			}
		})
	}
	for _, name := range family.Names() {
		for i, variant := range Variants(name) {
			shape := Everything
			shape.Distributional = i > 0
			if try(variant, variant, shape); isGenerated(name) {
				break
			}
		}
	}
	checkCallees(t, open)
	checkJoints(t, open)
	visitOrdinalCases(try)
	censored := Everything
	censored.Options.Censored = true
	try("censored cox", "cox", censored)
	for _, name := range []string{"poisson", "negbinomial", "geometric"} {
		shape := Everything
		shape.Options.HasRate = true
		try(name+" with rate", name, shape)
	}
	checkFormulaFunctions(t, open)
	checkCensoring(t, open)
	// These have separate paths for a constant and a varying second predictor.
	distributional := Everything
	distributional.Distributional = true
	try("cumulative with varying thresholds", "cumulative", distributional)
	try("cumulative(probit) with constant thresholds", "cumulative(probit)", Everything)
	for _, name := range []string{"gaussian", "student"} {
		shape := Everything
		shape.Options.SE = true
		try(name+" with se", name, shape)
		shape.Options.SEAndSigma = true
		try(name+" with se and sigma", name, shape)
	}
}

// distances reach past where probabilities round to 1, and where exp overflows. Each has a chain.
var distances = []float64{0.7, 3, 8, 19, 37, 45, 120, 300, 690, 720, 1e4}

// tails moves each predictor's intercept far out, also to where its parameter is impossible.
func (f *Fixture) tails() {
	var intercepts []int
	k := 0
	for _, d := range f.Cells.Designs {
		for range d.Copies {
			intercepts = append(intercepts, k)
			k += d.Width()
		}
	}
	f.Together(func(chain int, e likelihood.Evaluator) {
		for p, k := range intercepts {
			distance := distances[chain]
			if p > 0 && f.Cells.Family.Options().Censored && distance > maxCensoredDistance {
				continue
			}
			for _, shift := range []float64{-distance, distance, math.NaN()} {
				coef := Point(f.Cells, chain)
				coef[k] += shift
				f.check(e, coef, fmt.Sprintf("predictor %d moved by %v", p, shift))
			}
		}
	})
}
