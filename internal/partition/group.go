package partition

import (
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"gpusample/internal/hugepage"
	"gpusample/internal/parallel"
)

// Columns are the keys of Group. A nil column is constant.
type Columns struct {
	Levels [][]int32
	Values [][]float64
}

// Group partitions rows into classes that agree in all columns, on all cores.
//
// It buckets the rows by a 64-bit hash, so that each bucket's table fits a cache, takes rows with equal hashes
// to be equal, and then verifies that.
func Group(rowCount int, columns Columns) *Partition {
	columns.Levels, columns.Values = dropRepeats(columns.Levels), dropRepeats(columns.Values)
	if rowCount == 0 || len(columns.Levels)+len(columns.Values) == 0 {
		return Whole(rowCount)
	}
	for seed := uint64(1); ; seed++ {
		if firstRows, scratch := findFirstRows(columns.computeHashes(rowCount, seed)); columns.agreeWith(firstRows) {
			return numberClasses(firstRows, scratch)
		}
	}
}

// dropRepeats omits the columns that are empty or share their memory with an earlier one.
func dropRepeats[T any](columns [][]T) (distinct [][]T) {
	isSeen := map[*T]bool{}
	for _, column := range columns {
		if len(column) > 0 && !isSeen[&column[0]] {
			distinct, isSeen[&column[0]] = append(distinct, column), true
		}
	}
	return distinct
}

func getKey(x float64) uint64 { return math.Float64bits(x + 0) } // -0 + 0 is 0

func mixHash(hash, multiplier uint64) uint64 {
	high, low := bits.Mul64(hash, multiplier)
	return high ^ low
}

func (c Columns) computeHashes(rowCount int, seed uint64) []uint64 {
	const blockSize = 2048 // hashes that stay in the first-level cache
	multiplier, hashes := seed*0x9e3779b97f4a7c15|1, hugepage.Make[uint64](rowCount)
	parallel.ForRanges(rowCount, func(start, end int) {
		for ; start < end; start += blockSize {
			block := hashes[start:min(start+blockSize, end)]
			for i := range block {
				block[i] = 0xbf58476d1ce4e5b9 * seed
			}
			for _, column := range c.Levels {
				for i, level := range column[start:][:len(block)] {
					block[i] = mixHash(block[i]^uint64(level), multiplier)
				}
			}
			for _, column := range c.Values {
				for i, x := range column[start:][:len(block)] {
					block[i] = mixHash(block[i]^getKey(x), multiplier)
				}
			}
		}
	})
	return hashes
}

// findFirstRows returns, for each row, the first row with its hash, and a free array of that length.
func findFirstRows(hashes []uint64) (firstRows, scratch []int32) {
	const bucketRowBits, maxBucketBits = 13, 11
	bucketBits := min(max(bits.Len(uint(len(hashes)))-bucketRowBits, 0), maxBucketBits)
	buckets := hugepage.Make[int32](len(hashes))
	parallel.ForRanges(len(hashes), func(start, end int) {
		for row := start; row < end; row++ {
			buckets[row] = int32(hashes[row] >> (64 - bucketBits))
		}
	})
	order, starts := Order(buckets, 1<<bucketBits)
	firstRows = buckets
	parallel.ForRanges(len(hashes), func(start, end int) { fillIndices(firstRows, start, end) })
	tables := make([]hashTable, parallel.CountWorkers(1<<bucketBits))
	parallel.For(1<<bucketBits, func(worker, bucket int) {
		rows, table := order[starts[bucket]:starts[bucket+1]], tables[worker]
		table.reset(min(len(rows), 1<<(bucketRowBits+2)))
		var gathered [256]uint64 // a loop of loads alone overlaps their cache misses
		for block := range slices.Chunk(rows, len(gathered)) {
			for i, row := range block {
				gathered[i] = hashes[row]
			}
			for i, row := range block {
				if first := table.findOrInsert(gathered[i], row); first != row {
					firstRows[row] = first
				}
			}
		}
		tables[worker] = table
	})
	return firstRows, order
}

// A hashTable maps hashes to rows by open addressing, at a fraction of the cost of a built-in map.
type hashTable struct {
	entries []hashEntry // a power of two, at most half full
	count   int
}

type hashEntry struct {
	hash       uint64
	rowPlusOne int32 // 0 if the entry is empty
}

func (t *hashTable) reset(capacity int) {
	size := 2 << bits.Len(uint(capacity))
	t.entries, t.count = slices.Grow(t.entries[:0], size)[:size], 0
	clear(t.entries)
}

func (t *hashTable) findOrInsert(hash uint64, row int32) int32 {
	for index := hash; ; index++ {
		switch entry := &t.entries[index&uint64(len(t.entries)-1)]; {
		case entry.rowPlusOne == 0:
			*entry = hashEntry{hash, row + 1}
			if t.count++; 2*t.count > len(t.entries) {
				t.grow()
			}
			return row
		case entry.hash == hash:
			return entry.rowPlusOne - 1
		}
	}
}

func (t *hashTable) grow() {
	old := t.entries
	t.entries, t.count = make([]hashEntry, 2*len(old)), 0
	for _, entry := range old {
		if entry.rowPlusOne > 0 {
			t.findOrInsert(entry.hash, entry.rowPlusOne-1)
		}
	}
}

// agreeWith reports whether each row equals its first row in every column.
func (c Columns) agreeWith(firstRows []int32) bool {
	var hasCollision atomic.Bool
	parallel.ForRanges(len(firstRows), func(start, end int) {
		var repeats []int32
		for row := start; row < end; row++ {
			if int(firstRows[row]) != row {
				repeats = append(repeats, int32(row))
			}
		}
		var difference uint64
		for _, column := range c.Levels {
			for _, row := range repeats {
				difference |= uint64(column[row] ^ column[firstRows[row]])
			}
		}
		for _, column := range c.Values {
			for _, row := range repeats {
				difference |= getKey(column[row]) ^ getKey(column[firstRows[row]])
			}
		}
		if difference != 0 {
			hasCollision.Store(true)
		}
	})
	return !hasCollision.Load()
}

// numberClasses builds the partition in which each row is in the class of its first row. classOf becomes its Of.
func numberClasses(firstRows, classOf []int32) *Partition {
	rowCount := len(firstRows)
	firstClasses := make([]int, parallel.CountRanges(rowCount)+1)
	parallel.ForRanges(rowCount, func(start, end int) {
		count := 0
		for row := start; row < end; row++ {
			if int(firstRows[row]) == row {
				count++
			}
		}
		firstClasses[start/parallel.RangeSize+1] = count
	})
	for i := range firstClasses[1:] {
		firstClasses[i+1] += firstClasses[i]
	}
	switch firstClasses[len(firstClasses)-1] {
	case 1:
		return Whole(rowCount)
	case rowCount:
		return &Partition{Rows: rowCount, Of: firstRows, First: firstRows}
	}
	p := &Partition{Rows: rowCount, Of: classOf, First: hugepage.Make[int32](firstClasses[len(firstClasses)-1])}
	parallel.ForRanges(rowCount, func(start, end int) {
		class := firstClasses[start/parallel.RangeSize]
		for row := start; row < end; row++ {
			if int(firstRows[row]) == row {
				p.First[class], p.Of[row] = int32(row), int32(class)
				class++
			}
		}
	})
	parallel.ForRanges(rowCount, func(start, end int) {
		for row := start; row < end; row++ {
			if first := firstRows[row]; int(first) != row {
				p.Of[row] = p.Of[first]
			}
		}
	})
	return p
}
