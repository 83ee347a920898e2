package family

// Statistics, predictors and LogP: those of a multinomial with one trial in each row.

import "math/rand/v2"

func init() {
	register(definition{
		name: "categorical", kind: Category,
		parameters: []parameter{probabilityMean(Logit)},
		build:      func(b base) Family { return &categorical{softmax{b}} },
	})
}

type categorical struct{ softmax }

func (f *categorical) Check(r *Responses) (int, string) { return f.checkCategory(r) }

func (b *base) checkCategory(r *Responses) (int, string) {
	return r.check("one of its categories", func(y float64) bool { return isCount(y) && y < float64(b.options.Categories) })
}

func (f *categorical) Reduce(r *Responses, cellOf []int32, cells int) [][]float64 {
	stats := make([][]float64, f.options.Categories)
	for k := range stats {
		stats[k] = make([]float64, cells)
	}
	for row, cell := range cellOf {
		stats[int(r.Y[0][row])][cell] += r.weight(row)
	}
	return stats
}

func (f *categorical) Constants(r *Responses) []float64 {
	return r.weighted(func(row int) float64 { return -poissonExcess(r.weight(row)) })
}

func (f *categorical) Mean(eta []float64, _ Row, out []float64) {
	shares := f.shares(eta, nil)
	for k := range f.options.Categories {
		out[k] = shares.of(k)
	}
}

func (f *categorical) Simulate(rng *rand.Rand, eta []float64, _ Row, out []float64) {
	shares := f.shares(eta, nil)
	out[0] = drawCategory(rng, f.options.Categories, shares.of)
}
