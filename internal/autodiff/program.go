package autodiff

import "slices"

// A Program computes some values of a graph. It does not change.
type Program struct {
	// Inputs lists the indices of the graph's inputs that it reads, and Columns its data columns. A Machine takes both
	// in this order.
	Inputs  []int
	Columns []Value

	steps     []step
	outputs   []int // steps
	registers int
}

// A step is a node whose args are earlier steps, and whose index counts among the program's inputs or columns.
type step struct {
	node
	registers []int // one, or one per output of a call; none for a leaf or an output
}

// Compile returns the program of some values. Its Columns are the graph's data columns that they need.
func Compile(outputs ...Value) *Program {
	return compile(outputs, nil, func(n *node) bool { return n.op == opData })
}

// CompileHoisted returns a program for each list of values. They have the same Columns, which are the largest
// subexpressions that depend on no input.
func CompileHoisted(lists ...[]Value) (programs []*Program) {
	var columns []Value
	for _, outputs := range lists {
		p := compile(outputs, columns, func(n *node) bool { return n.isData && n.op != opConstant })
		programs, columns = append(programs, p), p.Columns
	}
	for _, p := range programs {
		p.Columns = columns
	}
	return programs
}

func compile(outputs, columns []Value, isColumn func(*node) bool) *Program {
	p, stepOf := &Program{Columns: columns}, map[Value]int{}
	var visit func(v Value) int
	visit = func(v Value) int {
		if index, isVisited := stepOf[v]; isVisited {
			return index
		}
		n := v.graph.nodes[v.id]
		switch {
		case isColumn(&n):
			if !slices.Contains(p.Columns, v) {
				p.Columns = append(p.Columns, v)
			}
			n = node{op: opData, index: slices.Index(p.Columns, v)}
		case n.op == opInput:
			n.index, p.Inputs = len(p.Inputs), append(p.Inputs, n.index)
		default:
			args := make([]int, len(n.args))
			for k, id := range n.args {
				args[k] = visit(Value{v.graph, id})
			}
			n.args = args
		}
		stepOf[v], p.steps = len(p.steps), append(p.steps, step{node: n})
		return stepOf[v]
	}
	for _, v := range outputs {
		p.outputs = append(p.outputs, visit(v))
	}
	p.allocateRegisters()
	return p
}

// GetDataIndex returns the index with which Graph.Data made x.
func (x Value) GetDataIndex() int { return x.graph.nodes[x.id].index }

// allocateRegisters reuses a register after its last reader, so that the working set stays in the cache. No step's
// register is one of its arguments'.
func (p *Program) allocateRegisters() {
	lastReader := make([]int, len(p.steps))
	markRead := func(index, reader int) {
		if s := &p.steps[index]; s.op == opOutput {
			index = s.args[0]
		}
		lastReader[index] = reader
	}
	for index, s := range p.steps {
		for _, arg := range s.args {
			markRead(arg, index)
		}
	}
	for _, index := range p.outputs {
		markRead(index, len(p.steps))
	}
	var free []int
	releasedAt := make([][]int, len(p.steps)+1)
	for index := range p.steps {
		s := &p.steps[index]
		count := 1
		switch s.op {
		case opConstant, opInput, opData, opOutput:
			count = 0
		case opCall:
			count = s.countOutputs()
		default:
		}
		for range count {
			if len(free) == 0 {
				free, p.registers = append(free, p.registers), p.registers+1
			}
			s.registers, free = append(s.registers, free[len(free)-1]), free[:len(free)-1]
		}
		releasedAt[lastReader[index]] = append(releasedAt[lastReader[index]], s.registers...)
		free = append(free, releasedAt[index]...)
	}
}

// EstimateCost returns the approximate time of one element in Go, in nanoseconds.
func (p *Program) EstimateCost() (cost float64) {
	costs := map[opcode]float64{opAdd: 0.15, opSub: 0.15, opMul: 0.15, opDiv: 0.5, opExp: 1, opLog: 1.2, opLog1p: 1.5, opSelect: 1, opUnlessZero: 1}
	for _, s := range p.steps {
		if cost += costs[s.op]; s.op == opCall {
			cost += s.function.Cost
		}
	}
	return cost
}
