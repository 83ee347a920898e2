package formula

import (
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/internal/inputerr"
)

// Elementwise holds the functions of one number.
var Elementwise = map[string]func(float64) float64{
	"exp": math.Exp, "expm1": math.Expm1, "sqrt": math.Sqrt, "abs": math.Abs,
	"log1p": math.Log1p, "log2": math.Log2, "log10": func(x float64) float64 { return Log(x, 10) },
	"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
	"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "asinh": math.Asinh, "atanh": math.Atanh,
	"floor": math.Floor, "ceiling": math.Ceil, "round": math.RoundToEven, "as.integer": math.Trunc,
	"qlogis": func(p float64) float64 { return math.Log(p / (1 - p)) },
	"plogis": func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	"pnorm":  distuv.UnitNormal.CDF,
	"qnorm": func(p float64) float64 {
		if !(p >= 0 && p <= 1) { // gonum would panic
			return math.NaN()
		}
		return distuv.UnitNormal.Quantile(p)
	},
}

// Log is the logarithm to a base. It is exact at the base's powers, as floor(log10(x)) needs.
func Log(x, base float64) float64 {
	y := math.Log(x) / math.Log(base)
	if whole := math.Round(y); math.Pow(base, whole) == x {
		return whole
	}
	return y
}

// functions holds the parameters of the other functions of columns, written as bind takes them.
var functions = map[string]string{
	"I": "x", "as.numeric": "x", "log": "x [base]", "ifelse": "test yes no", "pmin": "x y", "pmax": "x y",
	"mean": "x [na.rm=]", "median": "x [na.rm=]", "sd": "x [na.rm=]", "min": "x [na.rm=]", "max": "x [na.rm=]",
	"factor": "x [levels] [labels] [ordered=]", "ordered": "x [levels] [labels]", "as.factor": "x", "as.ordered": "x",
	"relevel": "x ref", "C": "x [contr]",
	"scale": "x [center] [scale]", "poly": "x [degree] [raw=]",
	"bs": "x [df] [knots] [degree] [intercept] [Boundary.knots]", "ns": "x [df] [knots] [intercept] [Boundary.knots]",
}

// misplaced says where the functions belong that are no functions of columns.
var misplaced = map[string]string{
	"offset":  "as a term of its own, as in y ~ x + offset(log(t))",
	"rw":      "as a term of its own, as in y ~ x + rw(day)",
	"car":     "as a term of its own, as in y ~ x + car(W, gr = region)",
	"s":       "as a term of its own, as in y ~ z + s(x)",
	"t2":      "as a term of its own, as in y ~ t2(x, z)",
	"gp":      "as a term of its own, as in y ~ z + gp(x, k = 20)",
	"gr":      `after the "|" of a group term, as in (1 | gr(g))`,
	"mm":      `after the "|" of a group term, as in (1 | mm(g1, g2))`,
	"mmc":     "as an effect of a multiple-membership term, as in (mmc(x1, x2) | mm(g1, g2))",
	"cbind":   `before "~", as in cbind(a, b) ~ x`,
	"trials":  "after the response, as in y | trials(n) ~ x",
	"weights": "after the response, as in y | weights(w) ~ x",
	"se":      "after the response, as in y | se(s) ~ x",
	"cens":    "after the response, as in y | cens(censored) ~ x",
	"trunc":   "after the response, as in y | trunc(lb = 0) ~ x",
	"subset":  "after the response, as in y | subset(is_observed) ~ x",
	"mvbind":  `before "~", as in mvbind(y1, y2) ~ x`,
	"rate":    "after the response, as in y | rate(exposure) ~ x",
	"thres":   "after the response, as in y | thres(gr = item) ~ x",
	"cs":      "as a term of its own in the mean's formula, as in y ~ x + cs(z) + (cs(1) | g)",
	"mo":      "as a term or in an interaction, as in y ~ mo(x) * z",
	"me":      "as a term, in an interaction or in a power, as in y ~ me(x, sdx) * z + I(me(x, sdx)^2)",
	"mi":      "after the response, as in x | mi() ~ z, or as a term or in an interaction, as in y ~ mi(x) * z",
	"dec":     "after the response, as in y | dec(decision) ~ x",
}

// A refusal's remedy either gives the same likelihood or says that the model is different.
type refusal struct{ feature, remedy string }

const useBrms = "fit this model with brms"

// unsupportedArguments holds the arguments of supported functions whose omission changes the model.
var unsupportedArguments = map[string][]string{"gr": {"dist", "pw"}, "mm": {"by", "cov", "dist", "pw"}}

// unsupported holds the functions that brms and R know and that have no meaning here.
var unsupported = func() map[string]refusal {
	byName := map[string]refusal{}
	for names, what := range map[string]refusal{
		"te ti":            {"tensor products with overlapping penalties", "brms lacks them too, and t2() is a different model of a surface"},
		"sar fcor":         {"simultaneous autoregression and fixed correlations", useBrms},
		"Surv":             {"survival objects", "write time | cens(1 - status) for Surv(time, status)"},
		"cat":              {"numbers of categories", "write thres(k - 1) for cat(k)"},
		"index vint vreal": {"data for special models", useBrms},
		"interaction":      {"combined factors", "write a:b for a grouping factor, or add the combined labels to the data as a column"},
		"cut":              {"binning", "add the bins to the data as a column of labels"},
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = what
		}
	}
	return byName
}()

// bind matches a call's arguments to parameters as R does: by name, and the rest by position.
// A parameter in brackets is optional, and with "=" can be given by name only.
func (e *Expr) bind(parameters string) error {
	specs := strings.Fields(parameters)
	names := make([]string, len(specs))
	for i, spec := range specs {
		names[i] = strings.Trim(spec, "[=]")
	}
	usage := e.Text + "(" + strings.Join(names, ", ") + ")"
	e.Bound = map[string]int{}
	var positional []int
	for index, arg := range e.Args {
		switch {
		case arg.Key == "":
			positional = append(positional, index)
		case slices.Contains(unsupportedArguments[e.Text], arg.Key):
			return arg.Errorf("%s(%s = ) is not supported; %s", e.Text, arg.Key, useBrms)
		case !slices.Contains(names, arg.Key):
			return arg.Errorf("%s(%s = ) is not supported; the form is %s%s", e.Text, arg.Key, usage, inputerr.Suggest(arg.Key, names))
		case e.Arg(arg.Key) != nil:
			return arg.Errorf("%s() has %s twice; remove one", e.Text, arg.Key)
		default:
			e.Bound[arg.Key] = index
		}
	}
	for i, name := range names {
		switch {
		case e.Arg(name) != nil:
		case len(positional) > 0 && strings.Contains(specs[i], "="):
			return e.Args[positional[0]].Errorf("%s() takes this argument only by name, as in %s = ...; the form is %s", e.Text, name, usage)
		case len(positional) > 0:
			e.Bound[name], positional = positional[0], positional[1:]
		case specs[i] == name:
			return e.Errorf("%s() lacks its argument %s; the form is %s", e.Text, name, usage)
		}
	}
	if len(positional) > 0 {
		return e.Args[positional[0]].Errorf("%s() has too many arguments; the form is %s", e.Text, usage)
	}
	return nil
}

// flag reads an optional argument that is TRUE or FALSE.
func (e *Expr) flag(parameter string, otherwise bool) (bool, error) {
	arg := e.Arg(parameter)
	if arg == nil {
		return otherwise, nil
	}
	if arg.readAsLogical(); arg.Kind != Logical {
		return false, arg.Errorf("%s in %s() cannot be %s; write TRUE or FALSE", parameter, e.Text, arg)
	}
	return arg.Value == 1, nil
}

// readAsLogical gives T and F R's meaning. Elsewhere than in an option they are columns.
func (e *Expr) readAsLogical() {
	if e == nil || e.Kind != Name || e.Text != "T" && e.Text != "F" {
		return
	}
	if e.Kind = Logical; e.Text == "T" {
		e.Value = 1
	}
}

// checkValue checks that e can be computed from columns, and binds the arguments of its calls.
func checkValue(e *Expr) error {
	operands := e.Args
	switch e.Kind {
	case Dot:
		return e.Errorf(`"." for all other columns can only be a population-level term, as in y ~ . - x; list the columns`)
	case Operator:
		switch e.Text {
		case "%in%":
			if _, err := e.Args[1].ListLiterals(); err != nil {
				return err
			}
			operands = e.Args[:1]
		case "~", ":", "&&", "||":
			return e.Errorf("%q has no meaning inside an expression; use arithmetic, comparisons, &, | and !", e.Text)
		}
	case Call:
		if err := checkCall(e); err != nil {
			return err
		}
		if e.Calls("factor") || e.Calls("ordered") || e.Calls("C") || e.IsRegressionSpline() {
			operands = []*Expr{e.Arg("x")}
		}
	}
	for _, arg := range operands {
		if err := checkValue(arg); err != nil {
			return err
		}
	}
	return nil
}

func checkCall(e *Expr) error {
	parameters := functions[e.Text]
	switch {
	case Elementwise[e.Text] != nil:
		parameters = "x"
	case isAutocorrelation(e) || e.Calls("acformula"):
		return e.Errorf("%s() cannot stand here; write y ~ x + ar(time, gr), or bf(y ~ x) + acformula(~ ar(time, gr))", e.Text)
	case misplaced[e.Text] != "":
		return e.Errorf("%s() cannot stand here; write it %s", e.Text, misplaced[e.Text])
	case parameters == "":
		known := slices.AppendSeq(slices.Collect(maps.Keys(functions)), maps.Keys(Elementwise))
		known = slices.AppendSeq(known, maps.Keys(misplaced))
		slices.Sort(known)
		return e.Errorf("%s() is not supported; add its values to the data as a column%s", e.Text, inputerr.Suggest(e.Text, known))
	}
	if err := e.bind(parameters); err != nil {
		return err
	}
	switch e.Text {
	case "scale":
		e.Arg("center").readAsLogical()
		e.Arg("scale").readAsLogical()
	case "factor", "ordered", "C":
		return checkFactorOptions(e)
	case "bs", "ns":
		_, err := e.ReadRegressionSpline()
		return err
	case "relevel":
		if ref := e.Arg("ref"); ref.Kind != Quoted {
			return ref.Errorf(`relevel() needs a label in quotes, as in relevel(f, ref = "b")`)
		}
	case "poly":
		if d := e.Arg("degree"); d != nil && !d.isCount(maxDegree) {
			return d.Errorf("the degree of poly() must be a whole number from 1 to the limit of %d, as in poly(x, 2)", maxDegree)
		}
		_, err := e.flag("raw", false)
		return err
	}
	_, err := e.flag("na.rm", true) // missing values are omitted either way
	return err
}

func (e *Expr) isCount(most float64) bool {
	return e.Kind == Number && e.Value >= 1 && e.Value <= most && e.Value == math.Floor(e.Value)
}
