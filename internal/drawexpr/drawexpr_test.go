package drawexpr

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gpusample/internal/diagnostics"
	"gpusample/internal/inputerr"
)

var (
	exampleNames = []string{"b_x", "b_x:z", "r_g[a-1,Intercept]", "b_Group", "b_Group<1l", "b_é", `b_a\b`}
	exampleDraws = diagnostics.Matrix{Chains: 2, Iterations: 1, Values: []float64{1, -2, 3, 4, 5, 6, 0, 8, 9, 10, 11, 12, 13, 14}}
)

type failingDraws struct{ diagnostics.Matrix }

var errDisk = errors.New("disk")

func (failingDraws) Read(int, int, []float64) error { return errDisk }

func areEqualOrNaN(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

var expressions = map[string][2]float64{
	"`b_a\\b` - b_a\\b":                {0, 0},
	"1 / -b_Group":                     {math.Inf(-1), -0.125},
	"abs\n(b_x)\n- 1":                  {0, 1},
	"b_é %% 4 + b_x ** 2":              {4, 4},
	" b_x ":                            {1, -2},
	"b_x:z-b_x-1":                      {1, 5},
	"r_g[a-1,Intercept]*2+b_é":         {21, 24},
	"r_g[a-1, Intercept]":              {5, 6},
	"b_Group<1l":                       {9, 10},
	"b_Group<1":                        {1, 0},
	"`b_Group<1l`/2/.5e1":              {0.9, 1},
	"-b_x^2":                           {-1, -4},
	"2^3^2 + 2^-1*4":                   {514, 514},
	"(b_x + 1) * 3":                    {6, -3},
	"b_x > 0 | b_x < 0 & b_Group == 0": {1, 0},
	"!b_x >= 1 & b_é != 0":             {0, 1},
	"(b_x > 0) <= 0":                   {0, 1},
	"max(b_x, 0, -b_x) + min(3, b_é)":  {4, 5},
	"sqrt (abs(8 * b_x) * b_x^2 / 4)":  {math.Sqrt2, 4},
	"pnorm(0) + qnorm(0.5)":            {0.5, 0.5},
	"inv_logit(0) + plogis(log(1/0))":  {1.5, 1.5},
	"exp(0 * b_x)":                     {1, 1},
	"log(b_x) > -1":                    {1, math.NaN()},
}

func TestEvaluate(t *testing.T) {
	for text, expected := range expressions {
		values, err := Evaluate(text, exampleNames, exampleDraws)
		if err != nil || !slices.EqualFunc(values, expected[:], areEqualOrNaN) {
			t.Errorf("%s: got %v, %v; expected %v", text, values, err, expected)
		}
	}
}

var badExpressions = map[string]string{
	"":                         "character 1: expected a variable or a number, but found the end",
	"b_é + b_xx":               `character 7: there is no variable "b_xx"; did you mean "b_x"?`,
	"r_g[a-2,Intercept]":       `did you mean "r_g[a-1,Intercept]"?`,
	"b_x:y":                    `no variable "b_x:y"`,
	"b_x = 0":                  `character 5: expected an operator`,
	"2 b_x":                    `character 3: expected an operator`,
	"(b_x":                     `character 1: this "(" is not closed`,
	"log(b_x, 2)":              "character 1: log() takes 1 argument, but has 2",
	"0 < b_x < 1":              "character 9: comparisons cannot be chained",
	"sqt(b_x)":                 `did you mean "sqrt"?`,
	"max(b_x)":                 "two or more values",
	"`b_x":                     "never closed",
	"b_x +\n b_y":              "character 8: there is no variable",
	"b_x > 0 && b_é > 0":       `character 9: the operator "&&" is not supported`,
	"b_x ~ 1":                  "expected an operator",
	"b_x; b_x":                 "expected an operator",
	"b_x)":                     "closes nothing",
	"'b_x'":                    "backticks",
	"max(b_x, 0, na.rm = 1)":   "named arguments",
	"s(b_x)":                   `there is no function "s"`,
	"1e999":                    "too large",
	strings.Repeat("-(", 1000): "deeper than the limit",
}

func TestEvaluateRejectsInvalidExpressions(t *testing.T) {
	for text, expected := range badExpressions {
		if _, err := Evaluate(text, exampleNames, exampleDraws); !errors.Is(err, inputerr.ErrInput) || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.30s: got %v; expected an input error with %q", text, err, expected)
		}
	}
	if _, err := Evaluate("1 + b_x", exampleNames, failingDraws{exampleDraws}); !errors.Is(err, errDisk) {
		t.Errorf("got %v, expected the reader's error", err)
	}
}

func FuzzEvaluate(f *testing.F) {
	for text := range expressions {
		f.Add(text)
	}
	for text := range badExpressions {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		values, err := Evaluate(text, exampleNames, exampleDraws)
		if err == nil && len(values) != 2 || err != nil && !errors.Is(err, inputerr.ErrInput) {
			t.Fatalf("got %v, %v", values, err)
		}
	})
}
