package design

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"gpusample/family"
	"gpusample/internal/table"
)

// generateSmoothRows is generate_rows in testdata/smooths.R.
func generateSmoothRows(rowCount int) *table.Table {
	var x, z, w []float64
	var f []string
	for i := 1; i <= rowCount; i++ {
		root := float64(i*7919%10007) / 10007
		x, z, w = append(x, root*root), append(z, float64(i*i*31%101)/10), append(w, float64(i*13%7-2))
		f = append(f, []string{"a", "b", "c"}[i%3])
	}
	return requireValue(table.New("data", map[string]any{"y": slices.Clone(w), "x": x, "z": z, "w": w, "f": f}))
}

// joinProbeRows returns a matrix of the first three fitted rows and then the new ones.
func joinProbeRows(fitted, fresh [][]float64) *mat.Dense {
	probe := mat.NewDense(6, len(fitted), nil)
	for j := range fitted {
		probe.SetCol(j, slices.Concat(fitted[j][:3], fresh[j]))
	}
	return probe
}

func listDenseColumns(rows PartRows) (columns [][]float64) {
	for _, dense := range rows.Dense {
		columns = append(columns, dense.Values)
	}
	return columns
}

// listBasisColumns expands the levels of bs = "re".
func listBasisColumns(t Term, rows TermRows) (columns [][]float64) {
	if t.BasisSize > 0 {
		return rows.Columns
	}
	for range t.Smooth.EffectCount {
		columns = append(columns, make([]float64, len(rows.Inputs[0])))
	}
	for row, level := range rows.Inputs[0] {
		columns[int(level)][row] = rows.Columns[0][row]
	}
	return columns
}

func expectMatrix(t *testing.T, name string, actual mat.Matrix, expected []float64) {
	t.Helper()
	values := mat.DenseCopyOf(actual.T()).RawMatrix().Data
	if len(values) != len(expected) || floats.HasNaN(values) || !(floats.Distance(values, expected, 2) <= 1e-6*floats.Norm(expected, 2)) {
		t.Errorf("%s:\n  actual %.6g\nexpected %.6g", name, values, expected)
	}
}

func TestBasesMatchR(t *testing.T) {
	var cases []struct {
		Term                string
		RowCount            int `json:"row_count"`
		Covariances         [][]float64
		Projection, Columns []float64
		Squares             float64
	}
	if err := json.Unmarshal(requireValue(os.ReadFile("testdata/smooths.json")), &cases); err != nil {
		t.Fatal(err)
	}
	newRows := csv(t, "x,z,w,f / -0.2,4.44,1,a / 0.37,11,2,b / 1.3,-1,-1,c")
	for _, c := range cases {
		t.Run(c.Term, func(t *testing.T) {
			d, frame := mustLearn(t, "y ~ "+c.Term, generateSmoothRows(c.RowCount), family.Number, nil)
			fitted, fresh := frame.Parts[0], requireValue(reload(t, d).Apply(newRows, Predictors, false)).Parts[0]
			if len(fitted.Terms) != len(c.Covariances) || (len(fitted.Dense) == 0) != (len(c.Projection)+len(c.Columns) == 0) {
				t.Fatalf("%d blocks and %d unpenalised columns; expected %d blocks", len(fitted.Terms), len(fitted.Dense), len(c.Covariances))
			}
			for i, term := range d.Parts[0].Terms {
				var covariance mat.Dense
				probe := joinProbeRows(listBasisColumns(term, fitted.Terms[i]), listBasisColumns(term, fresh.Terms[i]))
				covariance.Mul(probe, probe.T())
				expectMatrix(t, term.Smooth.Label, &covariance, c.Covariances[i])
			}
			columns := listDenseColumns(fitted)
			if c.Columns != nil {
				expectMatrix(t, "columns", joinProbeRows(columns, listDenseColumns(fresh)), c.Columns)
			} else if columns != nil {
				var gram, solution, projection mat.Dense
				transposed, probe := mat.NewDense(len(columns), c.RowCount, slices.Concat(columns...)), joinProbeRows(columns, listDenseColumns(fresh))
				gram.Mul(transposed, transposed.T())
				if err := solution.Solve(&gram, probe.T()); err != nil {
					t.Fatal(err)
				}
				projection.Mul(probe, &solution)
				expectMatrix(t, "projection", &projection, c.Projection)
				expectMatrix(t, "sum of squares", mat.NewDense(1, 1, []float64{gram.Trace()}), []float64{c.Squares})
			}
		})
	}
}

func TestProcessDistances(t *testing.T) {
	// The points are the corners of a 3 by 4 rectangle, and (1, 0).
	rows := csv(t, "y,x,z / 1,0,0 / 2,3,0 / 3,0,4 / 4,3,4 / 5,1,0 / 6,1,0")
	for text, expected := range map[string][]float64{ // the scale, then each length scale's distances, the centres and the boundaries
		"gp(x, z)":                                {5, 0.2, 1},
		"gp(x, z, iso = FALSE, scale = FALSE)":    {1, 1, 3, 4, 4},
		"gp(x, k = 3)":                            {3, 1.0 / 3, 1, 4.0 / 9, 1.25},
		"gp(z, k = 3, gr = FALSE, c = 2)":         {4, 1, 1, 1.0 / 3, 2},
		"gp(x, z, k = 3, scale = FALSE, c = 1:2)": {1, 1, 5, 1.4, 1.6, 4, 8},
	} {
		d, _ := mustLearn(t, "y ~ "+text, rows, family.Number, nil)
		process := d.Parts[0].Terms[0].Smooth.Process
		actual := []float64{process.Scale}
		for _, distances := range process.LengthScales {
			actual = append(actual, distances.MinDistance, distances.MaxDistance)
		}
		actual = slices.Concat(actual, process.Centres, process.Boundaries)
		expectMatrix(t, text, mat.NewVecDense(len(actual), actual), expected)
	}
}

func TestSmoothRefusals(t *testing.T) {
	for text, expected := range map[string]string{
		"s(w)":                          "k = 10 needs at least as many distinct values, but the rows have 7",
		"s(f)":                          "f holds labels",
		"s(x, 5)":                       "5 is not a variable",
		"s(x, fx = TRUE)":               "s(fx = ) is not supported",
		`s(x, bs = "fs")`:               `s(bs = "fs") is not supported`,
		`s(x, z, bs = "cr")`:            "takes one variable, not 2",
		"s(x, k = 2.5)":                 "must be a whole number",
		"s(x, m = c(2, 0))":             "without its null space",
		"s(x):f":                        "cannot be crossed",
		"s(x) + s(x, k = 5)":            "would both be named s_sx_1",
		"t2(x, z, full = TRUE)":         "t2(full = TRUE) is not supported",
		"t2(x, z, k = 40)":              "over the limit of 1000",
		"te(x, z)":                      "t2() is a different model",
		`gp(x, cov = "matern32")`:       `gp(cov = "matern32") is not supported`,
		"gp(x)":                         "250 distinct points, over the limit of 200",
		"gp(x, k = 5, c = 0)":           "c in gp() must be one positive number",
		"bs(x, knots = quantile(x, 1))": "write out its numbers",
		"ns(x, knots = 2)":              "strictly between",
		"log(bs(x, 4))":                 "is not one column",
	} {
		_, _, err := learn("y ~ "+text, generateSmoothRows(250), family.Number, nil)
		expectRefusal(t, text, err, expected)
	}
}

func TestDamagedSmoothIsRefused(t *testing.T) {
	rows := generateSmoothRows(30)
	d, _ := mustLearn(t, "y ~ s(x)", rows, family.Number, nil)
	d.Parts[0].Smooths[0].Spline.Transform[0] = []float64{math.Pi}
	_, err := d.Apply(rows, Predictors, true)
	expectRefusal(t, "short transform", err, "damaged")
}
