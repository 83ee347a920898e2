package integration

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"gpusample"
	"gpusample/cpu"
	"gpusample/internal/initialize"
	"gpusample/internal/model"
)

// A propertyRow has a response for each kind of family, and stands for copies rows.
type propertyRow struct {
	y, x                  float64
	count, yes, g, copies int
	arm                   string
}

func propertyRows(random *rand.Rand) []propertyRow {
	rows := make([]propertyRow, 120)
	for i := range rows {
		x, g := float64(random.IntN(5)-2), i%6
		eta := 0.3*x + 0.4*float64(g-3) + random.NormFloat64()
		rows[i] = propertyRow{math.Exp(eta / 2), x, 1 + min(3, int(math.Exp(eta))), int(min(1, math.Exp(eta))), g, 1 + random.IntN(3), string(rune('a' + random.IntN(3)))}
	}
	return rows
}

func propertyTable(rows []propertyRow, label func(g int) string) gpusample.Columns {
	var y, x []float64
	var count, yes, copies []int
	var g, arm []string
	for _, r := range rows {
		y, x, count, yes = append(y, r.y), append(x, r.x), append(count, r.count), append(yes, r.yes)
		copies, g, arm = append(copies, r.copies), append(g, label(r.g)), append(arm, r.arm)
	}
	return gpusample.Columns{"y": y, "x": x, "count": count, "yes": yes, "copies": copies, "g": g, "arm": arm}
}

func plainLabel(g int) string { return fmt.Sprint("g", g) }

func reversedLabel(g int) string { return fmt.Sprint("h", 9-g) }

func shuffledRows(rows []propertyRow, random *rand.Rand) (shuffled []propertyRow) {
	for _, i := range random.Perm(len(rows)) {
		shuffled = append(shuffled, rows[i])
	}
	return shuffled
}

func duplicatedRows(rows []propertyRow) (duplicated []propertyRow) {
	for _, r := range rows {
		copies := r.copies
		for r.copies = 1; copies > 0; copies-- {
			duplicated = append(duplicated, r)
		}
	}
	return duplicated
}

// The models have no numeric population column, whose centre would depend on the duplicates.
func TestLogDensityIgnoresHowRowsAreWritten(t *testing.T) {
	for family, response := range map[string]string{
		"gaussian": "y", "student": "y", "lognormal": "y", "gamma": "y", "bernoulli": "yes",
		"poisson": "count", "negbinomial": "count", "cumulative": "count", "categorical": "count",
	} {
		random := rand.New(rand.NewPCG(uint64(len(family)), 1))
		rows := propertyRows(random)
		spec := gpusample.Spec{Family: family, Formula: response + " | weights(copies) ~ arm + (1 + x | g)", Priors: []string{"b ~ normal(0, 2)"}}
		m := buildModel(t, spec, propertyTable(rows, plainLabel))
		p, err := initialize.Run(t.Context(), m)
		if err != nil {
			t.Fatal(family, err)
		}
		inOrder := spec
		inOrder.Columns = map[string]gpusample.Levels{"g": {Levels: []string{"h9", "h8", "h7", "h6", "h5", "h4"}}}
		for name, other := range map[string]*model.Model{
			"shuffled":   buildModel(t, spec, propertyTable(shuffledRows(rows, random), plainLabel)),
			"duplicated": buildModel(t, spec, propertyTable(duplicatedRows(rows), plainLabel)),
			"relabelled": buildModel(t, inOrder, propertyTable(rows, reversedLabel)),
		} {
			q := make([]float64, len(p.Config.Starts[0]))
			expected, got, gaps := make([]float64, len(q)), make([]float64, len(q)), make([]float64, 3)
			for k := range gaps {
				for i := range q {
					q[i] = p.Config.Starts[0][i] + random.NormFloat64()/2
				}
				gaps[k] = evaluateDensity(p.Density(cpu.New(m.Cells, 1).Chain(0)), q, expected) - evaluateDensity(p.Density(cpu.New(other.Cells, 1).Chain(0)), q, got)
				if !floats.EqualApprox(got, expected, 1e-8) || !(math.Abs(gaps[k]-gaps[0]) < 1e-8) {
					t.Errorf("%s, %s: gradients are %g apart, and values by %v", family, name, floats.Distance(got, expected, 2), gaps)
				}
			}
		}
	}
}

func TestPosteriorIgnoresHowRowsAreWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 1))
	rows := propertyRows(random)
	summarise := func(seed uint64, columns gpusample.Columns) map[string]gpusample.SummaryRow {
		// The default priors would depend on the duplicates.
		priors := []string{"b_Intercept ~ normal(0, 2)", "b ~ normal(0, 1)", "sd ~ normal(0, 1)"}
		spec := gpusample.Spec{Formula: "yes | weights(copies) ~ x + arm + (1 | g)", Family: "bernoulli", Priors: priors, Seed: seed, Chains: 4}
		fit, err := gpusample.Run(t.Context(), spec, gpusample.Options{Table: columns, Device: gpusample.DeviceCPU})
		if err != nil {
			t.Fatal(err)
		}
		defer fit.Close()
		summary, err := fit.Summarise(t.Context(), gpusample.SummaryOptions{})
		if err != nil {
			t.Fatal(err)
		}
		byName := map[string]gpusample.SummaryRow{}
		for _, row := range summary {
			for g := range 6 {
				row.Name = strings.Replace(row.Name, "["+reversedLabel(g), "["+plainLabel(g), 1)
			}
			byName[row.Name] = row
		}
		return byName
	}
	expected := summarise(1, propertyTable(rows, plainLabel))
	for change, got := range map[string]map[string]gpusample.SummaryRow{
		"shuffled":   summarise(2, propertyTable(shuffledRows(rows, random), plainLabel)),
		"duplicated": summarise(3, propertyTable(duplicatedRows(rows), plainLabel)),
		"relabelled": summarise(4, propertyTable(rows, reversedLabel)),
	} {
		for name, w := range expected {
			g := got[name]
			if z := (g.Mean - w.Mean) / math.Hypot(g.MCSEMean, w.MCSEMean); !(math.Abs(z) < 4.5 && math.Abs(g.SD/w.SD-1) < 0.2) {
				t.Errorf("%s: %s is %.3f ± %.3f, expected %.3f ± %.3f", change, name, g.Mean, g.SD, w.Mean, w.SD)
			}
		}
	}
}

// evaluateDensity evaluates a density in pure Go, which cannot fail.
func evaluateDensity(d *initialize.Density, q, grad []float64) float64 {
	d.Begin()
	defer d.End()
	value, _ := d.LogDensity(q, grad)
	return value
}
