// Package prior reads prior statements, in gpusample's spelling or brms's, and evaluates their densities.
package prior

import (
	"math"
	"strconv"
	"strings"
)

// Statement gives a prior to the parameters that Target names: a class, a group or one parameter.
type Statement struct {
	Target string
	Prior  Prior
	// Scope is the kind of target that a brms call names.
	Scope Scope
	// In a brms call with a coef or a group, an empty distribution or absent bounds are those of the
	// enclosing target.
	InheritsDistribution, InheritsBounds bool

	unboundText string // its source, if it awaits BindMinResponses
}

// Scope is a kind of target. If targets of two kinds have one name, AnyScope refers to the greater kind.
type Scope int

// The scopes.
const (
	AnyScope         Scope = iota // "target ~ distribution", where the name decides
	TermScope                     // the columns of one term, such as a factor
	ClassScope                    // a class, optionally within one group or formula
	CoefficientScope              // one coefficient, threshold or group-level sd
)

// Prior is a distribution in Stan's parameterisation. Parse and ParseDistribution make valid ones.
type Prior struct {
	Name         string
	Args         []float64
	Lower, Upper float64 // the user's bounds, infinite if none
}

// String returns the text that ParseDistribution reads back to exactly p.
func (p Prior) String() string {
	if p.IsShrinkage() {
		return p.formatShrinkage(false)
	}
	text := p.Name
	if len(p.Args) > 0 {
		args := make([]string, len(p.Args))
		for i, a := range p.Args {
			args[i] = formatNumber(a)
		}
		text += "(" + strings.Join(args, ", ") + ")"
	}
	if !math.IsInf(p.Lower, -1) {
		text += ", lb = " + formatNumber(p.Lower)
	}
	if !math.IsInf(p.Upper, 1) {
		text += ", ub = " + formatNumber(p.Upper)
	}
	return text
}

func formatNumber(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }

// Support returns the distribution's own support within the user's bounds.
func (p Prior) Support() (lower, upper float64) {
	law := p.law()
	return max(law.lower, p.Lower), min(law.upper, p.Upper)
}

// Proper reports whether the density has a finite integral.
func (p Prior) Proper() bool {
	return p.Name != "flat" || !math.IsInf(p.Lower, 0) && !math.IsInf(p.Upper, 0)
}

// IsConstant reports whether p fixes its parameter at Args[0]. It then has no Density, Typical or Draw.
func (p Prior) IsConstant() bool { return p.Name == "constant" }

// Scalar reports whether p is a prior on one number. Only those have Density, Typical and Draw.
func (p Prior) Scalar() bool { return p.law().density != nil }

// Density returns the log density, up to a constant, with its derivative. It is -Inf outside Support.
func (p Prior) Density() func(x float64) (logp, slope float64) {
	lower, upper := p.Support()
	density := p.law().density
	if math.IsInf(lower, -1) && math.IsInf(upper, 1) {
		return density
	}
	return func(x float64) (logp, slope float64) {
		if x < lower || x > upper {
			return math.Inf(-1), 0
		}
		return density(x)
	}
}

func (p Prior) law() law { return distributions[p.Name].law(p.Args) }
