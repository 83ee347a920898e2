package opencl

import (
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sys/unix"
)

// tunePoCL sets those of PoCL's variables that the user has not.
func tunePoCL() {
	setDefault := func(name string, value int) {
		if os.Getenv(name) == "" {
			_ = os.Setenv(name, strconv.Itoa(value)) // only speed depends on it
		}
	}
	// PoCL would start a thread for every core of the host, whatever a container's quota.
	cores := runtime.GOMAXPROCS(0)
	// Older versions read only POCL_MAX_PTHREAD_COUNT, and newer ones prefer it to POCL_CPU_MAX_CU_COUNT.
	threadCount, err := strconv.Atoi(os.Getenv("POCL_CPU_MAX_CU_COUNT"))
	if err != nil {
		threadCount = cores
	}
	setDefault("POCL_MAX_PTHREAD_COUNT", threadCount)

	// Linux often wakes two of its threads on one core, which doubles a short launch. PoCL can pin
	// thread i to core i, which is right if those are exactly the process's cores.
	var allowed unix.CPUSet
	if unix.SchedGetaffinity(0, &allowed) != nil || allowed.Count() != cores || os.Getenv("POCL_MAX_PTHREAD_COUNT") != strconv.Itoa(cores) {
		return
	}
	for core := range cores {
		if !allowed.IsSet(core) {
			return
		}
	}
	setDefault("POCL_AFFINITY", 1)
}
