package opencl

import "testing"

// The bits of CL_DEVICE_TYPE are default 1, CPU 2, GPU 4, accelerator 8 and custom 16.
func TestClassifyDevice(t *testing.T) {
	for deviceType, expected := range map[int64]Kind{4: GPU, 5: GPU, 2: CPU, 3: CPU, 8: Other, 16: Other, 15: Other, 0: Other} {
		if kind := classifyDevice(deviceType); kind != expected {
			t.Errorf("type %d: got kind %d, expected %d", deviceType, kind, expected)
		}
	}
}
