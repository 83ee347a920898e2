package gpu

import (
	"slices"

	"gpusample/internal/slurm"
)

// excludeUngrantedGPUs marks the GPUs that are not a Slurm job's as unusable and moves them to the end, so that
// device 0 is the job's first GPU.
func excludeUngrantedGPUs(devices []Device) []Device {
	countByPlatform, indexByPlatform := map[string]int{}, map[string]int{}
	for _, d := range devices {
		if d.GPU {
			countByPlatform[d.Platform]++
		}
	}
	var granted, ungranted []Device
	for _, d := range devices {
		if d.GPU && !slurm.IsGPUGranted(indexByPlatform[d.Platform], countByPlatform[d.Platform]) {
			d.Unusable = "Slurm has not granted it to this job"
			ungranted = append(ungranted, d)
		} else {
			granted = append(granted, d)
		}
		if d.GPU {
			indexByPlatform[d.Platform]++
		}
	}
	devices = slices.Concat(granted, ungranted)
	for i := range devices {
		devices[i].Index = i
	}
	return devices
}
