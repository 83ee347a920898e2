package spline

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/combin"
)

// MaxOrder is the maximum of mgcv's m, and of the degree of bs().
const MaxOrder = 10

// bSplines are the B-splines of an order on ascending knots, of which order - 1 lie at or beyond each end of the domain.
type bSplines struct {
	knots []float64
	order int
}

func (s bSplines) countFunctions() int { return len(s.knots) - s.order }

// addRow adds factor times the functions' derivative of the given order at x to row, by de Boor's recurrence. Beyond the
// domain it continues the outermost polynomials.
func (s bSplines) addRow(row []float64, x float64, derivative int, factor float64) {
	last := findInterval(s.knots, x, s.order-1, s.countFunctions()-1)
	var values [MaxOrder + 2]float64 // of the functions up to last that are not 0
	values[0] = factor
	for degree := 1; degree < s.order; degree++ {
		carried := 0.0
		for i := range degree {
			left, right := s.knots[last+1+i-degree], s.knots[last+1+i]
			falling, rising := right-x, x-left
			if degree >= s.order-derivative {
				falling, rising = -float64(degree), float64(degree)
			}
			ratio := values[i] / (right - left)
			values[i], carried = carried+falling*ratio, rising*ratio
		}
		values[degree] = carried
	}
	floats.Add(row[last+1-s.order:last+1], values[:s.order])
}

func (s bSplines) evaluate(values []float64, extrapolatesLinearly bool) [][]float64 {
	lower, upper := s.knots[s.order-1], s.knots[s.countFunctions()]
	return tabulate(len(values), s.countFunctions(), func() func(int, []float64) {
		return func(i int, row []float64) {
			x := values[i]
			if inside := min(max(x, lower), upper); extrapolatesLinearly && inside != x {
				s.addRow(row, inside, 1, x-inside)
				x = inside
			}
			s.addRow(row, x, 0, 1)
		}
	})
}

// learnPSpline places equally spaced knots, and penalises differences of the coefficients (Eilers and Marx 1996).
func learnPSpline(spec Spec, distinctValues []float64) (*penalizedBasis, error) {
	order, differenceOrder := 4, 2
	if spec.Orders != nil {
		order, differenceOrder = spec.Orders[0]+2, spec.Orders[len(spec.Orders)-1]
	}
	size := cmp.Or(spec.Size, defaultSize)
	if minSize := max(order, differenceOrder+1); size < minSize {
		return nil, fmt.Errorf("a P-spline of this order needs k of at least %d, not %d; raise k or lower m", minSize, size)
	}
	if len(distinctValues) < 2 {
		return nil, newPointCountError(size, len(distinctValues))
	}
	lower, upper := distinctValues[0], distinctValues[len(distinctValues)-1]
	margin := 0.001 * (upper - lower)
	margin += float64(order-1) * (upper - lower + 2*margin) / float64(size-order+1)
	knots := floats.Span(make([]float64, size+order), lower-margin, upper+margin)

	differences := mat.NewDense(size-differenceOrder, size, nil)
	for i := range size - differenceOrder {
		for lag := range differenceOrder + 1 {
			differences.Set(i, i+lag, float64((1-lag%2*2)*combin.Binomial(differenceOrder, lag)))
		}
	}
	b := &penalizedBasis{Basis: Basis{Kind: PSpline, Knots: [][]float64{knots}, Order: order}, penalty: &mat.Dense{}, rank: size - differenceOrder}
	b.penalty.Mul(differences.T(), differences)
	return b, nil
}

// A Regression is the unpenalised basis of R's bs() or ns().
type Regression struct {
	IsNatural    bool      `json:"natural,omitempty"`
	HasIntercept bool      `json:"intercept,omitempty"`
	Degree       int       `json:"degree"`
	Knots        []float64 `json:"knots,omitempty"` // the interior ones, ascending
	Boundary     []float64 `json:"boundary,omitempty"`
}

// CountColumns returns the number of basis functions.
func (r *Regression) CountColumns() int {
	count := len(r.Knots) + r.Degree
	if r.HasIntercept {
		count++
	}
	if r.IsNatural {
		count -= 2
	}
	return count
}

// Learn completes a basis from the values of its input: the boundary is by default their range, and knots at their
// quantiles are added until there are columnCount columns.
func (r *Regression) Learn(values []float64, columnCount int) error {
	sorted := slices.Sorted(slices.Values(values))
	if r.Boundary == nil {
		r.Boundary = []float64{sorted[0], sorted[len(sorted)-1]}
	}
	sorted = slices.DeleteFunc(sorted, func(x float64) bool { return x < r.Boundary[0] || x > r.Boundary[1] })
	if knotCount := columnCount - r.CountColumns(); knotCount > 0 && len(sorted) > 0 {
		r.Knots = computeQuantiles(sorted, knotCount+2)[1 : knotCount+1]
		r.moveKnotsOffBoundary()
	}
	if !r.IsValid() || r.CountColumns() != columnCount {
		return errors.New("its interior knots must lie strictly between two distinct boundary knots; lower df, or change knots or Boundary.knots")
	}
	return nil
}

// moveKnotsOffBoundary moves a quantile that equals a boundary knot an eighth of the way to the next knot, as R does.
func (r *Regression) moveKnotsOffBoundary() {
	for _, boundary := range r.Boundary {
		others := slices.DeleteFunc(slices.Clone(r.Knots), func(knot float64) bool { return knot == boundary })
		for k, knot := range r.Knots {
			if knot == boundary && len(others) > 0 {
				r.Knots[k] += (min(max(boundary, others[0]), others[len(others)-1]) - boundary) / 8
			}
		}
	}
}

// IsValid reports whether Evaluate is defined.
func (r *Regression) IsValid() bool {
	return len(r.Boundary) == 2 && r.Boundary[0] < r.Boundary[1] && r.Degree >= 1 && r.Degree <= MaxOrder && (!r.IsNatural || r.Degree == 3) &&
		!slices.ContainsFunc(r.Knots, func(knot float64) bool { return knot <= r.Boundary[0] || knot >= r.Boundary[1] })
}

// Evaluate returns the columns. Beyond the boundary, bs() continues its polynomials and ns() is linear.
func (r *Regression) Evaluate(values []float64) [][]float64 {
	order, first := r.Degree+1, 1
	if r.HasIntercept {
		first = 0
	}
	s := bSplines{slices.Concat(slices.Repeat(r.Boundary[:1], order), r.Knots, slices.Repeat(r.Boundary[1:], order)), order}
	columns := s.evaluate(values, r.IsNatural)[first:]
	if !r.IsNatural {
		return columns
	}
	curvatures := newColumns(s.countFunctions(), len(r.Boundary))
	for k, boundary := range r.Boundary {
		s.addRow(curvatures[k], boundary, 2, 1)
		curvatures[k] = curvatures[k][first:]
	}
	return multiply(columns, findNullSpace(curvatures))
}
