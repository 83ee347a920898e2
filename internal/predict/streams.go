package predict

import (
	"gpusample/internal/design"
	"gpusample/internal/stream"
)

// computeLevelKeys identifies each level of a grouping factor: a fitted one by its index in the fit, and an
// unseen one by its labels.
func (e *engine) computeLevelKeys(t *design.Term) []uint64 {
	fittedCount, unseen := max(1, len(t.Levels)), e.frame.Unseen[t.Factor].Labels
	keys := make([]uint64, fittedCount, fittedCount+len(unseen))
	for level := range keys {
		keys[level] = uint64(level)
	}
	for _, labels := range unseen {
		keys = append(keys, uint64(stream.HashLabels(labels...)))
	}
	return keys
}

// rowKeys holds a stream.Key for each row of a frame.
type rowKeys []stream.Key

// computeRowKeys keys each simulated response by the row's inputs, and by the count of earlier rows with the
// same inputs.
func (p *Predictor) computeRowKeys() rowKeys {
	keys := make(rowKeys, len(p.frame.Rows))
	for i := range p.frame.Parts {
		p.combinePart(keys, &p.Design.Parts[i], &p.frame.Parts[i])
	}
	for _, latent := range p.frame.Latents {
		keys.combineNumbers(latent.Offset)
		for _, t := range latent.Terms {
			keys.combineNumbers(t.Inputs...)
		}
	}
	for r, output := range p.Outputs {
		keys.combineNumbers(p.frame.Responses[r].ListRowColumns()...)
		for category, absent := range output.absent {
			for row, isAbsent := range absent {
				if isAbsent != 0 { // absent is nil in a table where every category is on offer
					keys[row] = keys[row].Combine(uint64(category))
				}
			}
		}
	}
	occurrences := map[stream.Key]uint64{}
	for row, key := range keys {
		keys[row] = key.Combine(occurrences[key])
		occurrences[key]++
	}
	return keys
}

func (e *engine) combinePart(keys rowKeys, part *design.Part, rows *design.PartRows) {
	keys.combineNumbers(rows.Offset)
	for _, dense := range rows.Dense {
		keys.combineNumbers(dense.Values)
	}
	for _, dummies := range rows.Dummies {
		for row, index := range dummies.Which {
			keys[row] = keys[row].Combine(uint64(index))
		}
		keys.combineNumbers(dummies.Values)
	}
	for i, t := range rows.Terms {
		keys.combineLevels(t.Level, e.computeLevelKeys(&part.Terms[i]))
		keys.combineNumbers(t.Columns...)
		keys.combineNumbers(t.Inputs...)
		for _, member := range t.Members {
			keys.combineLevels(member.Level, e.computeLevelKeys(&part.Terms[i]))
			keys.combineNumbers(member.Columns...)
		}
	}
	for i, product := range rows.Products {
		e.combinePart(keys, &part.Products[i].Part, &product.PartRows)
		for _, steps := range product.Steps {
			for row, step := range steps {
				keys[row] = keys[row].Combine(uint64(step))
			}
		}
	}
}

func (keys rowKeys) combineNumbers(columns ...[]float64) {
	for _, column := range columns {
		for row, x := range column {
			keys[row] = keys[row].CombineNumber(x)
		}
	}
}

func (keys rowKeys) combineLevels(levels []int32, levelKeys []uint64) {
	for row, level := range levels {
		keys[row] = keys[row].Combine(levelKeys[level])
	}
}
