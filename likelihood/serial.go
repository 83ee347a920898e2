package likelihood

// A Serial makes consecutive cells depend on each other, as correlated residuals do. The likelihood is then no sum over
// cells, and only the host evaluates it. Its parameters follow the designs' coefficients.
type Serial interface {
	CountParameters() int
	// NewEvaluator allocates an evaluator for one goroutine.
	NewEvaluator(cells *Cells) SerialEvaluator
}

// A SerialEvaluator evaluates cells that have a Serial. Its other methods describe the point of the last Eval.
type SerialEvaluator interface {
	// Eval is that of an Evaluator.
	Eval(coef, grad []float64) (float64, error)
	// GetScores returns [predictor][cell], the derivative of the log-likelihood in each linear predictor.
	GetScores() [][]float64
	// Decorrelate applies, in place, the lower triangular matrix that makes the residuals of a predictor's response
	// independent, each with the scale that the family gives its cell.
	Decorrelate(predictor int, column []float64)
	// ComputeShifts returns [predictor][cell], the additions to the means that replace the residuals by the
	// decorrelated ones. It is nil for the other predictors.
	ComputeShifts() [][]float64
}
