package gpusample

import "gpusample/internal/slurm"

// LimitThreadsToSlurmJob lowers the whole process's GOMAXPROCS to the CPUs that Slurm granted it, unless the variable
// GOMAXPROCS is set. Call it before the first fit. A job's GPUs are honoured without it.
func LimitThreadsToSlurmJob() { slurm.LimitThreads() }
