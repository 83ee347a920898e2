package model

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gpusample/internal/design"
)

// A SmoothBasis tabulates the basis functions of one s() or t2() in one linear predictor. It lets another program
// convert the coefficients to its own basis of the same functions.
type SmoothBasis struct {
	Predictor string `json:"predictor"` // the prefix in variable names, such as "sigma"; "" for the only mean
	Call      string `json:"call"`
	// Points holds, per input, values within the fitted range, at which the functions are linearly independent.
	Points [][]float64 `json:"points,omitempty"`
	// Values holds, per function, its value at each point. A numeric by variable multiplies them.
	Values [][]float64 `json:"values,omitempty"`
	// IndicatorValue replaces both for bs = "re". Its functions are this times the numeric inputs, each for one combination
	// of the factors' levels. The first factor varies fastest.
	IndicatorValue float64 `json:"indicator_value,omitempty"`
	// Variables holds, per level of the by factor, the coefficient of each function.
	Variables [][]string `json:"variables"`
}

// pointsPerFunction puts several points in the support of every B-spline.
const pointsPerFunction = 10

// TabulateSmoothBases returns the bases in the order of the predictors and their formulas.
func (s *Structure) TabulateSmoothBases() []SmoothBasis {
	bases := []SmoothBasis{}
	for p, predictor := range s.Predictors {
		if predictor.Part < 0 || predictor.Threshold > 0 {
			continue
		}
		for index, smooth := range s.getPart(p).Smooths {
			basis, blockCount := SmoothBasis{Predictor: predictor.Prefix}, 1
			switch {
			case smooth.Spline != nil:
				basis.Points = drawPoints(smooth.Ranges, pointsPerFunction*len(smooth.Spline.Transform))
				basis.Values, blockCount = smooth.Spline.Evaluate(basis.Points), len(smooth.Spline.BlockSizes)
			case smooth.ValueScale > 0:
				basis.IndicatorValue = 1 / smooth.ValueScale
			default: // gp()
				continue
			}
			basis.Call, basis.Variables = s.listSmoothVariables(p, index, blockCount)
			bases = append(bases, basis)
		}
	}
	return bases
}

// drawPoints returns a Latin hypercube sample, which is the same in every call.
func drawPoints(ranges [][2]float64, count int) (points [][]float64) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, bounds := range ranges {
		values := make([]float64, count)
		for i, rank := range random.Perm(count) {
			values[i] = bounds[0] + (bounds[1]-bounds[0])*(float64(rank)+0.5)/float64(count)
		}
		points = append(points, values)
	}
	return points
}

// listSmoothVariables returns the coefficients of a smooth for each level of by: its blocks, then its unpenalised columns.
func (s *Structure) listSmoothVariables(p, smoothIndex, blockCount int) (call string, variables [][]string) {
	part, indices := s.getPart(p), s.Predictors[p].Variables
	var termIndices []int
	for t, term := range part.Terms {
		if term.Smooth != nil && term.Smooth.Index == smoothIndex {
			termIndices = append(termIndices, t)
		}
	}
	for blocks := range slices.Chunk(termIndices, blockCount) {
		var names []string
		var described *design.SmoothTerm
		for _, t := range blocks {
			described = part.Terms[t].Smooth
			names = append(names, s.Names[indices.Terms[t][0]:][:cmp.Or(part.Terms[t].BasisSize, described.EffectCount)]...)
		}
		for _, variable := range indices.Columns[described.FirstUnpenalized:][:described.UnpenalizedCount] {
			names = append(names, s.Names[variable])
		}
		call, variables = described.Call, append(variables, names)
	}
	return call, variables
}
