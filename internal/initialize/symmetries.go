package initialize

import (
	"math"
	"slices"

	"gpusample/internal/linpred"
	"gpusample/internal/model"
	"gpusample/internal/vec"
)

// A non-linear formula often has a symmetry: a * b keeps its value if both factors change sign, and a sum of two
// exponentials if they are exchanged. The priors then decide whether the mirror image of a mode holds mass.

const (
	maxSymmetryOrder  = 4    // parameters that change sign, or pairs that are exchanged
	maxSymmetryTrials = 5000 // each costs one block of cells
)

// A symmetryMove negates the coefficients of predictor first, if second is the same, and otherwise exchanges the two's.
type symmetryMove struct{ first, second int }

func (s *search) listSymmetryMoves() (negations, exchanges []symmetryMove) {
	countCoefficients := func(p int) int { return s.Populations[p].End - s.Populations[p].First }
	for p, predictor := range s.Predictors {
		if !predictor.IsNonlinear {
			continue
		}
		negations = append(negations, symmetryMove{p, p})
		for q, other := range s.Predictors[:p] {
			if other.IsNonlinear && other.Response == predictor.Response && countCoefficients(q) == countCoefficients(p) {
				exchanges = append(exchanges, symmetryMove{q, p})
			}
		}
	}
	return negations, exchanges
}

func (s *search) applyMoves(coef []float64, moves []symmetryMove) []float64 {
	moved := slices.Clone(coef)
	for _, move := range moves {
		a, b := s.Populations[move.first], s.Populations[move.second]
		if a == b {
			vec.Scale(moved[a.First:a.End], -1, coef[a.First:a.End])
		} else {
			copy(moved[a.First:a.End], coef[b.First:b.End])
			copy(moved[b.First:b.End], coef[a.First:a.End])
		}
	}
	return moved
}

// findMirrorImages returns the images of a mode under the changes of sign and the exchanges that keep the likelihood.
func (s *search) findMirrorImages(origin *mode) (points []model.Point) {
	negations, exchanges := s.listSymmetryMoves()
	if negations == nil {
		return nil
	}
	scanner, coef := linpred.NewScanner(s.Cells), s.Expand(origin.Point).Coef
	evaluateSample := func(coef []float64) float64 {
		block := scanner.Predict(coef, 0, min(s.Cells.Count, linpred.BlockSize))
		s.Cells.Family.Density(block)
		return vec.Sum(block.LogP)
	}
	expected := evaluateSample(coef)
	for _, moves := range [][]symmetryMove{negations, exchanges} {
		for _, combination := range listDisjointCombinations(moves) {
			moved := s.applyMoves(coef, combination)
			isSymmetry := math.Abs(evaluateSample(moved)-expected) <= 1e-6*(1+math.Abs(expected))
			if latent := s.applyMoves(origin.Latent, combination); isSymmetry && len(points) < maxModes && s.MatchPopulations(latent, moved) {
				points = append(points, model.Point{Hyper: origin.Hyper, Latent: latent})
			}
		}
	}
	return points
}

// listDisjointCombinations lists the sets of moves that share no predictor, the smallest first.
func listDisjointCombinations(moves []symmetryMove) [][]symmetryMove {
	combinations := [][]symmetryMove{nil}
	for k := 0; k < len(combinations) && len(combinations) < maxSymmetryTrials && len(combinations[k]) < maxSymmetryOrder; k++ {
		parent, next := combinations[k], 0
		if parent != nil {
			next = slices.Index(moves, parent[len(parent)-1]) + 1
		}
		for _, move := range moves[next:] {
			if !slices.ContainsFunc(parent, func(m symmetryMove) bool {
				return m.first == move.first || m.first == move.second || m.second == move.first || m.second == move.second
			}) {
				combinations = append(combinations, append(slices.Clone(parent), move))
			}
		}
	}
	return combinations[1:]
}
