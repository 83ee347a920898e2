// Package autodiff holds expression graphs. A graph is differentiated once, in reverse mode, into further nodes, and
// compiled into straight-line programs, which run over columns in Go or are printed as OpenCL C.
package autodiff

import (
	"fmt"
	"maps"
	"math"
	"slices"
)

type opcode uint8

const (
	opConstant opcode = iota
	opInput           // depends on the chain
	opData            // depends on the cell alone
	opAdd
	opSub
	opMul
	opDiv
	opExp
	opLog
	opLog1p
	opSelect     // args[0] < args[1] ? args[2] : args[3]
	opUnlessZero // args[0] == 0 ? 0 : args[1], where args[1] is a multiple of args[0]
	opCall
	opOutput // of the call args[0]
)

type node struct {
	op       opcode
	args     []int
	constant float64
	index    int // of an input, a data column or a call's output
	function *Function
	isData   bool // it depends on no input
}

// A Graph holds expressions, in topological order. Equal subexpressions share a node.
type Graph struct {
	nodes []node
	ids   map[string]int
}

// A Value is a node of a graph. Values are equal if they are the same expression.
type Value struct {
	graph *Graph
	id    int
}

// NewGraph returns an empty graph.
func NewGraph() *Graph { return &Graph{ids: map[string]int{}} }

func (g *Graph) addNode(n node) Value {
	key := fmt.Sprintf("%d %v %x %d %p", n.op, n.args, math.Float64bits(n.constant), n.index, n.function)
	id, exists := g.ids[key]
	if !exists {
		n.isData = n.op != opInput && (n.function == nil || !n.function.ReadsStatistics)
		for _, arg := range n.args {
			n.isData = n.isData && g.nodes[arg].isData
		}
		id, g.ids[key], g.nodes = len(g.nodes), len(g.nodes), append(g.nodes, n)
	}
	return Value{g, id}
}

func listIDs(values []Value) []int {
	ids := make([]int, len(values))
	for i, v := range values {
		ids[i] = v.id
	}
	return ids
}

func apply(op opcode, args ...Value) Value {
	return args[0].graph.addNode(node{op: op, args: listIDs(args)})
}

// Constant returns a number.
func (g *Graph) Constant(x float64) Value { return g.addNode(node{op: opConstant, constant: x}) }

// Input returns the variable with this index.
func (g *Graph) Input(index int) Value { return g.addNode(node{op: opInput, index: index}) }

// Data returns the data column with this index.
func (g *Graph) Data(index int) Value { return g.addNode(node{op: opData, index: index}) }

// Constant returns a number in x's graph.
func (x Value) Constant(a float64) Value { return x.graph.Constant(a) }

// AsConstant returns the number that x is, if it is one.
func (x Value) AsConstant() (value float64, isConstant bool) {
	n := &x.graph.nodes[x.id]
	return n.constant, n.op == opConstant
}

// IsData reports whether x depends on no input.
func (x Value) IsData() bool { return x.graph.nodes[x.id].isData }

func (x Value) equals(a float64) bool {
	value, isConstant := x.AsConstant()
	return isConstant && value == a
}

// applyArithmetic folds constant operands.
func applyArithmetic(op opcode, x, y Value, fold func(a, b float64) float64) Value {
	a, isXConstant := x.AsConstant()
	if b, isYConstant := y.AsConstant(); isXConstant && isYConstant {
		return x.Constant(fold(a, b))
	}
	return apply(op, x, y)
}

// Add returns x + y.
func (x Value) Add(y Value) Value {
	switch {
	case x.equals(0):
		return y
	case y.equals(0):
		return x
	}
	return applyArithmetic(opAdd, x, y, func(a, b float64) float64 { return a + b })
}

// Sub returns x - y.
func (x Value) Sub(y Value) Value {
	switch {
	case y.equals(0):
		return x
	case x.equals(0):
		return y.Neg()
	}
	return applyArithmetic(opSub, x, y, func(a, b float64) float64 { return a - b })
}

// Mul returns x * y. A constant factor of 0 gives 0, even if the other is not finite.
func (x Value) Mul(y Value) Value {
	switch {
	case x.equals(0) || y.equals(1):
		return x
	case y.equals(0) || x.equals(1):
		return y
	}
	return applyArithmetic(opMul, x, y, func(a, b float64) float64 { return a * b })
}

// Div returns x / y.
func (x Value) Div(y Value) Value {
	if y.equals(1) {
		return x
	}
	return applyArithmetic(opDiv, x, y, func(a, b float64) float64 { return a / b })
}

// Scale returns a * x.
func (x Value) Scale(a float64) Value { return x.Mul(x.Constant(a)) }

// Shift returns x + a.
func (x Value) Shift(a float64) Value { return x.Add(x.Constant(a)) }

// Neg returns -x.
func (x Value) Neg() Value { return x.Scale(-1) }

// Square returns x * x.
func (x Value) Square() Value { return x.Mul(x) }

// Exp returns e to the power x.
func (x Value) Exp() Value { return apply(opExp, x) }

// Log returns the natural logarithm of x.
func (x Value) Log() Value {
	if n := &x.graph.nodes[x.id]; n.op == opExp {
		return Value{x.graph, n.args[0]}
	}
	return apply(opLog, x)
}

// Log1p returns log(1 + x).
func (x Value) Log1p() Value { return apply(opLog1p, x) }

// Abs returns the magnitude of x.
func (x Value) Abs() Value { return SelectLess(x, x.Constant(0), x.Neg(), x) }

// SelectLess returns ifLess where a < b, and otherwise (for a NaN too) returns otherwise. Both branches are evaluated,
// but the one that is not selected affects neither the value nor the gradient.
func SelectLess(a, b, ifLess, otherwise Value) Value { return apply(opSelect, a, b, ifLess, otherwise) }

// Substitute returns x with each key of replacements replaced by its value.
func Substitute(x Value, replacements map[Value]Value) Value {
	g, results := x.graph, maps.Clone(replacements)
	var visit func(v Value) Value
	visit = func(v Value) Value {
		if result, isKnown := results[v]; isKnown {
			return result
		}
		n := g.nodes[v.id]
		n.args = slices.Clone(n.args)
		for k, id := range n.args {
			n.args[k] = visit(Value{g, id}).id
		}
		results[v] = g.addNode(n)
		return results[v]
	}
	return visit(x)
}
