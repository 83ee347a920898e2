package design

import (
	"cmp"
	"slices"
	"strings"

	"gpusample/family"
	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
)

// ParseFamilies returns the family of each response: that of its bf(), or else what text gives it. text is one family
// for all, a list() with one for each, or "" for gaussian.
func ParseFamilies(f *formula.Model, text string) ([]family.Choice, error) {
	texts := slices.Repeat([]string{cmp.Or(text, "gaussian")}, len(f.Responses))
	if parsed, err := formula.ParseArguments(text, "family"); err == nil && len(parsed) == 1 && parsed[0].Calls("list") {
		if len(parsed[0].Args) != len(texts) {
			return nil, inputerr.Errorf("the family list has %d elements, but the formula has %d responses; give one family for each, or one for all",
				len(parsed[0].Args), len(texts))
		}
		for r, element := range parsed[0].Args {
			texts[r] = element.String()
		}
	}
	choices := make([]family.Choice, len(texts))
	for r, response := range f.Responses {
		var err error
		if choices[r], err = family.Parse(texts[r]); err == nil && response.Family != "" {
			choices[r], err = family.Parse(response.Family)
		}
		if err != nil {
			return nil, err
		}
	}
	return choices, nil
}

// FormatFamilies writes choices as ParseFamilies reads them.
func FormatFamilies(choices []family.Choice) string {
	texts := make([]string, len(choices))
	for r, choice := range choices {
		texts[r] = choice.String()
	}
	if len(texts) == 1 {
		return texts[0]
	}
	return "list(" + strings.Join(texts, ", ") + ")"
}

// resolveRescor reports whether the responses have residual correlations. By brms's default they do if all are
// gaussian or all are student.
func resolveRescor(f *formula.Model, choices []family.Choice) (bool, error) {
	name := choices[0].Name
	isPossible := len(choices) > 1 && (name == "gaussian" || name == "student") &&
		!slices.ContainsFunc(choices, func(choice family.Choice) bool { return choice.Name != name })
	switch {
	case f.Rescor != nil && f.Rescor.Value == 1 && !isPossible:
		return false, f.Rescor.Errorf("residual correlations need responses that are all gaussian or all student; write set_rescor(FALSE)")
	case !isPossible || f.Rescor != nil && f.Rescor.Value == 0:
		return false, nil
	}
	const remedy = "remove it, or add set_rescor(FALSE) for independent residuals"
	weights := f.Responses[0].Weights
	for r, response := range f.Responses {
		if e := cmp.Or(response.Censoring, response.LowerBound, response.UpperBound, response.Subset); e != nil {
			return false, e.Errorf("cens(), trunc() and subset() cannot be combined with residual correlations; %s", remedy)
		}
		if own := response.Weights; own != nil && (weights == nil || own.String() != weights.String() || response.ScaleWeights != f.Responses[0].ScaleWeights) {
			return false, own.Errorf("with residual correlations a row has one weight, that of the first response, and this differs; %s", remedy)
		}
		if _, isFixed := response.FixedParameters["nu"]; name == "student" && (isFixed || f.FindPart(r, "nu") >= 0) {
			return false, response.Value.Errorf("with residual correlations the responses share one nu, which takes no formula or value; %s", remedy)
		}
	}
	return true, nil
}
