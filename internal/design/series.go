package design

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/formula"
	"gpusample/internal/partition"
	"gpusample/internal/table"
)

// maxUnstructuredTimes bounds the cubic cost of a series in unstr().
const maxUnstructuredTimes = 100

// SeriesRows assign the rows of a frame to the series of an autocorrelation term. All responses share them.
type SeriesRows struct {
	Group []int32
	Time  []float64 // distinct within a group; an index into Design.SeriesTimes if there are those
	// Observed holds, for each response whose mean follows earlier residuals, its values with NaN for a missing one.
	Observed [][]float64
}

// pickRows copies the given rows. s may be nil.
func (s *SeriesRows) pickRows(rows []int32) *SeriesRows {
	if s == nil {
		return nil
	}
	picked := &SeriesRows{Group: partition.Pick(s.Group, rows), Time: partition.Pick(s.Time, rows)}
	for _, column := range s.Observed {
		picked.Observed = append(picked.Observed, partition.Pick(column, rows))
	}
	return picked
}

// SortRows returns the rows, series after series in order of time.
func (s *SeriesRows) SortRows() []int32 {
	order := partition.Singletons(len(s.Time)).Of
	slices.SortStableFunc(order, func(a, b int32) int {
		return cmp.Or(cmp.Compare(s.Group[a], s.Group[b]), cmp.Compare(s.Time[a], s.Time[b]))
	})
	return order
}

// FindStarts returns the index in sortedRows of each series' first row, and then their number.
func (s *SeriesRows) FindStarts(sortedRows []int32) (starts []int) {
	for i, row := range sortedRows {
		if i == 0 || s.Group[row] != s.Group[sortedRows[i-1]] {
			starts = append(starts, i)
		}
	}
	return append(starts, len(sortedRows))
}

// checkAutocorrelation refuses the models that a response's autocorrelation term is not defined or implemented for.
func (d *Design) checkAutocorrelation(r int, choice family.Choice) error {
	a, left := d.Syntax.GetAutocorrelation(r), &d.Syntax.Responses[r]
	if a == nil {
		return nil
	}
	name := a.Function + "()"
	if a.IsCovariance && a.AROrder+a.MAOrder > 0 {
		name = a.Function + "(cov = TRUE)"
	}
	switch {
	case choice.Parameters[0].Link != family.Identity:
		return a.Errorf("%s is supported only with the identity link; transform the response, or fit this model with brms", name)
	case left.Subset != nil:
		return a.Errorf("%s is not supported with subset(); remove one of them", name)
	case !a.IsCovariance && left.SE != nil:
		return a.Errorf("%s with se() needs cov = TRUE, as in brms", name)
	case !a.IsCovariance:
		return nil
	case left.SE != nil && !left.SEAndSigma:
		return a.Errorf("%s correlates the residuals of sigma, which se() removes; write se(..., sigma = TRUE)", name)
	case left.Weights != nil || left.Censoring != nil || left.IsTruncated():
		return a.Errorf("%s gives a series one joint density, so it takes no weights(), cens() or trunc(), as in brms", name)
	case d.HasResidualCorrelation:
		return a.Errorf("%s cannot be combined with correlations between responses, as in brms; add set_rescor(FALSE)", name)
	case d.Syntax.FindPart(r, "nu") >= 0:
		return a.Errorf("%s needs one nu for a whole series, as in brms; remove the formula of nu", name)
	}
	return nil
}

// listAutocorrelations returns the terms of all responses, latent or not, which must have the same series.
func (c *coder) listAutocorrelations() (terms []*formula.Autocorrelation, err error) {
	for r := range c.design.Responses {
		a := cmp.Or(c.design.Syntax.GetAutocorrelation(r), c.design.findLatentAutocorrelation(r))
		if a == nil {
			continue
		}
		if c.learning {
			if err := c.design.checkAutocorrelation(r, c.choices[r]); err != nil {
				return nil, err
			}
		}
		if terms = append(terms, a); fmt.Sprint(a.Time.Columns(), a.Group) != fmt.Sprint(terms[0].Time.Columns(), terms[0].Group) {
			return nil, a.Errorf("%s() has another time or gr than an earlier response's %s(); they must be the same, as in brms", a.Function, terms[0].Function)
		}
	}
	return terms, nil
}

// codeSeries returns nil if no response has an autocorrelation term on residuals of its own.
func (c *coder) codeSeries() (*SeriesRows, error) {
	terms, err := c.listAutocorrelations()
	if err != nil || !slices.ContainsFunc(c.design.Syntax.Parts, func(p formula.Part) bool { return p.Autocorrelation != nil }) {
		return nil, err
	}
	s := &SeriesRows{Group: make([]int32, len(c.rows)), Observed: make([][]float64, len(c.design.Responses))}
	var columns []labelled
	for _, name := range terms[0].Group {
		column, err := c.labels(name)
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	if columns != nil {
		s.Group, _ = combine(columns)
	}
	if s.Time, err = c.codeSeriesTimes(terms); err != nil {
		return nil, err
	}
	for r, response := range c.design.Syntax.Responses {
		if a := c.design.Syntax.GetAutocorrelation(r); a != nil && !a.IsCovariance {
			if s.Observed[r], err = c.readObserved(response.Value); err != nil {
				return nil, err
			}
		}
	}
	return s, c.checkSeries(s, terms)
}

// codeSeriesTimes returns numbers that order the rows of a series. Labels, and all times of unstr(), become indices.
func (c *coder) codeSeriesTimes(terms []*formula.Autocorrelation) (times []float64, err error) {
	name, codes := terms[0].Time, c.rows
	if name != nil {
		if c.learning {
			if err := c.learnSeriesTimes(terms); err != nil {
				return nil, err
			}
		}
		if c.design.SeriesTimes == nil {
			if times, err = c.read(name, true); err != nil {
				return nil, err
			}
			return times, c.checkFinite(name, times)
		}
		labels, err := c.labels(name)
		if err != nil {
			return nil, err
		}
		if codes, err = c.recodeKnown(labels, c.design.SeriesTimes); err != nil {
			return nil, err
		}
	}
	for _, code := range codes {
		times = append(times, float64(code))
	}
	return times, nil
}

func (c *coder) learnSeriesTimes(terms []*formula.Autocorrelation) error {
	name := terms[0].Time
	kind, err := c.kindOf(name)
	isUnstructured := slices.ContainsFunc(terms, func(a *formula.Autocorrelation) bool { return a.Function == "unstr" })
	if err != nil || (kind == table.Number || kind == table.Date) && !isUnstructured {
		return err
	}
	needsOrder := slices.ContainsFunc(terms, func(a *formula.Autocorrelation) bool { return a.AROrder+a.MAOrder > 0 })
	if needsOrder && c.declared[name.Text].Levels == nil && hasUnknownOrder(c.table, name.Text) {
		return name.Errorf("the time %s holds labels whose order is unknown; use numbers or dates, or list its levels under [columns.%[1]s], earliest first", name)
	}
	labels, err := c.labels(name)
	if err != nil {
		return err
	}
	if c.design.SeriesTimes = c.declared[name.Text].Levels; c.design.SeriesTimes == nil {
		c.design.SeriesTimes = labels.usedLevels()
	}
	if count := len(c.design.SeriesTimes); isUnstructured && count > maxUnstructuredTimes {
		return name.Errorf("%s has %d distinct times, and the limit of unstr() is %d; use ar() or cosy()", name, count, maxUnstructuredTimes)
	}
	return nil
}

// readObserved returns a response's values, with NaN where a cell is empty or the table lacks the column.
func (c *coder) readObserved(response *formula.Expr) ([]float64, error) {
	observed, frameRows := slices.Repeat([]float64{math.NaN()}, len(c.rows)), c.rows
	if slices.ContainsFunc(response.Columns(), func(name *formula.Expr) bool { return !c.table.Has(name.Text) && !c.design.isConstant(name.Text) }) {
		return observed, nil
	}
	defer func() { c.rows = frameRows }()
	if err := c.keepRowsWithValues(response); err != nil || len(c.rows) == 0 {
		return observed, err
	}
	values, err := c.numbers(response)
	if err != nil {
		return nil, err
	}
	sources, isPresent := c.locateInFrame()
	for row, source := range sources {
		if isPresent[row] != 0 {
			observed[row] = values[source]
		}
	}
	return observed, nil
}

func (c *coder) checkSeries(s *SeriesRows, terms []*formula.Autocorrelation) error {
	order, maxLength := s.SortRows(), 0
	starts := s.FindStarts(order)
	for k, end := range starts[1:] {
		maxLength = max(maxLength, end-starts[k])
		for i := starts[k] + 1; i < end; i++ {
			if s.Time[order[i]] == s.Time[order[i-1]] {
				return c.rowError(int(order[i]), "%s repeats the time of %s, but the times within a series of %s() must be distinct; fix the row, or name the series with gr",
					terms[0].Time, c.table.FormatLocation(int(c.rows[order[i-1]])), terms[0].Function)
			}
		}
	}
	for _, a := range terms {
		if lag := max(1, a.AROrder, a.MAOrder); c.learning && maxLength <= lag {
			return a.Errorf("%s() needs a series of more than %d rows, but the longest has %d; check gr", a.Function, lag, maxLength)
		}
	}
	return nil
}

// NameTimeCorrelations returns brms's names of the correlations of unstr(), in the order (0,1), (0,2), (1,2), (0,3), ...
func NameTimeCorrelations(class string, timeLabels []string) (names []string) {
	for j, second := range timeLabels {
		for _, first := range timeLabels[:j] {
			names = append(names, class+"__"+levelName(first)+"__"+levelName(second))
		}
	}
	return names
}
