package gpusample

import (
	"context"

	"gpusample/internal/backend"
	"gpusample/internal/predict"
)

// PredictOptions say what to predict. The zero value asks for the expected response of the fitted rows.
type PredictOptions struct {
	// Data is a file of new rows, or "-" for standard input. Table replaces it.
	Data  string
	Table Columns
	// DataFormat describes Data. Where neither it nor the file decides, that of the fitted data does.
	DataFormat
	// Type is "epred" (the default), "linpred" or "response".
	Type string
	// Parameter names a distributional or non-linear parameter, such as "sigma", to predict in place of the mean.
	// Type "linpred" gives it on the scale of its link.
	Parameter string
	// Shares predicts one trial in each row, so that no totals are needed.
	Shares bool
	// Groups names the grouping factors whose terms are kept, such as "state" or "state:age"; by default all are.
	// NoGroups leaves out all group effects and walks by group.
	Groups   []string
	NoGroups bool
	// By and Weights name columns. Either asks for weighted means of the rows, taken within each draw.
	By      []string
	Weights string
	// Quantiles are probabilities; nil means 0.05, 0.5 and 0.95.
	Quantiles []float64
	// Lead asks for each category's probability of being the largest.
	Lead bool
	// Seats names a column. Each group of By then awards its value to its largest category, or in equal parts to tied
	// ones, and the prediction is each category's total.
	Seats string
	// Seed replaces the fit's seed.
	Seed *uint64
	// SaveDraws is a file for the draws: Arrow if it ends in .arrow or .feather, otherwise CSV. Only with Force
	// does it replace one.
	SaveDraws string
	Force     bool
	// Device and Note are as in Options. The results on any device agree to rounding.
	Device string
	Note   func(string)
}

// A Prediction holds a value for each response and category of each row, or of each group of rows.
// Its fields and methods are documented at [predict.Prediction].
type Prediction = predict.Prediction

// Predicted is the summary of one predicted value.
// Its fields and methods are documented at [predict.Predicted].
type Predicted = predict.Predicted

// An Estimate holds Mean, SD, MCSEMean, Quantiles and, if it was asked for, Lead.
type Estimate = predict.Estimate

// NewGroups are the groups of one grouping factor that occur in the predicted rows and not in the fitted ones.
// Their effects are drawn from the group distribution.
// Its fields and methods are documented at [predict.NewGroups].
type NewGroups = predict.NewGroups

// Predict predicts rows, or poststratifies them.
func (f *Fit) Predict(ctx context.Context, o PredictOptions) (*Prediction, error) {
	placement, err := newPlacement(o.Device, o.Note)
	if err != nil {
		return nil, err
	}
	return predict.Predict(ctx, f.saved, predict.Query(o), placement)
}

func newPlacement(device string, note func(string)) (predict.Placement, error) {
	selector, err := backend.NewSelector(nil, device)
	return predict.Placement{Selector: selector, Note: note}, err
}
