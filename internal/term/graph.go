package term

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"gpusample/internal/data2"
	"gpusample/internal/sparse"
)

// A graph holds the neighbours of regions, with a spanning tree of each connected component.
type graph struct {
	neighbours [][]int32
	components [][]int32 // each lists its regions with every parent before its children
	parents    []int32   // -1 at a root
}

func newGraph(adjacency *data2.Matrix) *graph {
	size := len(adjacency.Levels)
	g := &graph{neighbours: make([][]int32, size), parents: slices.Repeat([]int32{-1}, size)}
	for k, row := range adjacency.Rows {
		column := adjacency.Columns[k]
		g.neighbours[row], g.neighbours[column] = append(g.neighbours[row], column), append(g.neighbours[column], row)
	}
	isVisited := make([]bool, size)
	for root := range int32(size) {
		if isVisited[root] {
			continue
		}
		queue := []int32{root}
		isVisited[root] = true
		for k := 0; k < len(queue); k++ {
			for _, neighbour := range g.neighbours[queue[k]] {
				if !isVisited[neighbour] {
					isVisited[neighbour], g.parents[neighbour], queue = true, queue[k], append(queue, neighbour)
				}
			}
		}
		g.components = append(g.components, queue)
	}
	return g
}

func (g *graph) isIsland(region int) bool { return len(g.neighbours[region]) == 0 }

// computeScales returns for each region the geometric mean, over its component, of the marginal variances of an
// intrinsic CAR that sums to zero there (Riebler et al. 2016, section 3.2). An island has 1.
//
// Adding 1 to the Laplacian's diagonal at each root gives the covariance Σ of the same field plus a constant.
// Its diagonal is the derivative of a log determinant, and centring needs only Σ·1 besides.
func (g *graph) computeScales() []float64 {
	size := len(g.neighbours)
	pattern, positions := sparse.AnalyseGraph(g.neighbours)
	system, adjoint, rowSums := make([]float64, pattern.Len()), make([]float64, pattern.Len()), slices.Repeat([]float64{1}, size)
	for region, neighbours := range g.neighbours {
		for _, neighbour := range neighbours {
			system[pattern.At(int(positions[region]), int(positions[neighbour]))] = -1
		}
		if system[positions[region]] = float64(len(neighbours)); g.parents[region] < 0 {
			system[positions[region]]++
		}
	}
	pattern.Factor(system)
	pattern.Solve(system, rowSums)
	pattern.SolveTransposed(system, rowSums)
	zeros, scales := make([]float64, size), make([]float64, size)
	pattern.Differentiate(system, zeros, zeros, adjoint)
	for _, regions := range g.components {
		count, total, meanLog := float64(len(regions)), 0.0, 0.0
		for _, region := range regions {
			total += rowSums[positions[region]]
		}
		for _, region := range regions {
			if position := positions[region]; count > 1 {
				meanLog += math.Log(-2*adjoint[position]-2*rowSums[position]/count+total/(count*count)) / count
			}
		}
		for _, region := range regions {
			scales[region] = math.Exp(meanLog)
		}
	}
	return scales
}

// computeEigenvalues returns those of D⁻¹W, for the adjacency matrix W and the degrees D, without the islands' zeros.
func (g *graph) computeEigenvalues() (eigenvalues []float64) {
	indices := make([]int, len(g.neighbours))
	for _, regions := range g.components {
		if len(regions) == 1 {
			continue
		}
		for i, region := range regions {
			indices[region] = i
		}
		normalized := mat.NewSymDense(len(regions), nil)
		for i, region := range regions {
			for _, neighbour := range g.neighbours[region] {
				normalized.SetSym(i, indices[neighbour], 1/math.Sqrt(float64(len(g.neighbours[region])*len(g.neighbours[neighbour]))))
			}
		}
		var eigen mat.EigenSym
		if !eigen.Factorize(normalized, false) {
			return []float64{math.NaN()}
		}
		eigenvalues = append(eigenvalues, eigen.Values(nil)...)
		eigenvalues[len(eigenvalues)-1] = 1 // exactly, so that 1 - car·λ stays positive
	}
	return eigenvalues
}
