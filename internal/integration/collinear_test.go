package integration

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gpusample"
)

func generateYearColumns() gpusample.Columns {
	random := rand.New(rand.NewPCG(1, 1))
	var years, y, binary, sums []float64
	for range 300 {
		year := float64(1990 + random.IntN(30))
		value := math.Sin(year/8) + random.NormFloat64()
		years, y, binary, sums = append(years, year), append(y, value), append(binary, max(0, math.Copysign(1, value))), append(sums, 0.1*year+0.3*year*year)
	}
	return gpusample.Columns{"year": years, "y": y, "binary": binary, "sum": sums}
}

// Under flat priors, raw and orthogonal polynomials are the same model, with the same predictions.
func TestRawPolynomialsAreProper(t *testing.T) {
	for _, test := range []struct{ family, raw, orthogonal string }{
		{"bernoulli", "binary ~ year + I(year^2) + I(year^3)", "binary ~ poly(year, 3)"},
		{"gaussian", "y ~ poly(year, 4, raw = TRUE)", "y ~ poly(year, 4)"},
		{"gaussian", "y ~ 1; sigma ~ year + I(year^2)", "y ~ 1; sigma ~ poly(year, 2)"},
	} {
		var predictions [2][]gpusample.Predicted
		for k, formula := range []string{test.raw, test.orthogonal} {
			fit := sampleColumns(t, gpusample.Spec{Formula: formula, Family: test.family}, generateYearColumns())
			prediction, err := fit.Predict(t.Context(), gpusample.PredictOptions{Table: gpusample.Columns{"year": []int{1990, 2003, 2019}}})
			if err != nil || !fit.Trusted() {
				t.Fatal(formula, err, fit.Problems)
			}
			for value := range prediction.All() {
				predictions[k] = append(predictions[k], value)
			}
		}
		for i, raw := range predictions[0] {
			if expected := predictions[1][i]; !(math.Abs(raw.Mean-expected.Mean) < 5*math.Hypot(raw.MCSEMean, expected.MCSEMean)) {
				t.Errorf("%s: prediction %d is %v, expected %v", test.raw, i, raw.Mean, expected.Mean)
			}
		}
	}
}

func TestAliasingAmongRawPolynomialsIsRefused(t *testing.T) {
	_, err := gpusample.Run(t.Context(), gpusample.Spec{Formula: "y ~ year + I(year^2) + sum"}, gpusample.Options{Device: gpusample.DeviceCPU, Table: generateYearColumns()})
	if !errors.Is(err, gpusample.ErrInput) {
		t.Errorf("got %v, expected an input error", err)
	}
}

func TestRowsOfWeightZeroIdentifyNoCoefficient(t *testing.T) {
	table := gpusample.Columns{"y": []float64{1, 3, 2, 5, 4, 0}, "x": []float64{0, 0, 0, 0, 1, 1}, "w": []float64{1, 2, 1, 1, 0, 0}}
	for _, family := range []string{"gaussian", "poisson"} {
		_, err := gpusample.Run(t.Context(), gpusample.Spec{Formula: "y | weights(w) ~ x", Family: family}, gpusample.Options{Device: gpusample.DeviceCPU, Table: table})
		if !errors.Is(err, gpusample.ErrInput) || !strings.Contains(err.Error(), "b_x") {
			t.Errorf("%s: got %v, expected an input error that names b_x", family, err)
		}
	}
}
