package model

import (
	"gpusample/internal/design"
	"gpusample/internal/inputerr"
)

// CheckPointwiseLikelihood refuses a model whose likelihood has no factor for the observed responses of each row.
func (s *Structure) CheckPointwiseLikelihood() error {
	for _, latent := range s.Design.Latents {
		switch {
		case latent.Response < 0:
		case s.Design.Syntax.Responses[latent.Response].MeasurementError != nil:
			return inputerr.Errorf("%s | mi() with a standard error has no pointwise log-likelihood, since its family's density is that of the latent values; "+
				"write the standard error as se(..., sigma = TRUE)", latent.Expression)
		case latent.HasMissing && s.Design.HasResidualCorrelation:
			return inputerr.Errorf("%s | mi() with correlated residuals has no pointwise log-likelihood, since a row's joint density includes its imputed values; "+
				"add set_rescor(FALSE), or fit the complete rows", latent.Expression)
		}
	}
	return nil
}

// holdOut returns the frame that defines the likelihood. All else in a model is defined by the whole frame.
func (s *Structure) holdOut(frame *design.Frame, rows []int32) (*design.Frame, error) {
	if len(rows) == 0 {
		return frame, nil
	}
	for i, row := range rows {
		if row < 0 || int(row) >= len(frame.Rows) || i > 0 && row <= rows[i-1] {
			return nil, inputerr.Errorf("held-out row %d is not in ascending order among the %d fitted rows", row, len(frame.Rows))
		}
	}
	return frame.HoldOut(rows), s.CheckPointwiseLikelihood()
}
