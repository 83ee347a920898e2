package report

import (
	"math"
	"math/rand/v2"
	"slices"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/model"
	"gpusample/internal/predict"
)

const (
	maxReplicates = 200
	maxCheckRows  = 20_000
	maxCheckCells = 40_000 // rows times categories
)

// replicates are data sets simulated for a random sample of the fitted rows. A response has a column
// per category, or else one.
type replicates struct {
	categories []string
	allRows    int
	order      []int       // a shuffle of the rows, to break ties without regard to how the file was sorted
	weights    []float64   // per row
	weighted   bool        // the formula has weights()
	trials     [][]float64 // [column][row]; 0 where the category was not on offer

	frame   *design.Frame
	factors []codedFactor

	censoredCount int // of rows whose observed value is imputed

	observed            [][]float64   // [column][row]
	expected, simulated [][][]float64 // [draw][column][row]
}

// replicate returns nil if the response has fewer than minRows rows.
func replicate(page *report, response int) (*replicates, error) {
	s, fitted, draws, seed := page.Structure, page.Rows, page.Draws, page.Seed
	all := fitted.SelectSubset(response)
	if rows := fitted.ObservedRows[response]; rows != nil {
		all = fitted.PickRows(rows)
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	n := min(len(all.Rows), maxCheckRows, maxCheckCells/countValues(s))
	if n < minRows {
		return nil, nil
	}
	sample := slices.Sorted(slices.Values(rng.Perm(len(all.Rows))[:n]))
	rows := generateSlice(n, func(i int) int32 { return int32(sample[i]) })
	if all.Series != nil { // a random sample would change the lags
		rows = slices.Sorted(slices.Values(all.Series.SortRows()[:n]))
	}
	frame := all.PickRows(rows)
	coded := &frame.Responses[response]
	r := &replicates{allRows: len(all.Rows), order: rng.Perm(n), weights: orOnes(coded.Weights, n), weighted: coded.Weights != nil, frame: frame}
	for _, f := range page.factors {
		codedFactor, err := page.codeFactor(f, frame.Rows)
		if err != nil {
			return nil, err
		}
		r.factors = append(r.factors, codedFactor)
	}
	chains, iterations, _ := draws.Shape()
	for kind, into := range map[predict.Type]*[][][]float64{predict.Expected: &r.expected, predict.Response: &r.simulated} {
		predictor, err := predict.New(s, draws, frame, predict.Options{Type: kind, Seed: seed, Draws: selectEvenIndices(chains*iterations, maxReplicates)})
		if err != nil {
			return nil, err
		}
		output, width := predictor.Outputs[response], predictor.Width()
		r.categories = output.Labels
		err = predictor.EachDraw(page.ctx, func(_ int, values []float64) error {
			*into = append(*into, generateSlice(output.Width, func(k int) []float64 {
				return generateSlice(n, func(row int) float64 { return values[row*width+output.Offset+k] })
			}))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	r.observe(coded, s.Responses[response].GetKind())
	r.imputeCensored(rng, coded, s.Responses[response].Family.Choice().HasCountResponse())
	return r, nil
}

// countValues bounds the number of values that are predicted for a row.
func countValues(s *model.Structure) (count int) {
	for _, r := range s.Responses {
		count += max(1, len(r.Categories))
	}
	return count
}

func (r *replicates) observe(coded *family.Responses, kind family.Kind) {
	n := len(coded.Y[0])
	for k := range max(1, len(r.categories)) {
		values, trials := make([]float64, n), slices.Clone(orOnes(coded.Trials, n))
		for row := range n {
			switch {
			case kind == family.Category || kind == family.Ordinal:
				if coded.Y[0][row] == float64(k) {
					values[row] = 1
				}
			case math.IsNaN(coded.Y[k][row]):
				trials[row] = 0
			default:
				values[row] = coded.Y[k][row]
			}
		}
		r.observed, r.trials = append(r.observed, values), append(r.trials, trials)
	}
}

// listInformativeRows returns the rows that count in column k, in the order of the shuffle.
func (r *replicates) listInformativeRows(k int) []int {
	return slices.DeleteFunc(slices.Clone(r.order), func(row int) bool { return r.weights[row]*r.trials[k][row] == 0 })
}

func orOnes(column []float64, n int) []float64 {
	if column == nil {
		return slices.Repeat([]float64{1}, n)
	}
	return column
}
