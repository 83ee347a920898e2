package gpu

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"gpusample/internal/backendtest"
	"gpusample/internal/opencl"
	"gpusample/likelihood"
)

func TestTiles(t *testing.T) {
	inEveryMode(t, func(t *testing.T, d Device, o Options) {
		for _, c := range []struct {
			name           string
			cells, chains  int
			shape          backendtest.Shape
			buffer         int64
			tiles, batches int // at least
		}{
			{"cells", 5003, 3, backendtest.Everything, 32 << 10, 8, 1},
			{"levels", 20_000, 8, backendtest.Shape{Levels: []int{500, 300}}, 256 << 10, 2, 1},
			{"chains", 500, 100, backendtest.Shape{Levels: []int{500}}, 256 << 10, 1, 7},
		} {
			t.Run(c.name, func(t *testing.T) {
				if o.MaxBuffer = c.buffer; !d.HasDouble {
					o.MaxBuffer /= 2
				}
				f := backendtest.New(t, opener(d, o), "poisson", c.cells, c.shape, c.chains)
				batches := f.Backend.(*Backend).batches
				if tiles := len(batches[0].launcher.plans); tiles < c.tiles || len(batches) < c.batches {
					t.Errorf("%d tiles and %d batches, want at least %d and %d", tiles, len(batches), c.tiles, c.batches)
				}
				f.Check()
			})
		}
	})
}

func TestOtherWidths(t *testing.T) {
	d := testDevice(t)
	d.cl.SharesMemory = false // as on drivers that only have OpenCL 1.2
	for _, lanes := range []int{1, 4} {
		t.Run(fmt.Sprint(lanes), func(t *testing.T) {
			backendtest.New(t, opener(d, Options{Lanes: lanes}), "poisson", 9001, backendtest.Everything, 11).Check()
		})
	}
}

func TestResultIgnoresCores(t *testing.T) {
	l := newLayout(synthetic(t, 50_000, backendtest.Everything), nil, false)
	var runs [][]run
	for _, cores := range []int{1, 64} {
		s, err := newShape(Device{Lanes: 8, ComputeUnits: cores, Memory: 1 << 30, cl: opencl.Device{MaxBuffer: 1 << 28}}, l, 8, Options{})
		if err != nil {
			t.Fatal(err)
		}
		runs = append(runs, s.plans[0].runs)
	}
	if len(runs[0]) < 2 || !slices.Equal(runs[0], runs[1]) {
		t.Errorf("runs on 1 and 64 cores: %v", runs)
	}
}

// TestLargeGPU checks the plan for a card that no test machine has.
func TestLargeGPU(t *testing.T) {
	h100 := Device{GPU: true, Lanes: 1, Memory: 80 << 30, cl: opencl.Device{MaxBuffer: 20 << 30}}
	l := newLayout(synthetic(t, 1_000_000, backendtest.Shape{Dense: 4, Levels: []int{10_000, 1000, 50}}), nil, true)
	for _, chains := range []int{8, 64, 1024} {
		s, err := newShape(h100, l, chains, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if scratch := s.height * s.padded() * doubleSize; len(s.batchSizes) != 2 || scratch > maxScratch {
			t.Errorf("%d chains: batches %v with %d bytes of scratch each", chains, s.batchSizes, scratch)
		}
		p := s.plans[0]
		if items := len(p.runs) * s.padded(); items < 100_000 {
			t.Errorf("%d chains: only %d work-items", chains, items)
		}
		if slices.ContainsFunc(p.sums, func(s sum) bool { return s.count > fanIn }) {
			t.Errorf("%d chains: a work-item adds more than %d rows", chains, fanIn)
		}
	}
}

func TestModelTooLarge(t *testing.T) {
	cells := synthetic(t, 2000, backendtest.Shape{Dense: 100, Levels: []int{5000}})
	for name, d := range map[string]Device{
		"memory":     {HasDouble: true, Lanes: 8, Memory: 1 << 20, cl: opencl.Device{MaxBuffer: 1 << 28}},
		"buffer":     {HasDouble: true, Lanes: 8, Memory: 1 << 30, cl: opencl.Device{MaxBuffer: 1 << 16}},
		"GPU buffer": {HasDouble: true, GPU: true, Lanes: 1, Memory: 1 << 30, cl: opencl.Device{MaxBuffer: 1 << 15}},
	} {
		if _, err := New(d, cells, 8, Options{}); !errors.Is(err, errMemory) || !errors.Is(err, ErrDevice) {
			t.Errorf("small %s: got %v", name, err)
		}
	}
}

func synthetic(t *testing.T, count int, shape backendtest.Shape) *likelihood.Cells {
	t.Helper()
	cells, err := backendtest.Synthetic("poisson", count, shape)
	if err != nil {
		t.Fatal(err)
	}
	return cells
}
