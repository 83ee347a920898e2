package partition

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
)

func TestSplitsAgreeWithAMap(t *testing.T) {
	const rows = 140_000 // three ranges
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	for _, levels := range []int{1, 7, 3000} { // the last goes beyond TableLimit
		random := rand.New(rand.NewPCG(1, 1))
		a, b, x := make([]int32, rows), make([]int32, rows), make([]float64, rows)
		classes, expected := map[[3]float64]int32{}, make([]int32, rows)
		for row := range rows {
			a[row] = int32(random.IntN(levels))
			b[row] = (a[row] + int32(random.IntN(2))) % int32(levels)
			x[row] = []float64{0, math.Copysign(0, -1), 1e-300}[random.IntN(3)]
			key := [3]float64{float64(a[row]), float64(b[row]), x[row]}
			if _, ok := classes[key]; !ok {
				classes[key] = int32(len(classes))
			}
			expected[row] = classes[key]
		}
		p := Whole(rows).Split(a, levels).Split(b, levels).SplitValues(x)
		if !slices.Equal(p.Of, expected) || p.Size() != len(classes) {
			t.Errorf("%d levels: %d classes, expected %d", levels, p.Size(), len(classes))
		}
		if grouped := Group(rows, Columns{[][]int32{a, b, a, nil}, [][]float64{x}}); !slices.Equal(grouped.Of, expected) || !slices.Equal(grouped.First, p.First) {
			t.Errorf("%d levels: Group gives %d classes, expected %d", levels, grouped.Size(), len(classes))
		}
		if p.Split(a, levels) != p || !Determines(p, x) || levels > 1 && Determines(Whole(rows).Split(a, levels), b) {
			t.Errorf("%d levels: nesting is misjudged", levels)
		}
	}
}

func TestOrderIsStable(t *testing.T) {
	order, start := Order([]int32{2, 0, 2, 0}, 3)
	if !slices.Equal(order, []int32{1, 3, 0, 2}) || !slices.Equal(start, []int32{0, 2, 2, 4}) {
		t.Errorf("got %v and %v", order, start)
	}
}

func TestOrderOnSeveralCoresAgreesWithStableSort(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	random, level := rand.New(rand.NewPCG(1, 2)), make([]int32, 140_001)
	for i := range level {
		level[i] = random.Int32N(50)
	}
	expected := Singletons(len(level)).Of
	slices.SortStableFunc(expected, func(a, b int32) int { return int(level[a] - level[b]) })
	if order, _ := Order(level, 50); !slices.Equal(order, expected) {
		t.Error("the orders differ")
	}
}

func TestCollisionsAreDetected(t *testing.T) {
	firstRows := []int32{0, 0, 2}
	for i, columns := range []Columns{{Levels: [][]int32{{1, 2, 2}}}, {Values: [][]float64{{1, 1, 2}, {1, 2, 2}}}} {
		if columns.agreeWith(firstRows) {
			t.Errorf("case %d: rows 0 and 1 pass as equal", i)
		}
	}
}

func TestHashTableGrows(t *testing.T) {
	var table hashTable
	table.reset(1)
	for row := range int32(2000) {
		if got := table.findOrInsert(uint64(row%1000)*64, row); got != row%1000 {
			t.Fatalf("row %d has the first row %d", row, got)
		}
	}
}
