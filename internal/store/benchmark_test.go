package store

import (
	"fmt"
	"io"
	"testing"

	"gpusample/internal/diagnostics"
	"gpusample/internal/drawtest"
)

// BenchmarkSpoolSummariseFinish follows the draws of a wide fit from the sampler to the finished files.
func BenchmarkSpoolSummariseFinish(b *testing.B) {
	const distinctVariables = 64
	for _, shape := range []struct{ chains, iterations, variables int }{{4, 2500, 3700}, {4, 500, 9000}, {4, 300, 100_000}} {
		b.Run(fmt.Sprint(shape), func(b *testing.B) {
			draws := drawtest.SimulateDraws(shape.chains, shape.iterations, distinctVariables, 0.2)
			names, row := make([]string, shape.variables), make([]float64, shape.variables)
			for v := range names {
				names[v] = fmt.Sprintf("r_group[%d,Intercept]", v)
			}
			check := func(err error) {
				if err != nil {
					b.Fatal(err)
				}
			}
			for b.Loop() {
				w, err := Begin(b.Context(), b.TempDir(), New, nil)
				check(err)
				check(w.SaveData(func(io.Writer) error { return nil }))
				spool, err := w.Spool(names, shape.chains)
				check(err)
				for draw := range shape.chains * shape.iterations {
					chain, iteration := draw%shape.chains, draw/shape.chains
					for v := range distinctVariables {
						row[v] = draws[(v*shape.chains+chain)*shape.iterations+iteration]
					}
					for filled := distinctVariables; filled < len(row); filled *= 2 {
						copy(row[filled:], row[:filled])
					}
					check(spool.Write(chain, iteration, &Stats{}, row))
				}
				staged, err := w.StageDraws(shape.iterations)
				check(err)
				summary, err := diagnostics.Summarise(b.Context(), staged, 0)
				check(err)
				check(w.Finish(Result{Iterations: shape.iterations, Summary: summary, Manifest: func() any { return struct{}{} }}))
				check(w.Close())
			}
		})
	}
}
