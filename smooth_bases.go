package gpusample

import "gpusample/internal/model"

// A SmoothBasis tabulates the basis functions of a smooth, and names their coefficients. Its fields are documented at
// [model.SmoothBasis].
type SmoothBasis = model.SmoothBasis

// TabulateSmoothBases returns the basis of each s() and t2() in each linear predictor.
func (f *Fit) TabulateSmoothBases() ([]SmoothBasis, error) {
	structure, err := f.saved.LoadStructure()
	if err != nil {
		return nil, err
	}
	return structure.TabulateSmoothBases(), nil
}
