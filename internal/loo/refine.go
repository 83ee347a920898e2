package loo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"gpusample/internal/inputerr"
	"gpusample/internal/predict"
	"gpusample/internal/psis"
	"gpusample/internal/savedfit"
)

// A Method is how a row's ELPD was estimated.
type Method uint8

// The methods, from the cheapest.
const (
	MethodPSIS       Method = iota // importance sampling, given all effects
	MethodIntegrated               // importance sampling, with the row's own group effects integrated out
	MethodRefit                    // a fit without the row
)

// String returns "psis", "integrated" or "refit".
func (m Method) String() string { return [...]string{"psis", "integrated", "refit"}[m] }

// computeDefaultMaxRefits permits about ten minutes of fits like f on two cores, but at least the ten that kfold would take.
// It counts operations, so that the result does not depend on the machine's load.
func computeDefaultMaxRefits(f *savedfit.Fit) int {
	const cellBudget, cellsPerParameter, lowerLimit, upperLimit = 1e11, 4, 10, 100
	g := f.Gradients
	cost := float64(g.Setup+g.Warmup+g.Sampling) * float64(f.Cells+cellsPerParameter*f.Parameters)
	return int(min(max(cellBudget/cost, lowerLimit), upperLimit))
}

// minOverlap is the least number of draws that a fit and a refit must effectively share. The standard error of the row's
// ELPD is about the square root of 2 over that number.
const minOverlap = 0.5

// integrateRowEffects estimates again the rows that have group effects of their own.
func (l *LOO) integrateRowEffects(ctx context.Context, f *savedfit.Fit, likelihood *predict.MarginalLikelihood) error {
	rows := likelihood.ListIntegratedRows()
	if len(rows) == 0 {
		return nil
	}
	return likelihood.VisitLogLik(ctx, rows, func() func(int, []float64) {
		workspace := psis.NewWorkspace(f.Chains, f.Draws)
		return func(i int, logLik []float64) {
			integrated, p := workspace.ComputeLOO(logLik), &l.Pointwise[rows[i]]
			p.ELPD, p.K, l.Methods[rows[i]] = integrated.ELPD, integrated.K, MethodIntegrated
		}
	})
}

const refitNoteInterval = 10 * time.Second

// refitUnreliableRows refits once for each distinct unreliable row, unless they are too many.
func (l *LOO) refitUnreliableRows(ctx context.Context, f *savedfit.Fit, likelihood *predict.MarginalLikelihood, o Options) error {
	var rows []int32
	for _, i := range l.Unreliable() {
		rows = append(rows, int32(i))
	}
	if len(rows) == 0 {
		return nil
	}
	classes := likelihood.Group(rows)
	l.RequiredRefits, l.MaxRefits = classes.Size(), cmp.Or(o.MaxRefits, computeDefaultMaxRefits(f))
	if l.RequiredRefits > l.MaxRefits {
		return nil
	}
	var lastNoteTime time.Time
	for class, first := range classes.First {
		row := rows[first]
		if time.Since(lastNoteTime) >= refitNoteInterval {
			o.note(fmt.Sprintf("Refitting without %s (%d of %d).", l.Place(int(row)), class+1, classes.Size()))
			lastNoteTime = time.Now()
		}
		elpd, err := estimateByRefit(ctx, f, likelihood, row, o)
		if errors.Is(err, inputerr.ErrInput) {
			o.note(fmt.Sprintf("The refit without %s gives no estimate: %v", l.Place(int(row)), err))
			continue
		} else if err != nil {
			return err
		}
		for i, member := range rows {
			if int(classes.Class(i)) == class {
				l.Pointwise[member].ELPD, l.Methods[member] = elpd, MethodRefit
			}
		}
	}
	return nil
}

// estimateByRefit returns an input error where the row has no reliable estimate.
func estimateByRefit(ctx context.Context, f *savedfit.Fit, likelihood *predict.MarginalLikelihood, row int32, o Options) (float64, error) {
	refit, err := o.Refit(ctx, f, row)
	if err != nil {
		return 0, err
	}
	defer refit.Close()
	if !refit.Trusted() {
		return 0, inputerr.Errorf("%s", refit.Problems[0])
	}
	heldOut, err := likelihood.HoldOut(refit.Files.Draws(), refit.HeldOutRows)
	if err != nil {
		return 0, err
	}
	var logLik [2][]float64
	for k, each := range []*predict.MarginalLikelihood{likelihood, heldOut} {
		err := each.VisitLogLik(ctx, refit.HeldOutRows, func() func(int, []float64) {
			return func(_ int, values []float64) { logLik[k] = slices.Clone(values) }
		})
		if err != nil {
			return 0, err
		}
	}
	elpd, overlap := estimateByBridge(logLik[0], logLik[1])
	if !(overlap >= minOverlap) {
		return 0, inputerr.Errorf("the row moves the posterior so far that no draw of the refit predicts it")
	}
	return elpd, nil
}

// estimateByBridge returns a row's log predictive density, which is the log ratio of the evidence with and without it,
// from its log-likelihood in the draws of both fits (Meng and Wong 1996). The mean likelihood over the refit alone is far
// noisier for an influential row. overlap is the expected number of either fit's draws that are attributed to the other.
func estimateByBridge(fitted, heldOut []float64) (elpd, overlap float64) {
	logOdds := math.Log(float64(len(fitted)) / float64(len(heldOut)))
	countMisattributed := func(logLik []float64, sign float64) (count float64) {
		for _, value := range logLik {
			count += 1 / (1 + math.Exp(sign*(value-elpd+logOdds)))
		}
		return count
	}
	const margin, bisections = 40, 80
	lower, upper := slices.Min(fitted)-margin, max(slices.Max(fitted), slices.Max(heldOut))+margin
	for range bisections {
		elpd = (lower + upper) / 2
		if overlap = countMisattributed(heldOut, -1); overlap > countMisattributed(fitted, 1) {
			lower = elpd
		} else {
			upper = elpd
		}
	}
	return elpd, overlap
}
