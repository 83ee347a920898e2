package formula

// A Scaling says how a value changes under a group of transformations with parameter t: it is multiplied by
// exp(Power t), or Shift t is added to it. One of the two is 0, and the zero value is invariant.
type Scaling struct{ Power, Shift float64 }

// IsInvariant reports whether dimensional analysis proves that the response's non-linear formulas keep their values
// when the non-linear parameters change as scalings says.
func (m *Model) IsInvariant(response int, scalings map[string]Scaling) bool {
	a := dimensionalAnalysis{model: m, response: response, scalings: scalings}
	for _, part := range m.Parts {
		if part.Response == response && part.Nonlinear != nil && !m.IsNonlinearParameter(response, part.Parameter) {
			a.require(a.analyse(part.Nonlinear) == Scaling{})
		}
	}
	return !a.hasFailed
}

type dimensionalAnalysis struct {
	model     *Model
	response  int
	scalings  map[string]Scaling
	hasFailed bool
}

func (a *dimensionalAnalysis) require(condition bool) { a.hasFailed = a.hasFailed || !condition }

func (a *dimensionalAnalysis) analyse(e *Expr) Scaling {
	if e = e.Bare(); a.hasFailed {
		return Scaling{}
	}
	if e.Kind == Name {
		if part := a.model.FindPart(a.response, e.Text); part >= 0 && a.model.Parts[part].Nonlinear != nil {
			return a.analyse(a.model.Parts[part].Nonlinear)
		}
		return a.scalings[e.Text]
	}
	var args []Scaling
	isInvariant := true
	for i, arg := range e.Args {
		args = append(args, a.analyse(arg))
		isInvariant = isInvariant && args[i] == Scaling{}
	}
	if isInvariant {
		return Scaling{}
	}
	x, y := args[0], args[len(args)-1]
	sign := map[string]float64{"+": 1, "-": -1, "*": 1, "/": -1}[e.Text]
	switch {
	case e.Kind == Operator && len(args) == 1 && sign != 0:
		return Scaling{x.Power, sign * x.Shift}
	case e.joins("+") || e.joins("-"):
		a.require(x.Power == y.Power)
		return Scaling{x.Power, x.Shift + sign*y.Shift}
	case e.joins("*") || e.joins("/"):
		a.require(x.Shift == 0 && y.Shift == 0)
		return Scaling{Power: x.Power + sign*y.Power}
	case e.Calls("exp"):
		a.require(x.Power == 0)
		return Scaling{Power: x.Shift}
	case e.Calls("log"):
		a.require(x.Shift == 0)
		return Scaling{Shift: x.Power}
	}
	a.require(false)
	return Scaling{}
}
