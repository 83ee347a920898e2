package main

import (
	"encoding/json"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"gpusample/internal/backendtest"
)

func TestSpeedupsKeepBoundsAndUnknownTimes(t *testing.T) {
	got := tabulateSpeedups([]comparison{
		{workload{"poll", 1}, "cpu", measurement{value: 25}, map[string]measurement{"a": {value: 100}, "b": unknown}},
		{workload{"poll", 1}, "0", measurement{60, true}, map[string]measurement{"a": {value: 100}, "b": {60, true}}},
		{workload{"claims", 0.1}, "cpu", measurement{value: 0.5}, map[string]measurement{"a": {50, true}, "b": {value: 1}}},
	}, []string{"cpu", "0"}, []string{"a", "b"})
	expected := [][]string{
		{"poll", "cpu", "25.0", "4.00", "-"},
		{"poll", "0", "> 60.0", "-", "-"},
		{"claims@0.1", "cpu", "0.500", "> 100", "2.00"},
		{"geometric mean", "cpu", "", "> 20.0", "-"},
		{"geometric mean", "0", "", "-", "-"},
	}
	if !reflect.DeepEqual(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestFastestTimeIsABoundIfAStoppedPeerCouldBeFaster(t *testing.T) {
	stopped := measurement{600, true}
	for _, c := range [][3]measurement{
		{{value: 2000}, stopped, stopped}, {stopped, {value: 5}, {value: 5}}, {unknown, stopped, stopped}, {stopped, unknown, stopped},
	} {
		if got := selectFastest(c[0], c[1]); got != c[2] {
			t.Errorf("selectFastest(%v, %v) = %v, expected %v", c[0], c[1], got, c[2])
		}
	}
}

func TestResolveWorkloads(t *testing.T) {
	directory := t.TempDir()
	if err := os.CopyFS(directory, fstest.MapFS{"b/model.toml": {}, "a/model.toml": {}, "notes/data.csv": {}, "README": {}}); err != nil {
		t.Fatal(err)
	}
	got, err := resolveWorkloads([]workload{{"panel", 0.1}, {allAnalyses, 1}, {"b", 1}}, directory)
	if expected := []workload{{"panel", 0.1}, {"a", 1}, {"b", 1}, {"b", 1}}; err != nil || !reflect.DeepEqual(got, expected) {
		t.Errorf("got %v and %v, expected %v", got, err, expected)
	}
	if _, err := resolveWorkloads([]workload{{"notes", 1}}, directory); err == nil {
		t.Error("a directory without model.toml was accepted")
	}
	if _, err := parseWorkload("a@2"); err == nil {
		t.Error("a scale on an analysis was accepted")
	}
}

func TestMedian(t *testing.T) {
	if odd, even := median([]float64{9, 1, 2}), median([]float64{9, 1, 2, 4}); odd != 2 || even != 3 {
		t.Errorf("got %v and %v, want 2 and 3", odd, even)
	}
}

func TestLimitIsTheSlowerOfMemoryAndExp(t *testing.T) {
	cells, err := backendtest.Synthetic("poisson", 100, backendtest.Shape{Dense: 2, Levels: []int{5}, Slopes: true})
	if err != nil {
		t.Fatal(err)
	}
	// A cell has two statistics, two columns, a slope's value and one level for both terms: 44 bytes.
	device := measuredDevice{bytesPerSecond: 1100, expsPerSecond: 200}
	if few, many := device.leastSeconds(cells, 2), device.leastSeconds(cells, 32); few != 2 || many != 0.5 {
		t.Errorf("got %v and %v seconds, want 2 and 0.5", few, many)
	}
}

func TestPeerTimeoutIsAMultipleOfTheSlowestFinishedBackend(t *testing.T) {
	b := &bench{timeout: time.Minute, peerTimeoutRatio: 10}
	comparisons := []comparison{{seconds: unknown}, {seconds: measurement{60, true}}, {seconds: measurement{value: 2}}, {seconds: measurement{value: 1}}}
	if got, none := b.computePeerTimeout(comparisons), b.computePeerTimeout(comparisons[:2]); got != 20*time.Second || none != 0 {
		t.Errorf("got %v and %v, expected 20s and 0s", got, none)
	}
}

func TestAutoRatios(t *testing.T) {
	poll, claims := workload{"poll", 1}, workload{"claims", 1}
	got := tabulateAutoRatios([]comparison{
		{workload: poll, backend: "auto", seconds: measurement{value: 3}}, {workload: poll, backend: "0/mixed", seconds: unknown},
		{workload: poll, backend: "0//8", seconds: measurement{value: 2}}, {workload: poll, backend: "cpu", seconds: measurement{value: 4}},
		{workload: claims, backend: "auto", seconds: measurement{value: 1}},
	})
	if expected := [][]string{{"poll", "3.00", "0//8", "2.00", "1.50"}}; !reflect.DeepEqual(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestBackendFlags(t *testing.T) {
	common, fit := buildBackendFlags("0+1//16")
	if got := strings.Join(append(common, fit...), " "); got != "--device 0,1 --chains 16" {
		t.Errorf("got %q", got)
	}
}

func TestDeviceFractions(t *testing.T) {
	var fit timedFit
	manifest := `{"gradients": {"setup": 10, "warmup": 20, "sampling": 70, "device": 96},
		"seconds": {"read": 1, "setup": 1, "warmup": 1, "sampling": 3, "device_busy": 4}}`
	if err := json.Unmarshal([]byte(manifest), &fit.Manifest); err != nil {
		t.Fatal(err)
	}
	fit.seconds = 10
	if row, _, _ := summariseFits([]timedFit{fit}); row["gradients on device"] != "96%" || row["device busy"] != "80%" || row["serial fraction"] != "60%" {
		t.Errorf("got %v", row)
	}
}

func TestComparePosteriors(t *testing.T) {
	expected := []marginal{{0, 1, 0.03}, {5, 0, math.NaN()}}
	for first, isExpectedConsistent := range map[marginal]bool{{0.05, 1.02, 0.04}: true, {0.2, 1, 0.04}: false, {0, 1.5, 0.04}: false, {math.NaN(), 1, 0.04}: false} {
		if description, isConsistent := comparePosteriors([]marginal{first, expected[1]}, expected); isConsistent != isExpectedConsistent {
			t.Errorf("%v: got %t for %s", first, isConsistent, description)
		}
	}
}
