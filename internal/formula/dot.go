package formula

import "slices"

// HasDot reports whether a formula has ".", for which ExpandDot needs the data's columns.
func (m *Model) HasDot() bool { return m.dotSource != "" }

// ExpandDot returns the model with "." replaced by those of columns that are not on its response's left-hand side.
func (m *Model) ExpandDot(columns []string) (*Model, error) {
	if !m.HasDot() {
		return m, nil
	}
	expanded, err := parseModel(m.dotSource, columns)
	if err == nil {
		expanded.dotSource = ""
	}
	return expanded, err
}

// expandDots replaces each "." in place, and reports whether there was one.
func (r *callReader) expandDots(columns []string) (hasDot bool, err error) {
	leftColumns := map[*Expr][]*Expr{} // by right-hand side, which the responses of mvbind() share
	for _, response := range r.responses {
		for _, f := range response.formulas {
			leftColumns[f.right] = append(leftColumns[f.right], response.formulas[0].left.Columns()...)
		}
	}
	for _, response := range r.responses {
		for _, f := range response.formulas {
			for _, dot := range listDots(f.right) {
				hasDot = true
				if err := expandDot(dot, columns, leftColumns[f.right]); err != nil {
					return true, err
				}
			}
		}
	}
	return hasDot, nil
}

// listDots returns each "." that is an operand of the population-level terms.
func listDots(e *Expr) (dots []*Expr) {
	if e.Kind == Dot {
		return []*Expr{e}
	}
	if e.Kind == Operator || e.Kind == Paren && !isGroup(e) {
		for _, operand := range e.Args {
			dots = append(dots, listDots(operand)...)
		}
	}
	return dots
}

func expandDot(dot *Expr, columns []string, excluded []*Expr) error {
	if len(columns) > maxTerms {
		return tooManyTerms(dot)
	}
	var sum *Expr
	for _, name := range columns {
		switch column := (&Expr{Pos: dot.Pos, Kind: Name, Text: name}); {
		case slices.ContainsFunc(excluded, func(e *Expr) bool { return e.Text == name }):
		case sum == nil:
			sum = column
		default:
			sum = &Expr{Pos: dot.Pos, Kind: Operator, Text: "+", Args: []*Expr{sum, column}}
		}
	}
	if sum == nil {
		return dot.Errorf(`"." stands for the other columns, and the data have none; write 1 for an intercept alone`)
	}
	*dot = Expr{Pos: dot.Pos, Kind: Paren, Args: []*Expr{sum}}
	return nil
}
