//go:build unix

package gpu

import (
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"gpusample/internal/backendtest"
)

func TestSignalsSurviveTheDriver(t *testing.T) {
	f := backendtest.New(t, opener(testDevice(t), Options{}), "poisson", 100, backendtest.Everything, 1)
	// LLVM's handler swallows the first SIGQUIT, and then removes itself from all signals.
	for _, sent := range []syscall.Signal{syscall.SIGQUIT, syscall.SIGINT, syscall.SIGTERM} {
		got := make(chan os.Signal, 1)
		signal.Notify(got, sent)
		if err := syscall.Kill(os.Getpid(), sent); err != nil {
			t.Fatal(err)
		}
		select {
		case <-got:
		case <-time.After(time.Minute):
			t.Errorf("%v never arrived", sent)
		}
		signal.Stop(got)
		f.Check()
	}
}
