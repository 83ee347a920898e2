// Package diagnostics summarises draws and tests their chains for convergence.
// The statistics are defined as in R's package posterior.
package diagnostics

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"gpusample/internal/parallel"
)

// Draws are the draws of many variables, in memory or on disk.
type Draws interface {
	Shape() (chains, iterations, variables int)
	// Read fills out[(v*chains+c)*iterations+i] for the count variables from first on.
	// It is safe for concurrent use. Blocks of some hundreds of variables are cheapest.
	Read(first, count int, out []float64) error
}

// FirstVariables restricts Draws to its first Count variables.
type FirstVariables struct {
	Draws
	Count int
}

// Shape implements Draws.
func (f FirstVariables) Shape() (chains, iterations, variables int) {
	chains, iterations, _ = f.Draws.Shape()
	return chains, iterations, f.Count
}

// Matrix is Draws in memory. Iteration i of chain c of variable v is Values[(v*Chains+c)*Iterations+i].
type Matrix struct {
	Chains, Iterations int
	Values             []float64
}

// Shape implements Draws.
func (m Matrix) Shape() (chains, iterations, variables int) {
	return m.Chains, m.Iterations, len(m.Values) / max(m.Chains*m.Iterations, 1)
}

// Read implements Draws.
func (m Matrix) Read(first, count int, out []float64) error {
	size := m.Chains * m.Iterations
	if first < 0 || count < 0 || (first+count)*size > len(m.Values) || count*size > len(out) {
		return fmt.Errorf("cannot read %d variables from index %d into %d values", count, first, len(out))
	}
	copy(out, m.Values[first*size:(first+count)*size])
	return nil
}

// chooseBlockSize returns the number of variables to read at once. Draws on disk cost some system calls per
// block, so blocks grow as long as there are enough of them to balance the cores.
func chooseBlockSize(variableCount, drawCount, coreCount int) int {
	const (
		smallBlock, largeBlock = 32, 512
		blocksPerCore          = 8
		maxValuesPerCore       = 1 << 19
	)
	preferred := min(max(variableCount/(blocksPerCore*coreCount), smallBlock), largeBlock)
	size := max(1, min(preferred, maxValuesPerCore/max(drawCount, 1), ceilDiv(variableCount, 2*coreCount)))
	if size > smallBlock {
		size -= size % smallBlock
	}
	return size
}

// Summarise summarises every variable, on all cores and with the same result on any number of them.
// Chain c belongs to superchain c % superchains; 0 means that there are no superchains.
func Summarise(ctx context.Context, d Draws, superchains int) ([]Summary, error) {
	return SummariseUntil(ctx, d, superchains, nil)
}

// lookahead variables follow the first that fails, to show how far its neighbours are from passing.
const lookahead = 64

// SummariseUntil is Summarise for the variables up to the first that fails, and a few more. A nil fails never does.
func SummariseUntil(ctx context.Context, d Draws, superchains int, fails func(*Summary) bool) ([]Summary, error) {
	chains, iterations, variables := d.Shape()
	size, cores := chains*iterations, runtime.GOMAXPROCS(0)
	block := chooseBlockSize(variables, size, cores)
	summaries := make([]Summary, variables)
	var nextVariable, endVariable atomic.Int64
	endVariable.Store(int64(variables))
	group, ctx := errgroup.WithContext(ctx)
	for range min(cores, ceilDiv(variables, block)) {
		group.Go(func() error {
			summariser, values := NewSummariser(chains, iterations, superchains), make([]float64, block*size)
			for ctx.Err() == nil {
				first := int(nextVariable.Add(int64(block))) - block
				count := min(block, variables-first)
				if int64(first) >= endVariable.Load() {
					return nil
				}
				if err := d.Read(first, count, values[:count*size]); err != nil {
					return err
				}
				for v := first; v < first+count && int64(v) < endVariable.Load(); v++ {
					if summaries[v] = summariser.Summarise(values[(v-first)*size:][:size]); fails != nil && fails(&summaries[v]) {
						parallel.StoreMin(&endVariable, int64(v+1+lookahead))
					}
				}
			}
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return summaries[:endVariable.Load()], nil
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
