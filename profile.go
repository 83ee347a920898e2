package gpusample

import (
	"context"
	"time"

	"gpusample/internal/profile"
)

// DefaultProfileBudget is the time that Profile gives the fit under the standard likelihood.
const DefaultProfileBudget = profile.DefaultBudget

// A LikelihoodTiming is what one form of a likelihood costs, on the backend that a fit would choose for it.
// Its fields and methods are documented at [profile.LikelihoodTiming].
type LikelihoodTiming = profile.LikelihoodTiming

// A LikelihoodProfile compares a model under the standard and the fast likelihood.
// Its fields and methods are documented at [profile.LikelihoodProfile].
type LikelihoodProfile = profile.LikelihoodProfile

// A GridPoint is the time of a gaussian gradient under both likelihoods, at one size.
type GridPoint = profile.GridPoint

// A Grid lists its points by groups, and within those by observations per group.
type Grid = profile.Grid

// Profile times a model's gradient under both likelihoods, and fits it under each from different seeds.
// The standard fit stops within budget (DefaultProfileBudget if 0): it makes fewer draws if need be, or none.
// Of the Options, Out, Force and Resume are not used.
func Profile(ctx context.Context, spec Spec, budget time.Duration, o Options) (*LikelihoodProfile, error) {
	return profile.CompareLikelihoods(ctx, spec, budget, profile.DefaultMinDuration, o.toRunOptions())
}

// ProfileGrid times a gaussian model with a mean and an sd per group, on simulated data of each number
// of groups and of observations per group. The device is as in Options.
func ProfileGrid(ctx context.Context, groups, perGroup []int, device string) (Grid, error) {
	return profile.TimeGrid(ctx, groups, perGroup, device, profile.DefaultMinDuration)
}
