package backend

import (
	"gpusample/cpu"
	"gpusample/internal/model"
	"gpusample/likelihood"
)

// An Engine is an open backend.
type Engine struct {
	likelihood.Backend
	Choice string // CPU or the device's index
	Name   string
	Chains int
	// FallbackNote is the message for the user if the engine replaces a device that failed.
	FallbackNote string

	isMixed    bool             // UseMixed has given it a reference
	reference  *cpu.Backend     // that it is compared with
	takenUsage likelihood.Usage // what TakeUsage need not return again
}

func newCPUEngine(m *model.Model, chains int) *Engine {
	return &Engine{Backend: cpu.New(m.Cells, chains), Choice: CPU, Name: CPU, Chains: chains}
}

// TakeUsage returns the device's work since the last call, without the gradients that verified it.
func (e *Engine) TakeUsage() likelihood.Usage {
	total, taken := e.readUsage(), e.takenUsage
	e.takenUsage = total
	return likelihood.Usage{Gradients: total.Gradients - taken.Gradients, BusySeconds: total.BusySeconds - taken.BusySeconds}
}

func (e *Engine) readUsage() likelihood.Usage {
	if reporter, ok := e.Backend.(likelihood.UsageReporter); ok {
		return reporter.ReadUsage()
	}
	return likelihood.Usage{}
}
