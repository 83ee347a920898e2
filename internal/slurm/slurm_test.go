package slurm

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// setEnvironment replaces the variables of any real job with assignments, which are separated by spaces.
func setEnvironment(t *testing.T, assignments string) {
	for _, assignment := range os.Environ() {
		if name, _, _ := strings.Cut(assignment, "="); strings.HasPrefix(name, "SLURM_") || name == "GOMAXPROCS" || slices.Contains(visibilityVariables, name) {
			t.Setenv(name, "")
		}
	}
	for assignment := range strings.FieldsSeq(assignments) {
		name, value, _ := strings.Cut(assignment, "=")
		t.Setenv(name, value)
	}
}

func TestLimitThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for assignments, expected := range map[string]int{
		"":                       16,
		"SLURM_CPUS_ON_NODE=3":   3,
		"SLURM_CPUS_ON_NODE=64":  16,
		"SLURM_CPUS_ON_NODE=abc": 16,
		"SLURM_CPUS_PER_TASK=2":  16,
		"SLURM_CPUS_ON_NODE=8 SLURM_CPUS_PER_TASK=2":             2,
		"SLURM_CPUS_ON_NODE=8 SLURM_STEP_TASKS_PER_NODE=2(x3),1": 4,
		"SLURM_CPUS_ON_NODE=1 SLURM_STEP_TASKS_PER_NODE=4":       1,
		"SLURM_CPUS_ON_NODE=2 GOMAXPROCS=16":                     16,
	} {
		setEnvironment(t, assignments)
		runtime.GOMAXPROCS(16)
		if LimitThreads(); runtime.GOMAXPROCS(0) != expected {
			t.Errorf("%q gives %d threads, expected %d", assignments, runtime.GOMAXPROCS(0), expected)
		}
	}
}

func TestIsGPUGranted(t *testing.T) {
	for assignments, expected := range map[string][]bool{
		"":                                      {true, true},
		"SLURM_JOB_ID=1":                        {false, false},
		"SLURM_JOB_ID=1 SLURM_GPUS_ON_NODE=1":   {true},
		"SLURM_JOB_ID=1 CUDA_VISIBLE_DEVICES=1": {true},
		"SLURM_JOB_ID=1 SLURM_JOB_GPUS=2,3 CUDA_VISIBLE_DEVICES=2,3": {true, true},
		"SLURM_JOB_ID=1 SLURM_JOB_GPUS=1,3":                          {false, true, false, true},
		"SLURM_JOB_ID=1 SLURM_JOB_GPUS=0,1 SLURM_STEP_GPUS=1":        {false, true},
	} {
		setEnvironment(t, assignments)
		for index := range expected {
			if isGranted := IsGPUGranted(index, len(expected)); isGranted != expected[index] {
				t.Errorf("%q: GPU %d of %d is granted: %v, expected %v", assignments, index, len(expected), isGranted, expected[index])
			}
		}
	}
}
