package predict

import (
	"slices"

	"gpusample/family"
	"gpusample/internal/linpred"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// A seriesJob computes, for one row after another, a series over all draws: of each linear predictor, or of the log
// density. A coefficient's draws are contiguous, so a predictor is a sum of scaled series and needs no transposition.
type seriesJob struct {
	*engine
	predictors []likelihood.Predictor
	statCount  int // above 0 for the log density
	batchRows  int
	devices    *deviceSession // nil in pure Go
}

// newSeriesJob prepares for rowCount rows of the first predictorCount predictors. The caller must close the job.
func (e *engine) newSeriesJob(rowCount, predictorCount, statCount int) (job *seriesJob, err error) {
	job = &seriesJob{engine: e, predictors: likelihood.LayOut(e.layout.Designs)[:predictorCount], statCount: statCount}
	const maxBatchRows, batchValues = 256, 1 << 18 // so that a device's results stay in the last-level cache
	job.batchRows = max(1, min(maxBatchRows, batchValues/(job.countOutputs()*e.draws.stride)))
	job.devices, err = openDevices(job, rowCount)
	return job, err
}

func (j *seriesJob) countOutputs() int {
	if j.statCount > 0 {
		return 1
	}
	return len(j.predictors)
}

func (j *seriesJob) newSparseRows() *likelihood.SparseRows {
	return likelihood.NewSparseRows(j.predictors, j.layout.Size)
}

// A seriesWorker is one goroutine's workspace for a seriesJob.
type seriesWorker struct {
	*worker
	job       *seriesJob
	rows      *likelihood.SparseRows
	simulated map[int32][]float64 // the series of the batch's coefficients that the fit lacks
	// batchResults are all outputs of the batch, or nil if getOutputs computes a row at a time.
	batchResults []float64
	queueIndex   int

	eta, etaBuffers, outputs  [][]float64
	block                     family.Block
	logDensity, scanned, tile []float64
	scores                    [][]float64 // if set, computeLogDensity fills [predictor][draw]
}

func (j *seriesJob) newWorker() *seriesWorker {
	count := len(j.predictors)
	w := &seriesWorker{
		worker: j.engine.newWorker(), job: j, rows: j.newSparseRows(), queueIndex: j.devices.takeQueueIndex(),
		eta: make([][]float64, count), etaBuffers: j.allocateSeries(count), outputs: make([][]float64, j.countOutputs()),
	}
	if j.statCount > 0 {
		w.logDensity = make([]float64, j.draws.count)
		w.block = family.Block{Stats: allocateMatrix(j.statCount, linpred.BlockSize), Eta: make([][]float64, count), Slope: allocateMatrix(count, linpred.BlockSize)}
	}
	return w
}

// allocateSeries returns count series of the draws' length.
func (e *engine) allocateSeries(count int) [][]float64 {
	return sliceSeries(make([][]float64, count), make([]float64, count*e.draws.stride), e.draws)
}

// sliceSeries points series at consecutive strides of values, and returns it.
func sliceSeries(series [][]float64, values []float64, draws *drawCache) [][]float64 {
	for k := range series {
		series[k] = values[k*draws.stride:][:draws.count]
	}
	return series
}

func allocateMatrix(rowCount, length int) [][]float64 {
	matrix := make([][]float64, rowCount)
	for row := range matrix {
		matrix[row] = make([]float64, length)
	}
	return matrix
}

// resizeMatrix is allocateMatrix in the memory of an earlier matrix, whose values it does not clear.
func resizeMatrix(matrix [][]float64, rowCount, length int) [][]float64 {
	matrix = slices.Grow(matrix[:0], rowCount)[:rowCount]
	for row := range matrix {
		matrix[row] = resize(matrix[row], length)
	}
	return matrix
}

// load makes at most job.batchRows of the frame's rows the current batch. stats is nil for linear predictors.
// batchIndex selects the device, so that a row's device does not depend on the scheduler.
func (w *seriesWorker) load(batchIndex int, rows []int32, stats [][]float64) error {
	if err := w.loadOnHost(rows, stats); err != nil || len(w.simulated) > 0 {
		return err // simulation costs more than the rest, and its series are not on the device
	}
	if err := w.job.devices.evaluate(w, batchIndex); err != nil || w.batchResults != nil || !w.job.shouldScanDraws() {
		return err
	}
	return w.scanDraws(rows)
}

// loadOnHost is load for computeOutputs alone.
func (w *seriesWorker) loadOnHost(rows []int32, stats [][]float64) error {
	w.rows.Load(rows)
	w.rows.Stats, w.batchResults = stats, nil
	w.simulateMissingSeries(w.rows.Indices)
	return w.job.draws.failure()
}

// simulateMissingSeries draws those of the coefficients that belong to unseen groups and times.
func (w *seriesWorker) simulateMissingSeries(coefficients []int32) {
	sources, drawCount := w.job.sources, w.job.draws.count
	w.simulated = nil
	var plan *coefficientPlan
	var indices []int32
	var outputs [][]float64
	for _, index := range coefficients {
		if sources.findSeries(int(index)) != nil || w.simulated[index] != nil {
			continue
		}
		if plan == nil {
			plan, w.simulated = sources.planCoefficients(nil), map[int32][]float64{}
		}
		plan.require(int(index))
		w.simulated[index] = make([]float64, drawCount)
		indices, outputs = append(indices, index), append(outputs, w.simulated[index])
	}
	for draw := 0; plan != nil && draw < drawCount; draw++ {
		plan.fill(w.coef, w.generator, draw)
		for k, index := range indices {
			outputs[k][draw] = w.coef[index]
		}
	}
}

func (w *seriesWorker) getSeries(index int32) []float64 {
	if series := w.job.sources.findSeries(int(index)); series != nil {
		return series
	}
	return w.simulated[index]
}

// getOutputs returns the series of a row of the batch: one per linear predictor, or that of the log density. They are
// read-only, and valid until the next call.
func (w *seriesWorker) getOutputs(row int) [][]float64 {
	if w.batchResults != nil {
		return sliceSeries(w.outputs, w.batchResults[row*len(w.outputs)*w.job.draws.stride:], w.job.draws)
	}
	return w.computeOutputs(row)
}

// computeOutputs is getOutputs on the host, for one row alone.
func (w *seriesWorker) computeOutputs(row int) [][]float64 {
	start := row * w.rows.Width()
	for p, rowEnd := range w.rows.Ends {
		end := row*w.rows.Width() + int(rowEnd)
		w.eta[p], start = w.combineSeries(w.etaBuffers[p], w.rows.Indices[start:end], w.rows.Values[start:end]), end
	}
	if w.job.statCount == 0 {
		return w.eta
	}
	w.computeLogDensity(row)
	w.outputs[0] = w.logDensity
	return w.outputs
}

// combineSeries returns the sum of values[k] times the series of indices[k], in buffer unless it is one series unscaled.
func (w *seriesWorker) combineSeries(buffer []float64, indices []int32, values []float64) []float64 {
	if len(indices) == 1 && values[0] == 1 {
		return w.getSeries(indices[0])
	}
	clear(buffer)
	for ; len(indices) >= 4; indices, values = indices[4:], values[4:] {
		vec.Axpy4(buffer, (*[4]float64)(values), &[4][]float64{w.getSeries(indices[0]), w.getSeries(indices[1]), w.getSeries(indices[2]), w.getSeries(indices[3])})
	}
	for k, index := range indices {
		vec.Axpy(values[k], w.getSeries(index), buffer)
	}
	return buffer
}

// computeLogDensity treats each draw of a row as a cell, a block at a time.
func (w *seriesWorker) computeLogDensity(row int) {
	b := &w.block
	for k, stat := range w.rows.Stats {
		vec.Fill(b.Stats[k][:linpred.BlockSize], stat[row])
	}
	for from := 0; from < len(w.logDensity); from += linpred.BlockSize {
		length := min(linpred.BlockSize, len(w.logDensity)-from)
		b.LogP = w.logDensity[from:][:length]
		for k := range b.Stats {
			b.Stats[k] = b.Stats[k][:length]
		}
		for p, series := range w.eta {
			if w.scores != nil {
				b.Slope[p] = w.scores[p][from:]
			}
			b.Eta[p], b.Slope[p] = series[from:][:length], b.Slope[p][:length]
		}
		w.job.Family.Density(b)
	}
}
