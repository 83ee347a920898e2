package calibrate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"gpusample"
)

// A rank is how many of rankDraws evenly spaced draws lie below the truth. With an ESS of several times
// their number, they are as good as independent.
const (
	rankDraws = 63
	rankESS   = 300
)

// An Outcome is how the fit of one case went.
type Outcome struct {
	Source Source
	Model  string // the family and the formula
	// Err is why there is no fit: it was refused, it failed, or it ran out of time.
	Err      error
	Manifest gpusample.Manifest
	Classes  map[string]*ClassRanks
}

// ClassRanks say where the truths of one class of variable fell in their posteriors.
type ClassRanks struct {
	Ranks   []int
	Covered int // by the 90% interval
}

// Trusted reports whether the command would have exited 0.
func (o *Outcome) Trusted() bool { return o.Err == nil && o.Manifest.Trusted() }

// Gradients counts those of setup, warm-up and sampling.
func (o *Outcome) Gradients() int {
	g := o.Manifest.Gradients
	return g.Setup + g.Warmup + g.Sampling
}

func (o *Outcome) String() string {
	if o.Err != nil {
		return fmt.Sprintf("%s: %s\n    no fit: %v", o.Source.Name, o.Model, o.Err)
	}
	m := &o.Manifest
	return strings.Join(append([]string{fmt.Sprintf("%s: %s; %d rows, %d parameters, %d gradients, %.1f s",
		o.Source.Name, o.Model, m.Rows, m.Parameters, o.Gradients(), m.Seconds.Total)}, m.Problems...), "\n    ")
}

// A Backend holds the Device and the Precision of gpusample.Options.
type Backend struct{ Device, Precision string }

// Fit fits a case, for at most the given time.
func (source Source) Fit(ctx context.Context, c Case, backend Backend, limit time.Duration) *Outcome {
	o := &Outcome{Source: source, Model: c.Spec.Family + ", " + c.Spec.Formula}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var last gpusample.Progress
	fit, err := gpusample.Run(ctx, c.Spec, gpusample.Options{
		Device: backend.Device, Precision: backend.Precision, Table: c.Table, Progress: func(p gpusample.Progress) { last = p },
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		o.Err = fmt.Errorf("stopped after %v in %s, at iteration %d of %d", limit, last.Phase, last.Done, last.Total)
	case err != nil:
		o.Err = err
	default:
		o.Manifest = fit.Manifest
		o.Classes, err = rankTruths(fit, c.Truth)
		o.Err = errors.Join(err, fit.Close())
	}
	return o
}

func rankTruths(fit *gpusample.Fit, truth []Variable) (map[string]*ClassRanks, error) {
	summary, err := fit.Summary()
	if err != nil {
		return nil, err
	}
	if len(summary) != len(truth) {
		return nil, fmt.Errorf("the fit has %d variables, and the simulation %d", len(summary), len(truth))
	}
	index, classes := map[string]int{}, map[string]*ClassRanks{}
	for i, name := range fit.Names() {
		index[name] = i
	}
	for _, v := range truth {
		draws, err := fit.Variable(v.Name)
		if err != nil {
			return nil, err
		}
		if classes[v.Class] == nil {
			classes[v.Class] = &ClassRanks{}
		}
		p := classes[v.Class]
		p.Ranks = append(p.Ranks, rank(v.Value, draws))
		if s := summary[index[v.Name]]; s.Q5 <= v.Value && v.Value <= s.Q95 {
			p.Covered++
		}
	}
	return classes, nil
}

func rank(truth float64, draws []float64) int {
	below := 0
	for k := range rankDraws {
		if draws[k*len(draws)/rankDraws] < truth {
			below++
		}
	}
	return below
}
