// Package model turns a design, a family and priors into a log density: it lays out and names the
// parameters, resolves their priors, and maps the sampler's coordinates to coefficients.
package model

import (
	"cmp"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
	"gpusample/internal/term"
)

// MaxVariables is the most variables that a model may have.
const MaxVariables = 5_000_000

// A Structure names a model's variables and says what each one does. It needs no rows.
type Structure struct {
	Design    *design.Design
	Responses []Response
	// Family is the joint distribution of a row's responses, and has all the Predictors.
	Family family.Family
	// ResponseFamily is Family without the factors of mo(), me() and mi(). Its predictors include the Products.
	ResponseFamily family.Family
	Products       []family.Product
	Simplexes      []Simplex
	Names          []string
	// MainVariables counts the variables before the Gaussian terms' effects.
	MainVariables       int
	Predictors          []Predictor
	Terms               []Term
	Shrinkage           []ShrinkagePrior
	ResidualCorrelation *ResidualCorrelation // or nil
	Processes           []ResidualProcess
	arrayBlocks         []arrayBlock
}

// A Response is one left-hand side, with its own family.
type Response struct {
	*design.Response
	Family     family.Family
	First, End int              // its range of Structure.Predictors, which are in its family's order
	Thresholds []ThresholdGroup // of an ordinal response
}

// GetKind returns the kind of the response's family.
func (r *Response) GetKind() family.Kind { return r.Family.Choice().Kind }

// A Predictor is one linear predictor of the family.
type Predictor struct {
	Response  int              // the index in Structure.Responses
	Parameter family.Parameter // zero for a threshold without cs()
	Prefix    string           // "" for the only mean, else such as "sigma", "muHigh", "y1" or "sigma_y1"
	Part      int              // in the design, or -1 for a constant
	Variables Indices
	Threshold int // its number among an ordinal response's thresholds, from 1; otherwise 0
	// FixedValue points to the value of a parameter that the formula fixes, which has no variable and the identity link.
	FixedValue  *float64
	IsNonlinear bool // it is a parameter of non-linear formulas
	Factor      Factor
}

// Indices locate one predictor's variables, or its coefficients. They are shaped like a design.Part.
type Indices struct {
	Intercept int     // or -1; of a constant predictor, its one value
	Columns   []int   // per population column
	Terms     [][]int // [term][column]: the first effect, which the others follow
}

// GetFirstEffect returns the index of a member's first effect.
func (x *Indices) GetFirstEffect(m term.Member) int { return x.Terms[m.Term][m.Column] }

// A Term is a Gaussian term, with the variables of its hyperparameters.
type Term struct {
	term.Term
	// HyperVariables holds the variable of each scalar, and then of each element of the vector.
	HyperVariables []int
	// ReportedCount is the number of each member's effects that are variables.
	ReportedCount int
}

// NewStructure names the variables. choices has the family of each response.
func NewStructure(d *design.Design, choices []family.Choice) (*Structure, error) {
	s := &Structure{Design: d}
	var sharedNu *family.Parameter
	for r, choice := range choices {
		if d.HasResidualCorrelation && choice.HasParameter("nu") {
			sharedNu = new(family.Parameter)
			choice, *sharedNu = choice.RemoveNu()
		}
		if err := s.addResponse(r, choice); err != nil {
			return nil, err
		}
	}
	s.joinFamilies(sharedNu)
	if err := s.addProducts(); err != nil {
		return nil, err
	}
	if err := s.listTerms(); err != nil {
		return nil, err
	}
	if s.HasProbabilities() {
		return s, s.nameProbabilities()
	}
	s.nameVariables()
	return s, cmp.Or(s.checkNames(), s.checkProcesses())
}

// CountVariables counts the coefficients, and the correlations within each of the formula's terms. It
// allocates nothing, so that a limit can be checked first.
func CountVariables(d *design.Design, choices []family.Choice) (count int) {
	for _, part := range d.Parts {
		perPredictor := len(part.Columns)
		for i := range part.Terms {
			perPredictor += term.CountVariables(&part.Terms[i])
		}
		for _, product := range part.Products {
			perPredictor++
			for i := range product.Part.Terms {
				perPredictor += term.CountVariables(&product.Part.Terms[i])
			}
		}
		if part.Parameter == "mu" && hasCategories(choices[part.Response].Kind) || part.Parameter == formula.CategorySpecific {
			perPredictor *= len(d.Responses[part.Response].Categories) - 1
		}
		count += perPredictor
	}
	for _, latent := range d.Latents {
		for i := range latent.Part.Terms {
			count += term.CountVariables(&latent.Part.Terms[i])
		}
	}
	return count
}

// CheckVariableCount refuses a model with more than MaxVariables.
func CheckVariableCount(count int) error {
	if count > MaxVariables {
		return inputerr.Errorf("formula: the model has %d variables, and the limit is %d; use fewer levels, times, categories or correlations", count, MaxVariables)
	}
	return nil
}

// HasProbabilities reports whether the variables are the probabilities of the only response's categories.
func (s *Structure) HasProbabilities() bool { return s.Responses[0].Probabilities }

// ListChoices returns the family of each response.
func (s *Structure) ListChoices() (choices []family.Choice) {
	for _, r := range s.Responses {
		choices = append(choices, r.Family.Choice())
	}
	return choices
}

func (s *Structure) getResponse(predictor int) *Response {
	return &s.Responses[s.Predictors[predictor].Response]
}

// hasCategories reports whether a family has a mean for each category but the first.
func hasCategories(kind family.Kind) bool { return kind.HasCategoryMeans() }

func (s *Structure) getPart(predictor int) *design.Part {
	if f := s.Predictors[predictor].Factor; f.Kind != NoFactor {
		return s.getFactorPart(f)
	}
	return &s.Design.Parts[s.Predictors[predictor].Part]
}

func (s *Structure) listTerms() error {
	if err := CheckVariableCount(CountVariables(s.Design, s.ListChoices())); err != nil {
		return err
	}
	var members []term.Member
	for p := range s.Predictors {
		predictor := &s.Predictors[p]
		if predictor.Part < 0 {
			continue
		}
		for t := range s.getPart(p).Terms {
			described := &s.getPart(p).Terms[t]
			predictor.Variables.Terms = append(predictor.Variables.Terms, make([]int, max(1, len(described.Columns))))
			for column := range predictor.Variables.Terms[t] {
				members = append(members, term.Member{
					Predictor: p, Parameter: predictor.Parameter.Name, Prefix: predictor.Prefix, Response: s.getResponse(p).Suffix,
					Term: t, Column: column, Threshold: predictor.Threshold, Design: described,
				})
			}
		}
	}
	s.sortCategorySpecificMembers(members)
	terms, err := term.GroupMembers(members)
	for _, t := range terms {
		s.Terms = append(s.Terms, Term{Term: t})
	}
	return err
}
