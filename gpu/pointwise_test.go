package gpu

import (
	"errors"
	"math"
	"testing"

	"gpusample/internal/backendtest"
	"gpusample/internal/linpred"
	"gpusample/likelihood"
)

const pointwiseCells, pointwiseDraws, pointwiseStride = 37, 19, 24

// newPointwiseSpec returns all of cells as rows, and a spec whose draws are backendtest.Point.
func newPointwiseSpec(cells *likelihood.Cells, statCount int) (*likelihood.SparseRows, PointwiseSpec) {
	coefficientCount, indices := cells.Coefficients(), make([]int32, cells.Count)
	for cell := range indices {
		indices[cell] = int32(cell)
	}
	rows := likelihood.NewSparseRows(likelihood.LayOut(cells.Designs), coefficientCount)
	rows.Load(indices)
	rows.Stats = cells.Stats[:statCount]
	spec := PointwiseSpec{
		Family: cells.Family, Ends: rows.Ends, StatCount: statCount, MaxRows: cells.Count + 3, Stride: pointwiseStride,
		Series: make([][]float64, coefficientCount+1),
	}
	for index := range spec.Series {
		spec.Slots = append(spec.Slots, int32(coefficientCount-index))
	}
	for draw := range pointwiseDraws {
		for index, x := range append(backendtest.Point(cells, draw), 1) {
			spec.Series[spec.Slots[index]] = append(spec.Series[spec.Slots[index]], x)
		}
	}
	return rows, spec
}

func checkPointwise(t *testing.T, d Device, name string, shape backendtest.Shape, isDensity bool) {
	cells, err := backendtest.Synthetic(name, pointwiseCells, shape)
	if err != nil {
		t.Fatal(err)
	}
	statCount := 0
	if isDensity {
		statCount = len(cells.Stats)
	}
	rows, spec := newPointwiseSpec(cells, statCount)
	p, err := NewPointwise(d, spec, 2)
	if errors.Is(err, ErrNoDoubles) && !d.HasDouble {
		return
	} else if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	results, err := p.Queues[1].Evaluate(rows)
	if err != nil {
		t.Fatal(err)
	}
	scanner := linpred.NewScanner(cells)
	for draw := range pointwiseDraws {
		block := scanner.Predict(backendtest.Point(cells, draw), 0, cells.Count)
		outputs := block.Eta
		if isDensity {
			cells.Family.Density(block)
			outputs = [][]float64{block.LogP}
		}
		for cell := range cells.Count {
			for output, values := range outputs {
				got, expected := results[(cell*len(outputs)+output)*pointwiseStride+draw], values[min(cell, len(values)-1)]
				if !(math.Abs(got-expected) <= 1e-11*(1+math.Abs(expected))) {
					t.Fatalf("cell %d, output %d, draw %d: got %v, expected %v", cell, output, draw, got, expected)
				}
			}
		}
	}
}

func TestPointwiseFamilies(t *testing.T) {
	d := testDevice(t)
	for _, name := range listFamilies(isExhaustive()) {
		t.Run(name, func(t *testing.T) { checkPointwise(t, d, name, backendtest.Everything, true) })
	}
}

func TestPointwiseShapes(t *testing.T) {
	native := testDevice(t)
	scalar := native
	scalar.Lanes = 1 // launches as on a GPU
	distributional := backendtest.Everything
	distributional.Distributional = true
	for name, d := range map[string]Device{"native": native, "scalar": scalar} {
		t.Run(name, func(t *testing.T) {
			checkPointwise(t, d, "gaussian", distributional, false)
			checkPointwise(t, d, "gaussian", distributional, true)
			checkPointwise(t, d, "poisson", backendtest.Shape{NoIntercept: true}, true)
		})
	}
}
