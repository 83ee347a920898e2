package sparse

import (
	"cmp"
	"container/heap"
	"slices"
)

// cliqueFraction is the share of the remaining weight from which a pivot's neighbours count as all of it.
const cliqueFraction = 0.8

// A Precedence constrains an elimination order. Groups gives each node's group, and Prerequisites each group's
// lower-numbered groups that must be eliminated before it.
type Precedence struct {
	Groups        []int32
	Prerequisites [][]int
}

// OrderMinimumDegree returns a fill-reducing elimination order of a graph's nodes: approximate minimum degree
// on the quotient graph (Amestoy, Davis and Duff 1996), without supervariables. A node stands for weight
// variables. neighbours is symmetric and has no repeats, and is used up. The result is nil if the factor
// would have more than maxEntries entries.
func OrderMinimumDegree(neighbours [][]int32, weights []int, precedence Precedence, maxEntries int) []int32 {
	n := len(neighbours)
	var (
		order         = make([]int32, 0, n)
		elements      = make([][]int32, n) // per node: the eliminated pivots that it is adjacent to
		members       = make([][]int32, n) // per pivot: its neighbours at elimination; nil once absorbed
		memberWeights = make([]int, n)
		externals     = make([]int, n) // per element: the weight of its members outside the current pivot's
		marks         = make([]int32, n)
		degrees       = make([]int, n) // -1 once eliminated
		queue         = newDegreeQueue(precedence, degrees)
		remaining     = 0
	)
	for node, adjacent := range neighbours {
		for _, other := range adjacent {
			degrees[node] += weights[other]
		}
		remaining += weights[node]
	}
	for entries := 0; len(order) < n; {
		pivot := queue.popNode()
		order, degrees[pivot], remaining = append(order, pivot), -1, remaining-weights[pivot]
		mark := int32(len(order))
		addMembers := func(nodes []int32) {
			for _, node := range nodes {
				if degrees[node] >= 0 && marks[node] != mark {
					marks[node], members[pivot] = mark, append(members[pivot], node)
					memberWeights[pivot] += weights[node]
				}
			}
		}
		addMembers(neighbours[pivot])
		for _, element := range elements[pivot] {
			addMembers(members[element])
			members[element] = nil
		}
		if entries += weights[pivot] * memberWeights[pivot]; entries > maxEntries {
			return nil
		}
		if len(members[pivot]) > 100 && float64(memberWeights[pivot]) > cliqueFraction*float64(remaining) {
			break
		}
		if len(members[pivot]) == 1 && len(elements[pivot]) == 0 { // a leaf, whose neighbour's lists can be pruned later
			node := members[pivot][0]
			members[pivot], degrees[node] = nil, max(0, degrees[node]-weights[pivot])
			queue.updateNode(node)
			continue
		}
		for _, node := range members[pivot] {
			for _, element := range elements[node] {
				if marks[element] != mark {
					marks[element], externals[element] = mark, memberWeights[element]
				}
				externals[element] -= weights[node]
			}
		}
		for _, node := range members[pivot] {
			degree := memberWeights[pivot] - weights[node]
			neighbours[node] = slices.DeleteFunc(neighbours[node], func(other int32) bool { return degrees[other] < 0 || marks[other] == mark })
			elements[node] = slices.DeleteFunc(elements[node], func(element int32) bool { return members[element] == nil || externals[element] == 0 })
			for _, other := range neighbours[node] {
				degree += weights[other]
			}
			for _, element := range elements[node] {
				degree += externals[element]
			}
			elements[node], degrees[node] = append(elements[node], pivot), min(degree, remaining-weights[node])
			queue.updateNode(node)
		}
	}
	cliqueStart := len(order)
	for node, degree := range degrees {
		if degree >= 0 {
			order = append(order, int32(node))
		}
	}
	slices.SortStableFunc(order[cliqueStart:], func(a, b int32) int { return cmp.Compare(precedence.Groups[a], precedence.Groups[b]) })
	return order
}

// A degreeQueue gives the node with the lowest degree, of the groups whose prerequisites are eliminated.
type degreeQueue struct {
	Precedence
	degrees    []int
	heap       keyHeap // of degree<<32 | node, with superseded keys
	leftCounts []int   // per group: its nodes that have not been popped
	isReleased []bool
	isStale    bool // a group has been finished since releaseGroups
}

func newDegreeQueue(precedence Precedence, degrees []int) *degreeQueue {
	groupCount := len(precedence.Prerequisites)
	q := &degreeQueue{Precedence: precedence, degrees: degrees, leftCounts: make([]int, groupCount), isReleased: make([]bool, groupCount), isStale: true}
	for _, group := range q.Groups {
		q.leftCounts[group]++
	}
	return q
}

func (q *degreeQueue) releaseGroups() {
	isNew := make([]bool, len(q.isReleased))
	for group, prerequisites := range q.Prerequisites {
		isNew[group] = !q.isReleased[group] && !slices.ContainsFunc(prerequisites, func(other int) bool { return q.leftCounts[other] > 0 })
		q.isReleased[group] = q.isReleased[group] || isNew[group]
	}
	for node, group := range q.Groups {
		if isNew[group] {
			q.updateNode(int32(node))
		}
	}
	q.isStale = false
}

// updateNode takes a node's new degree.
func (q *degreeQueue) updateNode(node int32) {
	if q.isReleased[q.Groups[node]] {
		heap.Push(&q.heap, int64(q.degrees[node])<<32|int64(node))
	}
}

func (q *degreeQueue) popNode() int32 {
	if q.isStale {
		q.releaseGroups()
	}
	for {
		if key := heap.Pop(&q.heap).(int64); int(key>>32) == q.degrees[int32(key)] {
			group := q.Groups[int32(key)]
			q.leftCounts[group]--
			q.isStale = q.leftCounts[group] == 0
			return int32(key)
		}
	}
}

// A keyHeap is a heap.Interface that gives the lowest key first.
type keyHeap []int64

func (h keyHeap) Len() int           { return len(h) }
func (h keyHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h keyHeap) Less(i, j int) bool { return h[i] < h[j] }
func (h *keyHeap) Push(key any)      { *h = append(*h, key.(int64)) }
func (h *keyHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
