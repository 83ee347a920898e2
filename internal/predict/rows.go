package predict

import (
	"gpusample/internal/partition"
	"gpusample/likelihood"
)

// distinct sorts the rows into classes that agree in every input and in the other columns, which may be nil.
func (e *engine) distinct(others ...[]float64) *partition.Partition {
	return likelihood.Distinct(len(e.frame.Rows), e.layout.Designs, 0, others...)
}

// part returns the task-th stretch of size elements.
func part(all []int32, task, size int) []int32 { return all[task*size : min((task+1)*size, len(all))] }
