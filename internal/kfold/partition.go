package kfold

import (
	"cmp"
	"slices"

	"gpusample/internal/inputerr"
	"gpusample/internal/stream"
)

// DefaultFolds is the number of folds, unless there are fewer rows or groups.
const DefaultFolds = 10

// A foldPartition assigns the fitted rows to folds.
type foldPartition struct {
	foldCount int
	// A unit is what is held out whole: a group, or else a row.
	unitCount int
	unitOfRow []int32
	foldOfRow []int32 // from 1
}

// newPartition deals the units to the folds in a random order, so that the folds' numbers of units differ by at most 1.
// groups has a label for each fitted row, or is nil. The order depends on the labels and not on the order of the levels.
func newPartition(rowCount int, groups []string, foldCount int, seed uint64) (*foldPartition, error) {
	p := &foldPartition{unitOfRow: make([]int32, rowCount), foldOfRow: make([]int32, rowCount)}
	root := stream.HashLabels("kfold").Combine(seed)
	var keys []stream.Key // per unit
	unitOfLabel := map[string]int32{}
	for row := range rowCount {
		if groups == nil {
			p.unitOfRow[row], keys = int32(row), append(keys, root.Combine(uint64(row)))
			continue
		}
		if _, isKnown := unitOfLabel[groups[row]]; !isKnown {
			unitOfLabel[groups[row]], keys = int32(len(keys)), append(keys, root.Combine(uint64(stream.HashLabels(groups[row]))))
		}
		p.unitOfRow[row] = unitOfLabel[groups[row]]
	}
	p.unitCount, p.foldCount = len(keys), cmp.Or(foldCount, min(DefaultFolds, len(keys)))
	unitName := "groups"
	if groups == nil {
		unitName = "rows"
	}
	if p.unitCount < 2 {
		return nil, inputerr.Errorf("cross-validation needs at least 2 %s, and the fit has %d", unitName, p.unitCount)
	} else if p.foldCount < 2 || p.foldCount > p.unitCount {
		return nil, inputerr.Errorf("--folds is %d, and must be from 2 to %d, the number of %s", p.foldCount, p.unitCount, unitName)
	}
	sortedKeys := slices.Sorted(slices.Values(keys))
	for row, unit := range p.unitOfRow {
		rank, _ := slices.BinarySearch(sortedKeys, keys[unit])
		p.foldOfRow[row] = int32(rank%p.foldCount) + 1
	}
	return p, nil
}

// listRows returns the rows of a fold in ascending order.
func (p *foldPartition) listRows(fold int) (rows []int32) {
	for row, rowFold := range p.foldOfRow {
		if int(rowFold) == fold {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

func (p *foldPartition) computeDigest() (digest stream.Key) {
	for _, fold := range p.foldOfRow {
		digest = digest.Combine(uint64(fold))
	}
	return digest
}
