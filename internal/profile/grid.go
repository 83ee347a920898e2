package profile

import (
	"context"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/inputerr"
	"gpusample/internal/table"
)

// A Grid lists its points by groups, and within those by observations per group.
type Grid []GridPoint

// WritePlot writes an SVG of the speed-ups.
func (g Grid) WritePlot(out io.Writer) error { return WriteGridPlot(out, g) }

// TimeGrid times a gaussian model with a mean and an sd per group, on simulated data of each number
// of groups and of observations per group. The device is as in Options.
func TimeGrid(ctx context.Context, groups, perGroup []int, device string, minDuration time.Duration) (Grid, error) {
	const maxRows = 1e8
	selector, err := backend.NewSelector(nil, device)
	if err != nil {
		return nil, err
	}
	if len(groups) == 0 || len(perGroup) == 0 || min(slices.Min(groups), slices.Min(perGroup)) < 2 ||
		slices.Max(groups) > maxRows/slices.Max(perGroup) {
		return nil, inputerr.Errorf("a grid needs at least 2 groups of at least 2 observations, and at most %.0f rows", maxRows)
	}
	spec := config.Spec{Formula: "y ~ 1 + (1 | g); sigma ~ 1 + (1 | g)"}
	var grid Grid
	for _, k := range groups {
		for _, n := range perGroup {
			t, err := table.New("grid", simulateGroups(k, n))
			if err != nil {
				return nil, err
			}
			standard, fast, err := gradientTimer{selector, minDuration}.timeLikelihoods(ctx, spec, t)
			if err != nil {
				return nil, err
			}
			grid = append(grid, GridPoint{
				Groups: k, PerGroup: n, Standard: standard.GradientSeconds, Fast: fast.GradientSeconds,
				StandardDevice: standard.Device, FastDevice: fast.Device,
			})
		}
	}
	return grid, nil
}

func simulateGroups(groups, perGroup int) config.Columns {
	rng := rand.New(rand.NewPCG(uint64(groups), uint64(perGroup)))
	y, g := make([]float64, 0, groups*perGroup), make([]int, 0, groups*perGroup)
	for group := range groups {
		mean, sd := rng.NormFloat64(), math.Exp(0.4*rng.NormFloat64())
		for range perGroup {
			y, g = append(y, mean+sd*rng.NormFloat64()), append(g, group)
		}
	}
	return config.Columns{"y": y, "g": g}
}
