package tablewriter

import (
	"math"
	"math/bits"
)

// A numberCache keeps the text of recent numbers, since the predictions of identical rows repeat theirs. It is
// direct-mapped, and serves one format.
type numberCache struct {
	entries []cacheEntry // nil while the table is too short to repay them
	calls   int
}

type cacheEntry struct {
	value, scale uint64
	kind         kind // label in an empty entry
	length       uint8
	text         [30]byte
}

const cacheBits, callsBeforeCaching = 17, 1 << 15

const goldenRatio = 0x9e3779b97f4a7c15 // for Fibonacci hashing

// appendNumber appends what format would append for cell, which is not a label.
func (c *numberCache) appendNumber(line []byte, cell *Cell, format func(Cell, []byte) []byte) []byte {
	if c.calls++; c.calls == callsBeforeCaching {
		c.entries = make([]cacheEntry, 1<<cacheBits)
	}
	if c.entries == nil || cell.kind == count {
		return format(*cell, line)
	}
	value, scale := math.Float64bits(cell.value), math.Float64bits(cell.scale)
	e := &c.entries[value*goldenRatio>>(64-cacheBits)]
	if e.value == value && e.scale == scale && e.kind == cell.kind {
		return append(line, e.text[:e.length]...)
	}
	start := len(line)
	if line = format(*cell, line); len(line)-start <= len(e.text) {
		e.value, e.scale, e.kind, e.length = value, scale, cell.kind, uint8(copy(e.text[:], line[start:]))
	}
	return line
}

// A runCache is a numberCache for runs of adjacent numbers in CSV, such as the summary that identical rows share. It costs
// one cache miss for a run, and not one for each number.
type runCache struct {
	entries []runEntry
	calls   int
}

const maxRunLength, maxNumberLength = 7, 24

type runEntry struct {
	values        [maxRunLength]uint64
	count, length uint8
	text          [maxRunLength * (maxNumberLength + 1)]byte
}

// appendRun appends the leading numbers of cells that are no counts, separated by commas, and returns how many it took.
// There must be at least one.
func (c *runCache) appendRun(line []byte, cells []Cell) ([]byte, int) {
	var values [maxRunLength]uint64
	hash, runLength := uint64(0), 0
	for ; runLength < min(len(cells), maxRunLength) && cells[runLength].kind != label && cells[runLength].kind != count; runLength++ {
		values[runLength] = math.Float64bits(cells[runLength].value)
		hash = (bits.RotateLeft64(hash, 32) ^ values[runLength]) * goldenRatio
	}
	if c.calls++; c.calls == callsBeforeCaching {
		c.entries = make([]runEntry, 1<<cacheBits)
	}
	var e *runEntry
	if c.entries != nil {
		if e = &c.entries[hash>>(64-cacheBits)]; int(e.count) == runLength && e.values == values {
			return append(line, e.text[:e.length]...), runLength
		}
	}
	start := len(line)
	for i := range runLength {
		if i > 0 {
			line = append(line, ',')
		}
		line = cells[i].appendExact(line)
	}
	if e != nil {
		e.values, e.count, e.length = values, uint8(runLength), uint8(copy(e.text[:], line[start:]))
	}
	return line, runLength
}
