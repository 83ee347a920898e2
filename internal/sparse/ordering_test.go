package sparse

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// countEntries returns the number of entries below the diagonal of the factor under an elimination order.
func countEntries(edges [][2]int32, order []int32) int {
	position, below := make([]int32, len(order)), make([][]int32, len(order))
	for p, node := range order {
		position[node] = int32(p)
	}
	for _, edge := range edges {
		a, b := position[edge[0]], position[edge[1]]
		below[min(a, b)] = append(below[min(a, b)], max(a, b))
	}
	return len(Analyse(below, math.MaxInt).row)
}

func orderEdges(t *testing.T, n int, edges [][2]int32) []int32 {
	t.Helper()
	return orderEdgesWithPrecedence(t, n, edges, Precedence{make([]int32, n), make([][]int, 1)})
}

func orderEdgesWithPrecedence(t *testing.T, n int, edges [][2]int32, precedence Precedence) []int32 {
	t.Helper()
	neighbours := make([][]int32, n)
	for _, edge := range edges {
		neighbours[edge[0]], neighbours[edge[1]] = append(neighbours[edge[0]], edge[1]), append(neighbours[edge[1]], edge[0])
	}
	order := OrderMinimumDegree(neighbours, slices.Repeat([]int{1}, n), precedence, math.MaxInt)
	if len(slices.Compact(slices.Sorted(slices.Values(order)))) != n || len(order) != n {
		t.Fatalf("%v is no permutation of %d nodes", order, n)
	}
	return order
}

func TestMinimumDegreeMakesNoFillInATree(t *testing.T) {
	const n = 500
	random := rand.New(rand.NewPCG(1, 1))
	var edges [][2]int32
	for node := range int32(n - 1) {
		edges = append(edges, [2]int32{node + 1, random.Int32N(node + 1)})
	}
	if got := countEntries(edges, orderEdges(t, n, edges)); got != n-1 {
		t.Errorf("the factor has %d entries, expected %d", got, n-1)
	}
}

func TestMinimumDegreeBeatsTheBandOrderOfAGrid(t *testing.T) {
	const side = 40
	var edges [][2]int32
	for node := range int32(side * side) {
		if node%side > 0 {
			edges = append(edges, [2]int32{node, node - 1})
		}
		if node >= side {
			edges = append(edges, [2]int32{node, node - side})
		}
	}
	if got, band := countEntries(edges, orderEdges(t, side*side, edges)), side*side*side; got > band/2 {
		t.Errorf("the factor has %d entries, and that of the band about %d", got, band)
	}
}

func TestMinimumDegreeEliminatesPrerequisitesFirst(t *testing.T) {
	// Nodes 0 and 4 are the ends of a path, and have the lowest degree. Node 0 must follow the three inner nodes.
	precedence := Precedence{Groups: []int32{1, 0, 0, 0, 2}, Prerequisites: [][]int{nil, {0}, nil}}
	order := orderEdgesWithPrecedence(t, 5, [][2]int32{{0, 1}, {1, 2}, {2, 3}, {3, 4}}, precedence)
	if expected := []int32{4, 3, 2, 1, 0}; !slices.Equal(order, expected) {
		t.Errorf("the order is %v, expected %v", order, expected)
	}
}
