package table

import (
	"github.com/apache/arrow-go/v18/arrow"

	"gpusample/internal/hugepage"
	"gpusample/internal/parallel"
)

// fromArrowStrings encodes the parts on all cores, and then merges their levels in order of appearance.
func fromArrowStrings(parts []arrow.Array, rows int, rules columnRules) *Column {
	codes, starts := hugepage.Make[int32](rows), computePartStarts(parts, rows)
	dictionaries := make([]dictionary, len(parts))
	parallel.For(len(parts), func(_, k int) {
		part, partCodes := parts[k], codes[starts[k]:starts[k+1]]
		text, hasNulls := part.(interface{ Value(int) string }), part.NullN() > 0
		for row := range partCodes {
			if partCodes[row] = -1; !hasNulls || part.IsValid(row) {
				partCodes[row] = dictionaries[k].code(text.Value(row))
			}
		}
	})
	var merged dictionary
	for k := range parts {
		mergedCodes := make([]int32, dictionaries[k].len())
		for code := range mergedCodes {
			mergedCodes[code] = merged.code(dictionaries[k].cell(code))
		}
		dictionaries[k] = dictionary{}
		for row := starts[k]; row < starts[k+1]; row++ {
			if codes[row] >= 0 {
				codes[row] = mergedCodes[codes[row]]
			}
		}
	}
	return fromEncodedText(codes, merged.cells(), rules)
}
