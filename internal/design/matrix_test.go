package design

import (
	"encoding/json"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gpusample/family"
	"gpusample/internal/formula"
	"gpusample/internal/table"
)

// csv makes a table from lines that are separated by " / ".
func csv(t testing.TB, text string) *table.Table {
	t.Helper()
	rows, err := table.Parse("data.csv", []byte(strings.ReplaceAll(text, " / ", "\n")+"\n"), nil)
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func learn(text string, rows *table.Table, kind family.Kind, declared map[string]Declared) (*Design, *Frame, error) {
	f, err := formula.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	return Learn(f, rows, []family.Choice{{Kind: kind}}, declared)
}

// mustLearn returns the design as it comes back from JSON, after checking that it codes the rows as Learn did.
func mustLearn(t *testing.T, text string, rows *table.Table, kind family.Kind, declared map[string]Declared) (*Design, *Frame) {
	t.Helper()
	d, frame, err := learn(text, rows, kind, declared)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	checkSaved(t, d, frame, rows)
	return reload(t, d), frame
}

func reload(t *testing.T, d *Design) *Design {
	t.Helper()
	encoded, err := json.Marshal(d)
	if err != nil {
		t.Fatal(err)
	}
	saved := &Design{}
	if err := json.Unmarshal(encoded, saved); err != nil {
		t.Fatal(err)
	}
	return saved
}

func checkSaved(t *testing.T, d *Design, frame *Frame, rows *table.Table) {
	t.Helper()
	again, err := reload(t, d).Apply(rows, Everything, true)
	if err != nil {
		t.Fatalf("%s: %v", d.Formula, err)
	}
	expect(t, d.Formula+", applied again", *again, sprint(*frame))
}

// matrix writes the population columns out in full.
func matrix(t *testing.T, part Part, rows PartRows, n int) [][]float64 {
	t.Helper()
	columns := make([][]float64, len(part.Columns))
	set := func(column int, values []float64) {
		if columns[column] != nil {
			t.Errorf("column %d is given twice", column)
		}
		columns[column] = values
	}
	for _, d := range rows.Dense {
		set(d.Column, d.Values)
	}
	for _, d := range rows.Dummies {
		for k, column := range d.Columns {
			set(column, make([]float64, n))
			for i, which := range d.Which {
				if int(which) == k {
					if columns[column][i] = 1; d.Values != nil {
						columns[column][i] = d.Values[i]
					}
				}
			}
		}
	}
	return columns
}

func TestAgainstModelMatrix(t *testing.T) {
	var cases []struct {
		Formula   string
		Intercept bool
		Columns   []string
		Sums      []float64
	}
	encoded, err := os.ReadFile("testdata/matrices.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(encoded, &cases); err != nil || len(cases) == 0 {
		t.Fatal("no cases:", err)
	}
	rows, err := table.Read("testdata/rows.csv", nil)
	if err != nil {
		t.Fatal(err)
	}
	declared := map[string]Declared{"s": {Levels: []string{"r", "p", "q"}, Contrasts: "sum"}}
	for _, c := range cases {
		d, frame := mustLearn(t, c.Formula, rows, family.Number, declared)
		part := d.Parts[0]
		for j, name := range c.Columns {
			c.Columns[j] = coefficientName(name)
		}
		if part.Intercept != c.Intercept || !slices.Equal(part.Columns, c.Columns) {
			t.Errorf("%s:\n got %v %q\nwant %v %q", c.Formula, part.Intercept, part.Columns, c.Intercept, c.Columns)
			continue
		}
		columns := matrix(t, part, frame.Parts[0], rows.Rows())
		for j, column := range columns {
			sum, size := 0.0, 0.0
			for i, x := range column {
				sum, size = sum+x*math.Sin(float64(i+1)), size+math.Abs(x)
			}
			if !(math.Abs(sum-c.Sums[j]) <= 1e-10*size) {
				t.Errorf("%s: column %s sums to %v, want %v", c.Formula, part.Columns[j], sum, c.Sums[j])
			}
		}

		if strings.Contains(c.Formula, ". -") {
			continue
		}
		// A group term's columns follow the same rules.
		_, grouped := mustLearn(t, "y ~ ("+strings.TrimPrefix(c.Formula, "y ~ ")+" | k)", rows, family.Number, declared)
		if c.Intercept {
			columns = slices.Insert(columns, 0, nil)
		}
		if !reflect.DeepEqual(grouped.Parts[0].Terms[0].Columns, columns) {
			t.Errorf("%s: the columns differ in a group term", c.Formula)
		}
	}
}
