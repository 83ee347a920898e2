package formula

import (
	"slices"
	"strings"

	"gpusample/internal/inputerr"
)

// A formulaSyntax is one formula, with the options that bf() or lf() give it.
type formulaSyntax struct {
	left, right *Expr
	options     formulaOptions
}

// A responseSyntax holds what the calls say of one response.
type responseSyntax struct {
	suffix   string
	formulas []formulaSyntax // the mean's first
	family   *Expr           // or nil
	fixed    []*Expr         // arguments such as nu = 4
}

// A callReader takes the formulas out of bf(...) + lf(...), and assigns them to responses.
type callReader struct {
	responses []*responseSyntax
	// current holds the responses of the last main formula, which are several with mvbind().
	current []*responseSyntax
	rescor  *Expr // TRUE, FALSE or nil

	disablesMecor bool
	// hasOptions: the calls say more than a list of their formulas would.
	hasOptions bool
}

// statement = formula | bf | lf | mvbf | "(" statement ")" | statement "+" (statement | set_rescor | family)
func (r *callReader) readStatement(e *Expr) error {
	switch {
	case e.joins("~"):
		return r.addFormula(e, formulaOptions{}, r.current)
	case e.Kind == Paren || isFormulaConversion(e):
		return r.readStatement(e.Args[0])
	case e.Calls("bf") || e.Calls("brmsformula"):
		return r.readMainCall(e)
	case e.Calls("lf") || e.Calls("nlf"):
		return r.readParameterCall(e, r.current)
	case e.Calls("mvbf") || e.Calls("mvbrmsformula"):
		return r.readMultivariateCall(e)
	case e.joins("+") && startsWithFormulaCall(e):
		first := len(r.responses)
		if err := r.readStatement(e.Args[0]); err != nil {
			return err
		}
		if first == len(r.responses) { // lf() + lf()
			return r.readSummand(e.Args[1], r.current)
		}
		return r.readSummand(e.Args[1], r.responses[first:])
	}
	return e.Errorf(`this is not a formula, as it has no "~"; write response ~ terms, and join terms with "+"`)
}

// isFormulaConversion reports whether e is a call such as as.formula(y ~ x), which returns its argument.
func isFormulaConversion(e *Expr) bool {
	return (e.Calls("formula") || e.Calls("as.formula")) && len(e.Args) == 1 && e.Args[0].joins("~")
}

func startsWithFormulaCall(e *Expr) bool {
	if e.joins("+") || e.Kind == Paren {
		return startsWithFormulaCall(e.Args[0])
	}
	return slices.ContainsFunc([]string{"bf", "brmsformula", "lf", "nlf", "mvbf", "mvbrmsformula"}, e.Calls)
}

// readSummand reads what is added to the formulas of targets.
func (r *callReader) readSummand(e *Expr, targets []*responseSyntax) error {
	switch {
	case e.Calls("lf") || e.Calls("nlf"):
		return r.readParameterCall(e, targets)
	case startsWithFormulaCall(e):
		return r.readStatement(e)
	case e.Calls("acformula"):
		return r.readAutocorrelationCall(e, targets)
	case e.Calls("set_nl"):
		return r.readNonlinearCall(e, targets)
	case e.Calls("set_mecor"):
		return r.readMeasurementCorrelation(e)
	case e.Calls("set_rescor"):
		if err := e.bind("[rescor]"); err != nil {
			return err
		}
		return r.setRescor(e, e.Arg("rescor"))
	case e.Kind != Call && e.Kind != Name:
		return e.Errorf("%s cannot be added to bf(); add bf(), lf(), set_rescor(), set_mecor() or a family", e)
	}
	r.setFamily(e, targets)
	return nil
}

func (r *callReader) setFamily(family *Expr, targets []*responseSyntax) {
	for _, response := range targets {
		response.family, r.hasOptions = family, true
	}
}

// setRescor takes the argument of call that says whether to estimate residual correlations, or nil for TRUE.
func (r *callReader) setRescor(call, arg *Expr) (err error) {
	r.rescor, r.hasOptions = &Expr{Pos: call.Pos, Kind: Logical, Value: 1}, true
	if arg != nil {
		r.rescor = arg
		_, err = readLogical(call, arg)
	}
	return err
}

// splitArguments separates a call's formulas from its named arguments, of which it drops those that are NULL.
func splitArguments(call *Expr) (statements, named []*Expr) {
	for _, arg := range call.Args {
		switch {
		case arg.IsConstant("NULL"):
		case arg.Key == "flist" && arg.Calls("list"):
			statements = append(statements, arg.Args...)
		case arg.Key == "" || arg.Key == "formula" || arg.joins("~") && arg.Key != "autocor":
			statements = append(statements, arg)
		default:
			named = append(named, arg)
		}
	}
	return statements, named
}

// readMainCall reads bf(), whose options apply to its first formula.
func (r *callReader) readMainCall(call *Expr) error {
	statements, named := splitArguments(call)
	if len(statements) == 0 {
		return call.Errorf("%s() has no formula; write one such as bf(y ~ x)", call.Text)
	}
	first := len(r.responses)
	if err := r.readMainFormula(statements[0]); err != nil {
		return err
	}
	targets := r.responses[first:]
	for _, arg := range named {
		r.hasOptions = true
		for _, response := range targets {
			if err := response.readArgument(call, arg); err != nil {
				return err
			}
		}
	}
	r.current = targets
	for _, statement := range statements[1:] {
		if err := r.readStatement(statement); err != nil {
			return err
		}
	}
	return nil
}

// readMainFormula starts new responses.
func (r *callReader) readMainFormula(e *Expr) error {
	r.current = nil
	return r.readStatement(e)
}

func (response *responseSyntax) readArgument(call, arg *Expr) error {
	if arg.Key == "family" {
		response.family = arg
		return nil
	}
	if _, isNumber := evaluateNumber(arg); isNumber && !slices.Contains(optionNames, arg.Key) {
		response.fixed = append(response.fixed, arg)
		return nil
	}
	return response.formulas[0].options.readArgument(call, arg)
}

// readParameterCall reads lf() or nlf(), whose options apply to all its formulas.
func (r *callReader) readParameterCall(call *Expr, targets []*responseSyntax) (err error) {
	statements, named := splitArguments(call)
	isAmbiguous := len(targets) > len(r.current)
	options := formulaOptions{isNonlinear: call.Calls("nlf")}
	r.hasOptions = r.hasOptions || options.isNonlinear
	for _, arg := range named {
		switch r.hasOptions = true; arg.Key {
		case "resp":
			targets, err = r.findResponse(arg)
			isAmbiguous = false
		case "dpar": // brms ignores it
		default:
			err = options.readArgument(call, arg)
		}
		if err != nil {
			return err
		}
	}
	if isAmbiguous {
		return call.Errorf(`%s() follows several responses; name one, as in %[1]s(sigma ~ x, resp = %q)`, call.Text, targets[0].suffix)
	}
	for _, statement := range statements {
		if !statement.joins("~") {
			return statement.Errorf(`%s in %s() is not a formula; write parameter ~ terms`, statement, call.Text)
		}
		if err := r.addFormula(statement, options, targets); err != nil {
			return err
		}
	}
	return nil
}

func (r *callReader) findResponse(name *Expr) ([]*responseSyntax, error) {
	var known []string
	for i, response := range r.responses {
		if response.suffix == FormatResponseSuffix(name.Deparse()) {
			return r.responses[i : i+1], nil
		}
		known = append(known, response.suffix)
	}
	return nil, name.Errorf("resp = %s is none of the responses before it%s", name, inputerr.Suggest(name.Deparse(), known))
}

func (r *callReader) readMultivariateCall(call *Expr) error {
	statements, named := splitArguments(call)
	for _, arg := range named {
		if arg.Key != "rescor" {
			return arg.Errorf("%s(%s = ) is not supported; the form is %[1]s(..., rescor)", call.Text, arg.Key)
		}
		if err := r.setRescor(call, arg); err != nil {
			return err
		}
	}
	for _, statement := range statements {
		if err := r.readMainFormula(statement); err != nil {
			return err
		}
	}
	return nil
}

// addFormula adds a parameter's formula to targets. Without targets it is a main formula, and starts new responses.
func (r *callReader) addFormula(e *Expr, options formulaOptions, targets []*responseSyntax) error {
	left, right := e.Args[0], e.Args[1]
	if left.joins("~") {
		return e.Errorf(`a formula has only one "~"; join formulas with ";", as in y ~ x; sigma ~ x`)
	}
	for _, response := range targets {
		for _, parameter := range listSummands(left) {
			response.formulas = append(response.formulas, formulaSyntax{parameter, right, options})
		}
	}
	if len(targets) > 0 {
		return nil
	}
	first := len(r.responses)
	for _, own := range expandMultivariate(left) {
		if len(r.responses) == maxResponses {
			return own.Errorf("the model has more than the limit of %d responses; use fewer", maxResponses)
		}
		suffix := FormatResponseSuffix(findValue(own).Deparse())
		if slices.ContainsFunc(r.responses, func(other *responseSyntax) bool { return other.suffix == suffix }) {
			return own.Errorf("two responses would both be named %s; copy or rename a column", suffix)
		}
		r.responses = append(r.responses, &responseSyntax{suffix: suffix, formulas: []formulaSyntax{{own, right, options}}})
	}
	if r.current = r.responses[first:]; len(r.current) == 0 {
		return left.Errorf("mvbind() names no response; write mvbind(y1, y2)")
	}
	return nil
}

func listSummands(e *Expr) []*Expr {
	if e.joins("+") {
		return append(listSummands(e.Args[0]), e.Args[1])
	}
	return []*Expr{e}
}

// formatStatements returns the standard spelling, which has no calls where a list of formulas means the same.
func (r *callReader) formatStatements(statements []*Expr) string {
	var texts []string
	if r.hasOptions || len(r.responses) > 1 {
		for _, statement := range statements {
			texts = append(texts, statement.String())
		}
	} else {
		for _, f := range r.responses[0].formulas {
			texts = append(texts, f.left.String()+" ~ "+f.right.String())
		}
	}
	return strings.Join(texts, "; ")
}
