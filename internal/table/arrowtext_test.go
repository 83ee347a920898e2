package table

import (
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func TestArrowStringsShareLevelsAcrossBatches(t *testing.T) {
	var parts []arrow.Array
	for _, cells := range [][]string{{"south", "", "east"}, {}, {"east", "north", "south"}} {
		builder := array.NewLargeStringBuilder(memory.NewGoAllocator())
		for _, cell := range cells {
			if cell == "" {
				builder.AppendNull()
			} else {
				builder.Append(cell)
			}
		}
		parts = append(parts, builder.NewArray())
	}
	labels, err := fromArrow(arrow.BinaryTypes.LargeString, parts, 6, columnRules{}).Labels()
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(labels.Levels, []string{"east", "north", "south"}) || !slices.Equal(labels.Codes, []int32{2, -1, 0, 0, 1, 2}) {
		t.Errorf("the levels are %q and the codes %v", labels.Levels, labels.Codes)
	}
}
