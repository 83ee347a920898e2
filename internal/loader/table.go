// Package loader reads the data of a parsed spec and builds its model.
package loader

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"gpusample/internal/async"
	"gpusample/internal/config"
	"gpusample/internal/design"
	"gpusample/internal/inputerr"
	"gpusample/internal/table"
)

// ReadTable reads the data file at path, unless inMemory is not nil.
func ReadTable(path string, inMemory config.Columns, options table.Options) (*table.Table, error) {
	switch {
	case inMemory != nil:
		return table.NewWith("data", inMemory, options)
	case path == "":
		return nil, inputerr.Errorf("there are no data; give --data, or --model with a file that names them")
	}
	t, err := table.ReadWith(path, options)
	if errors.Is(err, fs.ErrNotExist) && filepath.Separator == '/' && strings.Contains(path, `\`) {
		err = fmt.Errorf("%w; %s", err, config.BackslashAdvice)
	}
	return t, err
}

// ReadTableContext reads the columns that spec uses, and returns as soon as ctx ends.
func ReadTableContext(ctx context.Context, spec *config.Parsed, path string, inMemory config.Columns) (*table.Table, error) {
	options := design.BuildReadOptions(spec.ParsedFormula, spec.ParsedFamilies, spec.Columns)
	options.Format = spec.DataFormat
	return async.Start(func() (*table.Table, error) {
		t, err := ReadTable(path, inMemory, options)
		if err != nil || !spec.ParsedFormula.HasDot() {
			return t, err
		}
		expanded, err := spec.ParsedFormula.ExpandDot(t.Names())
		if err != nil {
			return nil, err
		}
		t.KeepColumns(expanded.Columns()) // so that the fit's copy of the data lacks the x of ". - x"
		return t, nil
	}).Wait(ctx)
}
