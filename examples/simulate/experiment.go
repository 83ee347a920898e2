package main

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// experiment is a trial of two new checkouts in 500 shops, with about 500,000 customers.
func experiment(rng *rand.Rand) tables {
	arms := []struct {
		name            string
		effect, amongSD float64 // seconds; the mean over shops, and the sd among them
	}{{"control", 0, 0}, {"guided", -4, 2}, {"quick", -5, 5}}
	t := tables{}
	t.add("checkouts.csv", "shop", "arm", "seconds")
	for shop := range 500 {
		name := fmt.Sprintf("S%03d", shop+1)
		usual, sigma, customers := 120+10*rng.NormFloat64(), 15*math.Exp(0.2*rng.NormFloat64()), 30+rng.IntN(600)
		for _, arm := range arms {
			mean := usual + arm.effect + arm.amongSD*rng.NormFloat64()
			for range customers {
				t.add("checkouts.csv", name, arm.name, fmt.Sprintf("%.1f", mean+sigma*rng.NormFloat64()))
			}
		}
	}
	return t
}
