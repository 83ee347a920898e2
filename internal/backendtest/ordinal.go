package backendtest

import "gpusample/family"

// visitOrdinalCases visits each ordinal density with disc, and with groups that differ in their number of thresholds.
func visitOrdinalCases(visit func(name, variant string, shape Shape)) {
	shape := Everything
	shape.Distributional = true
	shape.Options = family.Options{Categories: 5, HasDiscrimination: true}
	visit("cumulative with disc", "cumulative", shape)
	shape.Options.ThresholdCounts = []int{4, 1, 3, 4}
	for _, variant := range []string{"cumulative(probit)", "sratio", "cratio(cloglog, link_disc = identity)", "acat", "acat(probit)"} {
		visit(variant+" with disc and threshold groups", variant, shape)
	}
}
