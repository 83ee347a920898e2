package kernels

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"gpusample/family"
)

// definedName matches the macros, functions, constants and types that a source file defines.
var definedName = regexp.MustCompile(`(?m)^#define (\w+)|^INLINE \w+ (\w+)\(|^constant \w+ (\w+)\[|^} (\w+);`)

// listFunctionFiles returns the twins of the expressions' functions. A file may use basic.cl, and those before it by name.
func listFunctionFiles() []string {
	names, _ := fs.Glob(files, "function/*.cl") // the pattern is valid
	const first = "function/basic.cl"
	return append([]string{first}, slices.DeleteFunc(names, func(name string) bool { return name == first })...)
}

// generateDensity returns the function density of a composite family, after the hand-written densities that it calls.
// It starts and ends with the family's own macros defined.
func generateDensity(f family.Composite, own macros) (string, error) {
	var callees, body strings.Builder
	for _, t := range f.ListTerms() {
		if t.Callee != nil {
			source, err := isolateCallee(t)
			if err != nil {
				return "", err
			}
			callees.WriteString(source)
		}
		statements, outputs := t.Program.FormatOpenCL(t.FirstStatistic + 1)
		fmt.Fprintf(&body, "if (STAT(%d) != 0) {\n%slogp += %s;\n", t.FirstStatistic, statements, outputs[0])
		for k, p := range t.Predictors {
			fmt.Fprintf(&body, "slope[%d] += %s;\n", p, outputs[1+k])
		}
		body.WriteString("}\n")
	}
	return own.undefine() + callees.String() + own.define() + `#line 1 "generated"
#define ADDS_TO_SLOPE 1
INLINE real density(statistics cell, const real *eta, real *slope, workspace *w) {
real logp = ZERO;
` + body.String() + "return logp;\n}\n", nil
}

// isolateCallee returns the source of a term's hand-written density, with names of its own, and leaves no macro defined.
func isolateCallee(t *family.Term) (string, error) {
	source, err := join("", append(listDensityFiles(t.Callee), "callee.cl")...)
	if err != nil {
		return "", err
	}
	all := describeFamily(t.Callee, t.Callee.Predictors(), t.CalleeStatisticCount)
	all = append(all, macro{"CALLEE", t.CalleeName})
	var ownMacros macros
	for _, match := range definedName.FindAllStringSubmatch(source, -1) {
		if name := strings.Join(match[2:], ""); match[1] != "" {
			ownMacros = append(ownMacros, macro{name: match[1]})
		} else if name != "CALLEE" {
			all = append(all, macro{name, t.CalleeName + "_" + name})
		}
	}
	return all.define() + source + all.undefine() + ownMacros.undefine(), nil
}
