package loader

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gpusample/internal/async"
	"gpusample/internal/config"
	"gpusample/internal/design"
	"gpusample/internal/model"
	"gpusample/internal/table"
	"gpusample/internal/term"
)

// BuildModel builds the model, and passes note a message for each change to the rows. It returns as soon as ctx ends.
func BuildModel(ctx context.Context, spec *config.Parsed, t *table.Table, note func(string)) (*model.Model, error) {
	var notes []string
	m, err := async.Start(func() (*model.Model, error) {
		return buildModel(spec, t, func(text string) { notes = append(notes, text) })
	}).Wait(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	for _, text := range notes {
		note(text)
	}
	return m, err
}

func buildModel(spec *config.Parsed, t *table.Table, note func(string)) (*model.Model, error) {
	choices := spec.ParsedFamilies
	matrices, err := ReadMatrices(spec)
	if err != nil {
		return nil, err
	}
	d, frame, err := design.LearnWithMatrices(spec.ParsedFormula, t, choices, spec.Columns, matrices)
	if err != nil {
		return nil, err
	}
	if frame.Dropped > 0 {
		note(fmt.Sprintf("Dropped %d of %d rows for a missing value.", frame.Dropped, t.Rows()))
	}
	if frame.Excluded > 0 {
		note(fmt.Sprintf("Left out %d of %d rows, which are in no subset().", frame.Excluded, t.Rows()))
	}
	if d.HasResidualCorrelation && spec.ParsedFormula.Rescor == nil {
		note("The residuals of the responses are correlated, as in brms by default; add set_rescor(FALSE) for independent ones.")
	}
	d.DescribeCodings(note)
	d.DescribeEmptyLevels(frame, note)
	if partial := countPartialChoiceSets(frame); partial > 0 {
		note(fmt.Sprintf("Kept %d rows with an empty count: those categories were not on offer there.", partial))
	}
	for _, text := range term.ListNotes(d) {
		note(text)
	}
	if err := spec.CheckSize(model.CountVariables(d, choices), cmp.Or(spec.Chains, 4)); err != nil {
		return nil, err
	}
	return model.New(d, frame, model.Options{
		Families: choices, Priors: spec.ParsedPriors, Standard: spec.IsStandard(), PriorOnly: spec.PriorOnly, FormatLocation: t.FormatLocation,
		HeldOutRows: spec.HeldOutRows,
	})
}

func countPartialChoiceSets(frame *design.Frame) int {
	count := 0
	for _, response := range frame.Responses {
		for row := 0; row < len(frame.Rows) && len(response.Y) > 1; row++ {
			if slices.ContainsFunc(response.Y, func(counts []float64) bool { return math.IsNaN(counts[row]) }) {
				count++
			}
		}
	}
	return count
}
