// Package linpred computes linear predictors on the host, and the gradient of a likelihood through them. It
// works on blocks of cells that fit the first-level cache.
package linpred

import (
	"gpusample/family"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// BlockSize is the most cells that a Scanner takes at once.
const BlockSize = 256

// A Scanner computes linear predictors a block of cells at a time. It serves one goroutine.
type Scanner struct {
	plan    *Plan
	block   family.Block
	store   []float64 // BlockSize numbers for LogP, then for each predictor's Eta and Slope
	scratch []float64
}

// NewScanner returns a scanner with a plan of its own.
func NewScanner(cells *likelihood.Cells) *Scanner { return NewPlan(cells).NewScanner() }

// NewScanner returns a scanner that shares the plan.
func (p *Plan) NewScanner() *Scanner {
	n := len(p.predictors)
	s := &Scanner{plan: p, store: make([]float64, (1+2*n)*BlockSize), scratch: make([]float64, BlockSize)}
	s.block.Eta, s.block.Slope = make([][]float64, n), make([][]float64, n)
	if p.cells.Stats != nil {
		s.block.Stats = make([][]float64, len(p.cells.Stats))
	}
	return s
}

// Predict returns the block of the cells in [from, to), at most BlockSize of them, ready for the
// family's Density. A constant predictor has length 1. The caller may alter Eta; the next call reuses the block.
func (s *Scanner) Predict(coef []float64, from, to int) *family.Block {
	b := &s.block
	getColumn := func(index, length int) []float64 { return s.store[index*BlockSize:][:length:BlockSize] }
	b.LogP = getColumn(0, to-from)
	for k, stat := range s.plan.cells.Stats {
		b.Stats[k] = stat[from:to]
	}
	for k := range s.plan.predictors {
		p := &s.plan.predictors[k]
		b.Eta[k], b.Slope[k] = getColumn(1+2*k, to-from), getColumn(2+2*k, to-from)
		if p.isConstant {
			b.Eta[k] = getColumn(1+2*k, 1)
		}
		p.predict(b.Eta[k], coef, from)
	}
	for i := range s.plan.bundles {
		s.plan.bundles[i].gather(b.Eta, coef, s.scratch, from)
	}
	return b
}

// AddLikelihood returns the log-likelihood of the cells in [from, end) and adds its gradient to grad.
// from is a multiple of BlockSize.
func (s *Scanner) AddLikelihood(from, end int, coef, grad []float64) float64 {
	logP := 0.0
	for ; from < end; from += BlockSize {
		to, next := min(from+BlockSize, end), min(from+2*BlockSize, end)
		s.plan.prefetcher.fetch(to, next, 0, 3)
		b := s.Predict(coef, from, to)
		s.plan.prefetcher.fetch(to, next, 1, 3)
		s.plan.cells.Family.Density(b)
		s.plan.prefetcher.fetch(to, next, 2, 3)
		logP += vec.Sum(b.LogP)
		for k := range s.plan.predictors {
			p := &s.plan.predictors[k]
			p.addGradient(grad, b.Slope[k], s.scratch, from)
		}
		for i := range s.plan.bundles {
			s.plan.bundles[i].scatter(grad, b.Slope, from)
		}
	}
	return logP
}

// AddGradient is the transpose of Predict for a plan from NewPlan. scores is [predictor][cell], over all cells.
func (s *Scanner) AddGradient(grad []float64, scores [][]float64, from, to int) {
	for k := range s.plan.predictors {
		s.plan.predictors[k].addGradient(grad, scores[k][from:to], s.scratch, from)
	}
}
