package table

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"gpusample/internal/inputerr"
)

// chunkBytes keeps a chunk and its parsed cells in the second-level cache.
const chunkBytes = 256 << 10

// A chunk is a range of whole rows, which one goroutine parses into its own part of each column.
type chunk struct {
	byteCount, firstLine int
	offset, capacity     int // of its part, in rows

	// Set by parsing.
	worker   int
	rowCount int
	runs     []run
	parts    []columnPart // by loaded column
	err      error
}

// readLayout finds the layout in a prefix of the text that is long enough to give the same result as all of it.
func readLayout(name string, text source, options *Options) (*layout, error) {
	for limit := int64(2 * sampleBytes); ; limit *= 8 {
		prefix, isComplete, err := text.readPrefix(min(limit, maxRowBytes))
		if err != nil {
			return nil, err
		}
		if !isComplete {
			prefix = prefix[:bytes.LastIndexByte(prefix, '\n')+1]
		}
		l, isExhausted, err := findLayout(name, prefix, options)
		switch {
		case isComplete || !isExhausted:
			return l, err
		case limit < maxRowBytes:
		case errors.Is(err, errOpenQuote) || err == nil:
			return l, err
		default:
			return nil, rowTooLong(name)
		}
	}
}

func rowTooLong(name string) error {
	return inputerr.Errorf("%s has a row beyond the size limit of %d MiB; check that it is a table with line ends", name, maxRowBytes>>20)
}

// openBody returns a stream of the text below the header.
func (l *layout) openBody(name string, text source) (io.Reader, error) {
	stream := text()
	if _, err := io.CopyN(io.Discard, stream, int64(l.body.at)); err != nil {
		return nil, reportChange(name, err)
	}
	return stream, nil
}

// listChunks cuts the body at line ends, and returns the most rows that it can hold. If hasMultilineCells,
// it scans the cells, so that no cut falls inside quotes.
func (l *layout) listChunks(name string, text source, hasMultilineCells bool) (chunks []chunk, capacity int, err error) {
	stream, err := l.openBody(name, text)
	if err != nil {
		return nil, 0, err
	}
	var pending []byte
	for line, isLast := l.body.line, false; !isLast; {
		readSize := max(chunkBytes, min(len(pending), maxRowBytes-len(pending)))
		pending = slices.Grow(pending, readSize)
		n, err := io.ReadFull(stream, pending[len(pending):][:readSize])
		if pending, isLast = pending[:len(pending)+n], err != nil; errors.Is(err, inputerr.ErrInput) {
			return nil, 0, err
		}
		end := len(pending)
		if !isLast {
			end = bytes.LastIndexByte(pending, '\n') + 1
		}
		if !isLast && hasMultilineCells && len(pending) < maxRowBytes { // beyond that, parsing reports the open quote
			end = l.findLastRowEnd(pending[:end])
		}
		if end == 0 && len(pending) >= maxRowBytes {
			return nil, 0, rowTooLong(name)
		}
		if end == 0 {
			continue
		}
		lineCount := bytes.Count(pending[:end], []byte("\n"))
		// A row has a byte per column, unless it is the short one that ends the read.
		c := chunk{byteCount: end, firstLine: line, offset: capacity, capacity: min(lineCount, end/len(l.header)+1)}
		if pending[end-1] != '\n' {
			c.capacity++
		}
		chunks, capacity, line = append(chunks, c), capacity+c.capacity, line+lineCount
		pending = pending[:copy(pending, pending[end:])]
	}
	return chunks, capacity, nil
}

// findLastRowEnd returns the length of the whole rows in lines, which may end inside a quoted cell.
func (l *layout) findLastRowEnd(lines []byte) int {
	for s := (scanner{data: lines, separator: l.separator}); s.at < len(lines); {
		rowStart := s.at
		for more := true; more; more = s.next() {
			if _, err := s.cell(); errors.Is(err, errOpenQuote) {
				return rowStart
			} else if err != nil { // parsing stops here as well
				return len(lines)
			}
		}
	}
	return len(lines)
}
