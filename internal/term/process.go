package term

import (
	"slices"
	"strconv"

	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/prior"
	"gpusample/internal/serial"
	"gpusample/internal/transform"
)

// NewProcess returns the process of an autocorrelation term. Only unstr() uses timeCount.
func NewProcess(syntax formula.Process, timeCount int) serial.Process {
	switch {
	case syntax.Function == "cosy":
		return serial.Process{Kind: serial.CompoundSymmetry}
	case syntax.Function == "unstr":
		return serial.Process{Kind: serial.Unstructured, TimeCount: timeCount}
	case syntax.IsCovariance:
		return serial.Process{Kind: serial.StationaryARMA, AROrder: syntax.AROrder, MAOrder: syntax.MAOrder}
	}
	return serial.Process{Kind: serial.ConditionalARMA, AROrder: syntax.AROrder, MAOrder: syntax.MAOrder}
}

// ListProcessScalars returns a process's parameters with brms's bounds and default priors, or nil for unstr(). suffix is
// the response's, and isLatent says that the residuals are parameters.
func ListProcessScalars(p serial.Process, suffix string, isLatent bool) (scalars []Scalar) {
	template := Scalar{Bounds: transform.Unbounded, DefaultPrior: new(prior.Flat), EffectScale: 1}
	switch {
	case p.Kind == serial.Unstructured:
		return nil
	case p.Kind == serial.CompoundSymmetry:
		template.Bounds, template.DefaultPrior, template.InitialValue = transform.Interval{Upper: 1}, new(prior.New("uniform", 0, 1)), 0.3
	case p.Kind == serial.StationaryARMA || isLatent:
		template.Bounds, template.DefaultPrior = transform.Interval{Lower: -1, Upper: 1}, new(prior.New("uniform", -1, 1))
	}
	for k := range p.CountParameters() {
		class, lag := p.DescribeParameter(k)
		s := template
		s.Name = design.JoinNames(class, "_", suffix)
		if s.Targets = prior.NewResponseTargets(class, s.Name); lag > 0 {
			element := NewVector(s.Name, strconv.Itoa(lag))
			s.Name, s.Element = element.ListNames()[0], &element
			s.Targets = append(s.Targets, prior.Target{Name: s.Name, Scope: prior.CoefficientScope})
		}
		scalars = append(scalars, s)
	}
	return scalars
}

// DescribeTimeCorrelations returns the correlations of unstr() between the times with these labels.
func DescribeTimeCorrelations(timeLabels []string, suffix string) Vector {
	class := design.JoinNames("cortime", "_", suffix)
	return Vector{Names: design.NameTimeCorrelations(class, timeLabels), Targets: slices.Compact([]string{"cortime", class}), DefaultPrior: prior.New("lkj", 1)}
}
