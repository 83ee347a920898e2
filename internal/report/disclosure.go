package report

import (
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/inputerr"
)

// The page is made to be mailed, so each observed value on it aggregates several rows and several individuals.
const (
	minRows   = 5
	minLevels = 3 // of each private factor, or one less if it has fewer than smallFactorLevels
	// smallFactorLevels is also the number of levels from which a population-level factor may identify individuals.
	smallFactorLevels = 13
)

// A factor partitions the rows into groups. Nothing in the data says whether those are states or persons.
type factor struct {
	name    string
	columns []string
	// isPublic says that ShowGroups has all its columns, so its levels are no individuals.
	isPublic bool
}

// listFactors returns the grouping factors, the series of correlated residuals, and the population-level factors with
// many levels. Those of fewer columns come first.
func (r *report) listFactors() (factors []factor, err error) {
	d, columnSets := r.Structure.Design, [][]string{}
	for _, name := range slices.Sorted(maps.Keys(d.Groupings)) {
		grouping := d.Groupings[name]
		if grouping.Members == nil {
			columnSets = append(columnSets, grouping.Columns)
		}
		columnSets = slices.AppendSeq(columnSets, slices.Chunk(grouping.Members, 1))
	}
	for _, part := range d.Syntax.Parts {
		if a := part.Autocorrelation; a != nil && a.Group != nil {
			columnSets = append(columnSets, r.listDataColumns(a.Group))
		}
	}
	for _, column := range r.listDataColumns(d.Syntax.Predictors(false)) {
		if levels, _ := d.FindLevels(column); len(levels) >= smallFactorLevels {
			columnSets = append(columnSets, []string{column})
		}
	}
	slices.SortStableFunc(columnSets, func(a, b []string) int { return len(a) - len(b) })
	for _, columns := range columnSets {
		if !slices.ContainsFunc(factors, func(f factor) bool { return slices.Equal(f.columns, columns) }) {
			factors = append(factors, factor{strings.Join(columns, ":"), columns, r.arePublic(columns)})
		}
	}
	known := slices.Compact(slices.Sorted(slices.Values(slices.Concat(columnSets...))))
	for _, column := range r.ShowGroups {
		if !slices.Contains(known, column) {
			return nil, inputerr.Errorf("--show-groups: the model has no grouping column %q%s", column, inputerr.Suggest(column, known))
		}
	}
	return factors, nil
}

func (r *report) arePublic(columns []string) bool {
	return !slices.ContainsFunc(columns, func(column string) bool { return !slices.Contains(r.ShowGroups, column) })
}

// A codedFactor has the level of each of some rows.
type codedFactor struct {
	factor
	codes  []int    // per row
	labels []string // per level, in the order of their first rows
}

// codeFactor takes rows of the table.
func (r *report) codeFactor(f factor, rows []int32) (codedFactor, error) {
	labels := make([]string, len(rows))
	for k, name := range f.columns {
		column, err := r.Data.Column(name)
		if err != nil {
			return codedFactor{}, err
		}
		levels, err := column.Labels()
		if err != nil {
			return codedFactor{}, err
		}
		for i, row := range rows {
			if k > 0 {
				labels[i] += ":"
			}
			if code := levels.Codes[row]; code >= 0 {
				labels[i] += levels.Levels[code]
			}
		}
	}
	coded, codes := codedFactor{factor: f, codes: make([]int, len(rows))}, map[string]int{}
	for i, label := range labels {
		if _, exists := codes[label]; !exists {
			codes[label], coded.labels = len(codes), append(coded.labels, label)
		}
		coded.codes[i] = codes[label]
	}
	return coded, nil
}

// splitRows returns those of rows that have each level.
func (f *codedFactor) splitRows(rows []int) [][]int {
	groups := make([][]int, len(f.labels))
	for _, row := range rows {
		groups[f.codes[row]] = append(groups[f.codes[row]], row)
	}
	return groups
}

func (f *codedFactor) countRequiredLevels() int {
	if len(f.labels) < smallFactorLevels {
		return minLevels - 1
	}
	return minLevels
}

// isDisclosable reports whether the page may show an aggregate of some rows.
func (r *replicates) isDisclosable(rows []int) bool {
	for _, f := range r.factors {
		var levels []int
		for i := 0; i < len(rows) && len(levels) < minLevels; i++ {
			if code := f.codes[rows[i]]; !slices.Contains(levels, code) {
				levels = append(levels, code)
			}
		}
		if !f.isPublic && len(levels) < f.countRequiredLevels() {
			return false
		}
	}
	return len(rows) >= minRows
}

// mergeBins joins adjacent bins until isSufficient holds for each. A remainder joins the last result, or is dropped.
func mergeBins[T any](bins [][]T, isSufficient func([]T) bool) (merged [][]T) {
	var pending []T
	for _, bin := range bins {
		if pending = append(pending, bin...); len(bin) > 0 && isSufficient(pending) {
			merged, pending = append(merged, pending), nil
		}
	}
	if last := len(merged) - 1; last >= 0 {
		merged[last] = append(merged[last], pending...)
	}
	return merged
}

// microaggregate replaces each value by the mean of the minRows or more that are adjacent in rank.
func microaggregate(values []float64) []float64 {
	sorted, order, means := slices.Clone(values), make([]int, len(values)), make([]float64, len(values))
	floats.Argsort(sorted, order)
	count := max(1, len(values)/minRows)
	for bin := range count {
		start, end := bin*len(values)/count, (bin+1)*len(values)/count
		mean := floats.Sum(sorted[start:end]) / float64(end-start)
		for _, index := range order[start:end] {
			means[index] = mean
		}
	}
	return means
}

// computeTailMean returns the mean of the minRows highest values, or for a sign of -1 the lowest.
func computeTailMean(values []float64, sign float64) float64 {
	tail := floats.ScaleTo(make([]float64, minRows), sign, values[:minRows])
	slices.Sort(tail)
	for _, x := range values[minRows:] {
		if sign*x > tail[0] {
			tail[0] = sign * x
			slices.Sort(tail)
		}
	}
	return floats.Dot(tail, slices.Repeat([]float64{sign}, minRows)) / minRows
}
