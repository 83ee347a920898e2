package family

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// computeOrdinalTextbook returns the log probability of a row, from the conditional probabilities that define its family.
func computeOrdinalTextbook(f Family, s *sample, row int) float64 {
	eta, y, count := s.eta[row], int(s.Y[0][row]), f.Options().Categories-1
	if s.ThresholdGroup != nil {
		count = f.Options().ThresholdCounts[int(s.ThresholdGroup[row])]
	}
	disc, cdf := 1.0, f.Choice().Parameters[0].Link.Inverse
	if f.Options().HasDiscrimination {
		disc = f.Choice().Parameters[1].Link.Inverse(eta[len(eta)-1])
	}
	weights := slices.Repeat([]float64{1}, count+1)
	for k := range count {
		switch x := disc * (eta[1+k] - eta[0]); f.Choice().Name {
		case "cumulative":
			weights[k] -= 1 - cdf(x)
			weights[k+1] = 1 - cdf(x)
		case "sratio":
			weights[k], weights[k+1] = weights[k]*cdf(x), weights[k]*(1-cdf(x))
		case "cratio":
			weights[k], weights[k+1] = weights[k]*(1-cdf(-x)), weights[k]*cdf(-x)
		case "acat":
			weights[k+1] = weights[k] * cdf(-x) / (1 - cdf(-x))
		}
	}
	return math.Log(weights[y] / floats.Sum(weights))
}

// visitOrdinalReferences calls visit with each line of a file: its family, its predictors and its 4 expected values.
func visitOrdinalReferences(t *testing.T, path string, visit func(f Family, eta, expected []float64)) {
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comment = '#'
	records, err := reader.ReadAll()
	if err != nil || len(records) == 0 {
		t.Fatalf("%d records: %v", len(records), err)
	}
	for _, record := range records {
		numbers := make([]float64, len(record)-2)
		for i := range numbers {
			if numbers[i], err = strconv.ParseFloat(record[2+i], 64); err != nil {
				t.Fatal(err)
			}
		}
		f := mustFamily(t, record[0]+"("+record[1]+", link_disc = identity)", Options{Categories: 4, HasDiscrimination: numbers[4] != 1})
		visit(f, numbers[:f.Predictors()], numbers[5:])
	}
}

func computeCategoryLogDensities(f Family, eta []float64) []float64 {
	r := &Responses{Y: [][]float64{{0, 1, 2, 3}}}
	logDensities := evaluate(f, unmerged(f, r), constant(eta...)).LogP
	floats.Add(logDensities, f.Constants(r))
	return logDensities
}

func TestOrdinalFamiliesMatchBrms(t *testing.T) {
	visitOrdinalReferences(t, "testdata/ordinal_brms.csv", func(f Family, eta, expected []float64) {
		means := make([]float64, 4)
		f.Mean(eta, Row{}, means)
		for k, logDensity := range computeCategoryLogDensities(f, eta) {
			if !near(math.Exp(logDensity), expected[k], 1e-12) || !near(means[k], expected[k], 1e-12) {
				t.Errorf("%s at %v, category %d: density %v, mean %v, expected %v", f.Choice(), eta, k, math.Exp(logDensity), means[k], expected[k])
			}
		}
	})
}

func TestOrdinalFamiliesAreAccurateInTheTails(t *testing.T) {
	visitOrdinalReferences(t, "testdata/ordinal_tails.csv", func(f Family, eta, expected []float64) {
		means := make([]float64, 4)
		f.Mean(eta, Row{}, means)
		for k, logDensity := range computeCategoryLogDensities(f, eta) {
			if !near(logDensity, expected[k], 1e-11) || !near(means[k], math.Exp(expected[k]), 1e-12) {
				t.Errorf("%s at %v, category %d: log density %v, mean %v, expected log %v", f.Choice(), eta, k, logDensity, means[k], expected[k])
			}
		}
	})
}

func TestPlainCumulativeIsHandWritten(t *testing.T) {
	for _, o := range []Options{{Categories: 4}, {Categories: 4, ThresholdCounts: []int{3, 3}}} {
		if _, isComposite := mustFamily(t, "cumulative(probit)", o).(Composite); isComposite {
			t.Errorf("options %+v give a composite family", o)
		}
	}
}

func TestOrdinalCheckUsesTheGroupsThresholdCount(t *testing.T) {
	f := mustFamily(t, "acat", Options{Categories: 4, ThresholdCounts: []int{3, 1}})
	if row, _ := f.Check(&Responses{Y: [][]float64{{3, 1, 2}}, ThresholdGroup: []float64{0, 1, 1}}); row != 2 {
		t.Errorf("Check refuses row %d, expected 2", row)
	}
}
