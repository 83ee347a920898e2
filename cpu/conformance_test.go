package cpu_test

import (
	"testing"

	"gpusample/cpu"
	"gpusample/internal/backendtest"
	"gpusample/likelihood"
)

func openBackend(cells *likelihood.Cells, chains int) (likelihood.Backend, error) {
	return cpu.New(cells, chains), nil
}

func TestConformance(t *testing.T) { backendtest.Run(t, openBackend) }

func BenchmarkWorkloads(b *testing.B) { backendtest.Benchmark(b, openBackend) }
