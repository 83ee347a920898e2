package model

import (
	"gpusample/internal/design"
	"gpusample/internal/term"
	"gpusample/likelihood"
)

// A Layout arranges the inputs of some rows for a backend, and gives the index of each coefficient.
//
// A population factor has one coefficient more than it has columns, for its reference level, which stays 0.
// The columns of terms with a dense basis follow the dense population columns.
// An ordinal mean has an intercept, which moves all thresholds together.
type Layout struct {
	Designs []likelihood.Design
	// Coefficients holds the indices of each predictor. A term that the rows omit has -1.
	Coefficients []Indices
	Size         int // of the coefficient vector
}

// A partLocator finds a part's coefficients in one copy of its design.
type partLocator func(p likelihood.Predictor) Indices

// NewLayout lays out a frame, which may have been coded without its groups. Each of shiftedPredictors ends in a
// further coefficient for each row.
func (s *Structure) NewLayout(frame *design.Frame, shiftedPredictors ...int) *Layout {
	l := &Layout{}
	locators := make([]partLocator, len(s.Predictors))
	for p, predictor := range s.Predictors {
		switch {
		case predictor.Factor.Kind != NoFactor:
			locators[p] = l.addFactorDesign(s, p, frame)
		case p > 0 && predictor.Part == s.Predictors[p-1].Part && predictor.Parameter.Name == s.Predictors[p-1].Parameter.Name:
			l.Designs[len(l.Designs)-1].Copies++
			locators[p] = locators[p-1]
		case predictor.Threshold > 0:
			locators[p] = l.addThresholdDesign(s, &predictor, frame)
		case predictor.Part < 0:
			locators[p] = l.addPart(&design.Part{Intercept: true}, &design.PartRows{})
		default:
			locators[p] = l.addPart(s.getPart(p), &frame.Parts[predictor.Part])
		}
	}
	l.appendShiftBlocks(shiftedPredictors, len(frame.Rows))
	for p, predictor := range likelihood.LayOut(l.Designs) {
		l.Coefficients, l.Size = append(l.Coefficients, locators[p](predictor)), predictor.End
	}
	l.Size += s.CountProcessParameters()
	return l
}

func (l *Layout) addPart(part *design.Part, rows *design.PartRows) partLocator {
	d := likelihood.Design{Copies: 1, Offset: rows.Offset, Intercept: part.Intercept}
	var denseColumns []int    // per dense column, its index in part.Columns
	var factorColumns [][]int // likewise per level of the first indexed terms
	for _, dense := range rows.Dense {
		d.Dense, denseColumns = append(d.Dense, dense.Values), append(denseColumns, dense.Column)
	}
	for _, dummies := range rows.Dummies {
		if len(dummies.Columns) == 1 { // a multiplication is cheaper than a look-up
			d.Dense, denseColumns = append(d.Dense, expandSingleDummy(dummies)), append(denseColumns, dummies.Columns[0])
		} else if len(dummies.Columns) > 1 {
			d.Indexed = append(d.Indexed, likelihood.Indexed{Levels: len(dummies.Columns) + 1, Level: dummies.Which, Value: dummies.Values})
			factorColumns = append(factorColumns, dummies.Columns)
		}
	}
	termBlocks := make([][]int, len(part.Terms)) // [term][column]: the index in d.Indexed, or -1
	basisOffsets := map[int]int{}                // per term with a dense basis: its first column in d.Dense
	for t := range part.Terms {
		if part.Terms[t].BasisSize > 0 {
			basisOffsets[t], d.Dense = len(d.Dense), append(d.Dense, rows.Terms[t].Columns...)
			continue
		}
		for _, block := range term.BuildDesign(&part.Terms[t], &rows.Terms[t]) {
			if block.Level == nil {
				termBlocks[t] = append(termBlocks[t], -1)
			} else {
				termBlocks[t], d.Indexed = append(termBlocks[t], len(d.Indexed)), append(d.Indexed, block)
			}
		}
	}
	appendMemberBlocks(&d, rows.Terms, termBlocks)
	l.Designs = append(l.Designs, d)

	return func(p likelihood.Predictor) Indices {
		x := Indices{Intercept: -1, Columns: make([]int, len(part.Columns)), Terms: make([][]int, len(termBlocks))}
		if p.Intercept {
			x.Intercept = p.First
		}
		for k, column := range denseColumns {
			x.Columns[column] = p.FirstDense + k
		}
		for k, columns := range factorColumns {
			for level, column := range columns {
				x.Columns[column] = p.FirstLevels[k] + level
			}
		}
		for t, blocks := range termBlocks {
			for _, block := range blocks {
				first := -1
				if block >= 0 {
					first = p.FirstLevels[block]
				}
				x.Terms[t] = append(x.Terms[t], first)
			}
		}
		for t, offset := range basisOffsets {
			x.Terms[t] = []int{p.FirstDense + offset}
		}
		return x
	}
}

// GetFirstEffect returns the index of a member's first coefficient, or -1 if the rows omit its term.
func (l *Layout) GetFirstEffect(m term.Member) int {
	return l.Coefficients[m.Predictor].GetFirstEffect(m)
}

func expandSingleDummy(d design.Dummies) []float64 {
	values := make([]float64, len(d.Which))
	for row, which := range d.Which {
		if which == 0 {
			if values[row] = 1; d.Values != nil {
				values[row] = d.Values[row]
			}
		}
	}
	return values
}
