package run

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"

	"gpusample/internal/config"
	"gpusample/internal/inputerr"
	"gpusample/internal/loader"
)

// resolveMatrices reads the matrices that the caller gave, and puts them in the request and in spec. A resumed fit
// has copies, so it needs no others, but any others must be the same.
func (r *requestResolver) resolveMatrices(given config.Spec, spec *config.Parsed, recorded *request) error {
	source := *spec
	source.Data2, source.Matrices = given.Data2, given.Matrices
	matrices, err := loader.ReadMatrices(&source)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(recorded.MatrixCopies)) {
		if matrices[name] != nil && !reflect.DeepEqual(matrices[name], recorded.MatrixCopies[name]) {
			return inputerr.Errorf("data2 %s: the matrix has changed since the fit in %s began; restore it, resume without the model to use the fit's copy, or fit afresh with --force",
				name, r.outputDirectory)
		}
		matrices[name] = recorded.MatrixCopies[name]
	}
	paths := maps.Clone(recorded.Data2)
	for name, path := range paths {
		if !filepath.IsLocal(path) { // a fit records no directory outside the project
			paths[name] = filepath.Base(path)
		}
	}
	spec.Matrices, recorded.MatrixCopies, spec.Data2, recorded.Data2 = matrices, matrices, paths, paths
	return nil
}
