package prior

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distmv"

	"gpusample/internal/inputerr"
)

// Sample returns count independent draws of each element of a proper scalar or Dirichlet prior, as [element][draw].
func (p Prior) Sample(random *rand.Rand, count int) (elements [][]float64, err error) {
	elementCount, draw := 1, func(values []float64) []float64 { return append(values[:0], p.Draw(random)) }
	switch {
	case p.Name == "dirichlet":
		elementCount, draw = len(p.Args), distmv.NewDirichlet(p.Args, random).Rand
	case p.IsShrinkage() || p.IsConstant() || !p.Proper() || !p.Scalar():
		return nil, inputerr.Errorf("%s cannot be sampled on its own; give a proper distribution of one number, or dirichlet", p)
	}
	elements, values := make([][]float64, elementCount), make([]float64, elementCount)
	for range count {
		for k, value := range draw(values) {
			elements[k] = append(elements[k], value)
		}
	}
	return elements, nil
}
