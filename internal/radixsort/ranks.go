package radixsort

import (
	"math"

	"gpusample/internal/vec"
)

// A cut is a value with the number of elements below it.
type cut struct {
	value float64
	count int
}

const (
	// maxSurplus elements are cheaper to sort than to exclude by another pass.
	maxSurplus = 12
	// maxBisections bounds the passes that ties and outliers can waste.
	maxBisections = 12
)

// SortRanks is Sort for the elements of ranks first to last, counted from 0, and possibly some of their neighbours.
// It returns the rank of Values[0]. low and high are finite, and x has no NaN.
func (s *Sorter) SortRanks(x []float64, low, high float64, first, last int) (firstRank int) {
	end := cut{math.Nextafter(high, math.Inf(1)), len(x)}
	lower, upper := cut{low, 0}, end
	if first > 0 {
		lower, upper = bracketRank(x, lower, upper, first)
	}
	if upper.count <= last {
		_, upper = bracketRank(x, upper, end, last)
	} else {
		_, upper = bracketRank(x, lower, upper, last)
	}
	s.positions = vec.FindInRange(resize(s.positions, len(x)), x, lower.value, upper.value)
	if len(s.positions) <= 2*maxSurplus {
		s.sortByInsertion(x)
		return lower.count
	}
	s.candidates = resize(s.candidates, len(s.positions))
	for j, position := range s.positions {
		s.candidates[j] = x[position]
	}
	s.Sort(s.candidates, lower.value, upper.value)
	for k, j := range s.Order {
		s.Order[k] = s.positions[j]
	}
	return lower.count
}

// bracketRank narrows two cuts by bisection, keeping lower.count <= rank < upper.count.
func bracketRank(x []float64, lower, upper cut, rank int) (cut, cut) {
	for step := 0; step < maxBisections && upper.count-lower.count > maxSurplus; step++ {
		value := lower.value/2 + upper.value/2
		if middle := (cut{value, vec.CountBelow(x, value)}); middle.count <= rank {
			lower = middle
		} else {
			upper = middle
		}
	}
	return lower, upper
}

// sortByInsertion sorts the elements of x at s.positions.
func (s *Sorter) sortByInsertion(x []float64) {
	s.Values, s.Order = resize(s.Values, len(s.positions)), resize(s.Order, len(s.positions))
	values, order := s.Values, s.Order
	for k, position := range s.positions {
		value := x[position]
		for ; k > 0 && values[k-1] > value; k-- {
			values[k], order[k] = values[k-1], order[k-1]
		}
		values[k], order[k] = value, position
	}
}
