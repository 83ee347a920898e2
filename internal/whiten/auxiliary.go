package whiten

import (
	"gpusample/internal/sparse"
	"gpusample/internal/vec"
)

// An auxiliary finds its residual e = A⁻¹·M·(v - v̂), where v holds a group component's variables, M is the auxiliary's rows of
// the precision without the group priors, and A is the auxiliary's columns of M.
type auxiliary struct {
	rows        []inputTerm // M
	atExpansion []float64   // M·v̂
	pattern     *sparse.Pattern
	factor      []float64 // of A
	logDet      float64   // of the factor, which normalises the residual's density
	input       int       // the scale of the residual's precision, or -1
}

func (p *Plan) newAuxiliary(f *structure, information, prior, atExpansion []float64) *auxiliary {
	n, size := len(f.indices), len(f.indices)-f.owned
	rows, below := make([]inputTerm, size), make([][]int32, size)
	f.pattern.Each(func(i, j, at int) {
		value := information[at] + prior[at]
		if i < f.owned || value == 0 {
			return
		}
		rows[i-f.owned].append(j, value)
		if j >= f.owned && i != j {
			rows[j-f.owned].append(i, value)
			below[j-f.owned] = append(below[j-f.owned], int32(i-f.owned))
		}
	})
	r := &auxiliary{rows: rows, atExpansion: make([]float64, size), input: -1}
	r.pattern, _ = sparse.Analyse(below, unlimited).Pattern(0)
	r.factor = make([]float64, r.pattern.Len())
	for i := range rows {
		row := &rows[i]
		for k, j := range row.at {
			if int(j) >= f.owned {
				r.factor[r.pattern.At(i, int(j)-f.owned)] = row.value[k]
			}
		}
		if 8*len(row.at) > n { // vector instructions win
			dense := make([]float64, n)
			row.addTo(dense, 1)
			*row = inputTerm{value: dense}
		}
		r.atExpansion[i] = row.dot(atExpansion)
	}
	r.pattern.Factor(r.factor)
	r.logDet = -sumLogs(r.factor[:size], make([]float64, size))
	return r
}

// computeResidual sets e, and returns eᵀ·A·e.
func (r *auxiliary) computeResidual(v, e []float64) float64 {
	for i := range r.rows {
		e[i] = r.rows[i].dot(v) - r.atExpansion[i]
	}
	r.pattern.Solve(r.factor, e)
	square := vec.Dot(e, e)
	r.pattern.SolveTransposed(r.factor, e)
	return square
}

func (t *inputTerm) append(at int, value float64) {
	t.at, t.value = append(t.at, int32(at)), append(t.value, value)
}

func (t *inputTerm) addTo(x []float64, factor float64) {
	if t.at == nil {
		vec.Axpy(factor, t.value, x[t.first:][:len(t.value)])
		return
	}
	for k, at := range t.at {
		x[at] += factor * t.value[k]
	}
}

func (t *inputTerm) dot(x []float64) float64 {
	if t.at == nil {
		return vec.Dot(t.value, x[t.first:])
	}
	sum := 0.0
	for k, at := range t.at {
		sum += t.value[k] * x[at]
	}
	return sum
}
