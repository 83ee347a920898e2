package design

import (
	"slices"

	"gpusample/family"
	"gpusample/internal/formula"
	"gpusample/internal/table"
)

// BuildReadOptions returns what a model knows about the data that it is to be fitted to.
func BuildReadOptions(f *formula.Model, choices []family.Choice, declared map[string]Declared) table.Options {
	options := table.Options{Columns: append([]string{}, f.Columns()...), Levels: map[string][]string{}}
	for name, declaration := range declared {
		options.Levels[name] = declaration.Levels
		if declaration.Levels == nil && declaration.Reference != "" {
			options.Levels[name] = []string{declaration.Reference}
		}
	}
	if f.HasDot() {
		options.Columns = nil
	}
	for _, e := range f.Predictors(true) {
		addFormulaLevels(options.Levels, e)
	}
	var counts []*formula.Expr
	for r, response := range f.Responses {
		addFormulaLevels(options.Levels, response.Value)
		if counts = append(counts, response.Trials); choices[r].HasCountResponse() {
			counts = append(counts, response.Values()...)
		}
	}
	for _, e := range counts {
		options.Counts = append(options.Counts, listCountColumns(e)...)
	}
	return options
}

// listCountColumns returns the columns of a count that is a column, or a sum or difference of columns.
func listCountColumns(e *formula.Expr) (names []string) {
	if e == nil {
		return nil
	}
	switch e = e.Bare(); {
	case e.Kind == formula.Name:
		return []string{e.Text}
	case e.Kind == formula.Operator && (e.Text == "+" || e.Text == "-"):
		for _, operand := range e.Args {
			names = append(names, listCountColumns(operand)...)
		}
	}
	return names
}

// BuildReadOptions returns the options under which new rows are read as the fitted rows were.
func (d *Design) BuildReadOptions(choices []family.Choice, declared map[string]Declared, fitted table.Format) (table.Options, error) {
	f, err := formula.Parse(d.Formula)
	if err != nil {
		return table.Options{}, err
	}
	options := BuildReadOptions(f, choices, declared)
	options.Columns, options.FittedFormat = slices.DeleteFunc(options.Columns, d.isConstant), &fitted
	addLevels := func(column string, levels []string) {
		options.Levels[column] = slices.Concat(options.Levels[column], levels)
	}
	for r := range d.Responses {
		for _, e := range formula.ListPredictors(f.ListParts(r), true) {
			addLevels(sourceColumn(e), d.getFactors(r)[e.String()].Levels)
		}
	}
	for _, grouping := range d.Groupings {
		for j, labels := range grouping.Labels[:min(len(grouping.Labels), len(grouping.Columns))] {
			for _, column := range append([]string{grouping.Columns[j]}, grouping.Members...) {
				addLevels(column, labels)
			}
		}
	}
	return options, nil
}

// alignZone records the time zone of a fitted column, and converts a new column's timestamps to it.
func (c *coder) alignZone(loaded *table.Column) (*table.Column, error) {
	if !loaded.HasDates() {
		return loaded, nil
	}
	if c.learning {
		if c.design.TimeZones == nil {
			c.design.TimeZones = map[string]string{}
		}
		c.design.TimeZones[loaded.Name()] = loaded.Zone()
	}
	zone, recorded := c.design.TimeZones[loaded.Name()]
	if !recorded {
		zone = table.UTC
	}
	return loaded.InZone(zone)
}
