package gpusample

import (
	"context"

	"gpusample/internal/check"
)

// A Checkup is a model as it was understood, and how its computations agree.
// Its fields and methods are documented at [check.Checkup].
type Checkup = check.Checkup

// A Link maps one of the family's parameters to its linear predictor.
// Its fields and methods are documented at [check.Link].
type Link = check.Link

// A PriorUse is a prior in force, with the parameters that have it.
// Its fields and methods are documented at [check.PriorUse].
type PriorUse = check.PriorUse

// A Discrepancy is the largest difference between two ways to compute the log density and its gradient,
// in the sampler's coordinates, whose units are posterior sds.
// Its fields and methods are documented at [check.Discrepancy].
type Discrepancy = check.Discrepancy

// Check builds a model without sampling. It compares a device with the pure-Go backend, the fast likelihood
// with the standard one, and gradients with finite differences; a disagreement is an error. DeviceAuto means
// the first usable device. Once the model is built the Checkup is returned even with an error, such as that of
// an improper posterior. Of the Options it uses Device, Table and Note.
func Check(ctx context.Context, spec Spec, o Options) (*Checkup, error) {
	options := o.toRunOptions()
	selector, err := options.Prepare()
	if err != nil {
		return nil, err
	}
	return check.Run(ctx, spec, options.Table, selector, options.Note)
}
