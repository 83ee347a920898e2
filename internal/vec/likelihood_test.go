package vec

import (
	"math"
	"slices"
	"testing"
)

// logOddsValues reach both tails, and both sides of each power of 2 at which the log is reduced.
var logOddsValues = []float64{-690, -300, -37, -8, -2, -0.89, -0.88, -0.3, -1e-9, 0, 1e-9, 0.2, 0.88, 0.89, 3, 19, 45, 690}

func computeSigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func computeLogSigmoid(x float64) float64 { return -math.Log1p(math.Exp(-x)) }

// A fusedCase is a loop and its textbook formula, on two columns x and y that pair all logOddsValues.
type fusedCase struct {
	name     string
	run      func(out [3][]float64, x, y []float64, fill func(float64) []float64)
	expected func(x, y float64) [3]float64
}

var fusedCases = []fusedCase{
	{
		"PoissonLog",
		func(out [3][]float64, x, _ []float64, fill func(float64) []float64) {
			PoissonLog(out[0], out[1], fill(7), fill(-2), x)
		},
		func(x, _ float64) [3]float64 { return [3]float64{7*x - math.Exp(x-2), 7 - math.Exp(x-2)} },
	},
	{
		"Normal",
		func(out [3][]float64, x, y []float64, fill func(float64) []float64) {
			Normal(out[0], out[1], out[2], fill(3), x, fill(5), y, fill(math.Ln2), fill(0.25))
		},
		func(x, y float64) [3]float64 {
			chiSquare := (5 + 3*(x-y)*(x-y)) / 4
			return [3]float64{-3*math.Ln2 - chiSquare/2, 3 * (x - y) / 4, chiSquare - 3}
		},
	},
	{
		"BinomialLogit",
		func(out [3][]float64, x, _ []float64, fill func(float64) []float64) {
			BinomialLogit(out[0], out[1], out[2], fill(2), fill(9), x)
		},
		func(x, _ float64) [3]float64 {
			logQ := computeLogSigmoid(-x)
			return [3]float64{2*computeLogSigmoid(x) + 9*logQ, 2*computeSigmoid(-x) - 9*computeSigmoid(x), logQ}
		},
	},
	{
		"LogisticTails",
		func(out [3][]float64, x, y []float64, _ func(float64) []float64) {
			LogisticTails(out[0], out[1], out[2], x, y)
		},
		func(x, y float64) [3]float64 {
			return [3]float64{computeLogSigmoid(-x) + computeLogSigmoid(y), computeSigmoid(x), computeSigmoid(-y)}
		},
	},
	{
		"LogAddExp",
		func(out [3][]float64, x, y []float64, fill func(float64) []float64) {
			LogAddExp(out[0], out[1], out[2], fill(3), x, y)
		},
		func(x, y float64) [3]float64 {
			return [3]float64{3 * (max(x, y) - computeLogSigmoid(math.Abs(x-y))), 3 * computeSigmoid(x-y), 3 * computeSigmoid(y-x)}
		},
	},
	{
		"softmax with an excluded category",
		func(out [3][]float64, x, y []float64, fill func(float64) []float64) {
			statistics, etas := [][]float64{fill(2), fill(9), fill(math.Inf(-1))}, [][]float64{x, y, fill(5000)}
			odds := [][]float64{out[1], out[2], fill(0)}
			largest, total, sum, rate := fill(math.Inf(-1)), fill(0), fill(0), fill(0)
			for k := range etas {
				SoftmaxMax(largest, total, statistics[k], etas[k])
			}
			for k := range etas {
				SoftmaxOdds(odds[k], sum, out[0], statistics[k], etas[k], largest)
			}
			SoftmaxNormalize(rate, out[0], total, sum)
			for k := range etas {
				SoftmaxScore(odds[k], statistics[k], rate)
			}
		},
		func(x, y float64) [3]float64 {
			getLogP := func(d float64) float64 { return min(d, 0) + computeLogSigmoid(math.Abs(d)) }
			logP := 2*getLogP(x-y) + 9*getLogP(y-x) + 11*(math.Log(11)-1)
			return [3]float64{logP, 2 - 11*computeSigmoid(x-y), 9 - 11*computeSigmoid(y-x)}
		},
	},
}

func (c fusedCase) evaluate(x, y []float64) [3][]float64 {
	fill := func(value float64) []float64 { return slices.Repeat([]float64{value}, len(x)) }
	out := [3][]float64{fill(0), fill(0), fill(0)}
	c.run(out, x, y, fill)
	return out
}

func TestFusedLoopsMatchFormulas(t *testing.T) {
	var x, y []float64
	for _, first := range logOddsValues {
		for _, second := range logOddsValues {
			x, y = append(x, first), append(y, second)
		}
	}
	eachPath(t, func(t *testing.T) {
		for _, c := range fusedCases {
			all := c.evaluate(x, y)
			for i := range x {
				single := c.evaluate(x[i:i+1], y[i:i+1])
				for k, expected := range c.expected(x[i], y[i]) {
					if got := all[k][i]; !(math.Abs(got-expected) <= 1e-13*math.Abs(expected)+1e-305) || got != single[k][0] {
						t.Errorf("%s(%v, %v): output %d is %v, and %v at length 1; expected %v", c.name, x[i], y[i], k, got, single[k][0], expected)
					}
				}
			}
			if got := c.evaluate([]float64{math.NaN()}, []float64{1})[0][0]; !math.IsNaN(got) {
				t.Errorf("%s(NaN, 1) = %v, expected NaN", c.name, got)
			}
		}
	})
}
