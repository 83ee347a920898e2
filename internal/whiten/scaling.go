package whiten

import (
	"cmp"
	"maps"
	"slices"

	"gpusample/internal/partition"
	"gpusample/internal/vec"
)

// A scaling lets the frozen information of the pivots follow the dispersion, and the variances of the terms that
// were eliminated before them.
//
// The information about a group's effect is the inverse of a sum of variances: that of the noise, and those of the
// terms nested in the group. So a class of variables gets the scale 1/(base + Σ weight/input), which is 1 at the
// expansion point, and exact in a balanced nested design.
type scaling struct {
	bases   []float64   // per class
	classes vec.Indices // per variable
	// weights has a row for each class, and transposedWeights for each input.
	weights, transposedWeights vec.SparseRows
	information                []float64     // per variable
	entries                    []scaledEntry // below the diagonal
	// constantInformation is the information that no class scales, as a system of the pivots.
	constantInformation []float64
}

type scalingWeight struct {
	class, input int32
	weight       float64
}

// A scaledEntry is scaled by the geometric mean of its row's and its column's scales.
type scaledEntry struct {
	index, rowClass, columnClass int32
	information                  float64
}

type scalingState struct {
	roots, rootAdjoints   []float64 // per class: the square root of its scale
	classScratch          []float64
	scales, scaleAdjoints []float64 // per variable
	inputScratch          []float64
}

func (s *scaling) newScalingState(inputCount int) *scalingState {
	classCount, variableCount := len(s.bases), len(s.information)
	return &scalingState{
		roots: make([]float64, classCount), rootAdjoints: make([]float64, classCount), classScratch: make([]float64, classCount),
		scales: make([]float64, variableCount), scaleAdjoints: make([]float64, variableCount), inputScratch: make([]float64, inputCount),
	}
}

// addScaledInformation sets the scales from the inputs, and adds the information that they scale to system.
func (s *scaling) addScaledInformation(state *scalingState, inputs, system []float64) {
	roots, classScales, negatedInverses := state.roots, state.classScratch, state.inputScratch
	vec.Fill(negatedInverses, -1)
	vec.Div(negatedInverses, negatedInverses, inputs)
	copy(roots, s.bases)
	s.weights.SubtractProducts(roots, negatedInverses, 0, s.weights.RowCount())
	vec.InvSqrt(roots, roots)
	vec.Mul(classScales, roots, roots)
	clear(state.scales)
	vec.GatherAdd(state.scales, classScales, s.classes)
	vec.AddMul(system[:len(s.information)], state.scales, s.information)
	for _, e := range s.entries {
		system[e.index] += roots[e.rowClass] * roots[e.columnClass] * e.information
	}
}

// backpropagateScales is the adjoint of addScaledInformation. It also takes state.scaleAdjoints, and overwrites them.
func (s *scaling) backpropagateScales(state *scalingState, inputs, systemAdjoint, inputAdjoints []float64) {
	roots, adjoints, classScales, negatedSums := state.roots, state.rootAdjoints, state.classScratch, state.inputScratch
	vec.AddMul(state.scaleAdjoints, systemAdjoint, s.information)
	clear(adjoints)
	vec.ScatterAdd(state.scaleAdjoints, adjoints, s.classes)
	vec.Mul(adjoints, adjoints, roots) // half the derivative in the root
	for _, e := range s.entries {
		adjoint := systemAdjoint[e.index] * e.information / 2
		adjoints[e.rowClass] += adjoint * roots[e.columnClass]
		adjoints[e.columnClass] += adjoint * roots[e.rowClass]
	}
	vec.Mul(classScales, roots, roots)
	vec.Mul(adjoints, adjoints, roots)
	vec.Mul(adjoints, adjoints, classScales)
	clear(negatedSums)
	s.transposedWeights.SubtractProducts(negatedSums, adjoints, 0, s.transposedWeights.RowCount())
	for input, sum := range negatedSums {
		if sum != 0 {
			inputAdjoints[input] -= sum / (inputs[input] * inputs[input])
		}
	}
}

// A scalingBuilder collects the weights of a scaling. A class is a pivot block, or in the trailing block one design column.
type scalingBuilder struct {
	*structure
	classOf     []int32 // per variable
	classCount  int
	dispersions map[[2]int32]float64 // by class and input: the information from that input's cells
	variances   []scalingWeight
	fractions   []float64 // per class: the share of its variance that comes from other terms
}

func (p *Plan) newScalingBuilder(f *structure) *scalingBuilder {
	b := &scalingBuilder{structure: f, classOf: f.elimination.ListBlocks(), classCount: f.elimination.BlockCount(), dispersions: map[[2]int32]float64{}}
	defer p.numberVariables(f)()
	for _, c := range f.trailingColumns {
		for _, v := range p.variable[p.Columns[c].First:][:p.Columns[c].Levels] {
			if v >= 0 {
				b.classOf[v] = int32(b.classCount)
			}
		}
		b.classCount++
	}
	b.fractions = make([]float64, b.classCount)
	return b
}

func (b *scalingBuilder) addDispersion(variable, input int, information float64) {
	b.dispersions[[2]int32{b.classOf[variable], int32(input)}] += information
}

const (
	minSensitivity      = 0.02 // a smaller relative change of the information is not worth following
	maxVarianceFraction = 0.98
)

// addVariance takes the pivots' information before and after the input, a precision, was divided by growth.
func (b *scalingBuilder) addVariance(input int, precision, growth float64, before, after []float64) {
	sums := make([][2]float64, b.classCount)
	for v, class := range b.classOf {
		sums[class][0] += before[v]
		sums[class][1] += after[v]
	}
	for class, sum := range sums {
		if change := sum[0]/sum[1] - 1; change > minSensitivity*min(1, growth-1) && sum[1] > 0 {
			fraction := min(change/(growth-1), maxVarianceFraction-b.fractions[class])
			b.fractions[class] += fraction
			b.variances = append(b.variances, scalingWeight{int32(class), int32(input), fraction * precision})
		}
	}
}

// build numbers the classes that have weights, and splits information between them and the constant part.
func (b *scalingBuilder) build(information []float64) *scaling {
	s, weights := &scaling{information: make([]float64, b.owned), constantInformation: slices.Clone(information)}, b.variances
	totals := make([]float64, b.classCount)
	keys := slices.SortedFunc(maps.Keys(b.dispersions), func(x, y [2]int32) int { return cmp.Or(cmp.Compare(x[0], y[0]), cmp.Compare(x[1], y[1])) })
	for _, key := range keys {
		totals[key[0]] += b.dispersions[key]
	}
	for _, key := range keys {
		weights = append(weights, scalingWeight{key[0], key[1], (1 - b.fractions[key[0]]) * b.dispersions[key] / totals[key[0]]})
	}
	s.bases = []float64{1} // class 0 stands for all that have no weights
	numbers := make([]int32, b.classCount)
	for i := range weights {
		class := weights[i].class
		if numbers[class] == 0 {
			numbers[class], s.bases = int32(len(s.bases)), append(s.bases, 0)
			if totals[class] == 0 {
				s.bases[numbers[class]] = 1 - b.fractions[class]
			}
		}
		weights[i].class = numbers[class]
	}
	s.weights = buildSparseRows(weights, func(w scalingWeight) (int32, int32) { return w.class, w.input })
	s.transposedWeights = buildSparseRows(weights, func(w scalingWeight) (int32, int32) { return w.input, w.class })
	s.classes = vec.NewIndices(partition.Pick(numbers, b.classOf), len(s.bases))
	b.pattern.Each(func(i, j, index int) {
		switch row, column := numbers[b.classOf[i]], numbers[b.classOf[j]]; {
		case row == 0 && column == 0:
			return
		case i == j:
			s.information[i] = information[index]
		case information[index] != 0:
			s.entries = append(s.entries, scaledEntry{int32(index), row, column, information[index]})
		}
		s.constantInformation[index] = 0
	})
	return s
}

func buildSparseRows(weights []scalingWeight, getIndices func(scalingWeight) (row, column int32)) (matrix vec.SparseRows) {
	columns, values := map[int32][]int32{}, map[int32][]float64{}
	for _, w := range weights {
		row, column := getIndices(w)
		columns[row], values[row] = append(columns[row], column), append(values[row], w.weight)
	}
	for _, row := range slices.Sorted(maps.Keys(columns)) {
		matrix.AppendRow(row, columns[row], values[row])
	}
	return matrix
}
