package report

// generateSlice returns f(0), f(1), ... f(n-1).
func generateSlice[T any](n int, f func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

// gatherByIndex returns the values at some indices. An absent column stays nil.
func gatherByIndex[T any, I int | int32](values []T, indices []I) []T {
	if values == nil {
		return nil
	}
	return generateSlice(len(indices), func(i int) T { return values[indices[i]] })
}

// selectEvenIndices returns at most limit of n indices, evenly and with both ends.
func selectEvenIndices(n, limit int) []int {
	count := min(n, limit)
	return generateSlice(count, func(i int) int { return i * (n - 1) / max(count-1, 1) })
}

// listIndices returns 0, 1, ... count-1.
func listIndices(count int) []int { return generateSlice(count, func(i int) int { return i }) }

// splitRuns splits values wherever the key changes.
func splitRuns[T any, K comparable](values []T, getKey func(T) K) (runs [][]T) {
	for i, value := range values {
		if i == 0 || getKey(value) != getKey(values[i-1]) {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], value)
	}
	return runs
}
