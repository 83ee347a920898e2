// Package kernels holds the OpenCL C sources, and puts a program together for a family and a device.
package kernels

import (
	"cmp"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gpusample/family"
)

//go:embed *.cl family/*.cl function/*.cl
var files embed.FS

// The sizes that the host's tables and the kernel share.
const (
	HeaderLength  = 16  // scalars before the first slot of the kernel's input
	SegmentLength = 256 // cells that share a value of the constant predictors in mixed precision
	ColumnTile    = 8   // dense columns whose gradients a work-item sums together
)

// sharedDensity names the families that have another's statistics and density.
var sharedDensity = map[string]string{"bernoulli": "binomial", "categorical": "multinomial", "lognormal": "gaussian"}

// A Spec is all that a program is compiled for. Sizes and terms reach it as tables instead, so that
// one build serves every model of a family, or of a non-linear formula. Nothing that a user wrote enters the source.
type Spec struct {
	Family     family.Family
	Stats      int
	Constant   []bool // for each predictor: it is the same in every cell
	Pooled     bool   // a column of pooled weights follows the statistics
	GPU        bool
	Mixed      bool // fp32, not fp64
	Lanes      int  // chains in a vector
	Block      int  // cells that a work-item handles together
	WideLevels bool // levels take 32 bits, not 16
}

// Evaluate returns the source of the kernel "evaluate".
func Evaluate(s Spec) (string, error) {
	return buildSource(s, "tables.cl", "predictors.cl", "cells.cl", "evaluate.cl")
}

type macro struct {
	name  string
	value any // a bool is written as 0 or 1
}

type macros []macro

func (list macros) define() string {
	var source strings.Builder
	for _, m := range list {
		if flag, isFlag := m.value.(bool); isFlag {
			m.value = map[bool]int{true: 1}[flag]
		}
		fmt.Fprintf(&source, "#define %s %v\n", m.name, m.value)
	}
	return source.String()
}

func (list macros) undefine() string {
	var source strings.Builder
	for _, m := range list {
		fmt.Fprintf(&source, "#undef %s\n", m.name)
	}
	return source.String()
}

// describeFamily returns the macros that a family's file reads.
func describeFamily(f family.Family, predictorCount, statisticCount int) macros {
	list := macros{{"STATS", statisticCount}, {"PREDICTORS", predictorCount}, {"SE", f.Options().SE}, {"SE_AND_SIGMA", f.Options().SEAndSigma}}
	const maxHandWrittenParameters = 3
	for i := range maxHandWrittenParameters {
		link := family.Identity
		if parameters := f.Choice().Parameters; i < len(parameters) {
			link = cmp.Or(parameters[i].Link, link)
		}
		list = append(list, macro{fmt.Sprint("LINK_", i), strings.ToUpper(string(link))})
	}
	return list
}

// listDensityFiles returns the source files of a hand-written density.
func listDensityFiles(f family.Family) []string {
	name := f.Choice().Name
	return []string{"scale.cl", "family/" + cmp.Or(sharedDensity[name], name) + ".cl"}
}

// buildSource returns the definitions of s and the family's density, followed by the named files.
func buildSource(s Spec, names ...string) (string, error) {
	varyingEnd := len(s.Constant) // the predictors from this index on are constant
	for varyingEnd > 0 && s.Constant[varyingEnd-1] {
		varyingEnd--
	}
	level := "ushort"
	if s.WideLevels {
		level = "uint"
	}
	familyMacros := describeFamily(s.Family, len(s.Constant), s.Stats)
	source := familyMacros.define() + macros{
		{"GPU", s.GPU}, {"MIXED", s.Mixed}, {"LANES", s.Lanes}, {"HEADER", HeaderLength}, {"SEGMENT", SegmentLength},
		{"COLUMN_TILE", ColumnTile}, {"BLOCK", s.Block}, {"CONSTANT(p)", membership(s.Constant)}, {"VARYING_END", varyingEnd},
		{"POOLED", s.Pooled}, {"LEVEL", level},
	}.define()
	composite, isComposite := s.Family.(family.Composite)
	density, generated := listFunctionFiles(), ""
	var err error
	if !isComposite {
		density = listDensityFiles(s.Family)
	} else if generated, err = generateDensity(composite, familyMacros); err != nil {
		return "", err
	}
	if source, err = join(source, slices.Concat([]string{selectPrecisionFile(s.Mixed), "real.cl", "special.cl", "link.cl"}, density)...); err != nil {
		return "", err
	}
	source, err = join(source+generated, names...)
	return suffixLiterals(s.Mixed, source), err
}

// Limits returns the source of the kernels "stream" and "exps".
func Limits(lanes int, mixed bool) (string, error) {
	return joinInPrecision(mixed, fmt.Sprintf("#define LANES %d\n", lanes), "real.cl", "limits.cl")
}

// floatLiteral matches a decimal or hexadecimal floating-point literal without a suffix.
var floatLiteral = regexp.MustCompile(`\b(0x[0-9a-f.]+p[-+]?\d+|\d+\.\d+(e[-+]?\d+)?|\d+e[-+]?\d+)\b`)

// suffixLiterals gives every literal the suffix f in fp32, since not every driver implements
// -cl-single-precision-constant.
func suffixLiterals(mixed bool, source string) string {
	if !mixed {
		return source
	}
	return floatLiteral.ReplaceAllString(source, "${1}f")
}

func selectPrecisionFile(mixed bool) string {
	if mixed {
		return "fp32.cl"
	}
	return "fp64.cl"
}

// joinInPrecision is join, after the file of a precision.
func joinInPrecision(mixed bool, source string, names ...string) (string, error) {
	source, err := join(source, append([]string{selectPrecisionFile(mixed)}, names...)...)
	return suffixLiterals(mixed, source), err
}

// membership writes a C expression in p that is true where member is, with a test for each stretch.
func membership(member []bool) string {
	expression := "0"
	for first := 0; first < len(member); first++ {
		end := first
		for end < len(member) && member[end] {
			end++
		}
		if end > first {
			expression += fmt.Sprintf(" || ((p) >= %d && (p) < %d)", first, end)
		}
		first = end
	}
	return "(" + expression + ")"
}

func join(source string, names ...string) (string, error) {
	for _, name := range names {
		text, err := files.ReadFile(name)
		if err != nil {
			return "", fmt.Errorf("no kernel source: %w", err)
		}
		source += fmt.Sprintf("#line 1 %q\n%s", name, text)
	}
	return source, nil
}
