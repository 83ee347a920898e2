package kfold

import (
	"context"
	"errors"
	"path/filepath"

	"gpusample/internal/config"
	"gpusample/internal/inputerr"
	"gpusample/internal/partition"
	"gpusample/internal/run"
	"gpusample/internal/savedfit"
	"gpusample/internal/table"
)

// readGroups returns the group of each fitted row, or nil for random folds.
func readGroups(ctx context.Context, parents []*parent, o Options) ([]string, error) {
	if o.GroupLabels != nil {
		return selectFittedLabels(parents[0], o.GroupLabels)
	} else if o.Group == "" {
		return nil, nil
	}
	source, t, err := findGroupTable(ctx, parents, o)
	if err != nil {
		return nil, err
	}
	column, err := t.Column(o.Group)
	if err != nil {
		return nil, err
	}
	labels, err := column.Labels()
	if err != nil {
		return nil, err
	}
	groups := make([]string, len(source.DataRows))
	for i, row := range source.DataRows {
		if labels.Codes[row] < 0 {
			return nil, inputerr.Errorf("%s: column %q is missing in a fitted row; give every row a group", t.FormatLocation(int(row)), o.Group)
		}
		groups[i] = labels.Levels[labels.Codes[row]]
	}
	return groups, nil
}

func selectFittedLabels(p *parent, labels []string) ([]string, error) {
	if len(labels) != p.Table.Rows() {
		return nil, inputerr.Errorf("GroupLabels has %d elements, and the data have %d rows", len(labels), p.Table.Rows())
	}
	return partition.Pick(labels, p.DataRows), nil
}

// findGroupTable returns a table with the column o.Group, and the fit whose data it holds. A fit's copy of the data has
// only its model's columns.
func findGroupTable(ctx context.Context, parents []*parent, o Options) (*parent, *table.Table, error) {
	for _, p := range parents {
		if p.Table.Has(o.Group) {
			return p, p.Table, nil
		}
	}
	p, path := parents[0], o.Data
	if path == "" {
		var err error
		if path, err = run.FindDataFile(p.Fit, getDirectory(p.Fit)); err != nil {
			return nil, nil, err
		}
	}
	if path == "" || path == table.Stdin {
		return nil, nil, inputerr.Errorf("--group is %q, which is not a column of the model%s; for another column, give the fitted data file with --data",
			o.Group, inputerr.Suggest(o.Group, p.Table.Names()))
	}
	if _, err := run.VerifyFit(ctx, p.Fit, getDirectory(p.Fit), config.Spec{Data: path}); errors.Is(err, run.ErrDataChanged) {
		return nil, nil, inputerr.Errorf("%s differs from the data of %s; give the fitted data, with the column %q, as --data", path, p.Name, o.Group)
	} else if err != nil {
		return nil, nil, err
	}
	t, err := table.ReadWith(path, table.Options{Format: p.Fit.Model.DataFormat, Columns: []string{o.Group}})
	return p, t, err
}

func getDirectory(fit *savedfit.Fit) string { return filepath.Dir(fit.Files.DataPath()) }
