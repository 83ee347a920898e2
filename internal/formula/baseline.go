package formula

import (
	"math"

	"gpusample/internal/mspline"
)

// DefaultBaselineSize is the number of basis functions of a baseline hazard without bhaz(df = ).
const DefaultBaselineSize = 5

const maxBaselineSize = 50

// storeBaseline reads bhaz().
func storeBaseline(r *Response, call *Expr) error {
	if group := omitIfSpelled(call.Arg("gr"), "NA"); group != nil {
		return group.Errorf("bhaz(gr = ), a baseline hazard for each group, is not supported; use %s as a predictor, or fit this model with brms", group)
	}
	r.BaselineSize = DefaultBaselineSize
	if df := call.Arg("df"); df != nil {
		if df.Kind != Number || df.Value != math.Floor(df.Value) || df.Value < mspline.MinSize || df.Value > maxBaselineSize {
			return df.Errorf("df in bhaz() cannot be %s; write a whole number from %d to %d", df, mspline.MinSize, maxBaselineSize)
		}
		r.BaselineSize = int(df.Value)
	}
	return nil
}
