package predict

import (
	"math"
	"slices"
	"sort"

	"gpusample/internal/model"
	"gpusample/internal/stream"
	"gpusample/internal/term"
	"gpusample/internal/transform"
	"gpusample/likelihood"
)

// sources say where the value of each coefficient comes from. One without a source, such as a reference
// level's, stays 0.
type sources struct {
	draws       *drawCache
	variable    []int32           // per coefficient, or -1
	derived     map[int][]float64 // the draws of coefficients that are functions of variables
	simulated   []simulatedBlock  // ascending
	zeros, ones []float64         // series
}

// A simulatedBlock is the coefficients of one member of a term. Those without a variable are simulated.
type simulatedBlock struct {
	first, end int
	sampler    term.ConditionalSampler
}

func newSources(e *engine) *sources {
	s := &sources{draws: e.draws, variable: slices.Repeat([]int32{-1}, e.layout.Size), derived: map[int][]float64{}}
	s.zeros, s.ones = make([]float64, e.draws.count), slices.Repeat([]float64{1}, e.draws.count)
	for p, predictor := range e.Predictors {
		indices, variables := e.layout.Coefficients[p], predictor.Variables
		switch {
		case e.HasProbabilities():
			logOdds := slices.Clone(s.draws.series(p + 1))
			for draw, reference := range s.draws.series(0) {
				logOdds[draw] = math.Log(logOdds[draw]) - math.Log(reference)
			}
			s.derived[indices.Intercept] = logOdds
		case predictor.FixedValue != nil:
			s.derived[indices.Intercept] = slices.Repeat([]float64{*predictor.FixedValue}, e.draws.count)
		case predictor.IsScalar():
			values := slices.Clone(s.draws.series(variables.Intercept))
			for draw, x := range values {
				values[draw] = predictor.Parameter.Link.Apply(x)
			}
			s.derived[indices.Intercept] = values
		case variables.Intercept >= 0:
			s.variable[indices.Intercept] = int32(variables.Intercept)
		}
		for column, variable := range variables.Columns {
			s.variable[indices.Columns[column]] = int32(variable)
		}
	}
	for _, response := range e.Responses {
		for group, thresholds := range response.Thresholds {
			for k, variable := range thresholds.Variables {
				s.variable[e.layout.GetThresholdCoefficient(&response, group, k)] = int32(variable)
			}
		}
	}
	s.addResidualCorrelations(e)
	predictors := likelihood.LayOut(e.layout.Designs)
	for _, t := range e.Terms {
		if e.layout.GetFirstEffect(t.Members()[0]) >= 0 { // otherwise the frame was coded without groups
			s.addTerm(e, t, predictors)
		}
	}
	s.addFactors(e)
	slices.SortFunc(s.simulated, func(a, b simulatedBlock) int { return a.first - b.first })
	return s
}

// addResidualCorrelations derives the predictors of the residual correlations from their variables.
func (s *sources) addResidualCorrelations(e *engine) {
	rescor := e.ResidualCorrelation
	if rescor == nil {
		return
	}
	series := make([][]float64, rescor.Count)
	for k := range series {
		series[k] = slices.Clone(s.draws.series(rescor.FirstVariable + k))
		s.derived[e.layout.Coefficients[rescor.FirstPredictor+k].Intercept] = series[k]
	}
	correlation, values := transform.NewCorrelation(len(e.Responses)), make([]float64, rescor.Count)
	for draw := range s.draws.count {
		for k := range series {
			values[k] = series[k][draw]
		}
		correlation.UnconstrainCorrelations(values)
		for k := range series {
			series[k][draw] = values[k]
		}
	}
}

func (s *sources) addTerm(e *engine, t model.Term, predictors []likelihood.Predictor) {
	head, name := t.Members()[0], t.Name()
	if t.HyperVariables != nil {
		name = e.Names[t.HyperVariables[0]]
	}
	context := term.SamplerContext{
		Rows: &e.GetPartRows(head.Predictor, e.frame).Terms[head.Term], DrawCount: s.draws.count,
		GetDraws: func(hyperparameter int) []float64 { return s.draws.series(t.HyperVariables[hyperparameter]) },
		Key:      stream.HashLabels(name), LevelKeys: e.computeLevelKeys(head.Design),
	}
	for _, member := range t.Members() {
		context.FirstIndices = append(context.FirstIndices, e.layout.GetFirstEffect(member))
		context.MemberRows = append(context.MemberRows, &e.GetPartRows(member.Predictor, e.frame).Terms[member.Term])
	}
	sampler := t.NewConditionalSampler(context)
	for k, member := range t.Members() {
		first, firstVariable := context.FirstIndices[k], e.Predictors[member.Predictor].Variables.GetFirstEffect(member)
		sampler.VisitFittedEffects(func(offset, effect int) { s.variable[first+offset] = int32(firstVariable + effect) })
		s.restoreEffects(t, first, firstVariable)
		count := t.EffectCount()
		if predictor := &predictors[member.Predictor]; !predictor.IsDense(first) {
			count = predictor.FindIndexed(first).Levels
		}
		s.simulated = append(s.simulated, simulatedBlock{first, first + count, sampler})
	}
}

// restoreEffects derives the fitted coefficients of a term.Standardized from its variables.
func (s *sources) restoreEffects(t model.Term, first, firstVariable int) {
	if _, isStandardized := t.Term.(term.Standardized); isStandardized {
		for effect, series := range t.ComputeEffectDraws(firstVariable, s.draws.series) {
			s.variable[first+effect], s.derived[first+effect] = -1, series
		}
	}
}

// findSeries returns the draws of a coefficient, or nil if they must be simulated. The index after the last
// coefficient's is that of the constant 1.
func (s *sources) findSeries(index int) []float64 {
	switch {
	case index == len(s.variable):
		return s.ones
	case s.variable[index] >= 0:
		return s.draws.series(int(s.variable[index]))
	case s.derived[index] != nil:
		return s.derived[index]
	case s.findSimulatedBlock(index) == nil:
		return s.zeros
	}
	return nil
}

func (s *sources) findSimulatedBlock(index int) *simulatedBlock {
	i := sort.Search(len(s.simulated), func(i int) bool { return index < s.simulated[i].end })
	if i == len(s.simulated) || index < s.simulated[i].first {
		return nil
	}
	return &s.simulated[i]
}

// A coefficientPlan makes the coefficients that some rows use, and no others.
type coefficientPlan struct {
	*sources
	isPlanned []uint64 // a bit per coefficient
	copies    []copiedCoefficient
	steps     []term.Step // each after those that it reads from
}

type copiedCoefficient struct {
	index  int
	series []float64
}

func (s *sources) planCoefficients(designs []likelihood.Design) *coefficientPlan {
	p := &coefficientPlan{sources: s, isPlanned: make([]uint64, ceilDiv(len(s.variable), 64))}
	visitUsedCoefficients(likelihood.LayOut(designs), p.require)
	return p
}

// visitUsedCoefficients visits the index of each coefficient that some row uses, possibly several times.
func visitUsedCoefficients(predictors []likelihood.Predictor, visit func(index int)) {
	for _, predictor := range predictors {
		for index := predictor.First; index < predictor.FirstDense+len(predictor.Dense); index++ {
			visit(index)
		}
		for k, block := range predictor.Indexed {
			for _, level := range block.Level {
				visit(predictor.FirstLevels[k] + int(level))
			}
		}
	}
}

// mark records that a coefficient is planned, and reports whether it was already.
func (p *coefficientPlan) mark(index int) bool {
	word, bit := &p.isPlanned[index/64], uint64(1)<<(index%64)
	wasPlanned := *word&bit != 0
	*word |= bit
	return wasPlanned
}

func (p *coefficientPlan) require(index int) {
	if p.mark(index) {
		return
	}
	if series := p.findSeries(index); series != nil {
		p.copies = append(p.copies, copiedCoefficient{index, series})
		return
	}
	block := p.findSimulatedBlock(index)
	step := block.sampler.PlanStep(index - block.first)
	for _, output := range step.Outputs {
		p.mark(output)
	}
	for _, input := range step.Inputs {
		p.require(input)
	}
	p.steps = append(p.steps, step)
}

func (p *coefficientPlan) fill(coef []float64, generator *stream.Generator, draw int) {
	for i := range p.copies {
		c := &p.copies[i]
		coef[c.index] = c.series[draw]
	}
	for i := range p.steps {
		p.steps[i].Simulate(coef, generator, draw)
	}
}
