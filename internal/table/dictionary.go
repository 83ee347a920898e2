package table

import (
	"slices"
	"unsafe"

	"github.com/zeebo/xxh3"
)

// dictionary gives each distinct cell a code, in order of first sight. For millions of ids it is several
// times as fast as a map: it holds no pointers for the collector to follow, and grows without hashing again.
type dictionary struct {
	slots []slot // a power of two, at most half full
	text  []byte // the cells, end to end
	ends  []int  // of the cells in text
}

type slot struct {
	hash uint32
	next int32 // the code plus one, so that 0 is an empty slot
}

// view is b as a string, for as long as b is unchanged.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func (d *dictionary) len() int { return len(d.ends) }

func (d *dictionary) cell(code int) string {
	if code == 0 {
		return view(d.text[:d.ends[0]])
	}
	return view(d.text[d.ends[code-1]:d.ends[code]])
}

func (d *dictionary) cells() []string {
	cells := make([]string, d.len())
	for code := range cells {
		cells[code] = d.cell(code)
	}
	return cells
}

// code keeps a copy of a cell that is new.
func (d *dictionary) code(cell string) int32 {
	if 2*d.len() >= len(d.slots) {
		d.grow()
	}
	hash, mask := uint32(xxh3.HashString(cell)), uint32(len(d.slots)-1)
	for at := hash; ; at++ {
		switch s := &d.slots[at&mask]; {
		case s.next == 0:
			d.text = append(d.text, cell...)
			d.ends = append(d.ends, len(d.text))
			*s = slot{hash, int32(d.len())}
			return s.next - 1
		case s.hash == hash && d.cell(int(s.next-1)) == cell:
			return s.next - 1
		}
	}
}

func (d *dictionary) grow() {
	old := d.slots
	d.slots = make([]slot, max(64, 2*len(old)))
	clear(d.slots) // a fresh page that is read before it is written faults twice
	d.text, d.ends = slices.Grow(d.text, len(d.text)), slices.Grow(d.ends, len(d.ends))
	mask := uint32(len(d.slots) - 1)
	for _, s := range old {
		if s.next != 0 {
			at := s.hash
			for d.slots[at&mask].next != 0 {
				at++
			}
			d.slots[at&mask] = s
		}
	}
}
