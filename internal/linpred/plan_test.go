package linpred

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gpusample/family"
	"gpusample/likelihood"
)

// quadratic has the log density -Σ eta²/2, so its score is -eta.
type quadratic struct{ family.Family }

func (quadratic) Density(b *family.Block) {
	clear(b.LogP)
	for k, eta := range b.Eta {
		for i := range b.LogP {
			x := eta[i%len(eta)]
			b.LogP[i], b.Slope[k][i] = b.LogP[i]-x*x/2, -x
		}
	}
}

// computeReference returns quadratic's log-likelihood and gradient from the rows of the design matrices.
func computeReference(cells *likelihood.Cells, coef []float64) (logP float64, grad []float64) {
	grad = make([]float64, len(coef))
	for _, p := range likelihood.LayOut(cells.Designs) {
		for cell := range cells.Count {
			row, eta := map[int]float64{}, 0.0
			if p.Offset != nil {
				eta = p.Offset[cell]
			}
			if p.Intercept {
				row[p.First] = 1
			}
			for j, x := range p.Dense {
				row[p.FirstDense+j] = x[cell]
			}
			for j, term := range p.Indexed {
				index := p.FirstLevels[j] + int(term.Level[cell])
				if row[index] = 1; term.Value != nil {
					row[index] = term.Value[cell]
				}
			}
			for index, x := range row {
				eta += x * coef[index]
			}
			for index, x := range row {
				grad[index] -= x * eta
			}
			logP -= eta * eta / 2
		}
	}
	return logP, grad
}

func generateSlice[T any](n int, generate func(i int) T) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = generate(i)
	}
	return x
}

func TestOptimizedPlanAgreesWithTheDesignMatrix(t *testing.T) {
	const count = 12*BlockSize + 3
	type (
		terms   = []likelihood.Indexed
		designs = []likelihood.Design
	)
	rng := rand.New(rand.NewPCG(1, 2))
	// Multiples of 1/64 keep every sum exact, in any order.
	drawNumbers := func(n, distinct int) []float64 {
		return generateSlice(n, func(int) float64 { return float64(rng.IntN(distinct)-distinct/2) / 64 })
	}
	drawContinuous := func() []float64 { return drawNumbers(count, 1000) }
	makeTerm := func(levels int, getLevel func(i int) int) likelihood.Indexed {
		return likelihood.Indexed{Levels: levels, Level: generateSlice(count, func(i int) int32 { return int32(getLevel(i)) })}
	}
	drawTerm := func(levels int) likelihood.Indexed {
		return makeTerm(levels, func(int) int { return rng.IntN(levels) })
	}
	withValues := func(term likelihood.Indexed, values []float64) likelihood.Indexed {
		term.Value = values
		return term
	}
	addSlopes := func(term likelihood.Indexed, slopeCount int) terms {
		return append(generateSlice(slopeCount, func(int) likelihood.Indexed { return withValues(term, drawContinuous()) }), term)
	}
	school, item, dummy := drawTerm(300), drawTerm(40), drawNumbers(count, 2)
	district := makeTerm(31, func(i int) int { return int(school.Level[i]) / 10 }) // its last level has no cell
	sorted, identity := makeTerm(8, func(i int) int { return i / 400 }), makeTerm(count, func(i int) int { return i })

	for name, c := range map[string]struct {
		designs                 designs
		tableCount, bundleCount int
	}{
		"large crossed factors": {designs{{Copies: 1, Indexed: terms{school, drawTerm(200)}}}, 0, 0},
		"small crossed factors": {designs{{Copies: 1, Intercept: true, Indexed: terms{drawTerm(3), drawTerm(4), drawTerm(2)}}}, 1, 0},
		"nested factors":        {designs{{Copies: 1, Intercept: true, Offset: drawContinuous(), Indexed: terms{district, school}}}, 1, 0},
		"discrete slope":        {designs{{Copies: 1, Dense: [][]float64{dummy}, Indexed: terms{item, withValues(item, dummy)}}}, 1, 0},
		"five slopes":           {designs{{Copies: 1, Indexed: addSlopes(item, 5)}}, 0, 2},
		"four slopes":           {designs{{Copies: 1, Indexed: addSlopes(item, 4)}}, 0, 1},
		"runs and identity":     {designs{{Copies: 1, Indexed: append(addSlopes(sorted, 1), addSlopes(identity, 1)...)}}, 0, 0},
		"nine dense columns":    {designs{{Copies: 2, Dense: generateSlice(9, func(int) []float64 { return drawContinuous() })}}, 0, 0},
		"bundled tables":        {designs{{Copies: 3, Intercept: true, Indexed: terms{item, drawTerm(2)}}, {Copies: 1, Intercept: true}}, 3, 1},
		"factor in two designs": {designs{{Copies: 1, Indexed: terms{item}}, {Copies: 1, Indexed: terms{item}}}, 0, 1},
	} {
		cells := &likelihood.Cells{Family: quadratic{}, Count: count, Designs: c.designs}
		plan, coef := NewOptimizedPlan(cells), drawNumbers(cells.Coefficients(), 100)
		if len(plan.tables) != c.tableCount || len(plan.bundles) != c.bundleCount {
			t.Errorf("%s: got %d tables and %d bundles, expected %d and %d", name, len(plan.tables), len(plan.bundles), c.tableCount, c.bundleCount)
		}
		extended := slices.Repeat([]float64{math.NaN()}, plan.ExtendedWidth())
		scanner, extendedGrad, grad := plan.NewScanner(), slices.Clone(extended), slices.Clone(extended[:len(coef)])
		var logP float64
		allocations := testing.AllocsPerRun(1, func() {
			scanner.Extend(extended, coef)
			clear(extendedGrad)
			logP = scanner.AddLikelihood(0, count, extended, extendedGrad)
			scanner.Backpropagate(grad, extendedGrad)
		})
		expectedLogP, expectedGrad := computeReference(cells, coef)
		if logP != expectedLogP || !slices.Equal(grad, expectedGrad) {
			t.Errorf("%s: got %v and %v, expected %v and %v", name, logP, grad, expectedLogP, expectedGrad)
		}
		if allocations > 0 {
			t.Errorf("%s: got %v allocations, expected none", name, allocations)
		}
	}
}
