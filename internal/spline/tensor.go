package spline

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"gpusample/internal/vec"
)

// LearnTensor builds the smooth of t2() (Wood, Scheipl and Faraway 2013). Each margin is split into its penalised part and
// its null space, and each product of parts is a block, except that of all null spaces.
func LearnTensor(specs []Spec, sample Sample) (*Smooth, error) {
	var margins []Basis
	var products [][]float64
	blocks, hasNullSpace := [][][]float64{{{1}}}, true // each block's part of the transform; the unpenalised one is last
	inputs, size := sample.Inputs, 1
	for _, spec := range specs {
		b, err := learnBasis(spec, inputs[:spec.Dimension], sample.Counts)
		if err != nil {
			return nil, err
		}
		if size *= len(b.columns); size > MaxSize {
			return nil, fmt.Errorf("the basis has at least %d functions, over the limit of %d; lower k", size, MaxSize)
		}
		margins, products, inputs = append(margins, b.Basis), multiplyRowwise(products, b.columns), inputs[spec.Dimension:]
		transform := splitMargin(b, sample.Counts)
		var wider [][][]float64
		for _, part := range [][][]float64{transform[:b.rank], transform[b.rank:]} {
			for _, block := range blocks {
				if len(part) > 0 {
					wider = append(wider, computeKronecker(block, part))
				}
			}
		}
		blocks, hasNullSpace = wider, hasNullSpace && b.rank < len(transform)
	}
	norm := computeMaxRowSum(multiply(products, slices.Concat(blocks...)))
	var nullSpace [][]float64
	if hasNullSpace {
		blocks, nullSpace = blocks[:len(blocks)-1], blocks[len(blocks)-1]
		if sample.IsCentred {
			nullSpace = multiply(nullSpace, findNullSpace([][]float64{sumColumns(multiply(products, nullSpace), sample.Counts)}))
		}
	}
	var blockSizes []int
	for _, block := range blocks {
		scaleColumns(block, 1/norm) // mgcv's scaling of an identity penalty
		blockSizes = append(blockSizes, len(block))
	}
	return newSmooth(margins, append(slices.Concat(blocks...), nullSpace...), blockSizes)
}

// splitMargin returns the transform to a margin's penalised functions and its null space, each with a mean square of 1.
// The null space starts with the constant, and is in ascending order of variance.
func splitMargin(b *penalizedBasis, counts []float64) [][]float64 {
	transform, rowCount := diagonalizePenalty(b.penalty, b.rank), vec.Sum(counts)
	scaleColumns(transform, math.Sqrt(rowCount/scaleNullSpace(transform, b.columns, b.rank, counts)))
	if nullSpace := transform[b.rank:]; len(nullSpace) > 1 {
		columns, scatter := multiply(b.columns, nullSpace), mat.NewDense(len(nullSpace), len(nullSpace), nil)
		sums := sumColumns(columns, counts)
		scatter.Apply(func(i, j int, _ float64) float64 {
			return computeWeightedProduct(counts, columns[i], columns[j]) - sums[i]*sums[j]/rowCount
		}, scatter)
		_, rotation := decomposeSymmetric(scatter)
		slices.Reverse(rotation)
		copy(nullSpace, multiply(nullSpace, rotation))
	}
	return transform
}

// multiplyRowwise returns the product of each column of left with each of right, or right if left is nil.
func multiplyRowwise(left, right [][]float64) [][]float64 {
	if left == nil {
		return right
	}
	products := newColumns(len(right[0]), len(left)*len(right))
	for j, product := range products {
		vec.Mul(product, left[j/len(right)], right[j%len(right)])
	}
	return products
}

func computeKronecker(left, right [][]float64) [][]float64 {
	height := len(right[0])
	product := newColumns(len(left[0])*height, len(left)*len(right))
	for j, column := range product {
		for i := range column {
			column[i] = left[j/len(right)][i/height] * right[j%len(right)][i%height]
		}
	}
	return product
}
