package backendtest

import (
	"testing"

	"gpusample/family"
	"gpusample/likelihood"
)

// A Workload is the arguments of Synthetic, with a name.
type Workload struct {
	Name, Family string
	Cells        int
	Shape        Shape
}

// Workloads are shaped like typical fits, and then each family follows at 100,000 cells.
func Workloads() []Workload {
	list := []Workload{
		{"tiny", "binomial", 56, Shape{Dense: 3, Levels: []int{15}}},
		{"poll", "multinomial", 10_000, Shape{Dense: 1, Levels: []int{200, 50}}},
		{"survey", "binomial", 15_000, Shape{Dense: 1, Levels: []int{250, 50, 30, 6, 5}}},
		{"groups", "gaussian", 1000, Shape{Levels: []int{1000}, Distributional: true}},
		{"ratings", "gaussian", 73_000, Shape{Dense: 1, Levels: []int{2972, 1128, 14}}},
		{"claims100k", "poisson", 100_000, Shape{Dense: 4, Levels: []int{1000, 1000, 50}}},
		{"claims1M", "poisson", 1_000_000, Shape{Dense: 4, Levels: []int{10_000, 1000, 50}}},
		{"wide", "gaussian", 10_000, Shape{Dense: 500}},
		{"wide100", "bernoulli", 50_000, Shape{Dense: 100, Levels: []int{50}, Unweighted: true}},
		{"ordinal250k", "cumulative", 250_000, Shape{Dense: 1, Levels: []int{16_000, 6000}, Unweighted: true}},
		{"categories50", "multinomial", 10_000, Shape{Dense: 1, Levels: []int{200, 50}, Options: family.Options{Categories: 50}}},
	}
	for _, name := range family.Names() {
		list = append(list, Workload{"family-" + name, name, 100_000, Shape{Dense: 2, Levels: []int{1000, 50}}})
	}
	return list
}

// Benchmark times the workloads. One operation is a gradient for each of 8 chains.
func Benchmark(b *testing.B, open Open) {
	const chains = 8
	for _, w := range Workloads() {
		b.Run(w.Name, func(b *testing.B) {
			f := New(b, open, w.Family, w.Cells, w.Shape, chains)
			b.ResetTimer()
			f.Together(func(chain int, e likelihood.Evaluator) {
				coef, grad := Point(f.Cells, chain), make([]float64, f.Cells.Coefficients())
				for range b.N {
					if _, err := e.Eval(coef, grad); err != nil {
						b.Error(err)
						return
					}
				}
			})
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*chains*w.Cells), "ns/cell/chain")
		})
	}
}
