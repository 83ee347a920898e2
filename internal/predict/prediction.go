package predict

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"gpusample/internal/config"
	"gpusample/internal/design"
	"gpusample/internal/inputerr"
	"gpusample/internal/loader"
	"gpusample/internal/partition"
	"gpusample/internal/savedfit"
	"gpusample/internal/table"
)

// A Query has the fields of gpusample.PredictOptions, which documents them.
type Query struct {
	Data  string
	Table config.Columns
	config.DataFormat
	Type      string
	Parameter string
	Shares    bool
	Groups    []string
	NoGroups  bool
	By        []string
	Weights   string
	Quantiles []float64
	Lead      bool
	Seats     string
	Seed      *uint64
	SaveDraws string
	Force     bool
	Device    string
	Note      func(string)
}

func (o *Query) isPoststratified() bool { return len(o.By) > 0 || o.Weights != "" }

// resolveQuantiles applies the default probabilities, and checks the others.
func resolveQuantiles(probabilities []float64) ([]float64, error) {
	if len(probabilities) == 0 {
		return []float64{0.05, 0.5, 0.95}, nil
	}
	if i := slices.IndexFunc(probabilities, func(p float64) bool { return !(p >= 0 && p <= 1) }); i >= 0 {
		return nil, inputerr.Errorf("the quantiles hold %v; give probabilities from 0 to 1", probabilities[i])
	}
	return probabilities, nil
}

func (o *Query) buildRequest(d *design.Design) (r Request, err error) {
	r = Request{Type: cmp.Or(Type(o.Type), Expected), Parameter: o.Parameter, Shares: o.Shares, Complete: o.isPoststratified()}
	switch {
	case o.NoGroups && len(o.Groups) > 0:
		err = inputerr.Errorf("--groups keeps some group terms, and --no-groups keeps none; give one of them")
	case o.NoGroups:
		r.Groups = design.NoGroups
	case len(o.Groups) > 0:
		r.Groups, err = d.SelectGroups(o.Groups)
	}
	return r, err
}

// nameValues returns the stem of the names of saved draws.
func (r Request) nameValues() string {
	if r.Parameter != "" && r.Type == Linear {
		return string(Linear) + "_" + r.Parameter
	}
	return cmp.Or(r.Parameter, string(r.Type))
}

// A Prediction holds a value for each response and category of each row, or of each group of rows.
type Prediction struct {
	// Responses has brms's names of several responses, and is nil for one.
	Responses []string
	// Categories has those of each response in turn. It is nil if each response has just one value.
	Categories []string
	// Incomplete counts the rows that lack a needed value. Their predictions are NaN.
	Incomplete int
	// HasSubsets says that some rows are outside a response's subset(). Their predictions of it are NaN.
	HasSubsets bool
	// NewGroups has an entry for each grouping factor with groups that the fit has not seen.
	NewGroups []NewGroups
	// TotalSeats is the sum of the groups' seats, if the values are seats, and otherwise 0.
	TotalSeats float64

	seats           []float64   // per pool
	seatDraws       [][]float64 // per label, once the labels hold the estimates of seats
	kind            string
	predictor       *Predictor
	labels          []Predicted // the response and category of each value of a unit
	estimates       *Estimates
	pools           *Pools
	unitOf          []int32  // per row or group: the predictor's unit, or -1
	missingEstimate Estimate // all NaN
}

// Predicted is the summary of one predicted value.
type Predicted struct {
	Row      int      // of the data, from 1; 0 for a group
	By       []string // a group's value in each By column
	Response string   // "" in a model of one response
	Category string
	Estimate
	// Majority is the fraction of draws in which the category has more than half of all seats. It is 0 without seats.
	Majority float64
}

// Predict predicts rows, or poststratifies them. placement stands for o.Device and o.Note.
func Predict(ctx context.Context, f *savedfit.Fit, o Query, placement Placement) (*Prediction, error) {
	var err error
	if o.Quantiles, err = resolveQuantiles(o.Quantiles); err != nil {
		return nil, err
	}
	switch {
	case (o.Lead || o.Seats != "") && (o.Type == string(Linear) || o.Parameter != ""):
		return nil, inputerr.Errorf("--lead and --seats compare all categories, which linear predictors and parameters cannot; use --type epred or response, without --parameter")
	case o.Seats != "" && len(o.By) == 0:
		return nil, inputerr.Errorf("--seats needs --by, whose groups each award their seats to their leader")
	}
	p, err := newPrediction(f, o, placement)
	switch {
	case err != nil:
	case o.Seats != "":
		err = p.awardSeats(ctx, &o)
	case o.Lead && p.Categories == nil:
		err = inputerr.Errorf("--lead compares categories, and a %s model predicts one value; leave it out", p.predictor.Family.Choice().Name)
	default:
		err = checkColumnNames(o.By, p.Responses, p.Categories)
	}
	if err == nil && o.SaveDraws != "" {
		err = p.saveDraws(ctx, f, o.SaveDraws, o.Force)
	}
	if err == nil && o.Seats == "" {
		p.estimates, err = p.predictor.Summarise(ctx, o.Quantiles, o.Lead)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// checkColumnNames refuses a data column that has the name of the results' column of responses or categories.
func checkColumnNames(names, responses, categories []string) error {
	for _, name := range names {
		if name == "category" && categories != nil || name == "response" && responses != nil {
			return inputerr.Errorf("the column %s would give the results two columns of that name; rename it in the data", name)
		}
	}
	return nil
}

// labelValues returns the response and category of each value of a unit, and the lists of Prediction.
func (p *Predictor) labelValues() (values []Predicted, responses, categories []string) {
	for _, output := range p.Outputs {
		if categories = append(categories, output.Labels...); output.Suffix != "" && output.Width > 0 {
			responses = append(responses, output.Suffix)
		}
		for _, category := range output.Labels {
			values = append(values, Predicted{Response: output.Suffix, Category: category})
		}
		if output.Labels == nil && output.Width > 0 {
			values = append(values, Predicted{Response: output.Suffix})
		}
	}
	return values, responses, categories
}

func newPrediction(f *savedfit.Fit, o Query, placement Placement) (*Prediction, error) {
	s, err := f.LoadStructure()
	if err != nil {
		return nil, err
	}
	t, err := readRowsToPredict(f, o, s.Design)
	if err != nil {
		return nil, err
	}
	request, err := o.buildRequest(s.Design)
	if err != nil {
		return nil, err
	}
	frame, err := NewFrame(s, t, request)
	if err != nil {
		return nil, err
	}
	nan := math.NaN()
	p := &Prediction{Incomplete: frame.Dropped, HasSubsets: frame.Excluded > 0 || frame.HasSubsets(), kind: request.nameValues(), unitOf: slices.Repeat([]int32{-1}, t.Rows())}
	p.NewGroups = listNewGroups(s.Design, frame)
	p.missingEstimate = Estimate{Mean: nan, SD: nan, MCSEMean: nan, Lead: nan, Quantiles: slices.Repeat([]float64{nan}, len(o.Quantiles))}
	for unit, row := range frame.Rows {
		p.unitOf[row] = int32(unit)
	}
	if o.isPoststratified() {
		if p.pools, err = NewPools(t, o.By, o.Weights); err != nil {
			return nil, err
		}
		if o.Seats != "" {
			if p.seats, err = readSeats(t, o.Seats, p.pools); err != nil {
				return nil, err
			}
		}
		p.pools.Of, p.pools.Weights = partition.Pick(p.pools.Of, frame.Rows), partition.Pick(p.pools.Weights, frame.Rows)
		p.unitOf = partition.Singletons(len(p.pools.Labels)).Of
	}
	options := Options{Type: request.Type, Parameter: o.Parameter, Seed: *cmp.Or(o.Seed, &f.Seed), Pools: p.pools, Placement: placement}
	if p.predictor, err = New(s, f.Files.Draws(), frame, options); err != nil {
		return nil, err
	}
	p.labels, p.Responses, p.Categories = p.predictor.labelValues()
	return p, nil
}

// CountValuesPerRow returns the number of values that All yields for each row or group.
func (p *Prediction) CountValuesPerRow() int { return len(p.labels) }

func readRowsToPredict(f *savedfit.Fit, o Query, d *design.Design) (*table.Table, error) {
	modelColumns := d.Columns()
	poststratificationColumns := slices.DeleteFunc(append([]string{o.Weights, o.Seats}, o.By...), func(name string) bool { return name == "" })
	path := o.Data
	if o.Data == "" && o.Table == nil {
		path = f.Files.DataPath()
		for _, name := range poststratificationColumns {
			if !slices.Contains(modelColumns, name) {
				return nil, inputerr.Errorf("the fit keeps only the columns of its formula, and %q is none of them%s", name,
					cmp.Or(inputerr.Suggest(name, modelColumns), "; give the rows with --data"))
			}
		}
	}
	t, err := readNewRows(f, path, o, d, poststratificationColumns)
	if err == nil && t.Rows() == 0 {
		err = inputerr.Errorf("%s has no rows to predict; add some", t.Name())
	}
	return t, err
}

// All yields the values in the order of the rows or groups, and within those of the responses and their categories.
// The caller must not change their slices.
func (p *Prediction) All() iter.Seq[Predicted] {
	return func(yield func(Predicted) bool) {
		for i, unit := range p.unitOf {
			for k := range p.labels {
				value := p.labelValue(i, k)
				if unit < 0 {
					value.Estimate = p.missingEstimate
				} else if p.seatDraws == nil {
					value.Estimate = p.estimates.At(int(unit), k)
				}
				if !yield(value) {
					return
				}
			}
		}
	}
}

func (p *Prediction) labelValue(i, k int) Predicted {
	value := p.labels[k]
	if p.pools != nil {
		value.By = p.pools.Labels[i]
	} else {
		value.Row = i + 1
	}
	return value
}

// EachDraw calls visit with the draws that were summarised, up to rounding, chain after chain, until it fails. The
// values are in the order of All, and valid only during the call.
func (p *Prediction) EachDraw(ctx context.Context, visit func(draw int, values []float64) error) error {
	if p.seatDraws != nil {
		return visitSeriesByDraw(ctx, p.seatDraws, visit)
	}
	width := p.predictor.Width()
	aligned := slices.Repeat([]float64{math.NaN()}, len(p.unitOf)*width)
	return p.predictor.EachDraw(ctx, func(draw int, values []float64) error {
		for i, unit := range p.unitOf {
			if unit >= 0 {
				copy(aligned[i*width:][:width], values[int(unit)*width:])
			}
		}
		return visit(draw, aligned)
	})
}

// readNewRows reads the rows to predict as the fitted rows were read, with extraColumns besides the model's.
func readNewRows(f *savedfit.Fit, path string, o Query, d *design.Design, extraColumns []string) (*table.Table, error) {
	choices, err := design.ParseFamilies(d.Syntax, f.Model.Family)
	if err != nil {
		return nil, err
	}
	options, err := d.BuildReadOptions(choices, f.Model.Columns, f.Model.DataFormat)
	if err != nil {
		return nil, err
	}
	options.Format, options.Columns = o.DataFormat, append(options.Columns, extraColumns...)
	return loader.ReadTable(path, o.Table, options)
}
