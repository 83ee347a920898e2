package term

import (
	"fmt"
	"math"
	"slices"

	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
	"gpusample/internal/prior"
	"gpusample/internal/transform"
	"gpusample/likelihood"
)

var randomWalkKind = kind{
	name: formula.RandomWalkKind, countVariables: countWalkEffects, buildDesign: buildWalkDesign,
	groupMembers: groupWalkMembers, describePitfall: describeWalkPitfall,
}

// A randomWalk has an effect for each group and time, with time as the faster index. The step between two
// times is normal, with the variance sd² times their gap.
//
// In a walk of order 2 the slope takes such steps, between the midpoints of the gaps (Lindgren and Rue 2008). That
// leaves a linear trend free, so the change from the first time to the last is normal too, with the sd sdtrend.
// With cov, the groups' steps are correlated by that matrix.
//
// Each group's walk sums to zero, so that it does not compete with an intercept. The latent values are its
// cumulative sums, of which the last is therefore 0 and not free.
type randomWalk struct {
	covariance
	design          *design.Term
	times           []float64
	gaps            []float64
	order           int
	levelCovariance *levelCovariance
}

func countWalkEffects(t *design.Term) int { return max(1, len(t.Levels)) * len(t.Inputs[0].Values) }

// mergeTimes returns the fitted times and those of the rows, ascending.
func mergeTimes(t *design.Term, rows *design.TermRows) []float64 {
	fitted := t.Inputs[0].Values
	times := slices.Clone(fitted)
	for _, time := range rows.Inputs[0] {
		if _, isFitted := slices.BinarySearch(fitted, time); !isFitted {
			times = append(times, time)
		}
	}
	slices.Sort(times)
	return slices.Compact(times)
}

func buildWalkDesign(t *design.Term, rows *design.TermRows) []likelihood.Indexed {
	if rows.Inputs == nil {
		return make([]likelihood.Indexed, 1)
	}
	times := mergeTimes(t, rows)
	block := likelihood.Indexed{Levels: (max(1, len(t.Levels)) + rows.Unseen) * len(times)}
	for row, time := range rows.Inputs[0] {
		index, _ := slices.BinarySearch(times, time)
		if rows.Level != nil {
			index += int(rows.Level[row]) * len(times)
		}
		block.Level = append(block.Level, int32(index))
	}
	return []likelihood.Indexed{block}
}

func groupWalkMembers(members []Member) ([]Term, error) {
	terms := make([]Term, len(members))
	for i, member := range members {
		t := member.Design
		walk := &randomWalk{covariance{"rw_" + design.JoinNames(t.Inputs[0].Name, ":", t.Factor), members[i : i+1]}, t, t.Inputs[0].Values, nil, max(t.Order, 1), newLevelCovariance(t.Matrix)}
		if len(walk.times) <= walk.order {
			return nil, inputerr.Errorf("formula: rw() of order 2 needs at least three distinct values, but %s has two; use it as a slope", t.Inputs[0].Name)
		}
		for k, time := range walk.times[1:] {
			walk.gaps = append(walk.gaps, time-walk.times[k])
		}
		terms[i] = walk
	}
	return terms, nil
}

func describeWalkPitfall(d *design.Design, part, term int) string {
	t := &d.Parts[part].Terms[term]
	if t.Factor == "" || d.HasGroupIntercepts(part, term) {
		return ""
	}
	return fmt.Sprintf("Each walk by %s sums to zero, so all its groups have one mean level; add (1 | %[1]s) to let those differ.", t.Factor)
}

func (w *randomWalk) countGroups() int { return max(1, len(w.design.Levels)) }
func (w *randomWalk) WeightCount() int { return w.order }
func (w *randomWalk) EffectCount() int { return countWalkEffects(w.design) }

func (w *randomWalk) ListScalars() []Scalar {
	span, groupSD := w.times[len(w.gaps)]-w.times[0], w.levelCovariance.getTypicalSD()
	scalars := w.listSDs(groupSD * math.Pow(span, float64(w.order)-0.5))
	if w.order == 2 {
		name := "sdtrend_" + design.JoinNames(w.name, "__", w.members[0].Prefix)
		targets := prior.NewClassTargets(slices.Compact([]string{"sdtrend", "sdtrend_" + w.name, name})...)
		for i := range len(targets) - 1 {
			targets[i].SpansResponses = w.members[0].Response != ""
		}
		scalars = append(scalars, Scalar{Name: name, Targets: targets, Bounds: transform.Positive, EffectScale: groupSD})
	}
	return scalars
}

func (w *randomWalk) DescribeEffects(int) Array {
	array := Array{Stem: design.JoinNames(w.name, "__", w.members[0].Prefix)}
	if w.design.Levels != nil {
		array.Dimensions = []Dimension{{w.design.Factor, w.design.Levels}}
	}
	array.Dimensions = append(array.Dimensions, Dimension{w.design.Inputs[0].Name, w.design.Inputs[0].Labels})
	return array
}

func (w *randomWalk) Basis() Basis           { return w }
func (w *randomWalk) IsFree(latent int) bool { return latent%len(w.times) < len(w.gaps) }

var differenceStencil = stencil{[]int{0, 1}, []float64{1, -1}}

func (w *randomWalk) GetStencil(int) (lags []int, weights []float64) {
	return differenceStencil.lags, differenceStencil.weights
}

func (w *randomWalk) Apply(values []float64) (shift float64) {
	for path := range slices.Chunk(values, len(w.times)) {
		path[len(w.gaps)] = 0
		for t := len(w.gaps); t > 0; t-- {
			path[t] -= path[t-1]
		}
	}
	return 0
}

func (w *randomWalk) ApplyTranspose(gradient []float64, _ float64) {
	for path := range slices.Chunk(gradient, len(w.times)) {
		for t := range w.gaps {
			path[t] -= path[t+1]
		}
	}
}

// walkRidges, by order, keep a long walk's precision positive definite. It is a fourth or sixth difference in the
// cumulative sums.
var walkRidges = [...]float64{1: 1e-11, 2: 1e-14}

// A contrast is a combination of one path's effects that is normal, and independent of the others.
type contrast struct {
	times       []int
	factors     []float64
	precision   float64 // for an sd of 1
	weightIndex int
}

func (w *randomWalk) listContrasts() (contrasts []contrast) {
	for t, gap := range w.gaps {
		if w.order == 1 {
			contrasts = append(contrasts, contrast{[]int{t, t + 1}, []float64{-1, 1}, 1 / gap, 0})
		} else if t > 0 {
			before := w.gaps[t-1]
			contrasts = append(contrasts, contrast{[]int{t - 1, t, t + 1}, []float64{1 / before, -1/before - 1/gap, 1 / gap}, 2 / (before + gap), 0})
		}
	}
	if w.order == 2 {
		contrasts = append(contrasts, contrast{[]int{0, len(w.gaps)}, []float64{-1, 1}, 1, 1})
	}
	return contrasts
}

func (w *randomWalk) VisitPrecisionBasis(visit func(row, column, weightIndex int, value float64)) {
	type entry struct {
		row, column, weightIndex int
		value                    float64
	}
	var entries []entry // the lower triangle for one path
	for _, c := range w.listContrasts() {
		var summands []summand
		for k, t := range c.times {
			summands = appendStencil(summands, w, t, c.factors[k])
		}
		visitOuterProduct(summands, walkRidges[w.order], func(row, column int, value float64) {
			entries = append(entries, entry{row, column, c.weightIndex, value * c.precision})
		})
	}
	w.levelCovariance.visitPrecision(w.countGroups(), func(group, otherGroup int, value float64) {
		for _, e := range entries {
			if otherGroup <= group || e.column < e.row {
				visit(group*len(w.times)+e.row, otherGroup*len(w.times)+e.column, e.weightIndex, value*e.value)
			}
		}
	})
}

type walkPrior struct {
	Binding
	*randomWalk
	contrasts []contrast
	product   []float64 // of the groups' precision and the effects
}

func (w *randomWalk) NewPrior(binding Binding) Prior {
	p := &walkPrior{Binding: binding, randomWalk: w}
	if w.order == 2 {
		p.contrasts = w.listContrasts()
	}
	if w.levelCovariance != nil {
		p.product = make([]float64, w.EffectCount())
	}
	return p
}

// countContrasts counts those of all groups that have one weight.
func (p *walkPrior) countContrasts(weightIndex int) float64 {
	if weightIndex == 1 {
		return float64(p.countGroups())
	}
	return float64(p.countGroups() * (len(p.times) - p.order))
}

func (p *walkPrior) ComputeWeights() (logDensity float64) {
	for k, sd := range p.Scalars {
		p.Weights[k] = 1 / (sd.Value * sd.Value)
		logDensity -= p.countContrasts(k) * math.Log(sd.Value)
	}
	return logDensity
}

func (p *walkPrior) AddQuadraticForm() (logDensity float64) {
	var squares [2]float64
	products, precision := p.levelCovariance.multiplyPrecision(p.product, p.Effects[0]), p.Weights[0]
	for first := 0; first < len(products); first += len(p.times) {
		path, product, score := p.Effects[0][first:], products[first:], p.EffectScores[0][first:]
		if p.order == 1 { // without the indirection of contrasts
			for t, gap := range p.gaps {
				rate := (product[t+1] - product[t]) / gap
				squares[0] += (path[t+1] - path[t]) * rate
				score[t] += precision * rate
				score[t+1] -= precision * rate
			}
		}
		for i := range p.contrasts {
			c, value, rate := &p.contrasts[i], 0.0, 0.0
			for k, t := range c.times {
				value, rate = value+c.factors[k]*path[t], rate+c.precision*c.factors[k]*product[t]
			}
			squares[c.weightIndex] += value * rate
			for k, t := range c.times {
				score[t] -= p.Weights[c.weightIndex] * rate * c.factors[k]
			}
		}
	}
	for k, weight := range p.Weights {
		p.WeightAdjoints[k] -= squares[k] / 2
		logDensity -= weight * squares[k] / 2
	}
	return logDensity
}

func (p *walkPrior) Backpropagate() {
	for k, sd := range p.Scalars {
		p.ScalarAdjoints[k] -= (p.countContrasts(k) + 2*p.WeightAdjoints[k]*p.Weights[k]) / sd.Value
	}
}

func (p *walkPrior) WriteVector([]float64) {}
