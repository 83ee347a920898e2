package initialize

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"gpusample/internal/transform"
	"gpusample/internal/vec"
)

// The conditional posterior of a group with few rows is skewed. Each such effect adds to the energy error of a
// trajectory, so that with many of them the step size must shrink. An elementwise map removes most of that.
//
// If the log density is -z²/2 + ε(z), the map z + δ(z) restores the normal, to first order, where
// ε' = δ + zδ' - δ″. So δ follows from a regression of each coordinate's score, which a few gradients give for all at once.
const (
	marginalNodes   = 8
	maxMarginalNode = 2.4 // in sds
	marginalRounds  = 3
	// minNonNormality is the summed mean square of ε' from which the map repays its time.
	minNonNormality = 15
	// minSignalToNoise is the ratio of a coordinate's own ε' to that from its couplings, in mean squares, from which it is fitted.
	minSignalToNoise      = 1
	minMarginalDerivative = 0.3
)

// A marginalRegression is the weighted least-squares problem that all coordinates share.
type marginalRegression struct {
	nodes, weights []float64
	design         *mat.Dense // [node][basis function]: δ + zδ' - δ″
	projection     mat.Dense  // from the nodes' ε' to the coefficients of δ
}

func newMarginalRegression() *marginalRegression {
	r := &marginalRegression{nodes: make([]float64, marginalNodes), weights: make([]float64, marginalNodes), design: mat.NewDense(marginalNodes, 4, nil)}
	quad.Legendre{}.FixedLocations(r.nodes, r.weights, -maxMarginalNode, maxMarginalNode)
	roots := make([]float64, marginalNodes)
	for k, z := range r.nodes {
		r.weights[k] *= math.Exp(-z*z/2) / math.Sqrt(2*math.Pi)
		roots[k] = math.Sqrt(r.weights[k])
		value, first, second := transform.MarginalBasis(z)
		for j := range value {
			r.design.Set(k, j, value[j]+z*first[j]-second[j])
		}
	}
	var weighted mat.Dense
	weighted.Mul(mat.NewDiagDense(marginalNodes, roots), r.design)
	_ = r.projection.Solve(&weighted, mat.NewDiagDense(marginalNodes, roots)) // the design has full rank
	return r
}

// fit takes two independent measurements of ε'. It returns the coefficients of δ and the variance that they
// explain, or zeros if that is not clearly above the noise.
func (r *marginalRegression) fit(first, second []float64) (delta [4]float64, explained float64) {
	for j := range delta {
		delta[j] = (vec.Dot(r.projection.RawRowView(j), first) + vec.Dot(r.projection.RawRowView(j), second)) / 2
	}
	mean, noise := 0.0, 0.0
	for k, weight := range r.weights {
		fitted, difference := vec.Dot(r.design.RawRowView(k), delta[:]), first[k]-second[k]
		mean, explained, noise = mean+weight*fitted, explained+weight*fitted*fitted, noise+difference*difference/(2*marginalNodes)
	}
	if explained -= mean * mean; !(explained > minSignalToNoise*noise) {
		return [4]float64{}, 0
	}
	// The mean stays the variational fit's: the nodes are not normal, which moves all coordinates' scores together.
	delta[0] -= mean
	return delta, explained
}

// fitMarginals adds the elementwise map to a mode's reparameterization, if its effects need one.
func (s *search) fitMarginals(m *mode) {
	r, hyperCount := m.reparameterization, len(m.Hyper)
	if s.IsLeastSquares() && !s.HasDistributionalFormula() || r.Whitening.Dim < 10*minNonNormality {
		return
	}
	isGlobal := make([]bool, r.Whitening.Dim)
	for _, i := range r.Whitening.ListGlobalCoordinates() {
		isGlobal[i] = true
	}
	regression, marginals := newMarginalRegression(), transform.Marginals(slices.Repeat([][4]float64{{0, 1, 0, 0}}, len(isGlobal)))
	for round := range marginalRounds {
		first := s.measureExcessScores(m, regression.nodes, isGlobal, uint64(2*round))
		second, nonNormality := s.measureExcessScores(m, regression.nodes, isGlobal, uint64(2*round+1)), 0.0
		for i := range marginals {
			if delta, explained := regression.fit(first[i*marginalNodes:][:marginalNodes], second[i*marginalNodes:][:marginalNodes]); !isGlobal[i] {
				marginals[i], nonNormality = addMonotone(marginals[i], delta), nonNormality+min(explained, 1)
			}
		}
		if nonNormality < minNonNormality && round == 0 {
			return
		}
		r.Marginals = marginals
		m.setDensities(s)
		for i, global := range isGlobal {
			if !global {
				marginals[i][0], m.q[hyperCount+i] = marginals[i][0]+m.q[hyperCount+i], 0
			}
		}
		if nonNormality < minNonNormality/10 {
			return
		}
	}
}

// measureExcessScores returns ε' at each node, for one coordinate after another. Each coordinate visits the nodes
// in its own order, so that its couplings with the others act as noise.
func (s *search) measureExcessScores(m *mode, nodes []float64, isGlobal []bool, seed uint64) []float64 {
	random, hyperCount := rand.New(rand.NewPCG(5, seed)), len(m.Hyper)
	orders := make([]uint8, len(isGlobal)*marginalNodes)
	for order := range slices.Chunk(orders, marginalNodes) {
		for k := range order {
			j := random.IntN(k + 1)
			order[k], order[j] = order[j], uint8(k)
		}
	}
	scores := make([]float64, len(orders))
	s.runTasks(marginalNodes, func(worker, k int) {
		q, grad := slices.Clone(m.q), make([]float64, len(m.q))
		for i, global := range isGlobal {
			if !global {
				q[hyperCount+i] += nodes[orders[i*marginalNodes+k]]
			}
		}
		_, _ = m.densities[worker].LogDensity(q, grad)
		for i := range isGlobal {
			node := orders[i*marginalNodes+k]
			scores[i*marginalNodes+int(node)] = grad[hyperCount+i] + nodes[node]
		}
	})
	return scores
}

// addMonotone adds as much of delta to a map's coefficients as keeps its derivative clearly positive.
func addMonotone(coefficients, delta [4]float64) [4]float64 {
	for fraction := 1.0; fraction > 0.01; fraction /= 2 {
		sum := coefficients
		for j := range sum {
			sum[j] += fraction * delta[j]
		}
		if !slices.ContainsFunc(derivativeBases, func(first [4]float64) bool {
			derivative := sum[1]*first[1] + sum[2]*first[2] + sum[3]*first[3]
			return !(derivative > minMarginalDerivative && derivative < 1/minMarginalDerivative)
		}) {
			return sum
		}
	}
	return coefficients
}

// derivativeBases samples the basis's first derivatives densely enough that a map cannot reach 0 between them.
var derivativeBases = func() (bases [][4]float64) {
	for _, z := range []float64{-1e6, -14, -7, -4.3, -2.8, -1.7, -0.85, 0, 0.85, 1.7, 2.8, 4.3, 7, 14, 1e6} {
		_, first, _ := transform.MarginalBasis(z)
		bases = append(bases, first)
	}
	return bases
}()
