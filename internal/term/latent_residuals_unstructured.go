package term

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/design"
	"gpusample/internal/transform"
)

// unstructuredResiduals complete each series with a latent value for each time that it lacks.
type unstructuredResiduals struct {
	indices     [][]int // [series][time]
	effectCount int
}

func newUnstructuredResiduals(timeCount int, occasions []design.Occasion) *unstructuredResiduals {
	u := &unstructuredResiduals{effectCount: len(occasions)}
	for i, occasion := range occasions {
		if startsSeries(occasions, i) {
			u.indices = append(u.indices, slices.Repeat([]int{-1}, timeCount))
		}
		u.indices[len(u.indices)-1][int(occasion.Time)] = i
	}
	for _, series := range u.indices {
		for time, index := range series {
			if index < 0 {
				series[time] = u.effectCount
				u.effectCount++
			}
		}
	}
	return u
}

func (u *unstructuredResiduals) EffectCount() int { return u.effectCount }
func (u *unstructuredResiduals) Basis() Basis     { return nil }
func (u *unstructuredResiduals) WeightCount() int { return CountCorrelationWeights(len(u.indices[0])) }

func (u *unstructuredResiduals) VisitPrecisionBasis(visit func(row, column, weightIndex int, value float64)) {
	for _, series := range u.indices {
		for later, i := range series {
			for earlier, j := range series[:later+1] {
				visit(max(i, j), min(i, j), transform.PackedIndex(later, earlier), 1)
			}
		}
	}
}

// A sharedSDWeightMap is a covariancePrior whose sds all equal the one scalar of outer.
type sharedSDWeightMap struct {
	covariancePrior
	outer Binding
}

func (u *unstructuredResiduals) newWeightMap(binding Binding) weightMap {
	inner, timeCount := binding, len(u.indices[0])
	inner.Scalars, inner.ScalarAdjoints = make([]transform.Result, timeCount), make([]float64, timeCount)
	return &sharedSDWeightMap{newCovariancePrior(inner, len(u.indices)), binding}
}

func (m *sharedSDWeightMap) ComputeWeights() float64 {
	for i := range m.Scalars {
		m.Scalars[i] = m.outer.Scalars[0]
	}
	return m.covariancePrior.ComputeWeights()
}

func (m *sharedSDWeightMap) Backpropagate() {
	clear(m.ScalarAdjoints)
	m.covariancePrior.Backpropagate()
	m.outer.ScalarAdjoints[0] += floats.Sum(m.ScalarAdjoints)
}
