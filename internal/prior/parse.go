package prior

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
)

// Parse reads "target ~ distribution", or a call of brms's prior(), prior_(), prior_string() or set_prior().
func Parse(text string) (Statement, error) {
	statement, err := parseUnbound(strings.TrimSpace(text))
	return statement, wrapError(text, err)
}

// ParseDistribution reads a distribution with optional bounds: "normal(0, 1)", "normal(0, 1), lb = 0",
// "normal(0, 1, lb = 0)" or "normal(0, 1) T[0, ]".
func ParseDistribution(text string) (Prior, error) {
	p, err := parseDistribution(text, nil, false)
	return p, wrapError(text, err)
}

func wrapError(text string, err error) error {
	if err == nil {
		return nil
	}
	return inputerr.Errorf("prior %q: %w", text, err)
}

var (
	errNoStatement = errors.New(`write one prior as "target ~ distribution", such as "b ~ normal(0, 1)"`)

	// brmsStart matches the start of brms's spelling, after any comments. A target need not be R code.
	brmsStart = regexp.MustCompile(`^(\s|#.*|\(|[\w.]+\s*(=|<-))*(\w+::)?(c|prior|prior_|prior_string|set_prior)\s*\(`)
	// truncation matches Stan's T[lower, upper].
	truncation = regexp.MustCompile(`\bT\s*\[([^,\]]*),([^,\]]*)\]`)

	// Priors of brms and Stan that are missing here, so that they are refused by name, not taken for typing errors.
	unsupported = []string{"lasso", "von_mises", "multi_normal", "multi_student_t", "wishart", "inv_wishart", "logistic_normal"}
)

func parseStatement(text string) (Statement, error) {
	if brmsStart.MatchString(text) {
		return parseBrms(text)
	}
	target, distribution, found := strings.CutLast(text, "~") // a level's name may hold one too
	if target = strings.TrimSpace(target); !found || target == "" {
		return Statement{}, errNoStatement
	}
	if last := len(target) - 1; last > 1 && strings.IndexByte("\"'`", target[0]) >= 0 && target[last] == target[0] {
		target = target[1:last]
	}
	p, err := parseDistribution(distribution, nil, false)
	return Statement{Target: target, Prior: p}, err
}

// A bound is an argument lb or ub.
type bound struct {
	name       string
	value      *formula.Expr
	isStanCode bool
}

// parseDistribution reads text, and applies the bounds that stood elsewhere in the statement too.
func parseDistribution(text string, bounds []bound, isStanCode bool) (Prior, error) {
	text = truncation.ReplaceAllStringFunc(strings.TrimSuffix(text, ";"), func(match string) string {
		limits := truncation.FindStringSubmatch(match)
		return fmt.Sprintf(", lb = %s, ub = %s", cmp.Or(strings.TrimSpace(limits[1]), "NA"), cmp.Or(strings.TrimSpace(limits[2]), "NA"))
	})
	items, err := formula.ParseArguments(text, "prior")
	if err != nil {
		return Prior{}, err
	}
	if len(items) == 0 || items[0].Key != "" || items[0].Kind != formula.Name && items[0].Kind != formula.Call {
		return Prior{}, errors.New(`expected a distribution and then any bounds, such as "normal(0, 1), lb = 0"`)
	}
	p := New(items[0].Text)
	if err := p.resolveName(); err != nil {
		return Prior{}, err
	}
	arguments := items[0].Args
	if p.IsShrinkage() {
		if err := p.readShrinkageArguments(arguments); err != nil {
			return Prior{}, err
		}
		arguments = nil
	}
	for ; len(arguments) > 0 && arguments[0].Key == ""; arguments = arguments[1:] {
		for _, element := range arguments[0].ListElements() {
			x, err := evaluateNumber(element, isStanCode)
			if err != nil {
				return Prior{}, err
			}
			p.Args = append(p.Args, x)
		}
	}
	if items[0].Text == "std_normal" {
		if len(p.Args) > 0 {
			return Prior{}, errors.New("std_normal takes no arguments; write normal(mu, sigma)")
		}
		p.Args = []float64{0, 1}
	}
	for _, argument := range slices.Concat(arguments, items[1:]) {
		if argument.Key != "lb" && argument.Key != "ub" {
			return Prior{}, fmt.Errorf("unexpected %q; write %s with its numbers in that order, and name only the bounds lb and ub",
				joinNonEmpty(" = ", argument.Key, argument.String()), p.formatUsage())
		}
		if !isAbsent(argument) {
			bounds = append(bounds, bound{argument.Key, argument, isStanCode})
		}
	}
	if err := p.setBounds(bounds); err != nil {
		return Prior{}, err
	}
	return p, p.check()
}

func (p *Prior) resolveName() error {
	switch p.Name {
	case "std_normal":
		p.Name = "normal"
	case "lkj_corr", "lkj_corr_cholesky":
		p.Name = "lkj"
	}
	if _, ok := distributions[p.Name]; ok {
		return nil
	}
	known := slices.Sorted(maps.Keys(distributions))
	if slices.Contains(unsupported, p.Name) {
		return fmt.Errorf("%s priors are not supported; fit this model with brms (the distributions here are %s)", p.Name, strings.Join(known, ", "))
	}
	remedy := inputerr.Suggest(p.Name, append(known, "std_normal"))
	if remedy == "" {
		remedy = "; use one of " + strings.Join(known, ", ")
	}
	return fmt.Errorf("there is no distribution %q%s", p.Name, remedy)
}

func (p *Prior) setBounds(bounds []bound) error {
	for _, b := range bounds {
		limit := &p.Lower
		if b.name == "ub" {
			limit = &p.Upper
		}
		x, err := evaluateNumber(b.value, b.isStanCode)
		if err != nil {
			return err
		}
		if !math.IsInf(*limit, 0) {
			return fmt.Errorf("%s is given twice; keep one", b.name)
		}
		*limit = x + 0 // -0 becomes 0
	}
	return nil
}

func (p Prior) check() error {
	d := distributions[p.Name]
	if !p.IsShrinkage() && len(p.Args) != len(d.parameters) && (!d.repeats || len(p.Args) == 0) {
		return fmt.Errorf("wrong number of arguments (%d); write %s", len(p.Args), p.formatUsage())
	}
	// Beyond this range, squares and reciprocals of the arguments overflow.
	const smallest, largest = 1e-100, 1e100
	for i, x := range p.Args {
		if p.IsShrinkage() { // checked as they were read
			break
		}
		switch parameter := d.parameters[min(i, len(d.parameters)-1)]; {
		case parameter.domain != anyReal && x <= 0:
			return fmt.Errorf("in %s, %s must be above 0, not %v", p.formatUsage(), parameter.name, x)
		case parameter.domain == probability && x >= 1:
			return fmt.Errorf("in %s, %s must be below 1, not %v", p.formatUsage(), parameter.name, x)
		case math.Abs(x) > largest || parameter.domain != anyReal && x < smallest:
			return fmt.Errorf("in %s, %s = %v is out of range; use a less extreme number, or the prior flat", p.formatUsage(), parameter.name, x)
		}
	}
	if !p.Scalar() && (p.Lower != -infinity || p.Upper != infinity) {
		return fmt.Errorf("%s takes no bounds; remove them", p.Name)
	}
	if lower, upper := p.Support(); lower >= upper || math.Nextafter(lower, upper) == upper {
		return fmt.Errorf("no value lies above %v and below %v; widen the bounds", lower, upper)
	}
	return nil
}

// formatUsage spells the distribution with its parameters' names.
func (p Prior) formatUsage() string {
	d := distributions[p.Name]
	if len(d.parameters) == 0 {
		return p.Name
	}
	var names []string
	for _, parameter := range d.parameters {
		names = append(names, parameter.name)
	}
	if d.repeats {
		names = append(names, "...")
	}
	return p.Name + "(" + strings.Join(names, ", ") + ")"
}
