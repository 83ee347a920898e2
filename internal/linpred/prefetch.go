package linpred

import (
	"slices"

	"gpusample/internal/vec"
)

// A prefetcher holds the columns that a pass over the cells reads. A block takes so little of each that the
// processor does not fetch ahead by itself, so data too large for its caches are asked for a block early.
type prefetcher struct {
	numbers [][]float64
	levels  [][]int32
}

const (
	cacheBytes = 12 << 20 // a laptop's last-level cache
	// maxStreams keeps what is fetched within the second-level cache until it is used.
	maxStreams = 64
)

// newPrefetcher returns the zero value, which fetches nothing, where prefetching would not pay.
func newPrefetcher(p *Plan) prefetcher {
	if p.cells.Count == 0 {
		return prefetcher{}
	}
	s := prefetcher{numbers: slices.Clone(p.cells.Stats)}
	for _, predictor := range p.predictors {
		for _, c := range slices.Concat(predictor.dense, predictor.indexed, []column{{values: predictor.offset}}) {
			s.addColumn(c)
		}
	}
	for _, b := range p.bundles {
		for _, member := range b.members {
			s.addColumn(member.column)
		}
	}
	if p.cells.Count*(8*len(s.numbers)+4*len(s.levels)) <= cacheBytes || len(s.numbers)+len(s.levels) > maxStreams {
		return prefetcher{}
	}
	return s
}

func (s *prefetcher) addColumn(c column) {
	if c.values != nil {
		s.numbers = appendStream(s.numbers, c.values)
	}
	if c.factor != nil && c.needsIndices() {
		s.levels = appendStream(s.levels, c.levels)
	}
}

// appendStream appends stream unless it is among streams, or they already exceed maxStreams.
func appendStream[T any](streams [][]T, stream []T) [][]T {
	if len(streams) > maxStreams || slices.ContainsFunc(streams, func(other []T) bool { return &other[0] == &stream[0] }) {
		return streams
	}
	return append(streams, stream)
}

// fetch asks for one of several parts of the columns, so that the caller can compute between parts.
func (s *prefetcher) fetch(from, to, part, parts int) {
	for i := part; i < len(s.numbers); i += parts {
		vec.Prefetch(s.numbers[i][from:to])
	}
	for i := part; i < len(s.levels); i += parts {
		vec.Prefetch(s.levels[i][from:to])
	}
}
