package formula

import "math"

// formulaOptions are the arguments of bf() and lf() that apply to one formula. The zero value has brms's defaults.
type formulaOptions struct {
	disablesCentering, disablesCellMeans, isSparse, usesQR, isNonlinear bool
	autocorrelation                                                     *Expr // the argument autocor, or nil
}

// optionNames lists the arguments of bf() that are no parameters.
var optionNames = []string{"nl", "center", "cmc", "sparse", "decomp", "loop", "autocor"}

// readArgument reads one named argument of call.
func (o *formulaOptions) readArgument(call, arg *Expr) (err error) {
	var flag bool
	switch arg.Key {
	case "nl":
		o.isNonlinear, err = readLogical(call, arg)
	case "autocor":
		o.autocorrelation = arg
	case "center":
		flag, err = readLogical(call, arg)
		o.disablesCentering = !flag
	case "cmc":
		flag, err = readLogical(call, arg)
		o.disablesCellMeans = !flag
	case "sparse":
		o.isSparse, err = readLogical(call, arg)
	case "loop": // changes only the generated Stan code
		_, err = readLogical(call, arg)
	case "decomp":
		if o.usesQR = arg.Deparse() == "QR"; !o.usesQR && arg.Deparse() != "none" {
			return arg.Errorf(`decomp in %s() cannot be %s; write "QR" or "none"`, call.Text, arg)
		}
	default:
		return arg.Errorf("%s(%s = %s) is not supported; fix a parameter to a number, as in nu = 4, or %s", call.Text, arg.Key, arg, useBrms)
	}
	return err
}

// apply sets the options of a part whose terms have been read.
func (o *formulaOptions) apply(p *Part) {
	p.DisablesCentering, p.UsesQR = o.disablesCentering || o.isSparse, o.usesQR // brms centres no sparse matrix
	p.DisablesCellMeans = o.disablesCellMeans
	for i := range p.GaussianTerms {
		p.GaussianTerms[i].DisablesCellMeans = o.disablesCellMeans
	}
}

func readLogical(call, arg *Expr) (bool, error) {
	if arg.readAsLogical(); arg.Kind != Logical {
		return false, arg.Errorf("%s() needs TRUE or FALSE in place of %s", call.Text, arg)
	}
	return arg.Value == 1, nil
}

// evaluateNumber returns the value of finite arithmetic on numbers.
func evaluateNumber(e *Expr) (value float64, isNumber bool) {
	var operands [2]float64 // the first is 0 for a sign
	if e = e.Bare(); e.Kind != Operator || Arithmetic[e.Text] == nil {
		return e.Value, e.Kind == Number
	}
	for i, arg := range e.Args {
		if operands[2-len(e.Args)+i], isNumber = evaluateNumber(arg); !isNumber {
			return 0, false
		}
	}
	value = Arithmetic[e.Text](operands[0], operands[1])
	return value, !math.IsNaN(value) && !math.IsInf(value, 0)
}
