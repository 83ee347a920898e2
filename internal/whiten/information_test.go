package whiten

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gpusample/family"
	"gpusample/internal/partition"
	"gpusample/likelihood"
)

// A Poisson cell's information is its mean, here exp(x/2). The cells span several batches on one core.
func TestInformationMatchesTheClosedFormOnAnyCoreCount(t *testing.T) {
	const cellCount, levelCount = 70_001, 7
	random := rand.New(rand.NewPCG(1, 2))
	x, level := make([]float64, cellCount), make([]int32, cellCount)
	expected := make([]float64, 1+levelCount) // of x with itself, and then with each level
	for cell := range x {
		x[cell], level[cell] = random.Float64(), int32(cell%levelCount)
		expected[0] += math.Exp(x[cell]/2) * x[cell] * x[cell]
		expected[1+level[cell]] += math.Exp(x[cell]/2) * x[cell]
	}
	choice, err := family.Parse("poisson")
	if err != nil {
		t.Fatal(err)
	}
	poisson, err := choice.New(family.Options{})
	if err != nil {
		t.Fatal(err)
	}
	factor := likelihood.Indexed{Levels: levelCount, Level: level}
	problem := Problem{
		Cells: &likelihood.Cells{
			Family: poisson, Count: cellCount, Designs: []likelihood.Design{{Copies: 1, Dense: [][]float64{x}, Indexed: []likelihood.Indexed{factor}}},
			Stats: poisson.Reduce(&family.Responses{Y: [][]float64{make([]float64, cellCount)}}, partition.Singletons(cellCount).Of, cellCount),
		},
		Columns: []DesignColumn{{Indexed: likelihood.Indexed{Levels: 1, Value: x}}, {First: 1, Indexed: factor}},
		Roles:   make([]Role, 1+levelCount), Units: []float64{1},
	}
	coef := append([]float64{0.5}, make([]float64, levelCount)...)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	var serial []float64
	for _, cores := range []int{1, 5} {
		runtime.GOMAXPROCS(cores)
		p := newEmptyPlan(problem, false)
		products := []*product{p.getProduct(0, 0), p.getProduct(0, 1)}
		p.measure(products, [][]float64{coef})
		got := slices.Concat(products[0].sums, products[1].sums)
		if !slices.EqualFunc(got, expected, func(a, b float64) bool { return math.Abs(a/b-1) < 1e-6 }) || serial != nil && !slices.Equal(got, serial) {
			t.Errorf("%d cores: got %v, expected %v; one core gave %v", cores, got, expected, serial)
		}
		serial = got
	}
}
