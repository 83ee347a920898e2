package linpred

import (
	"cmp"
	"slices"
)

// A Range is the indices [Start, End) of the extended coefficient vector.
type Range struct{ Start, End int }

// negligibleLength is the number of coefficients that cost less to include in a range than to exclude.
const negligibleLength = 256

// ListSupport returns ascending, disjoint ranges outside which the gradient of the cells in [from, end) is 0.
func (p *Plan) ListSupport(from, end int) []Range {
	var ranges []Range
	bounds := map[*factor]Range{}
	add := func(f *factor, first, stride int) {
		if _, isKnown := bounds[f]; !isKnown {
			bounds[f] = f.boundLevels(from, end)
		}
		ranges = append(ranges, Range{first + stride*bounds[f].Start, first + stride*bounds[f].End})
	}
	for _, predictor := range p.predictors {
		if predictor.intercept != noIntercept {
			ranges = append(ranges, Range{predictor.intercept, predictor.intercept + 1})
		}
		for _, c := range predictor.dense {
			ranges = append(ranges, Range{c.first, c.first + 1})
		}
		for _, c := range predictor.indexed {
			add(c.factor, c.first, 1)
		}
	}
	for _, b := range p.bundles {
		add(b.factor, b.first, 4)
	}
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Start, b.Start) })
	var merged []Range
	for _, r := range ranges {
		if last := len(merged) - 1; last >= 0 && r.Start <= merged[last].End+negligibleLength {
			merged[last].End = max(merged[last].End, r.End)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

// boundLevels returns a range that holds the levels of the cells in [from, end). It is narrow if they are sorted.
func (f *factor) boundLevels(from, end int) Range {
	if f.levelCount <= negligibleLength || from == end {
		return Range{0, f.levelCount}
	}
	low, high := f.levels[from], f.levels[from]
	for block := range slices.Chunk(f.levels[from:end], BlockSize) {
		low, high = min(low, slices.Min(block)), max(high, slices.Max(block))
		if 4*int(high-low) > 3*f.levelCount {
			return Range{0, f.levelCount}
		}
	}
	return Range{int(low), int(high) + 1}
}
