package prior

import (
	"fmt"
	"slices"
	"strings"

	"gpusample/internal/formula"
)

// The shrinkage priors, which are joint priors of all slopes of a predictor.
const (
	Horseshoe = "horseshoe"
	R2D2      = "R2D2"
)

// A shrinkageArgument has brms's name and default. A flag is 0 or 1, and par_ratio is 0 for NULL.
type shrinkageArgument struct {
	name         string
	defaultValue float64
}

var shrinkageArguments = map[string][]shrinkageArgument{
	Horseshoe: {{"df", 1}, {"scale_global", 1}, {"df_global", 1}, {"scale_slab", 2}, {"df_slab", 4}, {"par_ratio", 0}, {"autoscale", 1}, {"main", 0}},
	R2D2:      {{"mean_R2", 0.5}, {"prec_R2", 2}, {"cons_D2", 0.5}, {"autoscale", 1}, {"main", 0}},
}

func isFlag(argument string) bool { return argument == "autoscale" || argument == "main" }

// IsShrinkage reports whether p is Horseshoe or R2D2.
func (p Prior) IsShrinkage() bool { return shrinkageArguments[p.Name] != nil }

func (p Prior) findArgument(name string) int {
	return slices.IndexFunc(shrinkageArguments[p.Name], func(a shrinkageArgument) bool { return a.name == name })
}

// GetArgument returns an argument of a shrinkage prior, by brms's name.
func (p Prior) GetArgument(name string) float64 { return p.Args[p.findArgument(name)] }

// readShrinkageArguments matches a call's arguments as R does: by name, and the rest by position.
func (p *Prior) readShrinkageArguments(given []*formula.Expr) error {
	known := shrinkageArguments[p.Name]
	values := make([]*formula.Expr, len(known))
	for _, e := range given {
		if index := p.findArgument(e.Key); e.Key != "" && (index < 0 || values[index] != nil) {
			return fmt.Errorf("%s has no further argument %s; its defaults are %s", p.Name, e.Key, p.formatShrinkage(true))
		} else if e.Key != "" {
			values[index] = e
		}
	}
	for _, e := range given {
		if index := slices.Index(values, nil); e.Key == "" && index < 0 {
			return fmt.Errorf("%s has too many arguments; its defaults are %s", p.Name, p.formatShrinkage(true))
		} else if e.Key == "" {
			values[index] = e
		}
	}
	for i, argument := range known {
		x, err := argument.evaluate(values[i])
		if err != nil {
			return fmt.Errorf("in %s, %s %w", p.Name, argument.name, err)
		}
		p.Args = append(p.Args, x)
	}
	return nil
}

func (a shrinkageArgument) evaluate(e *formula.Expr) (float64, error) {
	if e == nil || e.IsConstant("NULL") {
		return a.defaultValue, nil
	}
	if isFlag(a.name) {
		flag, isKnown := map[string]float64{"TRUE": 1, "T": 1, "FALSE": 0, "F": 0}[e.String()]
		if !isKnown {
			return 0, fmt.Errorf("must be TRUE or FALSE, not %s", e)
		}
		return flag, nil
	}
	const smallest, largest = 1e-100, 1e100
	x, err := evaluateNumber(e, false)
	switch {
	case err != nil:
		return 0, fmt.Errorf("must be one number: %w", err)
	case !(x >= smallest && x <= largest):
		return 0, fmt.Errorf("must be above 0 and finite, not %v", x)
	case a.name == "mean_R2" && x >= 1:
		return 0, fmt.Errorf("must be below 1, not %v", x)
	}
	return x, nil
}

// formatShrinkage spells the arguments that are not at their defaults, or else all the defaults.
func (p Prior) formatShrinkage(showsDefaults bool) string {
	var texts []string
	for i, argument := range shrinkageArguments[p.Name] {
		x := argument.defaultValue
		if !showsDefaults {
			if x = p.Args[i]; x == argument.defaultValue {
				continue
			}
		}
		text := formatNumber(x)
		if isFlag(argument.name) {
			text = strings.ToUpper(fmt.Sprint(x != 0))
		} else if x == 0 {
			text = "NULL"
		}
		texts = append(texts, argument.name+" = "+text)
	}
	return p.Name + "(" + strings.Join(texts, ", ") + ")"
}

// FindShrinkage returns the statement on the narrowest of a predictor's class targets, if that has a shrinkage prior.
func (s *Resolver) FindShrinkage(classTargets []Target) (found Prior, isFound bool) {
	for _, target := range classTargets {
		if i, exists := s.byTarget[target.Name]; exists && !s.statements[i].InheritsDistribution {
			if scope := s.statements[i].Scope; scope == target.Scope || scope == AnyScope && !s.isShadowed(target) {
				found = s.statements[i].Prior
			}
		}
	}
	return found, found.IsShrinkage()
}

// ResolveShrinkage resolves the prior of a slope, which must be the shrinkage prior of its class.
func (s *Resolver) ResolveShrinkage(targets []Target, expected Prior) {
	if p := s.resolvePrior(targets, targets[0].Name, func() Prior { return expected }); p.String() != expected.String() {
		s.Fail("prior on %s: %s covers all slopes of a formula together, as in brms; remove one of the priors, or move this slope to a non-linear parameter of its own",
			targets[len(targets)-1].Name, expected.Name)
	}
}
