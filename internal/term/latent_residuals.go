package term

import (
	"cmp"
	"slices"

	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/prior"
	"gpusample/internal/serial"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

var latentResidualKind = kind{
	name: formula.LatentResidualKind, buildDesign: buildLatentResidualDesign, groupMembers: groupLatentResidualMembers,
	countVariables: func(t *design.Term) int { return len(t.Occasions) + len(t.TimeLabels)*(len(t.TimeLabels)-1)/2 },
}

// latentResiduals have an effect for each fitted row, series after series in order of time, and then any further latent
// values of their structure. Each series is sderr times a serial.Latent.
type latentResiduals struct {
	residualStructure
	members   []Member
	process   serial.Process
	occasions []design.Occasion
}

// A residualStructure is the part of a Term that depends on the process. Its Basis is nil or an additiveBasis.
type residualStructure interface {
	EffectCount() int
	Basis() Basis
	WeightCount() int
	VisitPrecisionBasis(visit func(row, column, weightIndex int, value float64))
	newWeightMap(binding Binding) weightMap
}

// A weightMap is a Prior without the quadratic form.
type weightMap interface {
	ComputeWeights() float64
	Backpropagate()
	WriteVector(values []float64)
}

func newLatentResiduals(t *design.Term) *latentResiduals {
	r := &latentResiduals{process: NewProcess(*t.Process, len(t.TimeLabels)), occasions: t.Occasions}
	if r.process.Kind == serial.Unstructured {
		r.residualStructure = newUnstructuredResiduals(r.process.TimeCount, r.occasions)
	} else {
		r.residualStructure = newResidualComponents(r.process, r.occasions)
	}
	return r
}

// laggedResiduals are those of ar(cov = FALSE), whose variables are the innovations, as in brms.
type laggedResiduals struct{ *latentResiduals }

func compareOccasions(a, b design.Occasion) int {
	return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(a.Time, b.Time))
}

// mergeOccasions returns the occasion of each row, and those and the fitted ones in order.
func mergeOccasions(fitted []design.Occasion, rows *design.TermRows) (ofRow, merged []design.Occasion) {
	for row, time := range rows.Inputs[0] {
		if ofRow = append(ofRow, design.Occasion{Time: time}); rows.Level != nil {
			ofRow[row].Level = rows.Level[row]
		}
	}
	merged = slices.Concat(fitted, ofRow)
	slices.SortFunc(merged, compareOccasions)
	return ofRow, slices.Compact(merged)
}

// startsSeries reports whether an occasion is the first of its series.
func startsSeries(occasions []design.Occasion, index int) bool {
	return index == 0 || occasions[index].Level != occasions[index-1].Level
}

func buildLatentResidualDesign(t *design.Term, rows *design.TermRows) []likelihood.Indexed {
	if rows.Inputs == nil {
		return make([]likelihood.Indexed, 1)
	}
	ofRow, merged := mergeOccasions(t.Occasions, rows)
	block := likelihood.Indexed{Levels: len(merged) + newLatentResiduals(t).EffectCount() - len(t.Occasions)}
	for _, occasion := range ofRow {
		index, _ := slices.BinarySearchFunc(merged, occasion, compareOccasions)
		block.Level = append(block.Level, int32(index))
	}
	return []likelihood.Indexed{block}
}

func groupLatentResidualMembers(members []Member) (terms []Term, err error) {
	for i, member := range members {
		t := newLatentResiduals(member.Design)
		if t.members = members[i : i+1]; t.process.Kind == serial.ConditionalARMA {
			terms = append(terms, laggedResiduals{t})
		} else {
			terms = append(terms, t)
		}
	}
	return terms, nil
}

func (t *latentResiduals) Kind() string              { return formula.LatentResidualKind }
func (t *latentResiduals) Name() string              { return t.qualifyName("err") }
func (t *latentResiduals) Members() []Member         { return t.members }
func (t *latentResiduals) GetMarginalWeight(int) int { return -1 }

func (t *latentResiduals) qualifyName(class string) string {
	return design.JoinNames(class, "_", t.members[0].Response)
}

func (t *latentResiduals) DescribeEffects(int) Array {
	return NewNumberedVector(t.Name(), len(t.occasions))
}

func (t *latentResiduals) ListScalars() []Scalar {
	sd := t.qualifyName("sderr")
	return append([]Scalar{{Name: sd, Targets: prior.NewResponseTargets("sderr", sd), Bounds: transform.Positive, EffectScale: 1}},
		ListProcessScalars(t.process, t.members[0].Response, true)...)
}

func (t *latentResiduals) DescribeVector() Vector {
	return DescribeTimeCorrelations(t.members[0].Design.TimeLabels, t.members[0].Response)
}

func (t laggedResiduals) StandardizeEffects(scalars, values []float64) {
	for i := range values {
		if !startsSeries(t.occasions, i) {
			values[i] -= scalars[1] * values[i-1]
		}
	}
}

func (t laggedResiduals) RestoreEffects(scalars, values []float64) {
	for i := range slices.Backward(values) {
		if !startsSeries(t.occasions, i) {
			values[i] += scalars[1] * values[i-1]
		}
	}
}

type precisionEntry struct {
	row, column, weightIndex int
	value                    float64 // halved on the diagonal
}

type latentResidualPrior struct {
	weightMap
	Binding
	basis                 additiveBasis
	entries               []precisionEntry
	latents, latentScores []float64
}

func (t *latentResiduals) NewPrior(binding Binding) Prior {
	p := &latentResidualPrior{weightMap: t.newWeightMap(binding), Binding: binding}
	if binding.Effects == nil {
		return p
	}
	p.basis, _ = t.Basis().(additiveBasis)
	p.latents, p.latentScores = make([]float64, t.EffectCount()), make([]float64, t.EffectCount())
	t.VisitPrecisionBasis(func(row, column, weightIndex int, value float64) {
		if row == column {
			value /= 2
		}
		p.entries = append(p.entries, precisionEntry{row, column, weightIndex, value})
	})
	return p
}

func (p *latentResidualPrior) AddQuadraticForm() (logDensity float64) {
	x, scores := p.latents, p.latentScores
	copy(x, p.Effects[0])
	p.basis.applyInverse(x)
	clear(scores)
	for _, e := range p.entries {
		entry, adjoint := e.value*p.Weights[e.weightIndex], -e.value*x[e.row]*x[e.column]
		scores[e.row] -= entry * x[e.column]
		scores[e.column] -= entry * x[e.row]
		p.WeightAdjoints[e.weightIndex] += adjoint
		logDensity += adjoint * p.Weights[e.weightIndex]
	}
	p.basis.applyInverseTranspose(scores)
	vec.Add(p.EffectScores[0], p.EffectScores[0], scores)
	return logDensity
}
