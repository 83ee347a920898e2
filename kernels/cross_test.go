package kernels

import (
	"flag"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gpusample/family"
	"gpusample/internal/backendtest"
)

var clang = flag.String("clang", "", "the clang with which TestCrossCompile compiles the kernels for other GPUs")

// crossTargets are AMD's machine code, and the intermediate form that Intel's drivers compile.
var crossTargets = map[string][]string{
	"amdgcn": {"--target=amdgcn-amd-amdhsa", "-mcpu=gfx1030", "-nogpulib", "-O2"},
	"spir64": {"--target=spir64", "-emit-llvm", "-O0"},
}

func compileWithClang(t *testing.T, source string, isMixed bool) {
	for target, targetFlags := range crossTargets {
		flags := slices.Concat([]string{"-x", "cl", "-cl-std=CL1.2", "-c", "-o", os.DevNull, "-"}, targetFlags)
		if isMixed { // any double is then an error
			flags = append(flags, "-Xclang", "-cl-ext=-cl_khr_fp64,-__opencl_c_fp64", "-Werror", "-Wno-pass-failed")
		}
		command := exec.CommandContext(t.Context(), *clang, flags...)
		command.Stdin = strings.NewReader(source)
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", target, err, output)
		}
	}
}

// TestCrossCompile shows only that each family's kernels compile for GPUs on which no test runs. Use make cross-kernels.
func TestCrossCompile(t *testing.T) {
	if *clang == "" {
		t.Skip("-clang is not set")
	}
	for _, name := range family.Names() {
		cells, err := backendtest.Synthetic(name, 1, backendtest.Everything)
		if err != nil {
			t.Fatal(err)
		}
		spec := Spec{Family: cells.Family, Stats: len(cells.Stats), GPU: true, Lanes: 1, Block: 4}
		for _, design := range cells.Designs {
			spec.Constant = append(spec.Constant, slices.Repeat([]bool{design.Constant()}, design.Copies)...)
		}
		mixed := spec
		mixed.Mixed = true
		for kernel, build := range map[string]func() (string, error){
			"double":    func() (string, error) { return Evaluate(spec) },
			"mixed":     func() (string, error) { return Evaluate(mixed) },
			"pointwise": func() (string, error) { return Pointwise(spec.Family, len(spec.Constant), spec.Stats, 1) },
		} {
			t.Run(name+"/"+kernel, func(t *testing.T) {
				t.Parallel()
				source, err := build()
				if err != nil {
					t.Fatal(err)
				}
				compileWithClang(t, source, kernel == "mixed")
			})
		}
	}
}
