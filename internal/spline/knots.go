package spline

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mathext/prng"

	"gpusample/internal/formula"
	"gpusample/internal/partition"
)

// maxKnots is mgcv's default limit for a thin plate.
const maxKnots = 2000

// selectKnots returns the distinct points minus the shifts, or mgcv's sample of them if there are more than maxKnots.
func selectKnots(inputs [][]float64, shifts []float64) [][]float64 {
	indices := slices.Clone(partition.Group(len(inputs[0]), partition.Columns{Values: inputs}).First)
	slices.SortFunc(indices, func(a, b int32) int {
		order := 0
		for d := 0; order == 0 && d < len(inputs); d++ {
			order = slices.Compare(inputs[d][a:a+1], inputs[d][b:b+1])
		}
		return order
	})
	if len(indices) > maxKnots {
		if len(inputs) > 1 {
			sortAsText(indices, inputs, shifts)
		}
		indices = sampleLikeR(indices, maxKnots)
	}
	knots := make([][]float64, len(inputs))
	for d, input := range inputs {
		for _, i := range indices {
			knots[d] = append(knots[d], input[i]-shifts[d])
		}
	}
	return knots
}

// sortAsText orders points of several dimensions as mgcv does before sampling: by R's text of their shifted coordinates.
func sortAsText(indices []int32, inputs [][]float64, shifts []float64) {
	keys := make([]string, len(inputs[0]))
	for _, i := range indices {
		for d, input := range inputs {
			rounded, _ := strconv.ParseFloat(strconv.FormatFloat(input[i]-shifts[d], 'e', 14, 64), 64)
			keys[i] += formula.FormatNumber(rounded) + "*"
		}
	}
	slices.SortStableFunc(indices, func(a, b int32) int { return strings.Compare(keys[a], keys[b]) })
}

// sampleLikeR is R's sample(population, count) after set.seed(1). It overwrites population.
func sampleLikeR(population []int32, count int) (sample []int32) {
	// R fills the Mersenne Twister's state from a congruential generator, whose first 51 values it discards.
	const discardedCount, stateSize = 51, 624
	var state []byte
	for i, seed := 0, uint32(1); i < discardedCount+stateSize; i++ {
		if seed = 69069*seed + 1; i >= discardedCount {
			state = binary.BigEndian.AppendUint32(state, seed)
		}
	}
	generator := prng.NewMT19937()
	_ = generator.UnmarshalBinary(binary.BigEndian.AppendUint32(state, stateSize)) // it fails only on another length
	for len(sample) < count {
		bitCount, index := bits.Len(uint(len(population)-1)), uint64(0)
		for range bitCount/16 + 1 {
			index = index<<16 | uint64(generator.Uint32()>>16)
		}
		if index &= 1<<bitCount - 1; index < uint64(len(population)) {
			last := len(population) - 1
			sample, population[index], population = append(sample, population[index]), population[last], population[:last]
		}
	}
	return sample
}
