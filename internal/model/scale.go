package model

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/diagnostics"
	"gpusample/internal/parallel"
	"gpusample/internal/prior"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
)

// responseScale is what the response says of the size of things.
type responseScale struct {
	mean, sd float64 // of the response, or of its log in a lognormal model; sd is never 0
	largest  float64 // in absolute value
	offset   float64 // the mean of the mean's offset
	// defaultScale returns the location and scale of brms's default priors for a link. The location has
	// the mean offset subtracted.
	defaultScale func(link family.Link) (location, scale float64)
	meanLink     family.Link
}

const minPriorScale = 2.5

// getScale returns the scale of a predictor's response.
func (m *Model) getScale(predictor int) *responseScale {
	return &m.scales[m.Predictors[predictor].Response]
}

func (s *Structure) newResponseScale(index int, frame *design.Frame) responseScale {
	response := &s.Responses[index]
	mean := &s.Predictors[response.First]
	r := responseScale{mean: 0.5, sd: 1, meanLink: mean.Parameter.Link}
	r.defaultScale = func(family.Link) (float64, float64) { return 0, minPriorScale }
	if offset := frame.Parts[mean.Part].Offset; offset != nil {
		r.offset = stat.Mean(offset, nil)
	}
	if response.GetKind() != family.Number && !response.hasBoundedProbability() {
		return r
	}
	y, isLogged := frame.Responses[index].Y[0], response.Family.Traits().LogResponse
	informative := selectInformativeValues(y, response.Family.Traits())
	if response.HasBaselineHazard() { // mu is a cumulative hazard, whatever the unit of time
		informative = []float64{1}
	}
	r.mean, r.sd = stat.PopMeanStdDev(informative, nil)
	for _, v := range informative {
		if v = math.Abs(v); v > r.largest {
			r.largest = v
		}
	}
	if !(r.sd > 0) {
		r.sd = max(math.Abs(r.mean), 1)
	}
	byLink, offset := map[family.Link]func() (float64, float64){}, r.offset
	for _, link := range []family.Link{family.Identity, family.Log, family.Inverse, family.Sqrt} {
		byLink[link] = sync.OnceValues(func() (float64, float64) { return computeRobustScale(y, link, offset) })
	}
	r.defaultScale = func(link family.Link) (float64, float64) {
		if s.hasMissingValues(index) { // brms's median is then NA
			return 0 - offset, minPriorScale
		}
		if isLogged { // brms uses log y under every link
			link = family.Log
		}
		if compute := byLink[link]; compute != nil {
			return compute()
		}
		return 0, minPriorScale
	}
	r.rescaleToProportion(response, &frame.Responses[index])
	return r
}

// selectInformativeValues returns the responses that depend on mu, or their logs if the parameters describe those.
func selectInformativeValues(y []float64, traits family.Traits) []float64 {
	if traits.HasHurdle {
		if y = slices.DeleteFunc(slices.Clone(y), func(v float64) bool { return v == 0 }); len(y) == 0 {
			return []float64{0.5} // in the range of every family with a hurdle
		}
	}
	if !traits.LogResponse {
		return y
	}
	logY := make([]float64, len(y))
	vec.Log(logY, y)
	return logY
}

// computeRobustScale follows brms: the rounded median and mad of the response on the link scale.
func computeRobustScale(y []float64, link family.Link, offset float64) (location, scale float64) {
	z := make([]float64, len(y))
	parallel.ForRanges(len(y), func(start, end int) {
		for i, v := range y[start:end] {
			if v == 0 && (link == family.Log || link == family.Inverse) {
				v = 0.1
			}
			z[start+i] = link.Apply(v)
		}
	})
	if slices.ContainsFunc(z, math.IsNaN) { // a response outside the link's domain
		return 0 - offset, minPriorScale
	}
	median := diagnostics.ComputeMedian(z)
	for i := range z {
		z[i] = math.Abs(z[i] - median)
	}
	mad := 1.4826 * diagnostics.ComputeMedian(z)
	return roundToTenth(median) - offset, max(minPriorScale, roundToTenth(mad))
}

// roundToTenth is R's round(x, 1): the nearer candidate in floating point, or on a tie the even one.
func roundToTenth(x float64) float64 {
	lowerTenths := math.Floor(10 * x)
	lower, upper := lowerTenths/10, math.Ceil(10*x)/10
	if x-lower < upper-x || x-lower == upper-x && math.Mod(lowerTenths, 2) == 0 {
		return lower + 0 // not -0
	}
	return upper + 0
}

func (r *responseScale) getInterceptPrior() prior.Prior {
	location, scale := r.defaultScale(r.meanLink)
	return prior.New("student_t", 3, location, scale)
}

// getSDPrior is the default prior of a group-level sd. In every formula it depends on the link of the mean.
func (r *responseScale) getSDPrior() prior.Prior { return r.makeSigmaPrior(r.meanLink)() }

// makeSigmaPrior returns the default prior of sigma, or of its formula's intercept, on the scale of link.
// It is lazy because it sorts the response.
func (r *responseScale) makeSigmaPrior(link family.Link) func() prior.Prior {
	return func() prior.Prior {
		_, scale := r.defaultScale(link)
		return prior.New("student_t", 3, 0, scale)
	}
}

// guessValue returns a first value of a parameter, and a typical size of its linear predictor's variation.
func (r *responseScale) guessValue(p family.Parameter) (value, unit float64) {
	natural := getRange(p)
	switch {
	case p.Name == "mu" && p.Link == family.Log:
		return transform.Interval{Upper: p.Upper}.Clamp(r.mean, r.sd/10), 1
	case p.Name == "mu" && p.Link == family.Identity:
		return natural.Clamp(r.mean, r.sd/10), r.sd
	case p.Name == "mu" && p.Link == family.Inverse && math.Abs(r.mean) < r.sd/10:
		value = r.sd / 10
	case p.Name == "mu":
		value = natural.Clamp(r.mean, r.sd/10)
	case p.IsBelowResponse:
		value = p.Upper / 2
	case p.HasResponseUnits:
		value = r.sd / 2
	case p.Prior == "": // it has the response's units
		value = r.sd
	default:
		value = natural.Constrain(1).Value
		if p.Upper == 1 {
			value = 0.3
		}
	}
	if p.Link == family.Softplus {
		return value, max(1, 0.3*value)
	}
	if p.Link == family.Identity || p.Link == family.Inverse || p.Link == family.Sqrt {
		return value, 0.3 * math.Abs(p.Link.Apply(value))
	}
	return value, 1
}

// GetSigmaResolution returns the sigma below which residuals are rounding error of a predictor's response.
func (m *Model) GetSigmaResolution(predictor int) float64 {
	scale := m.getScale(predictor)
	if scale.meanLink != family.Identity {
		return 1e-14 * scale.largest
	}
	return max(1e-10*scale.sd, 1e-14*scale.largest)
}
