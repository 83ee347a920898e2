package gpusample

import (
	"fmt"
	"math/rand/v2"

	"gpusample/internal/inputerr"
	"gpusample/internal/prior"
)

// SamplePriors returns count independent draws from each statement "name ~ distribution", as [variable][draw].
// A dirichlet has the variables name[1], name[2] and so on. It needs no model.
func SamplePriors(statements []string, count int, seed uint64) (names []string, draws [][]float64, err error) {
	if count < 1 || count > MaxIterations {
		return nil, nil, inputerr.Errorf("draws is %d, and must be from 1 to the limit of %d", count, MaxIterations)
	}
	texts := prior.Split(statements)
	parsed := make([]prior.Statement, len(texts))
	for i, text := range texts {
		if parsed[i], err = prior.Parse(text); err != nil {
			return nil, nil, err
		}
	}
	if parsed, err = prior.BindMinResponses(parsed, nil); err != nil { // without a response, min_Y is an error
		return nil, nil, err
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for _, statement := range parsed {
		elements, err := statement.Prior.Sample(random, count)
		if err != nil {
			return nil, nil, err
		}
		for k := range elements {
			name := statement.Target
			if statement.Prior.Name == "dirichlet" {
				name = fmt.Sprintf("%s[%d]", name, k+1)
			}
			names = append(names, name)
		}
		draws = append(draws, elements...)
	}
	return names, draws, nil
}
