package gpusample

import "gpusample/internal/model"

// A VariableArray is a scalar variable, or variables such as r_g[level,coefficient] with their dimensions and labels.
// Its fields are documented at [model.VariableArray].
type VariableArray = model.VariableArray

// ListArrays groups all variables of Names into arrays.
func (f *Fit) ListArrays() ([]VariableArray, error) {
	structure, err := f.saved.LoadStructure()
	if err != nil {
		return nil, err
	}
	return structure.ListArrays(), nil
}
