// Package profile compares the fast likelihood with the standard one: it times gradients and fits, and plots the results.
package profile

import (
	"context"
	"math"
	"time"

	"golang.org/x/sync/errgroup"

	"gpusample/likelihood"
)

// GradientSeconds is the wall time per gradient at coef, while all chains ask at once as they do in a fit.
// It is the minimum of three measurements that each last at least minDuration, since other work can only add time.
func GradientSeconds(ctx context.Context, b likelihood.Backend, chains int, coef []float64, minDuration time.Duration) (float64, error) {
	grads := make([][]float64, chains)
	for c := range grads {
		grads[c] = make([]float64, len(coef))
	}
	best := math.Inf(1)
	for rounds, measurementCount := 1, 0; measurementCount < 3; {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		startTime := time.Now()
		if err := evaluateGradients(b, coef, grads, rounds); err != nil {
			return 0, err
		}
		if elapsed := time.Since(startTime); elapsed >= minDuration {
			best, measurementCount = min(best, elapsed.Seconds()/float64(rounds*chains)), measurementCount+1
		} else {
			rounds = int(math.Ceil(float64(rounds) * min(10, 1.2*minDuration.Seconds()/elapsed.Seconds())))
		}
	}
	return best, nil
}

func evaluateGradients(b likelihood.Backend, coef []float64, grads [][]float64, rounds int) error {
	for c := range grads {
		b.Chain(c).Begin()
	}
	var group errgroup.Group
	for c, grad := range grads {
		group.Go(func() error {
			chain := b.Chain(c)
			defer chain.End()
			for range rounds {
				if _, err := chain.Eval(coef, grad); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
