package report

import (
	"math"
	"slices"

	"gpusample/internal/design"
)

// newRowFilter returns a function that reports whether a row's likelihood depends on a linear predictor.
func (r *report) newRowFilter(predictor int) func(row int) bool {
	p := &r.Structure.Predictors[predictor]
	response, coded := &r.Structure.Responses[p.Response], &r.LikelihoodRows.Responses[p.Response]
	var counts []float64
	if len(coded.Y) > 1 && p.Parameter.Name == "mu" {
		counts = coded.Y[predictor-response.First+1] // the reference category has no predictor
	}
	return func(row int) bool {
		return isNonzero(coded.Weights, row) && isNonzero(coded.Subset, row) && isNonzero(coded.Trials, row) && (counts == nil || !math.IsNaN(counts[row]))
	}
}

// isNonzero takes an absent column for ones.
func isNonzero(column []float64, row int) bool { return column == nil || column[row] != 0 }

// listInformedLevels returns the levels whose effect enters some row's likelihood. The others follow their prior, and
// their ranks would be Monte Carlo error.
func (r *report) listInformedLevels(t term) []int {
	rows, isCounted := r.Structure.GetPartRows(t.Predictor, r.Rows).Terms[t.Term], r.newRowFilter(t.Predictor)
	isInformed := make([]bool, len(t.Design.Levels))
	for _, member := range append([]design.TermRows{rows}, rows.Members...) {
		var values []float64
		if member.Columns != nil {
			values = member.Columns[t.Column]
		}
		for row, level := range member.Level {
			if isNonzero(values, row) && isCounted(row) {
				isInformed[level] = true
			}
		}
	}
	return slices.DeleteFunc(listIndices(len(isInformed)), func(level int) bool { return !isInformed[level] })
}

// findUninformedCoefficients marks the variables of the factors' levels that enter no row's likelihood.
func (r *report) findUninformedCoefficients() map[int]bool {
	isUninformed := map[int]bool{}
	for p, predictor := range r.Structure.Predictors {
		if len(predictor.Variables.Columns) == 0 {
			continue
		}
		isCounted := r.newRowFilter(p)
		for _, dummies := range r.Structure.GetPartRows(p, r.Rows).Dummies {
			isInformed := make([]bool, len(dummies.Columns)+1)
			for row, which := range dummies.Which {
				isInformed[which] = isInformed[which] || isNonzero(dummies.Values, row) && isCounted(row)
			}
			for k, column := range dummies.Columns {
				isUninformed[predictor.Variables.Columns[column]] = !isInformed[k]
			}
		}
	}
	return isUninformed
}

func describeUninformed(levelCount int) string {
	if levelCount == 0 {
		return ""
	}
	return Sprintf("Levels without data are left out: %d.", levelCount)
}
