package serial

// A conditional is a ConditionalARMA. With r the residuals about the mean, and sums over the lags k within a series,
//
//	state[n] = r[n] - Σ ma[k]·state[n-k]
//	shift[n] = Σ (ar[k] + ma[k])·state[n-k]
//
// and the family's mean is moved by the shift.
type conditional struct {
	*responseState
	ma, sums                   []float64 // per lag from 1: ma, and ar + ma
	states, shifts, shiftedEta []float64
}

func newConditional(s *responseState) *conditional {
	lags, columns := allocateColumns(2, max(s.AROrder, s.MAOrder)), allocateColumns(3, len(s.residuals))
	c := &conditional{s, lags[0], lags[1], columns[0], columns[1], columns[2]}
	s.decorrelate = func(column []float64) {
		for start, end := range s.model.iterateSeries() {
			for cell := start; cell < end; cell++ {
				c.advance(start, cell, column[cell])
				column[cell] -= c.shifts[cell]
			}
		}
	}
	return c
}

func (c *conditional) setParameters(parameters []float64) {
	copy(c.ma, parameters[c.AROrder:])
	copy(c.sums, c.ma)
	for k, ar := range parameters[:c.AROrder] {
		c.sums[k] += ar
	}
}

// advance sets the shift and the state of a cell in the series that begins at start. The shift does not depend on residual.
func (c *conditional) advance(start, cell int, residual float64) {
	shift := 0.0
	for k, sum := range c.sums[:min(len(c.sums), cell-start)] {
		earlier := c.states[cell-1-k]
		shift, residual = shift+sum*earlier, residual-c.ma[k]*earlier
	}
	c.shifts[cell], c.states[cell] = shift, residual
}

func (c *conditional) computeShifts() {
	for start, end := range c.model.iterateSeries() {
		for cell := start; cell < end; cell++ {
			c.advance(start, cell, c.residuals[cell])
		}
	}
}

// backpropagate is the adjoint of computeShifts. It sets the mean's adjoints, which are minus the states', and adds to grad.
func (c *conditional) backpropagate(shiftAdjoints, grad []float64) {
	meanAdjoints := c.adjoints[0]
	for start, end := range c.model.iterateSeries() {
		for cell := end - 1; cell >= start; cell-- {
			adjoint := 0.0
			for k, sum := range c.sums[:min(len(c.sums), end-1-cell)] {
				later := cell + 1 + k
				adjoint += sum*shiftAdjoints[later] + c.ma[k]*meanAdjoints[later]
				if k < c.AROrder {
					grad[k] += shiftAdjoints[later] * c.states[cell]
				}
				if k < c.MAOrder {
					grad[c.AROrder+k] += (shiftAdjoints[later] + meanAdjoints[later]) * c.states[cell]
				}
			}
			meanAdjoints[cell] = -adjoint
		}
	}
}
