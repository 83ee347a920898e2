package aggregate

import (
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/partition"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// compressJointRows is compressCells for several normal responses. It returns fewer rows with the same likelihood, or
// its arguments. The residual scatter becomes pairs of rows about one point, which then merge into one cell.
func compressJointRows(f *family.Joint, designs []likelihood.Design, responses *family.Responses) ([]likelihood.Design, *family.Responses) {
	means := f.ListLeastSquaresMeans() // such families have one design per predictor
	hasOwnWeights := slices.ContainsFunc(responses.Components, func(r *family.Responses) bool { return r.Weights != nil })
	if means == nil || responses.Weights == nil && hasOwnWeights {
		return designs, responses
	}
	var keys, columns [][]float64
	for p := range designs {
		if !slices.Contains(means, p) {
			keys = append(append(keys, designs[p].Numeric()...), designs[p].Offset)
			continue
		}
		for _, column := range append(designs[p].Numeric(), designs[p].Offset) {
			if column != nil && findColumn(columns, column) < 0 {
				columns = append(columns, column)
			}
		}
	}
	c := &rowCompressor{columns: columns, inputCount: len(columns), weights: responses.Weights}
	for _, component := range responses.Components {
		keys, c.columns = append(keys, component.Subset), append(c.columns, component.Y[0])
	}
	classes := likelihood.Distinct(len(responses.Y[0]), designs, len(designs), keys...)
	order, start, isWorthwhile := orderClasses(classes, c.inputCount)
	if c.inputCount == 0 || !isWorthwhile {
		return designs, responses
	}
	if c.weights == nil {
		c.weights = slices.Repeat([]float64{1}, classes.Rows)
	}
	c.centred, c.newColumns = make([][]float64, len(c.columns)), make([][]float64, len(c.columns))
	for class := range classes.Size() {
		c.compressClass(order[start[class]:start[class+1]])
	}
	return c.buildDesigns(designs, means), c.buildResponses(responses)
}

// findColumn returns the index of the column that shares its memory with column, or -1.
func findColumn(columns [][]float64, column []float64) int {
	return slices.IndexFunc(columns, func(other []float64) bool { return &other[0] == &column[0] })
}

// A rowCompressor collects the rows that replace each class.
type rowCompressor struct {
	columns    [][]float64 // the means' inputCount numeric inputs, and then the responses
	inputCount int
	weights    []float64
	centred    [][]float64 // scratch

	newColumns [][]float64
	newWeights []float64
	sources    []int32 // per new row: a row of its class
}

func (c *rowCompressor) addRow(source int32, weight float64, values []float64) {
	c.sources, c.newWeights = append(c.sources, source), append(c.newWeights, weight)
	for k, value := range values {
		c.newColumns[k] = append(c.newColumns[k], value)
	}
}

func (c *rowCompressor) compressClass(members []int32) {
	weights, values := partition.Pick(c.weights, members), make([]float64, len(c.columns))
	if len(members) <= c.inputCount+1 || vec.Sum(weights) == 0 {
		for i, row := range members {
			for k, column := range c.columns {
				values[k] = column[row]
			}
			c.addRow(row, weights[i], values)
		}
		return
	}
	m := measureMoments(members, weights, c.columns, c.centred)
	factor := m.factorize(0, c.inputCount)
	residualFactor, weight := m.factorize(c.inputCount, len(c.columns)), m.totalWeight/float64(len(factor)+1)
	m.visitPoints(factor, func(index int, point []float64) {
		if index > 0 || residualFactor == nil {
			c.addRow(members[0], weight, point)
			return
		}
		pairCount := float64(len(residualFactor))
		for _, row := range residualFactor {
			for _, sign := range []float64{-1, 1} {
				vec.AxpyTo(values, point, sign*math.Sqrt(pairCount/weight), row)
				c.addRow(members[0], weight/(2*pairCount), values)
			}
		}
	})
}

func (c *rowCompressor) buildDesigns(designs []likelihood.Design, means []int) []likelihood.Design {
	replaceColumn := func(column []float64) []float64 {
		if column == nil {
			return nil
		}
		return c.newColumns[findColumn(c.columns, column)]
	}
	picked := likelihood.PickRows(designs, c.sources)
	for _, p := range means {
		picked[p].Offset = replaceColumn(designs[p].Offset)
		for k, column := range designs[p].Dense {
			picked[p].Dense[k] = replaceColumn(column)
		}
		for k, term := range designs[p].Indexed {
			picked[p].Indexed[k].Value = replaceColumn(term.Value)
		}
	}
	return picked
}

func (c *rowCompressor) buildResponses(responses *family.Responses) *family.Responses {
	picked := responses.PickRows(c.sources)
	picked.Weights = c.newWeights
	for k, component := range picked.Components {
		component.Y[0], component.Weights = c.newColumns[c.inputCount+k], c.newWeights
	}
	return picked
}
