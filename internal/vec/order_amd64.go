package vec

import "math/bits"

// Each prefix function handles x[:whole], and leaves the rest to its caller.

func countBelowPrefix(x []float64, limit float64) (count, whole int) {
	if whole = len(x) &^ 7; !hasSIMD || whole == 0 {
		return 0, 0
	}
	return countBelowSIMD(x[:whole], limit), whole
}

// maskIndices lists the set bits of each 8-bit mask.
var maskIndices = func() (table [256][8]uint8) {
	for mask := range table {
		for k, rest := 0, uint(mask); rest != 0; k, rest = k+1, rest&(rest-1) {
			table[mask][k] = uint8(bits.TrailingZeros(rest))
		}
	}
	return table
}()

func findInRangePrefix(buffer []uint32, x []float64, low, high float64) (count, whole int) {
	if whole = len(x) &^ 7; !hasSIMD || whole == 0 {
		return 0, 0
	}
	return findInRangeSIMD(buffer, x[:whole], low, high, &maskIndices), whole
}

func multiplyComplementsPrefix(x []float64, a float64) (product float64, whole int) {
	if whole = len(x) &^ 7; !hasSIMD || whole == 0 {
		return 1, 0
	}
	return multiplyComplementsSIMD(x[:whole], a), whole
}

//go:noescape
func countBelowSIMD(x []float64, limit float64) int

//go:noescape
func findInRangeSIMD(buffer []uint32, x []float64, low, high float64, table *[256][8]uint8) int

//go:noescape
func multiplyComplementsSIMD(x []float64, a float64) float64
