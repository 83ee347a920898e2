//go:build unix

package main

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// peakMB is the largest resident size of a process that has ended.
func peakMB(process *os.ProcessState) float64 {
	unit := 1024.0
	if runtime.GOOS == "darwin" {
		unit = 1
	}
	return unit * float64(process.SysUsage().(*syscall.Rusage).Maxrss) / 1e6
}

// killProcessGroupOnCancel starts command in a new process group, so that cancelling it also kills its children.
func killProcessGroupOnCancel(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
