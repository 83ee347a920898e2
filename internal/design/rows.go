package design

import (
	"math"
	"slices"
	"sync"

	"gpusample/family"
	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
	"gpusample/internal/partition"
	"gpusample/internal/table"
)

// A column remembers the readings of a table's column, as each takes a pass over all rows.
type column struct {
	*table.Column
	kind    func() (table.Kind, error)
	numbers func() ([]float64, error)
	labels  func() (*table.Labels, error)
}

func (c *coder) column(name *formula.Expr) (*column, error) {
	if found := c.columns[name.Text]; found != nil {
		return found, nil
	}
	if !c.table.Has(name.Text) {
		return nil, name.Errorf("%s has no column %q%s", c.table.Name(), name.Text, c.table.AdviseMissing(name.Text))
	}
	loaded, err := c.table.Column(name.Text)
	if err == nil {
		loaded, err = c.alignZone(loaded)
	}
	if err != nil {
		return nil, err
	}
	found := &column{loaded, sync.OnceValues(loaded.Kind), sync.OnceValues(loaded.Numbers), sync.OnceValues(loaded.Labels)}
	c.columns[name.Text] = found
	return found, nil
}

// selectRows sets c.rows to the rows that have a value in every column in use. A multinomial's counts may
// be empty, as long as the row has some.
func (c *coder) selectRows(left leftSide, predictors []*formula.Expr) error {
	var counts []*formula.Expr
	required := left.listRequired()
	for _, value := range left.values {
		if c.kind == family.Counts && value.Kind == formula.Name {
			counts = append(counts, value)
		} else {
			required = append(required, value)
		}
	}
	gaps := make([]uint16, c.table.Rows()) // per row, how many counts are empty
	for _, name := range counts {
		if err := c.eachMissing(name, func(row int) { gaps[row]++ }); err != nil {
			return err
		}
	}
	const incomplete = math.MaxUint16
	limit := uint16(incomplete)
	if len(counts) > 0 && len(counts) == len(left.values) && !left.optional {
		limit = uint16(len(counts))
	}
	seen, emptiest, most := map[string]bool{}, "", 0
	for _, e := range slices.DeleteFunc(append(required, predictors...), c.isImputed) {
		for _, name := range e.Columns() {
			if seen[name.Text] || c.design.isConstant(name.Text) {
				continue
			}
			seen[name.Text] = true
			missing := 0
			if err := c.eachMissing(name, func(row int) { gaps[row] = incomplete; missing++ }); err != nil {
				return err
			}
			if missing > most {
				emptiest, most = name.Text, missing
			}
		}
	}
	if most == 0 && len(counts) == 0 {
		c.rows = partition.Singletons(len(gaps)).Of
	} else {
		c.rows = make([]int32, 0, len(gaps))
		for row, n := range gaps {
			if n < limit {
				c.rows = append(c.rows, int32(row))
			}
		}
	}
	switch {
	case !c.learning || len(c.rows) > 0:
		return nil
	case most > 0:
		return inputerr.Errorf("%s has no complete row: column %q is missing in %d of %d; fill it in or leave it out of the formula",
			c.table.Name(), emptiest, most, len(gaps))
	}
	return inputerr.Errorf("%s has no row with a response; add data", c.table.Name())
}

func (c *coder) eachMissing(name *formula.Expr, visit func(row int)) error {
	column, err := c.column(name)
	if err != nil {
		return err
	}
	// A column of no clear kind may still serve as labels; any other use reports its fault.
	if kind, err := column.kind(); err == nil && kind == table.Number {
		return column.VisitMissing(visit)
	}
	labels, err := column.labels()
	if err != nil {
		return err
	}
	for row, code := range labels.Codes {
		if code < 0 {
			visit(row)
		}
	}
	return nil
}

// pick returns the values of the given rows, which is all itself if no row was dropped.
func pick[T any](all []T, rows []int32) []T {
	if len(rows) == len(all) {
		return slices.Clip(all)
	}
	return partition.Pick(all, rows)
}
