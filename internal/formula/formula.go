// Package formula parses brms's model formulas and expands their terms by R's rules.
// It knows nothing of the data.
package formula

import "slices"

// The limits on a formula, all far above real use.
const (
	maxLength    = 100_000 // bytes of text
	maxDepth     = 100     // nested parentheses, calls and operators
	maxTerms     = 5_000   // terms of one expansion, and of the whole model
	maxParts     = 2_000   // formulas
	maxResponses = 50
	maxOrder     = 20        // variables in one interaction
	maxDegree    = 25        // of poly()
	maxSteps     = 1_000_000 // terms visited while expanding, which bounds the time
)

// A Model is a parsed formula.
type Model struct {
	Responses []Response
	Parts     []Part // response after response: the mean's first, then the others as written
	// Rescor is the TRUE or FALSE of set_rescor(), or nil. A saved fit lacks it.
	Rescor *Expr
	// DisablesMecor is set_mecor(FALSE). A saved fit lacks it.
	DisablesMecor bool
	text          string
	dotSource     string // the text as written, if it has a "." that is not yet expanded
}

// A Part is the right-hand side of one parameter's formula.
type Part struct {
	Pos
	Response  int    `json:"-"`         // the index in Model.Responses
	Parameter string `json:"parameter"` // "mu", "sigma", ...
	Effects
	Offsets       []*Expr        `json:"offsets,omitempty"`
	GaussianTerms []GaussianTerm `json:"gaussian_terms,omitempty"`
	Smooths       []Smooth       `json:"smooths,omitempty"`
	// ProductGroups are the group terms' effects that have mo(), me() or mi().
	ProductGroups []GaussianTerm `json:"product_groups,omitempty"`
	// DisablesCentering is center = FALSE: the intercept's prior applies where every column is 0.
	DisablesCentering bool `json:"disables_centering,omitempty"`
	// UsesQR is decomp = "QR": the priors of class b apply to the coefficients of the orthogonalised columns.
	UsesQR bool `json:"uses_qr,omitempty"`
	// Nonlinear is the right-hand side of a non-linear formula, which has no terms; or nil.
	Nonlinear *Expr `json:"nonlinear,omitempty"`
	// Autocorrelation is nil for independent residuals, and in all parts but a mean's.
	Autocorrelation *Autocorrelation `json:"autocorrelation,omitempty"`
}

// Effects are the terms that make one design matrix.
type Effects struct {
	Intercept bool `json:"intercept,omitempty"`
	// Uncentred: the formula has brms's 0 + Intercept. That intercept is a Term with no variables,
	// and factors get the contrasts that they would get beside an ordinary one.
	Uncentred bool `json:"uncentred,omitempty"`
	// DisablesCellMeans is cmc = FALSE: factors get those contrasts without any intercept.
	DisablesCellMeans bool   `json:"disables_cell_means,omitempty"`
	Terms             []Term `json:"terms,omitempty"` // main effects first, then interactions of two, and so on
	// ProductTerms are the terms with mo(), me() or mi(), which Terms omits.
	ProductTerms []Term `json:"product_terms,omitempty"`
}

// A Term is a product of variables.
type Term []Variable

// A Variable is a column or an expression in a Term.
type Variable struct {
	*Expr
	// Contrasts: an earlier term holds the rest of this one, so a factor here loses one column.
	Contrasts bool `json:"contrasts,omitempty"`
}

// The kinds of GaussianTerm, in their order within a Part.
const (
	GroupKind      = "group"
	RandomWalkKind = "rw"
	CARKind        = "car"
	// LatentResidualKind is an Autocorrelation that the design has rewritten, once the family is known.
	LatentResidualKind = "err"
)

// A GaussianTerm is a term whose coefficients have a joint normal prior, such as (x | g) or rw(day, by = g).
// It has one grouping factor at most; (1 | a/b) makes two terms.
type GaussianTerm struct {
	Pos
	Kind       string  `json:"kind"`
	Effects            // the columns that vary by group, if any
	Inputs     []*Expr `json:"inputs,omitempty"` // numbers or dates, such as a time
	Factor     []*Expr `json:"factor,omitempty"` // the columns whose combinations are the groups
	ID         string  `json:"id,omitempty"`     // the p of (x | p | g)
	Correlated bool    `json:"correlated,omitempty"`
	By         *Expr   `json:"by,omitempty"`     // the column of gr(by = )
	Matrix     string  `json:"matrix,omitempty"` // the name in data2 of car()'s matrix, or of cov
	CARType    string  `json:"car_type,omitempty"`
	Order      int     `json:"order,omitempty"` // of a walk; 0 means 1
	// Membership is that of mm(), or nil.
	Membership *Membership `json:"membership,omitempty"`
	// Autocorrelation is the source of latent residuals, or nil.
	Autocorrelation *Autocorrelation `json:"autocorrelation,omitempty"`
}

// String returns the formulas in a standard spelling that Parse reads back.
func (m *Model) String() string { return m.text }

// FindPart returns the index of the part of a response's parameter, or -1.
func (m *Model) FindPart(response int, parameter string) int {
	return slices.IndexFunc(m.Parts, func(p Part) bool { return p.Response == response && p.Parameter == parameter })
}

// Columns returns every column that the model reads, once each.
func (m *Model) Columns() []string {
	var expressions []*Expr
	for i := range m.Responses {
		expressions = append(expressions, m.Responses[i].ListExpressions()...)
	}
	var names []string
	seen := map[string]bool{}
	for _, e := range append(expressions, m.Predictors(true)...) {
		for _, column := range e.Columns() {
			if !seen[column.Text] {
				seen[column.Text] = true
				names = append(names, column.Text)
			}
		}
	}
	return names
}

// Predictors returns the expressions that the right-hand sides compute, once each. Without groups
// it leaves out those of group terms and of walks by group.
func (m *Model) Predictors(groups bool) []*Expr { return ListPredictors(m.Parts, groups) }

// ListParts returns the parts of one response.
func (m *Model) ListParts(response int) []Part {
	return slices.DeleteFunc(slices.Clone(m.Parts), func(p Part) bool { return p.Response != response })
}

// ListPredictors is Model.Predictors for some parts.
func ListPredictors(parts []Part, groups bool) []*Expr {
	var all []*Expr
	seen := map[*Expr]bool{}
	add := func(expressions ...*Expr) {
		for _, e := range expressions {
			if !seen[e] {
				seen[e] = true
				all = append(all, e)
			}
		}
	}
	addEffects := func(effects Effects) {
		for _, v := range slices.Concat(slices.Concat(effects.Terms, effects.ProductTerms)...) {
			add(v.Expr)
		}
	}
	add(listCovariates(parts)...)
	for _, part := range parts {
		addEffects(part.Effects)
		add(part.Offsets...)
		add(part.Autocorrelation.ListColumns()...)
		for i := range part.Smooths {
			add(part.Smooths[i].listExpressions()...)
		}
		for _, term := range slices.Concat(part.GaussianTerms, part.ProductGroups) {
			if groups || term.Factor == nil {
				addEffects(term.Effects)
				add(term.Inputs...)
				add(term.Factor...)
				if term.Membership != nil {
					add(term.Membership.Weights...)
				}
				if term.By != nil {
					add(term.By)
				}
			}
		}
	}
	return all
}
