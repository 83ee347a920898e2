package initialize

import (
	"slices"

	"gpusample/internal/aggregate"
	"gpusample/internal/inputerr"
	"gpusample/internal/linpred"
	"gpusample/internal/model"
	"gpusample/internal/whiten"
)

const exactFitCause = "the mean can fit some rows exactly, so nothing keeps their sigma from 0; drop or merge those rows"

// refuseSingleValueLevels finds a level with a sigma of its own, a flat prior, and just one value of the response.
func (s *search) refuseSingleValueLevels(isFlat []bool) error {
	dispersion := s.Problem.Dispersions[0] // only a single response has the statistics of LeastSquares
	if dispersion.Predictor < 0 || !dispersion.Log || !s.Family.Traits().LeastSquares || s.Populations[dispersion.Predictor] == nil {
		return nil
	}
	for _, column := range s.Problem.Columns {
		if column.Predictor != dispersion.Predictor || column.Level == nil || column.Value != nil || !isFlat[column.First] {
			continue
		}
		valueCounts := make([]int, column.Levels) // exact up to one
		for cell, level := range column.Level {
			if s.Cells.Stats[aggregate.StatWeight][cell] == 0 {
				continue
			}
			if valueCounts[level]++; s.Cells.Stats[aggregate.StatSquares][cell] > 0 {
				valueCounts[level]++
			}
		}
		for level, count := range valueCounts {
			if index := column.First + level; count == 1 && isFlat[index] {
				coefficients := s.ListPopulationCoefficients()
				culprit := coefficients[slices.IndexFunc(coefficients, func(c model.PopulationCoefficient) bool { return c.Index == index })]
				return newImproperError([]string{culprit.FlatTarget}, exactFitCause)
			}
		}
	}
	return nil
}

// findVanishingSigma returns the predictor of a sigma that is down to its response's rounding error in some cell, or -1.
func (s *search) findVanishingSigma(coef []float64) int {
	for _, dispersion := range s.Problem.Dispersions {
		if s.hasVanishingSigma(dispersion, coef) {
			return dispersion.Predictor
		}
	}
	return -1
}

func (s *search) hasVanishingSigma(dispersion whiten.Dispersion, coef []float64) bool {
	if dispersion.Predictor < 0 || dispersion.Power > 0 {
		return false
	}
	threshold := s.Predictors[dispersion.Predictor].Parameter.Link.Apply(s.GetSigmaResolution(dispersion.Predictor))
	cells := *s.Cells
	if s.Populations[dispersion.Predictor] == nil {
		cells.Count = min(cells.Count, 1)
	}
	scanner := linpred.NewScanner(&cells)
	for from := 0; from < cells.Count; from += linpred.BlockSize {
		if slices.Min(scanner.Predict(coef, from, min(from+linpred.BlockSize, cells.Count)).Eta[dispersion.Predictor]) < threshold {
			return true
		}
	}
	return false
}

func (s *search) describeVanishingSigma(p int, coef []float64) error {
	name := s.Predictors[p].Prefix
	if s.Populations[p] == nil {
		return inputerr.Errorf("the posterior is improper in %s: the mean fits every row exactly, so sigma goes to 0; check the response, or set a prior that keeps it away from 0, such as --prior '%[1]s ~ lognormal(0, 1)'", name)
	}
	targets := s.listFlatTargets(func(c model.PopulationCoefficient) float64 {
		if c.Predictor != p || c.Index == s.Coefficients[p].Intercept && len(s.Populations[p].Scales) > 1 {
			return 0
		}
		return (coef[c.Index] - s.Start.Latent[c.Index]) / c.Scale
	})
	if targets == nil {
		targets = []string{"Intercept_" + name}
	}
	return newImproperError(targets, exactFitCause)
}
