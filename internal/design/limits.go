package design

import (
	"gpusample/internal/formula"
	"gpusample/internal/table"
)

// The limits on a design, all far above real use.
const (
	maxColumns      = 2_000_000       // of all design matrices together
	maxGroupColumns = 200             // of one group term
	maxLevels       = table.MaxLabels // of one factor, also one that is computed or combined
	maxCategories   = 1_000           // of the response
	maxValues       = 1_000_000_000   // computed for all rows and columns together: 8 GB
	maxValuesPerRow = 20              // applies where it allows more
)

// size counts what a design has reserved. It uses floats because products of widths overflow.
type size struct{ columns, values float64 }

// reserve counts columns of a design matrix, and vectors of one value per row, before they are made.
func (c *coder) reserve(at formula.Pos, columns, vectors float64) error {
	c.size.columns += columns
	c.size.values += vectors * float64(len(c.rows))
	valueLimit := max(maxValues, maxValuesPerRow*len(c.rows))
	switch {
	case c.size.columns > maxColumns:
		return at.Errorf("this term takes the model to %.3g coefficients, over the limit of %d; use a group term such as (1 | g) for a large factor",
			c.size.columns, maxColumns)
	case c.size.values > float64(valueLimit):
		return at.Errorf("this term takes the design for %d rows to %.3g GB, over the limit of %d GB; use fewer computed columns, or treatment contrasts for a large factor",
			len(c.rows), c.size.values*8/1e9, valueLimit*8/1_000_000_000)
	}
	return nil
}

func (c *coder) reserveVariables(expressions []*formula.Expr) error {
	for _, e := range expressions {
		if e.Kind == formula.Name {
			continue
		}
		if err := c.reserve(e.Pos, 0, float64(degree(e.Bare()))); err != nil {
			return err
		}
	}
	return nil
}

func tooManyLevels(at formula.Pos, name string, levels int) error {
	return at.Errorf("%s has %d distinct values, over the limit of %d; merge some", name, levels, maxLevels)
}
