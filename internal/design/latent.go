package design

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"gpusample/family"
	"gpusample/internal/formula"
	"gpusample/internal/partition"
)

// A Latent is a variable of which some or all values are parameters: the x of me(), or a response with mi().
type Latent struct {
	Expression string `json:"expression"`
	Response   int    `json:"response"`         // the index of the response with mi(), or -1 for me()
	IsLog      bool   `json:"is_log,omitempty"` // Part gives the log of the variable
	HasMissing bool   `json:"has_missing,omitempty"`
	// Part has a term of formula.LatentKind for the parameters, if there are any. Its offset is the other values.
	Part Part `json:"part"`
}

// A Measurement is the part of a Term that is particular to formula.LatentKind. In new rows, the term's inputs are
// the observed value and its standard error.
type Measurement struct {
	Stem          string `json:"stem"`                     // of the variables' names, such as "Xme_mex"
	HasPopulation bool   `json:"has_population,omitempty"` // the values have a normal distribution of their own
	// Values and Errors hold each level's observation and its standard error, which is infinite for a missing one. Only
	// fitting needs them, so a saved fit lacks them.
	Values, Errors []float64 `json:"-"`
}

// findLatent returns the index in Design.Latents of a call of me() or mi().
func (c *coder) findLatent(call *formula.Expr) int {
	return slices.IndexFunc(c.design.Latents, func(l Latent) bool {
		return l.Expression == call.Arg("x").String() && l.Response < 0 == call.Calls("me")
	})
}

// isImputed reports whether a row may lack the value of e, a response or a term's variable, and still be complete.
func (c *coder) isImputed(e *formula.Expr) bool {
	if e == nil || !c.hasFittedRows {
		return false
	}
	call, _ := e.AsParameterCall()
	return call != nil && call.Calls("mi") ||
		slices.ContainsFunc(c.design.Syntax.Responses, func(r formula.Response) bool { return r.IsImputed && r.Value == e })
}

// codeLatents codes the variables of me(), and then the responses with mi().
func (c *coder) codeLatents(frame *Frame) error {
	f, calls := c.design.Syntax, map[string]*formula.Expr{}
	var latents []Latent
	frame.ObservedRows = map[int][]int32{}
	for _, call := range f.ListParameterCalls("me") {
		if earlier := calls[call.Arg("x").String()]; earlier != nil {
			if earlier.String() != call.String() {
				return call.Errorf("%s and %s give one variable two descriptions; write the same call in both terms", earlier, call)
			}
			continue
		}
		latent, rows, err := c.codeMeasuredPredictor(call)
		if err != nil {
			return err
		}
		calls[latent.Expression], latents, frame.Latents = call, append(latents, latent), append(frame.Latents, rows)
	}
	for r := range f.Responses {
		if !f.Responses[r].IsImputed {
			continue
		}
		if !c.learning && len(latents) >= len(c.design.Latents) {
			return damaged("mi()")
		}
		latent, rows, err := c.codeImputedResponse(r, len(latents), frame)
		if err != nil {
			return err
		}
		latents, frame.Latents = append(latents, latent), append(frame.Latents, rows)
	}
	if c.learning {
		c.design.Latents = latents
	} else if !slices.EqualFunc(latents, c.design.Latents, func(a, saved Latent) bool { return a.Part.fits(saved.Part, c.hasFittedRows) }) {
		return damaged("me() and mi()")
	}
	return nil
}

// readErrors returns the standard errors of observations, which are infinite where those are NaN.
func (c *coder) readErrors(e *formula.Expr, observed []float64) ([]float64, error) {
	values, err := c.evaluate(e)
	if err != nil {
		return nil, err
	}
	standardErrors := make([]float64, len(observed))
	for i := range standardErrors {
		if standardErrors[i] = values[min(i, len(values)-1)]; math.IsNaN(observed[i]) {
			standardErrors[i] = math.Inf(1)
		} else if !(standardErrors[i] > 0) || math.IsInf(standardErrors[i], 1) {
			return nil, c.rowError(i, "the standard error %s is %v, and must be a positive number; fix the row", e, standardErrors[i])
		}
	}
	return standardErrors, nil
}

// codeRowLevels gives each row a level of its own: the fitted one, or for new rows an unseen one.
func (c *coder) codeRowLevels(latentIndex int, t *Term, rows *TermRows) {
	rows.Level = slices.Clone(partition.Singletons(len(c.rows)).Of)
	if c.hasFittedRows {
		t.Levels = numbered(len(c.rows))
		return
	}
	for i := range rows.Level {
		rows.Level[i] += int32(len(c.design.Latents[latentIndex].Part.Terms[0].Levels))
	}
	rows.Unseen = len(c.rows)
}

func (c *coder) codeMeasuredPredictor(call *formula.Expr) (latent Latent, rows PartRows, err error) {
	x := call.Arg("x")
	observed, err := c.numbers(x)
	if err != nil {
		return latent, rows, err
	}
	standardErrors, err := c.readErrors(call.Arg("sdx"), observed)
	if err != nil {
		return latent, rows, err
	}
	name := "me" + coefficientName(plain(x))
	measurement := &Measurement{Stem: "Xme_" + name, HasPopulation: true, Values: observed, Errors: standardErrors}
	t := Term{Kind: formula.LatentKind, Columns: []string{name}, Correlated: !c.design.Syntax.DisablesMecor, Measurement: measurement}
	termRows := TermRows{Columns: [][]float64{nil}, Inputs: [][]float64{observed, standardErrors}}
	if index := c.findLatent(call); !c.learning && (index < 0 || len(c.design.Latents[index].Part.Terms) != 1) {
		return latent, rows, damaged(call.String())
	} else if call.Arg("gr") == nil {
		c.codeRowLevels(index, &t, &termRows)
	} else if err := c.codeMeasuredGroups(call, &t, &termRows); err != nil {
		return latent, rows, err
	}
	return Latent{Expression: x.String(), Response: -1, Part: Part{Terms: []Term{t}}}, PartRows{Terms: []TermRows{termRows}}, nil
}

// codeMeasuredGroups gives each level of me(gr = ) the one observation that its rows must share.
func (c *coder) codeMeasuredGroups(call *formula.Expr, t *Term, rows *TermRows) error {
	g, err := c.grouping([]*formula.Expr{call.Arg("gr")})
	if err != nil {
		return err
	}
	t.Factor, t.Levels, rows.Level, rows.Unseen = g.name, g.levels, g.codes, g.unseen
	levelCount, m := len(g.levels)+g.unseen, t.Measurement
	m.Values, m.Errors = slices.Repeat([]float64{stat.Mean(m.Values, nil)}, levelCount), slices.Repeat([]float64{math.Inf(1)}, levelCount)
	for i, level := range g.codes {
		value, standardError := rows.Inputs[0][i], rows.Inputs[1][i]
		if !math.IsInf(m.Errors[level], 1) && (m.Values[level] != value || m.Errors[level] != standardError) {
			return c.rowError(i, "%s and %s differ from those of an earlier row with the same %s; %s takes one measurement per level",
				call.Arg("x"), call.Arg("sdx"), call.Arg("gr"), call)
		}
		m.Values[level], m.Errors[level] = value, standardError
	}
	return nil
}

// readImputedValues returns the values of a response with mi(), which are NaN where missing, and a copy with the
// median of the others there.
func (c *coder) readImputedValues(e *formula.Expr) (observed, filled []float64, err error) {
	allRows := c.rows
	defer func() { c.rows = allRows }()
	if err := c.keepRowsWithValues(e); err != nil {
		return nil, nil, err
	}
	if len(c.rows) == 0 {
		return nil, nil, e.Errorf("%s is missing in every row; mi() needs some observed values", e)
	}
	values, err := c.numbers(e)
	if err != nil {
		return nil, nil, err
	}
	observed = slices.Repeat([]float64{math.NaN()}, len(allRows))
	filled = slices.Repeat([]float64{slices.Sorted(slices.Values(values))[len(values)/2]}, len(allRows))
	for i, row := range c.rows {
		index, _ := slices.BinarySearch(allRows, row)
		observed[index], filled[index] = values[i], values[i]
	}
	return observed, filled, nil
}

// chooseImputationScale reports whether the response's linear predictor is a location of its log, and not of itself.
// Only such families take mi(), whose density depends on the difference of the two.
func chooseImputationScale(r *formula.Response, choice family.Choice) (isLog bool, err error) {
	isAmong := func(link family.Link, names ...string) bool {
		return choice.Parameters[0].Link == link && slices.Contains(names, choice.Name)
	}
	switch {
	case isAmong(family.Identity, "gaussian", "student", "skew_normal", "exgaussian", "asym_laplace"):
		return false, nil
	case !isAmong(family.Identity, "lognormal") && !isAmong(family.Log, "gamma", "weibull", "exponential"):
		return false, r.Value.Errorf("mi() is not supported for %s with the %s link; it takes gaussian, student, skew_normal, exgaussian, asym_laplace and lognormal with the identity link, and gamma, weibull and exponential with the log link",
			choice.Name, choice.Parameters[0].Link)
	case r.MeasurementError != nil || r.Weights != nil:
		return false, r.Value.Errorf("mi() takes neither a standard error nor weights() for %s; fit this model with brms", choice.Name)
	}
	return true, nil
}

func (c *coder) codeImputedResponse(r, latentIndex int, frame *Frame) (latent Latent, rows PartRows, err error) {
	syntax := &c.design.Syntax.Responses[r]
	if c.learning {
		latent = Latent{Expression: syntax.Value.String(), Response: r}
		if latent.IsLog, err = chooseImputationScale(syntax, c.choices[r]); err != nil {
			return latent, rows, err
		}
	} else {
		latent = c.design.Latents[latentIndex]
	}
	if !c.hasFittedRows {
		rows, err = c.codeNewImputedRows(syntax, latentIndex)
		return latent, rows, err
	}
	observed, filled, err := c.readImputedValues(syntax.Value)
	if err == nil && latent.IsLog {
		filled, err = c.takeLogs(syntax.Value, filled)
	}
	if err != nil {
		return latent, rows, err
	}
	latent.HasMissing, latent.Part = slices.ContainsFunc(observed, math.IsNaN), Part{}
	if latent.HasMissing {
		frame.ObservedRows[r] = filterRows(partition.Singletons(len(observed)).Of, func(row int32) bool { return !math.IsNaN(observed[row]) })
	}
	suffix, measurement := c.design.Responses[r].Suffix, &Measurement{}
	t, termRows := Term{Kind: formula.LatentKind, Columns: []string{suffix}, Measurement: measurement}, TermRows{Columns: [][]float64{nil}}
	if syntax.MeasurementError != nil {
		measurement.Stem, measurement.Values = JoinNames("Yl", "_", suffix), filled
		measurement.Errors, err = c.readErrors(syntax.MeasurementError, observed)
		c.codeRowLevels(latentIndex, &t, &termRows)
	} else {
		measurement.Stem, rows.Offset = JoinNames("Ymi", "_", suffix), filled
		termRows.Level, termRows.Columns[0] = make([]int32, len(filled)), make([]float64, len(filled))
		for i, value := range observed {
			if math.IsNaN(value) {
				measurement.Values, measurement.Errors = append(measurement.Values, filled[i]), append(measurement.Errors, math.Inf(1))
				termRows.Level[i], termRows.Columns[0][i], rows.Offset[i] = int32(len(t.Levels)), 1, 0
				t.Levels = append(t.Levels, strconv.Itoa(i+1))
			}
		}
	}
	if t.Levels != nil {
		latent.Part.Terms, rows.Terms = []Term{t}, []TermRows{termRows}
	}
	return latent, rows, err
}

// codeNewImputedRows codes the observations of a response with mi() in new rows, if they are a predictor.
func (c *coder) codeNewImputedRows(syntax *formula.Response, latentIndex int) (rows PartRows, err error) {
	f, latent := c.design.Syntax, &c.design.Latents[latentIndex]
	rows.Terms = make([]TermRows, len(latent.Part.Terms))
	if !slices.ContainsFunc(f.ListParameterCalls("mi"), func(call *formula.Expr) bool { return f.FindImputedResponse(call) == latent.Response }) {
		return rows, nil
	}
	observed, err := c.numbers(syntax.Value)
	if err == nil && latent.IsLog {
		observed, err = c.takeLogs(syntax.Value, observed)
	}
	if err != nil || syntax.MeasurementError == nil || len(rows.Terms) == 0 {
		rows.Offset = observed
		return rows, err
	}
	standardErrors, err := c.readErrors(syntax.MeasurementError, observed)
	rows.Terms[0] = TermRows{Columns: [][]float64{nil}, Inputs: [][]float64{observed, standardErrors}}
	c.codeRowLevels(latentIndex, nil, &rows.Terms[0])
	return rows, err
}

func (c *coder) takeLogs(e *formula.Expr, values []float64) ([]float64, error) {
	logs := make([]float64, len(values))
	for i, value := range values {
		if logs[i] = math.Log(value); value <= 0 {
			return nil, c.rowError(i, "%s is %v, but its family needs positive values; fix the row or change the family", e, value)
		}
	}
	return logs, nil
}
