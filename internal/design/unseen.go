package design

// UnseenGroups are the levels of a grouping factor that occur in a Frame and not in the fitted rows.
type UnseenGroups struct {
	Labels   [][]string // [unseen level][grouping column]
	RowCount int
}

// collectUnseen lists the levels of g from index fittedCount on.
func (g *grouping) collectUnseen(columns []labelled, fittedCount int) (unseen UnseenGroups) {
	if g.unseen == 0 {
		return unseen
	}
	unseen.Labels = make([][]string, g.unseen)
	for row, code := range g.codes {
		index := int(code) - fittedCount
		if index < 0 {
			continue
		}
		unseen.RowCount++
		if unseen.Labels[index] == nil {
			for _, column := range columns {
				unseen.Labels[index] = append(unseen.Labels[index], column.levels[column.codes[row]])
			}
		}
	}
	return unseen
}
