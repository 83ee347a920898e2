package vec

// GatherDot returns the sum of values[k] * x[indices[k]].
func GatherDot(x []float64, indices []int32, values []float64) float64 {
	values = values[:len(indices)]
	var a, b, c, d float64
	k := 0
	for ; k < len(indices)-3; k += 4 {
		a += values[k] * x[indices[k]]
		b += values[k+1] * x[indices[k+1]]
		c += values[k+2] * x[indices[k+2]]
		d += values[k+3] * x[indices[k+3]]
	}
	for ; k < len(indices); k++ {
		a += values[k] * x[indices[k]]
	}
	return (a + b) + (c + d)
}

// ScatterAxpy adds a * values[k] to x[indices[k]].
func ScatterAxpy(x []float64, indices []int32, a float64, values []float64) {
	values = values[:len(indices)]
	k := 0
	for ; k < len(indices)-3; k += 4 {
		x[indices[k]] += a * values[k]
		x[indices[k+1]] += a * values[k+1]
		x[indices[k+2]] += a * values[k+2]
		x[indices[k+3]] += a * values[k+3]
	}
	for ; k < len(indices); k++ {
		x[indices[k]] += a * values[k]
	}
}
