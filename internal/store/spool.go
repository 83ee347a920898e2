package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"golang.org/x/sync/errgroup"

	"gpusample/internal/hugepage"
	"gpusample/internal/inputerr"
)

// maxResidentBytes of draws stay in memory, so a short fit never writes its spool.
var maxResidentBytes int64 = 512 << 20

// A Spool holds the draws of a running fit, in a log of segments that only ever grows: a draw that is
// written again goes to a new segment. Nothing that follows a checkpoint can therefore alter its draws.
type Spool struct {
	lease       *lease
	path        string
	mode        fs.FileMode
	run         int // the one that the file is named after
	names       []string
	width       int // of a row: the variables, then the sampler's statistics
	segmentRows int

	chains        []spoolChain
	writeCount    atomic.Int64
	residentBytes atomic.Int64

	logMutex sync.Mutex
	log      appender // it has no file until a segment is written
}

// A spoolChain is one chain's part of a Spool. Chains share no lock, except between their background writes.
type spoolChain struct {
	mutex     sync.RWMutex
	segments  []*segment // in order of creation
	segmentOf []*segment // by iteration; nil if there is no draw
	open      *segment   // the last segment, while it takes rows

	eviction errgroup.Group // writes one segment while the chain fills the next
	spare    []float64      // that segment's buffer, free once eviction is done
}

// A spoolMark is a spool as it stood at a checkpoint.
type spoolMark struct {
	Run      int // 0 if there was none
	Names    digest
	Segments [][]segmentExtent // by chain
	Log      digest
}

// Spool returns the storage for the draws of the named variables. Under Resume it holds those that
// were written before the last Save, or those of the finished fit.
func (w *Work) Spool(names []string, chains int) (*Spool, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := &Spool{lease: w.lock.lease, path: w.staged(w.run, spoolFile), mode: w.fileMode, run: w.run, names: names, width: len(names) + statsWidth, chains: make([]spoolChain, chains)}
	s.segmentRows = chooseSegmentRows(s.width, chains)
	w.spool = s
	var err error
	switch mark := w.earlier.Spool; {
	case mark.Run > 0:
		if mark.Names != digestOf(names) || len(mark.Segments) != chains {
			return nil, w.otherModel()
		}
		s.restore(mark)
		s.log.file, err = os.OpenFile(w.staged(mark.Run, spoolFile), os.O_RDWR, 0)
	case w.base != nil && w.earlier.State != nil: // Restart clears State
		if !slices.Equal(w.base.Names(), names) || w.base.storage.Chains != chains {
			return nil, w.otherModel()
		}
		err = s.load(w.base)
	}
	return s, err
}

func (w *Work) otherModel() error {
	return inputerr.Errorf("%s holds a fit with other variables or another number of chains; resume it unchanged, or start again with --force", w.layout)
}

func digestOf(names []string) (d digest) {
	for _, name := range names {
		_, _ = d.Write(append([]byte(name), 0))
	}
	return d
}

func (s *Spool) restore(mark spoolMark) {
	s.run, s.log.digest = mark.Run, mark.Log
	for chain, extents := range mark.Segments {
		c := &s.chains[chain]
		for _, extent := range extents {
			restored := &segment{segmentExtent: extent, capacity: extent.RowCount, isOnDisk: true}
			c.segments = append(c.segments, restored)
			for row := range extent.RowCount {
				c.assignIteration(extent.FirstIteration+row, restored)
			}
		}
	}
}

func (c *spoolChain) assignIteration(iteration int, to *segment) {
	for len(c.segmentOf) <= iteration {
		c.segmentOf = append(c.segmentOf, nil)
	}
	c.segmentOf[iteration] = to
}

func (s *Spool) load(f *Directory) error {
	stats, err := f.Stats()
	if err != nil {
		return err
	}
	return f.Each(func(chain, iteration int, values []float64) error {
		return s.Write(chain, iteration, &stats[chain*f.storage.Iterations+iteration], values)
	})
}

// Write stores a draw, in place of any earlier one at that chain and iteration, both from 0. It is safe for
// concurrent use and keeps neither argument. It is fastest if each chain's iterations arrive in order.
func (s *Spool) Write(chain, iteration int, stats *Stats, values []float64) error {
	if len(values) != len(s.names) {
		return fmt.Errorf("saving draws: got %d values for %d variables", len(values), len(s.names))
	}
	c := &s.chains[chain]
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if open := c.open; open == nil || open.RowCount == open.capacity || iteration != open.FirstIteration+open.RowCount {
		buffer, err := s.sealSegment(c)
		if err != nil {
			return fmt.Errorf("saving draws: %w", err)
		}
		if buffer == nil {
			buffer = hugepage.Make[float64](s.segmentRows * s.width)
		}
		c.open = &segment{FirstIteration: iteration, capacity: s.segmentRows, values: buffer}
		c.segments = append(c.segments, c.open)
	}
	statistics := stats.Values()
	c.open.setColumns(s.width, 0, values)
	c.open.setColumns(s.width, len(values), statistics[:])
	c.open.RowCount++
	c.assignIteration(iteration, c.open)
	s.writeCount.Add(1)
	return nil
}

// sealSegment closes the chain's open segment, and returns a buffer for the next one if it has any to spare.
// Beyond maxResidentBytes, the segment moves to disk in the background.
func (s *Spool) sealSegment(c *spoolChain) (buffer []float64, err error) {
	if err := c.eviction.Wait(); err != nil {
		return nil, err
	}
	sealed := c.open
	buffer, c.spare, c.open = c.spare, nil, nil
	if sealed == nil {
		return buffer, nil
	}
	isFull := sealed.RowCount == sealed.capacity
	if !isFull {
		buffer = sealed.values
		sealed.shrinkToFit(s.width)
	}
	if s.residentBytes.Add(8*int64(len(sealed.values))) > maxResidentBytes {
		c.eviction.Go(func() error {
			if err := s.appendToLog(sealed); err != nil {
				return err
			}
			if isFull {
				c.spare = sealed.values
			}
			sealed.values = nil
			return nil
		})
	}
	return buffer, nil
}

func (s *Spool) appendToLog(sealed *segment) (err error) {
	s.logMutex.Lock()
	defer s.logMutex.Unlock()
	if s.log.file == nil {
		s.log.file, err = s.lease.createFile(s.path, s.mode)
	} else {
		err = s.lease.verify() // a run that takes over appends to the same file
	}
	if err != nil {
		return err
	}
	sealed.Offset = s.log.Bytes
	_, err = s.log.Write(arrow.GetBytes(sealed.values))
	sealed.isOnDisk = err == nil
	return err
}

// sealAll returns each chain's segments as they stand. Later draws go to new ones.
func (s *Spool) sealAll() ([][]*segment, error) {
	segments := make([][]*segment, len(s.chains))
	for chain := range s.chains {
		c := &s.chains[chain]
		c.mutex.Lock()
		buffer, err := s.sealSegment(c)
		if err = errors.Join(err, c.eviction.Wait()); buffer != nil {
			c.spare = buffer
		}
		segments[chain] = c.segments
		c.mutex.Unlock()
		if err != nil {
			return nil, err
		}
	}
	return segments, nil
}

// mark makes the segments from sealAll durable. The chains may write meanwhile.
func (s *Spool) mark(segments [][]*segment) (spoolMark, error) {
	mark := spoolMark{Run: s.run, Names: digestOf(s.names), Segments: make([][]segmentExtent, len(segments))}
	for chain := range segments {
		for _, sealed := range segments[chain] {
			if !sealed.isOnDisk {
				if err := s.appendToLog(sealed); err != nil {
					return spoolMark{}, err
				}
			}
			mark.Segments[chain] = append(mark.Segments[chain], sealed.segmentExtent)
		}
	}
	if err := s.appendToLog(&segment{}); err != nil { // creates the file even if there are no draws
		return spoolMark{}, err
	}
	s.logMutex.Lock()
	mark.Log = s.log.digest
	s.logMutex.Unlock()
	return mark, change("sync", s.log.file.Sync)
}

// close ignores errors: all that matters in the log was synced.
func (s *Spool) close() {
	for chain := range s.chains {
		_ = s.chains[chain].eviction.Wait()
	}
	if s.log.file != nil {
		_ = s.log.file.Close()
	}
}
