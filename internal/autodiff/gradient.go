package autodiff

// A reversePass holds the adjoints of one differentiation, by node.
type reversePass struct {
	graph    *Graph
	adjoints []Value
	isActive []bool // it depends on one of the variables
	// isMasked: a selection may have set its adjoint to 0, in a cell where its derivative is not finite.
	isMasked []bool
}

// Differentiate returns the derivative of y in each of the variables, which are inputs. A derivative can be
// differentiated again only in variables on which its calls do not depend.
func Differentiate(y Value, variables []Value) []Value {
	g, zero := y.graph, y.Constant(0)
	count := len(g.nodes)
	p := reversePass{g, make([]Value, count), make([]bool, count), make([]bool, count)}
	for _, variable := range variables {
		p.isActive[variable.id] = true
	}
	for id := range count {
		p.adjoints[id] = zero
		for _, arg := range g.nodes[id].args {
			p.isActive[id] = p.isActive[id] || p.isActive[arg]
		}
	}
	p.adjoints[y.id] = y.Constant(1)
	for id := y.id; id >= 0; id-- {
		if p.isActive[id] && p.adjoints[id] != zero {
			p.backpropagate(id)
		}
	}
	gradient := make([]Value, len(variables))
	for i, variable := range variables {
		gradient[i] = p.adjoints[variable.id]
	}
	return gradient
}

func (p *reversePass) backpropagate(id int) {
	n, result, adjoint := p.graph.nodes[id], Value{p.graph, id}, p.adjoints[id]
	getArg := func(k int) Value { return Value{p.graph, n.args[k]} }
	accumulate := func(combine func(x, y Value) Value, arg int, term Value) {
		if !p.isActive[arg] {
			return
		}
		if p.isMasked[id] && term != adjoint && n.op != opSelect {
			term = apply(opUnlessZero, adjoint, term)
		}
		p.adjoints[arg], p.isMasked[arg] = combine(p.adjoints[arg], term), p.isMasked[arg] || p.isMasked[id] || n.op == opSelect
	}
	switch n.op {
	case opAdd:
		accumulate(Value.Add, n.args[0], adjoint)
		accumulate(Value.Add, n.args[1], adjoint)
	case opSub:
		accumulate(Value.Add, n.args[0], adjoint)
		accumulate(Value.Sub, n.args[1], adjoint)
	case opMul:
		accumulate(Value.Add, n.args[0], adjoint.Mul(getArg(1)))
		accumulate(Value.Add, n.args[1], adjoint.Mul(getArg(0)))
	case opDiv:
		quotient := adjoint.Div(getArg(1))
		accumulate(Value.Add, n.args[0], quotient)
		accumulate(Value.Sub, n.args[1], quotient.Mul(result))
	case opExp:
		accumulate(Value.Add, n.args[0], adjoint.Mul(result))
	case opLog:
		accumulate(Value.Add, n.args[0], adjoint.Div(getArg(0)))
	case opLog1p:
		accumulate(Value.Add, n.args[0], adjoint.Div(getArg(0).Shift(1)))
	case opSelect:
		zero := result.Constant(0)
		accumulate(Value.Add, n.args[2], SelectLess(getArg(0), getArg(1), adjoint, zero))
		accumulate(Value.Add, n.args[3], SelectLess(getArg(0), getArg(1), zero, adjoint))
	case opUnlessZero:
		accumulate(Value.Add, n.args[1], adjoint)
	case opOutput:
		args := p.graph.nodes[n.args[0]].args
		if n.index%(1+len(args)) != 0 {
			panic("autodiff: a function has no second derivatives")
		}
		for k, arg := range args {
			accumulate(Value.Add, arg, adjoint.Mul(getArg(0).selectOutput(n.index+1+k)))
		}
	default: // leaves, and calls, whose outputs hold the adjoints
	}
}
