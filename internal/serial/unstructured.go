package serial

import (
	"math"
	"slices"

	"gpusample/internal/transform"
)

// An unstructured correlation has an entry for each pair of times. A series has the rows and columns of its own times.
// Its matrices are packed lower triangles.
type unstructured struct {
	transform        *transform.Correlation
	matrix, adjoints []float64 // over all times; an adjoint is that of one of the two mirrored entries

	// Of the selected series. Without noise they are kept for a next series with the same times.
	times                            []float64
	factor, inverseFactor, precision []float64
	logDet                           float64

	scratch []float64
}

func newUnstructured(timeCount int) *unstructured {
	triangles := allocateColumns(5, transform.PackedIndex(timeCount, 0))
	return &unstructured{
		transform: transform.NewCorrelation(timeCount), matrix: triangles[0], adjoints: triangles[1],
		factor: triangles[2], inverseFactor: triangles[3], precision: triangles[4], scratch: make([]float64, timeCount),
	}
}

// getRow returns a row of a packed lower triangle, up to the diagonal.
func getRow(triangle []float64, row int) []float64 {
	return triangle[transform.PackedIndex(row, 0):][:row+1]
}

// computeDot is for rows too short for vector instructions. b is at least as long as a.
func computeDot(a, b []float64) (sum float64) {
	for k, x := range a {
		sum += x * b[k]
	}
	return sum
}

func (u *unstructured) setParameters(parameters []float64) {
	u.transform.Constrain(parameters)
	for i := range u.scratch {
		for j := range i + 1 {
			getRow(u.matrix, i)[j] = computeDot(getRow(u.transform.Factor, j), getRow(u.transform.Factor, i))
		}
	}
	u.times = nil
	clear(u.adjoints)
}

func (u *unstructured) writeGradient(grad []float64) {
	for i := range u.scratch {
		clear(u.scratch)
		for j := range u.scratch {
			adjoint := 2 * getRow(u.adjoints, max(i, j))[min(i, j)]
			for k, entry := range getRow(u.transform.Factor, j) {
				u.scratch[k] += adjoint * entry
			}
		}
		u.transform.BackpropagateRow(i, 1, u.scratch, grad)
	}
}

func (u *unstructured) factorize(times, noise []float64) float64 {
	if noise == nil && slices.Equal(times, u.times) {
		return u.logDet
	}
	u.times, u.logDet = times, 0
	clear(u.precision)
	for i, time := range times {
		row, inverseRow := getRow(u.factor, i), getRow(u.inverseFactor, i)
		clear(inverseRow)
		for j := range i {
			entry := getRow(u.matrix, int(max(time, times[j])))[int(min(time, times[j]))]
			row[j] = (entry - computeDot(row[:j], getRow(u.factor, j))) * getRow(u.inverseFactor, j)[j]
			for k, entry := range getRow(u.inverseFactor, j) {
				inverseRow[k] -= row[j] * entry
			}
		}
		pivot := 1 - computeDot(row[:i], row)
		if noise != nil {
			pivot += noise[i]
		}
		row[i], inverseRow[i], u.logDet = math.Sqrt(pivot), 1, u.logDet+math.Log(pivot)
		for j := range inverseRow {
			inverseRow[j] /= row[i]
			precisionRow := getRow(u.precision, j)
			for k := range precisionRow {
				precisionRow[k] += inverseRow[j] * inverseRow[k]
			}
		}
	}
	return u.logDet
}

func multiplyTriangle(triangle, x []float64) {
	for i := len(x) - 1; i >= 0; i-- {
		x[i] = computeDot(getRow(triangle, i), x)
	}
}

func (u *unstructured) whiten(x []float64) { multiplyTriangle(u.inverseFactor, x) }
func (u *unstructured) color(x []float64)  { multiplyTriangle(u.factor, x) }

func (u *unstructured) backpropagate(_, whitened []float64, squareAdjoint, logDetAdjoint float64, zAdjoints, noiseAdjoints []float64) {
	solution := u.scratch[:len(whitened)] // C⁻¹z
	clear(solution)
	for i, x := range whitened {
		for k, entry := range getRow(u.inverseFactor, i) {
			solution[k] += entry * x
		}
	}
	for i, x := range solution {
		adjoints, precisionRow := getRow(u.adjoints, int(u.times[i])), getRow(u.precision, i)
		for j, entry := range precisionRow[:i] {
			adjoints[int(u.times[j])] += logDetAdjoint*entry - squareAdjoint*x*solution[j]
		}
		zAdjoints[i], noiseAdjoints[i] = 2*squareAdjoint*x, logDetAdjoint*precisionRow[i]-squareAdjoint*x*x
	}
}
