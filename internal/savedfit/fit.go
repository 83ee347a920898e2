// Package savedfit interprets the files of a finished fit: its manifest, its model structure and its data.
package savedfit

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strconv"

	"gpusample/internal/design"
	"gpusample/internal/diagnostics"
	"gpusample/internal/inputerr"
	"gpusample/internal/model"
	"gpusample/internal/prior"
	"gpusample/internal/store"
	"gpusample/internal/table"
)

// A Fit is an open fit directory. It is safe for concurrent use.
type Fit struct {
	Manifest
	Files *store.Directory
	// TemporaryDirectory, if set, is removed by Close.
	TemporaryDirectory string
}

// Open opens a saved fit.
func Open(dir string) (*Fit, error) {
	files, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	fit := &Fit{Files: files}
	if err := files.Manifest(&fit.Manifest); err != nil {
		return nil, errors.Join(err, files.Close())
	}
	fit.Precision = cmp.Or(fit.Precision, "double") // the only one before the field existed
	return fit, nil
}

// Close closes the fit's files.
func (f *Fit) Close() error {
	err := f.Files.Close()
	if f.TemporaryDirectory != "" {
		err = errors.Join(err, os.RemoveAll(f.TemporaryDirectory))
	}
	return err
}

// Names lists the variables, as brms names them. The caller must not change it.
func (f *Fit) Names() []string { return f.Files.Names() }

// Summary describes every variable, in the order of Names.
func (f *Fit) Summary() ([]diagnostics.Summary, error) { return f.Files.Summary() }

// Variable returns the draws of one variable, chain after chain.
func (f *Fit) Variable(name string) ([]float64, error) {
	index := slices.Index(f.Names(), name)
	if index < 0 {
		return nil, inputerr.Errorf("the fit has no variable %q%s", name, inputerr.Suggest(name, f.Names()))
	}
	draws := make([]float64, f.Chains*f.Draws)
	return draws, f.Files.Draws().Read(index, 1, draws)
}

// LoadStructure rebuilds the model's structure, which defines the variables.
func (f *Fit) LoadStructure() (*model.Structure, error) {
	d, err := f.Files.ReadDesign()
	if err != nil {
		return nil, err
	}
	choices, err := design.ParseFamilies(d.Syntax, f.Model.Family)
	if err != nil {
		return nil, err
	}
	return model.NewStructure(d, choices)
}

// RequireAllRows refuses a fit that cannot be cross-validated, as it lacks the likelihood of some rows. The error refers
// to the fit by name.
func (f *Fit) RequireAllRows(name string) error {
	switch {
	case f.Model.PriorOnly:
		return inputerr.Errorf("%s is of the prior only, and has no rows to leave out; fit it without --prior-only", name)
	case f.HeldOutRows != nil:
		return inputerr.Errorf("%s is a fold that holds out %d rows; give the fit to all rows", name, len(f.HeldOutRows))
	}
	return nil
}

// SelectLikelihoodRows returns the fitted frame, with a weight of 0 in any HeldOutRows.
func (f *Fit) SelectLikelihoodRows(fitted *design.Frame) *design.Frame {
	if f.HeldOutRows == nil {
		return fitted
	}
	return fitted.HoldOut(f.HeldOutRows)
}

// ResolvePriors returns the fit's top-level priors. s and fitted are from LoadStructure and ReadFittedRows.
func (f *Fit) ResolvePriors(s *model.Structure, fitted *design.Frame) (*model.TopLevelPriors, error) {
	options := model.Options{PriorOnly: f.Model.PriorOnly, FormatLocation: strconv.Itoa}
	for _, text := range f.Model.Priors {
		statement, err := prior.Parse(text)
		if err != nil {
			return nil, err
		}
		options.Priors = append(options.Priors, statement)
	}
	var err error
	if options.Families, err = design.ParseFamilies(s.Design.Syntax, f.Model.Family); err != nil {
		return nil, err
	}
	s.Design.RestoreColumnTerms(fitted)
	return model.ResolveTopLevelPriors(s.Design, fitted, options)
}

// ReadFittedRows returns the fit's copy of the data, and the frame of its fitted rows.
func (f *Fit) ReadFittedRows(d *design.Design) (*table.Table, *design.Frame, error) {
	t, err := table.Read(f.Files.DataPath(), nil)
	if err != nil {
		return nil, nil, err
	}
	frame, err := d.Apply(t, design.Everything, true)
	return t, frame, err
}
