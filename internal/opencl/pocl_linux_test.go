package opencl

import (
	"os"
	"runtime"
	"strconv"
	"testing"
)

func TestTunePoCLKeepsTheUsersThreadCount(t *testing.T) {
	for _, c := range []struct{ unitCount, threadCount, expected string }{
		{"", "", strconv.Itoa(runtime.GOMAXPROCS(0))}, {"999", "", "999"}, {"", "998", "998"}, {"999", "998", "998"},
	} {
		t.Setenv("POCL_CPU_MAX_CU_COUNT", c.unitCount)
		t.Setenv("POCL_MAX_PTHREAD_COUNT", c.threadCount)
		t.Setenv("POCL_AFFINITY", "")
		tunePoCL()
		if actual := os.Getenv("POCL_MAX_PTHREAD_COUNT"); actual != c.expected {
			t.Errorf("%+v: POCL_MAX_PTHREAD_COUNT is %q", c, actual)
		}
	}
}
