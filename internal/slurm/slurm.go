// Package slurm reads a job's allocation from the environment. A cluster without cgroups or task affinity sets the
// variables and enforces nothing.
package slurm

import (
	"cmp"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// LimitThreads lowers GOMAXPROCS to the number of CPUs that Slurm granted, unless the user has set GOMAXPROCS.
func LimitThreads() {
	if count := countGrantedCPUs(); count > 0 && count < runtime.GOMAXPROCS(0) && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(count)
	}
}

// countGrantedCPUs returns the number of CPUs of this task, or 0 outside a job.
func countGrantedCPUs() int {
	nodeCPUCount := readCount("SLURM_CPUS_ON_NODE")
	// An allocation on a login node, as from salloc, has no CPUs here.
	if nodeCPUCount == 0 {
		return 0
	}
	taskCount := max(1, readCount("SLURM_STEP_TASKS_PER_NODE"))
	return min(nodeCPUCount, cmp.Or(readCount("SLURM_CPUS_PER_TASK"), max(1, nodeCPUCount/taskCount)))
}

// readCount returns the first number of a list such as "2(x3),1", or 0.
func readCount(variable string) int {
	first, _, _ := strings.Cut(os.Getenv(variable), ",")
	first, _, _ = strings.Cut(first, "(")
	count, _ := strconv.Atoi(first)
	return max(0, count)
}

// visibilityVariables are those by which the vendors' drivers hide GPUs.
var visibilityVariables = []string{"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"}

// IsGPUGranted reports whether this process may use the GPU at index among the listedCount GPUs of one driver.
// It may use any outside a job.
func IsGPUGranted(index, listedCount int) bool {
	if os.Getenv("SLURM_JOB_ID") == "" {
		return true
	}
	list := cmp.Or(os.Getenv("SLURM_STEP_GPUS"), os.Getenv("SLURM_JOB_GPUS"))
	if list == "" {
		// Slurm unsets the variables in a job without GPUs, which makes all of them visible. If one is set,
		// the job has a shard of a GPU, or the user has chosen one that Slurm does not manage.
		// SLURM_GPUS_ON_NODE alone means that gres.conf counts the GPUs and does not identify them.
		return readCount("SLURM_GPUS_ON_NODE") > 0 || slices.ContainsFunc(visibilityVariables, func(name string) bool { return os.Getenv(name) != "" })
	}
	// A driver that lists no more GPUs than were granted has hidden the others, and renumbered these.
	granted := strings.Split(list, ",")
	return listedCount <= len(granted) || slices.Contains(granted, strconv.Itoa(index))
}
