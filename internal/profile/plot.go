package profile

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/internal/plot"
)

// A Variable has finite draws under each likelihood. Standard is nil if that fit was left out.
type Variable struct {
	Name           string
	Fast, Standard []float64
}

// WriteDensityPlot writes an SVG with a panel for each variable, which overlays its densities under both likelihoods.
func WriteDensityPlot(out io.Writer, variables []Variable) error {
	const panelWidth, panelHeight, columnCount = 260, 90, 3
	legend := []string{"fast likelihood"}
	if slices.ContainsFunc(variables, func(v Variable) bool { return v.Standard != nil }) {
		legend = append(legend, "standard likelihood")
	}
	charts := make([]*plot.Chart, len(variables))
	for i, variable := range variables {
		fastX, fastY := estimateDensity(variable.Fast)
		standardX, standardY := estimateDensity(variable.Standard)
		x := plot.NewLinearAxis("", plot.EmptyRange.Extend(fastX, standardX))
		y := plot.Axis{Range: plot.Range{Max: plot.Range{}.Extend(fastY, standardY).Pad().Max}}
		charts[i] = plot.NewChart(variable.Name, panelWidth, panelHeight, x, y)
		charts[i].AddLine(plot.GetSeriesClass(0), fastX, fastY)
		charts[i].AddLine(plot.GetSeriesClass(1), standardX, standardY)
	}
	return plot.WriteFigure(out, legend, columnCount, charts)
}

// estimateDensity returns a kernel density estimate with Silverman's bandwidth, between the 0.2% and 99.8% quantiles.
// It is empty if there are no draws, or if their interquartile range is 0.
func estimateDensity(draws []float64) (xs, densities []float64) {
	const pointCount, tail = 120, 0.002
	if len(draws) == 0 {
		return nil, nil
	}
	sorted := slices.Sorted(slices.Values(draws))
	quantile := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, sorted, nil) }
	n := float64(len(sorted))
	bandwidth := 0.9 * min(stat.StdDev(sorted, nil), (quantile(0.75)-quantile(0.25))/1.34) * math.Pow(n, -0.2)
	if !(bandwidth > 0) {
		return nil, nil
	}
	xs, densities = floats.Span(make([]float64, pointCount), quantile(tail), quantile(1-tail)), make([]float64, pointCount)
	for i, x := range xs {
		for _, centre := range sorted {
			densities[i] += distuv.UnitNormal.Prob((x-centre)/bandwidth) / (n * bandwidth)
		}
	}
	return xs, densities
}

// A GridPoint is the time of a gradient, in seconds, for Groups groups of PerGroup observations.
type GridPoint struct {
	Groups, PerGroup           int
	Standard, Fast             float64
	StandardDevice, FastDevice string
}

// SpeedUp is the standard likelihood's time over the fast one's.
func (p GridPoint) SpeedUp() float64 { return p.Standard / p.Fast }

// WriteGridPlot writes an SVG of the speed-up against the observations per group, with a line for each run of
// consecutive points that have the same number of groups.
func WriteGridPlot(out io.Writer, points []GridPoint) error {
	const width, height = 720, 300
	var legend []string
	var xs, ys [][]float64 // per line, as base-10 logarithms
	var ticks []plot.Tick
	for i, point := range points {
		if i == 0 || point.Groups != points[i-1].Groups {
			legend, xs, ys = append(legend, fmt.Sprintf("k = %d groups", point.Groups)), append(xs, nil), append(ys, nil)
		}
		line, x := len(legend)-1, math.Log10(float64(point.PerGroup))
		xs[line], ys[line] = append(xs[line], x), append(ys[line], math.Log10(point.SpeedUp()))
		if line == 0 {
			ticks = append(ticks, plot.Tick{Value: x, Label: strconv.Itoa(point.PerGroup)})
		}
	}
	chart := plot.NewChart("Gaussian likelihood: speed-up of fast over standard, per gradient", width, height,
		plot.Axis{Range: plot.EmptyRange.Extend(xs...).Pad(), Title: "observations per group, n", Ticks: ticks},
		plot.NewLogAxis("speed-up", plot.Range{Max: 1}.Extend(ys...)))
	for line := range legend {
		chart.AddLine(plot.GetSeriesClass(line), xs[line], ys[line])
	}
	return plot.WriteFigure(out, legend, 1, []*plot.Chart{chart})
}
