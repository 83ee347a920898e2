package predict

import (
	"slices"

	"gpusample/family"
	"gpusample/likelihood"
)

// shouldScanDraws reports whether log densities are faster one draw at a time, across the rows of a batch. That needs
// a transposition, but computes the terms in constant predictors, such as lgamma(shape), once per draw.
func (j *seriesJob) shouldScanDraws() bool {
	const minCost = 2 // below which a density has no such terms worth saving
	return j.statCount > 0 && j.Family.Traits().Cost >= minCost &&
		slices.ContainsFunc(j.predictors[1:], func(p likelihood.Predictor) bool { return p.Constant() })
}

// scanDraws sets w.batchResults to the log densities of rows. It goes a cache line of draws at a time, so that it
// writes each line once.
func (w *seriesWorker) scanDraws(rows []int32) error {
	b, err := w.job.newBatch(rows)
	if err != nil {
		return err
	}
	b.cells.Stats = w.rows.Stats
	draws, n := w.job.draws, len(rows)
	w.scanned, w.tile = resize(w.scanned, n*draws.stride), resize(w.tile, n*drawsPerCacheLine)
	getTileRow := func(k int) []float64 { return w.tile[k*n:][:n] }
	for first := 0; first < draws.count; first += drawsPerCacheLine {
		for k := range min(drawsPerCacheLine, draws.count-first) {
			w.scan(b, first+k, func(from int, block *family.Block) {
				block.LogP = getTileRow(k)[from:][:len(block.LogP)]
				w.job.Family.Density(block)
			})
		}
		x0, x1, x2, x3, x4, x5, x6, x7 := getTileRow(0), getTileRow(1), getTileRow(2), getTileRow(3), getTileRow(4), getTileRow(5), getTileRow(6), getTileRow(7)
		for i := range x0 { // the stride has room for a whole last line
			line := w.scanned[i*draws.stride+first:][:drawsPerCacheLine]
			line[0], line[1], line[2], line[3] = x0[i], x1[i], x2[i], x3[i]
			line[4], line[5], line[6], line[7] = x4[i], x5[i], x6[i], x7[i]
		}
	}
	w.batchResults = w.scanned
	return nil
}
