package family

import (
	"math"
	"slices"
	"strings"

	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
)

// A definition is what a family's file registers.
type definition struct {
	name          string
	kind          Kind
	parameters    []parameter
	takesSE       bool
	isCount       bool // a Number response that is a count
	build         func(base) Family
	buildWithRate func(base) Family // replaces build if the response has rate(); nil if the family takes none
}

// A parameter is a Parameter before its link is chosen.
type parameter struct {
	Parameter
	links []Link // the default first
}

var definitions = map[string]definition{}

func register(d definition) { definitions[d.name] = d }

const weakPrior = "student_t(3, 0, 2.5)"

func realMean(links ...Link) parameter {
	return parameter{Parameter{Name: "mu", Lower: math.Inf(-1), Upper: math.Inf(1)}, links}
}

func positiveMean(links ...Link) parameter {
	return parameter{Parameter{Name: "mu", Upper: math.Inf(1)}, links}
}

func probabilityMean(links ...Link) parameter {
	return parameter{Parameter{Name: "mu", Upper: 1, InterceptPrior: weakPrior}, links}
}

// dispersion is a positive parameter beside the mean.
func dispersion(name, prior string, precisionPower float64) parameter {
	return parameter{
		Parameter{Name: name, Upper: math.Inf(1), Prior: prior, InterceptPrior: weakPrior, PrecisionPower: precisionPower},
		[]Link{Log, Identity},
	}
}

// with fixes the link. Under the identity link the intercept is the parameter, and has its prior.
// Under the log link, brms scales the prior of a probability's intercept by the response, like that of any mean.
func (p parameter) with(link Link) Parameter {
	p.Link = link
	if link == Identity || link == Log && p.Upper == 1 {
		p.InterceptPrior = p.Prior
	}
	return p.Parameter
}

// linkArgument is the name of the argument that sets a parameter's link.
func linkArgument(parameter string) string {
	if parameter == "mu" {
		return "link"
	}
	return "link_" + parameter
}

// HasCountResponse reports whether the response holds whole counts.
func (c Choice) HasCountResponse() bool {
	return c.Kind == Successes || c.Kind == Counts || definitions[c.Name].isCount
}

// HasParameter reports whether the family has a distributional parameter with this name.
func (c Choice) HasParameter(name string) bool {
	return slices.ContainsFunc(c.Parameters, func(p Parameter) bool { return p.Name == name })
}

// String writes the choice as Parse reads it, with the arguments that are not the default.
func (c Choice) String() string {
	var arguments []string
	for _, p := range c.Parameters {
		for _, known := range definitions[c.Name].parameters {
			if known.Name == p.Name && known.links[0] != p.Link {
				arguments = append(arguments, linkArgument(p.Name)+" = "+string(p.Link))
			}
		}
	}
	for _, option := range [][2]string{{"threshold", c.Threshold}, {"refcat", c.ReferenceCategory}} {
		if option[1] != "" {
			arguments = append(arguments, option[0]+" = "+(&formula.Expr{Kind: formula.Quoted, Text: option[1]}).String())
		}
	}
	if arguments == nil {
		return c.Name
	}
	return c.Name + "(" + strings.Join(arguments, ", ") + ")"
}

// New fixes the family for one model.
func (c Choice) New(o Options) (Family, error) {
	d, ok := definitions[c.Name]
	if !ok {
		return nil, reportUnknownFamily(c.Name)
	}
	if c.Threshold == "sum_to_zero" {
		return nil, inputerr.Errorf(`family %s does not support threshold = "sum_to_zero"; use "flexible" or "equidistant", or fit this model with brms`, c.Name)
	}
	if o.SE && !d.takesSE {
		return nil, inputerr.Errorf("se() is not supported in family %s; it needs gaussian, student or skew_normal", c.Name)
	}
	if c.Name == Cox && !o.BaselineKnots.IsValid() {
		return nil, inputerr.Errorf("family cox needs ascending knots for its baseline hazard, but has %v; fit the model again", o.BaselineKnots)
	}
	if o.HasRate {
		if d.build = d.buildWithRate; d.build == nil {
			return nil, inputerr.Errorf("rate() is not supported in family %s; it needs poisson, negbinomial or geometric", c.Name)
		}
	}
	if (c.Kind.HasCategoryMeans() || c.Kind == Ordinal) && o.Categories < 2 {
		return nil, inputerr.Errorf("family %s needs 2 or more categories, but the response has %d; check the left side of the formula",
			c.Name, o.Categories)
	}
	c.Parameters = slices.DeleteFunc(slices.Clone(c.Parameters), func(p Parameter) bool {
		return p.Name == "sigma" && o.SE && !o.SEAndSigma || p.Name == Discrimination && !o.HasDiscrimination
	})
	return applyCensoring(d.build(base{c, o}))
}
