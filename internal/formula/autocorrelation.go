package formula

import (
	"math"
	"slices"
)

const maxLag = 100

// An Autocorrelation is a term that correlates the residuals within series.
type Autocorrelation struct {
	Pos
	Process
	Time  *Expr   `json:"time,omitempty"`  // a column, or nil for the order of the rows
	Group []*Expr `json:"group,omitempty"` // the columns whose combinations are the series; nil for one series
}

// A Process is the form of an Autocorrelation.
type Process struct {
	Function string `json:"function"` // "ar", "ma", "arma", "cosy" or "unstr"
	AROrder  int    `json:"ar_order,omitempty"`
	MAOrder  int    `json:"ma_order,omitempty"`
	// IsCovariance says that a series has a joint distribution. Otherwise each mean follows the earlier residuals.
	IsCovariance bool `json:"covariance,omitempty"`
}

// autocorrelationParameters holds each function's parameters, as bind takes them.
var autocorrelationParameters = map[string]string{
	"ar": "[time] [gr] [p] [cov]", "ma": "[time] [gr] [q] [cov]", "arma": "[time] [gr] [p] [q] [cov]", "cosy": "[time] [gr]", "unstr": "time gr",
}

func isAutocorrelation(e *Expr) bool {
	return e.Kind == Call && autocorrelationParameters[e.Text] != ""
}

// ListColumns returns the time and the grouping columns. a may be nil.
func (a *Autocorrelation) ListColumns() []*Expr {
	if a == nil {
		return nil
	}
	return append(a.Time.Columns(), a.Group...)
}

// autocorrelation = ("ar" | "ma" | "arma" | "cosy" | "unstr") "(" [ column "," grouping ] { "," option } ")"
func (s *summation) readAutocorrelation(e *Expr) (err error) {
	switch {
	case s.part.Parameter != "mu":
		return e.Errorf("%s() applies to the response's residuals, and not to %s; move it to the first formula, or to its argument autocor", e.Text, s.part.Parameter)
	case s.part.Autocorrelation != nil:
		return e.Errorf("the formula has both %s() and %s(), but takes one such term; arma() combines ar() and ma()", s.part.Autocorrelation.Function, e.Text)
	}
	if err := e.bind(autocorrelationParameters[e.Text]); err != nil {
		return err
	}
	a := &Autocorrelation{Pos: e.Pos, Process: Process{Function: e.Text, IsCovariance: true}}
	if err := s.readSeriesColumns(e, a); err != nil {
		return err
	}
	if s.part.Autocorrelation = a; e.Text == "cosy" || e.Text == "unstr" {
		return nil
	}
	if a.AROrder, err = readOrder(e, "p", e.Text != "ma"); err != nil {
		return err
	}
	if a.MAOrder, err = readOrder(e, "q", e.Text != "ar"); err != nil {
		return err
	}
	switch a.IsCovariance, err = e.flag("cov", false); {
	case a.AROrder+a.MAOrder == 0:
		return e.Errorf("%s() needs an order above 0; remove the term", e.Text)
	case a.IsCovariance && max(a.AROrder, a.MAOrder) > 1:
		return e.Errorf("%s(cov = TRUE) takes orders up to 1, as in brms, but has %d; lower the order, or write cov = FALSE", e.Text, max(a.AROrder, a.MAOrder))
	}
	return err
}

func (s *summation) readSeriesColumns(e *Expr, a *Autocorrelation) error {
	// NA is no value, and no column either.
	isPresent := func(arg *Expr) bool { return arg != nil && !arg.IsConstant("NA") }
	if time := e.Arg("time"); isPresent(time) {
		if a.Time = time; time.Kind != Name {
			return time.Errorf("time in %s() must be a column, but is %s; add it to the data", e.Text, time)
		}
	} else if e.Text == "unstr" {
		return time.Errorf("time in unstr() must be a column, but is NA")
	}
	if group := e.Arg("gr"); isPresent(group) {
		factors, err := s.factors(group)
		if err != nil {
			return err
		}
		if a.Group = factors[0]; len(factors) > 1 {
			return group.Errorf("gr in %s() must be one factor, such as subject or site:subject, but is %s", e.Text, group)
		}
	}
	return nil
}

// readOrder reads p or q, which is 1 by default if the function has it.
func readOrder(call *Expr, parameter string, isParameter bool) (int, error) {
	switch arg := call.Arg(parameter); {
	case !isParameter:
		return 0, nil
	case arg == nil:
		return 1, nil
	case arg.Kind != Number || arg.Value > maxLag || arg.Value != math.Floor(arg.Value):
		return 0, arg.Errorf("%s in %s() must be a whole number from 0 to the limit of %d, but is %s", parameter, call.Text, maxLag, arg)
	default:
		return int(arg.Value), nil
	}
}

// readAutocorrelationCall reads acformula(), which adds terms to the first formula of targets.
func (r *callReader) readAutocorrelationCall(call *Expr, targets []*responseSyntax) (err error) {
	if err := call.bind("autocor [resp]"); err != nil {
		return err
	}
	if resp := call.Arg("resp"); resp != nil && !resp.IsConstant("NULL") {
		targets, err = r.findResponse(resp)
	} else if len(targets) > len(r.current) {
		return call.Errorf("acformula() follows several responses; name one, as in resp = %q", targets[0].suffix)
	}
	for _, response := range targets {
		response.formulas[0].options.autocorrelation, r.hasOptions = call.Arg("autocor"), true
	}
	return err
}

// addAutocorrelationFormula adds to p the terms of the argument autocor, which is nil if there is none.
func (b *builder) addAutocorrelationFormula(e *Expr, p *Part) error {
	if e == nil {
		return nil
	}
	if e.Calls("acformula") && len(e.Args) == 1 {
		e = e.Args[0]
	}
	if e.Kind != Operator || e.Text != "~" || len(e.Args) != 1 {
		return e.Errorf("autocor must be a one-sided formula, such as ~ ar(time, gr), but is %s", e)
	}
	terms := listSummands(e.Args[0])
	if k := slices.IndexFunc(terms, func(term *Expr) bool { return !isAutocorrelation(term) && (!term.Calls("car") || p.Nonlinear != nil) }); k >= 0 {
		return terms[k].Errorf("%s is no autocorrelation term that this formula takes; write one such as ar(time, gr)", terms[k])
	}
	_, err := b.effects(e.Args[0], p)
	return err
}

// GetAutocorrelation returns the term of a response, or nil.
func (m *Model) GetAutocorrelation(response int) *Autocorrelation {
	return m.Parts[m.FindPart(response, "mu")].Autocorrelation
}
