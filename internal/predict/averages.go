package predict

import (
	"context"
	"fmt"
	"slices"

	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/model"
	"gpusample/internal/partition"
	"gpusample/internal/vec"
)

// maxChunkRows bounds the rows times scenarios that are coded at once.
const maxChunkRows = 1 << 17

// An averager computes the weighted means of a population's pools in each scenario, a chunk of rows at a time.
type averager struct {
	*model.Structure
	*population
	scenarios *scenarios
	request   Request
	options   Options
	draws     *drawCache
	// hasIncompleteRows says that rows were left out, since they lack a predictor that the fit imputed.
	hasIncompleteRows bool
}

// A chunk is the elements [firstRow, endRow) of a population, each in the scenarios [firstScenario, endScenario).
type chunk struct{ firstRow, endRow, firstScenario, endScenario int }

// newChunkPredictor codes a chunk. Its units are the chunk's pools, and within those its scenarios.
func (a *averager) newChunkPredictor(c chunk) (*Predictor, error) {
	scenarioCount, firstPool := c.endScenario-c.firstScenario, a.poolOf[c.firstRow]
	size := (c.endRow - c.firstRow) * scenarioCount
	rows, scenarioOf := make([]int32, 0, size), make([]int32, 0, size)
	pools := &Pools{Labels: make([][]string, int(a.poolOf[c.endRow-1]-firstPool+1)*scenarioCount), Of: make([]int32, 0, size), Weights: make([]float64, 0, size)}
	for k := range int32(scenarioCount) {
		for i := c.firstRow; i < c.endRow; i++ {
			rows, scenarioOf = append(rows, a.rows[i]), append(scenarioOf, int32(c.firstScenario)+k)
			pools.Of, pools.Weights = append(pools.Of, (a.poolOf[i]-firstPool)*int32(scenarioCount)+k), append(pools.Weights, a.weights[i])
		}
	}
	frame, err := NewFrame(a.Structure, a.scenarios.apply(a.table.PickRows(rows, a.columns), scenarioOf), a.request)
	if err != nil {
		return nil, fmt.Errorf("with the values of --variable and --at, %w", err)
	}
	if len(frame.Rows) < size {
		pools.Of, pools.Weights = partition.Pick(pools.Of, frame.Rows), partition.Pick(pools.Weights, frame.Rows)
	}
	a.hasIncompleteRows = a.hasIncompleteRows || frame.Dropped > 0
	a.removeMeasurementErrors(frame)
	options := a.options
	options.Pools = pools
	return newPredictor(a.Structure, a.draws, frame, options)
}

// removeMeasurementErrors makes a set column the true value of its me() or mi(). As a measurement it would be shrunk
// toward the mean, and so would its effect.
func (a *averager) removeMeasurementErrors(frame *design.Frame) {
	for i, latent := range a.Design.Latents {
		calls := slices.Concat(a.Design.Syntax.ListParameterCalls("me"), a.Design.Syntax.ListParameterCalls("mi"))
		isSet := slices.ContainsFunc(calls, func(call *formula.Expr) bool {
			x := call.Arg("x")
			return x.String() == latent.Expression && slices.ContainsFunc(x.Columns(), func(name *formula.Expr) bool { return a.scenarios.findColumn(name.Text) != nil })
		})
		if terms := frame.Latents[i].Terms; isSet && len(terms) > 0 && terms[0].Inputs != nil {
			terms[0].Inputs[1] = make([]float64, len(frame.Rows))
		}
	}
}

// planChunks returns the rows and the scenarios of a chunk. Simulated quantities must agree between the scenarios: the new
// points of an exact gp() do only within one frame, and the true values of me() only in frames of the same rows.
func (a *averager) planChunks() (rowCount, scenarioCount int) {
	maxRows := maxChunkRows
	for _, part := range a.Design.Parts {
		if slices.ContainsFunc(part.Terms, func(t design.Term) bool { return t.Kind == formula.GaussianProcessKind && t.BasisSize == 0 }) {
			return max(1, 32*maxRows/a.scenarios.count), a.scenarios.count
		}
	}
	if len(a.Design.Latents) > 0 {
		return maxRows, 1
	}
	return max(1, maxRows/a.scenarios.count), a.scenarios.count
}

// computeMeans returns the series [(pool*scenarios+scenario)*width+value][draw] of the pools [firstPool, endPool), which
// count from 0 there. A pool without weight has NaN.
func (a *averager) computeMeans(ctx context.Context, firstPool, endPool, width int) ([][]float64, error) {
	count := (endPool - firstPool) * a.scenarios.count * width
	sums, totals := sliceSeries(make([][]float64, count), make([]float64, count*a.draws.stride), a.draws), make([]float64, count)
	rowCount, scenarioCount := a.planChunks()
	for row, endRow := int(a.starts[firstPool]), int(a.starts[endPool]); row < endRow; row += rowCount {
		for scenario := 0; scenario < a.scenarios.count; scenario += scenarioCount {
			p, err := a.newChunkPredictor(chunk{row, min(row+rowCount, endRow), scenario, scenario + scenarioCount})
			if err != nil {
				return nil, err
			}
			weights := p.sumPoolWeights()
			err = p.visitPools(ctx, func(_ *summariser, unit int, series [][]float64) {
				pool := int(a.poolOf[row]) + unit/scenarioCount - firstPool
				first := (pool*a.scenarios.count + scenario + unit%scenarioCount) * width
				for k, weight := range weights[unit*width:][:width] {
					if totals[first+k] += weight; weight > 0 {
						vec.Axpy(weight, series[k], sums[first+k])
					}
				}
			})
			if err != nil {
				return nil, err
			}
		}
	}
	for i, series := range sums {
		for draw := range series {
			series[draw] /= totals[i]
		}
	}
	return sums, nil
}

// sumPoolWeights returns [unit*Width+k], the weight of a pool's rows in the subset of a value's response.
func (p *Predictor) sumPoolWeights() []float64 {
	sums := make([]float64, p.Units()*p.width)
	for r, output := range p.Outputs {
		subset := p.frame.Responses[r].Subset
		for row, unit := range p.pools.Of {
			if output.Width > 0 && (subset == nil || subset[row] != 0) {
				sums[int(unit)*p.width+output.Offset] += p.pools.Weights[row]
			}
		}
		for unit := 0; unit < p.Units() && output.Width > 0; unit++ {
			own := selectValues(&output, sums[unit*p.width:])
			vec.Fill(own, own[0])
		}
	}
	return sums
}
