package config

import (
	"cmp"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/diagnostics"
	"gpusample/internal/formula"
	"gpusample/internal/prior"
	"gpusample/internal/stopping"
)

// A Parsed is a Spec whose formula, family and priors have been parsed.
type Parsed struct {
	Spec
	ParsedFormula  *formula.Model
	ParsedFamilies []family.Choice // per response
	HeldOutRows    []int32         // of a refit; see run.Subset
	ParsedPriors   []prior.Statement
}

// Parse validates and parses a spec. It reads no data.
func Parse(spec Spec) (*Parsed, error) {
	if err := ValidateSettings(spec); err != nil {
		return nil, err
	}
	p := &Parsed{Spec: spec}
	var err error
	if p.ParsedFormula, err = formula.Parse(spec.Formula); err != nil {
		return nil, err
	}
	if p.ParsedFamilies, err = design.ParseFamilies(p.ParsedFormula, spec.Family); err != nil {
		return nil, err
	}
	for _, text := range prior.Split(spec.Priors) {
		statement, err := prior.Parse(text)
		if err != nil {
			return nil, err
		}
		p.ParsedPriors = append(p.ParsedPriors, statement)
	}
	return p, nil
}

// IsStandard reports whether the spec selects the standard likelihood.
func (p *Parsed) IsStandard() bool { return p.Likelihood == "standard" }

// BuildStoppingRule returns the part of the stopping rule that the spec determines.
func (p *Parsed) BuildStoppingRule(chains int) stopping.Rule {
	return stopping.Rule{ESS: p.ComputeTargetESS(), FixedDraws: p.Draws, Chains: chains}
}

// ComputeTargetESS returns the bulk ESS to reach, which is at least diagnostics.MinESS.
func (p *Parsed) ComputeTargetESS() float64 {
	if p.Draws > 0 {
		return diagnostics.MinESS
	}
	return float64(max(cmp.Or(p.ESS, DefaultESS), diagnostics.MinESS))
}
