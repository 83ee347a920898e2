// Package config defines what to fit: the Spec, its model file, overrides and limits.
package config

import (
	"cmp"
	"maps"
	"slices"

	"gpusample/gpu"
	"gpusample/internal/data2"
	"gpusample/internal/design"
	"gpusample/internal/inputerr"
	"gpusample/internal/prior"
	"gpusample/internal/table"
)

// A Spec says what to fit. Its fields are the keys of a model file, and the zero value of each is its default.
type Spec struct {
	Data    string   `json:"data,omitempty"` // a file, or "-" for standard input
	Formula string   `json:"formula"`
	Family  string   `json:"family"` // gaussian by default
	Priors  []string `json:"priors,omitempty"`
	// Data2 has the file of each matrix that the formula names, as in car(W) or gr(cov = A). Matrices has those in memory.
	Data2    map[string]string  `json:"data2,omitempty"`
	Matrices map[string]*Matrix `json:"-"`
	// Columns declares the levels of factors, by column.
	Columns    map[string]Levels `json:"columns,omitempty"`
	Likelihood string            `json:"likelihood,omitempty"` // "fast" or "standard"
	PriorOnly  bool              `json:"prior_only,omitempty"`

	DataFormat

	Seed   uint64 `json:"seed,omitempty"`
	ESS    int    `json:"ess,omitempty"`    // the bulk ESS that every variable must reach; DefaultESS if 0
	Chains int    `json:"chains,omitempty"` // by default they follow from the device
	Warmup int    `json:"warmup,omitempty"` // iterations; by default as many as the model needs
	Draws  int    `json:"draws,omitempty"`  // per chain; replaces ESS

	// SeedSet and PriorOnlySet mark a zero Seed or a false PriorOnly as explicit, so that Options.Resume compares it
	// with the saved value.
	SeedSet      bool `json:"-"`
	PriorOnlySet bool `json:"-"`
}

// Levels declares a factor's levels in their order, its reference level, its contrasts, and whether it is ordered.
type Levels = design.Declared

// A Matrix is a symmetric matrix with named rows, as a list of its non-zero entries.
type Matrix = data2.Matrix

// DataFormat states a data file's Delimiter, Decimal mark, NA cells and the lines to Skip, where the file is ambiguous.
type DataFormat = table.Format

// Defaults and limits of a Spec.
const (
	DefaultESS    = 1000
	MaxChains     = gpu.MaxChains
	MaxIterations = 10_000_000 // of ESS, Warmup and Draws
)

// Override returns the spec with every field that is set in flags replaced. Priors are replaced target
// by target.
func (s Spec) Override(flags Spec) Spec {
	s.Data, s.Formula, s.Family = cmp.Or(flags.Data, s.Data), cmp.Or(flags.Formula, s.Formula), cmp.Or(flags.Family, s.Family)
	s.Likelihood, s.PriorOnly = cmp.Or(flags.Likelihood, s.Likelihood), flags.PriorOnly || s.PriorOnly
	s.Seed, s.Chains, s.Warmup = cmp.Or(flags.Seed, s.Seed), cmp.Or(flags.Chains, s.Chains), cmp.Or(flags.Warmup, s.Warmup)
	if flags.ESS != 0 || flags.Draws != 0 {
		s.ESS, s.Draws = flags.ESS, flags.Draws
	}
	s.DataFormat = s.DataFormat.Override(flags.DataFormat)
	if flags.Columns != nil {
		s.Columns = flags.Columns
	}
	s.Data2, s.Matrices = overrideEntries(s.Data2, flags.Data2), overrideEntries(s.Matrices, flags.Matrices)
	target := func(text string) string {
		statement, _ := prior.Parse(text) // a syntax error is reported when the model is built
		return cmp.Or(statement.Target, text)
	}
	s.Priors = append(slices.DeleteFunc(prior.Split(s.Priors), func(existing string) bool {
		return slices.ContainsFunc(prior.Split(flags.Priors), func(text string) bool { return target(text) == target(existing) })
	}), flags.Priors...)
	return s
}

func overrideEntries[V any](entries, overrides map[string]V) map[string]V {
	if len(overrides) == 0 {
		return entries
	}
	merged := map[string]V{}
	maps.Copy(merged, entries)
	maps.Copy(merged, overrides)
	return merged
}

// ValidateSettings checks the settings of a spec, but not its formula, family or priors.
func ValidateSettings(s Spec) error {
	for _, setting := range []struct {
		name         string
		value, limit int
	}{{"ess", s.ESS, MaxIterations}, {"chains", s.Chains, MaxChains}, {"warmup", s.Warmup, MaxIterations}, {"draws", s.Draws, MaxIterations}} {
		if setting.value < 0 || setting.value > setting.limit {
			return inputerr.Errorf("%s is %d, and must be from 1 to the limit of %d", setting.name, setting.value, setting.limit)
		}
	}
	switch {
	case s.Formula == "":
		return inputerr.Errorf("there is no formula; give --formula, or --model with a file that has one")
	case s.ESS != 0 && s.Draws != 0:
		return inputerr.Errorf("draws replaces ess; give only one of them")
	case s.Likelihood != "" && s.Likelihood != "fast" && s.Likelihood != "standard":
		return inputerr.Errorf("likelihood is %q, and must be fast or standard", s.Likelihood)
	}
	return s.Validate()
}

// Columns is a table in memory. Each column is a []float64 (NaN is missing), []int, []int64, []bool,
// []string or []time.Time. Strings stay labels even if they look like numbers, and times are read in their own zone.
type Columns = map[string]any
