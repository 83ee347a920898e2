package config

import (
	"gpusample/internal/inputerr"
	"gpusample/internal/model"
	"gpusample/internal/stopping"
)

// Limits on the estimated size of a fit.
const (
	MaxMemory = 64 << 30 // bytes, for the chains
	MaxDisk   = 1 << 40  // bytes, for the draws
)

// CheckSize rejects a run whose estimated size exceeds a limit.
func (p *Parsed) CheckSize(variables, chains int) error {
	if err := model.CheckVariableCount(variables); err != nil {
		return err
	}
	const bytesPerParameter = 1000 // in a chain: the vectors of a deep tree, and the whitening
	width := float64(variables + 10)
	if memory := width * float64(chains) * bytesPerParameter; memory > MaxMemory {
		return inputerr.Errorf("%d chains of %d variables need about %.0f GB of memory, and the limit is %d GB; use fewer chains",
			chains, variables, memory/(1<<30), MaxMemory>>30)
	}
	draws := float64(p.BuildStoppingRule(chains).ComputeInitialDraws()) * float64(chains)
	if disk := 16 * width * draws; disk > MaxDisk || draws > stopping.MaxTotalDraws {
		return inputerr.Errorf("%.0f draws of %d variables are beyond the limits of %.0f draws and %d GB on disk; lower --ess, --draws or --chains",
			draws, variables, float64(stopping.MaxTotalDraws), MaxDisk>>30)
	}
	return nil
}
