package model

import (
	"gpusample/internal/design"
	"gpusample/likelihood"
)

// appendMemberBlocks appends to d an alias of each block of a multiple-membership term, for each member after the
// first. termBlocks has the index in d.Indexed of each term's blocks.
func appendMemberBlocks(d *likelihood.Design, terms []design.TermRows, termBlocks [][]int) {
	for t, rows := range terms {
		for _, member := range rows.Members {
			for column, block := range termBlocks[t] {
				d.Indexed = append(d.Indexed, likelihood.Indexed{
					Levels: d.Indexed[block].Levels, Level: member.Level, Value: member.Columns[column], AliasOffset: len(d.Indexed) - block,
				})
			}
		}
	}
}
