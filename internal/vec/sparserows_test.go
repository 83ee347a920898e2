package vec

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSparseRowsSubtractTheirProducts(t *testing.T) {
	eachPath(t, func(t *testing.T) {
		const rowCount, columnCount, first, end = 30, 11, 3, 27
		random := rand.New(rand.NewPCG(4, 4))
		x, actual := eighths(random, columnCount), eighths(random, rowCount+1)
		expected := slices.Clone(actual)
		var matrix SparseRows
		matrix.AppendRow(0, nil, nil)
		for row := range rowCount {
			columns, values, target := make([]int32, row+1), eighths(random, row+1), rowCount-row
			for k := range columns {
				if columns[k] = random.Int32N(columnCount); row >= first && row < end {
					expected[target] -= values[k] * x[columns[k]]
				}
			}
			matrix.AppendRow(int32(target), columns, values)
		}
		if matrix.SubtractProducts(actual, x, first, end); !slices.Equal(actual, expected) || matrix.RowCount() != rowCount {
			t.Errorf("%d rows give %v, expected %d rows and %v", matrix.RowCount(), actual, rowCount, expected)
		}
	})
}
