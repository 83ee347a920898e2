package whiten

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"gpusample/internal/sparse"
	"gpusample/internal/vec"
)

// A frozenFactor is what a component with a frozen factor has besides the system of its pivots.
type frozenFactor struct {
	*sparse.Frozen
	*scaling
	tangentInputs []tangentInput
}

type frozenState struct {
	*sparse.FrozenState
	*scalingState
}

// A frozenProblem is a component's matrices at the expansion point.
type frozenProblem struct {
	*component
	expansion  *ExpansionPoint
	matrix     *sparse.Matrix // the information, and the linearized terms
	linearized []linearizedTerm
	prior      []float64 // as a system of the pivots
}

func (p *Plan) fitFrozenComponent(f *structure, expansion *ExpansionPoint, m *Map) *component {
	c, origin := p.newComponent(f, expansion)
	var entries []sparse.Entry
	linear, diagonal, builder := make([]float64, f.owned), make([]float64, f.owned), p.newScalingBuilder(f)
	p.visitLatentInformation(f, expansion, origin, func(i, j, class int, value float64) {
		if value *= m.expansionScales[class]; j == scoreColumn {
			linear[i] += value
			return
		}
		if entries = append(entries, sparse.Entry{Row: int32(i), Column: int32(j), Value: value}); i == j {
			if diagonal[i] += value; c.late && value > 0 {
				builder.addDispersion(i, m.scales+class, value)
			}
		}
	})
	p.setPopulationPriors(c, expansion, diagonal)
	p.addPriorTerms(c, inputTerms{})
	problem := frozenProblem{component: c, expansion: expansion, matrix: f.elimination.NewMatrix(entries, linear), prior: slices.Clone(c.fixed)}
	for i := range c.terms {
		c.terms[i].addTo(problem.prior, expansion.Weights[c.terms[i].input])
	}
	p.addLinearizedTerms(&problem)
	factorization, pivotTerms := problem.matrix.Factorize(problem.prior), c.terms
	information, prior := slices.Clone(factorization.Information), slices.Clone(problem.prior)
	tangents, weights, tangentInputs := p.computeTangents(problem, factorization, information, prior)
	inflation, growths := p.computeInflation(f, information, prior)
	c.frozen = &frozenFactor{Frozen: factorization.Freeze(inflation, tangents, weights), tangentInputs: tangentInputs}
	if p.TracksVariances {
		p.measureSensitivities(problem, pivotTerms, factorization.Information, information, growths, builder)
	}
	c.frozen.scaling = builder.build(information)
	vec.Add(c.fixed, c.fixed, c.frozen.constantInformation)
	return c
}

// minVarianceInformation is twice the Fisher information about a log variance at which the data bound it from above.
const minVarianceInformation = 9

// computeInflation finds how far the data allow the prior variance of each design column to grow, which is far
// where an sd is near 0. It also returns the factor by which that raises each variable's conditional variance.
func (p *Plan) computeInflation(f *structure, information, prior []float64) (inflation []float64, growths map[int]float64) {
	defer p.numberVariables(f)()
	inflation, growths = slices.Repeat([]float64{1}, f.owned), map[int]float64{}
	for _, c := range f.own {
		column := &p.Columns[c]
		for growth, sum := 2.0, 0.0; p.grouped[c] && sum < min(minVarianceInformation, float64(column.Levels)/2) && growth < 1e6; growth *= 2 {
			sum, growths[c] = 0, growth
			for _, v := range p.variable[column.First:][:column.Levels] {
				if v >= 0 {
					precision := information[v] + prior[v]/growth
					inflation[v], sum = (information[v]+prior[v])/precision, sum+information[v]*information[v]/(precision*precision)
				}
			}
		}
	}
	return inflation, growths
}

// maxSensitivityGrowth keeps a secant within the range of a variance's posterior.
const maxSensitivityGrowth = 4

// maxConcurrentFactorizations bounds their memory.
const maxConcurrentFactorizations = 4

// linearizedGrowth measures a derivative, to match the tangents.
const linearizedGrowth = 1.1

// measureSensitivities refactorises with each term's variance raised, and records how the information of the
// later pivots falls. It leaves out terms with several weights, unless they are linearized and each is a precision.
// pivots is information plus the linearized terms.
func (p *Plan) measureSensitivities(problem frozenProblem, pivotTerms []inputTerm, pivots, information []float64, growths map[int]float64, builder *scalingBuilder) {
	var inputs []int
	var inputGrowths []float64
	for _, b := range problem.blocks {
		block, growth := &p.Blocks[b], min(growths[p.Blocks[b].Columns[0]], maxSensitivityGrowth)
		if slices.Contains(p.linearizedBlocks, b) && len(block.Columns) == 1 {
			growth = linearizedGrowth
		} else if block.Precision.WeightCount() > 1 {
			continue
		}
		for input := p.firstWeights[b]; input < p.firstWeights[b+1]; input++ {
			inputs, inputGrowths = append(inputs, input), append(inputGrowths, growth)
		}
	}
	changed := make([][]float64, len(inputs))
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxConcurrentFactorizations))
	for i, input := range inputs {
		group.Go(func() error {
			matrix, prior, weight := problem.matrix, slices.Clone(problem.prior), problem.expansion.Weights[input]
			if k := slices.IndexFunc(pivotTerms, func(t inputTerm) bool { return t.input == input }); k >= 0 {
				pivotTerms[k].addTo(prior, weight/inputGrowths[i]-weight)
			}
			var hasTangent []bool
			if k := slices.IndexFunc(problem.linearized, func(t linearizedTerm) bool { return t.input == input }); k >= 0 {
				matrix, hasTangent = matrix.Plus(problem.linearized[k].matrix, weight/inputGrowths[i]-weight), problem.linearized[k].isSelected
			}
			changed[i] = matrix.Factorize(prior).Information
			for v := range problem.owned {
				if changed[i][v] += information[v] - pivots[v]; hasTangent != nil && hasTangent[v] {
					changed[i][v] = information[v]
				}
			}
			return nil
		})
	}
	_ = group.Wait()
	for i, input := range inputs {
		builder.addVariance(input, problem.expansion.Weights[input], inputGrowths[i], information, changed[i])
	}
}
