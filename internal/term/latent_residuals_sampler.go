package term

import (
	"slices"
	"sync"

	"gpusample/internal/design"
	"gpusample/internal/serial"
	"gpusample/internal/stream"
	"gpusample/internal/transform"
)

// A latentResidualSampler draws a new occasion given the earlier ones of its series, fitted or new, of which it is the
// next step. Where the process has no order, it is also given the later fitted ones.
type latentResidualSampler struct {
	SamplerContext
	process        serial.Process
	fitted, merged []design.Occasion
	sds            []float64
	parameters     [][]float64 // per draw
	workspaces     sync.Pool
}

type latentResidualWorkspace struct {
	serial.Latent
	z []float64
}

func (t *latentResiduals) NewConditionalSampler(context SamplerContext) ConditionalSampler {
	_, merged := mergeOccasions(t.occasions, context.Rows)
	s := &latentResidualSampler{
		SamplerContext: context, process: t.process, fitted: t.occasions, merged: merged,
		sds: context.GetDraws(0), parameters: make([][]float64, context.DrawCount),
	}
	s.workspaces.New = func() any { return &latentResidualWorkspace{Latent: serial.NewLatent(t.process)} }
	for k := range t.process.CountParameters() {
		for draw, value := range context.GetDraws(1 + k) {
			s.parameters[draw] = append(s.parameters[draw], value)
		}
	}
	if t.process.Kind == serial.Unstructured {
		correlation := transform.NewCorrelation(t.process.TimeCount)
		for _, values := range s.parameters {
			correlation.UnconstrainCorrelations(values)
		}
	}
	return s
}

func (s *latentResidualSampler) VisitFittedEffects(visit func(offset, effect int)) {
	for effect, occasion := range s.fitted {
		offset, _ := slices.BinarySearchFunc(s.merged, occasion, compareOccasions)
		visit(offset, effect)
	}
}

// listConditions returns the offsets of the occasions that the one at offset is drawn given.
func (s *latentResidualSampler) listConditions(offset int) (offsets []int) {
	isMarkov := s.process.Kind == serial.StationaryARMA && s.process.MAOrder == 0
	for i := offset; !startsSeries(s.merged, i) && (!isMarkov || i == offset); i-- {
		offsets = append(offsets, i-1)
	}
	slices.Reverse(offsets)
	if s.process.AROrder+s.process.MAOrder > 0 {
		return offsets
	}
	for i := offset + 1; i < len(s.merged) && !startsSeries(s.merged, i); i++ {
		if _, isFitted := slices.BinarySearchFunc(s.fitted, s.merged[i], compareOccasions); isFitted {
			offsets = append(offsets, i)
		}
	}
	return offsets
}

func (s *latentResidualSampler) PlanStep(offset int) Step {
	var inputs []int
	var times []float64
	for _, condition := range s.listConditions(offset) {
		inputs, times = append(inputs, s.FirstIndices[0]+condition), append(times, s.merged[condition].Time)
	}
	occasion := s.merged[offset]
	times = append(times, occasion.Time)
	key := s.Key.Combine(s.LevelKeys[occasion.Level]).CombineNumber(occasion.Time)
	return Step{Inputs: inputs, Simulate: func(coefficients []float64, generator *stream.Generator, draw int) {
		w, _ := s.workspaces.Get().(*latentResidualWorkspace)
		defer s.workspaces.Put(w)
		w.z = w.z[:0]
		for _, input := range inputs {
			w.z = append(w.z, coefficients[input]/s.sds[draw])
		}
		w.z = append(w.z, generator.Start(key, draw).NormFloat64())
		coefficients[s.FirstIndices[0]+offset] = s.sds[draw] * w.DrawLast(s.parameters[draw], times, w.z)
	}}
}
