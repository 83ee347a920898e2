// Package summary summarises selected variables of a saved fit or of a file of draws, and expressions in them.
package summary

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"gpusample/internal/diagnostics"
	"gpusample/internal/drawexpr"
	"gpusample/internal/inputerr"
	"gpusample/internal/savedfit"
)

// Options has the fields of gpusample.SummaryOptions, which documents them.
type Options struct {
	Variables   []string
	Expressions []string
	Quantiles   []float64
}

// A Row describes a variable or an expression.
type Row struct {
	Name string
	diagnostics.Summary
	Quantiles []float64 // at Options.Quantiles
}

// A source is named draws.
type source struct {
	names       []string
	draws       diagnostics.Draws
	superchains int
	stored      []diagnostics.Summary // per name, or nil
}

// Summarise describes the selected variables, and then the expressions.
func Summarise(ctx context.Context, f *savedfit.Fit, o Options) ([]Row, error) {
	stored, err := f.Summary()
	if err != nil {
		return nil, err
	}
	return (&source{f.Names(), f.Files.Draws(), f.Superchains, stored}).summarise(ctx, o)
}

func (s *source) summarise(ctx context.Context, o Options) ([]Row, error) {
	for _, p := range o.Quantiles {
		if !(p >= 0 && p <= 1) {
			return nil, inputerr.Errorf("a quantile's probability is %v, and must be from 0 to 1", p)
		}
	}
	storedProbabilities := []float64{0.05, 0.5, 0.95}
	if len(o.Quantiles) == 0 {
		o.Quantiles = storedProbabilities
	}
	if len(o.Variables)+len(o.Expressions) == 0 {
		o.Variables = []string{""}
	}
	selected, err := SelectVariables(s.names, o.Variables)
	if err != nil {
		return nil, err
	}
	chains, iterations, _ := s.draws.Shape()
	summariser, rows := diagnostics.NewSummariser(chains, iterations, s.superchains), make([]Row, len(selected))
	for i, v := range selected {
		if rows[i].Name = s.names[v]; s.stored != nil {
			rows[i].Summary, rows[i].Quantiles = s.stored[v], []float64{s.stored[v].Q5, s.stored[v].Q50, s.stored[v].Q95}
		}
	}
	if s.stored == nil || !slices.Equal(o.Quantiles, storedProbabilities) {
		err := s.visitVariableDraws(ctx, selected, func(i int, draws []float64) {
			if rows[i].Quantiles = diagnostics.Quantiles(draws, o.Quantiles); s.stored == nil {
				rows[i].Summary = summariser.Summarise(draws)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	for _, expression := range o.Expressions {
		draws, err := drawexpr.Evaluate(expression, s.names, s.draws)
		if err != nil {
			return nil, err
		}
		rows = append(rows, Row{expression, summariser.Summarise(draws), diagnostics.Quantiles(draws, o.Quantiles)})
	}
	return rows, nil
}

// Evaluate returns the draws of an expression in the fit's variables, chain after chain.
func Evaluate(f *savedfit.Fit, expression string) ([]float64, error) {
	return drawexpr.Evaluate(expression, f.Names(), f.Files.Draws())
}

// visitVariableDraws visits the draws of the selected variables, and reads consecutive variables in one block.
func (s *source) visitVariableDraws(ctx context.Context, selected []int, visit func(i int, draws []float64)) error {
	const blockValues = 1 << 21
	chains, iterations, _ := s.draws.Shape()
	size := chains * iterations
	maxBlockVariables := max(1, min(len(selected), blockValues/size))
	block := make([]float64, maxBlockVariables*size)
	for i, count := 0, 0; i < len(selected) && ctx.Err() == nil; i += count {
		for count = 1; count < maxBlockVariables && i+count < len(selected) && selected[i+count] == selected[i]+count; {
			count++
		}
		if err := s.draws.Read(selected[i], count, block[:count*size]); err != nil {
			return err
		}
		for k := range count {
			visit(i+k, block[k*size:][:size])
		}
	}
	return ctx.Err()
}

// SelectVariables returns the indices of the names that match, in pattern order and without duplicates.
func SelectVariables(names, patterns []string) ([]int, error) {
	var selected []int
	isSelected := make([]bool, len(names))
	for _, pattern := range patterns {
		matches, found := newNameMatcher(names, pattern), false
		for v, name := range names {
			if !matches(name) {
				continue
			}
			if found = true; !isSelected[v] {
				selected, isSelected[v] = append(selected, v), true
			}
		}
		if !found {
			return nil, inputerr.Errorf("there is no variable that matches %q%s", pattern, inputerr.Suggest(pattern, names))
		}
	}
	return selected, nil
}

func newNameMatcher(names []string, pattern string) func(string) bool {
	if slices.Contains(names, pattern) {
		return func(name string) bool { return name == pattern }
	}
	if strings.ContainsAny(pattern, "*?") {
		wildcards := strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".")
		if glob, err := regexp.Compile("(?s)^" + wildcards.Replace(regexp.QuoteMeta(pattern)) + "$"); err == nil {
			return glob.MatchString
		}
	}
	return func(name string) bool { return strings.HasPrefix(name, pattern) }
}
