// Package likelihood is the seam between a model and the backends: the cells that a backend sums
// over, and the call that takes coefficients in and gives the log-likelihood and its gradient out.
package likelihood

import "gpusample/family"

// Cells is the data side of a likelihood. Nothing changes it once a backend has it.
type Cells struct {
	Family family.Family
	Count  int         // may be 0
	Stats  [][]float64 // [statistic][cell], from Family.Reduce
	// Designs make the family's linear predictors, in its order. The coefficient vector holds
	// each predictor's Width coefficients in turn.
	Designs []Design
	Serial  Serial // or nil for independent cells
}

// A Design gives the inputs of Copies consecutive linear predictors, each with its own coefficients:
// the intercept if there is one, then one per dense column, then one per level of each indexed term.
type Design struct {
	Copies    int
	Offset    []float64 // [cell], or nil
	Intercept bool
	Dense     [][]float64 // [column][cell]
	Indexed   []Indexed
}

// An Indexed term adds Value[cell] times the coefficient of Level[cell].
// Terms on one factor share one Level slice. Models sort the cells by the term with most levels,
// which a backend may detect and exploit but not assume.
type Indexed struct {
	Levels int
	Level  []int32   // [cell], each in [0, Levels); a level may have no cell
	Value  []float64 // [cell], or nil for ones
	// AliasOffset, if above 0, says that the term has no coefficients of its own. It shares those of the term that many
	// indices before it in the design, which has as many Levels and is no alias.
	AliasOffset int
}

// Width is the number of coefficients of one predictor.
func (d *Design) Width() int {
	width := len(d.Dense)
	if d.Intercept {
		width++
	}
	for _, term := range d.Indexed {
		if term.AliasOffset == 0 {
			width += term.Levels
		}
	}
	return width
}

// Constant reports whether the predictor is the same in every cell, like a sigma without a formula.
func (d *Design) Constant() bool {
	return d.Offset == nil && len(d.Dense) == 0 && len(d.Indexed) == 0
}

// Coefficients is the length of the coefficient vector.
func (c *Cells) Coefficients() (count int) {
	if predictors := LayOut(c.Designs); len(predictors) > 0 {
		count = predictors[len(predictors)-1].End
	}
	if c.Serial != nil {
		count += c.Serial.CountParameters()
	}
	return count
}

// A Backend evaluates one likelihood for a fixed number of chains.
type Backend interface {
	// Chain returns the evaluator of a chain. Different chains may be used from different goroutines.
	Chain(index int) Evaluator
	Close() error
}

// An Evaluator serves one chain. A device launches once every chain of a batch that is between
// Begin and End has called Eval, so each such chain needs its own goroutine and must reach End.
type Evaluator interface {
	Begin()
	End()
	// Eval returns the log-likelihood, up to a constant, and overwrites grad. It keeps no slice and
	// allocates nothing. Its result depends neither on the chain, nor on who shared the launch, nor
	// on the number of cores. An impossible point gives -Inf or NaN; an error means the backend failed.
	Eval(coef, grad []float64) (float64, error)
}
