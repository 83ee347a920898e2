package gpusample

import (
	"context"

	"gpusample/internal/predict"
)

// EffectsOptions say which column to vary, and over which rows to average. Only Variable or At is required.
type EffectsOptions struct {
	// Variable is the data column to vary; by default the first of At. Every term that uses it changes with it.
	Variable string
	// At gives the variable's values: by default its levels, its distinct values, or a grid over their range. It may also
	// set other columns.
	At []Setting
	// GridSize is the most default values of a number or a date; 0 means 25.
	GridSize int
	// Contrast is "difference" or "ratio", to compare each value's mean with that of the first within each draw.
	Contrast string
	// Data and Table replace the fitted rows as the rows to average. They need not have the columns that are set.
	Data  string
	Table Columns
	DataFormat
	// Type is "epred" (the default) or "linpred".
	Type string
	// Parameter, Shares, Groups, NoGroups, By, Weights, Quantiles and Seed are as in PredictOptions.
	Parameter string
	Shares    bool
	Groups    []string
	NoGroups  bool
	By        []string
	Weights   string
	Quantiles []float64
	Seed      *uint64
	// KeepDraws fills the Draws of each Effect.
	KeepDraws bool
	// SaveDraws is as in PredictOptions, and Plot is a file for an SVG figure. Only with Force do they replace a file.
	SaveDraws string
	Plot      string
	Force     bool
	// Device and Note are as in Options.
	Device string
	Note   func(string)
}

// A Setting has a Column and its Values, as a data file would spell them.
type Setting = predict.Setting

// Effects are expected responses, averaged over rows in which a variable is set to each of its values in turn.
// Its fields and methods are documented at [predict.Effects].
type Effects = predict.Effects

// An Effect is the summary of one mean, or of one contrast.
// Its fields and methods are documented at [predict.Effect].
type Effect = predict.Effect

// Effects sets a variable to each of its values in every row, and averages the expected responses within each draw.
func (f *Fit) Effects(ctx context.Context, o EffectsOptions) (*Effects, error) {
	placement, err := newPlacement(o.Device, o.Note)
	if err != nil {
		return nil, err
	}
	return predict.ComputeEffects(ctx, f.saved, predict.EffectsQuery(o), placement)
}
