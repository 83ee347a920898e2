package whiten

import (
	"maps"
	"slices"

	"gpusample/internal/vec"
)

// ridge, relative to the diagonal, keeps collinear columns from breaking a factorisation.
const ridge = 1e-13

// A Map is a Plan fitted at an expansion point. It does not change, so chains can share it.
type Map struct {
	Dim          int // the length of z
	components   []*component
	dispersion   *dispersion
	expansion    []float64 // coefficients
	scales       int       // where the dispersion's scales start in the inputs
	firstWeights []int
	inputs       int
	// At the expansion point: the Residual's weights, which precede the scales in the inputs, and the scales.
	residualWeights, expansionScales []float64
}

// A component maps a range of z to its indices. Its system is linear in the inputs.
type component struct {
	*structure
	first     int   // in z
	late      bool  // it is mapped once the dispersion is known
	runs      []run // of the own variables
	centres   []centre
	fixed     []float64 // the system without its terms; already factorised if there are none
	logDet    float64   // of the map, if there are no terms
	terms     []inputTerm
	couplings []priorEntry // with the early stage, which enter the linear term
	auxiliary *auxiliary
	frozen    *frozenFactor
}

// A centre is the expansion point of a population coefficient. Its variable is a deviation from that, which keeps
// the digits of a large intercept. Effects have none, since their prior is centred at 0.
type centre struct {
	variable int
	value    float64
}

// A run is a range of variables whose indices are consecutive too.
type run struct{ variable, index, length int32 }

func findRuns(indices []int32) []run {
	var runs []run
	for i, index := range indices {
		if i > 0 && index == indices[i-1]+1 {
			runs[len(runs)-1].length++
		} else {
			runs = append(runs, run{int32(i), index, 1})
		}
	}
	return runs
}

// move is copy, without its cost for a single value.
func move(dst, src []float64, length int32) {
	if length == 1 {
		dst[0] = src[0]
	} else {
		copy(dst[:length], src)
	}
}

// An inputTerm adds an input times value to the entries at; or if that is nil, to those from first on.
type inputTerm struct {
	input, first int
	at           []int32
	value        []float64
}

// Fit makes the map for an expansion point.
func (p *Plan) Fit(expansion *ExpansionPoint) *Map {
	m := &Map{dispersion: p.dispersion, expansion: slices.Clone(expansion.Coef), firstWeights: p.firstWeights, scales: p.firstWeights[len(p.Blocks)]}
	if p.Residual != nil {
		m.residualWeights = slices.Clone(expansion.Weights[m.scales:])
		m.scales += p.Residual.WeightCount
	}
	m.inputs, m.expansionScales = m.scales, m.computeExpansionScales()
	if p.dispersion != nil {
		m.inputs += p.dispersion.countScales()
	}
	structures := slices.Concat(p.population, p.groupComponents)
	p.measureAtExpansion(listDistinctProducts(structures), expansion)
	for _, f := range structures {
		fit := p.fitComponent
		if f.elimination != nil {
			fit = p.fitFrozenComponent
		}
		c := fit(f, expansion, m)
		c.first, m.Dim = m.Dim, m.Dim+len(f.indices)
		m.components = append(m.components, c)
	}
	return m
}

func listDistinctProducts(structures []*structure) []*product {
	var products []*product
	seen := map[*product]bool{}
	for _, f := range structures {
		for _, pr := range f.products {
			if !seen[pr] {
				seen[pr], products = true, append(products, pr)
			}
		}
	}
	return products
}

// ListGlobalCoordinates lists the coordinates of z that belong to no term with many levels.
func (m *Map) ListGlobalCoordinates() []int {
	var coordinates []int
	for _, c := range m.components {
		for _, i := range c.globals {
			coordinates = append(coordinates, c.first+i)
		}
	}
	return coordinates
}

// EstimateCost is the approximate time of the factorisations and frozen couplings in one gradient, in nanoseconds.
func (m *Map) EstimateCost() (cost float64) {
	for _, c := range m.components {
		if !c.isConstant() {
			cost += updateCost * float64(c.pattern.Updates)
		}
		if c.frozen != nil {
			cost += frozenEntryCost * float64(c.frozen.EntryCount)
		}
	}
	return cost
}

// isConstant reports whether the component's system is factorised once and for all.
func (c *component) isConstant() bool { return len(c.terms) == 0 && c.frozen == nil }

// newComponent also returns each variable's value at the expansion point.
func (p *Plan) newComponent(f *structure, expansion *ExpansionPoint) (c *component, origin []float64) {
	c = &component{structure: f, runs: findRuns(f.indices[:f.owned]), late: p.followsDispersion(f.own[0]), fixed: make([]float64, f.pattern.Len())}
	origin = make([]float64, len(f.indices))
	for i, index := range f.indices[:f.owned] {
		if p.isEffect[index] {
			origin[i] = expansion.Latent[index]
		} else {
			c.centres = append(c.centres, centre{i, expansion.Latent[index]})
		}
	}
	return c, origin
}

// visitLatentInformation is visitInformation in latent units, with the terms of the linear term h in place of the score's.
func (p *Plan) visitLatentInformation(f *structure, expansion *ExpansionPoint, origin []float64, visit func(i, j, class int, value float64)) {
	p.visitInformation(f, func(i, j, class int, value float64) {
		value *= expansion.Derivative[f.indices[i]]
		if j == scoreColumn {
			visit(i, scoreColumn, class, value)
			return
		}
		value *= expansion.Derivative[f.indices[j]]
		visit(i, scoreColumn, class, value*origin[j])
		if i == j {
			value *= 1 + ridge
		} else {
			visit(j, scoreColumn, class, value*origin[i])
		}
		visit(i, j, class, value)
	})
}

// setPopulationPriors writes the priors of the variables that are no effects to the fixed system.
func (p *Plan) setPopulationPriors(c *component, expansion *ExpansionPoint, informationDiagonal []float64) {
	for i, index := range c.indices {
		if p.isEffect[index] {
			continue
		}
		c.fixed[i], c.fixed[c.pattern.Vector()+i] = expansion.PriorCurvature[index], expansion.PriorGradient[index]
		if !(c.fixed[i]+informationDiagonal[i] > 0) { // flat here in prior and likelihood alike
			c.fixed[i] = 1
		}
	}
}

// addPriorTerms appends terms, and those of the effects' prior precision, to the component's.
func (p *Plan) addPriorTerms(c *component, terms inputTerms) {
	p.visitPriorEntries(c.structure, func(e priorEntry, isCoupling bool) {
		if isCoupling {
			c.couplings = append(c.couplings, e)
		} else if !p.isLinearized[c.indices[e.i]] {
			terms.add(e.input, c.pattern.At(e.i, e.j), e.value)
		}
	})
	p.addLinearTerms(c, terms)
	for _, input := range slices.Sorted(maps.Keys(terms)) {
		c.terms = append(c.terms, terms[input].compact())
	}
}

// addLinearTerms adds the vector h of each block that is a LinearTerm.
func (p *Plan) addLinearTerms(c *component, terms inputTerms) {
	defer p.numberVariables(c.structure)()
	for _, b := range c.blocks {
		if linear, isLinear := p.Blocks[b].Precision.(LinearTerm); isLinear {
			levels := p.countBlockLevels(b)
			linear.VisitLinearBasis(func(row, weightIndex int, value float64) {
				variable := p.variable[p.Columns[p.Blocks[b].Columns[row/levels]].First+row%levels]
				terms.add(p.firstWeights[b]+weightIndex, c.pattern.Vector()+int(variable), value)
			})
		}
	}
}

// GetExpansion returns the coefficients at the expansion point.
func (m *Map) GetExpansion() []float64 { return m.expansion }

func (p *Plan) fitComponent(f *structure, expansion *ExpansionPoint, m *Map) *component {
	n, scales := len(f.indices), m.scales
	c, atExpansion := p.newComponent(f, expansion)
	follows := c.late && (f.blocks != nil || f.pattern.Updates <= max(freeUpdates, 4*n))
	uniformScale := -1
	if follows {
		uniformScale = p.findUniformScale(f)
	}
	uniform := uniformScale >= 0
	terms := inputTerms{}
	information := make([]float64, len(c.fixed)) // with the dispersion at the expansion point
	p.visitLatentInformation(f, expansion, atExpansion, func(i, j, class int, value float64) {
		at := f.pattern.Vector() + i
		if j != scoreColumn {
			at = f.pattern.At(i, j)
		}
		if information[at] += value * m.expansionScales[class]; follows && !uniform {
			terms.add(scales+class, at, value)
		}
	})
	p.setPopulationPriors(c, expansion, information)
	if f.owned < n {
		c.auxiliary = p.newAuxiliary(f, information, c.fixed, atExpansion)
	}
	switch {
	case !follows:
		vec.Add(c.fixed, c.fixed, information)
	case uniform && c.auxiliary != nil:
		// Scaling the auxiliary's prior too keeps the auxiliary residual independent of the effects at any dispersion.
		vec.Add(information, information, c.fixed)
		clear(c.fixed)
		c.auxiliary.input = scales + uniformScale
		fallthrough
	case uniform:
		c.terms = append(c.terms, inputTerm{input: scales + uniformScale, value: information})
	}
	if p.addPriorTerms(c, terms); c.isConstant() {
		f.pattern.Factor(c.fixed)
		c.logDet = sumLogs(c.fixed[:n], make([]float64, n))
	}
	return c
}

type inputTerms map[int]*inputTerm

func (s inputTerms) add(input, at int, value float64) {
	if value == 0 {
		return
	}
	t := s[input]
	if t == nil {
		t = &inputTerm{input: input}
		s[input] = t
	}
	t.append(at, value)
}

// compact sums the values that go to one entry.
func (t *inputTerm) compact() inputTerm {
	order := make([]int64, len(t.at))
	for k, at := range t.at {
		order[k] = int64(at)<<32 | int64(k)
	}
	slices.Sort(order)
	merged := inputTerm{input: t.input}
	for _, key := range order {
		at, value := int32(key>>32), t.value[int32(key)]
		if last := len(merged.at) - 1; last >= 0 && merged.at[last] == at {
			merged.value[last] += value
		} else {
			merged.at, merged.value = append(merged.at, at), append(merged.value, value)
		}
	}
	if first := int(merged.at[0]); len(merged.at) >= 8 && int(merged.at[len(merged.at)-1])-first == len(merged.at)-1 {
		merged.first, merged.at = first, nil
	}
	return merged
}

func sumLogs(x, scratch []float64) float64 {
	quarter := len(x) / 4 // four factors cannot overflow, and save three logs
	scratch = scratch[:len(x)-3*quarter]
	copy(scratch, x[3*quarter:])
	for k := range 3 {
		vec.Mul(scratch[:quarter], scratch, x[k*quarter:])
	}
	vec.Log(scratch, scratch)
	return vec.Sum(scratch)
}
