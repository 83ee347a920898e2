package design

import (
	"fmt"
	"slices"

	"gpusample/internal/data2"
	"gpusample/internal/formula"
	"gpusample/internal/partition"
)

// matchMatrixLevels returns the index in a term's matrix of each of a grouping column's levels.
func (c *coder) matchMatrixLevels(f *formula.GaussianTerm, levels []string) ([]int32, error) {
	matrix := c.matrices[f.Matrix]
	if matrix == nil {
		return nil, f.Errorf(`the matrix %s is not given; add %[1]s = "FILE" under [data2] in the model file, or --data2 %[1]s=FILE`, f.Matrix)
	}
	aligned, err := c.alignLabels(labelled{source: f.Factor[0], codes: partition.Singletons(len(levels)).Of, levels: levels}, matrix.Levels)
	if err != nil {
		return nil, err
	}
	indexByLabel, indices := indexOf(matrix.Levels, func(label string) string { return label }), make([]int32, len(levels))
	isMatched := make([]bool, len(matrix.Levels))
	for k, label := range aligned.levels {
		index, isFound := indexByLabel[label]
		if !isFound || isMatched[index] {
			remedy := hint(label, matrix.Levels)
			if f.Kind == formula.CARKind {
				remedy += ". An edge list names a region without neighbours in a row whose second cell is empty"
			}
			return nil, f.Errorf("%s has the level %q, but the matrix %s has no row of that name%s", f.Factor[0], levels[k], f.Matrix, remedy)
		}
		indices[k], isMatched[index] = index, true
	}
	return indices, nil
}

// appendMatrixLevels extends the levels of a grouping column by those that only its terms' matrices have. They are
// part of the joint prior, and can be predicted.
func (c *coder) appendMatrixLevels(column string, levels []string) ([]string, error) {
	for _, part := range c.design.Syntax.Parts {
		for _, f := range part.GaussianTerms {
			if f.Matrix == "" || len(f.Factor) != 1 || f.Factor[0].Text != column {
				continue
			}
			indices, err := c.matchMatrixLevels(&f, levels)
			if err != nil {
				return nil, err
			}
			for index, isMatched := range markRows(indices, len(c.matrices[f.Matrix].Levels)) {
				if !isMatched {
					levels = append(levels, c.matrices[f.Matrix].Levels[index])
				}
			}
		}
	}
	return levels, nil
}

// codeMatrix validates a term's matrix and puts it in the order of the levels. New rows must have only those levels.
func (c *coder) codeMatrix(f *formula.GaussianTerm, g *grouping) (*data2.Matrix, error) {
	switch {
	case len(f.Factor) > 1:
		return nil, f.Errorf("the matrix %s needs one grouping column, not %s; add the combined labels to the data as a column", f.Matrix, g.name)
	case g.unseen > 0:
		label := c.unseen[g.name].Labels[0][0]
		return nil, f.Errorf("%s is %q, which the fit's matrix %s does not have%s", g.columns[0], label, f.Matrix, hint(label, c.design.Groupings[g.name].Labels[0]))
	case !c.learning:
		return nil, nil
	}
	labels := c.design.Groupings[g.name].Labels[0]
	indices, err := c.matchMatrixLevels(f, labels)
	if err != nil {
		return nil, err
	}
	matrix, inverse := c.matrices[f.Matrix], make([]int32, len(indices))
	check := matrix.CheckCovariance
	if f.Kind == formula.CARKind {
		check = matrix.CheckAdjacency
	}
	if err := check(); err != nil {
		return nil, f.Errorf("the matrix %s: %v", f.Matrix, err)
	}
	for level, index := range indices {
		inverse[index] = int32(level)
	}
	return matrix.Permute(labels, inverse), nil
}

// DescribeEmptyLevels passes note a sentence on each factor whose matrix has levels without rows.
func (d *Design) DescribeEmptyLevels(frame *Frame, note func(string)) {
	var factors []string
	for p, part := range d.Parts {
		for i, t := range part.Terms {
			if t.Matrix == nil || slices.Contains(factors, t.Factor) {
				continue
			}
			factors = append(factors, t.Factor)
			usedCount := len(labelled{codes: frame.Parts[p].Terms[i].Level, levels: t.Levels}.usedLevels())
			if usedCount == len(t.Levels) {
				continue
			}
			text := fmt.Sprintf("Levels of %s without rows: %d of %d. Their effects are estimated through the matrix.", t.Factor, len(t.Levels)-usedCount, len(t.Levels))
			if t.Kind == formula.CARKind {
				text += " They stay in the graph, as with drop_unused_levels = FALSE in brms."
			}
			note(text)
		}
	}
}
