package design

import (
	"cmp"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/formula"
)

// The values of Declared.Contrasts and Factor.Contrasts.
const (
	treatment  = "treatment"
	sumToZero  = "sum"
	helmert    = "helmert"
	polynomial = "poly"
)

// maxPolynomialLevels is the limit of R's contr.poly.
const maxPolynomialLevels = 95

// isOrdered reports whether e is an ordered factor, by the formula, by declaration or in the data file.
func (c *coder) isOrdered(e *formula.Expr) bool {
	for e = e.Bare(); makesFactor(e); e = e.Arg("x").Bare() {
		if flag := e.Arg("ordered"); flag != nil {
			return flag.Value == 1
		}
		if e.Calls("ordered") || e.Calls("as.ordered") {
			return true
		}
	}
	name := sourceColumn(e)
	if ordered := c.declared[name].Ordered; ordered || name == "" {
		return ordered
	}
	column, err := c.column(e) // an error is reported when the labels are read
	return err == nil && column.IsOrdered()
}

// chooseContrasts returns the contrasts of C(), or else the declared ones, or else R's default. A reference level implies treatment contrasts.
func (c *coder) chooseContrasts(e *formula.Expr, levelCount int) (string, error) {
	hasReference := len(c.listReferences(e)) > 0
	contrasts := treatment
	if c.isOrdered(e) && !hasReference {
		contrasts = polynomial
	}
	if call := e.Bare(); call.Calls("C") && call.Arg("contr") != nil {
		if size := call.Arg("contr").Args; len(size) > 0 && size[0].Value != float64(levelCount) {
			return "", e.Errorf("%s is for %s levels, but %s has %d; leave out the number", call.Arg("contr"), size[0], call.Arg("x"), levelCount)
		}
	}
	switch contrasts = cmp.Or(e.Bare().GetContrasts(), c.declared[sourceColumn(e)].Contrasts, contrasts); {
	case contrasts != polynomial:
	case hasReference:
		return "", e.Errorf("%s has polynomial contrasts, which have no reference level; remove the reference, or set contrasts = %q", e, treatment)
	case levelCount > maxPolynomialLevels:
		return "", e.Errorf("%s has %d ordered levels, over the limit of %d for polynomial contrasts; set contrasts = %q under [columns.%s], or use a group term",
			e, levelCount, maxPolynomialLevels, treatment, sourceColumn(e))
	}
	return contrasts, nil
}

// computePolynomialContrasts returns the orthonormal polynomials of degree 1 to levelCount - 1 in equally spaced
// scores, as [degree - 1][level]. It orthogonalizes against all lower degrees, as a three-term recurrence is unstable here.
func computePolynomialContrasts(levelCount int) [][]float64 {
	basis := make([][]float64, 0, levelCount)
	next := slices.Repeat([]float64{1}, levelCount)
	for range levelCount {
		for _, lower := range basis {
			floats.AddScaled(next, -floats.Dot(next, lower), lower)
		}
		floats.Scale(1/floats.Norm(next, 2), next)
		basis, next = append(basis, next), slices.Clone(next)
		for level := range next {
			next[level] *= float64(level) - float64(levelCount-1)/2
		}
	}
	return basis[1:]
}

// namePolynomialContrasts returns R's suffixes: .L, .Q, .C, ^4 and so on.
func namePolynomialContrasts(count int) []string {
	suffixes := []string{".L", ".Q", ".C"}
	for degree := 4; degree <= count; degree++ {
		suffixes = append(suffixes, "^"+strconv.Itoa(degree))
	}
	return suffixes[:count]
}
