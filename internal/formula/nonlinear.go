package formula

import (
	"slices"
	"strings"
)

// IsNonlinearParameter reports whether a non-linear formula of the response uses the part with this name.
func (m *Model) IsNonlinearParameter(response int, name string) bool {
	return m.FindPart(response, name) >= 0 && slices.ContainsFunc(m.Parts, func(p Part) bool {
		return p.Response == response && slices.ContainsFunc(p.Nonlinear.Columns(), func(e *Expr) bool { return e.Text == name })
	})
}

// ListCovariates returns the columns that a response's non-linear formulas read, once each.
func (m *Model) ListCovariates(response int) (covariates []*Expr) {
	for _, name := range listCovariates(slices.DeleteFunc(slices.Clone(m.Parts), func(p Part) bool { return p.Response != response })) {
		if !slices.ContainsFunc(covariates, func(e *Expr) bool { return e.Text == name.Text }) {
			covariates = append(covariates, name)
		}
	}
	return covariates
}

// listCovariates returns the names in non-linear formulas that have no formula of their own.
func listCovariates(parts []Part) (covariates []*Expr) {
	for _, part := range parts {
		for _, name := range part.Nonlinear.Columns() {
			if !slices.ContainsFunc(parts, func(p Part) bool { return p.Response == part.Response && p.Parameter == name.Text }) {
				covariates = append(covariates, name)
			}
		}
	}
	return covariates
}

// readNonlinearCall reads set_nl(), which makes a formula of targets non-linear.
func (r *callReader) readNonlinearCall(call *Expr, targets []*responseSyntax) error {
	if err := call.bind("[nl] [dpar] [resp]"); err != nil {
		return err
	}
	isNonlinear, err := call.flag("nl", true)
	if resp := call.Arg("resp"); err == nil && resp != nil {
		targets, err = r.findResponse(resp)
	}
	for _, response := range targets {
		index := 0
		if dpar := call.Arg("dpar"); dpar != nil && dpar.Deparse() != "mu" {
			if index = slices.IndexFunc(response.formulas, func(f formulaSyntax) bool { return f.left.Text == dpar.Deparse() }); index < 0 {
				return dpar.Errorf("dpar = %s has no formula before set_nl()", dpar)
			}
		}
		response.formulas[index].options.isNonlinear, r.hasOptions = isNonlinear, true
	}
	return err
}

// checkNonlinearParts refuses formulas of a response that define each other, or parameters that brms cannot name.
func (m *Model) checkNonlinearParts(response int) error {
	const unvisited, visiting, visited = 0, 1, 2
	states := make([]int, len(m.Parts))
	var visit func(part int) error
	visit = func(part int) error {
		states[part] = visiting
		for _, name := range m.Parts[part].Nonlinear.Columns() {
			switch used := m.FindPart(response, name.Text); {
			case used < 0:
			case states[used] == visiting:
				return name.Errorf("the non-linear formula of %s depends on %s itself; remove the cycle", name, name)
			case strings.ContainsAny(name.Text, "._") || quoteName(name.Text) != name.Text:
				return name.Errorf("the non-linear parameter %s may have only letters and digits in its name, as in brms; rename it", name)
			case states[used] == unvisited:
				if err := visit(used); err != nil {
					return err
				}
			}
		}
		states[part] = visited
		return nil
	}
	for part := range m.Parts {
		if m.Parts[part].Response == response && states[part] == unvisited {
			if err := visit(part); err != nil {
				return err
			}
		}
	}
	return nil
}
