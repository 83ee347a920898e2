package term

import (
	"slices"

	"gpusample/internal/vec"
)

// A carBasis makes a field sum to zero in each component of a graph, and keeps its precision sparse. The latent
// value of a region is the field's sum over its subtree in a spanning tree, so that of a root is 0 and not free.
// An island's latent value is its field.
//
// Subtree sums widen the precision's separators, so the largest component of a large graph is centred instead: its
// latent values are the field minus that at the root. Apply returns their mean, for the intercept to take.
//
// If offset is not 0, the field has the indices from offset on, and is added to the values before it.
type carBasis struct {
	*graph
	offset   int
	order    []int32 // the regions with subtree sums that have a parent, each after it
	centred  []int32 // the regions of the centred component
	stencils []stencil
}

const minCentredSize = 200

func newCARBasis(g *graph, offset int) *carBasis {
	b := &carBasis{graph: g, offset: offset, stencils: make([]stencil, offset+len(g.parents))}
	if largest := slices.MaxFunc(g.components, func(a, b []int32) int { return len(a) - len(b) }); len(largest) >= minCentredSize {
		b.centred = largest
	}
	for _, regions := range g.components {
		if b.centred == nil || regions[0] != b.centred[0] {
			b.order = append(b.order, regions[1:]...)
		}
	}
	addSummand := func(effect, latent int, weight float64) {
		s := &b.stencils[effect]
		s.lags, s.weights = append(s.lags, effect-latent), append(s.weights, weight)
	}
	for effect := range b.stencils {
		addSummand(effect, effect, 1)
	}
	for region := range offset {
		addSummand(region, offset+region, 1)
	}
	for _, region := range b.order {
		parent, latent := int(g.parents[region]), offset+int(region)
		if addSummand(offset+parent, latent, -1); offset > 0 {
			addSummand(parent, latent, -1)
		}
	}
	return b
}

func (b *carBasis) GetStencil(effect int) (lags []int, weights []float64) {
	return b.stencils[effect].lags, b.stencils[effect].weights
}

func (b *carBasis) IsFree(latent int) bool {
	return latent < b.offset || b.parents[latent-b.offset] >= 0 || b.isIsland(latent-b.offset)
}

func (b *carBasis) Apply(values []float64) (shift float64) {
	field := values[b.offset:]
	for _, regions := range b.components {
		if len(regions) > 1 {
			field[regions[0]] = 0
		}
	}
	for _, region := range b.order {
		field[b.parents[region]] -= field[region]
	}
	shift = b.subtractMean(field, 0)
	vec.Add(values[:b.offset], values[:b.offset], field[:b.offset])
	return shift
}

// subtractMean centres the centred component after adding extra to its sum, and returns what it subtracted.
func (b *carBasis) subtractMean(field []float64, extra float64) float64 {
	sum := extra
	for _, region := range b.centred {
		sum += field[region]
	}
	mean := sum / float64(max(len(b.centred), 1))
	for _, region := range b.centred {
		field[region] -= mean
	}
	return mean
}

func (b *carBasis) ApplyTranspose(gradient []float64, shiftAdjoint float64) {
	field := gradient[b.offset:]
	vec.Add(field[:b.offset], field[:b.offset], gradient[:b.offset])
	b.subtractMean(field, -shiftAdjoint)
	for _, region := range slices.Backward(b.order) {
		field[region] -= field[b.parents[region]]
	}
}
