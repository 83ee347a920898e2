package predict

import (
	"cmp"
	"context"
	"slices"

	"gpusample/internal/config"
	"gpusample/internal/diagnostics"
	"gpusample/internal/export"
	"gpusample/internal/inputerr"
	"gpusample/internal/model"
	"gpusample/internal/savedfit"
	"gpusample/internal/table"
	"gpusample/internal/vec"
)

// The contrasts.
const (
	Difference = "difference"
	Ratio      = "ratio"
)

const (
	// maxEffectValues bounds the series times draws of one pool, or of all if their draws are kept.
	maxEffectValues = 1 << 28
	maxEffectRows   = 5_000_000
)

// An EffectsQuery has the fields of gpusample.EffectsOptions, which documents them.
type EffectsQuery struct {
	Variable string
	At       []Setting
	GridSize int
	Contrast string
	Data     string
	Table    config.Columns
	config.DataFormat
	Type      string
	Parameter string
	Shares    bool
	Groups    []string
	NoGroups  bool
	By        []string
	Weights   string
	Quantiles []float64
	Seed      *uint64
	KeepDraws bool
	SaveDraws string
	Plot      string
	Force     bool
	Device    string
	Note      func(string)
}

// Effects are expected responses, averaged over rows in which a variable is set to each of its values in turn.
type Effects struct {
	Variable string
	// Values has the labels of the variable's values. A contrast has no rows for the first, which is its reference.
	Values []string
	// Positions has the Values as numbers, or as days since 1970-01-01 if IsDate. It is nil for the levels of a factor.
	Positions []float64
	IsDate    bool
	// Contrast is "difference", "ratio" or "".
	Contrast string
	// Quantity names what is averaged: "epred", "linpred" or a parameter.
	Quantity string
	// By has the columns of EffectsOptions.By, and then the others that At gives several values.
	By []string
	// Responses, Categories and NewGroups are as in a Prediction.
	Responses, Categories []string
	NewGroups             []NewGroups
	// Probabilities are those of each row's Quantiles.
	Probabilities []float64
	// Rows are in the order of the Values, and within those of the groups, the responses and the categories.
	Rows []Effect

	axisTitle string
}

// An Effect is the summary of one mean, or of one contrast.
type Effect struct {
	Value    string   // of the variable
	By       []string // the value of each of Effects.By
	Response string   // "" in a model of one response
	Category string
	Estimate
	// Draws are those summarised, chain after chain, if they were to be kept or saved.
	Draws []float64
}

func (o *EffectsQuery) check() (err error) {
	switch {
	case o.Contrast != "" && o.Contrast != Difference && o.Contrast != Ratio:
		return inputerr.Errorf("--contrast is %q, and must be difference or ratio", o.Contrast)
	case o.Type != "" && o.Type != string(Expected) && o.Type != string(Linear):
		return inputerr.Errorf("--type is %q, and must be epred or linpred", o.Type)
	case o.GridSize < 0 || o.GridSize == 1 || o.GridSize > maxScenarios:
		return inputerr.Errorf("--grid is %d, and must be from 2 to %d", o.GridSize, maxScenarios)
	}
	o.Quantiles, err = resolveQuantiles(o.Quantiles)
	return err
}

// ComputeEffects computes effects. placement stands for o.Device and o.Note.
func ComputeEffects(ctx context.Context, f *savedfit.Fit, o EffectsQuery, placement Placement) (*Effects, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	plotFile := export.Destination{Path: o.Plot, Flag: "--plot", Force: o.Force}
	for _, destination := range []export.Destination{plotFile, {Path: o.SaveDraws, Flag: "--save-draws", Force: o.Force}} {
		if err := export.CheckReplaceable(f.Files, destination); destination.Path != "" && err != nil {
			return nil, err
		}
	}
	source, err := loadEffectsSource(f)
	if err != nil {
		return nil, err
	}
	a, newGroups, err := newAverager(source, &o, placement)
	if err != nil {
		return nil, err
	}
	e, labels, err := a.describeEffects(&o, newGroups)
	if err == nil {
		err = a.summariseEffects(ctx, e, labels, &o)
	}
	if err == nil && o.SaveDraws != "" {
		err = e.saveDraws(ctx, f, o.SaveDraws, o.Force)
	}
	if err == nil && o.Plot != "" {
		err = export.WriteFile(f.Files, plotFile, e.WriteSVG)
	}
	if err != nil {
		return nil, err
	}
	if a.hasIncompleteRows && placement.Note != nil {
		placement.Note("Rows that lack a predictor of mi() are left out of the means.")
	}
	return e, nil
}

// readFittedTable returns the rows that the fit used. o names the further columns that they must have.
func readFittedTable(f *savedfit.Fit, s *model.Structure, o Query) (*table.Table, error) {
	t, err := readRowsToPredict(f, o, s.Design)
	if err != nil || t.Rows() == f.Rows {
		return t, err
	}
	_, frame, err := f.ReadFittedRows(s.Design)
	if err != nil {
		return nil, err
	}
	return t.PickRows(frame.Rows, s.Design.Columns()), nil
}

// newAverager reads the rows and the values. It also returns the unseen groups of the rows.
func newAverager(source *EffectsSource, o *EffectsQuery, placement Placement) (a *averager, newGroups []NewGroups, err error) {
	settings, err := mergeSettings(o.Variable, o.At)
	if err != nil {
		return nil, nil, err
	}
	s := source.structure
	// An earlier residual would absorb part of the change in the variable.
	independent := *s
	independent.Design, independent.Processes = s.Design.RemoveAutocorrelation(), nil
	a = &averager{Structure: &independent, draws: source.draws}
	isSet := func(name string) bool {
		return slices.ContainsFunc(settings, func(s Setting) bool { return s.Column == name })
	}
	rows := Query{
		Data: o.Data, Table: o.Table, DataFormat: o.DataFormat, Type: o.Type, Parameter: o.Parameter, Shares: o.Shares,
		Groups: o.Groups, NoGroups: o.NoGroups, By: slices.DeleteFunc(slices.Clone(o.By), isSet), Weights: o.Weights,
	}
	if a.request, err = rows.buildRequest(s.Design); err == nil {
		err = a.request.check(s)
	}
	if err != nil {
		return nil, nil, err
	}
	hasNewRows := o.Data != "" || o.Table != nil
	a.request.Complete, a.options = hasNewRows, Options{Type: a.request.Type, Parameter: o.Parameter, Seed: *cmp.Or(o.Seed, &source.seed), Placement: placement}
	fittedRows := rows
	if hasNewRows {
		fittedRows = Query{}
	}
	t, err := source.readFittedRows(fittedRows)
	if err != nil {
		return nil, nil, err
	}
	inputs := a.request.listInputs(a.Structure)
	if a.scenarios, err = newScenarios(s.Design, t, listColumns(s.Design, inputs), settings, cmp.Or(o.GridSize, defaultGridSize)); err != nil {
		return nil, nil, err
	}
	if hasNewRows {
		if t, newGroups, err = a.readNewPopulation(source, rows); err != nil {
			return nil, nil, err
		}
	}
	pools, err := NewPools(t, rows.By, rows.Weights)
	if err != nil {
		return nil, nil, err
	}
	counts := a.request.listCounts(s, hasNewRows || source.usesFittedOffers)
	columns := slices.DeleteFunc(listColumns(s.Design, append(inputs, counts...)), func(name string) bool {
		_, err := t.Column(name) // an optional column may be absent
		return isSet(name) || err != nil
	})
	// Rows that differ in their counts alone can have the same trials and categories on offer.
	a.population, a.options.hasDistinctRows = newPopulation(s.Design, t, columns, pools), counts == nil
	return a, newGroups, nil
}

// readNewPopulation reads the rows of --data. It codes them all once, so that no chunk has a fault of its own.
func (a *averager) readNewPopulation(source *EffectsSource, o Query) (*table.Table, []NewGroups, error) {
	t, err := source.readNewRows(o)
	if err != nil {
		return nil, nil, err
	}
	frame, err := NewFrame(a.Structure, a.scenarios.apply(t, make([]int32, t.Rows())), a.request)
	if err != nil {
		return nil, nil, err
	}
	return t, listNewGroups(source.structure.Design, frame), nil
}

// describeEffects returns effects without rows, and the labels of a pool's values.
func (a *averager) describeEffects(o *EffectsQuery, newGroups []NewGroups) (e *Effects, labels []Predicted, err error) {
	variable := &a.scenarios.columns[0]
	e = &Effects{
		Variable: variable.values.Name(), Values: variable.labels, Positions: variable.positions, IsDate: variable.isDate, Contrast: o.Contrast,
		Quantity: a.request.nameValues(), By: slices.Clone(o.By), NewGroups: newGroups, Probabilities: o.Quantiles,
	}
	for _, column := range a.scenarios.columns[1:] {
		if name := column.values.Name(); len(column.labels) > 1 && !slices.Contains(e.By, name) {
			e.By = append(e.By, name)
		}
	}
	switch {
	case slices.Contains(e.By, e.Variable):
		return nil, nil, inputerr.Errorf("%s is both the variable and in --by; for the mean of each of its groups' own rows, use predict --by", e.Variable)
	case len(slices.Compact(slices.Sorted(slices.Values(e.By)))) < len(e.By):
		return nil, nil, inputerr.Errorf("--by has a column twice; remove one")
	case e.Contrast != "" && len(e.Values) < 2:
		return nil, nil, inputerr.Errorf("--contrast compares with the first value of %s, and there is no other; give two or more with --at", e.Variable)
	}
	firstRow, err := a.newChunkPredictor(chunk{0, 1, 0, a.scenarios.count})
	if err != nil {
		return nil, nil, err
	}
	for _, groups := range listNewGroups(a.Design, firstRow.frame) {
		if a.scenarios.findColumn(groups.Factor) != nil {
			e.NewGroups = append(slices.DeleteFunc(e.NewGroups, func(g NewGroups) bool { return g.Factor == groups.Factor }), groups)
		}
	}
	labels, e.Responses, e.Categories = firstRow.labelValues()
	e.axisTitle = nameAxis(e, firstRow, a.request)
	return e, labels, checkColumnNames(append([]string{e.Variable}, e.By...), e.Responses, e.Categories)
}

// labelGroup returns the value of each of the columns in a pool and a scenario.
func (a *averager) labelGroup(columns []string, pool, scenario int) (values []string) {
	poolLabels := a.labels[pool]
	for _, name := range columns {
		if column := a.scenarios.findColumn(name); column != nil {
			values = append(values, column.labels[column.findValueIndex(scenario)])
		} else {
			values, poolLabels = append(values, poolLabels[0]), poolLabels[1:]
		}
	}
	return values
}

// summariseEffects sets e.Rows. It holds the draws of a round of pools at a time.
func (a *averager) summariseEffects(ctx context.Context, e *Effects, labels []Predicted, o *EffectsQuery) error {
	width, poolCount, keepsDraws := len(labels), len(a.labels), o.KeepDraws || o.SaveDraws != ""
	valueSize := a.scenarios.columns[0].stride * width // the series of one pool at one value of the variable
	poolSize, firstValue := len(e.Values)*valueSize, 0
	if e.Contrast != "" {
		firstValue = 1
	}
	if poolSize*a.draws.count > maxEffectValues || poolSize*poolCount > maxEffectRows || keepsDraws && poolSize*poolCount*a.draws.count > maxEffectValues {
		return inputerr.Errorf("%d means in %d draws are too many to hold; use fewer values or --by groups", poolSize*poolCount, a.draws.count)
	}
	e.Rows = make([]Effect, (len(e.Values)-firstValue)*poolCount*valueSize)
	statistics := newWorkerPool(func() *diagnostics.Summariser {
		return diagnostics.NewSummariser(a.draws.chains, a.draws.iterations, 0)
	})
	roundPools := max(1, poolValues/4/(poolSize*a.draws.stride))
	for firstPool := 0; firstPool < poolCount; firstPool += roundPools {
		means, err := a.computeMeans(ctx, firstPool, min(firstPool+roundPools, poolCount), width)
		if err != nil {
			return err
		}
		err = statistics.runTasks(ctx, len(means), func(summariser *diagnostics.Summariser, i int) error {
			pool, value, series := firstPool+i/poolSize, i%poolSize/valueSize, means[i]
			switch reference := means[i-value*valueSize]; {
			case value < firstValue:
				return nil
			case e.Contrast == Difference:
				vec.Sub(series, series, reference)
			case e.Contrast == Ratio:
				vec.Div(series, series, reference)
			}
			row := &e.Rows[((value-firstValue)*poolCount+pool)*valueSize+i%valueSize]
			*row = Effect{
				Value: e.Values[value], By: a.labelGroup(e.By, pool, i%poolSize/width), Response: labels[i%width].Response,
				Category: labels[i%width].Category, Estimate: estimateSeries(summariser, series, e.Probabilities),
			}
			if keepsDraws {
				row.Draws = slices.Clip(series)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (e *Effects) saveDraws(ctx context.Context, f *savedfit.Fit, path string, force bool) error {
	var names []string
	var series [][]float64
	for _, row := range e.Rows {
		names = append(names, formatColumnName(cmp.Or(e.Contrast, e.Quantity), append([]string{row.Value}, row.By...), row.Response, row.Category))
		series = append(series, row.Draws)
	}
	return writeDraws(f, path, force, names, func(visit func(int, []float64) error) error { return visitSeriesByDraw(ctx, series, visit) })
}
