package linpred

import "math"

// A coding assigns each cell a class in [0, count). The functions that make one return the zero value as soon as
// they find more classes than their limit, so that a continuous column costs almost nothing.
type coding struct {
	codes []int32
	count int
}

// maxDistinctValues is the most values of a numeric column that is treated as discrete. maxBasisValues replaces it for a
// dense column beside at least minBasisColumns, which may be functions of one variable, as a spline's are.
const (
	maxDistinctValues = 256
	maxBasisValues    = 4096
	minBasisColumns   = 6
)

// encodeColumn returns the classes of cells with equal level and value.
func encodeColumn(c *column, maxCount, denseCount int) coding {
	switch {
	case c.factor == nil && denseCount >= minBasisColumns:
		return encodeValues(c.values, min(maxCount, maxBasisValues))
	case c.factor == nil:
		return encodeValues(c.values, min(maxCount, maxDistinctValues))
	case c.levelCount > maxCount:
		return coding{}
	case c.values == nil:
		return coding{c.levels, c.levelCount}
	}
	return crossCodings(coding{c.levels, c.levelCount}, encodeValues(c.values, min(maxCount, maxDistinctValues)), maxCount)
}

func encodeValues(values []float64, maxCount int) coding {
	return encodeKeys(len(values), maxCount, func(cell int) uint64 { return math.Float64bits(values[cell]) })
}

// encodeKeys numbers the distinct keys in the order of their first cell.
func encodeKeys(cellCount, maxCount int, getKey func(cell int) uint64) coding {
	var codes []int32
	codeOf := map[uint64]int32{}
	for cell := range cellCount {
		key := getKey(cell)
		code, isKnown := codeOf[key]
		if !isKnown {
			if len(codeOf) == maxCount {
				return coding{}
			}
			code = int32(len(codeOf))
			codeOf[key] = code
		}
		codes = append(codes, code)
	}
	return coding{codes, len(codeOf)}
}

// crossCodings returns the classes of cells that agree in both a and b. Every class has a cell.
func crossCodings(a, b coding, maxCount int) coding {
	if a.codes == nil || b.codes == nil {
		return coding{}
	}
	getKey := func(cell int) uint64 { return uint64(a.codes[cell])*uint64(b.count) + uint64(b.codes[cell]) }
	keyCount := uint64(a.count) * uint64(b.count)
	if keyCount > 4*uint64(len(a.codes)) {
		return encodeKeys(len(a.codes), maxCount, getKey)
	}
	// An array is several times faster than a map. It holds each code plus 1.
	codeOf, count := make([]int32, keyCount), 0
	for cell := range a.codes {
		if code := &codeOf[getKey(cell)]; *code == 0 {
			if count++; count > maxCount {
				return coding{}
			}
			*code = int32(count)
		}
	}
	codes := make([]int32, len(a.codes))
	for cell := range codes {
		codes[cell] = codeOf[getKey(cell)] - 1
	}
	return coding{codes, count}
}

// findRepresentatives returns a cell of each class.
func (c coding) findRepresentatives() []int32 {
	cells := make([]int32, c.count)
	for cell, code := range c.codes {
		cells[code] = int32(cell)
	}
	return cells
}
