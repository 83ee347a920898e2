package autodiff

// A Function is a primitive that computes its own partial derivatives. It has a twin in OpenCL C:
//
//	real Name([Selector,] real a, real b, ..., real *outputs)
//
// Its outputs are each result followed by that result's partial derivative in every argument. The twin returns the
// first output, and writes the others to the array.
type Function struct {
	Name     string
	Selector string // a constant of the OpenCL source that the twin takes first, or ""
	Results  int    // 0 means 1
	// ReadsStatistics says that it also reads the data columns that follow its program's. Its twin is then
	//	real Name(statistics cell, const real *args, real *outputs)
	ReadsStatistics bool
	Cost            float64 // nanoseconds per element in Go
	Evaluate        func(c *Call)
}

// A Call is one evaluation of a Function over columns. These have equal lengths, except that with ReadsStatistics an
// argument that is the same in all cells may have length 1.
type Call struct {
	Args, Statistics, Outputs [][]float64
	// State is the function's own. It persists between evaluations at one call site of one Machine.
	State any
}

// NewScalarFunction returns a function with one result, from its form for one element.
func NewScalarFunction(name string, cost float64, evaluate func(args, partials []float64) float64) *Function {
	return &Function{Name: name, Cost: cost, Evaluate: func(c *Call) {
		if c.State == nil {
			c.State = make([]float64, 2*len(c.Args))
		}
		buffer := c.State.([]float64)
		args, partials := buffer[:len(c.Args)], buffer[len(c.Args):]
		for i := range c.Outputs[0] {
			for k, column := range c.Args {
				args[k] = column[i]
			}
			c.Outputs[0][i] = evaluate(args, partials)
			for k, partial := range partials {
				c.Outputs[1+k][i] = partial
			}
		}
	}}
}

// Apply returns the first result.
func (f *Function) Apply(args ...Value) Value { return f.ApplyAll(args...)[0] }

// ApplyAll returns all results.
func (f *Function) ApplyAll(args ...Value) []Value {
	call := args[0].graph.addNode(node{op: opCall, args: listIDs(args), function: f})
	results := make([]Value, max(f.Results, 1))
	for r := range results {
		results[r] = call.selectOutput(r * (1 + len(args)))
	}
	return results
}

func (x Value) selectOutput(index int) Value {
	return x.graph.addNode(node{op: opOutput, args: []int{x.id}, index: index})
}

func (n *node) countOutputs() int { return max(n.function.Results, 1) * (1 + len(n.args)) }
