package vec

// These loops serve order statistics and tail fits. Only amd64 has assembly for them.

// CountBelow returns the number of elements of x that are less than limit.
func CountBelow(x []float64, limit float64) int {
	count, whole := countBelowPrefix(x, limit)
	for _, v := range x[whole:] {
		if v < limit {
			count++
		}
	}
	return count
}

// FindInRange returns the ascending indices at which low <= x < high. It overwrites buffer, which is as long as x.
func FindInRange(buffer []uint32, x []float64, low, high float64) []uint32 {
	buffer = buffer[:len(x)]
	count, whole := findInRangePrefix(buffer, x, low, high)
	for i := whole; i < len(x); i++ {
		if low <= x[i] && x[i] < high {
			buffer[count] = uint32(i)
			count++
		}
	}
	return buffer[:count]
}

// MultiplyComplements returns the product of 1 - a*x.
func MultiplyComplements(x []float64, a float64) float64 {
	even, whole := multiplyComplementsPrefix(x, a)
	odd := 1.0
	for _, v := range x[whole:] {
		even, odd = odd, even*(1-a*v)
	}
	return even * odd
}
