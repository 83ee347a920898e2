package predict

import (
	"context"
	"math"
	"slices"
	"strings"

	"gpusample/family"
	"gpusample/internal/diagnostics"
	"gpusample/internal/inputerr"
	"gpusample/internal/model"
	"gpusample/internal/table"
	"gpusample/internal/vec"
)

// readSeats returns each pool's value in a column, which all its rows must share.
func readSeats(t *table.Table, name string, pools *Pools) ([]float64, error) {
	values, err := numbers(t, name)
	if err != nil {
		return nil, err
	}
	firstRows := slices.Repeat([]int{-1}, len(pools.Labels))
	seats := make([]float64, len(pools.Labels))
	for row, pool := range pools.Of {
		switch first := firstRows[pool]; {
		case !(values[row] >= 0):
			return nil, inputerr.Errorf("%s: column %q is missing or negative, but --seats needs a number of 0 or more in every row", t.FormatLocation(row), name)
		case first < 0:
			firstRows[pool], seats[pool] = row, values[row]
		case values[row] != seats[pool]:
			return nil, inputerr.Errorf("%s: column %q holds %v, but %s has %v for the same group; give every row of a --by group that group's seats",
				t.FormatLocation(row), name, values[row], t.FormatLocation(first), seats[pool])
		}
	}
	if total := vec.Sum(seats); total == 0 || math.IsInf(total, 1) {
		return nil, inputerr.Errorf("%s: the seats in column %q add up to %v; choose other --seats", t.Name(), name, total)
	}
	return seats, nil
}

// listContestants returns the categories of a response. One that predicts a single probability has two, the first of
// which has that probability.
func listContestants(s *model.Structure, r int) ([]string, error) {
	response, values := &s.Responses[r], s.Design.Syntax.Responses[r].Values()
	switch kind, choice := response.GetKind(), response.Family.Choice(); {
	case kind.HasCategoryMeans() || kind == family.Ordinal:
		return response.Categories, nil
	case choice.Parameters[0].Upper != 1:
		return nil, inputerr.Errorf("--seats needs categories or a probability, and a %s model predicts neither", choice.Name)
	case kind == family.Binary && len(response.Categories) == 2:
		return []string{response.Categories[1], response.Categories[0]}, nil
	case len(values) == 2:
		return []string{values[0].String(), values[1].String()}, nil
	}
	return []string{response.Name, "not " + response.Name}, nil
}

// computeMeanTrials returns the weighted mean of each pool's trials of response r.
func (p *Predictor) computeMeanTrials(r int) []float64 {
	trials, totals := make([]float64, p.Units()), make([]float64, p.Units())
	var row family.Row
	for i, pool := range p.pools.Of {
		weight := 1.0
		if p.pools.Weights != nil {
			weight = p.pools.Weights[i]
		}
		if p.frame.Responses[r].FillRow(i, &row); !row.IsOutsideSubset {
			trials[pool], totals[pool] = trials[pool]+weight*row.Trials, totals[pool]+weight
		}
	}
	vec.Div(trials, trials, totals)
	return trials
}

// sumSeats returns, per response, the total[category][draw] of the seats of the pools that each category leads.
func (p *Predictor) sumSeats(ctx context.Context, seats []float64, contestants [][]string) (totals [][][]float64, err error) {
	var meanTrials [][]float64
	for r, names := range contestants {
		totals, meanTrials = append(totals, p.allocateSeries(len(names))), append(meanTrials, p.computeMeanTrials(r))
	}
	failures, undecidedPool := make([]float64, p.draws.count), -1
	err = p.visitPoolsOn(ctx, 1, func(_ *summariser, pool int, series [][]float64) {
		for r := 0; r < len(p.Outputs) && seats[pool] > 0; r++ {
			own, awarded := selectValues(&p.Outputs[r], series), 0.0
			if len(own) == 1 {
				vec.Scale(failures, -1, own[0])
				vec.Shift(failures, meanTrials[r][pool], failures)
				own = [][]float64{own[0], failures}
			}
			visitLeaders(own, func(category, draw int, fraction float64) {
				totals[r][category][draw] += fraction * seats[pool]
				awarded += fraction
			})
			if math.Round(awarded) < float64(p.draws.count) && undecidedPool < 0 {
				undecidedPool = pool
			}
		}
	})
	if err == nil && undecidedPool >= 0 {
		err = inputerr.Errorf("the group %q has seats but no leader, as its weights or trials are all 0 or its prediction is NA; fix its rows",
			strings.Join(p.pools.Labels[undecidedPool], ", "))
	}
	return totals, err
}

// awardSeats replaces the values of a poststratified prediction by each category's total of seats.
func (p *Prediction) awardSeats(ctx context.Context, o *Query) error {
	predictor, contestants := p.predictor, [][]string{}
	for r := range predictor.Outputs {
		names, err := listContestants(predictor.Structure, r)
		if err != nil {
			return err
		}
		contestants = append(contestants, names)
	}
	totals, err := predictor.sumSeats(ctx, p.seats, contestants)
	if err != nil {
		return err
	}
	p.TotalSeats, p.Categories = vec.Sum(p.seats), slices.Concat(contestants...)
	p.kind, p.labels, p.pools, p.unitOf = "seats", nil, &Pools{Labels: [][]string{nil}}, []int32{0}
	statistics, drawCount := diagnostics.NewSummariser(predictor.draws.chains, predictor.draws.iterations, 0), float64(predictor.draws.count)
	for r, series := range totals {
		leads := make([]float64, len(series))
		visitLeaders(series, func(category, _ int, fraction float64) { leads[category] += fraction })
		for k, draws := range series {
			value := Predicted{Response: predictor.Outputs[r].Suffix, Category: contestants[r][k], Estimate: estimateSeries(statistics, draws, o.Quantiles)}
			const roundingMargin = 1 + 1e-12 // fractions of seats can add up to exactly half
			value.Majority = float64(len(draws)-vec.CountBelow(draws, roundingMargin*p.TotalSeats/2)) / drawCount
			if o.Lead {
				value.Lead = leads[k] / drawCount
			}
			p.labels, p.seatDraws = append(p.labels, value), append(p.seatDraws, draws)
		}
	}
	return nil
}
