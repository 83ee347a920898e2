package gpu

import (
	"cmp"

	"gpusample/internal/opencl"
)

// upload puts the cells and tables on the device, and returns each tile's as kernel arguments.
func upload(c *opencl.Context, s *shape) ([][]any, error) {
	queue, err := c.Queue()
	if err != nil {
		return nil, err
	}
	keep := func(b opencl.Buffer, failure error) any {
		err = cmp.Or(err, failure)
		return b
	}
	predictors, terms := keep(c.Upload(opencl.Bytes(s.predictors))), keep(c.Upload(opencl.Bytes(s.terms)))
	var tiles [][]any
	for _, p := range s.plans {
		sizes := s.listBufferSizes(p)
		values := keep(c.Fill(queue, sizes[0], func(memory []byte) { s.packScalars(memory, s.columns, p.first, p.end, s.block) }))
		levels := keep(c.Fill(queue, sizes[1], func(memory []byte) {
			if s.wideLevels {
				interleave(opencl.View[int32](memory), s.factors, p.first, p.end, s.block)
			} else {
				interleave(opencl.View[uint16](memory), s.factors, p.first, p.end, s.block)
			}
		}))
		weights := keep(c.Fill(queue, sizes[2], func(memory []byte) { s.packScalars(memory, [][]float64{p.weights}, 0, len(p.weights), 1) }))
		tile := []any{predictors, terms, values, levels}
		for _, table := range p.listTables() {
			tile = append(tile, keep(c.Upload(table)))
		}
		if err != nil {
			return nil, err
		}
		tiles = append(tiles, append(tile, weights))
	}
	return tiles, nil
}

// packScalars is interleave for the kernel's scalars.
func (l *layout) packScalars(memory []byte, columns [][]float64, first, end, block int) {
	if l.mixed {
		interleave(opencl.View[float32](memory), columns, first, end, block)
	} else {
		interleave(opencl.View[float64](memory), columns, first, end, block)
	}
}

// listBufferSizes returns the bytes in each of a tile's buffers: its values, levels and weights, then its tables.
func (s *shape) listBufferSizes(p *plan) []int {
	cells, levelSize := ceilDiv(p.end-p.first, s.block)*s.block, 2
	if s.wideLevels {
		levelSize = 4
	}
	sizes := []int{cells * len(s.columns) * s.getScalarSize(), cells * len(s.factors) * levelSize, len(p.weights) * s.getScalarSize()}
	for _, table := range p.listTables() {
		sizes = append(sizes, len(table))
	}
	return sizes
}

// listTables returns the tables in the order of the kernel's arguments.
func (p *plan) listTables() [][]byte {
	return [][]byte{
		opencl.Bytes(p.runs), opencl.Bytes(p.slopeRows), opencl.Bytes(p.windows), opencl.Bytes(p.products), opencl.Bytes(p.sums), opencl.Bytes(p.sources),
	}
}
