// Package design turns a formula and a table into numbers, by R's rules: it learns levels, centres
// and scales from the fitted rows, and codes those and any new rows with them.
package design

import (
	"gpusample/family"
	"gpusample/internal/data2"
	"gpusample/internal/formula"
	"gpusample/internal/mspline"
	"gpusample/internal/spline"
)

// A Design is all that was learnt from the fitted rows. json.go gives its form in a saved fit.
type Design struct {
	Formula   string         `json:"formula"` // for display
	Syntax    *formula.Model `json:"-"`
	Responses []Response     `json:"-"` // per Syntax.Responses
	Parts     []Part         `json:"-"` // per Syntax.Parts
	// HasResidualCorrelation is brms's rescor.
	HasResidualCorrelation bool `json:"rescor,omitempty"`
	// Shrinkage names the shrinkage prior of each predictor that has one, by the prefix of its variables.
	Shrinkage map[string]string `json:"shrinkage,omitempty"`

	Latents []Latent `json:"latents,omitempty"`

	// What codes new rows. The keys of the first four are expressions as Formula spells them.
	Factors           map[string]Factor            `json:"factors,omitempty"`
	Scalings          map[string]Scaling           `json:"scalings,omitempty"`
	Polynomials       map[string]Polynomial        `json:"polynomials,omitempty"`
	Statistics        map[string]float64           `json:"statistics,omitempty"`         // mean(x) and the like
	Groupings         map[string]Grouping          `json:"groupings,omitempty"`          // by Term.Factor
	RegressionSplines map[string]spline.Regression `json:"regression_splines,omitempty"` // by expression
	DateColumns       []string                     `json:"date_columns,omitempty"`
	Pi                bool                         `json:"pi,omitempty"`        // pi is the number, as the data had no such column
	Orderings         map[string]Ordering          `json:"orderings,omitempty"` // by the x of mo()
	// TimeZones has the table.Column.Zone of each column of dates. A column without an entry is in UTC.
	TimeZones map[string]string `json:"time_zones,omitempty"`
	// SeriesTimes holds the times of an autocorrelation term, if they are labels or it is unstr().
	SeriesTimes []string `json:"series_times,omitempty"`
}

// A Factor is a predictor with levels.
type Factor struct {
	Levels    []string `json:"levels"` // the reference first
	Contrasts string   `json:"contrasts"`
}

// A Scaling maps x to (x - Centre) / Scale.
type Scaling struct {
	Centre float64 `json:"centre"`
	Scale  float64 `json:"scale"`
}

// A Polynomial defines orthonormal polynomials q of x by q[0] = 1 / Norms[0] and
// q[k+1] = ((x - Shifts[k]) q[k] - Norms[k] q[k-1]) / Norms[k+1], with q[-1] = 0.
type Polynomial struct {
	Shifts []float64 `json:"shifts"`
	Norms  []float64 `json:"norms"`
}

// A Grouping holds a grouping factor's levels as the data spell them.
type Grouping struct {
	Columns []string   `json:"columns"`
	Labels  [][]string `json:"labels"` // [column][level]
	// Members holds the columns of mm(), which share the levels. Columns then has only the factor's name.
	Members []string `json:"members,omitempty"`
}

// Response describes a left-hand side.
type Response struct {
	Name string `json:"name"` // as written, without trials() and the like
	// Factors replaces Design.Factors for one of several responses with subset(), whose rows have levels of their own.
	Factors    map[string]Factor `json:"factors,omitempty"`
	Suffix     string            `json:"suffix,omitempty"`     // in variable names, as in sigma_y1; "" for the only response
	Categories []string          `json:"categories,omitempty"` // labels, or the columns of cbind(); the reference first
	Kind       string            `json:"kind"`                 // one of kindNames
	Labelled   bool              `json:"labelled,omitempty"`   // the data hold Categories, not numbers
	SE         bool              `json:"se,omitempty"`
	SEAndSigma bool              `json:"se_and_sigma,omitempty"`
	// ThresholdGroups holds the levels of thres(gr = ), and ThresholdCounts the number of thresholds of each.
	ThresholdGroups []string      `json:"threshold_groups,omitempty"`
	ThresholdCounts []int         `json:"threshold_counts,omitempty"`
	BaselineKnots   mspline.Knots `json:"baseline_knots,omitempty"` // of a cox model
	// Probabilities says that the variables are the categories' probabilities, in place of intercepts.
	Probabilities bool `json:"probabilities,omitempty"`
}

// A Part is the right-hand side of one parameter's formula.
type Part struct {
	Response  int      `json:"-"`         // the index in Design.Responses
	Parameter string   `json:"parameter"` // "mu", "sigma", ...
	Intercept bool     `json:"intercept"`
	Columns   []string `json:"columns"` // brms's names of the population columns, without the intercept
	// ColumnClasses holds each column's class of variable, such as "bs". It may end early; see GetColumnClass.
	ColumnClasses []string `json:"column_classes,omitempty"`
	// ColumnTerms names the formula's term of each column. A saved fit lacks it until RestoreColumnTerms.
	ColumnTerms []string `json:"-"`
	Terms       []Term   `json:"terms,omitempty"`
	// Smooths has an element per formula.Part.Smooths. Their Terms follow those of the GaussianTerms.
	Smooths  []Smooth  `json:"smooths,omitempty"`
	Products []Product `json:"products,omitempty"`
}

// OrdinaryClass is the class of the population columns that are centred for the intercept's prior.
const OrdinaryClass = "b"

// GetColumnClass returns the prefix of a population column's variable name.
func (p *Part) GetColumnClass(column int) string {
	if column < len(p.ColumnClasses) {
		return p.ColumnClasses[column]
	}
	return OrdinaryClass
}

// appendColumn adds a population column of any class, and returns its index.
func (p *Part) appendColumn(class, name, termName string) int {
	for len(p.ColumnClasses) < len(p.Columns) {
		p.ColumnClasses = append(p.ColumnClasses, OrdinaryClass)
	}
	p.Columns, p.ColumnClasses, p.ColumnTerms = append(p.Columns, name), append(p.ColumnClasses, class), append(p.ColumnTerms, termName)
	return len(p.Columns) - 1
}

// RestoreColumnTerms sets the ColumnTerms of a saved design, from a frame that it has coded.
func (d *Design) RestoreColumnTerms(frame *Frame) {
	for i, rows := range frame.Parts {
		d.Parts[i].ColumnTerms = rows.columnTerms
		for k, product := range rows.Products {
			d.Parts[i].Products[k].Part.ColumnTerms = product.columnTerms
		}
	}
}

// A Term is what the data say of a formula.GaussianTerm. Package term gives each Kind its meaning.
type Term struct {
	Kind       string   `json:"kind"`
	Factor     string   `json:"factor,omitempty"`     // "Block:Variety"
	Levels     []string `json:"levels,omitempty"`     // as in variable names, all distinct; equal for equal Factor
	Columns    []string `json:"columns,omitempty"`    // brms's names, "Intercept" among them
	ID         string   `json:"id,omitempty"`         // the p of (x | p | g)
	Correlated bool     `json:"correlated,omitempty"` // false for ||
	Inputs     []Input  `json:"inputs,omitempty"`
	// BasisSize is the number of columns of a term with a dense basis, which has one member and an effect for each
	// of its TermRows.Columns. It is 0 for a term with indexed blocks.
	BasisSize int         `json:"basis_size,omitempty"`
	Smooth    *SmoothTerm `json:"smooth,omitempty"`

	Matrix      *data2.Matrix `json:"matrix,omitempty"` // of car() or cov, in the order of Levels
	Strata      *Strata       `json:"strata,omitempty"`
	CARType     string        `json:"car_type,omitempty"`
	Order       int           `json:"order,omitempty"` // of a walk; 0 means 1
	Measurement *Measurement  `json:"measurement,omitempty"`

	// Of latent residuals. Occasions are in order. In unstr(), their times index TimeLabels.
	Process    *formula.Process `json:"process,omitempty"`
	Occasions  []Occasion       `json:"occasions,omitempty"`
	TimeLabels []string         `json:"time_labels,omitempty"`
}

// An Input is a numeric argument of a Term, such as a time.
type Input struct {
	Name   string    `json:"name"`            // escaped for use in variable names
	Dates  bool      `json:"dates,omitempty"` // Values are days since 1970-01-01
	Values []float64 `json:"values"`          // the distinct values of the fitted rows, ascending
	Labels []string  `json:"labels"`          // Values as they appear in variable names
}

// A Frame holds the numbers of the complete rows of a table. Its slices may alias the table's and
// each other, and are never written to.
type Frame struct {
	Rows         []int32 // the table's row for each row here, ascending
	Dropped      int     // rows left out for a missing value
	FirstDropped int     // the first of those in the table, if any
	Excluded     int     // complete rows that are in no response's subset()
	// Responses holds each left-hand side. Its labels are indices from 0 into Response.Categories.
	Responses []family.Responses
	Parts     []PartRows
	Series    *SeriesRows // or nil
	// ObservedRows holds, for each response of which mi() imputes values, the indices of the other rows. PickRows omits it.
	ObservedRows map[int][]int32
	Latents      []PartRows              // per Design.Latents
	Unseen       map[string]UnseenGroups // by Term.Factor
}

// PartRows are the inputs of one Part.
type PartRows struct {
	Offset   []float64 // the sum of the offset() terms, or nil
	Dense    []Dense
	Dummies  []Dummies
	Terms    []TermRows
	Products []ProductRows

	columnTerms []string // for RestoreColumnTerms
}

// Dense is one population column.
type Dense struct {
	Column int // index into Part.Columns
	Values []float64
}

// Dummies are population columns of which each row has at most one that is not zero.
type Dummies struct {
	Columns []int     // indices into Part.Columns
	Which   []int32   // per row: an index into Columns, or len(Columns) for none
	Values  []float64 // per row, or nil for ones
}

// TermRows are the inputs of one Term. Terms on one factor share one Level slice.
type TermRows struct {
	Level   []int32     // nil without a factor; from len(Term.Levels) on, an index counts the unseen levels
	Unseen  int         // how many distinct unseen levels there are
	Strata  []int32     // Strata.Indices, with the unseen levels
	Columns [][]float64 // per Term.Columns; nil for the intercept
	Inputs  [][]float64 // per Term.Inputs
	Members []TermRows  // of mm(), after the first
}

// Declared is what a model file says about a column's levels.
type Declared struct {
	Levels    []string `json:"levels,omitempty"`    // their order; may hold levels that no row has
	Reference string   `json:"reference,omitempty"` // moved to the front
	Contrasts string   `json:"contrasts,omitempty"` // "treatment", "sum", "helmert" or "poly"; by default "poly" only if ordered
	Ordered   bool     `json:"ordered,omitempty"`   // the levels are ranked, lowest first
}
