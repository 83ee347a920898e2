package design

import (
	"encoding/binary"
	"slices"
	"strings"

	"gpusample/internal/formula"
	"gpusample/internal/partition"
)

// A grouping is a grouping factor in the rows in use.
type grouping struct {
	name    string
	columns []string
	levels  []string // as in variable names
	codes   []int32
	unseen  int
}

// expand returns the columns of terms in full.
func (c *coder) expand(terms []term, width int) [][]float64 {
	columns := make([][]float64, width)
	dense, dummies := c.fill(terms)
	for _, d := range dense {
		columns[d.Column] = d.Values
	}
	for _, d := range dummies {
		for _, column := range d.Columns {
			columns[column] = make([]float64, len(c.rows))
		}
		for i, which := range d.Which {
			switch {
			case int(which) == len(d.Columns):
			case d.Values == nil:
				columns[d.Columns[which]][i] = 1
			default:
				columns[d.Columns[which]][i] = d.Values[i]
			}
		}
	}
	return columns
}

// grouping codes a grouping factor, once for all terms.
func (c *coder) grouping(factor []*formula.Expr) (*grouping, error) {
	g := &grouping{}
	for _, column := range factor {
		g.columns = append(g.columns, column.Text)
	}
	g.name = coefficientName(strings.Join(g.columns, ":"))
	if coded := c.groupings[g.name]; coded != nil {
		if !slices.Equal(coded.columns, g.columns) {
			return nil, factor[0].Errorf("the grouping factors %s and %s would both be named %s; rename a column", list(coded.columns), list(g.columns), g.name)
		}
		return coded, nil
	}
	c.groupings[g.name] = g
	if err := c.reserve(factor[0].Pos, 0, indicator(len(factor) > 1)); err != nil {
		return nil, err
	}
	saved := c.design.Groupings[g.name]
	if !c.learning && (len(saved.Labels) != len(factor) ||
		slices.ContainsFunc(saved.Labels, func(labels []string) bool { return len(labels) != len(saved.Labels[0]) })) {
		return nil, damaged(g.name)
	}
	columns := make([]labelled, len(factor))
	for j, name := range factor {
		var known []string
		if !c.learning {
			if known = saved.Labels[j]; len(factor) > 1 {
				known = slices.Compact(slices.Sorted(slices.Values(known)))
			}
		}
		var err error
		if columns[j], err = c.groupingColumn(name, known); err != nil {
			return nil, err
		}
	}
	codes, present := columns[0].codes, [][]string{columns[0].levels}
	if len(factor) > 1 {
		codes, present = combine(columns)
	}
	if c.learning {
		if len(present[0]) > maxLevels {
			return nil, tooManyLevels(factor[0].Pos, g.name, len(present[0]))
		}
		saved = Grouping{Columns: g.columns, Labels: present}
		if len(factor) > 1 {
			saved.Labels = sortCombinations(present)
		}
		c.design.Groupings[g.name] = saved
	}
	g.codes, g.unseen = codes, len(present[0])-len(saved.Labels[0])
	if len(factor) > 1 {
		g.codes, g.unseen = matchCombinations(codes, present, saved.Labels)
	}
	c.unseen[g.name] = g.collectUnseen(columns, len(saved.Labels[0]))
	return g, g.nameLevels(factor[0].Pos, saved.Labels)
}

// groupingColumn codes a column by its known levels, and then by those that are unseen.
func (c *coder) groupingColumn(name *formula.Expr, known []string) (labelled, error) {
	l, err := c.labels(name)
	if err != nil {
		return l, err
	}
	if !c.learning {
		if l, err = c.alignLabels(l, known); err != nil {
			return l, err
		}
		codes, unseen, err := c.recode(l, known)
		return labelled{codes: codes, levels: slices.Concat(known, unseen)}, err
	}
	if known, err = c.learnLevels(l); err != nil {
		return l, err
	}
	codes, err := c.recodeKnown(l, known)
	if err == nil {
		known, err = c.appendMatrixLevels(name.Text, known)
	}
	return labelled{codes: codes, levels: known}, err
}

// combine numbers the combinations of labels that occur, and returns them as [column][combination].
func combine(columns []labelled) (codes []int32, labels [][]string) {
	var keys partition.Columns
	for _, column := range columns {
		keys.Levels = append(keys.Levels, column.codes)
	}
	combinations := partition.Group(len(columns[0].codes), keys)
	if codes = combinations.Of; codes == nil {
		codes = make([]int32, combinations.Rows)
	}
	for _, column := range columns {
		labels = append(labels, partition.Pick(column.levels, partition.Pick(column.codes, combinations.First)))
	}
	return codes, labels
}

// joinLabels spells each combination as brms does.
func joinLabels(labels [][]string) []string {
	joined := slices.Clone(labels[0])
	for _, column := range labels[1:] {
		for k, label := range column {
			joined[k] += "_" + label
		}
	}
	return joined
}

// sortCombinations orders them as brms does: as text, even where the columns hold numbers.
func sortCombinations(labels [][]string) [][]string {
	joined := joinLabels(labels)
	order := make([]int32, len(joined))
	for k := range order {
		order[k] = int32(k)
	}
	slices.SortFunc(order, func(a, b int32) int { return strings.Compare(joined[a], joined[b]) })
	sorted := make([][]string, len(labels))
	for j := range labels {
		sorted[j] = partition.Pick(labels[j], order)
	}
	return sorted
}

// matchCombinations turns codes for the present combinations into indices of the known ones.
func matchCombinations(codes []int32, present, known [][]string) (matched []int32, unseen int) {
	key := func(labels [][]string, k int) string {
		var b []byte
		for _, column := range labels {
			b = append(binary.AppendUvarint(b, uint64(len(column[k]))), column[k]...)
		}
		return string(b)
	}
	index := make(map[string]int32, len(known[0]))
	for k := range known[0] {
		index[key(known, k)] = int32(k)
	}
	newCodes := make([]int32, len(present[0]))
	for k := range newCodes {
		code, found := index[key(present, k)]
		if !found {
			code = int32(len(known[0]) + unseen)
			unseen++
		}
		newCodes[k] = code
	}
	return partition.Pick(newCodes, codes), unseen
}

func (g *grouping) nameLevels(at formula.Pos, labels [][]string) error {
	g.levels = joinLabels(labels)
	for k, level := range g.levels {
		g.levels[k] = levelName(level)
	}
	if slices.Equal(g.levels, labels[0]) {
		return nil
	}
	spell := func(k int) string {
		var combination []string
		for _, column := range labels {
			combination = append(combination, column[k])
		}
		return "(" + list(combination) + ")"
	}
	owners := make(map[string]int, len(g.levels))
	for k, level := range g.levels {
		if other, taken := owners[level]; taken {
			return at.Errorf("the levels %s and %s of %s would both be named %s; rename one in the data", spell(other), spell(k), g.name, level)
		}
		owners[level] = k
	}
	return nil
}
