// Package report draws a fit as one HTML page that needs no script and no network. The page's size
// is bounded whatever the fit's: each section shows a capped selection, and says so.
package report

import (
	"cmp"
	"context"
	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"gpusample/internal/design"
	"gpusample/internal/diagnostics"
	"gpusample/internal/formula"
	"gpusample/internal/model"
	"gpusample/internal/plot"
	"gpusample/internal/predict"
	"gpusample/internal/table"
	"gpusample/internal/tablewriter"
)

// Options has the fields of gpusample.ReportOptions, which documents them.
type Options struct {
	ShowGroups []string
}

// A Fit is all that a page shows.
type Fit struct {
	Structure      *model.Structure
	Draws          diagnostics.Draws
	Summary        []diagnostics.Summary
	Superchains    int
	Divergent      []bool // per draw, chain after chain
	Data           *table.Table
	Rows           *design.Frame // that were fitted
	LikelihoodRows *design.Frame // Rows, with a weight of 0 where they were held out
	TopLevelPriors *model.TopLevelPriors
	Seed           uint64
	Options

	Formula        string
	Priors         []string
	PriorOnly      bool
	Problems       []string // none if the fit is trusted
	Model, Sampler []Fact
	Accuracy       accuracySection
}

// A Fact is a line of a description.
type Fact struct{ Name, Value string }

// A figure is a set of charts with a heading and a word on how to read them.
type figure struct {
	Title, Note string
	Charts      []*plot.Chart
}

// A report is a page being made. It keeps the first error in reading the draws.
type report struct {
	*Fit
	ctx                context.Context
	chains, iterations int
	factors            []factor
	err                error

	Table                                                            []rowGroup
	Checks                                                           []check // per response
	Estimates, Smooths                                               []*plot.Chart
	Effects, Walks, GroupEffects, Traces                             []figure
	PriorSection                                                     priorSection
	SmoothsLeftOut, WalksLeftOut, GroupEffectsLeftOut, ChecksLeftOut string
}

var (
	//go:embed page.html
	pageText string
	//go:embed page.css
	style string
)

const (
	maxText   = 2000 // characters
	maxPriors = 100
)

// Chart sizes in pixels.
const (
	columnWidth    = 80 // of the page's grid
	quarterWidth   = 3 * columnWidth
	thirdWidth     = 4 * columnWidth
	halfWidth      = 6 * columnWidth
	twoThirdsWidth = 8 * columnWidth
	plotHeight     = 170.0
)

// chooseWidth returns the width with which chartCount charts best fill their rows.
func chooseWidth(chartCount int) int {
	if chartCount <= 2 || chartCount == 4 {
		return halfWidth
	}
	return thirdWidth
}

// Write writes the page.
func Write(ctx context.Context, out io.Writer, fit *Fit) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"style":       func() template.CSS { return template.CSS(style + plot.Stylesheet) },
		"columnCount": func(width int) int { return width / columnWidth },
		"colour":      plot.GetColourClass,
		"minRows":     func() int { return minRows },
		"name":        func(text string) string { return plot.TruncateMiddle(plot.MaxTitleLength, text) },
		"text":        func(text string) string { return plot.TruncateMiddle(maxText, text) },
	}).Parse(pageText)
	if err != nil {
		return err
	}
	r, err := buildReport(ctx, fit)
	if err != nil {
		return err
	}
	return page.Execute(out, r)
}

func buildReport(ctx context.Context, fit *Fit) (r *report, err error) {
	r = &report{Fit: fit, ctx: ctx}
	r.chains, r.iterations, _ = fit.Draws.Shape()
	if r.factors, err = r.listFactors(); err != nil {
		return nil, err
	}
	classes, worst := r.classes(), r.worst()
	r.Table = r.table(classes, worst)
	r.Estimates = r.plotEstimates(classes)
	r.Walks, r.WalksLeftOut = r.plotWalks()
	r.Smooths, r.SmoothsLeftOut = r.plotSmooths()
	r.GroupEffects, r.GroupEffectsLeftOut = r.plotGroupEffects()
	r.Traces = r.traces(classes, worst)
	if r.PriorSection, err = r.buildPriorSection(classes); err != nil {
		return nil, err
	}
	err = r.addResponses()
	return r, cmp.Or(r.err, err)
}

// addResponses adds what compares each response with the data.
func (r *report) addResponses() error {
	var notes []string
	responses := r.Structure.Responses
	source := predict.NewEffectsSource(r.Structure, r.Draws, selectEvenIndices(r.chains*r.iterations, maxEffectDraws), r.Seed)
	if len(responses) > maxCheckedResponses {
		notes = append(notes, Sprintf("The first %d of %d responses.", maxCheckedResponses, len(responses)))
	}
	for i := range min(len(responses), maxCheckedResponses) {
		if responses[i].HasBaselineHazard() {
			notes = append(notes, "A cox model predicts no times, so "+responses[i].Name+" is not compared with the data.")
			continue
		}
		simulated, err := replicate(r, i)
		if err != nil {
			return err
		}
		if simulated == nil {
			notes = append(notes, Sprintf("%s has fewer than %d rows, which a comparison with the data would disclose.", responses[i].Name, minRows))
			continue
		}
		r.Checks = append(r.Checks, newCheck(r.Structure, &responses[i], simulated))
		plotter := effectsPlotter{report: r, sample: simulated, response: i, source: source}
		figures, err := plotter.plotEffects(maxEffectPlots / min(len(responses), maxCheckedResponses))
		if err != nil {
			return err
		}
		r.Effects = append(r.Effects, figures...)
	}
	r.ChecksLeftOut = strings.Join(notes, " ")
	return nil
}

// listDataColumns returns the columns that some expressions read, once each.
func (r *report) listDataColumns(expressions []*formula.Expr) (columns []string) {
	for _, e := range expressions {
		for _, name := range e.Columns() {
			if r.Data.Has(name.Text) && !slices.Contains(columns, name.Text) {
				columns = append(columns, name.Text)
			}
		}
	}
	return columns
}

// ShownPriors are the priors, of which a model can have one per coefficient.
func (r *report) ShownPriors() []string {
	if len(r.Priors) <= maxPriors {
		return r.Priors
	}
	return append(r.Priors[:maxPriors:maxPriors], Sprintf("and %d more, in fit.json", len(r.Priors)-maxPriors))
}

// draws returns those of one variable, chain after chain.
func (r *report) draws(variable int) []float64 {
	values := make([]float64, r.chains*r.iterations)
	if r.err = cmp.Or(r.err, r.ctx.Err()); r.err == nil {
		r.err = r.Draws.Read(variable, 1, values)
	}
	return values
}

// Sprintf is fmt's, with separators between thousands.
func Sprintf(format string, args ...any) string {
	return message.NewPrinter(language.English).Sprintf(format, args...)
}

func formatCells(cells ...tablewriter.Cell) []string {
	return generateSlice(len(cells), func(i int) string { return cells[i].String() })
}
