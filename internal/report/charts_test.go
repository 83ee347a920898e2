package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/internal/diagnostics"
	"gpusample/internal/plot"
	"gpusample/internal/table"
)

// buildNoiseReport builds the page of a fit whose draws are uniform from 0 to scale.
func buildNoiseReport(t *testing.T, formula, family string, columns map[string]any, scale float64, adjust func(*Fit)) *report {
	t.Helper()
	data, err := table.New("data", columns)
	if err != nil {
		t.Fatal(err)
	}
	fit := newNoiseFit(t, formula, family, data, noise{chains: 2, iterations: 20, scale: scale})
	if adjust != nil {
		adjust(fit)
	}
	r, err := buildReport(t.Context(), fit)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// readMarks converts the pixels of a chart's marks of one class back to data coordinates.
func readMarks(c *plot.Chart, class string) (xs, ys []float64) {
	for _, mark := range c.Marks {
		if !slices.Contains(strings.Fields(mark.Class), class) {
			continue
		}
		for i, text := range strings.Fields(strings.ReplaceAll(mark.Path, "M", " ")) {
			pixel, _ := strconv.ParseFloat(text, 64)
			axis, values := c.X, &xs
			if i%2 == 1 {
				axis, values = c.Y, &ys
			}
			*values = append(*values, axis.Min+(pixel-axis.From)/(axis.To-axis.From)*(axis.Max-axis.Min))
		}
	}
	return xs, ys
}

// findMaxObserved returns the largest observed value that the figures draw, or 0.
func findMaxObserved(figures ...figure) (largest float64) {
	for _, f := range figures {
		for _, c := range f.Charts {
			for _, class := range []string{"bin-point", "observed-point"} {
				values, ys := readMarks(c, class)
				if c.Y.Ticker != nil { // otherwise it has a row per label
					values = ys
				}
				largest = max(largest, slices.Max(append(values, 0)))
			}
		}
	}
	return largest
}

// newPersonData has 20 persons of 10 rows each. The last row, and the last person, have values that no other has.
func newPersonData(isMarked func(row int) bool) map[string]any {
	const rowCount = 200
	columns := map[string]any{
		"person": generateSlice(rowCount, func(row int) string { return fmt.Sprint("p", row/10) }),
		"age":    generateSlice(rowCount, func(row int) float64 { return math.Pow(float64(row/10), 3) / 100 }),
		"dose":   generateSlice(rowCount, func(row int) float64 { return float64(row%10 + 50*(row/199)) }),
		"time":   generateSlice(rowCount, func(row int) float64 { return float64(row) }),
		"site":   generateSlice(rowCount, func(row int) string { return fmt.Sprint("s", row/100+row/190) }),
		"device": generateSlice(rowCount, func(row int) string { return fmt.Sprint("d", row%2+row/199) }),
		"y":      make([]float64, rowCount),
	}
	for row := range rowCount {
		if isMarked(row) {
			columns["y"].([]float64)[row] = 1
		}
	}
	return columns
}

// The response is 1 in the marked rows and 0 in the others, and all predictions are near 0. So each value that the
// page draws is the marked rows' fraction of its bin.
func TestPageDisclosesNoIndividual(t *testing.T) {
	const scale, pixelError = 1e-9, 1.01
	isLastRow, isLastPerson := func(row int) bool { return row == 199 }, func(row int) bool { return row >= 190 }

	r := buildNoiseReport(t, "y ~ dose * device + time", "gaussian", newPersonData(isLastRow), scale, nil)
	if largest := findMaxObserved(append(r.Effects, figure{Charts: r.Checks[0].Charts})...); !(largest > 0 && largest <= pixelError/minRows) {
		t.Errorf("one row is a fraction %v of a bin", largest)
	}
	if density := r.Checks[0].Charts[0]; density.X.Max > 0.5 {
		t.Errorf("the axis of the densities reaches %v, towards the one row", density.X.Max)
	}
	for _, s := range r.Checks[0].Statistics {
		if value, _ := strconv.ParseFloat(s.Cells[1], 64); value == 1 {
			t.Errorf("the statistic %q is the one row's value", s.Cells[0])
		}
	}

	for _, formula := range []string{"y ~ age + site + dose + (dose | person)", "y ~ age + person", "y ~ age + ar(time, person)"} {
		r = buildNoiseReport(t, formula, "gaussian", newPersonData(isLastPerson), scale, nil)
		if largest := findMaxObserved(slices.Concat(r.Effects, r.Checks[0].Groups)...); !(largest > 0 && largest <= pixelError/minLevels) || r.Checks[0].Groups == nil {
			t.Errorf("%s: one person is a fraction %v of a bin, with %d checks by group", formula, largest, len(r.Checks[0].Groups))
		}
	}

	showPersons := func(f *Fit) { f.ShowGroups = []string{"person"} }
	r = buildNoiseReport(t, "y ~ dose + (dose | person)", "gaussian", newPersonData(isLastPerson), scale, showPersons)
	for _, f := range []figure{r.Effects[1], r.Checks[0].Groups[0]} {
		if largest := findMaxObserved(f); !(math.Abs(largest-1) < 0.01) {
			t.Errorf("with ShowGroups, %q has the largest value %v, expected one group's mean of 1", f.Title, largest)
		}
	}

	r = buildNoiseReport(t, "y ~ (1 | time)", "gaussian", newPersonData(isLastRow), scale, nil)
	if note := r.GroupEffects[0].Charts[0].Note; note != "" {
		t.Errorf("the effects of single rows have the note %q", note)
	}
}

func TestRootogramMergesRareCounts(t *testing.T) {
	y := slices.Concat(make([]float64, 10), slices.Repeat([]float64{1}, 6), []float64{2, 3, 3, 4, 5, 30})
	r := &replicates{observed: [][]float64{y}, simulated: [][][]float64{{y}}, weights: orOnes(nil, len(y))}
	xs, roots := readMarks(r.rootogram("y"), "observed-point")
	// The last bin spreads six rows evenly from 2 to the end of the axis.
	if last := len(xs) - 1; len(xs) != 2*3 || !floats.EqualApprox([]float64{roots[0], roots[2], roots[last]}, []float64{math.Sqrt(10), math.Sqrt(6), math.Sqrt(6 / (2*(xs[last]-2) + 1))}, 0.01) {
		t.Errorf("the rootogram has the points %v, %v", xs, roots)
	}
}

func TestOverlayHasTheMeansPerTrial(t *testing.T) {
	const rowCount = 30
	r := buildNoiseReport(t, "k | trials(n) ~ x", "binomial", map[string]any{
		"x": generateSlice(rowCount, func(row int) int { return row % 3 }),
		"n": generateSlice(rowCount, func(row int) int { return 10 + 20*(row%2) }),
		"k": generateSlice(rowCount, func(row int) int { return (row%3 + 1) * (row % 2) * 8 }),
	}, 1, nil)
	xs, ys := readMarks(r.Effects[0].Charts[0], "bin-point")
	if expected := []float64{0, 0, 1, 1, 2, 2, 0.2, 0.2, 0.4, 0.4, 0.6, 0.6}; !floats.EqualApprox(slices.Concat(xs, ys), expected, 0.002) {
		t.Errorf("the bins are at %v, %v; expected %v", xs, ys, expected)
	}
}

func listRowLabels(c *plot.Chart) []string {
	return generateSlice(len(c.Y.Ticks), func(i int) string { return c.Y.Ticks[i].Label })
}

func TestLevelsAreLabelledAndNeedData(t *testing.T) {
	const stateCount, rowCount = 51, 3 * 51
	r := buildNoiseReport(t, "cbind(a, b, c) ~ mode + (1 | state)", "multinomial", map[string]any{
		"state": generateSlice(rowCount, func(row int) string { return fmt.Sprint("s", row%stateCount) }),
		"mode":  generateSlice(rowCount, func(row int) string { return fmt.Sprint("m", row%4) }),
		"a":     slices.Repeat([]float64{5}, rowCount), "b": slices.Repeat([]float64{4}, rowCount),
		"c": generateSlice(rowCount, func(row int) float64 { return map[bool]float64{true: 1, false: math.NaN()}[row%stateCount < 2] }),
	}, 1, func(f *Fit) {
		for v := range f.Summary { // each variable alone would have an axis of its own
			f.Summary[v] = diagnostics.Summary{Q95: math.Pow(100, float64(v%4))}
		}
	})
	charts := r.GroupEffects[0].Charts
	if all, offered := listRowLabels(charts[0]), slices.Sorted(slices.Values(listRowLabels(charts[1]))); len(all) != stateCount || !slices.Equal(offered, []string{"s0", "s1"}) {
		t.Errorf("the charts have the labels %v and %v", all, offered)
	}
	index := slices.IndexFunc(r.Estimates, func(c *plot.Chart) bool { return c.Title == "Coefficients of mub" })
	if labels := listRowLabels(r.Estimates[index]); !slices.Equal(labels, []string{"modem1", "modem2", "modem3"}) {
		t.Errorf("the panel of the factor has %v", labels)
	}
}

func TestPriorAndPosteriorAreNormalised(t *testing.T) {
	r := buildNoiseReport(t, "y ~ 1", "gaussian", map[string]any{"y": []float64{0, 0, 0, 0, 0}}, 1, func(f *Fit) {
		f.Draws = noise{chains: 1, iterations: 20_000, variables: 2, scale: 2}
		f.Divergent = make([]bool, 20_000)
	})
	sigma := r.PriorSection.Charts[1]
	xs, prior := readMarks(sigma, "prior")
	_, posterior := readMarks(sigma, "median")
	for i, x := range xs {
		expected := 2 * distuv.StudentsT{Sigma: 2.5, Nu: 3}.Prob(x)
		if !(math.Abs(prior[i]-expected) < 0.002) || x < 1.5 && !(math.Abs(posterior[i]-0.5) < 0.05) {
			t.Fatalf("at %v the densities are %v and %v; expected the half-t's %v and the uniform's 0.5", x, prior[i], posterior[i], expected)
		}
	}
}
