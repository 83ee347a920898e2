package gpu

import (
	"math"
	"runtime"
	"slices"
	"sync"

	"gpusample/family"
	"gpusample/internal/linpred"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// An expansion is a likelihood rewritten, in fp64, as a function of the differences from a reference point.
// What fp32 then rounds is small: the terms of a linear predictor can no longer cancel.
type expansion struct {
	reference     []float64   // exact in fp32 for the constant predictors
	stats         [][]float64 // with the first predictor's offset absorbed, if the family is a family.Shifter
	offsets       [][]float64 // [predictor][cell]: its value at reference, or nil if it is constant or absorbed
	logLikelihood float64     // at reference
}

func newExpansion(cells *likelihood.Cells, reference []float64) *expansion {
	predictors := likelihood.LayOut(cells.Designs)
	e := &expansion{reference: slices.Clone(reference), stats: slices.Clone(cells.Stats), offsets: make([][]float64, len(predictors))}
	for i, p := range predictors {
		if !p.Constant() {
			e.offsets[i] = make([]float64, cells.Count)
		} else if p.Intercept {
			e.reference[p.First] = float64(float32(reference[p.First]))
		}
	}
	e.evaluateCells(cells)
	if shifter, ok := cells.Family.(family.Shifter); ok && e.offsets[0] != nil {
		if index, sign := shifter.FindShiftedStatistic(); sign != 0 {
			shifted := e.offsets[0]
			for cell, statistic := range cells.Stats[index] {
				shifted[cell] = statistic + sign*shifted[cell]
			}
			e.stats[index], e.offsets[0] = shifted, nil
		}
	}
	return e
}

// evaluateCells sets offsets and logLikelihood. The order of the sum does not depend on the number of cores.
func (e *expansion) evaluateCells(cells *likelihood.Cells) {
	plan, blockSums := linpred.NewPlan(cells), make([]float64, ceilDiv(cells.Count, linpred.BlockSize))
	forEachRange(len(blockSums), func(firstBlock, endBlock int) {
		scanner := plan.NewScanner()
		for i := firstBlock; i < endBlock; i++ {
			first := i * linpred.BlockSize
			block := scanner.Predict(e.reference, first, min(first+linpred.BlockSize, cells.Count))
			for p, offset := range e.offsets {
				if offset != nil {
					copy(offset[first:], block.Eta[p])
				}
			}
			cells.Family.Density(block)
			blockSums[i] = vec.Sum(block.LogP)
		}
	})
	e.logLikelihood = vec.Sum(blockSums)
}

// forEachRange splits [0, count) into one range for each core, and runs work on them in parallel.
func forEachRange(count int, work func(first, end int)) {
	const minRangeLength = 64
	var group sync.WaitGroup
	workers := min(runtime.GOMAXPROCS(0), ceilDiv(count, minRangeLength))
	for i := range workers {
		group.Go(func() { work(i*count/workers, (i+1)*count/workers) })
	}
	group.Wait()
}

// computeDither returns the step by which cells.cl varies a constant predictor: an irrational multiple of the
// spacing of fp32 numbers, on the scale of the predictor or, under a logarithmic link, of its parameter.
func computeDither(choice family.Choice, predictorIndex int, reference float64) float32 {
	isLinear := predictorIndex < len(choice.Parameters) &&
		slices.Contains([]family.Link{family.Identity, family.Inverse, family.Sqrt}, choice.Parameters[predictorIndex].Link)
	scale := math.Abs(reference)
	if !isLinear {
		scale = max(scale, 1)
	}
	sign := float64(1 - predictorIndex%2*2) // so that the differences between thresholds vary too
	return float32(sign * math.Phi * 0x1p-24 * scale)
}
