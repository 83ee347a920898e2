package store

// panelWidth is the number of columns that lie side by side in a segment. Writing a row then copies whole
// cache lines, and reading a block of columns takes one contiguous range.
const panelWidth = 32

var maxSegmentRows = 256

// A segment holds consecutive iterations of one chain, as values[panel][row][column of the panel].
// The last panel may be narrower than panelWidth.
type segment struct {
	segmentExtent
	capacity int       // rows per panel; equal to RowCount once the segment is sealed
	values   []float64 // nil if they are only on disk
	isOnDisk bool
}

// A segmentExtent locates a segment. Its field names are part of the checkpoint's gob encoding.
type segmentExtent struct {
	FirstIteration, RowCount int
	Offset                   int64 // in the log, in bytes
}

// chooseSegmentRows weighs the number of reads against the memory of the segments that are being filled.
func chooseSegmentRows(width, chains int) int {
	const maxSegmentBytes, maxOpenBytes = 16 << 20, 128 << 20
	rows := min(maxSegmentBytes, maxOpenBytes/max(chains, 1)) / (8 * width)
	return min(max(rows/tile*tile, tile), maxSegmentRows)
}

// locatePanel returns the first column and the width of the panel that holds a column, in rows of the given width.
func locatePanel(width, column int) (firstColumn, columnCount int) {
	firstColumn = column / panelWidth * panelWidth
	return firstColumn, min(panelWidth, width-firstColumn)
}

// setColumns stores values in row RowCount, from the given column on.
func (s *segment) setColumns(width, column int, values []float64) {
	for len(values) > 0 {
		first, count := locatePanel(width, column)
		copied := copy(s.values[first*s.capacity+s.RowCount*count:][column-first:count], values)
		column, values = column+copied, values[copied:]
	}
}

// shrinkToFit copies the values to a buffer without unused rows.
func (s *segment) shrinkToFit(width int) {
	values := make([]float64, 0, s.RowCount*width)
	for first := 0; first < width; first += panelWidth {
		_, count := locatePanel(width, first)
		values = append(values, s.values[first*s.capacity:][:s.RowCount*count]...)
	}
	s.values, s.capacity = values, s.RowCount
}
