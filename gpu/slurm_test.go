package gpu

import "testing"

func TestExcludeUngrantedGPUs(t *testing.T) {
	t.Setenv("SLURM_JOB_ID", "1")
	t.Setenv("SLURM_STEP_GPUS", "1")
	devices := excludeUngrantedGPUs([]Device{{Name: "first", GPU: true}, {Name: "second", GPU: true}, {Name: "host", CPU: true}})
	for i, expected := range []string{"second", "host", "first"} {
		if d := devices[i]; d.Name != expected || d.Index != i || (d.Unusable != "") != (expected == "first") {
			t.Errorf("device %d is %+v, expected %s", i, d, expected)
		}
	}
}
