package backendtest

import (
	"errors"
	"fmt"

	"gpusample/likelihood"
)

// mixedAccuracy allows about 1,000 ulp of fp32, since the tails amplify the rounding of a predictor of about 100.
// A slope is a difference of terms of order 1, such as a count and a probability, so its error is absolute.
var mixedAccuracy = accuracy{tolerance: 1e-4, step: 0.1, minSlope: 0.01, underflow: 1e-30}

// A MixedBackend is a backend in mixed precision, which a Fixture holds to the accuracy of fp32.
type MixedBackend struct {
	likelihood.Backend
	accuracy accuracy
}

// OpenMixed returns an Open whose backends are in mixed precision, about a point that no test evaluates.
func OpenMixed(open Open) Open {
	return func(cells *likelihood.Cells, chains int) (likelihood.Backend, error) {
		backend, err := open(cells, chains)
		if err != nil {
			return nil, err
		}
		reference := append([]float64{}, Point(cells, -1)...) // not nil, even without coefficients
		if switcher, ok := backend.(likelihood.PrecisionSwitcher); !ok {
			err = fmt.Errorf("%T is not a likelihood.PrecisionSwitcher", backend)
		} else {
			err = switcher.SetReference(reference)
		}
		if err != nil {
			return nil, errors.Join(err, backend.Close())
		}
		mixed := &MixedBackend{backend, mixedAccuracy}
		logp, _ := mixedAccuracy.sumCells(cells, reference)
		mixed.accuracy.referenceMagnitude = logp.magnitude
		return mixed, nil
	}
}
