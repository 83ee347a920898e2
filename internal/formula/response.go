package formula

import (
	"maps"
	"slices"
	"strings"
)

// Response is a left-hand side, with the options of its bf(). Additions that it lacks are nil.
type Response struct {
	Value        *Expr `json:"value"` // may be a call of cbind
	Trials       *Expr `json:"trials,omitempty"`
	Weights      *Expr `json:"weights,omitempty"`
	ScaleWeights bool  `json:"scale_weights,omitempty"` // to a mean of 1
	SE           *Expr `json:"se,omitempty"`
	SEAndSigma   bool  `json:"se_and_sigma,omitempty"`
	Censoring    *Expr `json:"censoring,omitempty"`
	IntervalEnd  *Expr `json:"interval_end,omitempty"`
	LowerBound   *Expr `json:"lower_bound,omitempty"`
	UpperBound   *Expr `json:"upper_bound,omitempty"`
	Rate         *Expr `json:"rate,omitempty"`
	Decision     *Expr `json:"decision,omitempty"`
	Subset       *Expr `json:"subset,omitempty"`

	IsImputed        bool  `json:"is_imputed,omitempty"`        // it has mi()
	MeasurementError *Expr `json:"measurement_error,omitempty"` // the sdy of mi()

	ThresholdCount *Expr `json:"threshold_count,omitempty"`
	ThresholdGroup *Expr `json:"threshold_group,omitempty"`
	BaselineSize   int   `json:"baseline_size,omitempty"` // the df of bhaz(), or 0

	Family          string             `json:"family,omitempty"`           // as bf() gives it, or ""
	FixedParameters map[string]float64 `json:"fixed_parameters,omitempty"` // such as nu = 4
}

// ListExpressions returns the value and the additions, with nil for the absent ones.
func (r *Response) ListExpressions() []*Expr {
	return []*Expr{r.Value, r.Trials, r.Weights, r.SE, r.Censoring, r.IntervalEnd, r.LowerBound, r.UpperBound, r.Rate, r.Decision, r.Subset, r.ThresholdCount, r.ThresholdGroup, r.MeasurementError}
}

// Values returns the arguments of cbind(), or else the response alone.
func (r *Response) Values() []*Expr {
	if r.Value.Calls("cbind") {
		return r.Value.Args
	}
	return []*Expr{r.Value}
}

// IsTruncated reports whether the response has a bound.
func (r *Response) IsTruncated() bool { return r.LowerBound != nil || r.UpperBound != nil }

// An addition is a function that may follow the response's "|".
type addition struct {
	parameters string // as bind takes them
	// store copies the arguments of a bound call to the response.
	store func(r *Response, call *Expr) error
}

// additions holds each addition by its name without brms's optional prefix resp_.
var additions = map[string]addition{
	"trials": {"x", func(r *Response, call *Expr) error { r.Trials = call.Arg("x"); return nil }},
	"rate":   {"denom", func(r *Response, call *Expr) error { r.Rate = call.Arg("denom"); return nil }},
	"dec":    {"x", func(r *Response, call *Expr) error { r.Decision = call.Arg("x"); return nil }},
	"subset": {"x", func(r *Response, call *Expr) error { r.Subset = call.Arg("x"); return nil }},
	"bhaz":   {"[gr] [df]", storeBaseline},
	"weights": {"x [scale]", func(r *Response, call *Expr) (err error) {
		r.Weights = call.Arg("x")
		r.ScaleWeights, err = call.flag("scale", false)
		return err
	}},
	"se": {"x [sigma]", func(r *Response, call *Expr) (err error) {
		r.SE = call.Arg("x")
		r.SEAndSigma, err = call.flag("sigma", false)
		return err
	}},
	"cens": {"x [y2]", func(r *Response, call *Expr) error {
		r.Censoring, r.IntervalEnd = call.Arg("x"), call.Arg("y2")
		return nil
	}},
	"mi": {"[sdy]", func(r *Response, call *Expr) error {
		r.IsImputed, r.MeasurementError = true, omitIfSpelled(call.Arg("sdy"), "NA")
		return nil
	}},
	"thres": {"[x] [gr]", func(r *Response, call *Expr) error {
		r.ThresholdCount, r.ThresholdGroup = omitIfSpelled(call.Arg("x"), "NA"), omitIfSpelled(call.Arg("gr"), "NA")
		return nil
	}},
	"trunc": {"[lb] [ub]", func(r *Response, call *Expr) error {
		r.LowerBound, r.UpperBound = omitIfSpelled(call.Arg("lb"), "-Inf"), omitIfSpelled(call.Arg("ub"), "Inf")
		return nil
	}},
}

// omitIfSpelled returns nil for an argument that spells its default value.
func omitIfSpelled(arg *Expr, defaultText string) *Expr {
	if arg != nil && arg.String() == defaultText {
		return nil
	}
	return arg
}

// left = value [ "|" addition { "+" addition } ]
func (r *Response) readLeftSide(left *Expr) error {
	seen := map[string]bool{}
	// Further bars join additions in old versions of brms.
	for ; left.joins("|"); left = left.Args[0] {
		if err := r.readAdditions(left.Args[1], seen); err != nil {
			return err
		}
	}
	r.Value = left
	if len(left.Columns()) == 0 {
		return left.Errorf("the response %s names no column; write a column's name, in backticks if it is unusual", left)
	}
	if left.Calls("cbind") && len(left.Args) < 2 {
		return left.Errorf("cbind() needs at least two columns, as in cbind(successes, failures)")
	}
	for _, e := range slices.Concat(r.Values(), r.ListExpressions()[1:]) {
		if e == nil {
			continue
		}
		if err := checkValue(e); err != nil {
			return err
		}
	}
	return nil
}

func (r *Response) readAdditions(e *Expr, seen map[string]bool) error {
	if e.joins("+") {
		if err := r.readAdditions(e.Args[0], seen); err != nil {
			return err
		}
		return r.readAdditions(e.Args[1], seen)
	}
	name := strings.TrimPrefix(e.Text, "resp_")
	known, isKnown := additions[name]
	if e.Kind != Call || !isKnown {
		return e.Errorf(`%s cannot follow the response's "|"; the supported additions are %s(), joined by "+"`,
			e, strings.Join(slices.Sorted(maps.Keys(additions)), "(), "))
	}
	if seen[name] {
		return e.Errorf("the response has %s() twice; remove one", name)
	}
	seen[name] = true
	if err := e.bind(known.parameters); err != nil {
		return err
	}
	return known.store(r, e)
}
