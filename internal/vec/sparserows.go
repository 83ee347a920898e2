package vec

import "fmt"

// SparseRows is a sparse matrix in compressed rows, each of which updates one element of a vector. The zero value
// has no rows.
type SparseRows struct {
	rows    []sparseRow
	columns []int32 // each row is padded to a multiple of 4
	values  []float64
	// The lengths that the vectors must have, so that the loops need no bounds checks.
	targetLimit, columnLimit int
}

type sparseRow struct{ target, end int32 }

// RowCount is the number of rows, without the empty ones.
func (m *SparseRows) RowCount() int { return len(m.rows) }

// AppendRow adds a row that updates the element target, unless the row is empty.
func (m *SparseRows) AppendRow(target int32, columns []int32, values []float64) {
	if len(columns) == 0 {
		return
	}
	for _, column := range columns {
		if min(column, target) < 0 {
			panic(fmt.Sprintf("vec: the index (%d, %d) is negative", target, column))
		}
		m.columnLimit = max(m.columnLimit, int(column)+1)
	}
	m.columns, m.values = append(m.columns, columns...), append(m.values, values[:len(columns)]...)
	for len(m.columns)%4 != 0 {
		m.columns, m.values = append(m.columns, columns[0]), append(m.values, 0)
	}
	m.rows, m.targetLimit = append(m.rows, sparseRow{target, int32(len(m.columns))}), max(m.targetLimit, int(target)+1)
}

// SubtractProducts subtracts the product of each row in [first, end) with x from its element of dst.
func (m *SparseRows) SubtractProducts(dst, x []float64, first, end int) {
	if first == end {
		return
	}
	dst, x, rows, k := dst[:m.targetLimit], x[:m.columnLimit], m.rows[first:end], 0
	if first > 0 {
		k = int(m.rows[first-1].end)
	}
	if hasSIMD {
		subtractProductsSIMD(&dst[0], &x[0], &m.columns[0], &m.values[0], rows, k)
		return
	}
	for _, row := range rows {
		dst[row.target] -= GatherDot(x, m.columns[k:row.end], m.values[k:])
		k = int(row.end)
	}
}
