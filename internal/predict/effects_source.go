package predict

import (
	"context"

	"gpusample/internal/diagnostics"
	"gpusample/internal/model"
	"gpusample/internal/savedfit"
	"gpusample/internal/table"
)

// An EffectsSource is what effects need of a fit.
type EffectsSource struct {
	structure *model.Structure
	draws     *drawCache
	seed      uint64
	// usesFittedOffers keeps each fitted row's categories on offer, where otherwise all are.
	usesFittedOffers            bool
	readFittedRows, readNewRows func(Query) (*table.Table, error)
}

func loadEffectsSource(f *savedfit.Fit) (*EffectsSource, error) {
	s, err := f.LoadStructure()
	return &EffectsSource{
		structure: s, draws: newDrawCache(f.Files.Draws(), nil), seed: f.Seed,
		readFittedRows: func(o Query) (*table.Table, error) { return readFittedTable(f, s, o) },
		readNewRows:    func(o Query) (*table.Table, error) { return readRowsToPredict(f, o, s.Design) },
	}, err
}

// NewEffectsSource returns a source that keeps a subset of the draws between calls of ComputeOnRows.
func NewEffectsSource(s *model.Structure, draws diagnostics.Draws, subset []int, seed uint64) *EffectsSource {
	return &EffectsSource{structure: s, draws: newDrawCache(draws, subset), seed: seed, usesFittedOffers: true}
}

// ComputeOnRows is ComputeEffects over some of the fitted rows, in pure Go. o has no new rows and no files.
func (source EffectsSource) ComputeOnRows(ctx context.Context, rows *table.Table, o EffectsQuery) (*Effects, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	source.readFittedRows = func(Query) (*table.Table, error) { return rows, nil }
	a, _, err := newAverager(&source, &o, Placement{})
	if err != nil {
		return nil, err
	}
	e, labels, err := a.describeEffects(&o, nil)
	if err != nil {
		return nil, err
	}
	return e, a.summariseEffects(ctx, e, labels, &o)
}
