package drawtest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"testing"
)

// ReferenceCase is a line of testdata/reference.json, which testdata/reference.R writes.
type ReferenceCase struct {
	Transform                             string
	Chains, Iterations, Superchains, Seed int
	Rho, Scale                            float64
	Expected                              []string
}

//go:embed testdata/reference.json
var referenceJSON []byte

// ReadReference returns the cases for summaries and for leave-one-out.
func ReadReference(t *testing.T) (reference struct{ Summaries, LOO []ReferenceCase }) {
	t.Helper()
	err := json.Unmarshal(referenceJSON, &reference)
	if err != nil || len(reference.Summaries) == 0 || len(reference.LOO) == 0 {
		t.Fatal("no reference values: ", err)
	}
	return reference
}

// GenerateDraws repeats the generator of testdata/reference.R exactly.
func (c ReferenceCase) GenerateDraws() []float64 {
	state := c.Seed
	generateInnovation := func() float64 {
		total := 0.0
		for range 4 {
			state = state * 48271 % 2147483647
			total += float64(state) / 2147483647
		}
		return (total - 2) * math.Sqrt(3)
	}
	var draws []float64
	for chain := range c.Chains {
		value := generateInnovation()
		for range c.Iterations {
			value = c.Rho*value + math.Sqrt(1-c.Rho*c.Rho)*generateInnovation()
			draws = append(draws, c.Scale*c.transformDraw(math.RoundToEven(value*(1<<20))/(1<<20), chain, len(draws)))
		}
	}
	return draws
}

func (c ReferenceCase) transformDraw(x float64, chain, draw int) float64 {
	switch transform := c.Transform; {
	case transform == "ties":
		return math.Floor(2 * x)
	case transform == "binary" && x > 1:
		return 1
	case transform == "binary":
		return 0
	case transform == "huge":
		return x + 1e9
	case transform == "constant":
		return 0.1
	case transform == "heavy":
		return 1 / (x + 1.0/(1<<21))
	case transform == "skewed":
		return x * x * x * x
	case transform == "square":
		return -x * x
	case transform == "modes" && chain%2 == 0:
		return x + 3
	case transform == "stuck" && chain == 0:
		return 0.25
	case transform == "missing" && draw == 6:
		return math.NaN()
	case transform == "infinite" && draw == 6:
		return math.Inf(1)
	}
	return x
}

// CheckValues compares values with the first len(values) results of R, to a relative tolerance.
func (c ReferenceCase) CheckValues(t *testing.T, tolerance float64, names []string, values ...float64) {
	t.Helper()
	for i, got := range values {
		expected, err := strconv.ParseFloat(c.Expected[i], 64)
		if err != nil { // NA
			expected = math.NaN()
		}
		same := got == expected || math.IsNaN(got) && math.IsNaN(expected)
		if !same && (math.IsInf(expected, 0) || !(math.Abs(got-expected) <= tolerance*max(math.Abs(expected), 0.01))) {
			t.Errorf("%s: %s is %v, and in R %v", c, names[i], got, expected)
		}
	}
}

func (c ReferenceCase) String() string {
	return fmt.Sprintf("%s, %d x %d, rho %v, scale %v", c.Transform, c.Chains, c.Iterations, c.Rho, c.Scale)
}
