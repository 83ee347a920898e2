package likelihood

import "slices"

// A Predictor is one copy of a design, with the indices of its coefficients in the coefficient vector.
type Predictor struct {
	*Design
	First       int   // that of the intercept, if there is one
	FirstDense  int   // the other dense columns follow
	FirstLevels []int // per indexed term; its other levels follow
	End         int
}

// FindIndexed returns the indexed term whose first coefficient has the given index.
func (p *Predictor) FindIndexed(first int) *Indexed {
	return &p.Indexed[slices.Index(p.FirstLevels, first)]
}

// IsDense reports whether the coefficient with the given index is that of a dense column.
func (p *Predictor) IsDense(index int) bool {
	return index >= p.FirstDense && index < p.FirstDense+len(p.Dense)
}

// LayOut lists the linear predictors of the designs. It is the one definition of the coefficient vector's layout.
func LayOut(designs []Design) []Predictor {
	var predictors []Predictor
	next := 0
	for i := range designs {
		d := &designs[i]
		for range d.Copies {
			p := Predictor{Design: d, First: next}
			if d.Intercept {
				next++
			}
			p.FirstDense, next = next, next+len(d.Dense)
			for k, term := range d.Indexed {
				if term.AliasOffset > 0 {
					p.FirstLevels = append(p.FirstLevels, p.FirstLevels[k-term.AliasOffset])
				} else {
					p.FirstLevels, next = append(p.FirstLevels, next), next+term.Levels
				}
			}
			p.End = next
			predictors = append(predictors, p)
		}
	}
	return predictors
}
