package predict

import (
	"sync"
	"sync/atomic"

	"gpusample/internal/diagnostics"
)

// A drawCache reads variables from the fit when they are first needed, a chunk at a time.
type drawCache struct {
	chains, iterations int
	count              int // of the draws in use
	// stride is count rounded up to an odd number of cache lines, so that series that lie end to end
	// do not compete for one set of the cache.
	stride int
	chunks []func() []float64
	err    atomic.Pointer[error]
}

const chunkVariables, drawsPerCacheLine = 128, 8

// newDrawCache keeps a subset of the draws, as one chain, or all of them if it is nil.
func newDrawCache(draws diagnostics.Draws, subset []int) *drawCache {
	chains, iterations, variables := draws.Shape()
	c, total := &drawCache{chains: chains, iterations: iterations}, chains*iterations
	if subset != nil {
		c.chains, c.iterations = 1, len(subset)
	}
	c.count = c.chains * c.iterations
	c.stride = (ceilDiv(c.count, drawsPerCacheLine) | 1) * drawsPerCacheLine
	for first := 0; first < variables; first += chunkVariables {
		c.chunks = append(c.chunks, sync.OnceValue(func() []float64 {
			n := min(chunkVariables, variables-first)
			all, kept := make([]float64, n*total), make([]float64, n*c.stride)
			if err := draws.Read(first, n, all); err != nil {
				c.err.Store(&err)
			}
			for v := range n {
				if subset == nil {
					copy(kept[v*c.stride:], all[v*total:][:total])
				}
				for i, draw := range subset {
					kept[v*c.stride+i] = all[v*total+draw]
				}
			}
			return kept
		}))
	}
	return c
}

// series returns a variable's draws. They mean nothing unless failure then returns nil.
func (c *drawCache) series(variable int) []float64 {
	return c.chunks[variable/chunkVariables]()[variable%chunkVariables*c.stride:][:c.count]
}

func (c *drawCache) failure() error {
	if err := c.err.Load(); err != nil {
		return *err
	}
	return nil
}
