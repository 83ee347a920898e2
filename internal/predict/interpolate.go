package predict

import (
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/parallel"
	"gpusample/internal/partition"
	"gpusample/internal/psis"
)

const (
	// minInterpolatedRows is the number of distinct responses from which an interval saves more than its nodes cost.
	minInterpolatedRows = 32
	// quadraticTolerance bounds the error, in nats, of a quadratic through three nodes at the two between them. That of
	// the quartic through all five, which is used, is some hundred times smaller.
	quadraticTolerance = 0.002
	maxInterpolatedK   = 0.5
	nodeCount          = 5
)

// An interpolator scores rows that differ only in a numeric response, in which their results are smooth.
type interpolator struct {
	responses []float64 // per class of identical rows, like results
	results   []psis.Pointwise
}

// An interval is some classes with the same predictors, and the indices of those among them that are scored exactly.
type interval struct {
	classes []int32
	nodes   [nodeCount]int32
}

// groupByPredictors returns the classes that differ only in the response, or nil if too few do.
func (e *engine) groupByPredictors(responses *family.Responses, classes *partition.Partition) (groups [][]int32) {
	const minClassCount = 10_000 // below which scoring them all takes no noticeable time
	if classes.Size() < minClassCount || len(e.Responses) > 1 || e.Responses[0].GetKind() != family.Number || e.Design.Latents != nil {
		return nil
	}
	coarse := e.distinct(responses.ListColumns()[1:]...)
	if classes.Size() < minInterpolatedRows*coarse.Size() {
		return nil
	}
	groups = make([][]int32, coarse.Size())
	for class, row := range classes.First {
		group := coarse.Class(int(row))
		groups[group] = append(groups[group], int32(class))
	}
	return groups
}

// interpolate fills the results of the groups' classes. It bisects each group's range of responses until a polynomial
// fits, and leaves the nodes and the short intervals to score.
func (p *interpolator) interpolate(groups [][]int32, score func(classes []int32) error) error {
	isScored := make([]bool, len(p.results))
	for len(groups) > 0 {
		var pending []int32
		var intervals []interval
		for _, classes := range groups {
			exact := classes
			if len(classes) >= minInterpolatedRows {
				intervals = append(intervals, interval{classes, p.selectNodes(classes)})
				exact = intervals[len(intervals)-1].nodes[:]
			}
			for _, class := range exact {
				if !isScored[class] {
					pending, isScored[class] = append(pending, class), true
				}
			}
		}
		if err := score(pending); err != nil {
			return err
		}
		halves := make([][][]int32, len(intervals))
		parallel.For(len(intervals), func(_, i int) {
			if !p.fillInterval(&intervals[i], isScored) {
				halves[i] = p.bisect(&intervals[i])
			}
		})
		groups = slices.Concat(halves...)
	}
	return nil
}

// selectNodes returns the classes that are nearest to evenly spaced responses, from the lowest to the highest.
func (p *interpolator) selectNodes(classes []int32) (nodes [nodeCount]int32) {
	lowest, highest := math.Inf(1), math.Inf(-1)
	for _, class := range classes {
		lowest, highest = min(lowest, p.responses[class]), max(highest, p.responses[class])
	}
	for k := range nodes {
		target, minDistance := lowest+(highest-lowest)*float64(k)/(nodeCount-1), math.Inf(1)
		nodes[k] = classes[0]
		for _, class := range classes {
			if distance := math.Abs(p.responses[class] - target); distance < minDistance {
				nodes[k], minDistance = class, distance
			}
		}
	}
	return nodes
}

// bisect splits an interval at the centre of its range, or by index if rounding leaves a side empty.
func (p *interpolator) bisect(v *interval) [][]int32 {
	centre, lowerCount := p.responses[v.nodes[0]]/2+p.responses[v.nodes[nodeCount-1]]/2, 0
	for i, class := range v.classes {
		if p.responses[class] < centre {
			v.classes[i], v.classes[lowerCount] = v.classes[lowerCount], class
			lowerCount++
		}
	}
	if lowerCount == 0 || lowerCount == len(v.classes) {
		lowerCount = len(v.classes) / 2
	}
	return [][]int32{v.classes[:lowerCount], v.classes[lowerCount:]}
}

// fillInterval interpolates the classes that are not scored, and reports whether the nodes permit that.
func (p *interpolator) fillInterval(v *interval, isScored []bool) bool {
	var x, elpd, lpd, k [nodeCount]float64
	for i, class := range v.nodes {
		x[i], elpd[i], lpd[i], k[i] = p.responses[class], p.results[class].ELPD, p.results[class].LPD, p.results[class].K
	}
	const minSpacing = 0.5 / (nodeCount - 1) // of the range, so that the polynomial is well conditioned
	for i := range nodeCount - 1 {
		if !(x[i+1]-x[i] > minSpacing*(x[nodeCount-1]-x[0])) {
			return false
		}
	}
	elpdCurve, lpdCurve := newQuartic(x, elpd), newQuartic(x, lpd)
	if !(slices.Max(k[:]) < maxInterpolatedK && elpdCurve.isNearlyQuadratic() && lpdCurve.isNearlyQuadratic()) {
		return false
	}
	for _, class := range v.classes {
		if y, i := p.responses[class], 0; !isScored[class] {
			for i < nodeCount-2 && y > x[i+1] {
				i++
			}
			p.results[class] = psis.Pointwise{
				ELPD: elpdCurve.evaluate(y, nodeCount), LPD: lpdCurve.evaluate(y, nodeCount), K: k[i] + (k[i+1]-k[i])*(y-x[i])/(x[i+1]-x[i]),
			}
		}
	}
	return true
}

// A quartic is an interpolating polynomial in Newton's form. Its first three nodes are the ends and the middle.
type quartic struct{ nodes, differences [nodeCount]float64 }

func newQuartic(x, y [nodeCount]float64) (q quartic) {
	for i, source := range [nodeCount]int{0, 2, 4, 1, 3} {
		q.nodes[i], q.differences[i] = x[source], y[source]
	}
	for order := 1; order < nodeCount; order++ {
		for i := nodeCount - 1; i >= order; i-- {
			q.differences[i] = (q.differences[i] - q.differences[i-1]) / (q.nodes[i] - q.nodes[i-order])
		}
	}
	return q
}

// evaluate returns the polynomial through the first count nodes.
func (q *quartic) evaluate(x float64, count int) (value float64) {
	for i := count - 1; i >= 0; i-- {
		value = q.differences[i] + (x-q.nodes[i])*value
	}
	return value
}

func (q *quartic) isNearlyQuadratic() bool {
	return !slices.ContainsFunc(q.nodes[3:], func(x float64) bool {
		return !(math.Abs(q.evaluate(x, nodeCount)-q.evaluate(x, 3)) < quadraticTolerance)
	})
}
