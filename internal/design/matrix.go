package design

import (
	"slices"

	"gpusample/internal/formula"
	"gpusample/internal/partition"
	"gpusample/internal/table"
	"gpusample/internal/vec"
)

// A variable is a column or an expression of a term: numbers, or a factor.
type variable struct {
	name    string
	columns [][]float64 // nil for a factor
	Factor
	codes []int32

	polynomials [][]float64 // of polynomial contrasts, as [degree - 1][level]
}

func (c *coder) variable(e *formula.Expr) (*variable, error) {
	if v := c.variables[e]; v != nil {
		return v, nil
	}
	v := &variable{name: plain(e)}
	c.variables[e] = v
	if call, _ := e.AsParameterCall(); call != nil { // its value is a factor of the Product
		v.columns = [][]float64{slices.Repeat([]float64{1}, len(c.rows))}
		return v, nil
	}
	isFactor, err := c.isFactor(e)
	switch {
	case err != nil:
	case isFactor:
		err = c.codeFactor(e, v)
	case e.Bare().Calls("poly"):
		v.columns, err = c.poly(e.Bare())
	case e.Bare().IsRegressionSpline():
		v.columns, err = c.codeRegressionSpline(e.Bare())
	default:
		v.columns = make([][]float64, 1)
		v.columns[0], err = c.numbers(e)
	}
	return v, err
}

func (c *coder) isFactor(e *formula.Expr) (bool, error) {
	if !c.learning {
		_, learnt := c.design.getFactors(c.responseIndex)[e.String()]
		return learnt, nil
	}
	if _, declared := c.declared[sourceColumn(e)]; declared {
		return true, nil
	}
	kind, err := c.kindOf(e)
	if err == nil && kind == table.Date {
		err = e.Errorf("%s holds dates; write as.numeric(%[1]s) for a slope per day, rw(%[1]s) for a random walk, or factor(%[1]s)", e)
	}
	return kind != table.Number, err
}

func (c *coder) codeFactor(e *formula.Expr, v *variable) error {
	labels, err := c.labels(e)
	if err != nil {
		return err
	}
	v.Factor, err = remember(c, c.design.getFactors(c.responseIndex), e, func() (Factor, error) {
		levels, err := c.learnLevels(labels)
		if err != nil {
			return Factor{}, err
		}
		if len(levels) < 2 {
			return Factor{}, e.Errorf("%s has only the level %q in the complete rows; remove the term, or list its levels under [columns.NAME] in the model file", e, levels[0])
		}
		contrasts, err := c.chooseContrasts(e, len(levels))
		return Factor{levels, contrasts}, err
	})
	if err != nil {
		return err
	}
	if len(v.Levels) < 2 || v.Contrasts == polynomial && len(v.Levels) > maxPolynomialLevels {
		return damaged(e.String())
	}
	if v.Contrasts == polynomial {
		v.polynomials = computePolynomialContrasts(len(v.Levels))
	}
	v.codes, err = c.recodeKnown(labels, v.Levels)
	return err
}

// A coding is a variable as one term uses it.
type coding struct {
	*variable
	contrasts bool // a factor has one column less than levels
}

func (v coding) width() int {
	switch {
	case v.columns != nil:
		return len(v.columns)
	case v.contrasts:
		return len(v.Levels) - 1
	}
	return len(v.Levels)
}

// indexed reports whether the columns are indicators, of which a row has at most one.
func (v coding) indexed() bool {
	return v.columns == nil && (!v.contrasts || v.Contrasts != sumToZero && v.Contrasts != helmert && v.Contrasts != polynomial)
}

// suffixes tell the columns apart in their names.
func (v coding) suffixes() []string {
	switch {
	case v.indexed():
		return v.Levels[len(v.Levels)-v.width():]
	case v.polynomials != nil:
		return namePolynomialContrasts(v.width())
	case len(v.columns) == 1:
		return []string{""}
	}
	return numbered(v.width())
}

// column returns column k of a coding that is not indexed.
func (v coding) column(k int) []float64 {
	if v.columns != nil {
		return v.columns[k]
	}
	if v.polynomials != nil {
		return partition.Pick(v.polynomials[k], v.codes)
	}
	contrast := make([]float64, len(v.Levels))
	if v.Contrasts == helmert {
		vec.Fill(contrast[:k+1], -1)
		contrast[k+1] = float64(k + 1)
	} else {
		contrast[k], contrast[len(v.Levels)-1] = 1, -1
	}
	return partition.Pick(contrast, v.codes)
}

// A term has a column for each combination of its codings' columns, the first varying fastest.
// With no codings it is an uncentred intercept.
type term struct {
	formula.Pos
	codings []coding
}

func (t term) names() []string {
	names := []string{interceptName}
	for i, v := range t.codings {
		longer := make([]string, 0, len(names)*v.width())
		for _, suffix := range v.suffixes() {
			for _, name := range names {
				if i == 0 {
					longer = append(longer, v.name+suffix)
				} else {
					longer = append(longer, name+":"+v.name+suffix)
				}
			}
		}
		names = longer
	}
	return names
}

// size returns the term's number of columns, and of the vectors that fill makes for them.
func (t term) size() (columns, vectors float64) {
	columns, vectors = 1, 1
	for _, v := range t.codings {
		columns *= float64(v.width())
		if !v.indexed() {
			vectors *= float64(v.width())
		}
	}
	if len(t.codings) == 1 && t.codings[0].columns != nil {
		vectors = 0
	}
	return columns, vectors
}

// layOut decides how each term is coded, and reserves the room for it.
func (c *coder) layOut(effects formula.Effects) ([]term, error) {
	// Without an intercept, the first factor keeps all its levels.
	spanned := effects.Intercept || effects.Uncentred || effects.DisablesCellMeans
	terms := make([]term, len(effects.Terms))
	for i, variables := range effects.Terms {
		t := term{Line: 1, Column: 1}
		for _, written := range variables {
			v, err := c.variable(written.Expr)
			if err != nil {
				return nil, err
			}
			contrasts := written.Contrasts
			if v.columns == nil && !spanned {
				contrasts, spanned = false, true
			}
			t.Pos, t.codings = written.Pos, append(t.codings, coding{v, contrasts})
		}
		columns, vectors := t.size()
		if err := c.reserve(t.Pos, columns, vectors); err != nil {
			return nil, err
		}
		terms[i] = t
	}
	return terms, nil
}

// fill makes the columns of terms.
func (c *coder) fill(terms []term) (dense []Dense, dummies []Dummies) {
	first := 0
	for _, t := range terms {
		products := []Dense{{Column: first}} // of the codings that are not indexed; nil Values are ones
		indicators := Dummies{Columns: []int{0}}
		stride := 1
		for _, v := range t.codings {
			if v.indexed() {
				indicators = indicators.cross(v, stride)
			} else {
				products = multiply(products, v, stride)
			}
			stride *= v.width()
		}
		first += stride
		for _, product := range products {
			switch {
			case slices.ContainsFunc(t.codings, coding.indexed):
				columns := make([]int, len(indicators.Columns))
				for k, column := range indicators.Columns {
					columns[k] = product.Column + column
				}
				dummies = append(dummies, Dummies{Columns: columns, Which: indicators.Which, Values: product.Values})
			case len(t.codings) == 0:
				dense = append(dense, Dense{product.Column, slices.Repeat([]float64{1}, len(c.rows))})
			default:
				dense = append(dense, product)
			}
		}
	}
	return dense, dummies
}

// multiply returns the products of each of products with each column of v.
func multiply(products []Dense, v coding, stride int) []Dense {
	var wider []Dense
	for k := range v.width() {
		column := v.column(k)
		for _, product := range products {
			values := column
			if product.Values != nil {
				values = zip(product.Values, column, formula.Arithmetic["*"])
			}
			wider = append(wider, Dense{product.Column + k*stride, values})
		}
	}
	return wider
}

// cross returns the products of d's indicators with v's. A nil Which stands for a column of ones.
func (d Dummies) cross(v coding, stride int) Dummies {
	wider := Dummies{Columns: make([]int, 0, len(d.Columns)*v.width()), Which: v.codes}
	for k := range v.width() {
		for _, column := range d.Columns {
			wider.Columns = append(wider.Columns, column+k*stride)
		}
	}
	if d.Which == nil && !v.contrasts {
		return wider
	}
	width, skipped := int32(len(d.Columns)), int32(len(v.Levels)-v.width())
	wider.Which = make([]int32, len(v.codes))
	for i, code := range v.codes {
		var which int32
		if d.Which != nil {
			which = d.Which[i]
		}
		if which == width || code < skipped {
			wider.Which[i] = int32(len(wider.Columns))
		} else {
			wider.Which[i] = which + (code-skipped)*width
		}
	}
	return wider
}
