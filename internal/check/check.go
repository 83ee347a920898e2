// Package check describes a model and compares its computations, without sampling.
package check

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gpusample/cpu"
	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/initialize"
	"gpusample/internal/loader"
)

// Run builds a model and compares its computations; a disagreement is an error. Once the model is built, the Checkup is
// returned even with an error. If inMemory is not nil, it replaces the spec's data file.
func Run(ctx context.Context, spec config.Spec, inMemory config.Columns, selector backend.Selector, note func(string)) (*Checkup, error) {
	c := &checker{selector: selector, random: rand.New(rand.NewPCG(spec.Seed, 0))}
	var err error
	if c.spec, err = config.Parse(spec); err != nil {
		return nil, err
	}
	if c.table, err = loader.ReadTableContext(ctx, c.spec, spec.Data, inMemory); err != nil {
		return nil, err
	}
	if c.model, err = loader.BuildModel(ctx, c.spec, c.table, note); err != nil {
		return nil, err
	}
	checkup := newCheckup(c.model)
	if c.posterior, err = initialize.Run(ctx, c.model); err != nil {
		return checkup, err
	}
	c.density = c.posterior.Density(cpu.New(c.model.Cells, 1).Chain(0))
	c.choosePoints()
	var firstErr error
	for _, compare := range []func(context.Context) (Discrepancy, error){c.compareDevice, c.compareLikelihoods, c.compareFiniteDifferences} {
		d, err := compare(ctx)
		if err = cmp.Or(ctx.Err(), err); err == nil {
			if d.Largest, d.Tolerance = min(d.Largest, math.MaxFloat64), cmp.Or(d.Tolerance, backend.Tolerance); math.IsNaN(d.Largest) {
				d.Largest = math.MaxFloat64
			}
			if checkup.Comparisons = append(checkup.Comparisons, d); !d.Agrees() {
				err = fmt.Errorf("%s: they differ by %.2g, so do not trust a fit of this model that way, and please report it", d.Of, d.Largest)
			}
		}
		if firstErr = cmp.Or(ctx.Err(), firstErr, err); ctx.Err() != nil {
			break
		}
	}
	return checkup, firstErr
}
