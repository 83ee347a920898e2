package initialize

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/inputerr"
	"gpusample/internal/linpred"
	"gpusample/internal/model"
	"gpusample/internal/vec"
)

const (
	maxNamedCoefficients = 5
	// maxExcursion is a value of a linear predictor up to which no link's tails underflow.
	maxExcursion   = 30
	maxNewtonSteps = 60
)

// listFlatTargets names the coefficients with a flat prior that have a large component in a direction.
func (s *search) listFlatTargets(getComponent func(c model.PopulationCoefficient) float64) (targets []string) {
	coefficients, largest := s.ListPopulationCoefficients(), 0.0
	for _, c := range coefficients {
		largest = max(largest, math.Abs(getComponent(c)))
	}
	slices.SortStableFunc(coefficients, func(a, b model.PopulationCoefficient) int {
		return cmp.Compare(math.Abs(getComponent(b)), math.Abs(getComponent(a)))
	})
	for _, c := range coefficients {
		if c.FlatTarget != "" && math.Abs(getComponent(c)) > 0.02*largest && len(targets) < maxNamedCoefficients {
			targets = append(targets, c.FlatTarget)
		}
	}
	return targets
}

// newImproperError returns nil if there are no targets.
func newImproperError(targets []string, cause string) error {
	if targets == nil {
		return nil
	}
	return inputerr.Errorf("the posterior is improper in %s: %s, or set a prior, such as --prior '%s ~ normal(0, 1)'",
		strings.Join(targets, ", "), cause, targets[0])
}

func (s *search) refuseAliased() error {
	selected := s.SelectFlatCoefficients()
	if !slices.Contains(selected, true) {
		return nil
	}
	columnMeans := make([]float64, len(selected))
	for _, population := range s.Populations {
		if population != nil && population.Centres != nil {
			copy(columnMeans[population.First+1:], population.Centres)
		}
	}
	direction := s.plan.Subspace(selected).FindAliasedDirection(columnMeans)
	if direction == nil {
		return nil
	}
	return newImproperError(s.listFlatTargets(func(c model.PopulationCoefficient) float64 { return direction[c.Index] }),
		"a column is constant, empty or a combination of the others, and the prior is flat; drop a term")
}

// refuseUnbounded looks for a direction from the mode in which the likelihood never falls.
func (s *search) refuseUnbounded(m *mode) error {
	coef := s.Expand(m.Point).Coef
	if p := s.findVanishingSigma(coef); p >= 0 {
		return s.describeVanishingSigma(p, coef)
	}
	selected := s.SelectFlatCoefficients()
	if err := s.refuseSingleValueLevels(selected); err != nil {
		return err
	}
	for _, response := range s.Responses {
		if mean := s.Populations[response.First]; response.Family.Traits().LeastSquares { // a sum of squares always rises
			clear(selected[mean.First:mean.End])
		}
	}
	if !slices.Contains(selected, true) {
		return nil
	}
	// Under separation the fit may have run so far that the score and the information have underflowed.
	excursion := make([]float64, len(coef))
	for i, isSelected := range selected {
		if isSelected {
			excursion[i] = coef[i] - s.Start.Latent[i]
		}
	}
	if change := s.computeMaxChange(excursion); change > maxExcursion {
		vec.Axpy(maxExcursion/change/3-1, excursion, coef)
	}
	step := s.findSeparation(selected, coef)
	if step == nil {
		return nil
	}
	return newImproperError(s.listFlatTargets(func(c model.PopulationCoefficient) float64 { return step[c.Index] / c.Scale }),
		"the likelihood keeps rising as it grows without limit, as when a predictor separates the outcomes or a level has only zeros, and the prior is flat; drop or merge that term")
}

// findSeparation runs Newton's method on the selected coefficients, and returns its step if it diverges.
// Towards a finite maximum the steps vanish at once. Under separation they keep their length while the
// likelihood levels off, and ten sds along one it is no lower.
func (s *search) findSeparation(selected []bool, coef []float64) []float64 {
	subspace := s.plan.Subspace(selected)
	grad, trial := make([]float64, len(coef)), make([]float64, len(coef))
	evaluate := func(step []float64, length float64) float64 {
		vec.AxpyTo(trial, coef, length, step)
		logLikelihood, _ := s.workers[0].Eval(trial, grad)
		return logLikelihood
	}
	current := evaluate(coef, 0)
	for range maxNewtonSteps {
		step, square := subspace.ComputeNewtonStep(coef)
		change := s.computeMaxChange(step)
		if !(square > 0) || !vec.IsFinite(square) || change < 1e-3 {
			return nil
		}
		if square < 1e-5 && evaluate(step, min(10/math.Sqrt(square), max(20, 200/change))) > current-0.01 {
			return step
		}
		length := min(1, max(5, s.computeMaxChange(coef))/change)
		for !(evaluate(step, length) >= current-1e-9*math.Abs(current)) {
			if length /= 4; length < 1e-4 {
				return nil
			}
		}
		current = evaluate(step, length)
		copy(coef, trial)
	}
	return nil
}

// computeMaxChange returns the most that a step changes a linear predictor, in its units. The steps of nearly
// collinear columns' coefficients are far larger than that.
func (s *search) computeMaxChange(step []float64) float64 {
	cells := *s.Cells
	cells.Designs = slices.Clone(cells.Designs)
	for i := range cells.Designs {
		cells.Designs[i].Offset = nil
	}
	scanner, largest := linpred.NewScanner(&cells), 0.0
	for from := 0; from < cells.Count; from += linpred.BlockSize {
		for p, eta := range scanner.Predict(step, from, min(from+linpred.BlockSize, cells.Count)).Eta {
			if s.Populations[p] != nil {
				largest = max(largest, floats.Norm(eta, math.Inf(1))/s.Problem.Units[p])
			}
		}
	}
	return largest
}
