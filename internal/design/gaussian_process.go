package design

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"gpusample/internal/formula"
	"gpusample/internal/partition"
	"gpusample/internal/vec"
)

// maxExactPoints limits the distinct points of a gp() without k, whose gradient takes a time of their number cubed.
const maxExactPoints = 200

// A GaussianProcess is one gp() at one level of its by variable. All its lengths are those of the inputs divided by Scale.
type GaussianProcess struct {
	Scale float64 `json:"scale"`
	// LengthScales holds one for an isotropic process, and otherwise one per input.
	LengthScales []LengthScale `json:"length_scales"`
	// Points holds, per input, the distinct fitted points of an exact process.
	Points [][]float64 `json:"points,omitempty"`

	// The Hilbert space approximation (Riutort-Mayol et al. 2023) has BasisSize sines per input, on Centres ± Boundaries.
	BasisSize  int       `json:"basis_size,omitempty"`
	Centres    []float64 `json:"centres,omitempty"`
	Boundaries []float64 `json:"boundaries,omitempty"`
}

// A LengthScale has the distances between the fitted points that its default prior depends on.
type LengthScale struct {
	Suffix      string  `json:"suffix,omitempty"` // of its name
	MinDistance float64 `json:"min_distance"`     // at least minDistanceRatio times MaxDistance
	MaxDistance float64 `json:"max_distance"`
}

const minDistanceRatio = 0.01

// ListFrequencies returns the angular frequency in each input of each basis function. The first input's varies fastest.
func (g *GaussianProcess) ListFrequencies() [][]float64 {
	frequencies := [][]float64{nil}
	for _, boundary := range g.Boundaries {
		var longer [][]float64
		for k := range g.BasisSize {
			for _, earlier := range frequencies {
				longer = append(longer, append(slices.Clone(earlier), float64(k+1)*math.Pi/(2*boundary)))
			}
		}
		frequencies = longer
	}
	return frequencies
}

// ScaleInputs converts points to the process's unit of length.
func (g *GaussianProcess) ScaleInputs(inputs [][]float64) (scaled [][]float64) {
	for _, input := range inputs {
		scaled = append(scaled, each(input, func(x float64) float64 { return x / g.Scale }))
	}
	return scaled
}

// EvaluateBasis returns the basis functions at points in the process's unit of length.
func (g *GaussianProcess) EvaluateBasis(points [][]float64) (columns [][]float64) {
	for _, frequencies := range g.ListFrequencies() {
		column := slices.Repeat([]float64{1 / math.Sqrt(floats.Prod(g.Boundaries))}, len(points[0]))
		for d, frequency := range frequencies {
			for i, x := range points[d] {
				column[i] *= math.Sin(frequency * (x - g.Centres[d] + g.Boundaries[d]))
			}
		}
		columns = append(columns, column)
	}
	return columns
}

func (g *GaussianProcess) matches(f *formula.Smooth) bool {
	dimension := len(f.Inputs)
	if g == nil || g.BasisSize != f.BasisSize || len(g.LengthScales) != 1 && len(g.LengthScales) != dimension {
		return false
	}
	if g.BasisSize > 0 {
		return len(g.Centres) == dimension && len(g.Boundaries) == dimension
	}
	return len(g.Points) == dimension && !slices.ContainsFunc(g.Points, func(column []float64) bool { return len(column) != len(g.Points[0]) })
}

// codeProcesses gives an approximate process a dense basis. An exact one has its scaled inputs, and its by weights as its column.
func (s *smoothCoder) codeProcesses(levels []byLevel) error {
	inputs, err := s.readInputs()
	if err != nil {
		return err
	}
	points, pointOfRow := findDistinctPoints(inputs)
	for _, level := range levels {
		var process *GaussianProcess
		if index := len(s.part.Terms); s.learning {
			if process, err = s.learnProcess(inputs, level); err != nil {
				return err
			}
		} else if index < len(s.saved.Terms) && s.saved.Terms[index].Smooth != nil {
			process = s.saved.Terms[index].Smooth.Process
		}
		if !process.matches(s.syntax) {
			return damaged(s.syntax.Text)
		}
		t, rows := Term{Kind: formula.GaussianProcessKind, Smooth: &SmoothTerm{Process: process}}, TermRows{}
		if process.BasisSize == 0 {
			t.Smooth.EffectCount, rows = len(process.Points[0]), TermRows{Columns: [][]float64{level.weights}, Inputs: process.ScaleInputs(inputs)}
		} else {
			t.BasisSize = len(process.ListFrequencies())
			if err = s.reserve(s.syntax.Pos, float64(t.BasisSize), float64(t.BasisSize)); err == nil {
				rows.Columns, err = s.expandBasis(s.syntax.Inputs[0], process.EvaluateBasis(process.ScaleInputs(points)), pointOfRow, level.weights)
			}
		}
		if err := cmp.Or(err, s.addTerm(t, rows, level, "")); err != nil {
			return err
		}
	}
	return nil
}

func (s *smoothCoder) learnProcess(inputs [][]float64, level byLevel) (*GaussianProcess, error) {
	f, description := s.syntax, s.syntax.Text
	if level.level != "" {
		description += " at the level " + level.level
		inputs = pickPoints(inputs, filterRows(partition.Singletons(len(level.weights)).Of, func(row int32) bool { return level.weights[row] != 0 }))
	}
	points, _ := findDistinctPoints(inputs)
	switch count := len(points[0]); {
	case count < 2:
		return nil, f.Errorf("%s needs at least two distinct points, but the rows have %d; remove the term", description, count)
	case count > maxExactPoints && f.BasisSize == 0:
		return nil, f.Errorf("%s has %d distinct points, over the limit of %d for an exact process; approximate it, as in gp(x, k = 30)", description, count, maxExactPoints)
	}
	g := &GaussianProcess{Scale: 1, BasisSize: f.BasisSize}
	if f.IsScaled {
		g.Scale = computeMaxDistance(points)
	}
	if points = g.ScaleInputs(points); f.IsIsotropic {
		g.LengthScales = []LengthScale{measureDistances(points, "")}
	}
	for d := 0; d < len(points) && !f.IsIsotropic; d++ {
		if g.LengthScales = append(g.LengthScales, measureDistances(points[d:d+1], coefficientName(plain(f.Inputs[d])))); g.LengthScales[d].MaxDistance == 0 {
			return nil, f.Errorf("%s is constant in %s; remove it", f.Inputs[d], description)
		}
	}
	if f.BasisSize == 0 {
		g.Points = points
		return g, nil
	}
	if !f.GroupsRows {
		points = g.ScaleInputs(inputs)
	}
	lower, upper := 0.0, 0.0 // of all centred inputs together, as in brms
	for _, column := range points {
		centre := mean(column)
		g.Centres, lower, upper = append(g.Centres, centre), min(lower, floats.Min(column)-centre), max(upper, floats.Max(column)-centre)
	}
	g.Boundaries = floats.ScaleTo(make([]float64, len(points)), max(1, upper-lower), f.BoundaryFactors)
	return g, nil
}

func computeDistance(points [][]float64, i, j int) float64 {
	square := 0.0
	for _, column := range points {
		square += (column[i] - column[j]) * (column[i] - column[j])
	}
	return math.Sqrt(square)
}

// sortIndices returns the indices of keys in ascending order of those.
func sortIndices(keys []float64) []int {
	indices := make([]int, len(keys))
	floats.Argsort(slices.Clone(keys), indices)
	return indices
}

// computeMaxDistance skips the pairs whose distances from the centroid sum to less than the maximum so far.
func computeMaxDistance(points [][]float64) (maxDistance float64) {
	if len(points) == 1 {
		return floats.Max(points[0]) - floats.Min(points[0])
	}
	radii := make([]float64, len(points[0]))
	for _, column := range points {
		centre := stat.Mean(column, nil)
		vec.Add(radii, radii, each(column, func(x float64) float64 { return (x - centre) * (x - centre) }))
	}
	radii = each(radii, math.Sqrt)
	order := sortIndices(radii)
	for k, i := range slices.Backward(order) {
		for l := k - 1; l >= 0 && radii[i]+radii[order[l]] > maxDistance; l-- {
			maxDistance = max(maxDistance, computeDistance(points, i, order[l]))
		}
	}
	return maxDistance
}

// measureDistances sweeps along the first input for the minimum, and stops once that is below its lower limit.
func measureDistances(points [][]float64, suffix string) LengthScale {
	maxDistance, order := computeMaxDistance(points), sortIndices(points[0])
	if len(points) == 1 {
		order = slices.CompactFunc(order, func(i, j int) bool { return points[0][i] == points[0][j] })
	}
	minDistance, limit := maxDistance, minDistanceRatio*maxDistance
	for k, i := range order {
		for l := k + 1; l < len(order) && minDistance > limit && points[0][order[l]]-points[0][i] < minDistance; l++ {
			minDistance = min(minDistance, computeDistance(points, i, order[l]))
		}
	}
	return LengthScale{suffix, max(minDistance, limit), maxDistance}
}
