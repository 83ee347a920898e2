// Package initialize prepares a model for sampling. It makes a variational fit, refuses an improper
// posterior, searches for further modes, and chooses the sampler's coordinates and first metric.
package initialize

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gpusample/cpu"
	"gpusample/family"
	"gpusample/internal/inputerr"
	"gpusample/internal/model"
	"gpusample/internal/whiten"
	"gpusample/likelihood"
	"gpusample/nuts"
)

const randomStarts = 4

// Run returns the posterior of a model in the sampler's coordinates, computed in pure Go.
func Run(ctx context.Context, m *model.Model) (*Posterior, error) {
	return RunOnBackend(ctx, m, cpu.New(m.Cells, maxWorkers), maxWorkers)
}

// RunOnBackend is Run with the likelihood evaluated by a backend that has the given number of chains.
func RunOnBackend(ctx context.Context, m *model.Model, backend likelihood.Backend, chains int) (*Posterior, error) {
	s := newSearch(ctx, m, backend, chains)
	defer s.fail(nil)
	modes, err := s.findModes()
	if err != nil {
		return nil, cmp.Or(ctx.Err(), context.Cause(s.ctx), err)
	}
	metric := s.estimateMetric(modes[0])

	setup := &Setup{Plan: s.planChoice, HasOmittedModes: len(modes) > maxModes}
	modes = modes[:min(len(modes), maxModes)]
	var maps []*whiten.Map
	for _, each := range modes {
		r := each.reparameterization
		setup.Components, maps = append(setup.Components, component{each.Point, r.Skews, r.Marginals, each.q}), append(maps, r.Whitening)
	}
	if len(modes) > 1 {
		setup.Partition, setup.Modes = newModePartition(modes), describeModes(m, modes)
	}
	setup.Gradients = int(s.gradients.Load())
	p := newPosterior(m, setup, maps)
	p.Config.Metric = metric
	if s.ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), context.Cause(s.ctx))
	}
	return p, nil
}

// findModes returns the modes that hold mass, in descending order of it.
func (s *search) findModes() ([]*mode, error) {
	if s.plan == nil {
		return nil, inputerr.Errorf("formula: the term with a data2 matrix couples too many effects to factorise; use fewer levels, times or correlated slopes")
	}
	if err := s.refuseAliased(); err != nil {
		return nil, err
	}
	found := s.fitFromStarts(s.choosePlan(s.findStart()))
	if s.ctx.Err() != nil {
		return nil, s.ctx.Err()
	}
	if len(found.modes) == 0 {
		return nil, inputerr.Errorf("the log density is not finite at any of %d initial points; check that the links and the priors' bounds allow a parameter's whole range, such as a positive sigma", s.countRandomStarts()+1)
	}
	first := found.modes[0]
	if err := s.refuseUnbounded(first); err != nil {
		return nil, err
	}
	if s.searchModes(found); found.modes[0] != first {
		if err := s.refuseUnbounded(found.modes[0]); err != nil {
			return nil, err
		}
	}
	return s.selectModes(found.modes), nil
}

// estimateMetric finds the correlations that a mode's reparameterization leaves to the metric.
func (s *search) estimateMetric(m *mode) *nuts.Metric {
	if s.Family.Traits().HasKink { // finite differences of its gradient are 0 or huge
		return nil
	}
	// At this rank the metric costs about as much as the rest of a gradient: a direction takes some 0.4 ns
	// per coordinate, and the map and the tree 20.
	rank := min(100, 50+int(s.GradientCost()/(0.4*float64(len(m.q)))))
	metric, _ := nuts.Curvature(m, m.q, rank)
	return metric
}

// fitFromStarts fits from the first point, and from random starts where that fails or is not enough.
func (s *search) fitFromStarts(first model.Point) *modeSet {
	found := &modeSet{}
	random := rand.New(rand.NewPCG(1, 1))
	s.fitAndAdd(found, first)
	for try := 1; try <= s.countRandomStarts() && s.ctx.Err() == nil && (len(found.modes) == 0 || s.needsRandomStarts()); try++ {
		s.fitAndAdd(found, s.drawStart(random, try))
	}
	return found
}

// countRandomStarts gives a non-linear formula as many starts as nonlinearBudget allows.
func (s *search) countRandomStarts() int {
	const nonlinearBudget, maxNonlinearStarts = 1e6, 24 // the first in nanoseconds of one gradient per start
	if s.Problem.Nonlinear == nil {
		return randomStarts
	}
	return max(randomStarts/2, min(int(nonlinearBudget/s.estimateBaseCost()), maxNonlinearStarts))
}

func (s *search) fitAndAdd(found *modeSet, start model.Point) {
	if found.add(s.fitMode(start)); len(found.modes) > 0 {
		s.minELBO = found.modes[0].elbo - searchMargin
	}
}

// findStart returns the point from which the first fit starts. A heavy-tailed likelihood discounts the rows that
// a poor start misses, so its start is the fit of its normal limit, which must reach them all.
func (s *search) findStart() model.Point {
	if !s.Family.Traits().HeavyTails || s.Cells.Count == 0 {
		return s.Start
	}
	const normalLimitNu = 1e9
	limit, cells := *s.Model, *s.Cells
	cells.Designs = slices.Clone(cells.Designs)
	p := 0
	for i, d := range cells.Designs {
		if parameter := s.Predictors[p].Parameter; parameter.Name == "nu" && !s.Predictors[p].IsNonlinear {
			cells.Designs[i].Offset = slices.Repeat([]float64{parameter.Link.Apply(normalLimitNu)}, cells.Count)
		}
		p += d.Copies
	}
	limit.Cells, limit.Problem.Cells = &cells, &cells
	normal := newSearch(s.ctx, &limit, cpu.New(&cells, maxWorkers), maxWorkers)
	defer normal.fail(nil)
	m := normal.fitMode(normal.choosePlan(s.Start))
	if s.gradients.Add(normal.gradients.Load()); m == nil {
		return s.Start
	}
	return model.Point{Hyper: m.Hyper, Latent: m.Latent}
}

// needsRandomStarts reports whether the likelihood itself may have several modes, which no scan of one
// scale or prior need reach.
func (s *search) needsRandomStarts() bool {
	isSmall := s.Rows <= 1000 && s.Cells.Count > 0 && len(s.Start.Latent) <= 200
	hasCurvedMean := slices.ContainsFunc(s.Responses, func(r model.Response) bool {
		mean := s.Predictors[r.First].Parameter
		return mean.Link != family.Identity && math.IsInf(mean.Lower, -1)
	})
	return s.Family.Traits().HeavyTails || s.Problem.Nonlinear != nil || isSmall && (s.HasDistributionalFormula() || hasCurvedMean)
}

// drawStart moves the default start by up to two units of the response, on alternate sides, and the
// hyperparameters by up to a factor of seven.
func (s *search) drawStart(random *rand.Rand, try int) model.Point {
	start := model.Point{Hyper: slices.Clone(s.Start.Hyper), Latent: slices.Clone(s.Start.Latent)}
	for i := range start.Hyper {
		start.Hyper[i] += 3*random.Float64() - 2
	}
	for _, population := range s.Populations {
		if population == nil {
			continue
		}
		for k, scale := range population.Scales {
			shift := (2*random.Float64() - 1) * 2 / float64(len(population.Scales))
			if k == 0 {
				shift = (0.5 + 1.5*random.Float64()) * float64(1-try%2*2)
			}
			switch s.Problem.Roles[population.First+k] {
			case whiten.Free:
				start.Latent[population.First+k] += shift * scale
			case whiten.Bounded:
				start.Latent[population.First+k] += shift
			case whiten.Unused:
			}
		}
	}
	s.DrawNonlinearStart(start.Latent, random)
	return start
}
