package gpu

import (
	"runtime"
	"sync"
	"testing"

	"gpusample/internal/backendtest"
)

// TestEveryPath is small enough for a simulator; .ci/oclgrind runs it.
// Oclgrind crashes unless one thread makes a context's calls, so the test sees to that.
func TestEveryPath(t *testing.T) {
	t.Log("platform:", testDevice(t).Platform)
	inEveryMode(t, func(t *testing.T, d Device, o Options) {
		runtime.LockOSThread()
		try := func(family string, cells, chains int, shape backendtest.Shape) {
			f := backendtest.New(t, opener(d, o), family, cells, shape, chains)
			for _, b := range f.Backend.(*Backend).batches {
				launchFromHere(b, func(seed int, c *chain) {
					coef, grad := backendtest.Point(f.Cells, seed), make([]float64, f.Cells.Coefficients())
					logp, err := c.Eval(coef, grad)
					if err == nil {
						err = f.Compare(coef, logp, grad)
					}
					if err != nil {
						t.Errorf("%s on %d cells: %v", family, cells, err)
					}
				})
			}
		}
		try("poisson", 0, 1, backendtest.Everything)
		try("poisson", 141, 2, backendtest.Shape{Dense: 11})
		try("poisson", 2001, 3, backendtest.Everything) // several runs, and sums in two steps
		for _, name := range listFamilies(*allModes || d.Platform == "Oclgrind") {
			try(name, 19, 2, backendtest.Everything)
		}
		o.MaxBuffer = 12 << 10
		try("poisson", 801, 17, backendtest.Everything)
	})
}

// launchFromHere evaluates all chains of a batch in one launch, which the calling goroutine makes.
func launchFromHere(b *batch, eval func(index int, c *chain)) {
	var others sync.WaitGroup
	defer others.Wait()
	b.chains[0].Begin()
	defer b.chains[0].End()
	for i, c := range b.chains[1:] {
		others.Go(func() { eval(i+1, c) })
	}
	for waiting := 0; waiting < len(b.chains)-1 && b.backend.err() == nil; runtime.Gosched() {
		b.mutex.Lock()
		waiting = len(b.waiting)
		b.mutex.Unlock()
	}
	eval(0, b.chains[0])
}
