package predict

import (
	"math"
	"slices"

	"gpusample/internal/inputerr"
	"gpusample/internal/partition"
	"gpusample/internal/table"
)

// Pools assign the frame's rows to groups.
type Pools struct {
	Labels  [][]string // per pool, one for each column that defines it
	Of      []int32    // per row
	Weights []float64  // per row, 0 or more; nil for equal ones
}

// NewPools groups all rows of a table by some columns or none, in the order of the columns' levels.
// Weights names a column, or is "" for equal ones.
func NewPools(t *table.Table, by []string, weights string) (*Pools, error) {
	classes := partition.Whole(t.Rows())
	var columns []*table.Labels
	for i, name := range by {
		if slices.Contains(by[:i], name) {
			return nil, inputerr.Errorf("--by has %q twice; remove one", name)
		}
		l, err := labels(t, name)
		if err != nil {
			return nil, err
		}
		if row := slices.Index(l.Codes, -1); row >= 0 {
			return nil, missing(t, row, name)
		}
		columns, classes = append(columns, l), classes.Split(l.Codes, len(l.Levels))
	}
	examples := slices.SortedFunc(slices.Values(classes.First), func(a, b int32) int {
		for _, l := range columns {
			if l.Codes[a] != l.Codes[b] {
				return int(l.Codes[a] - l.Codes[b])
			}
		}
		return 0
	})
	p := &Pools{Labels: make([][]string, len(examples)), Of: make([]int32, t.Rows())}
	poolOf := make([]int32, len(examples))
	for pool, row := range examples {
		poolOf[classes.Class(int(row))] = int32(pool)
		for _, l := range columns {
			p.Labels[pool] = append(p.Labels[pool], l.Levels[l.Codes[row]])
		}
	}
	for row := range p.Of {
		p.Of[row] = poolOf[classes.Class(row)]
	}
	if weights == "" {
		return p, nil
	}
	var err error
	p.Weights, err = readWeights(t, weights)
	return p, err
}

func readWeights(t *table.Table, name string) ([]float64, error) {
	weights, err := numbers(t, name)
	if err != nil {
		return nil, err
	}
	for row, w := range weights {
		switch {
		case math.IsNaN(w):
			return nil, missing(t, row, name)
		case w < 0:
			return nil, inputerr.Errorf("%s: column %q holds %v, but weights must be 0 or more; fix or remove the row", t.FormatLocation(row), name, w)
		}
	}
	if !slices.ContainsFunc(weights, func(w float64) bool { return w > 0 }) {
		return nil, inputerr.Errorf("%s: column %q is 0 in every row, so there is no mean; choose other --weights", t.Name(), name)
	}
	return weights, nil
}
