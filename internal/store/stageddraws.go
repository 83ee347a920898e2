package store

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"gpusample/internal/diagnostics"
	"gpusample/internal/parallel"
)

// blockBytes is the size in which Finish copies the variables that were never read.
var blockBytes = 4 << 20

// syncIntervalBytes amortises the journal commit of a sync.
const syncIntervalBytes = 16 << 20

// StageDraws is Spool.Draws for the summary that is likely to be the last. Each block of variables that is read is also
// written to draws.arrow, so that the disk works while the processor summarises, and Finish need not read it again.
// The view is valid until the next call, Finish or Close.
func (w *Work) StageDraws(iterations int) (diagnostics.Draws, error) {
	if err := w.stageDraws(iterations); err != nil {
		return nil, fmt.Errorf("saving draws: %w", err)
	}
	return w.drawsFile, nil
}

// stagedDraws is a draws.arrow that is being written.
type stagedDraws struct {
	spoolDraws
	spoolWriteCount int64 // when the file was created
	file            *os.File
	prefix, suffix  []byte

	writeback   errgroup.Group
	syncRequest chan struct{}

	mutex         sync.Mutex
	blocks        map[int]writtenBlock // by first variable
	unsyncedBytes int64
}

type writtenBlock struct {
	endVariable int
	digest
}

// stageDraws starts draws.arrow afresh, unless it was started for the same draws.
func (w *Work) stageDraws(iterations int) (err error) {
	writeCount := w.spool.writeCount.Load()
	if d := w.drawsFile; d != nil && d.iterations == iterations && d.spoolWriteCount == writeCount {
		return nil
	}
	w.closeStagedDraws()
	d := &stagedDraws{spoolDraws: spoolDraws{w.spool, iterations}, spoolWriteCount: writeCount, blocks: map[int]writtenBlock{}}
	if d.prefix, d.suffix, err = encodeEnvelope(d.names, d.countDraws(), iterations); err != nil {
		return err
	}
	if d.file, err = w.lock.lease.createFile(w.staged(w.run, drawsFile), w.fileMode); err != nil {
		return err
	}
	w.drawsFile, d.syncRequest = d, make(chan struct{}, 1)
	d.writeback.Go(d.syncOnRequest)
	return nil
}

func (w *Work) closeStagedDraws() {
	if w.drawsFile != nil {
		_ = w.drawsFile.close() // finish has reported the errors of a file that is kept
		w.drawsFile = nil
	}
}

// syncOnRequest starts the writeback that the operating system would put off until the final sync.
func (d *stagedDraws) syncOnRequest() error {
	for range d.syncRequest {
		if err := change("sync", d.file.Sync); err != nil {
			return err
		}
	}
	return nil
}

func (d *stagedDraws) close() error {
	if d.file == nil {
		return nil
	}
	close(d.syncRequest)
	err := errors.Join(d.writeback.Wait(), d.file.Close())
	d.file = nil
	return err
}

func (d *stagedDraws) requestSync() {
	select {
	case d.syncRequest <- struct{}{}:
	default: // one is pending, and will cover all writes so far
	}
}

func (d *stagedDraws) computeOffset(variable int) int64 {
	return int64(len(d.prefix)) + 8*int64(variable)*int64(d.countDraws())
}

func (d *stagedDraws) Read(first, count int, out []float64) error {
	if err := d.readColumns(first, count, out); err != nil {
		return err
	}
	columns := arrow.GetBytes(out[:count*d.countDraws()])
	if err := writeAt(d.file, columns, d.computeOffset(first)); err != nil {
		return fmt.Errorf("saving draws: %w", err)
	}
	block := writtenBlock{first + count, computeDigest(columns)}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.blocks[first] = block
	if d.unsyncedBytes += block.Bytes; d.unsyncedBytes >= syncIntervalBytes {
		d.unsyncedBytes = 0
		d.requestSync()
	}
	return nil
}

// listMissingBlocks returns the first variable and the count of each block that must still be written.
// It forgets the blocks that overlap an earlier one.
func (d *stagedDraws) listMissingBlocks() (missing [][2]int) {
	blockSize, next := max(blockBytes/8/d.countDraws(), 1), 0
	addUpTo := func(end int) {
		for ; next < end; next += blockSize {
			missing = append(missing, [2]int{next, min(blockSize, end-next)})
		}
	}
	for _, first := range slices.Sorted(maps.Keys(d.blocks)) {
		if first < next {
			delete(d.blocks, first)
			continue
		}
		addUpTo(first)
		next = d.blocks[first].endVariable
	}
	addUpTo(len(d.names))
	return missing
}

// finish completes the file and makes it durable.
func (d *stagedDraws) finish() (digest, batches, error) {
	missing := d.listMissingBlocks()
	errs, buffers := make([]error, len(missing)), make([][]float64, parallel.CountWorkers(len(missing)))
	parallel.For(len(missing), func(worker, task int) {
		first, count := missing[task][0], missing[task][1]
		buffers[worker] = slices.Grow(buffers[worker][:0], count*d.countDraws())[:count*d.countDraws()]
		errs[task] = d.Read(first, count, buffers[worker])
	})
	err := errors.Join(cmp.Or(errs...), writeAt(d.file, d.prefix, 0), writeAt(d.file, d.suffix, d.computeOffset(len(d.names))))
	d.requestSync()
	parts := []digest{computeDigest(d.prefix)}
	for _, first := range slices.Sorted(maps.Keys(d.blocks)) {
		parts = append(parts, d.blocks[first].digest)
	}
	layout := batches{Rows: d.countDraws(), Offsets: []int64{d.computeOffset(0)}}
	return concatenateDigests(append(parts, computeDigest(d.suffix))), layout, errors.Join(err, d.close())
}
