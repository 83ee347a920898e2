package report

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
	"gpusample/internal/partition"
	"gpusample/internal/plot"
	"gpusample/internal/predict"
	"gpusample/internal/table"
)

const (
	maxEffectPlots       = 12 // predictors, over all responses
	maxWidePlots         = 6
	maxEffectDraws       = 400
	maxEffectRows        = 2500
	maxEffectValues      = 8000 // rows averaged, times their expected values
	maxPartnerLevels     = 4
	maxPartialCategories = 2
	effectGridSize       = 40
)

// An effectsPlotter plots one response against the model's predictors.
type effectsPlotter struct {
	*report
	sample   *replicates
	response int
	source   *predict.EffectsSource
	failed   []string // columns
}

// A categorySet is some columns of a response, whose means are over the same rows of the sample.
type categorySet struct {
	title   string
	columns []int
	rows    []int
}

// plotEffects returns a response's figures, of at most limit predictors.
func (p *effectsPlotter) plotEffects(limit int) (figures []figure, err error) {
	columns, sets := p.listColumns(), p.listCategorySets()
	main, plottedCount := figure{Title: p.Structure.Responses[p.response].Suffix}, min(len(columns), limit)
	width := halfWidth
	if plottedCount > maxWidePlots {
		width = thirdWidth
	} else if plottedCount*len(sets) == 1 {
		width = twoThirdsWidth
	}
	for i, column := range columns[:plottedCount] {
		if i > 0 { // a category that is not always on offer has only the first plot
			sets = sets[:1]
		}
		for _, set := range sets {
			charts, err := p.plotColumn(column, p.findPartner(column), set, width)
			if err != nil {
				return nil, err
			}
			main.Charts = append(main.Charts, charts...)
		}
	}
	main.Note = p.describeOmissions(plottedCount, len(columns), len(main.Charts))
	column, group := p.findPublicVaryingEffect(columns)
	if group == "" {
		return []figure{main}, nil
	}
	charts, err := p.plotColumn(column, group, sets[0], quarterWidth)
	return []figure{main, {Title: column + ", by " + group, Note: "Each panel averages one group's rows, and has its own scale.", Charts: charts}}, err
}

func (p *effectsPlotter) describeOmissions(plottedCount, columnCount, chartCount int) string {
	var notes []string
	if plottedCount < columnCount {
		notes = append(notes, Sprintf("These are %d of %d predictors; gpusample effects plots any.", plottedCount, columnCount))
	}
	if p.failed != nil {
		notes = append(notes, "The expected response or share cannot be computed at the values of "+strings.Join(slices.Compact(p.failed), ", ")+"; try gpusample effects.")
	} else if chartCount == 0 {
		return Sprintf("There is no plot: outside the group terms, no number and no factor of up to %d levels changes the expected response.", smallFactorLevels-1)
	}
	if len(p.sample.order) < p.sample.allRows {
		notes = append(notes, Sprintf("The bins hold a random sample of %d of the %d rows.", len(p.sample.order), p.sample.allRows))
	}
	if p.sample.censoredCount > 0 {
		notes = append(notes, "In the bins, a censored row has a simulated value within its range.")
	}
	if len(p.sample.categories) > plot.ColourCount {
		notes = append(notes, Sprintf("A plot has at most %d of the %d categories.", plot.ColourCount, len(p.sample.categories)))
	}
	return strings.Join(notes, " ")
}

// getParts returns the formulas of the response.
func (p *effectsPlotter) getParts() []formula.Part {
	return p.Structure.Design.Syntax.ListParts(p.response)
}

// listColumns returns the predictors' columns without those of offsets: first the inputs of walks and smooths. It omits
// a factor whose levels may be individuals.
func (p *effectsPlotter) listColumns() []string {
	var inputs []*formula.Expr
	parts := slices.Clone(p.getParts())
	for i, part := range parts {
		for _, t := range part.GaussianTerms {
			inputs = append(inputs, t.Inputs...)
		}
		for _, smooth := range part.Smooths {
			inputs = append(inputs, smooth.Inputs...)
		}
		parts[i].Offsets, parts[i].Autocorrelation = nil, nil
	}
	return slices.DeleteFunc(p.listDataColumns(append(inputs, formula.ListPredictors(parts, false)...)), func(column string) bool {
		levels, _ := p.Structure.Design.FindLevels(column)
		return len(levels) > maxNamedLevels || len(levels) >= smallFactorLevels && !p.arePublic([]string{column})
	})
}

// listCategorySets returns the columns that are on offer in every row, and then some of the others, each with its rows.
func (p *effectsPlotter) listCategorySets() []categorySet {
	sets := []categorySet{{}}
	rows := generateSlice(len(p.sample.observed), p.sample.listInformativeRows)
	sets[0].rows = slices.MaxFunc(rows, func(a, b []int) int { return len(a) - len(b) })
	for k := range rows {
		if isComplete := slices.Equal(rows[k], sets[0].rows); isComplete && len(sets[0].columns) < plot.ColourCount {
			sets[0].columns = append(sets[0].columns, k)
		} else if !isComplete && len(rows[k]) >= minRows && len(sets) <= maxPartialCategories {
			sets = append(sets, categorySet{p.sample.categories[k] + ", where on offer", []int{k}, rows[k]})
		}
	}
	return sets
}

// findPartner returns a factor of few levels that interacts with column, or "". Categories need the colours themselves.
func (p *effectsPlotter) findPartner(column string) string {
	var interactions [][]*formula.Expr
	for _, part := range p.getParts() {
		for _, t := range slices.Concat(part.Terms, part.ProductTerms) {
			interactions = append(interactions, generateSlice(len(t), func(i int) *formula.Expr { return t[i].Expr }))
		}
		for _, smooth := range part.Smooths {
			interactions = append(interactions, append(slices.Clone(smooth.Inputs), smooth.By))
		}
	}
	for _, expressions := range interactions {
		columns := p.listDataColumns(expressions)
		for _, partner := range columns {
			levels, _ := p.Structure.Design.FindLevels(partner)
			if p.sample.categories == nil && partner != column && slices.Contains(columns, column) && levels != nil && len(levels) <= maxPartnerLevels {
				return partner
			}
		}
	}
	return ""
}

// findPublicVaryingEffect returns the first of columns that has a walk or a slope by a public group, and that group.
func (p *effectsPlotter) findPublicVaryingEffect(columns []string) (column, group string) {
	for _, column := range columns {
		for _, part := range p.getParts() {
			for _, t := range part.GaussianTerms {
				inputs, groups := slices.Clone(t.Inputs), p.listDataColumns(t.Factor)
				for _, variable := range slices.Concat(t.Terms...) {
					inputs = append(inputs, variable.Expr)
				}
				if len(groups) != 1 || !p.arePublic(groups) || groups[0] == column || !slices.Contains(p.listDataColumns(inputs), column) {
					continue
				}
				if levels, _ := p.Structure.Design.FindLevels(groups[0]); len(levels) <= maxNamedLevels {
					return column, groups[0]
				}
			}
		}
	}
	return "", ""
}

const weightColumn = "(trials times weights)"

// samplePopulation returns a bounded random sample of the set's rows, with the weights that they have in the bins.
func (p *effectsPlotter) samplePopulation(set categorySet) (*table.Table, error) {
	r := p.sample
	rowCount := min(len(set.rows), maxEffectRows, max(minRows, maxEffectValues/countValues(p.Structure)))
	rows := slices.Sorted(slices.Values(set.rows[:rowCount]))
	weights, err := table.New("weights", map[string]any{
		weightColumn: generateSlice(rowCount, func(i int) float64 { return r.weights[rows[i]] * r.trials[set.columns[0]][rows[i]] }),
	})
	if err != nil {
		return nil, err
	}
	column, err := weights.Column(weightColumn)
	if err != nil {
		return nil, err
	}
	return p.Data.PickRows(gatherByIndex(r.frame.Rows, rows), p.Structure.Design.Columns()).SetColumn(column, partition.Singletons(rowCount).Of), nil
}

// computeEffects keeps the means of the set's columns. by may be "".
func (p *effectsPlotter) computeEffects(column, by string, set categorySet) (*predict.Effects, error) {
	response := &p.Structure.Responses[p.response]
	rows, err := p.samplePopulation(set)
	if err != nil {
		return nil, err
	}
	query := predict.EffectsQuery{
		Variable: column, GridSize: effectGridSize, Quantiles: []float64{0.05, 0.95}, Weights: weightColumn,
		Shares: response.GetKind() != family.Number && response.GetKind() != family.Proportions,
	}
	if by != "" {
		query.By = []string{by}
	}
	e, err := p.source.ComputeOnRows(p.ctx, rows, query)
	if err != nil {
		return nil, err
	}
	categories := gatherByIndex(p.sample.categories, set.columns)
	e.Rows = slices.DeleteFunc(e.Rows, func(row predict.Effect) bool {
		return row.Response != response.Suffix || categories != nil && !slices.Contains(categories, row.Category)
	})
	for i := range e.Rows {
		e.Rows[i].Response = "" // the figure's title has it
	}
	e.Responses, e.Categories = nil, categories
	return e, nil
}

// plotColumn returns the charts of one predictor. It has none if the means are constant, or cannot be computed.
func (p *effectsPlotter) plotColumn(column, by string, set categorySet, width int) (charts []*plot.Chart, err error) {
	if len(set.rows) < minRows {
		return nil, nil
	}
	e, err := p.computeEffects(column, by, set)
	if errors.Is(err, inputerr.ErrInput) { // its message may quote a row
		p.failed = append(p.failed, column)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	legend, panels := e.ArrangePanels()
	if !slices.ContainsFunc(panels, hasVaryingCurve) {
		return nil, nil
	}
	overlays, err := p.binData(e, set)
	if err != nil {
		return nil, err
	}
	if len(panels) == 1 {
		width = max(width, thirdWidth)
	}
	for _, panel := range panels {
		own := generateSlice(len(panel.Curves), func(i int) overlay { return overlays[panel.Curves[i].Index] })
		span := plot.EmptyRange
		for i, o := range own {
			if span = span.Extend(o.observed, o.fitted); set.title != "" {
				panel.Curves[i].Label = set.columns[0] % plot.ColourCount
			}
		}
		c := e.BuildChart(panel, width, span, p.nameResponseAxis(width))
		if !e.HasLines() {
			c.Y.Title = "" // the caption has it
		}
		addOverlays(c, e, panel, own)
		if c.Title = cmp.Or(strings.TrimPrefix(panel.Title, by+" = "), design.JoinNames("Effect of "+column, " on ", set.title)); len(legend) > 1 && charts == nil {
			c.Legend = legend
		}
		charts = append(charts, c)
	}
	return charts, nil
}

func (p *effectsPlotter) nameResponseAxis(width int) string {
	response, value := &p.Structure.Responses[p.response], p.Structure.Design.Syntax.Responses[p.response].Values()[0].String()
	switch kind := response.GetKind(); {
	case width == quarterWidth:
		return ""
	case p.sample.categories != nil:
		return "share"
	case kind == family.Binary && len(response.Categories) == 2:
		return "share of " + response.Categories[1]
	case kind == family.Binary || kind == family.Successes:
		return "share of " + value
	}
	return response.Name
}

func hasVaryingCurve(panel predict.EffectPanel) bool {
	return slices.ContainsFunc(panel.Curves, func(c predict.EffectCurve) bool {
		return !floats.EqualApprox(c.Mean, slices.Repeat(c.Mean[:1], len(c.Mean)), 1e-13)
	})
}
