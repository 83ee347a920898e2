package sparse

import (
	"math"
	"math/rand/v2"
	"slices"

	"gpusample/internal/vec"
)

// Dropping an entry of C changes a conditional mean by its score, in conditional sds. The squared scores add
// up to the map's error, which is bounded in each row, in each column and in all.
const (
	maxLineError  = 0.02
	maxTotalError = 20.0
)

const sdSamples = 16

// estimateVariances returns the variances of L⁻ᵀz, by position.
func (f *Factorization) estimateVariances(pivotsOnly bool) []float64 {
	random, variances, x := rand.New(rand.NewPCG(1, 4)), make([]float64, len(f.linear)), make([]float64, len(f.linear))
	for range sdSamples {
		for j := range x {
			x[j] = float64(random.IntN(2)*2-1) / math.Sqrt(sdSamples)
		}
		f.solveTransposed(x, pivotsOnly)
		vec.AddMul(variances, x, x)
	}
	return variances
}

// selectDropped marks entries of the coupling, in about ascending order of their scores, while the bounds allow.
func (f *Factorization) selectDropped(inflation []float64) []bool {
	const bucketCount = 40 // each holds squared scores within a factor of 2
	marginal, conditional := f.estimateVariances(false), f.estimateVariances(true)
	for j, variable := range f.variable {
		marginal[j] *= inflation[variable]
		conditional[j] *= inflation[variable]
	}
	type candidate struct{ index, column int32 }
	var buckets [bucketCount][]candidate
	isDropped := make([]bool, len(f.coupling))
	computeSquare := func(c candidate) float64 {
		return f.coupling[c.index] * f.coupling[c.index] * conditional[c.column] * marginal[f.fill.row[c.index]]
	}
	for j := range int32(len(f.linear)) {
		for k := f.fill.start[j]; k < f.fill.start[j+1]; k++ {
			square := computeSquare(candidate{k, j})
			if _, exponent := math.Frexp(square); square == 0 || exponent <= -bucketCount {
				isDropped[k] = true
			} else if square < maxLineError {
				buckets[-exponent] = append(buckets[-exponent], candidate{k, j})
			}
		}
	}
	rowErrors, columnErrors, total := make([]float64, len(f.linear)), make([]float64, len(f.linear)), 0.0
	for _, bucket := range slices.Backward(buckets[:]) {
		for _, c := range bucket {
			square, row := computeSquare(c), f.fill.row[c.index]
			if max(rowErrors[row], columnErrors[c.column])+square <= maxLineError && total+square <= maxTotalError {
				isDropped[c.index], total = true, total+square
				rowErrors[row] += square
				columnErrors[c.column] += square
			}
		}
	}
	return isDropped
}
