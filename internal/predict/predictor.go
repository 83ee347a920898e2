package predict

import (
	"context"
	"math"
	"slices"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/diagnostics"
	"gpusample/internal/model"
	"gpusample/internal/partition"
	"gpusample/internal/stream"
	"gpusample/internal/vec"
)

// Type is what is predicted.
type Type string

// The types, named as in brms.
const (
	Expected Type = "epred"    // the mean of the response
	Linear   Type = "linpred"  // the linear predictor of mu
	Response Type = "response" // a simulated response; a category is 1 in its own column and 0 in the others
)

// Options say what a Predictor predicts.
type Options struct {
	Type Type
	// Parameter names a distributional or non-linear parameter to predict in place of the mean. Linear gives it on the
	// scale of its link.
	Parameter string
	Seed      uint64
	// Draws are the draws to use, counted from 0 chain after chain; nil means all.
	Draws []int
	// Pools, if set, asks for weighted means of rows instead of the rows themselves.
	Pools *Pools
	// Placement applies to Summarise. EachDraw runs in pure Go.
	Placement Placement

	hasDistinctRows bool // so that no time is spent on finding identical ones
}

// A Predictor predicts units, which are a frame's rows or else pools of them. A frame without Trials
// has one trial in each row, and a multinomial's NaN in Y is a category that is not on offer. A row outside
// a response's subset has NaN for it, and is left out of its pool's mean.
type Predictor struct {
	Outputs []Output // per response

	*engine
	kind        Type
	isParameter bool
	width       int
	pools       *Pools
	classes     *partition.Partition
	rowKeys     rowKeys // nil unless responses may be simulated
}

// New prepares predictions for a frame.
func New(s *model.Structure, draws diagnostics.Draws, frame *design.Frame, o Options) (*Predictor, error) {
	return newPredictor(s, newDrawCache(draws, o.Draws), frame, o)
}

// newPredictor is New for draws that several predictors share.
func newPredictor(s *model.Structure, draws *drawCache, frame *design.Frame, o Options) (*Predictor, error) {
	e, err := newEngineWithCache(s, draws, frame, o.Seed, o.Placement)
	if err != nil {
		return nil, err
	}
	p := &Predictor{engine: e, kind: o.Type, isParameter: o.Parameter != "", pools: o.Pools}
	var keys [][]float64
	for r := range s.Responses {
		var output Output
		if o.Parameter != "" {
			output = newParameterOutput(s, r, o.Parameter, o.Type, p.width)
		} else {
			output = newOutput(e, r, o.Type, p.width)
		}
		p.Outputs, p.width, keys = append(p.Outputs, output), p.width+output.Width, slices.Concat(keys, output.absent, frame.Responses[r].ListRowColumns())
	}
	if p.width == 0 {
		return nil, reportUnknownParameter(s, o.Parameter)
	}
	if err := p.addSerialShifts(); err != nil {
		return nil, err
	}
	switch {
	case o.Type == Response: // identical rows still have their own noise
		p.classes, p.rowKeys = partition.Singletons(len(frame.Rows)), p.computeRowKeys()
	case o.hasDistinctRows:
		p.classes = partition.Singletons(len(frame.Rows))
	default:
		p.classes = e.distinct(keys...)
	}
	return p, nil
}

// Width is the number of values of a unit.
func (p *Predictor) Width() int { return p.width }

// getOutsideValue returns the value of a row outside a response's subset. In a pool it adds nothing to the sum.
func (p *Predictor) getOutsideValue() float64 {
	if p.pools != nil {
		return 0
	}
	return math.NaN()
}

// Units is the number of rows, or of pools.
func (p *Predictor) Units() int {
	if p.pools != nil {
		return len(p.pools.Labels)
	}
	return len(p.frame.Rows)
}

// An evaluator is a worker that turns linear predictors into predictions.
type evaluator struct {
	*worker
	*Predictor
	eta, values  []float64
	responseRows []family.Row // the current row, per response
	parameters   parameterEvaluator
}

func (p *Predictor) newEvaluator(w *worker) *evaluator {
	v := &evaluator{worker: w, Predictor: p, eta: make([]float64, len(p.Predictors)), responseRows: make([]family.Row, len(p.Outputs))}
	for r, output := range p.Outputs {
		if output.absent != nil {
			v.responseRows[r].Offered = make([]bool, len(output.absent))
		}
	}
	return v
}

// evaluate fills out[i*Width+k] for the batch's rows.
func (v *evaluator) evaluate(b *batch, draw int, out []float64) {
	v.scan(b, draw, func(from int, block *family.Block) {
		for i, frameRow := range b.rows[from:][:len(block.LogP)] {
			for k, column := range block.Eta {
				v.eta[k] = column[min(i, len(column)-1)]
			}
			family.AddProducts(v.Products, v.eta)
			row, values := v.loadRow(frameRow), out[(from+i)*v.width:][:v.width]
			switch {
			case v.isParameter:
				for r := range v.Outputs {
					v.parameters.computeValues(&v.Outputs[r], v.eta, v.responseRows[r], values)
				}
			case v.kind == Linear:
				for r := range v.Outputs {
					v.Outputs[r].copyLinearPredictors(v.eta, v.responseRows[r], values)
				}
			case v.kind == Expected:
				v.ResponseFamily.Mean(v.eta[:v.ResponseFamily.Predictors()], row, values)
			case v.kind == Response:
				v.simulate(v.rowKeys[frameRow], row, draw, values)
			}
			for r := range v.Outputs {
				if v.responseRows[r].IsOutsideSubset {
					vec.Fill(selectValues(&v.Outputs[r], values), v.getOutsideValue())
				}
			}
		}
	})
}

// simulate draws a row's responses from the linear predictors in v.eta.
func (v *evaluator) simulate(key stream.Key, row family.Row, draw int, values []float64) {
	v.ResponseFamily.Simulate(v.generator.Start(key, draw), v.eta[:v.ResponseFamily.Predictors()], row, values)
	v.replaceSerialResponses(values)
	for r := range v.Outputs {
		v.Outputs[r].expandIndex(selectValues(&v.Outputs[r], values))
	}
}

// loadRow sets responseRows, and returns the row as the model's Family takes it.
func (v *evaluator) loadRow(index int32) family.Row {
	for r := range v.responseRows {
		v.frame.Responses[r].FillRow(int(index), &v.responseRows[r])
		for k, absent := range v.Outputs[r].absent {
			v.responseRows[r].Offered[k] = absent[index] == 0
		}
	}
	if len(v.responseRows) == 1 {
		return v.responseRows[0]
	}
	return family.Row{Components: v.responseRows}
}

// EachDraw calls visit with one draw after another, until it fails. Value k of a unit is
// values[unit*Width+k], valid during the call. The draw counts from 0 among those in use.
func (p *Predictor) EachDraw(ctx context.Context, visit func(draw int, values []float64) error) error {
	means := p.newWeightedMean()
	b, err := p.newBatch(means.rows)
	if err != nil {
		return err
	}
	evaluators, n := newWorkerPool(func() *evaluator { return p.newEvaluator(p.newWorker()) }), p.Units()*p.Width()
	const roundValues = 1 << 20
	round := min(p.draws.count, max(len(evaluators), roundValues/max(n, 1)))
	values := make([]float64, round*n)
	for first := 0; first < p.draws.count; first += round {
		count := min(round, p.draws.count-first)
		err := evaluators.runTasks(ctx, count, func(v *evaluator, i int) error {
			v.computeMeans(means, b, first+i, values[i*n:][:n])
			return nil
		})
		for i := 0; i < count && err == nil; i++ {
			err = visit(first+i, values[i*n:][:n])
		}
		if err != nil {
			return err
		}
	}
	return nil
}
