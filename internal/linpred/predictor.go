package linpred

import (
	"gpusample/internal/vec"
)

const noIntercept = -1

// A predictor is a design matrix whose columns address a coefficient vector.
type predictor struct {
	intercept      int // the index of its coefficient, or noIntercept
	offset         []float64
	dense, indexed []column
	isConstant     bool
}

func (p *predictor) addColumn(c column) {
	if c.factor == nil {
		p.dense = append(p.dense, c)
	} else {
		p.indexed = append(p.indexed, c)
	}
}

// predict writes the predictor of the cells that start at from.
func (p *predictor) predict(eta, coef []float64, from int) {
	intercept := 0.0
	if p.intercept != noIntercept {
		intercept = coef[p.intercept]
	}
	if p.offset != nil {
		vec.Shift(eta, intercept, p.offset[from:])
	} else {
		vec.Fill(eta, intercept)
	}
	dense := p.dense
	for ; len(dense) >= 4; dense = dense[4:] {
		a, b, c, d := &dense[0], &dense[1], &dense[2], &dense[3]
		vec.Axpy4(eta, &[4]float64{coef[a.first], coef[b.first], coef[c.first], coef[d.first]},
			&[4][]float64{a.values[from:], b.values[from:], c.values[from:], d.values[from:]})
	}
	for j := range dense {
		vec.AxpyTo(eta, eta, coef[dense[j].first], dense[j].values[from:])
	}
	for j := range p.indexed {
		p.indexed[j].gather(eta, coef, from)
	}
}

// addGradient is the transpose of predict. It may overwrite scratch, which is at least as long as score.
func (p *predictor) addGradient(grad, score, scratch []float64, from int) {
	if p.intercept != noIntercept {
		grad[p.intercept] += vec.Sum(score)
	}
	dense := p.dense
	for ; len(dense) >= 4; dense = dense[4:] {
		var dots [4]float64
		vec.Dot4(score, &dots, &[4][]float64{dense[0].values[from:], dense[1].values[from:], dense[2].values[from:], dense[3].values[from:]})
		for j := range dots {
			grad[dense[j].first] += dots[j]
		}
	}
	for j := range dense {
		grad[dense[j].first] += vec.Dot(score, dense[j].values[from:])
	}
	for j := range p.indexed {
		p.indexed[j].scatter(grad, score, scratch, from)
	}
}
