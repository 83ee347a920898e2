package autodiff

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

var openCLFormats = map[opcode]string{
	opAdd: "%s + %s", opSub: "%s - %s", opMul: "%s * %s", opDiv: "%s / %s",
	opExp: "exp_(%s)", opLog: "log_(%s)", opLog1p: "log1p_(%s)",
	opSelect: "%s < %s ? %s : %s", opUnlessZero: "%s == 0 ? ZERO : %s",
}

// FormatOpenCL returns the program's statements, and the variables that then hold its outputs. The statements read
// input k as eta[k], and the columns from STAT(firstStatistic) on. They hold only indices, numbers and the names of
// functions.
func (p *Program) FormatOpenCL(firstStatistic int) (statements string, outputs []string) {
	var source strings.Builder
	for index, s := range p.steps {
		args := make([]any, len(s.args))
		for k, arg := range s.args {
			args[k] = nameVariable(arg)
		}
		var expression string
		switch s.op {
		case opConstant:
			expression = formatNumber(s.constant)
		case opInput:
			expression = fmt.Sprintf("eta[%d]", p.Inputs[s.index])
		case opData:
			expression = fmt.Sprintf("STAT(%d)", firstStatistic+s.index)
		case opOutput:
			if expression = nameVariable(s.args[0]); s.index > 0 {
				expression = fmt.Sprintf("outputs%d[%d]", s.args[0], s.index-1)
			}
		case opCall:
			list := fmt.Sprintf(strings.Repeat("%s, ", len(args)), args...)
			fmt.Fprintf(&source, "real outputs%d[%d];\n", index, s.countOutputs()-1)
			if s.function.ReadsStatistics {
				fmt.Fprintf(&source, "real args%d[] = {%s};\n", index, list)
				list = fmt.Sprintf("&STAT(%d), args%d, ", firstStatistic+len(p.Columns), index)
			} else if s.function.Selector != "" {
				list = s.function.Selector + ", " + list
			}
			expression = fmt.Sprintf("%s(%soutputs%d)", s.function.Name, list, index)
		default:
			expression = fmt.Sprintf(openCLFormats[s.op], args...)
		}
		fmt.Fprintf(&source, "real %s = %s;\n", nameVariable(index), expression)
	}
	for _, index := range p.outputs {
		outputs = append(outputs, nameVariable(index))
	}
	return source.String(), outputs
}

func nameVariable(step int) string { return "v" + strconv.Itoa(step) }

func formatNumber(x float64) string {
	switch {
	case math.IsNaN(x):
		return "(scalar)NAN"
	case math.IsInf(x, 1):
		return "INF"
	case math.IsInf(x, -1):
		return "-INF"
	case x != 0 && math.Abs(x) < 1e-37 || math.Abs(x) > 1e37: // compilers warn of a literal outside the range of fp32
		fraction, exponent := math.Frexp(x)
		return fmt.Sprintf("ldexp(%s, %d)", formatNumber(fraction), exponent)
	}
	return strconv.FormatFloat(x, 'e', -1, 64)
}
