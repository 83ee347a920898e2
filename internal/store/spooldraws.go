package store

import (
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"gpusample/internal/diagnostics"
)

// Draws returns a view of the first iterations of every chain, valid until Finish or Close.
func (s *Spool) Draws(iterations int) diagnostics.Draws { return spoolDraws{s, iterations} }

type spoolDraws struct {
	*Spool
	iterations int
}

func (d spoolDraws) Shape() (chains, iterations, variables int) {
	return len(d.chains), d.iterations, len(d.names)
}

func (d spoolDraws) countDraws() int { return len(d.chains) * d.iterations }

func (d spoolDraws) Read(first, count int, out []float64) error {
	return d.readColumns(first, count, out)
}

var readBuffers = sync.Pool{New: func() any { return new([]float64) }}

// readColumns copies count columns to out[column*countDraws()+draw], with draws ordered by chain and then iteration.
func (d spoolDraws) readColumns(first, count int, out []float64) error {
	buffer := readBuffers.Get().(*[]float64)
	defer readBuffers.Put(buffer)
	for chain := range d.chains {
		if err := d.readChain(chain, first, first+count, out[chain*d.iterations:], buffer); err != nil {
			return fmt.Errorf("reading draws: %w", err)
		}
	}
	return nil
}

func (d spoolDraws) readChain(chain, firstColumn, endColumn int, out []float64, buffer *[]float64) error {
	c := &d.chains[chain]
	c.mutex.RLock()
	defer c.mutex.RUnlock()
	if err := c.eviction.Wait(); err != nil {
		return err
	}
	firstPanel, _ := locatePanel(d.width, firstColumn)
	lastPanel, lastWidth := locatePanel(d.width, endColumn-1)
	stride := d.countDraws()
	var lines [tile][]float64
	for start, end := 0, 0; start < d.iterations; start = end {
		if start >= len(c.segmentOf) || c.segmentOf[start] == nil {
			return fmt.Errorf("chain %d has no iteration %d", chain+1, start+1)
		}
		s := c.segmentOf[start]
		for end < min(d.iterations, len(c.segmentOf)) && c.segmentOf[end] == s {
			end++
		}
		panels, err := d.loadValues(s, firstPanel*s.capacity, (lastPanel+lastWidth-firstPanel)*s.capacity, buffer)
		if err != nil {
			return err
		}
		for column := firstColumn; column < endColumn; {
			first, width := locatePanel(d.width, column)
			rows, count := panels[(first-firstPanel)*s.capacity+column-first:], min(first+width, endColumn)-column
			for iteration := start; iteration < end; iteration += tile {
				height := min(end-iteration, tile)
				for k := range height {
					lines[k] = rows[(iteration+k-s.FirstIteration)*width:][:count]
				}
				transpose(out[(column-firstColumn)*stride+iteration:], stride, lines[:height])
			}
			column += count
		}
	}
	return nil
}

// loadValues returns count values of a segment from index on. It reads them into buffer if they are only on disk.
func (s *Spool) loadValues(from *segment, index, count int, buffer *[]float64) ([]float64, error) {
	if from.values != nil {
		return from.values[index:][:count], nil
	}
	*buffer = slices.Grow((*buffer)[:0], count)[:count]
	_, err := s.log.file.ReadAt(arrow.GetBytes(*buffer), from.Offset+8*int64(index))
	return *buffer, err
}
