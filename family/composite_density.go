package family

import (
	"math"

	"gpusample/internal/autodiff"
	"gpusample/internal/vec"
)

// compositeState is what a Block keeps between calls of a composite family's Density.
type compositeState struct {
	definition      *densityDefinition
	machines        map[*autodiff.Program]*autodiff.Machine
	inputs, data    [][]float64
	cells, allCells []int
}

func (c *composite) Density(b *Block) {
	d, state := c.getDefinition(), &b.composite
	if state.definition != d {
		*state = compositeState{definition: d, machines: map[*autodiff.Program]*autodiff.Machine{}}
	}
	clear(b.LogP)
	for _, derivatives := range b.Slope {
		clear(derivatives)
	}
	for _, t := range d.terms {
		program := t.Program
		if b.ExpansionEta != nil {
			program = t.linearized
		}
		if state.machines[program] == nil {
			state.machines[program] = program.NewMachine()
		}
		state.addTerm(b, t, program)
	}
}

// addTerm evaluates a term in the cells where it has weight.
func (s *compositeState) addTerm(b *Block, t *Term, program *autodiff.Program) {
	cells := s.listNonZero(b.Stats[t.FirstStatistic])
	if len(cells) == 0 {
		return
	}
	w, isDense := workspace{block: b}, len(cells) == len(b.LogP)
	gather := func(column []float64) []float64 {
		if isDense {
			return column
		}
		return w.gather(column, cells)
	}
	s.inputs, s.data = s.inputs[:0], s.data[:0]
	for _, p := range program.Inputs {
		if p < len(b.Eta) {
			s.inputs = append(s.inputs, gather(b.Eta[p]))
		} else {
			s.inputs = append(s.inputs, gather(b.ExpansionEta[p-len(b.Eta)]))
		}
	}
	for _, column := range b.Stats[t.FirstStatistic+1:][:t.countStatistics()-1] {
		s.data = append(s.data, gather(column))
	}
	for k, output := range s.machines[program].Run(len(cells), s.inputs, s.data) {
		total := b.LogP
		if k > 0 {
			total = b.Slope[t.Predictors[k-1]]
		}
		if len(output) == len(total) {
			vec.Add(total, total, output)
			continue
		}
		if len(output) < len(cells) {
			output = w.spread(output)
		}
		for i, value := range output[:len(cells)] {
			total[cells[i]] += value
		}
	}
}

// listNonZero has no branch on a weight, which would be unpredictable. No weight is negative.
func (s *compositeState) listNonZero(weights []float64) []int {
	if len(s.cells) < len(weights) {
		s.cells, s.allCells = make([]int, len(weights)), make([]int, len(weights))
		for cell := range s.allCells {
			s.allCells[cell] = cell
		}
	}
	switch vec.CountBelow(weights, math.SmallestNonzeroFloat64) { // many terms have every cell, or none
	case 0:
		return s.allCells[:len(weights)]
	case len(weights):
		return nil
	}
	cells, count := s.cells[:len(weights)], uint64(0)
	for cell, weight := range weights {
		cells[count] = cell
		count += -math.Float64bits(weight) >> 63
	}
	return cells[:count]
}
