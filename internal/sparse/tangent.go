package sparse

import (
	"slices"

	"gpusample/internal/vec"
)

// A Tangent is the derivative of an elimination in the weight w of a prior matrix that couples many scalar pivots.
//
// A Schur complement is concave and homogeneous in the summands of its matrix. Its tangent at w₀ is therefore a sum
// of two positive semi-definite parts, one constant and one proportional to w. A Frozen keeps both, which is exact to
// first order at w₀, and has the prior's scale as w grows.
type Tangent struct {
	// Pivots holds the derivative of each variable's pivot.
	Pivots           []float64
	coupling, linear []float64 // as in Factorization; linear may be nil
}

// Differentiate returns the difference quotient between f and the factorisation at a weight that is larger by step, for
// the variables with isSelected. inner has their pivots and their mutual couplings. outer has their linear terms and
// their other couplings, which stay bounded as the weight grows.
func (f *Factorization) Differentiate(changed *Factorization, step float64, isSelected []bool) (inner, outer *Tangent) {
	inner = &Tangent{Pivots: make([]float64, len(f.linear)), coupling: make([]float64, len(f.coupling))}
	outer = &Tangent{coupling: make([]float64, len(f.coupling)), linear: make([]float64, len(f.linear))}
	for j, variable := range f.variable {
		if !isSelected[variable] {
			continue
		}
		inner.Pivots[variable], outer.linear[j] = (changed.Information[variable]-f.Information[variable])/step, (changed.linear[j]-f.linear[j])/step
		for k := f.fill.start[j]; k < f.fill.start[j+1]; k++ {
			t := outer
			if isSelected[f.variable[f.fill.row[k]]] {
				t = inner
			}
			t.coupling[k] = (changed.coupling[k] - f.coupling[k]) / step
		}
	}
	return inner, outer
}

// A frozenTangent has a Tangent's linear term and couplings, laid out as those of its Frozen.
type frozenTangent struct {
	linear        []float64
	columns, rows vec.SparseRows
	ranges        []rowRanges // per stage
}

type tangentState struct{ residuals, adjoints []float64 } // per variable

// applyTangents adds the tangents' part of R⁻¹r to y, for the scalars of a stage.
func (f *Frozen) applyTangents(state *FrozenState, stageIndex int, inverse, x, y []float64) {
	for k := range f.tangents {
		t, residuals, weight := &f.tangents[k], state.tangents[k].residuals, state.Weights[k]
		if stageIndex == 0 {
			copy(residuals, t.linear)
		}
		t.columns.SubtractProducts(residuals, x, t.ranges[stageIndex].firstColumn, t.ranges[stageIndex].endColumn)
		for _, v := range f.stages[stageIndex].scalars {
			y[v] += weight * residuals[v] * inverse[v]
		}
	}
}

// backpropagateTangents takes the derivatives in r of the stage after stageIndex, and adds to those in x of its own.
func (f *Frozen) backpropagateTangents(state *FrozenState, stageIndex int, rAdjoints, adjoint []float64) {
	for k := range f.tangents {
		t, adjoints, weight := &f.tangents[k], state.tangents[k].adjoints, state.Weights[k]
		if stageIndex+1 < len(f.stages) {
			for _, v := range f.stages[stageIndex+1].scalars {
				adjoints[v] = weight * rAdjoints[v]
			}
		}
		t.rows.SubtractProducts(adjoint, adjoints, t.ranges[stageIndex].firstRow, t.ranges[stageIndex].endRow)
	}
}

// Plus returns the sum of m and weight times other, whose linear term is ignored.
func (m *Matrix) Plus(other *Matrix, weight float64) *Matrix {
	sum := *m
	sum.summands = append(slices.Clip(m.summands), weightedMatrix{other, weight})
	return &sum
}

type weightedMatrix struct {
	*Matrix
	weight float64
}
