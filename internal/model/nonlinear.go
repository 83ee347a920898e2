package model

import (
	"maps"
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/autodiff"
	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
)

// addNonlinearParameters appends a predictor for each non-linear parameter of response r that has a linear formula,
// and puts the response's family behind its non-linear formulas.
//
// A family's predictor that has such a formula keeps its index. It has no coefficients, but for an ordinal mean's
// intercept, and the formula is added to it. A mean with an autocorrelation term gets its shifts that way.
func (s *Structure) addNonlinearParameters(r int) error {
	response, syntax := &s.Responses[r], s.Design.Syntax
	if !slices.ContainsFunc(syntax.Parts, func(p formula.Part) bool { return p.Response == r && p.Nonlinear != nil }) {
		return nil
	}
	own := slices.Clone(s.Predictors[response.First:])
	inputOf := map[string]int{}
	for i, part := range syntax.Parts {
		name := part.Parameter
		if part.Response != r || !syntax.IsNonlinearParameter(r, name) {
			continue
		}
		if slices.ContainsFunc(own, func(p Predictor) bool { return p.Part == i }) {
			return part.Errorf("%s is a parameter of the family, so no non-linear formula can use it; give it a formula of other parameters, as in nlf(%[1]s ~ a)", name)
		}
		if part.Nonlinear == nil {
			inputOf[name] = len(s.Predictors) - response.First
			s.Predictors = append(s.Predictors, Predictor{
				Response: r, Parameter: family.Parameter{Name: name, Link: family.Identity, Lower: math.Inf(-1), Upper: math.Inf(1)},
				Prefix: design.JoinNames(response.Suffix, "_", name), Part: i, Variables: Indices{Intercept: -1}, IsNonlinear: true,
			})
		}
	}
	var err error
	response.Family = family.NewNonlinear(response.Family, len(inputOf), func(eta []autodiff.Value, getCovariate func(int) autodiff.Value) []autodiff.Value {
		t := translator{syntax: syntax, response: r, getCovariate: getCovariate, zero: eta[0].Constant(0), values: map[string]autodiff.Value{}}
		for name, input := range inputOf {
			t.values[name] = eta[input]
		}
		innerEta := slices.Clone(eta[:len(own)])
		for p, predictor := range own {
			if predictor.Part < 0 || syntax.Parts[predictor.Part].Nonlinear == nil {
				continue
			}
			value := t.translate(syntax.Parts[predictor.Part].Nonlinear)
			if s.Design.Parts[predictor.Part].Intercept || syntax.Responses[r].IsImputed || syntax.Parts[predictor.Part].Autocorrelation != nil {
				value = value.Add(eta[p])
			}
			innerEta[p] = value
		}
		if t.err != nil {
			err = t.err // in NewNonlinear's own call, before any other
		}
		return innerEta
	})
	return err
}

// A translator turns non-linear formulas into expressions. It keeps the first error.
type translator struct {
	syntax       *formula.Model
	response     int
	getCovariate func(index int) autodiff.Value
	zero         autodiff.Value
	values       map[string]autodiff.Value // by name
	err          error
}

var formulaConstants = map[string]float64{"pi": math.Pi, "e": math.E, "sqrt2": math.Sqrt2}

func (t *translator) fail(e *formula.Expr, format string, args ...any) autodiff.Value {
	if t.err == nil {
		t.err = e.Errorf(format, args...)
	}
	return t.zero
}

func (t *translator) translate(e *formula.Expr) autodiff.Value {
	e = e.Bare()
	switch e.Kind {
	case formula.Number, formula.Logical:
		return t.zero.Constant(e.Value)
	case formula.Quoted:
		return t.fail(e, "a non-linear formula cannot hold the label %s; add a column of 0 and 1 to the data", e)
	case formula.Name:
		if _, isKnown := t.values[e.Text]; !isKnown {
			t.values[e.Text] = t.translateName(e.Text)
		}
		return t.values[e.Text]
	default:
		return t.translateCall(e)
	}
}

func (t *translator) translateName(name string) autodiff.Value {
	if part := t.syntax.FindPart(t.response, name); part >= 0 {
		return t.translate(t.syntax.Parts[part].Nonlinear)
	}
	return t.getCovariate(slices.IndexFunc(t.syntax.ListCovariates(t.response), func(e *formula.Expr) bool { return e.Text == name }))
}

func (t *translator) translateCall(e *formula.Expr) autodiff.Value {
	name := e.Text
	if constant, isConstant := formulaConstants[name]; isConstant && len(e.Args) == 0 {
		return t.zero.Constant(constant)
	}
	if e.Kind == formula.Operator && len(e.Args) == 1 {
		name = "unary " + name
	}
	f, isKnown := family.FormulaFunctions[name]
	if !isKnown && e.Kind == formula.Operator {
		return t.fail(e, "a non-linear formula cannot have the operator %s", name)
	} else if !isKnown {
		return t.fail(e, "a non-linear formula cannot call %s(); it takes Stan's elementary functions, such as exp and inv_logit%s",
			name, inputerr.Suggest(name, slices.Sorted(maps.Keys(family.FormulaFunctions))))
	}
	var args []autodiff.Value
	for _, arg := range e.Args {
		if arg.Key != "" {
			return t.fail(arg, "%s() takes no named argument in a non-linear formula; remove %s =", name, arg.Key)
		}
		args = append(args, t.translate(arg))
	}
	switch {
	case len(args) == 1 && f.Unary != nil:
		return f.Unary(args[0])
	case len(args) == 2 && f.Binary != nil:
		return f.Binary(args[0], args[1])
	case len(args) == 3 && f.Ternary != nil:
		return f.Ternary(args[0], args[1], args[2])
	}
	return t.fail(e, "%s() cannot take %d arguments", name, len(args))
}
