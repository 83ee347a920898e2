package term

import (
	"math"

	"gpusample/internal/stream"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
)

// A latentSampler draws the true values of an unseen level given its measurements, and not its response.
type latentSampler struct {
	iidSampler
	hasPopulation bool
	hyperDraws    [][]float64
	unseenKeys    []stream.Key
	rowOfUnseen   []int // per unseen level: a row that has it
}

func (t *latent) NewConditionalSampler(context SamplerContext) ConditionalSampler {
	s := &latentSampler{hasPopulation: t.countMeans() > 0, rowOfUnseen: make([]int, context.Rows.Unseen)}
	s.SamplerContext, s.fittedCount = context, len(t.levels)
	for row, level := range context.Rows.Level {
		if int(level) >= s.fittedCount {
			s.rowOfUnseen[int(level)-s.fittedCount] = row
		}
	}
	occurrences := map[stream.Key]uint64{}
	for k, row := range s.rowOfUnseen {
		key := context.Key
		if t.members[0].Design.Factor != "" {
			key = key.Combine(context.LevelKeys[s.fittedCount+k])
		}
		for _, rows := range context.MemberRows {
			key = key.CombineNumber(rows.Inputs[0][row]).CombineNumber(rows.Inputs[1][row])
		}
		s.unseenKeys = append(s.unseenKeys, key.Combine(occurrences[key]))
		occurrences[key]++
	}
	for hyperparameter := 0; context.Rows.Unseen > 0 && hyperparameter < 2*t.countMeans()+transform.PackedIndex(len(t.members)-1, 0); hyperparameter++ {
		s.hyperDraws = append(s.hyperDraws, context.GetDraws(hyperparameter))
	}
	return s
}

func (s *latentSampler) PlanStep(level int) Step {
	size, key := len(s.FirstIndices), s.unseenKeys[level-s.fittedCount]
	outputs, observed, standardErrors := make([]int, size), make([]float64, size), make([]float64, size)
	for k, rows := range s.MemberRows {
		row := s.rowOfUnseen[level-s.fittedCount]
		outputs[k], observed[k], standardErrors[k] = s.FirstIndices[k]+level, rows.Inputs[0][row], rows.Inputs[1][row]
	}
	return Step{Outputs: outputs, Simulate: func(coefficients []float64, generator *stream.Generator, draw int) {
		random := generator.Start(key, draw)
		var buffer [4 * 5]float64
		moments := append(buffer[:0], make([]float64, size*(size+1))...)
		means, covariances := moments[:size], moments[size:]
		if s.hasPopulation {
			s.fillPopulationMoments(draw, means, covariances)
			for k := range size {
				conditionMoments(means, covariances, k, observed[k], standardErrors[k]*standardErrors[k])
			}
		} else {
			means[0], covariances[0] = observed[0], standardErrors[0]*standardErrors[0]
		}
		for k, index := range outputs {
			coefficients[index] = means[k] + math.Sqrt(max(0, covariances[k*size+k]))*random.NormFloat64()
			conditionMoments(means, covariances, k, coefficients[index], 0)
		}
	}}
}

func (s *latentSampler) fillPopulationMoments(draw int, means, covariances []float64) {
	size := len(means)
	for j := range size {
		means[j] = s.hyperDraws[j][draw]
		for i := range j + 1 {
			value := s.hyperDraws[size+i][draw] * s.hyperDraws[size+j][draw]
			if i < j {
				value *= s.hyperDraws[2*size+transform.PackedIndex(j-1, i)][draw]
			}
			covariances[i*size+j], covariances[j*size+i] = value, value
		}
	}
}

// conditionMoments updates a normal vector's moments in place, given element k plus noise of the given variance.
func conditionMoments(means, covariances []float64, k int, observed, noiseVariance float64) {
	size := len(means)
	row := covariances[k*size:][:size]
	variance, residual := row[k]+noiseVariance, observed-means[k]
	if !(variance > 0) {
		return
	}
	for i := range size {
		gain := row[i] / variance
		if means[i] += gain * residual; i != k {
			vec.Axpy(-gain, row, covariances[i*size:][:size])
		}
	}
	vec.Scale(row, noiseVariance/variance, row)
}
