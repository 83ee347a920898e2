package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"gpusample"
)

// A structuredTerm is a term whose levels are dependent, or differ in their prior.
type structuredTerm struct {
	text   string
	priors []string
	// draw records the term's truth, and adds it to the only mean.
	draw func(s *simulation)
}

// listSpatialReplications returns replication index of each type of car(), and of gr() and rw() with a structure.
func listSpatialReplications(seed uint64, index int) (sources []Source) {
	add := func(scenario, familyName string, build func(*caseBuilder) structuredTerm) {
		sources = append(sources, newStructuredSource(scenario, familyName, seed, index, build))
	}
	add("spatial-bym2", "poisson", func(c *caseBuilder) structuredTerm { return c.newCAR("bym2", 12, 1) })
	add("spatial-icar", "gaussian", func(c *caseBuilder) structuredTerm { return c.newCAR("icar", 12, 1) })
	add("spatial-escar", "poisson", func(c *caseBuilder) structuredTerm { return c.newCAR("escar", 12, 1) })
	add("spatial-kinship", "gaussian", func(c *caseBuilder) structuredTerm { return c.newStructuredGroups(false) })
	add("spatial-strata", "poisson", func(c *caseBuilder) structuredTerm { return c.newStructuredGroups(true) })
	add("spatial-walks", "gaussian", func(c *caseBuilder) structuredTerm { return c.newCorrelatedWalk(1) })
	add("spatial-smooth-walks", "poisson", func(c *caseBuilder) structuredTerm { return c.newCorrelatedWalk(2) })
	return sources
}

// chooseCAR now and then adds a spatial term to a model with one mean.
func (s *surveyed) chooseCAR() {
	if !s.family.hasPredictorPerCategory() && drawBernoulli(s.random, 0.08) {
		s.mean.structured = append(s.mean.structured, s.newCAR(pick(s.random, "bym2", "icar", "escar"), logUniform(s.random, 8, 200), s.size))
	}
}

func (c *caseBuilder) addMatrix(name string, levels []string, dense mat.Matrix) {
	matrix := &gpusample.Matrix{Levels: levels}
	for i := range int32(len(levels)) {
		for j := range i + 1 {
			if value := dense.At(int(i), int(j)); value != 0 || i == j {
				matrix.Rows, matrix.Columns, matrix.Values = append(matrix.Rows, i), append(matrix.Columns, j), append(matrix.Values, value)
			}
		}
	}
	c.matrices = map[string]*gpusample.Matrix{name: matrix}
}

// writeMatrices saves each matrix as an edge list, and returns the table [data2].
func (c Case) writeMatrices(directory string) (map[string]string, error) {
	files := map[string]string{}
	for name, matrix := range c.Spec.Matrices {
		records := [][]string{{"from", "to", "value"}}
		for k, value := range matrix.Values {
			records = append(records, []string{matrix.Levels[matrix.Rows[k]], matrix.Levels[matrix.Columns[k]], fmt.Sprint(value)})
		}
		files[name] = name + ".csv"
		if err := writeCSV(filepath.Join(directory, files[name]), records); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// newCAR makes a graph of an island, a component of three regions, and one of the rest.
func (c *caseBuilder) newCAR(carType string, regionCount int, size float64) structuredTerm {
	region, bounds := c.factor("region", regionCount, 0.5), []int{0, 1, 4, regionCount}
	adjacency := mat.NewSymDense(regionCount, nil)
	for k, first := range bounds[:len(bounds)-1] {
		for i := first + 1; i < bounds[k+1]; i++ {
			adjacency.SetSym(i, i-1, 1)
			adjacency.SetSym(i, max(first, i-1-c.random.IntN(6)), 1)
		}
	}
	c.addMatrix("W", region.labels, adjacency)
	sdPrior := normal(0, size)
	return structuredTerm{fmt.Sprintf("car(W, gr = region, type = %q)", carType), []string{"sdcar ~ " + sdPrior.text}, func(s *simulation) {
		sd, dependence, fraction := s.record("sdcar", "sdcar", sdPrior.above(0).draw(s.random)), 1.0, 1.0
		switch carType {
		case "escar":
			dependence = s.record("car", "car", s.random.Float64())
		case "bym2":
			fraction = s.record("rhocar", "rhocar", s.random.Float64())
		}
		var effects []float64
		for k, first := range bounds[:len(bounds)-1] {
			field, scale := drawField(s.random, adjacency.SliceSym(first, bounds[k+1]), dependence)
			if carType != "bym2" {
				scale = 1
			}
			for _, value := range field {
				effect := sd * (math.Sqrt(fraction/scale)*value + math.Sqrt(1-fraction)*s.random.NormFloat64())
				effects = append(effects, s.record("rcar", "rcar["+region.labels[len(effects)]+"]", effect))
			}
		}
		for row, level := range region.codes {
			s.eta[""][row] += effects[level]
		}
	}}
}

// drawField draws from the pseudo-inverse of D - dependence·W, and returns the geometric mean of its diagonal.
func drawField(r *rand.Rand, adjacency mat.Symmetric, dependence float64) (field []float64, scale float64) {
	size := adjacency.SymmetricDim()
	precision := mat.NewSymDense(size, nil)
	precision.ScaleSym(-dependence, adjacency)
	for i := range size {
		precision.SetSym(i, i, max(1, floats.Sum(mat.Row(nil, i, adjacency))))
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(precision, true)
	eigen.VectorsTo(&vectors)
	field, variances := make([]float64, size), make([]float64, size)
	for k, value := range eigen.Values(nil) {
		for i, z := 0, r.NormFloat64(); i < size && value > 1e-10; i++ {
			field[i] += vectors.At(i, k) * z / math.Sqrt(value)
			variances[i] += vectors.At(i, k) * vectors.At(i, k) / value
		}
	}
	return field, stat.GeometricMean(variances, nil)
}

// addCovariance adds a random matrix A on a factor's levels, and returns a square root of it.
func (c *caseBuilder) addCovariance(f factor) *mat.Dense {
	size := len(f.labels)
	root := mat.NewDense(size, size, slices.Concat(lkjFactor(c.random, size, 2)...))
	root.Scale(1.3, root)
	var covariance mat.SymDense
	covariance.SymOuterK(1, root)
	c.addMatrix("A", f.labels, &covariance)
	return root
}

// drawMixedNormals returns a matrix with independent columns, whose rows have the covariance root·rootᵀ.
func drawMixedNormals(r *rand.Rand, root *mat.Dense, columnCount int) *mat.Dense {
	size, _ := root.Dims()
	var mixed mat.Dense
	mixed.Mul(root, mat.NewDense(size, columnCount, normals(r, size*columnCount)))
	return &mixed
}

// newStructuredGroups makes correlated intercepts and slopes, with gr(by = ) or else gr(cov = ).
func (c *caseBuilder) newStructuredGroups(isStratified bool) structuredTerm {
	const levelCount = 8
	g, sdPrior, names := c.factor("g", levelCount, 0.5), normal(0, 0.5), []string{"Intercept", "x"}
	option, suffixes := "cov = A", []string{""}
	root := mat.DenseCopyOf(mat.NewDiagDense(levelCount, slices.Repeat([]float64{1}, levelCount)))
	if isStratified {
		by := factor{name: "h", labels: labels("h", 2)}
		for row := range g.codes {
			g.codes[row] = row % levelCount
			by.codes = append(by.codes, row%2)
		}
		c.declare(g)
		c.declare(by)
		option, suffixes = "by = h", []string{":hh1", ":hh2"}
	} else {
		root = c.addCovariance(g)
	}
	return structuredTerm{"(x | gr(g, " + option + "))", []string{"sd ~ " + sdPrior.text, fmt.Sprintf("cor ~ lkj(%g)", c.lkj)}, func(s *simulation) {
		z, effects := drawMixedNormals(s.random, root, len(names)), mat.NewDense(levelCount, len(names), nil)
		for stratum, suffix := range suffixes {
			correlationRoot := lkjFactor(s.random, len(names), s.lkj)
			s.record("cor", "cor_g__Intercept"+suffix+"__x"+suffix, floats.Dot(correlationRoot[0], correlationRoot[1]))
			for j, name := range names {
				sd := s.record("sd", "sd_g__"+name+suffix, sdPrior.above(0).draw(s.random))
				for level := stratum; level < levelCount; level += len(suffixes) {
					effects.Set(level, j, s.record("r", "r_g["+g.labels[level]+","+name+"]", sd*floats.Dot(correlationRoot[j], z.RawRowView(level))))
				}
			}
		}
		for row, x := range s.table["x"].([]float64) {
			s.eta[""][row] += effects.At(g.codes[row], 0) + effects.At(g.codes[row], 1)*x
		}
	}}
}

func (c *caseBuilder) newCorrelatedWalk(order int) structuredTerm {
	g, t := c.factor("g", 3, 0.5), c.times("t", 6)
	root, times := c.addCovariance(g), slices.Compact(slices.Sorted(slices.Values(t.values)))
	sdPrior, trendPrior, last := normal(0, 0.3/float64(order*order)), normal(0, 1), len(times)-1
	priors := []string{"sd ~ " + sdPrior.text, "sdtrend ~ " + trendPrior.text}[:order]
	return structuredTerm{fmt.Sprintf("rw(t, by = g, order = %d, cov = A)", order), priors, func(s *simulation) {
		sd, trendSD := s.record("sd_rw", "sd_rw_t:g", sdPrior.above(0).draw(s.random)), trendPrior.above(0).draw(s.random)
		if order == 2 {
			s.record("sdtrend", "sdtrend_rw_t:g", trendSD)
		}
		z := drawMixedNormals(s.random, root, len(times))
		for level, label := range g.labels {
			path, derivative := make([]float64, len(times)), 0.0
			for k := 1; k <= last; k++ {
				if gap := times[k] - times[k-1]; order == 1 {
					path[k] = path[k-1] + sd*math.Sqrt(gap)*z.At(level, k)
				} else if k > 1 {
					derivative += sd * math.Sqrt((times[k]-times[k-2])/2) * z.At(level, k)
					path[k] = path[k-1] + derivative*gap
				}
			}
			if order == 2 {
				floats.AddScaled(path, (trendSD*z.At(level, 0)-path[last])/(times[last]-times[0]), times)
			}
			floats.AddConst(-stat.Mean(path, nil), path)
			for k, time := range times {
				s.record("rw", fmt.Sprintf("rw_t:g[%s,%v]", label, time), path[k])
			}
			for row, time := range t.values {
				if g.codes[row] == level {
					s.eta[""][row] += path[slices.Index(times, time)]
				}
			}
		}
	}}
}
