package config

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"gpusample/internal/design"
	"gpusample/internal/inputerr"
)

// MergeForResume returns the saved spec with the new one's target, if nothing else has changed.
func MergeForResume(saved, spec Spec) (Spec, error) {
	merged := saved.Override(spec)
	if spec.Formula != "" { // a whole model, in which what is left out has its default
		merged.Family, merged.Priors, merged.Columns = spec.Family, spec.Priors, spec.Columns
		merged.Likelihood, merged.PriorOnly = spec.Likelihood, spec.PriorOnly
	}
	if spec.SeedSet {
		merged.Seed = spec.Seed
	}
	if spec.PriorOnlySet {
		merged.PriorOnly = spec.PriorOnly
	}
	before, err := Parse(saved)
	if err != nil {
		return saved, err
	}
	after, err := Parse(merged)
	if err != nil {
		return saved, err
	}
	savedSettings, newSettings := before.listFixedSettings(), after.listFixedSettings()
	for i := range savedSettings {
		if !reflect.DeepEqual(savedSettings[i], newSettings[i]) {
			return saved, inputerr.Errorf("cannot resume: the %s changed from %v to %v; leave that as it was, or fit afresh with --force",
				savedSettings[i].name, savedSettings[i].value, newSettings[i].value)
		}
	}
	saved.ESS, saved.Draws, saved.Data = merged.ESS, merged.Draws, cmp.Or(spec.Data, saved.Data)
	return saved, nil
}

type setting struct {
	name  string
	value any
}

// listFixedSettings returns the settings that must not change during a fit, in canonical form.
func (p *Parsed) listFixedSettings() []setting {
	var priors []string
	for _, statement := range p.ParsedPriors {
		priors = append(priors, statement.Target+" ~ "+statement.Prior.String())
	}
	slices.Sort(priors)
	return []setting{
		{"model's formula", p.ParsedFormula.String()}, {"model's family", design.FormatFamilies(p.ParsedFamilies)}, {"model's priors", priors},
		{"model's declared columns", fmt.Sprint(p.Columns)}, {"standard likelihood", p.IsStandard()}, {"prior-only setting", p.PriorOnly},
		{"seed", p.Seed}, {"chains", p.Chains}, {"warm-up", p.Warmup},
		{"delimiter", p.Delimiter}, {"decimal mark", p.Decimal}, {"na list", p.NA}, {"skip", p.Skip},
	}
}
