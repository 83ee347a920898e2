package autodiff

import "gpusample/internal/vec"

// A Machine runs a program over columns, on one goroutine. A column of length 1 stands for a value that is the same in
// all elements, and what depends only on such columns is computed once.
type Machine struct {
	program  *Program
	values   [][]float64 // per step
	calls    []Call      // per step
	outputs  [][]float64
	storage  []float64 // the registers, then one for each argument that is broadcast
	capacity int       // of a register
	maxArity int
}

// NewMachine returns a machine, which allocates only when its columns grow.
func (p *Program) NewMachine() *Machine {
	m := &Machine{program: p, values: make([][]float64, len(p.steps)), calls: make([]Call, len(p.steps)), outputs: make([][]float64, len(p.outputs))}
	for index, s := range p.steps {
		m.maxArity = max(m.maxArity, len(s.args))
		switch s.op {
		case opConstant:
			m.values[index] = []float64{s.constant}
		case opCall:
			m.calls[index] = Call{Args: make([][]float64, len(s.args)), Outputs: make([][]float64, len(s.registers))}
		default:
		}
	}
	return m
}

// minCapacity covers a block of cells, so that a machine's storage seldom grows.
const minCapacity = 256

// Run returns the outputs, each of the given length or of length 1, which are valid until the next call. data holds the
// program's Columns, and then the statistics of a function that reads them.
func (m *Machine) Run(length int, inputs, data [][]float64) [][]float64 {
	p := m.program
	if length > m.capacity {
		m.capacity = max(length, minCapacity)
		m.storage = make([]float64, (p.registers+m.maxArity)*m.capacity)
	}
	for index := range p.steps {
		switch s := &p.steps[index]; s.op {
		case opConstant:
		case opInput:
			m.values[index] = inputs[s.index]
		case opData:
			m.values[index] = data[s.index]
		case opOutput:
			m.values[index] = m.calls[s.args[0]].Outputs[s.index]
		case opCall:
			m.runCall(s, &m.calls[index], length, data[len(p.Columns):])
		default:
			m.values[index] = m.getRegister(s.registers[0], m.findLength(s))
			m.runOperation(s, m.values[index])
		}
	}
	for k, index := range p.outputs {
		m.outputs[k] = m.values[index]
	}
	return m.outputs
}

func (m *Machine) getRegister(register, length int) []float64 {
	return m.storage[register*m.capacity:][:length:length]
}

func (m *Machine) findLength(s *step) (length int) {
	for _, arg := range s.args {
		length = max(length, len(m.values[arg]))
	}
	return length
}

// broadcast returns a step's argument k with the given length.
func (m *Machine) broadcast(s *step, k, length int) []float64 {
	x := m.values[s.args[k]]
	if len(x) == length {
		return x
	}
	column := m.getRegister(m.program.registers+k, length)
	vec.Fill(column, x[0])
	return column
}

func (m *Machine) runCall(s *step, c *Call, length int, statistics [][]float64) {
	if c.Statistics = statistics; !s.function.ReadsStatistics {
		length = m.findLength(s)
	}
	for k, arg := range s.args {
		if c.Args[k] = m.values[arg]; !s.function.ReadsStatistics {
			c.Args[k] = m.broadcast(s, k, length)
		}
	}
	for k, register := range s.registers {
		c.Outputs[k] = m.getRegister(register, length)
	}
	s.function.Evaluate(c)
}

func (m *Machine) runOperation(s *step, dst []float64) {
	if len(s.args) == 2 && applyWithScalar(s.op, dst, m.values[s.args[0]], m.values[s.args[1]]) {
		return
	}
	var args [4][]float64
	for k := range s.args {
		args[k] = m.broadcast(s, k, len(dst))
	}
	switch x, y := args[0], args[1]; s.op {
	case opAdd:
		vec.Add(dst, x, y)
	case opSub:
		vec.Sub(dst, x, y)
	case opMul:
		vec.Mul(dst, x, y)
	case opDiv:
		vec.Div(dst, x, y)
	case opExp:
		vec.Exp(dst, x)
	case opLog:
		vec.Log(dst, x)
	case opLog1p:
		vec.Log1p(dst, x)
	case opSelect:
		branches := [2][]float64{args[3], args[2]}
		for i := range dst {
			branch := 0 // an index, since a jump would be unpredictable
			if x[i] < y[i] {
				branch = 1
			}
			dst[i] = branches[branch][i]
		}
	default: // opUnlessZero
		for i, value := range y {
			if dst[i] = value; value-value != 0 && x[i] == 0 { // a finite value is 0 already
				dst[i] = 0
			}
		}
	}
}

// applyWithScalar does the arithmetic that needs no broadcast of an operand of length 1, and reports whether it did.
// Its results are bitwise those of the general case.
func applyWithScalar(op opcode, dst, x, y []float64) bool {
	if len(x) < len(y) && (op == opAdd || op == opMul) {
		x, y = y, x
	}
	switch {
	case len(x) <= len(y):
		return false
	case op == opAdd:
		vec.Shift(dst, y[0], x)
	case op == opSub:
		vec.Shift(dst, -y[0], x)
	case op == opMul:
		vec.Scale(dst, y[0], x)
	default:
		return false
	}
	return true
}

// EvaluateData returns expressions that depend on no input, at length elements. getColumn returns a graph's data column.
func EvaluateData(values []Value, length int, getColumn func(index int) []float64) [][]float64 {
	p := Compile(values...)
	columns, chunk := make([][]float64, len(p.Columns)), make([][]float64, len(p.Columns))
	for k, column := range p.Columns {
		columns[k] = getColumn(column.GetDataIndex())
	}
	results, m := make([][]float64, len(values)), p.NewMachine()
	for k := range results {
		results[k] = make([]float64, length)
	}
	for start := 0; start < length; start += minCapacity {
		end := min(start+minCapacity, length)
		for k, column := range columns {
			chunk[k] = column[start:end]
		}
		for k, output := range m.Run(end-start, nil, chunk) {
			if copy(results[k][start:end], output) < end-start {
				vec.Fill(results[k][start:end], output[0])
			}
		}
	}
	return results
}
