package sparse

import (
	"math"
	"slices"
)

// OrderGraph is OrderMinimumDegree for nodes of one variable each, in any order. neighbours may have repeats, and
// is used up.
func OrderGraph(neighbours [][]int32, maxEntries int) []int32 {
	for node := range neighbours {
		slices.Sort(neighbours[node])
		neighbours[node] = slices.Compact(neighbours[node])
	}
	precedence := Precedence{Groups: make([]int32, len(neighbours)), Prerequisites: make([][]int, 1)}
	return OrderMinimumDegree(neighbours, slices.Repeat([]int{1}, len(neighbours)), precedence, maxEntries)
}

// AnalyseGraph returns the pattern of a matrix with a symmetric graph, in a fill-reducing order, and the variable of
// each node.
func AnalyseGraph(neighbours [][]int32) (pattern *Pattern, variables []int32) {
	copied, below := make([][]int32, len(neighbours)), make([][]int32, len(neighbours))
	for node, adjacent := range neighbours {
		copied[node] = slices.Clone(adjacent)
	}
	order, positions := OrderGraph(copied, math.MaxInt), make([]int32, len(neighbours))
	for position, node := range order {
		positions[node] = int32(position)
	}
	for position, node := range order {
		for _, other := range neighbours[node] {
			if int(positions[other]) > position {
				below[position] = append(below[position], positions[other])
			}
		}
	}
	pattern, schedule := Analyse(below, math.MaxInt).Pattern(len(order))
	for variable, position := range schedule {
		positions[order[position]] = int32(variable)
	}
	return pattern, positions
}
