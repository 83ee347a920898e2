package spline

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"gpusample/internal/vec"
)

// cubicSplines are the natural or periodic cubic splines that are 1 at one knot and 0 at the others (Wood 2017,
// sections 5.3.1 and 5.3.2). In the periodic ones the last knot is identified with the first.
type cubicSplines struct {
	knots    []float64
	isCyclic bool
	size     int
	// differences maps the values at the knots to the changes in slope there, and curvatures to the second derivatives.
	differences, curvatures *mat.Dense
}

func newCubicSplines(knots []float64, isCyclic bool) *cubicSplines {
	size := len(knots)
	if isCyclic {
		size--
	}
	s := &cubicSplines{knots, isCyclic, size, mat.NewDense(size, size, nil), mat.NewDense(size, size, nil)}
	gram := mat.NewDense(size, size, nil)
	add := func(m *mat.Dense, i, j int, value float64) { m.Set(i, j, m.At(i, j)+value) }
	for k := range len(knots) - 1 {
		width := knots[k+1] - knots[k]
		for _, ends := range [2][2]int{{k, (k + 1) % size}, {(k + 1) % size, k}} {
			own, other := ends[0], ends[1]
			if add(gram, own, own, width/3); isCyclic || own > 0 && own < size-1 { // a natural spline has no curvature at its ends
				add(gram, own, other, width/6)
				add(s.differences, own, own, -1/width)
				add(s.differences, own, other, 1/width)
			}
		}
	}
	_ = s.curvatures.Solve(gram, s.differences) // gram is diagonally dominant, so a large condition number is harmless
	return s
}

func learnCubic(kind string, knotCount int, distinctValues []float64) (*penalizedBasis, error) {
	if len(distinctValues) < knotCount {
		return nil, newPointCountError(knotCount, len(distinctValues))
	}
	s := newCubicSplines(computeQuantiles(distinctValues, knotCount), kind == CyclicCubic)
	b := &penalizedBasis{Basis: Basis{Kind: kind, Knots: [][]float64{s.knots}}, penalty: &mat.Dense{}, rank: knotCount - 2}
	b.penalty.Mul(s.differences.T(), s.curvatures)
	return b, nil
}

// evaluate continues the splines linearly or periodically beyond the knots.
func (s *cubicSplines) evaluate(values []float64) [][]float64 {
	return tabulate(len(values), s.size, func() func(int, []float64) {
		return func(i int, row []float64) { s.fillRow(values[i], row) }
	})
}

func (s *cubicSplines) fillRow(x float64, row []float64) {
	lower, upper := s.knots[0], s.knots[len(s.knots)-1]
	if period := upper - lower; s.isCyclic && (x < lower || x > upper) {
		x -= period * math.Floor((x-lower)/period)
	}
	k := findInterval(s.knots, x, 0, len(s.knots)-2)
	width, inside := s.knots[k+1]-s.knots[k], min(max(x, lower), upper)
	for end, sign := range [2]float64{-1, 1} {
		// t is 1 at this end of the interval and 0 at the other, and excess is its change beyond the outer knots.
		t, excess, index := sign*(inside-s.knots[k+1-end])/width, sign*(x-inside)/width, (k+end)%s.size
		row[index] += t + excess
		vec.Axpy((t*t*t-t+(3*t*t-1)*excess)*width*width/6, s.curvatures.RawRowView(index), row)
	}
}
