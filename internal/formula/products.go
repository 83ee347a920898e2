package formula

import (
	"fmt"
	"slices"
)

// LatentKind is the kind of the term that holds the latent values of me() or mi(). No Part lists it.
const LatentKind = "latent"

// parameterCalls holds the arguments of brms's special terms, whose values are parameters.
var parameterCalls = map[string]string{"mo": "x [id]", "me": "x sdx [gr]", "mi": "x [idx]"}

// maxLatentPower is the largest k of I(me(x, sdx)^k).
const maxLatentPower = 8

// AsParameterCall returns the call of mo(), me() or mi() that a term's variable is a power of, or nil.
func (e *Expr) AsParameterCall() (call *Expr, power int) {
	call, power = e, 1
	if e.Calls("I") && len(e.Args) == 1 {
		if inner := e.Args[0]; inner.joins("^") && inner.Args[1].isCount(maxLatentPower) && !inner.Args[0].Calls("mo") {
			call, power = inner.Args[0], int(inner.Args[1].Value)
		}
	}
	if call.Kind != Call || parameterCalls[call.Text] == "" {
		return nil, 0
	}
	return call, power
}

func isParameterVariable(e *Expr) bool {
	call, _ := e.AsParameterCall()
	return call != nil
}

// checkParameterCall binds and checks the arguments of mo(), me() or mi().
func checkParameterCall(call *Expr) error {
	if err := call.bind(parameterCalls[call.Text]); err != nil {
		return err
	}
	switch id, group := call.Arg("id"), call.Arg("gr"); {
	case call.Arg("idx") != nil:
		return call.Errorf("mi(idx = ) is not supported; %s", useBrms)
	case id != nil && id.Kind != Quoted && id.Kind != Number:
		return id.Errorf(`id in mo() cannot be %s; write a label in quotes, as in id = "a"`, id)
	case group != nil && group.Kind != Name:
		return group.Errorf("gr in me() cannot be %s; name a column", group)
	case call.Arg("sdx") != nil:
		if err := checkValue(call.Arg("sdx")); err != nil {
			return err
		}
	}
	return checkValue(call.Arg("x"))
}

// arrangeEffects arranges the terms with and without a parameter among their variables separately, as brms does.
func (x *expansion) arrangeEffects(keys []key) (terms, productTerms []Term) {
	var ordinary, products []key
	for _, k := range keys {
		if slices.ContainsFunc([]rune(k), func(v rune) bool { return isParameterVariable(x.variables[v]) }) {
			products = append(products, k)
		} else {
			ordinary = append(ordinary, k)
		}
	}
	if products != nil {
		productTerms = x.arrange(products)
	}
	return x.arrange(ordinary), productTerms
}

// splitProductGroups moves the ProductTerms of group terms to ProductGroups. An ID keeps the two halves correlated.
func (p *Part) splitProductGroups(partIndex int) {
	var remaining []GaussianTerm
	for i, group := range p.GaussianTerms {
		if group.ProductTerms != nil {
			if group.Correlated && group.ID == "" {
				group.ID = fmt.Sprintf("`%d,%d", partIndex, i) // no label of a user has a backtick
			}
			products := group
			products.Effects, group.ProductTerms = Effects{ProductTerms: group.ProductTerms}, nil
			if p.ProductGroups = append(p.ProductGroups, products); !group.Intercept && len(group.Terms) == 0 {
				continue
			}
		}
		remaining = append(remaining, group)
	}
	p.GaussianTerms = remaining
}

// ListParameterCalls returns the calls of one of mo(), me() and mi() in the population-level terms, with repetitions.
func (m *Model) ListParameterCalls(function string) (calls []*Expr) {
	for _, part := range m.Parts {
		for _, v := range slices.Concat(part.ProductTerms...) {
			if call, _ := v.AsParameterCall(); call != nil && call.Text == function {
				calls = append(calls, call)
			}
		}
	}
	return calls
}

// FindImputedResponse returns the index of the response that a call of mi() refers to, or -1.
func (m *Model) FindImputedResponse(call *Expr) int {
	return slices.IndexFunc(m.Responses, func(r Response) bool { return r.IsImputed && r.Value.String() == call.Arg("x").String() })
}

// checkProductTerms refuses the uses of mo(), me() and mi() that have no meaning.
func (m *Model) checkProductTerms() error {
	for _, part := range m.Parts {
		for _, group := range part.ProductGroups {
			if group.Membership != nil {
				return group.Errorf("mm() cannot be combined with mo(), me() or mi() in one group term; %s", useBrms)
			}
		}
		terms := slices.Clip(part.ProductTerms)
		for _, group := range part.GaussianTerms { // those inside cs()
			terms = append(terms, group.ProductTerms...)
		}
		for _, v := range slices.Concat(terms...) {
			switch call, _ := v.AsParameterCall(); {
			case call == nil:
			case part.Parameter == CategorySpecific:
				return call.Errorf("%s cannot be inside cs(); write it as a term of its own", call)
			case call.Text != "mi":
			case m.FindImputedResponse(call) < 0:
				return call.Errorf("%s needs a formula for its missing values; add one, as in + bf(%s | mi() ~ 1) + set_rescor(FALSE)", call, call.Arg("x"))
			case m.FindImputedResponse(call) == part.Response:
				return call.Errorf("the response %s is also a predictor; remove %s from its terms", call.Arg("x"), call)
			}
		}
	}
	hasLatents := m.ListParameterCalls("me") != nil || slices.ContainsFunc(m.Responses, func(r Response) bool { return r.IsImputed })
	for _, r := range m.Responses {
		if r.Subset != nil && hasLatents {
			return r.Subset.Errorf("subset() cannot be combined with me() or mi(); %s", useBrms)
		}
		if r.IsImputed && (r.Censoring != nil || r.IsTruncated()) {
			return r.Value.Errorf("mi() cannot be combined with cens() or trunc() on %s; %s", r.Value, useBrms)
		}
	}
	return nil
}

// readMeasurementCorrelation reads set_mecor().
func (r *callReader) readMeasurementCorrelation(call *Expr) error {
	if err := call.bind("[mecor]"); err != nil {
		return err
	}
	isCorrelated, err := call.flag("mecor", true)
	r.disablesMecor, r.hasOptions = !isCorrelated, true
	return err
}
