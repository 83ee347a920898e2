package report

import (
	"math"
	"slices"
	"strings"

	"gpusample/internal/diagnostics"
	"gpusample/internal/formula"
	"gpusample/internal/tablewriter"
)

const maxPerClass = 40 // variables in the table

// A class is the main variables of one kind.
type class struct {
	title     string
	withZero  bool // its axes include 0
	variables []int
}

func (c class) shown() []int { return c.variables[:min(len(c.variables), maxPerClass)] }

func (r *report) classes() []class {
	const intercepts, coefficients, sds, correlations, others = 0, 1, 2, 3, 4
	classes := []class{
		{title: "Intercepts"}, {title: "Coefficients", withZero: true}, {title: "Standard deviations", withZero: true},
		{title: "Correlations", withZero: true}, {title: "Other parameters"},
	}
	isColumn := map[int]bool{}
	for _, predictor := range r.Structure.Predictors {
		for _, v := range predictor.Variables.Columns {
			isColumn[v] = true
		}
	}
	for v, name := range r.Structure.Names[:r.Structure.MainVariables] {
		kind := others
		switch {
		case isColumn[v]:
			kind = coefficients
		case strings.HasPrefix(name, "b_"):
			kind = intercepts
		case strings.HasPrefix(name, "sd"):
			kind = sds
		case strings.HasPrefix(name, "cor_") || strings.HasPrefix(name, "rescor__"):
			kind = correlations
		}
		classes[kind].variables = append(classes[kind].variables, v)
	}
	return slices.DeleteFunc(classes, func(c class) bool { return c.variables == nil })
}

// interleaveClasses returns the first variable of each class, then the second of each, and so on.
func interleaveClasses(classes []class) (variables []int) {
	for turn, hasMore := 0, true; hasMore; turn++ {
		hasMore = false
		for _, c := range classes {
			if turn < len(c.variables) {
				variables, hasMore = append(variables, c.variables[turn]), true
			}
		}
	}
	return variables
}

// A worstVariable is a variable that is the worst of all by some diagnostic.
type worstVariable struct {
	variable int
	reason   string
}

// worst omits the true values of me() and mi(), whose draws would show single rows.
func (r *report) worst() []worstVariable {
	var worstVariables []worstVariable
	isLatent := make([]bool, len(r.Summary))
	for _, t := range r.Structure.Terms {
		for _, member := range t.Members() {
			first := r.Structure.Predictors[member.Predictor].Variables.GetFirstEffect(member)
			for effect := range t.ReportedCount {
				isLatent[first+effect] = t.Kind() == formula.LatentKind
			}
		}
	}
	for _, by := range []struct {
		reason   string
		severity func(*diagnostics.Summary) float64
	}{
		{"highest R-hat", func(s *diagnostics.Summary) float64 { return s.Rhat }},
		{"lowest bulk ESS", func(s *diagnostics.Summary) float64 { return -s.ESSBulk }},
		{"lowest tail ESS", func(s *diagnostics.Summary) float64 { return -s.ESSTail }},
	} {
		worst, maxSeverity := -1, math.Inf(-1)
		for v := range r.Summary {
			if severity := by.severity(&r.Summary[v]); severity > maxSeverity && !isLatent[v] {
				worst, maxSeverity = v, severity
			}
		}
		if i := slices.IndexFunc(worstVariables, func(s worstVariable) bool { return s.variable == worst }); i >= 0 {
			worstVariables[i].reason += ", " + by.reason
		} else if worst >= 0 {
			worstVariables = append(worstVariables, worstVariable{worst, by.reason})
		}
	}
	return worstVariables
}

// A rowGroup is a part of the summary table. Each row starts with its variable's name.
type rowGroup struct {
	Title string
	Rows  [][]string
}

func (r *report) table(classes []class, worst []worstVariable) []rowGroup {
	var t []rowGroup
	add := func(title string, variables []int) {
		t = append(t, rowGroup{title, generateSlice(len(variables), func(i int) []string {
			s := r.Summary[variables[i]]
			return formatCells(tablewriter.Label(r.Structure.Names[variables[i]]), tablewriter.Estimate(s.Mean, s.SD), tablewriter.Number(s.SD),
				tablewriter.Estimate(s.Q5, s.SD), tablewriter.Estimate(s.Q50, s.SD), tablewriter.Estimate(s.Q95, s.SD),
				tablewriter.Fixed(s.ESSBulk, 0), tablewriter.Fixed(s.ESSTail, 0), tablewriter.Fixed(s.Rhat, 3))
		})})
	}
	for _, c := range classes {
		if len(c.variables) > maxPerClass {
			c.title += Sprintf(": the first %d of %d", maxPerClass, len(c.variables))
		}
		add(c.title, c.shown())
	}
	listed := func(s worstVariable) bool {
		return slices.ContainsFunc(classes, func(c class) bool { return slices.Contains(c.shown(), s.variable) })
	}
	if worst = slices.DeleteFunc(slices.Clone(worst), listed); len(worst) > 0 {
		add(Sprintf("Worst diagnostics among all %d variables", len(r.Summary)), generateSlice(len(worst), func(i int) int { return worst[i].variable }))
	}
	return t
}
