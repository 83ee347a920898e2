package linpred

import (
	"math"
	"testing"
)

func TestBasisColumnsShareOneTable(t *testing.T) {
	const cellCount, valueCount, basisSize = 12_000, 500, 9
	columns := make([]column, basisSize)
	for j := range columns {
		for cell := range cellCount {
			columns[j].values = append(columns[j].values, math.Pow(float64(cell%valueCount), float64(j+1)))
		}
	}
	if groups := groupColumns(columns, cellCount); len(groups) != 1 || groups[0].classes.count != valueCount || len(groups[0].members) != basisSize {
		t.Errorf("%d groups, the first with %d classes; expected 1 with %d", len(groups), groups[0].classes.count, valueCount)
	}
}
