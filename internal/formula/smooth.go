package formula

import (
	"math"
	"slices"
	"strings"
)

// The kinds of term that a Smooth gives.
const (
	SmoothKind          = "s"
	GaussianProcessKind = "gp"
)

// RandomEffectBasis is the basis of s(g, bs = "re").
const RandomEffectBasis = "re"

const (
	maxSmoothInputs = 8
	maxBasisSize    = 1000
	maxSplineOrder  = 10
)

// A Smooth is a call of s(), t2() or gp().
type Smooth struct {
	Pos
	Function string  `json:"function"`
	Text     string  `json:"text"` // the whole call
	Inputs   []*Expr `json:"inputs"`
	By       *Expr   `json:"by,omitempty"`
	// Margins holds the basis of s(), or those of t2(), which take the Inputs in turn.
	Margins []Margin `json:"margins,omitempty"`

	// The options of gp().
	BasisSize       int       `json:"basis_size,omitempty"`       // k, or 0 for an exact process
	BoundaryFactors []float64 `json:"boundary_factors,omitempty"` // c, per input
	IsIsotropic     bool      `json:"isotropic,omitempty"`
	IsScaled        bool      `json:"scaled,omitempty"`
	GroupsRows      bool      `json:"groups_rows,omitempty"` // gr
}

// A Margin selects a spline basis.
type Margin struct {
	Kind      string `json:"kind"`             // bs
	Dimension int    `json:"dimension"`        // the number of inputs
	Size      int    `json:"size,omitempty"`   // k, or 0 for the default
	Orders    []int  `json:"orders,omitempty"` // m, or nil for the default
}

// smoothOptions holds the parameters of each function, other than its inputs.
var smoothOptions = map[string]string{
	"s":  "[k=] [bs=] [m=] [by=]",
	"t2": "[k=] [bs=] [m=] [d=] [by=] [full=]",
	"gp": "[by=] [k=] [cov=] [iso=] [gr=] [cmc=] [scale=] [c=]",
}

func isSmooth(e *Expr) bool { return e.Kind == Call && smoothOptions[e.Text] != "" }

// smooth = ("s" | "t2" | "gp") "(" value { "," value } { "," option } ")"
func (s *summation) smooth(e *Expr) error {
	smooth, options := Smooth{Pos: e.Pos, Function: e.Text, Text: e.String()}, &Expr{Pos: e.Pos, Kind: Call, Text: e.Text}
	if slices.ContainsFunc(s.part.Smooths, func(other Smooth) bool { return other.Text == smooth.Text }) {
		return nil // a term that is written twice counts once, as in R
	}
	for _, arg := range e.Args {
		switch {
		case arg.Key == "" && len(arg.Columns()) == 0:
			return arg.Errorf("%s is not a variable; give the options of %s() by name, as in k = 10", arg, e.Text)
		case arg.Key == "" && slices.ContainsFunc(smooth.Inputs, func(other *Expr) bool { return other.String() == arg.String() }):
			return arg.Errorf("%s() has %s twice; remove one", e.Text, arg)
		case arg.Key == "":
			smooth.Inputs = append(smooth.Inputs, arg)
		case !arg.IsConstant("NA"):
			options.Args = append(options.Args, arg)
		}
	}
	if len(smooth.Inputs) == 0 || len(smooth.Inputs) > maxSmoothInputs {
		return e.Errorf("%s() takes from 1 to %d variables, as in %[1]s(x)", e.Text, maxSmoothInputs)
	}
	if err := options.bind(smoothOptions[e.Text]); err != nil {
		return err
	}
	smooth.By = options.Arg("by")
	readOptions := smooth.readMargins
	if e.Calls(GaussianProcessKind) {
		readOptions = smooth.readProcessOptions
	}
	if err := readOptions(options); err != nil {
		return err
	}
	s.part.Smooths = append(s.part.Smooths, smooth)
	for _, input := range smooth.listExpressions() {
		if err := checkValue(input); err != nil {
			return err
		}
	}
	return nil
}

func (s *Smooth) listExpressions() []*Expr {
	if s.By == nil {
		return s.Inputs
	}
	return append(slices.Clone(s.Inputs), s.By)
}

// ListNumbers returns the numbers of an optional argument, or nil if it is absent or NULL.
func (e *Expr) ListNumbers(parameter string) (numbers []float64, err error) {
	arg := e.Arg(parameter)
	if arg == nil || arg.IsConstant("NULL") {
		return nil, nil
	}
	literals, err := arg.ListLiterals()
	if err != nil || slices.ContainsFunc(literals, func(literal *Expr) bool { return literal.Kind != Number }) {
		return nil, arg.Errorf("%s in %s() cannot be %s; write out its numbers", parameter, e.Text, arg)
	}
	for _, literal := range literals {
		numbers = append(numbers, literal.Value)
	}
	return numbers, nil
}

// listIntegers is ListNumbers for at most maxCount whole numbers in [lower, upper]. A lone -1 is mgcv's default.
func (e *Expr) listIntegers(parameter string, lower, upper, maxCount int) (integers []int, err error) {
	numbers, err := e.ListNumbers(parameter)
	if slices.Equal(numbers, []float64{-1}) && e.Calls("s") && parameter == "k" {
		return nil, nil
	}
	if len(numbers) > maxCount {
		return nil, e.Arg(parameter).Errorf("%s in %s() has %d values, but takes at most %d here", parameter, e.Text, len(numbers), maxCount)
	}
	for _, x := range numbers {
		if x < float64(lower) || x > float64(upper) || x != math.Floor(x) {
			return nil, e.Arg(parameter).Errorf("%s in %s() must be a whole number from %d to %d, not %v", parameter, e.Text, lower, upper, x)
		}
		integers = append(integers, int(x))
	}
	return integers, err
}

// recycle returns the only value for each of count margins or inputs, or nil if values has another length than 1 or count.
func recycle[T any](values []T, count int, byDefault T) []T {
	switch len(values) {
	case 0:
		return slices.Repeat([]T{byDefault}, count)
	case 1:
		return slices.Repeat(values, count)
	case count:
		return values
	}
	return nil
}

func (s *Smooth) readMargins(options *Expr) error {
	dimensions, supported, defaultKind := []int{len(s.Inputs)}, []string{"tp", "cr", "cc", "ps", RandomEffectBasis}, "tp"
	isTensor, maxOrderCount := s.Function == "t2", 2
	if isTensor {
		given, err := options.listIntegers("d", 1, maxSmoothInputs, len(s.Inputs))
		if isFull, flagErr := options.flag("full", false); err != nil {
			return err
		} else if isFull || flagErr != nil {
			return options.Arg("full").Errorf("t2(full = %s) is not supported; %s", options.Arg("full"), useBrms)
		}
		if dimensions, supported, defaultKind = given, supported[:4], "cr"; given == nil {
			dimensions = slices.Repeat([]int{1}, len(s.Inputs))
		}
		maxOrderCount = len(dimensions)
	}
	var kinds []string
	if arg := options.Arg("bs"); arg != nil {
		for _, element := range arg.ListElements() {
			if kinds = append(kinds, element.Text); element.Kind != Quoted || !slices.Contains(supported, element.Text) {
				return arg.Errorf(`%s(bs = %s) is not supported; write one of "%s", or %s`, s.Function, element, strings.Join(supported, `", "`), useBrms)
			}
		}
	}
	sizes, err := options.listIntegers("k", 1, maxBasisSize, len(dimensions))
	if err != nil {
		return err
	}
	orders, err := options.listIntegers("m", 0, maxSplineOrder, maxOrderCount)
	if err != nil {
		return err
	}
	kinds, sizes = recycle(kinds, len(dimensions), defaultKind), recycle(sizes, len(dimensions), 0)
	marginOrders, inputCount := recycle(orders, len(dimensions), 0), 0
	if kinds == nil || sizes == nil || isTensor && marginOrders == nil {
		return s.Errorf("bs, k and m in %s must each have one value, or one for each of its %d bases", s.Text, len(dimensions))
	}
	for i, dimension := range dimensions {
		margin := Margin{kinds[i], dimension, sizes[i], orders}
		if inputCount += dimension; isTensor {
			margin.completeForTensor(marginOrders[i])
		}
		switch {
		case dimension > 1 && margin.Kind != "tp" && margin.Kind != RandomEffectBasis:
			return s.Errorf(`the basis %q takes one variable, not %d; write bs = "tp", or use t2()`, margin.Kind, dimension)
		case margin.Kind == "tp" && len(margin.Orders) > 1 && margin.Orders[1] == 0:
			return s.Errorf("s(m = %s), a thin plate without its null space, is not supported; %s", options.Arg("m"), useBrms)
		}
		s.Margins = append(s.Margins, margin)
	}
	if inputCount != len(s.Inputs) {
		return s.Errorf("d in t2() sums to %d, but the term has %d variables; make them equal", inputCount, len(s.Inputs))
	}
	return nil
}

// completeForTensor applies the defaults of t2().
func (m *Margin) completeForTensor(order int) {
	if m.Orders != nil {
		m.Orders = []int{order}
	}
	if m.Size == 0 {
		m.Size = int(math.Pow(5, float64(m.Dimension)))
	}
	if m.Dimension > 1 && m.Kind != "cc" {
		m.Kind = "tp"
	}
}

func (s *Smooth) readProcessOptions(options *Expr) (err error) {
	if kernel := options.Arg("cov"); kernel != nil && (kernel.Kind != Quoted || kernel.Text != "exp_quad") {
		return kernel.Errorf("gp(cov = %s) is not supported; %s", kernel, useBrms)
	}
	var hasCellMeans bool
	for i, target := range []*bool{&s.IsIsotropic, &s.IsScaled, &s.GroupsRows, &hasCellMeans} {
		if *target, err = options.flag([]string{"iso", "scale", "gr", "cmc"}[i], true); err != nil {
			return err
		}
	}
	if s.IsIsotropic = s.IsIsotropic || len(s.Inputs) == 1; !hasCellMeans {
		return options.Arg("cmc").Errorf("gp(cmc = FALSE) is not supported; %s", useBrms)
	}
	sizes, err := options.listIntegers("k", 1, maxBasisSize, 1)
	if err != nil || sizes == nil {
		return err
	}
	s.BasisSize = sizes[0]
	if count := math.Pow(float64(s.BasisSize), float64(len(s.Inputs))); count > maxBasisSize {
		return s.Errorf("%s has %.0f basis functions, over the limit of %d; lower k", s.Text, count, maxBasisSize)
	}
	factors, err := options.ListNumbers("c")
	if s.BoundaryFactors = recycle(factors, len(s.Inputs), 1.25); err == nil && (s.BoundaryFactors == nil || slices.Min(s.BoundaryFactors) <= 0) {
		return options.Arg("c").Errorf("c in gp() must be one positive number, or one for each of its %d variables", len(s.Inputs))
	}
	return err
}

// IsRegressionSpline reports whether e is a call of bs() or ns().
func (e *Expr) IsRegressionSpline() bool { return e.Calls("bs") || e.Calls("ns") }

// RegressionSplineOptions are the arguments of bs() or ns().
type RegressionSplineOptions struct {
	ColumnCount, Degree int
	HasIntercept        bool
	Knots, Boundary     []float64 // ascending, or nil
}

// ReadRegressionSpline reads a bound call of bs() or ns().
func (e *Expr) ReadRegressionSpline() (o RegressionSplineOptions, err error) {
	if o.HasIntercept, err = e.flag("intercept", false); err != nil {
		return o, err
	}
	for i, target := range []*[]float64{&o.Knots, &o.Boundary} {
		if *target, err = e.ListNumbers([]string{"knots", "Boundary.knots"}[i]); err != nil {
			return o, err
		}
		slices.Sort(*target)
	}
	degrees, err := e.listIntegers("degree", 1, maxSplineOrder, 1)
	if err != nil {
		return o, err
	}
	o.Degree = append(degrees, 3)[0]
	if o.ColumnCount = len(o.Knots) + o.Degree; e.Calls("ns") {
		o.ColumnCount -= 2
	}
	if o.HasIntercept {
		o.ColumnCount++
	}
	counts, err := e.listIntegers("df", 1, maxBasisSize, 1)
	if counts != nil && o.Knots == nil { // as in R, knots take precedence, and df is raised to the minimum
		o.ColumnCount = max(o.ColumnCount, counts[0])
	}
	for _, arg := range e.Args {
		if arg.IsConstant("NULL") {
			return o, arg.Errorf("NULL is the default in %s(); remove the argument", e.Text)
		}
	}
	return o, err
}
