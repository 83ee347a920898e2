package vec

// Lookup sets a[i], b[i], c[i] and d[i] to row index[i] of table, which has four columns and is row-major.
// Each index is a whole number below the row count.
func Lookup(a, b, c, d, table, index []float64) {
	b, c, d, index = b[:len(a)], c[:len(a)], d[:len(a)], index[:len(a)]
	done := 0
	if hasSIMD && len(table) >= 4 {
		done = len(a) &^ 3
		lookupSIMD(a[:done], b, c, d, table, index)
	}
	for i := done; i < len(a); i++ {
		row := table[4*int(index[i]):][:4]
		a[i], b[i], c[i], d[i] = row[0], row[1], row[2], row[3]
	}
}

// SelectAdjacent sets dst to x where index is k, to y where it is k - 1, and to 0 elsewhere.
func SelectAdjacent(dst, x, y, index []float64, k float64) {
	x, y, index = x[:len(dst)], y[:len(dst)], index[:len(dst)]
	if hasSIMD {
		selectAdjacentSIMD(dst, x, y, index, k, k-1)
		return
	}
	for i, v := range index {
		switch v {
		case k:
			dst[i] = x[i]
		case k - 1:
			dst[i] = y[i]
		default:
			dst[i] = 0
		}
	}
}
