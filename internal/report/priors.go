package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/diagnostics"
	"gpusample/internal/model"
	"gpusample/internal/plot"
	"gpusample/internal/sensitivity"
	"gpusample/internal/tablewriter"
)

const (
	maxPriorCharts        = 16
	maxDiagnosedVariables = 1000
	maxCellEvaluations    = 200_000_000 // of the likelihood, over all draws
)

// A priorSection holds the priors against the posteriors, and the variables that are sensitive to the priors.
type priorSection struct {
	Sentences []string
	Rows      [][]string
	Charts    []*plot.Chart
	LeftOut   string
}

func (r *report) buildPriorSection(classes []class) (section priorSection, err error) {
	marginals := r.TopLevelPriors.Marginals
	switch {
	case r.PriorOnly:
		return priorSection{LeftOut: "The fit is of the prior alone, so there is no posterior to compare it with."}, nil
	case len(marginals) == 0:
		return priorSection{LeftOut: "Every prior is flat or constant, so there is none to compare or to scale."}, nil
	}
	variables, rows, err := r.diagnoseSensitiveVariables()
	section.Sentences = sensitivity.DescribeDiagnoses(rows)
	for _, row := range rows[:min(len(rows), maxPerClass)] {
		section.Rows = append(section.Rows, formatCells(tablewriter.Label(row.Name), tablewriter.Fixed(row.Prior.Value, 2),
			tablewriter.Fixed(row.Likelihood.Value, 2), tablewriter.Fixed(row.Likelihood.Noise, 2), tablewriter.Label(string(row.Diagnosis))))
	}
	for _, index := range selectMarginals(marginals, variables[:min(len(variables), maxPriorCharts/2)], classes) {
		c := r.plotPriorAndPosterior(&marginals[index])
		if i := slices.Index(variables, marginals[index].Variable); i >= 0 {
			c.Note += "; " + string(rows[i].Diagnosis)
		}
		section.Charts = append(section.Charts, c)
	}
	var notes []string
	if len(section.Charts) < len(marginals) {
		notes = append(notes, Sprintf("The plots show %d of the %d parameters that have a proper prior.", len(section.Charts), len(marginals)))
	}
	if r.Structure.MainVariables > maxDiagnosedVariables {
		notes = append(notes, Sprintf("%d of %d variables were diagnosed.", maxDiagnosedVariables, r.Structure.MainVariables))
	}
	if len(rows) > maxPerClass {
		notes = append(notes, Sprintf("The table has the %d most sensitive of %d.", maxPerClass, len(rows)))
	}
	section.LeftOut = strings.Join(notes, " ")
	return section, err
}

// diagnoseSensitiveVariables returns the main variables that have a diagnosis, the most sensitive first. It evaluates
// the likelihood only if there are any.
func (r *report) diagnoseSensitiveVariables() (variables []int, rows []sensitivity.Row, err error) {
	analysis := sensitivity.NewAnalysis(r.ctx, r.Structure, r.Draws, r.TopLevelPriors)
	candidates := selectEvenIndices(r.Structure.MainVariables, maxDiagnosedVariables)
	if rows, err = analysis.DiagnoseVariables(candidates); err != nil {
		return nil, nil, err
	}
	order := slices.DeleteFunc(listIndices(len(rows)), func(i int) bool { return rows[i].Diagnosis == sensitivity.Insensitive })
	if len(order) == 0 {
		return nil, nil, nil
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rows[b].Prior.Value, rows[a].Prior.Value) })
	if err := analysis.AddLikelihood(r.LikelihoodRows, maxCellEvaluations); err != nil {
		return nil, nil, err
	}
	variables = gatherByIndex(candidates, order)
	rows, err = analysis.DiagnoseVariables(variables)
	return variables, rows, err
}

// selectMarginals returns ascending indices of marginals: those of the preferred variables, and then of each class in turn.
func selectMarginals(marginals []model.MarginalPrior, preferred []int, classes []class) (indices []int) {
	for _, variable := range slices.Concat(preferred, interleaveClasses(classes)) {
		index, exists := slices.BinarySearchFunc(marginals, variable, func(p model.MarginalPrior, v int) int { return p.Variable - v })
		if exists && len(indices) < maxPriorCharts && !slices.Contains(indices, index) {
			indices = append(indices, index)
		}
	}
	slices.Sort(indices)
	return indices
}

// plotPriorAndPosterior draws both densities on one scale. The axis holds the posterior, and extends towards the bulk
// of the prior by a bounded multiple of its width.
func (r *report) plotPriorAndPosterior(p *model.MarginalPrior) *plot.Chart {
	const pointCount, maxExtension, step = 120, 0.75, 1e-3
	draws := p.ComputeDraws(r.draws)
	q := diagnostics.Quantiles(draws, []float64{0.003, 0.997})
	lower, upper, extension := p.ComputeQuantile(0), p.ComputeQuantile(1), maxExtension*(q[1]-q[0])
	span := plot.Range{Min: min(q[0], max(p.ComputeQuantile(0.01), q[0]-extension)), Max: max(q[1], min(p.ComputeQuantile(0.95), q[1]+extension))}
	x := plot.NewLinearAxis("", span)
	estimator := newDensityEstimator(plot.Range{Min: max(x.Min, lower), Max: min(x.Max, upper)}, pointCount, draws)
	reflected := slices.Clone(draws) // at the bounds, where the estimate would otherwise be half the density
	for _, draw := range draws {
		reflected = append(reflected, 2*lower-draw, 2*upper-draw)
	}
	xs, posterior := estimator.listPoints(), estimator.estimate(reflected, slices.Repeat([]float64{1 / float64(len(draws))}, len(reflected)))

	// The density at the median normalises the prior.
	logDensities := p.ComputeLogDensities(append(slices.Clone(xs), p.ComputeQuantile(0.5)))
	medianDensity := 2 * step / (p.ComputeQuantile(0.5+step) - p.ComputeQuantile(0.5-step))
	prior := generateSlice(pointCount, func(i int) float64 { return medianDensity * math.Exp(logDensities[i]-logDensities[pointCount]) })
	height := floats.Max(posterior)
	c := plot.NewChart(p.Name, quarterWidth, 0.45*plotHeight, x, plot.Axis{Range: plot.Range{Max: 1.05 * max(height, min(floats.Max(prior), 3*height))}})
	c.AddBand("posterior-area", xs, make([]float64, pointCount), posterior)
	c.AddLine("median", xs, posterior)
	c.AddLine("prior", xs, prior)
	c.Note = plot.TruncateMiddle(plot.MaxTitleLength, p.Statement)
	return c
}
