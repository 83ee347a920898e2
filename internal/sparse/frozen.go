package sparse

import (
	"cmp"
	"slices"

	"gpusample/internal/vec"
)

// A Frozen is a block LDLᵀ factorisation of H + P in which only the pivots follow P, a block-diagonal matrix.
//
// Elimination at one P₀ leaves each pivot block an information matrix Ĩ, a linear term h̃ and a coupling C
// with the later blocks. For any P and scale s, the block's variables are then x = R⁻ᵀ(R⁻¹r + z), with
// R·Rᵀ = s·Ĩ + P and r = s·(h̃ - Cᵀ·x of the later blocks). At P₀ and s = 1 that is the exact Cholesky map.
// It costs the entries of C, where a refactorisation costs the sum of the squared column counts.
type Frozen struct {
	*Elimination
	EntryCount int // of C

	linear []float64 // per variable
	// C is stored both ways, so that neither substitution scatters.
	columns, rows vec.SparseRows
	stages        []stage
	tangents      []frozenTangent
}

// rowRanges locate a stage in the two matrices that store its couplings.
type rowRanges struct{ firstColumn, endColumn, firstRow, endRow int }

// A stage is a set of pivot blocks that are coupled only with earlier stages, and not with each other.
type stage struct {
	rowRanges
	scalars []int32 // the variables that are blocks of their own
	// steps holds the first variable of each other block, then the second, and so on, so that their latencies overlap.
	steps []pivotStep
}

type pivotStep struct {
	variable int32
	inner    []innerEntry
}

// A sparseVector has a value for each of its variables.
type sparseVector struct {
	variables []int32
	values    []float64
}

func (v *sparseVector) appendEntry(variable int32, value float64) {
	v.variables, v.values = append(v.variables, variable), append(v.values, value)
}

// Freeze drops the negligible couplings. inflation is the factor by which each variable's variance may plausibly
// exceed that under P₀, so that no coupling is dropped that would matter then.
// The factorised matrix includes each tangent's matrix times its weight.
func (f *Factorization) Freeze(inflation []float64, tangents []*Tangent, weights []float64) *Frozen {
	means := slices.Clone(f.solution)
	f.solveTransposed(means, false)
	isDropped := f.selectDropped(inflation)
	coupling, linear := f.coupling, f.linear
	if tangents != nil {
		coupling, linear = slices.Clone(coupling), slices.Clone(linear)
	}
	for k, t := range tangents {
		for index, derivative := range t.coupling {
			if !isDropped[index] { // a dropped coupling stays at its value here
				coupling[index] -= weights[k] * derivative
			}
		}
		if t.linear != nil {
			vec.Axpy(-weights[k], t.linear, linear)
		}
	}
	frozen := &Frozen{Elimination: f.Elimination}
	kept := f.keepCouplings(coupling, linear, means, isDropped)
	frozen.linear, frozen.EntryCount = kept.linear, kept.entryCount
	var stageVariables [][]int32
	for _, blocks := range f.scheduleBlocks(kept.columns) {
		stageVariables = append(stageVariables, frozen.appendStage(blocks, kept))
	}
	for _, t := range tangents {
		kept := f.keepCouplings(t.coupling, t.linear, nil, isDropped)
		own := frozenTangent{linear: kept.linear}
		for _, variables := range stageVariables {
			own.ranges = append(own.ranges, kept.appendTo(&own.columns, &own.rows, variables))
		}
		frozen.tangents, frozen.EntryCount = append(frozen.tangents, own), frozen.EntryCount+kept.entryCount
	}
	return frozen
}

// keptCouplings are the entries that are not dropped, by variable.
type keptCouplings struct {
	columns, rows []sparseVector
	linear        []float64 // with the dropped entries' part at the means
	entryCount    int
}

// keepCouplings takes nil means for a tangent, of which it also leaves out the zeros.
func (f *Factorization) keepCouplings(coupling, linear, means []float64, isDropped []bool) *keptCouplings {
	n := len(f.variable)
	kept := &keptCouplings{columns: make([]sparseVector, n), rows: make([]sparseVector, n), linear: make([]float64, n)}
	for j, variable := range f.variable {
		if linear != nil {
			kept.linear[variable] = linear[j]
		}
		for k := f.fill.start[j]; k < f.fill.start[j+1]; k++ {
			if row := f.fill.row[k]; isDropped[k] && means != nil {
				kept.linear[variable] -= coupling[k] * means[row]
			} else if !isDropped[k] && (means != nil || coupling[k] != 0) {
				kept.columns[variable].appendEntry(f.variable[row], coupling[k])
				kept.rows[f.variable[row]].appendEntry(variable, coupling[k])
				kept.entryCount++
			}
		}
	}
	return kept
}

// appendTo stores the entries of a stage's variables.
func (k *keptCouplings) appendTo(columns, rows *vec.SparseRows, variables []int32) (r rowRanges) {
	r.firstColumn, r.endColumn = appendByLength(columns, variables, k.columns)
	r.firstRow, r.endRow = appendByLength(rows, variables, k.rows)
	return r
}

// scheduleBlocks lists the pivot blocks of each stage: those that need only the variables of earlier stages.
func (e *Elimination) scheduleBlocks(columns []sparseVector) (stages [][]int) {
	stageOf := make([]int, len(columns)) // per variable
	for block := e.BlockCount() - 1; block >= 0; block-- {
		variables, index := e.variable[e.blockStart[block]:e.blockStart[block+1]], 0
		for _, v := range variables {
			for _, other := range columns[v].variables {
				index = max(index, stageOf[other]+1)
			}
		}
		for _, v := range variables {
			stageOf[v] = index
		}
		if index == len(stages) {
			stages = append(stages, nil)
		}
		stages[index] = append(stages[index], block)
	}
	return stages
}

func (f *Frozen) appendStage(blocks []int, kept *keptCouplings) (variables []int32) {
	var s stage
	var stepsByOffset [][]pivotStep
	for _, block := range blocks {
		first, end := f.blockStart[block], f.blockStart[block+1]
		if variables = append(variables, f.variable[first:end]...); end-first == 1 {
			s.scalars = append(s.scalars, f.variable[first])
			continue
		}
		for offset := range end - first {
			if int(offset) == len(stepsByOffset) {
				stepsByOffset = append(stepsByOffset, nil)
			}
			stepsByOffset[offset] = append(stepsByOffset[offset], pivotStep{f.variable[first+offset], f.getInner(first + offset)})
		}
	}
	slices.Sort(s.scalars)
	s.steps = slices.Concat(stepsByOffset...)
	s.rowRanges = kept.appendTo(&f.columns, &f.rows, variables)
	f.stages = append(f.stages, s)
	return variables
}

// appendByLength appends the variables' vectors to matrix in the order of their padded lengths, which keeps the
// processor's branch prediction right. It returns their range of rows.
func appendByLength(matrix *vec.SparseRows, variables []int32, vectors []sparseVector) (first, end int) {
	first = matrix.RowCount()
	slices.SortFunc(variables, func(a, b int32) int {
		return cmp.Or(cmp.Compare((len(vectors[a].values)+3)/4, (len(vectors[b].values)+3)/4), cmp.Compare(a, b))
	})
	for _, v := range variables {
		matrix.AppendRow(v, vectors[v].variables, vectors[v].values)
	}
	return first, matrix.RowCount()
}

// ComputeLinearTerms returns each variable's r at x.
func (f *Frozen) ComputeLinearTerms(state *FrozenState, scales, x []float64) []float64 {
	r := slices.Clone(f.linear)
	f.columns.SubtractProducts(r, x, 0, f.columns.RowCount())
	vec.Mul(r, r, scales)
	for k := range f.tangents {
		t := &f.tangents[k]
		residuals := slices.Clone(t.linear)
		t.columns.SubtractProducts(residuals, x, 0, t.columns.RowCount())
		vec.Axpy(state.Weights[k], residuals, r)
	}
	return r
}

// A FrozenState is the workspace of one chain.
type FrozenState struct {
	// The caller sets the weight of each tangent, and Backpropagate the derivative in it, as far as it acts through r.
	Weights, WeightAdjoints []float64
	residuals, scratch      []float64 // per variable
	tangents                []tangentState
}

// NewState allocates a workspace.
func (f *Frozen) NewState() *FrozenState {
	n, count := len(f.variable), len(f.tangents)
	state := &FrozenState{Weights: make([]float64, count), WeightAdjoints: make([]float64, count), residuals: make([]float64, n), scratch: make([]float64, n)}
	for range count {
		state.tangents = append(state.tangents, tangentState{make([]float64, n), make([]float64, n)})
	}
	return state
}

// Apply replaces z by x. It takes a factorised system of Pivots, whose vector it completes with R⁻¹r, and the
// scale of each variable.
func (f *Frozen) Apply(state *FrozenState, factor, scales, x []float64) {
	n := len(x)
	inverse, y, r, residuals, scales := factor[:n], factor[f.Pivots.Vector():][:n], state.scratch[:n], state.residuals[:n], scales[:n]
	copy(residuals, f.linear)
	for i := range f.stages {
		s := &f.stages[i]
		f.columns.SubtractProducts(residuals, x, s.firstColumn, s.endColumn)
		f.applyTangents(state, i, inverse, x, y)
		for _, v := range s.scalars {
			y[v] += scales[v] * residuals[v] * inverse[v]
			x[v] = (x[v] + y[v]) * inverse[v]
		}
		for k := range s.steps {
			v := s.steps[k].variable
			r[v] = scales[v] * residuals[v]
		}
		s.solveBlocks(factor, r)
		for k := range s.steps {
			v := s.steps[k].variable
			y[v] += r[v]
			x[v] += y[v]
		}
		s.solveBlocksTransposed(factor, x, x)
	}
}

// Backpropagate replaces the derivatives in x by those in z, which Pivots.Differentiate then takes. It sets
// the derivatives in the scales, as far as they act through r.
func (f *Frozen) Backpropagate(state *FrozenState, factor, scales, adjoint, scaleAdjoints []float64) {
	n := len(adjoint)
	// scaleAdjoints holds the derivatives in r until the end.
	inverse, residualAdjoints, rAdjoints, scales := factor[:n], state.scratch[:n], scaleAdjoints[:n], scales[:n]
	for i := len(f.stages) - 1; i >= 0; i-- {
		s := &f.stages[i]
		f.rows.SubtractProducts(adjoint, residualAdjoints, s.firstRow, s.endRow)
		f.backpropagateTangents(state, i, rAdjoints, adjoint)
		for _, v := range s.scalars {
			zAdjoint := adjoint[v] * inverse[v]
			rAdjoint := zAdjoint * inverse[v]
			adjoint[v], rAdjoints[v], residualAdjoints[v] = zAdjoint, rAdjoint, rAdjoint*scales[v]
		}
		s.solveBlocks(factor, adjoint)
		s.solveBlocksTransposed(factor, adjoint, rAdjoints)
		for k := range s.steps {
			v := s.steps[k].variable
			residualAdjoints[v] = rAdjoints[v] * scales[v]
		}
	}
	for k := range state.tangents {
		state.WeightAdjoints[k] = vec.Dot(rAdjoints, state.tangents[k].residuals)
	}
	vec.Mul(scaleAdjoints, rAdjoints, state.residuals)
}

// solveBlocks applies R⁻¹ to the variables of the stage's steps.
func (s *stage) solveBlocks(factor, x []float64) {
	for k := range s.steps {
		step := &s.steps[k]
		value := x[step.variable] * factor[step.variable]
		x[step.variable] = value
		for _, entry := range step.inner {
			x[entry.row] -= factor[entry.index] * value
		}
	}
}

// solveBlocksTransposed sets dst to R⁻ᵀx in the variables of the stage's steps. The two may be the same slice.
func (s *stage) solveBlocksTransposed(factor, x, dst []float64) {
	for k := len(s.steps) - 1; k >= 0; k-- {
		step := &s.steps[k]
		sum := x[step.variable]
		for _, entry := range step.inner {
			sum -= factor[entry.index] * dst[entry.row]
		}
		dst[step.variable] = sum * factor[step.variable]
	}
}
