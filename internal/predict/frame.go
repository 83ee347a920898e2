package predict

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
	"gpusample/internal/model"
	"gpusample/internal/partition"
	"gpusample/internal/table"
)

// A Request says what is needed of a table's rows.
type Request struct {
	Type      Type
	Parameter string // replaces the mean; see Options
	Shares    bool   // each row has one trial
	Groups    design.GroupSelection
	Complete  bool // a row with a missing value is an error, instead of being left out
}

// maxTrials is where a float64 stops counting in ones.
const maxTrials = 1 << 53

// isCounted reports whether a response's predictions count each row's trials.
func (r Request) isCounted(response *model.Response) bool {
	kind := response.GetKind()
	return (kind == family.Successes || kind == family.Counts) && !r.isParameter() && !r.Shares
}

// isParameter reports whether a parameter of the response's distribution is predicted, and not the response.
func (r Request) isParameter() bool { return r.Type == Linear || r.Parameter != "" }

// selectNeed returns how much of a response's left-hand side the request needs.
func (r Request) selectNeed(response *model.Response) design.Need {
	switch options := response.Family.Options(); {
	case r.isParameter():
		return design.Predictors
	case r.isCounted(response) || options.SE && (r.Type == Response || options.Truncated):
		return design.Totals
	}
	return design.Conditions
}

func (r Request) check(s *model.Structure) error {
	hasTrials := func(response model.Response) bool {
		return response.GetKind() != family.Number && response.GetKind() != family.Proportions
	}
	hasTruncatedCount := func(response model.Response) bool { return hasTrials(response) && response.Family.Options().Truncated }
	switch {
	case !slices.Contains([]Type{Expected, Linear, Response}, r.Type):
		return inputerr.Errorf("--type is %q, and must be epred, linpred or response", r.Type)
	case r.Parameter != "" && (r.Type == Response || r.Shares):
		return inputerr.Errorf("--parameter %s is not a response, so it takes neither --type response nor --shares", r.Parameter)
	case !r.isParameter() && slices.ContainsFunc(s.Responses, func(response model.Response) bool { return response.HasBaselineHazard() }):
		return inputerr.Errorf("--type %s is not supported in family cox, whose hazard is unknown after the last time; use --type linpred, or --parameter mu for the relative hazard", r.Type)
	case r.Shares && r.Type == Linear:
		return inputerr.Errorf("a linear predictor has no shares; leave out --shares, or use --type epred")
	case r.Shares && !slices.ContainsFunc(s.Responses, hasTrials):
		return inputerr.Errorf("a %s model has no trials to take shares of; leave out --shares", s.Responses[0].Family.Choice().Name)
	case r.Shares && slices.ContainsFunc(s.Responses, hasTruncatedCount):
		return inputerr.Errorf("the bounds of trunc() apply to a count, not to one trial; leave out --shares")
	}
	return nil
}

// NewFrame codes the rows of a table, reading no more of the left-hand sides than the request needs.
func NewFrame(s *model.Structure, t *table.Table, r Request) (*design.Frame, error) {
	if err := r.check(s); err != nil {
		return nil, err
	}
	syntax, needs := s.Design.Syntax, make([]design.Need, len(s.Responses))
	for i := range s.Responses {
		if needs[i] = r.selectNeed(&s.Responses[i]); r.isCounted(&s.Responses[i]) {
			if err := requireTotals(syntax.Responses[i], t); err != nil {
				return nil, err
			}
		}
	}
	frame, err := s.Design.ApplyEach(t, needs, r.Groups)
	if err != nil {
		if _, without := s.Design.ApplyEach(t, needs, design.NoGroups); without == nil {
			advice := "A label that the fit has not seen stands for a new group, --groups keeps only some terms, and --no-groups leaves all groups out"
			if syntax.ListMatrices() != nil {
				advice = "A factor with a matrix can have no new group, but --no-groups leaves all groups out"
			}
			err = fmt.Errorf("%w\n%s", err, advice)
		}
		return nil, err
	}
	if r.Complete && frame.Dropped > 0 {
		return nil, explainGap(syntax, t, frame.FirstDropped, r.Groups)
	}
	for i := 0; i < len(s.Responses) && err == nil; i++ {
		if response := &s.Responses[i]; r.isCounted(response) {
			err = checkTotals(response, t, frame.SelectSubset(i), i)
		} else if r.Shares && response.GetKind() == family.Counts {
			frame.Responses[i].Y, err = readOffers(syntax.Responses[i], t, frame.Rows)
		}
	}
	return frame, err
}

func hasAny(t *table.Table, e *formula.Expr) bool {
	return slices.ContainsFunc(e.Columns(), func(name *formula.Expr) bool { return t.Has(name.Text) })
}

func requireTotals(r formula.Response, t *table.Table) error {
	listAbsent := func(e *formula.Expr) []*formula.Expr {
		return slices.DeleteFunc(e.Columns(), func(name *formula.Expr) bool { return t.Has(name.Text) })
	}
	source := cmp.Or(r.Trials, r.Value)
	absent := listAbsent(source)
	if len(absent) == 0 || r.Value.Calls("cbind") && len(listAbsent(r.Value)) == 0 {
		return nil
	}
	return inputerr.Errorf("%s lacks %s, and each row's number of trials comes from %s; add the column, or predict per trial with --shares",
		t.Name(), absent[0], source)
}

func checkTotals(response *model.Response, t *table.Table, frame *design.Frame, index int) error {
	counts := frame.Responses[index]
	for row, trials := range counts.Trials {
		if trials < 0 || trials > maxTrials || trials != math.Floor(trials) {
			return inputerr.Errorf("%s: the row has %v trials, and needs a whole number from 0 to %d; fix it, or predict per trial with --shares",
				t.FormatLocation(int(frame.Rows[row])), trials, int64(maxTrials))
		}
	}
	if counts.Y == nil {
		return nil
	}
	if response.GetKind() == family.Counts {
		counts.Trials = nil // beside trials() the counts only mark what is on offer, and need not add up
	}
	return response.CheckRows(&counts, frame.Rows, t.FormatLocation)
}

// readOffers returns a multinomial's Y with NaN for the empty counts, or nil if the table has no counts.
// A row without any offers everything.
func readOffers(r formula.Response, t *table.Table, rows []int32) ([][]float64, error) {
	if !hasAny(t, r.Value) {
		return nil, nil
	}
	var y [][]float64
	for _, value := range r.Values() {
		counts := make([]float64, len(rows))
		if value.Kind == formula.Name {
			all, err := numbers(t, value.Text)
			if err != nil {
				return nil, err
			}
			counts = partition.Pick(all, rows)
		}
		y = append(y, counts)
	}
	for i := range rows {
		if !slices.ContainsFunc(y, func(counts []float64) bool { return !math.IsNaN(counts[i]) }) {
			for _, counts := range y {
				counts[i] = 0
			}
		}
	}
	return y, nil
}

func numbers(t *table.Table, name string) ([]float64, error) {
	column, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	return column.Numbers()
}

func labels(t *table.Table, name string) (*table.Labels, error) {
	column, err := t.Column(name)
	if err != nil {
		return nil, err
	}
	return column.Labels()
}

// explainGap names the column that a dropped row lacks.
func explainGap(f *formula.Model, t *table.Table, row int, groups design.GroupSelection) error {
	expressions := groups.ListPredictors(f.Parts)
	for _, response := range f.Responses {
		expressions = append(append(expressions, response.ListExpressions()[1:]...), response.Value)
	}
	for _, e := range expressions {
		for _, name := range e.Columns() {
			if l, err := labels(t, name.Text); err == nil && l.Codes[row] < 0 {
				return missing(t, row, name.Text)
			}
		}
	}
	return inputerr.Errorf("%s: a value is missing%s", t.FormatLocation(row), gapRemedy)
}

const gapRemedy = ", and leaving the row out would change the mean; fill it in or remove the row"

func missing(t *table.Table, row int, column string) error {
	return inputerr.Errorf("%s: column %q is missing%s", t.FormatLocation(row), column, gapRemedy)
}
