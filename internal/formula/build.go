package formula

import (
	"slices"
	"unicode/utf8"
)

// Parse reads formulas that are joined by semicolons or line ends, or wrapped in bf().
// Until ExpandDot, "." stands for one column of that name.
func Parse(text string) (*Model, error) { return parseModel(text, []string{"."}) }

func parseModel(text string, dotColumns []string) (*Model, error) {
	start := Pos{1, 1}
	tooLong := start.Errorf("the formula is longer than the limit of %d bytes; use fewer terms or shorter names", maxLength)
	if len(text) > maxLength {
		return nil, tooLong
	}
	if !utf8.ValidString(text) {
		return nil, start.Errorf("the formula is not UTF-8 text; save it as UTF-8")
	}
	statements, err := parseStatements(text)
	if err != nil {
		return nil, err
	}
	calls := &callReader{}
	for _, statement := range statements {
		if err := calls.readStatement(statement); err != nil {
			return nil, err
		}
	}
	if len(calls.responses) == 0 {
		return nil, start.Errorf("the formula is empty; write one such as y ~ x + (1 | g)")
	}
	if calls.rescor != nil && len(calls.responses) == 1 {
		return nil, calls.rescor.Errorf("rescor is for several responses, and the model has one; remove it")
	}
	m, b := &Model{DisablesMecor: calls.disablesMecor, Rescor: calls.rescor}, &builder{groupings: map[string]string{}}
	if hasDot, err := calls.expandDots(dotColumns); err != nil {
		return nil, err
	} else if hasDot {
		m.dotSource = text
	}
	for _, response := range calls.responses {
		if err := m.addResponse(b, response); err != nil {
			return nil, err
		}
	}
	if err := m.checkProductTerms(); err != nil {
		return nil, err
	}
	// fit.json holds the printed form, which must parse again.
	if m.text = calls.formatStatements(statements); len(m.text) > maxLength {
		return nil, tooLong
	}
	return m, nil
}

func (m *Model) addResponse(b *builder, syntax *responseSyntax) error {
	var response Response
	if err := response.readLeftSide(syntax.formulas[0].left); err != nil {
		return err
	}
	if syntax.family != nil {
		response.Family = syntax.family.String()
	}
	if err := response.readFixedParameters(syntax); err != nil {
		return err
	}
	m.Responses = append(m.Responses, response)
	for i, f := range syntax.formulas {
		part := Part{Pos: f.left.Pos, Response: len(m.Responses) - 1, Parameter: f.left.Text}
		switch {
		case len(m.Parts) == maxParts:
			return f.left.Errorf("the model has more than the limit of %d formulas; use fewer", maxParts)
		case i == 0:
			part.Parameter = "mu"
		case f.left.Kind != Name:
			return f.left.Errorf("only the first formula has a response, and each further one is for a parameter, as in sigma ~ x; for several responses write bf(y1 ~ x) + bf(y2 ~ x)")
		case m.FindPart(part.Response, part.Parameter) >= 0:
			return f.left.Errorf("%s already has a formula; put all its terms in one", f.left)
		}
		specific, err := b.splitCategorySpecific(&f, &part)
		if err != nil {
			return err
		}
		if err := part.readRightSide(b, f, response.Value); err != nil {
			return err
		}
		part.splitProductGroups(len(m.Parts))
		m.Parts = append(append(m.Parts, part), specific...)
	}
	return m.checkNonlinearParts(len(m.Responses) - 1)
}

func (p *Part) readRightSide(b *builder, f formulaSyntax, response *Expr) (err error) {
	if f.options.isNonlinear {
		p.Nonlinear = f.right
		return b.addAutocorrelationFormula(f.options.autocorrelation, p)
	}
	if p.Effects, err = b.effects(f.right, p); err != nil {
		return err
	}
	if err := b.addAutocorrelationFormula(f.options.autocorrelation, p); err != nil {
		return err
	}
	f.options.apply(p)
	kinds := []string{GroupKind, RandomWalkKind, CARKind}
	slices.SortStableFunc(p.GaussianTerms, func(a, b GaussianTerm) int { return slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind) })
	responseText := response.String()
	for _, term := range p.Terms {
		if len(term) == 1 && term[0].String() == responseText {
			return term[0].Errorf("the response %s is also a predictor; remove it from the terms", responseText)
		}
	}
	return nil
}

func (r *Response) readFixedParameters(syntax *responseSyntax) error {
	for _, arg := range syntax.fixed {
		_, isRepeated := r.FixedParameters[arg.Key]
		if isRepeated || slices.ContainsFunc(syntax.formulas[1:], func(f formulaSyntax) bool { return f.left.Text == arg.Key }) {
			return arg.Errorf("%s has more than one value or formula; keep one", arg.Key)
		}
		if r.FixedParameters == nil {
			r.FixedParameters = map[string]float64{}
		}
		r.FixedParameters[arg.Key], _ = evaluateNumber(arg)
	}
	return nil
}
