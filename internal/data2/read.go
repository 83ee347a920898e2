package data2

import (
	"fmt"
	"slices"
	"strconv"

	"gpusample/internal/inputerr"
	"gpusample/internal/table"
)

// rowNamesColumn names the first column of a file whose header leaves it unnamed, as R and pandas do.
const rowNamesColumn = "(row names)"

// maxEdgeListColumns counts the two levels and the value.
const maxEdgeListColumns = 3

// Read reads a square matrix with the levels as its header, or an edge list, and normalizes it.
func Read(path string, format table.Format) (*Matrix, error) {
	t, err := table.ReadWith(path, table.Options{Format: format, RowNamesColumn: rowNamesColumn})
	if err != nil {
		return nil, err
	}
	m, err := readTable(t)
	if err != nil {
		return nil, err
	}
	if m, err = m.Normalize(); err != nil {
		return nil, inputerr.Errorf("%s: %w", t.Name(), err)
	}
	return m, nil
}

func readTable(t *table.Table) (*Matrix, error) {
	names := t.Names()
	if len(names) < 2 {
		return nil, inputerr.Errorf("%s has %d column; write a square matrix with the levels as its header and first column, or an edge list with the columns from and to", t.Name(), len(names))
	}
	if len(names) == t.Rows() && len(names) > maxEdgeListColumns && names[0] != rowNamesColumn {
		levels, _ := table.NormalizeLabels(names)
		return readDense(t, levels, levels, names)
	}
	rowLevels, err := readLabels(t, names[0])
	if err != nil {
		return nil, err
	}
	columnLevels, _ := table.NormalizeLabels(names[1:])
	if isDefaultHeader(columnLevels) && len(columnLevels) == len(rowLevels) && !slices.Contains(rowLevels, columnLevels[0]) {
		columnLevels = rowLevels
	}
	edgeColumns := names
	if names[0] == rowNamesColumn {
		edgeColumns = names[1:]
	}
	if len(edgeColumns) > maxEdgeListColumns || len(edgeColumns) < 2 || len(columnLevels) == len(rowLevels) && slices.Contains(rowLevels, columnLevels[0]) {
		return readDense(t, rowLevels, columnLevels, names[1:])
	}
	return readEdgeList(t, edgeColumns)
}

// isDefaultHeader recognises V1, V2, ..., which R writes for a matrix that has only row names.
func isDefaultHeader(names []string) bool {
	for i, name := range names {
		if name != "V"+strconv.Itoa(i+1) {
			return false
		}
	}
	return true
}

// readLabels returns each row's label, or "" where it is missing.
func readLabels(t *table.Table, name string) ([]string, error) {
	column, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	labels, err := column.Labels()
	if err != nil {
		return nil, err
	}
	cells := make([]string, t.Rows())
	for row, code := range labels.Codes {
		if code >= 0 {
			cells[row] = labels.Levels[code]
		}
	}
	return cells, nil
}

func readNumbers(t *table.Table, name string) ([]float64, error) {
	column, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	return column.Numbers()
}

// readDense matches each column to the row of the same level. names has the header of each of columnLevels.
func readDense(t *table.Table, rowLevels, columnLevels, names []string) (*Matrix, error) {
	if len(rowLevels) != len(columnLevels) {
		return nil, inputerr.Errorf("%s has %d rows and %d columns of values; a matrix must be square, and an edge list has two columns of levels and at most one of values",
			t.Name(), len(rowLevels), len(columnLevels))
	}
	m, columns := &Matrix{Levels: rowLevels}, make([][]float64, len(names))
	for j, level := range columnLevels {
		index := slices.Index(rowLevels, level)
		if index < 0 || columns[index] != nil {
			return nil, inputerr.Errorf("%s: the column %q has no row of that name; the header and the first column must list the same levels%s", t.Name(), level, inputerr.Suggest(level, rowLevels))
		}
		var err error
		if columns[index], err = readNumbers(t, names[j]); err != nil {
			return nil, err
		}
	}
	for j, values := range columns {
		for i, value := range values {
			if value != 0 || columns[i][j] != 0 { // a zero opposite another value is an asymmetry
				m.appendEntry(int32(i), int32(j), value)
			}
		}
	}
	return m, nil
}

// readEdgeList takes a row with only its first level as a level without entries, such as an island.
func readEdgeList(t *table.Table, names []string) (m *Matrix, err error) {
	var ends [2][]string
	for k := range ends {
		if ends[k], err = readLabels(t, names[k]); err != nil {
			return nil, err
		}
	}
	values := slices.Repeat([]float64{1}, t.Rows())
	if len(names) == maxEdgeListColumns {
		if values, err = readNumbers(t, names[2]); err != nil {
			return nil, fmt.Errorf("%w (the third column of an edge list holds the values)", err)
		}
	}
	m = &Matrix{}
	indices := map[string]int32{}
	getIndex := func(level string) int32 {
		if _, isKnown := indices[level]; !isKnown {
			indices[level], m.Levels = int32(len(m.Levels)), append(m.Levels, level)
		}
		return indices[level]
	}
	for row, value := range values {
		if ends[0][row] == "" {
			return nil, inputerr.Errorf("%s: column %q is missing; name a level", t.FormatLocation(row), names[0])
		}
		if from := getIndex(ends[0][row]); ends[1][row] != "" {
			m.appendEntry(from, getIndex(ends[1][row]), value)
		}
	}
	for _, name := range names[:2] {
		if _, isLevel := indices[name]; isLevel {
			return nil, inputerr.Errorf("%s: the header has the level %q; an edge list needs a header such as from,to, and a matrix needs the levels as its first column", t.Name(), name)
		}
	}
	return m, nil
}
