package calibrate

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
)

const seriesCount, seriesLength = 16, 3

// addSeries adds series whose rows are shuffled, and a mean with a slope, a group term and a term that varies within
// series. rows is [series][time].
func addSeries(c *caseBuilder) (rows [][]int) {
	order := c.random.Perm(c.rows)
	g, times := factor{"g", labels("g", seriesCount), make([]int, c.rows)}, make([]float64, c.rows)
	for k, row := range order {
		g.codes[row], times[row] = k/seriesLength, float64(1+k%seriesLength)
	}
	for k := range seriesCount {
		rows = append(rows, order[k*seriesLength:][:seriesLength])
	}
	c.declare(g)
	if c.table["t"] = times; c.family.name != "poisson" {
		c.constants["sigma"] = gamma(4, 4)
	}
	effects := []slope{{c.intercept(), normal(0, 0.5)}}
	c.addPart(part{
		intercept: normal(0, 1), slopes: []slope{{c.numbers("x", c.random.NormFloat64), normal(0, 0.5)}},
		groups: []groupTerm{{g, "|", effects}, {c.factor("h", 4, 0), "|", effects}},
	})
	return rows
}

func addConditionalARMA(c *caseBuilder) {
	rows, prior := addSeries(c), normal(0, 0.3)
	c.meanTerm = &meanTerm{text: "arma(t, g, p = 2)", priors: []string{"ar ~ " + prior.text, "ma ~ " + prior.text}, drawResponse: func(s *simulation, y []float64) {
		ar1, ar2, ma := s.record("ar", "ar[1]", prior.draw(s.random)), s.record("ar", "ar[2]", prior.draw(s.random)), s.record("ma", "ma[1]", prior.draw(s.random))
		for _, series := range rows {
			var last, secondLast float64 // of the autoregression, whose moving average is the residual
			for _, row := range series {
				next := ar1*last + ar2*secondLast + y[row] - s.mean(row)
				y[row], last, secondLast = s.mean(row)+next+ma*last, next, last
			}
		}
	}}
}

// A seriesCovariance is an autocorrelation term with a joint distribution.
type seriesCovariance struct {
	text   string
	priors []string
	// draw records the term's truth, and returns its scale matrix at an sd of 1.
	draw func(s *simulation) func(earlier, later int) float64
}

func (v seriesCovariance) drawMatrix(s *simulation) *mat.SymDense {
	getEntry, matrix := v.draw(s), mat.NewSymDense(seriesLength, nil)
	for later := range seriesLength {
		for earlier := range later + 1 {
			matrix.SetSym(earlier, later, getEntry(earlier, later))
		}
	}
	return matrix
}

// addSeriesWithoutIntercepts omits the intercept per series, which is confounded with its correlations.
func addSeriesWithoutIntercepts(c *caseBuilder) (rows [][]int) {
	rows = addSeries(c)
	c.parts[0].groups = c.parts[0].groups[1:]
	return rows
}

// addToResponse replaces each series by a multivariate draw.
func (v seriesCovariance) addToResponse(c *caseBuilder) {
	rows := addSeriesWithoutIntercepts(c)
	c.meanTerm = &meanTerm{text: v.text, priors: v.priors, drawResponse: func(s *simulation, y []float64) {
		matrix, zeros := v.drawMatrix(s), make([]float64, seriesLength)
		var distribution distmv.Rander
		if distribution, _ = distmv.NewNormal(zeros, matrix, s.random); s.family.name == "student" {
			distribution, _ = distmv.NewStudentsT(zeros, matrix, s.constant["nu"], s.random)
		}
		for _, series := range rows {
			for k, residual := range distribution.Rand(nil) {
				y[series[k]] = s.mean(series[k]) + s.constant["sigma"]*residual
			}
		}
	}}
}

// addToPredictor adds latent residuals.
func (v seriesCovariance) addToPredictor(c *caseBuilder) {
	rows, sdPrior := addSeriesWithoutIntercepts(c), normal(0, 0.5)
	c.meanTerm = &meanTerm{text: v.text, priors: append([]string{"sderr ~ " + sdPrior.text}, v.priors...), draw: func(s *simulation) {
		sd := s.record("sderr", "sderr", sdPrior.above(0).draw(s.random))
		distribution, _ := distmv.NewNormal(make([]float64, seriesLength), v.drawMatrix(s), s.random)
		for i, series := range rows {
			for k, residual := range distribution.Rand(nil) {
				s.eta[""][series[k]] += s.record("err", fmt.Sprintf("err[%d]", i*seriesLength+k+1), sd*residual)
			}
		}
	}}
}

func newStationaryARMA() seriesCovariance {
	prior := normal(0, 0.5).bounded(-1, 1)
	return seriesCovariance{"arma(t, g, cov = TRUE)", []string{"ar ~ " + prior.text, "ma ~ " + prior.text}, func(s *simulation) func(int, int) float64 {
		ar, ma := s.record("ar", "ar[1]", prior.draw(s.random)), s.record("ma", "ma[1]", prior.draw(s.random))
		getAutocovariance := func(lag int) float64 { return math.Pow(ar, math.Abs(float64(lag))) / (1 - ar*ar) }
		return func(earlier, later int) float64 {
			lag := later - earlier
			return (1+ma*ma)*getAutocovariance(lag) + ma*(getAutocovariance(lag-1)+getAutocovariance(lag+1))
		}
	}}
}

// newCompoundSymmetry has the default prior.
func newCompoundSymmetry() seriesCovariance {
	return seriesCovariance{"cosy(t, g)", nil, func(s *simulation) func(int, int) float64 {
		correlation := s.record("cosy", "cosy", s.random.Float64())
		return func(earlier, later int) float64 { return math.Pow(correlation, float64(min(later-earlier, 1))) }
	}}
}

func newUnstructured() seriesCovariance {
	return seriesCovariance{"unstr(t, g)", []string{"cortime ~ lkj(3)"}, func(s *simulation) func(int, int) float64 {
		root := lkjFactor(s.random, seriesLength, 3)
		return func(earlier, later int) float64 {
			if earlier == later {
				return 1
			}
			return s.record("cortime", fmt.Sprintf("cortime__%d__%d", earlier+1, later+1), floats.Dot(root[earlier], root[later]))
		}
	}}
}

// addLaggedResiduals adds the latent residuals of ar(cov = FALSE), with the default prior of ar.
func addLaggedResiduals(c *caseBuilder) {
	rows, sdPrior := addSeries(c), normal(0, 0.5)
	c.meanTerm = &meanTerm{text: "ar(t, g)", priors: []string{"sderr ~ " + sdPrior.text}, draw: func(s *simulation) {
		sd, ar := s.record("sderr", "sderr", sdPrior.above(0).draw(s.random)), s.record("ar", "ar[1]", 2*s.random.Float64()-1)
		for i, series := range rows {
			previous := 0.0
			for k, row := range series {
				innovation := s.record("err", fmt.Sprintf("err[%d]", i*seriesLength+k+1), sd*s.random.NormFloat64())
				s.eta[""][row], previous = s.eta[""][row]+innovation+ar*previous, innovation
			}
		}
	}}
}

// addLatentResiduals adds a stationary autoregression over rows[series][time]. columns are the arguments time and gr.
func addLatentResiduals(c *caseBuilder, rows [][]int, columns string) {
	sdPrior, arPrior := normal(0, 0.5), normal(0.3, 0.4).bounded(-1, 1)
	c.meanTerm = &meanTerm{text: "ar(" + columns + ", cov = TRUE)", priors: []string{"sderr ~ " + sdPrior.text, "ar ~ " + arPrior.text}, draw: func(s *simulation) {
		sd, ar, count := s.record("sderr", "sderr", sdPrior.above(0).draw(s.random)), s.record("ar", "ar[1]", arPrior.draw(s.random)), 0
		for _, series := range rows {
			residual := sd * s.random.NormFloat64() / math.Sqrt(1-ar*ar)
			for _, row := range series {
				count++
				s.eta[""][row] += s.record("err", fmt.Sprintf("err[%d]", count), residual)
				residual = ar*residual + sd*s.random.NormFloat64()
			}
		}
	}}
}

// chooseLatentResiduals makes the rows of a small poisson model one series. It draws no random number.
func (s *surveyed) chooseLatentResiduals() {
	const maxRows = 1000
	if s.family.name != "poisson" || s.link != "log" || s.rows > maxRows {
		return
	}
	var rows []int
	s.numbers("occasion", func() float64 { rows = append(rows, len(rows)); return float64(len(rows)) })
	addLatentResiduals(s.caseBuilder, [][]int{rows}, "occasion")
}
