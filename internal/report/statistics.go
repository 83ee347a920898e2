package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"gpusample/internal/tablewriter"
)

// extremeShare is the tail beyond which a statistic is marked.
const extremeShare = 0.005

// A measure is a function of a response, and perhaps of its expected value in one draw (Gelman, Meng and Stern 1996).
type measure func(y, expected [][]float64) float64

// A statistic is a row of the check's table.
type statistic struct {
	Cells   []string
	Extreme bool
}

func (r *replicates) compare(name string, m measure) statistic {
	return newStatistic(name,
		generateSlice(len(r.expected), func(draw int) float64 { return m(r.observed, r.expected[draw]) }),
		generateSlice(len(r.expected), func(draw int) float64 { return m(r.simulated[draw], r.expected[draw]) }))
}

// newStatistic takes a statistic of the data and of the simulated data, in each draw.
func newStatistic(name string, observedValues, simulated []float64) statistic {
	above := 0.0
	for draw := range observedValues {
		switch {
		case simulated[draw] > observedValues[draw]:
			above++
		case !(simulated[draw] < observedValues[draw]):
			above += 0.5
		}
	}
	above /= float64(len(observedValues))
	observed, s := newInterval(observedValues).q50, newInterval(simulated)
	number := func(x float64) tablewriter.Cell { return tablewriter.Estimate(x, min(3*(s.q95-s.q5), math.Abs(x))) }
	cells := formatCells(number(observed), number(s.q5), number(s.q50), number(s.q95))
	return statistic{slices.Concat([]string{name}, cells, []string{Sprintf("%.0f%%", 100*above)}), min(above, 1-above) <= extremeShare}
}

func (r *replicates) moments() []statistic {
	return []statistic{
		r.compare("Mean", func(y, _ [][]float64) float64 { return stat.Mean(y[0], r.weights) }),
		r.compare("SD", func(y, _ [][]float64) float64 { return stat.PopStdDev(y[0], r.weights) }),
		r.compare(Sprintf("Mean of the %d lowest", minRows), func(y, _ [][]float64) float64 { return computeTailMean(y[0], -1) }),
		r.compare(Sprintf("Mean of the %d highest", minRows), func(y, _ [][]float64) float64 { return computeTailMean(y[0], 1) }),
	}
}

// mean is the weighted mean over the rows.
func (r *replicates) mean(of func(row int) float64) float64 {
	sum := 0.0
	for row, weight := range r.weights {
		sum += weight * of(row)
	}
	return sum / floats.Sum(r.weights)
}

// computeMean returns the weighted mean per trial of column k in some rows.
func (r *replicates) computeMean(y []float64, k int, rows []int) float64 {
	var sum, trials float64
	for _, row := range rows {
		sum, trials = sum+r.weights[row]*y[row], trials+r.weights[row]*r.trials[k][row]
	}
	return sum / trials
}

func (r *replicates) share(k int) measure {
	rows := r.listInformativeRows(k)
	if len(rows) < minRows {
		rows = nil // for NaN
	}
	return func(y, _ [][]float64) float64 { return r.computeMean(y[k], k, rows) }
}

func (r *replicates) zeros(y, _ [][]float64) float64 {
	return r.mean(func(row int) float64 { return 1 - min(y[0][row], 1) })
}

func (r *replicates) skewness(y, _ [][]float64) float64 {
	mean, sd := stat.PopMeanStdDev(y[0], r.weights)
	return r.mean(func(row int) float64 { z := (y[0][row] - mean) / sd; return z * z * z })
}

func (r *replicates) residual(y, expected [][]float64) float64 {
	return math.Sqrt(r.mean(func(row int) float64 { d := y[0][row] - expected[0][row]; return d * d }))
}

// dispersion is Pearson's χ² per row. A binomial's failures are a category that has no column.
func (r *replicates) dispersion(failures bool) measure {
	return func(y, expected [][]float64) float64 {
		return r.mean(func(row int) (sum float64) {
			for k := range y {
				d, variance := y[k][row]-expected[k][row], expected[k][row]
				if failures {
					variance *= 1 - expected[k][row]/r.trials[k][row]
				}
				if variance > 0 {
					sum += d * d / variance
				}
			}
			return sum
		})
	}
}
