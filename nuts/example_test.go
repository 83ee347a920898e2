package nuts_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"gpusample/nuts"
)

// A normal with mean 3 and sd 100 beside one with mean -1 and sd 0.01; warm-up finds the scales.
func Example() {
	mean, sd := []float64{3, -1}, []float64{100, 0.01}
	density := nuts.Func(func(q, grad []float64) float64 {
		logp := 0.0
		for i := range q {
			z := (q[i] - mean[i]) / sd[i]
			logp, grad[i] = logp-z*z/2, -z/sd[i]
		}
		return logp
	})
	const chains, draws = 4, 1000
	sampler, err := nuts.New(slices.Repeat([]nuts.Density{density}, chains), nuts.Config{Starts: [][]float64{{0, 0}}})
	if err != nil {
		log.Fatal(err)
	}
	var sums [chains]float64
	err = sampler.Sample(context.Background(), draws, func(chain, _ int, q []float64, _ *nuts.Stats) error {
		sums[chain] += q[1]
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("mean %.2f, %d divergences\n", (sums[0]+sums[1]+sums[2]+sums[3])/(chains*draws), sampler.Divergences())
	// Output: mean -1.00, 0 divergences
}
