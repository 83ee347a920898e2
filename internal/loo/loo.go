// Package loo estimates the leave-one-out predictive accuracy of saved fits, and compares them.
package loo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"gpusample/internal/design"
	"gpusample/internal/inputerr"
	"gpusample/internal/model"
	"gpusample/internal/predict"
	"gpusample/internal/psis"
	"gpusample/internal/savedfit"
	"gpusample/internal/table"
)

// A LOO estimates how well a fit predicts each of its rows from the others.
type LOO struct {
	ELPD Total // the expected log predictive density; higher is better
	P    Total // the effective number of parameters
	// Pointwise has an element for each fitted row. One whose K is above Limit is unreliable, unless it was refitted.
	Pointwise []psis.Pointwise
	Methods   []Method // per element of Pointwise
	Limit     float64
	// RequiredRefits counts the distinct rows that importance sampling left unreliable, where refits were permitted.
	// If they are more than MaxRefits, none was made.
	RequiredRefits, MaxRefits int

	tableRows      []int32
	formatLocation func(row int) string
}

// A Total is a sum over rows, with its standard error.
type Total struct{ Estimate, SE float64 }

func sumRows(n int, term func(i int) float64) Total {
	terms := make([]float64, n)
	for i := range terms {
		terms[i] = term(i)
	}
	mean, variance := stat.MeanVariance(terms, nil)
	return Total{float64(n) * mean, math.Sqrt(float64(n) * variance)}
}

// Place says where element i of Pointwise was in the data, such as "data.csv:14".
func (l *LOO) Place(i int) string { return l.formatLocation(int(l.tableRows[i])) }

// GetDataRow returns the row of the data, from 1, of element i of Pointwise.
func (l *LOO) GetDataRow(i int) int { return int(l.tableRows[i]) + 1 }

// MaxK is the largest Pareto k of the rows that were not refitted, or 0 if there are none.
func (l *LOO) MaxK() float64 {
	maxK := math.Inf(-1)
	for i, p := range l.Pointwise {
		if l.Methods[i] != MethodRefit {
			maxK = max(maxK, p.K)
		}
	}
	if math.IsInf(maxK, -1) {
		return 0
	}
	return maxK
}

// Unreliable lists the elements of Pointwise whose K is above Limit and that were not refitted, the worst first.
func (l *LOO) Unreliable() []int {
	var worst []int
	for i, p := range l.Pointwise {
		if p.K > l.Limit && l.Methods[i] != MethodRefit {
			worst = append(worst, i)
		}
	}
	slices.SortStableFunc(worst, func(a, b int) int { return cmp.Compare(l.Pointwise[b].K, l.Pointwise[a].K) })
	return worst
}

// fitWithRows is a fit with its rows.
type fitWithRows struct {
	fit       *savedfit.Fit
	structure *model.Structure
	frame     *design.Frame
	table     *table.Table
}

// loadFittedRows reads the fitted rows. Messages refer to the fit by name.
func loadFittedRows(f *savedfit.Fit, name string) (*fitWithRows, error) {
	if err := f.RequireAllRows(name); err != nil {
		return nil, err
	}
	s, err := f.LoadStructure()
	if err != nil {
		return nil, err
	}
	t, frame, err := f.ReadFittedRows(s.Design)
	if err != nil {
		return nil, err
	}
	return &fitWithRows{f, s, frame, t}, nil
}

// Options say how far an estimate goes beyond plain importance sampling.
type Options struct {
	Placement predict.Placement
	// IsPlainPSIS neither interpolates between rows, nor integrates over a row's own effects, nor refits.
	IsPlainPSIS bool
	// Refit, if set, fits the model of f without one of its fitted rows.
	Refit     func(ctx context.Context, f *savedfit.Fit, row int32) (*savedfit.Fit, error)
	MaxRefits int // or 0 for a default
}

func (o *Options) note(text string) {
	if o.Placement.Note != nil {
		o.Placement.Note(text)
	}
}

// Estimate is EstimateWithOptions without refits.
func Estimate(ctx context.Context, f *savedfit.Fit, placement predict.Placement) (*LOO, error) {
	return EstimateWithOptions(ctx, f, Options{Placement: placement})
}

// EstimateWithOptions leaves out each fitted row in turn. As in brms, a row's log-likelihood is multiplied by its weight.
func EstimateWithOptions(ctx context.Context, f *savedfit.Fit, options Options) (*LOO, error) {
	o, err := loadFittedRows(f, "the fit")
	if err != nil {
		return nil, err
	}
	return o.estimate(ctx, options)
}

func (o *fitWithRows) estimate(ctx context.Context, options Options) (*LOO, error) {
	leaveOneOut := predict.InterpolateLeaveOneOut
	if options.IsPlainPSIS {
		leaveOneOut = predict.LeaveOneOut
	}
	rows, err := leaveOneOut(ctx, o.structure, o.fit.Files.Draws(), o.frame, options.Placement)
	if err != nil {
		return nil, err
	}
	l := &LOO{
		Pointwise: rows, Methods: make([]Method, len(rows)), Limit: psis.MaxParetoK(o.fit.Chains * o.fit.Draws),
		tableRows: o.frame.Rows, formatLocation: o.table.FormatLocation,
	}
	if !options.IsPlainPSIS {
		if err := o.refine(ctx, l, options); err != nil {
			return nil, err
		}
	}
	l.ELPD = sumRows(len(rows), func(i int) float64 { return rows[i].ELPD })
	l.P = sumRows(len(rows), func(i int) float64 { return rows[i].LPD - rows[i].ELPD })
	return l, nil
}

// refine makes no refits of a fit that is not trusted, since they would share its problems.
func (o *fitWithRows) refine(ctx context.Context, l *LOO, options Options) error {
	likelihood, err := o.newMarginalLikelihood()
	if err == nil {
		err = l.integrateRowEffects(ctx, o.fit, likelihood)
	}
	if err != nil || options.Refit == nil || !o.fit.Trusted() {
		return err
	}
	return l.refitUnreliableRows(ctx, o.fit, likelihood, options)
}

// A Comparison is one fit's rank among several.
type Comparison struct {
	Name string
	*LOO
	// Difference is its ELPD less the best fit's, with the standard error of the rows' differences.
	Difference Total
	// StackingWeight is its weight in the mixture of the fits' predictions that has the highest ELPD.
	StackingWeight float64
}

// Compare ranks fits, which are given by name, by their LOO, the best first. They may differ in predictors, priors and
// family, but not in their rows, responses or weights.
func Compare(ctx context.Context, fits map[string]*savedfit.Fit, options Options) ([]Comparison, error) {
	names, all, err := loadComparableFits(fits)
	if err != nil {
		return nil, err
	}
	ranking := make([]Comparison, len(names))
	for i, o := range all {
		l, err := o.estimate(ctx, options)
		if err != nil {
			return nil, err
		}
		ranking[i] = Comparison{Name: names[i], LOO: l}
	}
	slices.SortStableFunc(ranking, func(a, b Comparison) int { return cmp.Compare(b.ELPD.Estimate, a.ELPD.Estimate) })
	for k := 1; k < len(ranking); k++ {
		rows, best := ranking[k].Pointwise, ranking[0].Pointwise
		ranking[k].Difference = sumRows(len(rows), func(i int) float64 { return rows[i].ELPD - best[i].ELPD })
	}
	setStackingWeights(ranking)
	return ranking, nil
}

func setStackingWeights(ranking []Comparison) {
	if len(ranking) == 1 {
		ranking[0].StackingWeight = 1
	}
	if len(ranking) <= 1 {
		return
	}
	elpd := make([][]float64, len(ranking))
	for k, r := range ranking {
		for _, p := range r.Pointwise {
			elpd[k] = append(elpd[k], p.ELPD)
		}
	}
	for k, weight := range ComputeStackingWeights(elpd) {
		ranking[k].StackingWeight = weight
	}
}

// loadComparableFits reads the rows of fits, in the order of their names, and refuses fits to different observations.
func loadComparableFits(fits map[string]*savedfit.Fit) (names []string, all []*fitWithRows, err error) {
	names = slices.Sorted(maps.Keys(fits))
	all = make([]*fitWithRows, len(names))
	for i, name := range names {
		if all[i], err = loadFittedRows(fits[name], name); err != nil {
			return nil, nil, err
		}
		if i == 0 {
			continue
		}
		if difference := all[0].describeDifference(all[i]); difference != "" {
			return nil, nil, inputerr.Errorf("%s and %s cannot be compared: they have different %s; fit both to the same rows and response",
				names[0], name, difference)
		}
	}
	return names, all, nil
}

// describeDifference returns why two fits are not comparable, or "".
func (o *fitWithRows) describeDifference(other *fitWithRows) string {
	if a, b := len(o.frame.Rows), len(other.frame.Rows); a != b {
		return fmt.Sprintf("numbers of rows (%d and %d)", a, b)
	}
	difference := predict.Observe(o.structure, o.frame).Difference(predict.Observe(other.structure, other.frame))
	if a, b := o.listResponses(), other.listResponses(); difference != "" && a != b {
		return fmt.Sprintf("responses (%s and %s)", a, b)
	}
	return difference
}

func (o *fitWithRows) listResponses() string {
	var names []string
	for _, response := range o.structure.Responses {
		names = append(names, response.Name)
	}
	return strings.Join(names, ", ")
}
