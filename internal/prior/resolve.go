package prior

import (
	"fmt"
	"math"
	"slices"

	"gpusample/internal/inputerr"
	"gpusample/internal/transform"
)

// An Assignment is the prior of one parameter, or of one correlation matrix.
type Assignment struct {
	Parameter string // the name to set it by
	Prior     Prior
	// Target is that of the user's statement, or for a default the widest target that it is the default of.
	// It is Parameter if "target ~ prior" on that target would mean something else.
	Target  string
	Default bool
}

// Resolver resolves the user's statements to one prior per parameter.
type Resolver struct {
	statements  []Statement
	byTarget    map[string]int
	used        []bool
	assignments []Assignment
	scopes      map[string]Scope // of the slopes' and sds' targets: the greatest scope with each name
	known       []string         // targets, for suggestions
	densities   map[string]func(float64) (float64, float64)
	err         error
}

// A Target is one of the names by which a parameter's prior can be set.
type Target struct {
	Name     string
	Scope    Scope
	BrmsOnly bool // only a brms call on this name covers the parameter
	// SpansResponses says that it covers parameters of several responses, whose default priors differ.
	SpansResponses bool
}

// NewResponseTargets returns the class targets of a parameter: the name that it would have in a model of one response,
// and then its own, if that differs.
func NewResponseTargets(commonName, ownName string) []Target {
	targets := NewClassTargets(slices.Compact([]string{commonName, ownName})...)
	targets[0].SpansResponses = len(targets) > 1
	return targets
}

// FindDefaultTarget returns the widest of a parameter's targets whose parameters all have its default prior.
func FindDefaultTarget(targets []Target) string {
	return targets[slices.IndexFunc(targets, func(t Target) bool { return !t.SpansResponses })].Name
}

// NewClassTargets returns targets of the class scope.
func NewClassTargets(names ...string) []Target {
	targets := make([]Target, len(names))
	for i, name := range names {
		targets[i] = Target{Name: name, Scope: ClassScope}
	}
	return targets
}

// A Scalar is ready to evaluate. Its bounds are the parameter's own and the prior's together. A constant's are equal.
type Scalar struct {
	Prior
	Bounds     transform.Interval
	LogDensity func(x float64) (logDensity, derivative float64)
	Assignment Assignment
}

// Constrain maps an unconstrained value to the parameter. A constant ignores it.
func (p *Scalar) Constrain(x float64) transform.Result {
	if p.Bounds.Lower == p.Bounds.Upper {
		return transform.Result{Value: p.Bounds.Lower}
	}
	return p.Bounds.Constrain(x)
}

// NewResolver refuses two statements on one target.
func NewResolver(statements []Statement) (*Resolver, error) {
	s := &Resolver{
		statements: statements, byTarget: map[string]int{}, used: make([]bool, len(statements)),
		scopes: map[string]Scope{}, densities: map[string]func(float64) (float64, float64){},
	}
	for i, statement := range statements {
		if _, twice := s.byTarget[statement.Target]; twice {
			return nil, inputerr.Errorf("prior on %s: it is given twice; keep one", statement.Target)
		}
		s.byTarget[statement.Target] = i
	}
	return s, nil
}

// RegisterTargets records the scope of each name, since a column may be named like a class or a term.
// It precedes all resolving.
func (s *Resolver) RegisterTargets(targets []Target) {
	for _, target := range targets {
		s.scopes[target.Name] = max(s.scopes[target.Name], target.Scope)
	}
}

// isShadowed reports whether "name ~ distribution" refers to a different target with the same name.
func (s *Resolver) isShadowed(target Target) bool {
	return target.BrmsOnly || s.scopes[target.Name] > target.Scope
}

// matchStatement returns the user's statement on target, if any, and marks it as used.
func (s *Resolver) matchStatement(target Target) (Statement, bool) {
	i, ok := s.byTarget[target.Name]
	if !ok {
		return Statement{}, false
	}
	statement := s.statements[i]
	matches := statement.Scope == target.Scope || statement.Scope == AnyScope && !s.isShadowed(target)
	s.used[i] = s.used[i] || matches
	return statement, matches
}

// resolvePrior returns the prior of the parameter with these targets, ordered from the most general to its own name.
func (s *Resolver) resolvePrior(targets []Target, defaultTarget string, byDefault func() Prior) Prior {
	parameter := targets[len(targets)-1].Name
	found := Assignment{Parameter: parameter, Prior: Flat, Target: defaultTarget, Default: true}
	if defaultTarget != parameter && s.isShadowed(Target{Name: defaultTarget, Scope: ClassScope}) {
		found.Target = parameter
	}
	for _, target := range targets {
		if len(s.known) < 10_000 {
			s.known = append(s.known, target.Name)
		}
		statement, ok := s.matchStatement(target)
		if !ok || statement.InheritsDistribution && statement.InheritsBounds {
			continue
		}
		p := statement.Prior
		if statement.InheritsDistribution {
			if found.Default {
				found.Prior = byDefault()
			}
			p.Name, p.Args = found.Prior.Name, found.Prior.Args
		}
		if statement.InheritsBounds {
			p.Lower, p.Upper = found.Prior.Lower, found.Prior.Upper
		}
		found.Prior, found.Target, found.Default = p, target.Name, false
		// What is inherited can differ among the parameters of one target.
		hasInherited := statement.InheritsDistribution || p.Lower != statement.Prior.Lower || p.Upper != statement.Prior.Upper
		if hasInherited || s.isShadowed(target) {
			found.Target = parameter
		}
	}
	if found.Default {
		found.Prior = byDefault()
	}
	s.assignments = append(s.assignments, found)
	return found.Prior
}

// ResolveScalar is resolvePrior for a number that lies within the given bounds.
func (s *Resolver) ResolveScalar(targets []Target, defaultTarget string, byDefault func() Prior, within transform.Interval) Scalar {
	p, name := s.resolvePrior(targets, defaultTarget, byDefault), targets[len(targets)-1].Name
	if p.IsShrinkage() {
		s.Fail("prior on %s: %s is supported only on the class b of a formula, for its ordinary slopes; give this parameter a prior of its own", name, p.Name)
		p = Flat
	}
	if !p.Scalar() {
		s.Fail("prior on %s: %s is no prior for a single number; use normal, student_t or the like", name, p.Name)
		p = Flat
	}
	lower, upper := p.Support()
	if lower, upper = max(lower, within.Lower), min(upper, within.Upper); lower >= upper {
		s.Fail("prior on %s: %s leaves it no value, since it lies between %g and %g", name, p, within.Lower, within.Upper)
		p, lower, upper = Flat, within.Lower, within.Upper
	}
	if p.IsConstant() {
		if x := p.Args[0]; x < lower || x > upper || x == within.Lower || x == within.Upper {
			s.Fail("prior on %s: the value of %s must lie above %g and below %g", name, p, lower, upper)
		}
		lower, upper = p.Args[0], p.Args[0]
	}
	assignment := s.assignments[len(s.assignments)-1]
	target := assignment.Target
	if s.densities[target] == nil {
		s.densities[target] = p.Density()
	}
	density := s.densities[target]
	p.Lower, p.Upper = lower, upper
	return Scalar{p, transform.Interval{Lower: lower, Upper: upper}, density, assignment}
}

// ResolveJoint is resolvePrior for a prior that must be of one kind, such as lkj.
func (s *Resolver) ResolveJoint(targets []string, byDefault Prior) []float64 {
	return s.resolveJoint(NewClassTargets(targets...), targets[0], byDefault)
}

// ResolveSimplex returns the size concentrations of a Dirichlet prior. The last of the coefficient names is the simplex's own.
func (s *Resolver) ResolveSimplex(classes, names []string, size int) []float64 {
	targets := NewClassTargets(classes...)
	for _, name := range names {
		targets = append(targets, Target{Name: name, Scope: CoefficientScope})
	}
	return s.resolveJoint(targets, names[len(names)-1], New("dirichlet", slices.Repeat([]float64{1}, size)...))
}

func (s *Resolver) resolveJoint(targets []Target, defaultTarget string, byDefault Prior) []float64 {
	p := s.resolvePrior(targets, defaultTarget, func() Prior { return byDefault })
	if distributions[p.Name].repeats && len(p.Args) == 1 && p.Name == byDefault.Name { // brms recycles a single argument
		return slices.Repeat(p.Args, len(byDefault.Args))
	}
	if p.Name != byDefault.Name || len(p.Args) != len(byDefault.Args) {
		s.Fail("prior on %s: it takes a prior such as %s, not %s", targets[len(targets)-1].Name, byDefault, p)
		return byDefault.Args
	}
	return p.Args
}

// Fail records an input error, which Finish returns if it is the first.
func (s *Resolver) Fail(format string, args ...any) {
	if s.err == nil {
		s.err = inputerr.Errorf(format, args...)
	}
}

// HasStatement reports whether the user has given a prior on a target.
func (s *Resolver) HasStatement(target string) bool {
	_, ok := s.byTarget[target]
	return ok
}

// Finish returns the assignments in the order of resolving. A statement that covers nothing is an error.
func (s *Resolver) Finish() ([]Assignment, error) {
	for i, statement := range s.statements {
		switch {
		case s.used[i]:
		case statement.Scope == CoefficientScope && s.scopes[statement.Target] == TermScope:
			s.Fail("prior on %s: coef names a term, not one of its coefficients (gpusample check lists them); to cover them all, write '%[1]s ~ %s'",
				statement.Target, statement.Prior)
		default:
			candidates := slices.DeleteFunc(slices.Clone(s.known), func(name string) bool { return name == statement.Target })
			s.Fail("prior on %s: the model has no such parameter%s (gpusample check lists them)",
				statement.Target, inputerr.Suggest(statement.Target, candidates))
		}
	}
	return s.assignments, s.err
}

// Flat is the improper uniform prior.
var Flat = New("flat")

// New returns a distribution without bounds.
func New(name string, args ...float64) Prior {
	return Prior{Name: name, Args: args, Lower: math.Inf(-1), Upper: math.Inf(1)}
}

// NewDefault parses a family's default prior, or returns the other one where the family leaves that to the data.
func NewDefault(text string, otherwise func() Prior) func() Prior {
	if text == "" {
		return otherwise
	}
	return func() Prior {
		p, err := ParseDistribution(text)
		if err != nil {
			panic(fmt.Sprintf("a family's default prior: %v", err))
		}
		return p
	}
}

// ComputeCurvature returns the precision of a normal that has the prior's score at x, or at one scale from
// the centre if x is nearer.
func (p *Scalar) ComputeCurvature(x float64) float64 {
	if len(p.Args) == 0 && !p.Proper() {
		return 0
	}
	centre, scale := p.Typical()
	distance := max(math.Abs(x-centre), scale)
	_, left := p.LogDensity(centre - distance)
	_, right := p.LogDensity(centre + distance)
	return max(0, (left-right)/(2*distance))
}

// FormatAssignments spells out assignments, as statements that give the same model.
func FormatAssignments(assignments []Assignment) []string {
	var statements []string
	seen := map[string]bool{}
	for _, p := range assignments {
		if !seen[p.Target] {
			seen[p.Target], statements = true, append(statements, p.Target+" ~ "+p.Prior.String())
		}
	}
	return statements
}
