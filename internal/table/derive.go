package table

import (
	"maps"
	"slices"
	"strings"

	"gpusample/internal/inputerr"
	"gpusample/internal/partition"
)

// PickRows returns a table of the given rows and named columns, whose messages refer to the rows of t. The columns must be
// readable. Each keeps all its labels, so that it is read as in t.
func (t *Table) PickRows(rows []int32, names []string) *Table {
	picked := newTable(t.from.File, names)
	picked.from.Count, picked.source, picked.sourceRows = len(rows), t, rows
	for _, name := range names {
		picked.columns[name] = t.columns[name].pickRows(rows, picked)
	}
	return picked
}

// SetColumn returns a copy of t in which row i of the column values.Name() is row indices[i] of values.
func (t *Table) SetColumn(values *Column, indices []int32) *Table {
	changed := *t
	changed.from.Header = append(slices.DeleteFunc(slices.Clone(t.from.Header), func(name string) bool { return name == values.name }), values.name)
	changed.columns = maps.Clone(t.columns)
	changed.columns[values.name] = values.pickRows(indices, &changed)
	return &changed
}

func (c *Column) pickRows(rows []int32, owner *Table) *Column {
	picked := *c
	picked.table, picked.source, picked.twins = owner, c, nil
	picked.values, picked.integers, picked.codes = partition.Pick(c.values, rows), partition.Pick(c.integers, rows), partition.Pick(c.codes, rows)
	return &picked
}

// GroupRows partitions the rows into classes that agree in the named columns and in levels.
func (t *Table) GroupRows(names []string, levels []int32) *partition.Partition {
	keys := partition.Columns{Levels: [][]int32{levels}}
	for _, name := range names {
		c := t.columns[name]
		keys.Levels, keys.Values = append(keys.Levels, c.codes, c.integers), append(keys.Values, c.values)
	}
	return partition.Group(t.Rows(), keys)
}

// ParseValues returns a column of the name and kind of c whose first rows hold the texts. Numbers have a decimal point.
// source names the texts in messages.
func (c *Column) ParseValues(source string, texts []string) (*Column, error) {
	if len(texts) == 0 || slices.ContainsFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" }) {
		return nil, inputerr.Errorf("%s: a value of %s is empty; give values such as %[2]s=0,1", source, c.name)
	}
	t := newTable(source, []string{c.name})
	t.from.Count = len(texts)
	parsed := &Column{table: t, name: c.name, dates: c.dates, zone: c.zone, levels: c.levels}
	if len(c.words) > 0 {
		return c.parseLabels(parsed, texts)
	}
	for _, text := range texts {
		text = strings.TrimSpace(text)
		value, isValid := parseNumber(text, '.')
		expected := "numbers"
		if c.dates {
			value, isValid = parseDate(text, dateOrders[0])
			expected = "dates, written as YYYY-MM-DD"
		}
		if !isValid || value-value != 0 {
			return nil, inputerr.Errorf("%s: %s is %q, but the fit has %s", source, c.name, text, expected)
		}
		parsed.values = append(parsed.values, canonical(value))
	}
	return parsed, nil
}

// parseLabels is ParseValues for a column of labels. parsed has no rows yet.
func (c *Column) parseLabels(parsed *Column, texts []string) (*Column, error) {
	kind, err := c.Kind()
	if err != nil { // a column of no clear kind can still hold labels
		kind = Text
	}
	parsed.words, parsed.labelType = slices.Clone(c.words), c.labelType
	if kind == Text && !c.IsFactor() {
		parsed.labelType = textType
	}
	for _, text := range texts {
		text = normalizeText(text)
		code := slices.Index(parsed.words, text)
		if code < 0 && kind == Logical && (isLogical([]string{text}) || text == "0" || text == "1") {
			code = slices.IndexFunc(parsed.words, func(word string) bool { return isTrue(word) == (isTrue(text) || text == "1") })
		}
		if code < 0 {
			isSimilar := func(word string) bool { return likeness(word) == likeness(text) }
			if similar := slices.IndexFunc(parsed.words, isSimilar); similar >= 0 {
				return nil, inputerr.Errorf("%s: %s is %q, but the fit spells that level %q", parsed.table.Name(), c.name, text, parsed.words[similar])
			}
			if kind == Logical || kind == Number && !isNumber(text) && !c.IsFactor() || kind == Date && notDate(text) {
				return nil, inputerr.Errorf("%s: %s is %q, but the fit has values such as %q", parsed.table.Name(), c.name, text, c.words[0])
			}
			code, parsed.words = len(parsed.words), append(parsed.words, text)
		}
		parsed.codes = append(parsed.codes, int32(code))
	}
	for code := range c.words { // every word needs a row
		parsed.codes = append(parsed.codes, int32(code))
	}
	parsed.table.from.Count = len(parsed.codes)
	return parsed, nil
}

// FormatValue spells a value of Times as Labels does.
func FormatValue(value float64, isDate bool) string {
	if isDate {
		return formatDate(value)
	}
	return formatNumber(value)
}
