package family

// Responses are the left-hand sides of the rows. Absent columns are nil.
type Responses struct {
	Y       [][]float64 // one column; for Counts one per category, where NaN means not on offer
	Trials  []float64
	Weights []float64
	SE      []float64
	Offset  []float64 // of mu; set only for a family whose Traits say AbsorbsOffset

	Censoring   []float64 // LeftCensored, Uncensored, RightCensored or IntervalCensored
	IntervalEnd []float64 // the upper end of an interval-censored response, whose lower end is Y; 0 in other rows
	// LowerBound and UpperBound are those of trunc(), and infinite where absent. Both are nil, or neither.
	LowerBound, UpperBound []float64
	Rate                   []float64 // the denominator of rate()
	Decision               []float64 // of dec(): 1 for the upper boundary, 0 for the lower
	ThresholdGroup         []float64 // of thres(gr =), as an index from 0
	// Covariates holds the columns that non-linear formulas read.
	Covariates [][]float64

	// Subset is 1 in the rows of subset() and 0 in the others, whose values are placeholders. Only a Joint reads it.
	Subset []float64
	// Components holds the responses of a Joint's families. Y is then the first one's.
	Components []*Responses
}

// The values of Responses.Censoring, which are brms's codes.
const (
	LeftCensored     = -1
	Uncensored       = 0
	RightCensored    = 1
	IntervalCensored = 2
)

// A Row is what a prediction needs of a row besides its predictors. Its fields are those of Responses.
type Row struct {
	Trials                 float64 // for Successes and Counts
	SE                     float64
	Offered                []bool // for Counts: the categories on offer, or nil for all
	LowerBound, UpperBound float64
	Rate                   float64
	ThresholdGroup         int
	Covariates             []float64
	IsOutsideSubset        bool
	Components             []Row // for a Joint
}

func (r *Responses) countRows() int { return len(r.Y[0]) }
