package model

// The predictors and variables of an ordinal response. Its predictors are the mean, one for each threshold, and disc.
// That of a threshold is the threshold minus the cs() terms, or under thres(gr = ) the threshold of the row's group.

import (
	"math"
	"slices"
	"strconv"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/prior"
	"gpusample/internal/term"
	"gpusample/internal/vec"
	"gpusample/likelihood"
)

// A ThresholdGroup holds the variables of one group of thres(gr = ), or of all rows without that.
type ThresholdGroup struct {
	Variables []int // per threshold
	Delta     int   // the spacing of equidistant thresholds, or -1
}

// listOrdinalPredictors returns a mean and its thresholds. With cs() these count as means, whose priors they share.
func (s *Structure) listOrdinalPredictors(mean Predictor) []Predictor {
	predictors := []Predictor{mean}
	for k := range len(s.Responses[mean.Response].Categories) - 1 {
		p := Predictor{Response: mean.Response, Threshold: k + 1, Variables: Indices{Intercept: -1}}
		if p.Part = s.Design.Syntax.FindPart(mean.Response, formula.CategorySpecific); p.Part >= 0 {
			p.Parameter, p.Prefix = mean.Parameter, mean.Prefix
		}
		predictors = append(predictors, p)
	}
	return predictors
}

// HasCategorySpecificEffects reports whether the formula of response r has cs().
func (s *Structure) HasCategorySpecificEffects(r int) bool {
	return s.Design.Syntax.FindPart(r, formula.CategorySpecific) >= 0
}

// isOrdinalMean reports whether a predictor is a mean whose intercept the thresholds replace.
func (s *Structure) isOrdinalMean(predictor int) bool {
	response := s.getResponse(predictor)
	return response.GetKind() == family.Ordinal && predictor == response.First
}

// describeThreshold returns the element of the array stem for threshold k, counted from 0.
func (r *Response) describeThreshold(stem string, group, k int) term.Array {
	array := term.Array{Stem: stem}
	if r.ThresholdGroups != nil {
		array.Dimensions = []term.Dimension{{Name: "threshold_group", Labels: []string{r.NameThresholdGroup(group)}}}
	}
	array.Dimensions = append(array.Dimensions, term.Dimension{Name: "threshold", Labels: []string{strconv.Itoa(k + 1)}})
	return array
}

func (s *Structure) nameThresholds(r *Response) {
	counts := r.ThresholdCounts
	if counts == nil {
		counts = []int{len(r.Categories) - 1}
	}
	for group, count := range counts {
		variables := make([]int, count)
		for k := range variables {
			variables[k] = s.addArray(r.describeThreshold("b_"+design.JoinNames(r.Suffix, "_", "Intercept"), group, k))
			if r.ThresholdGroups == nil {
				s.Predictors[r.First+1+k].Variables.Intercept = variables[k]
			}
		}
		r.Thresholds = append(r.Thresholds, ThresholdGroup{variables, -1})
	}
}

// nameCategorySpecificEffects lists each column's effects together.
func (s *Structure) nameCategorySpecificEffects() {
	for r, response := range s.Responses {
		if !s.HasCategorySpecificEffects(r) {
			continue
		}
		for _, column := range s.getPart(response.First + 1).Columns {
			for k := range len(response.Categories) - 1 {
				variables := &s.Predictors[response.First+1+k].Variables
				variables.Columns = append(variables.Columns, s.addArray(response.describeThreshold("bcs_"+design.JoinNames(response.Suffix, "_", column), 0, k)))
			}
		}
	}
}

// nameDeltas numbers the groups of thres(gr = ) from 1, as brms does.
func (s *Structure) nameDeltas() {
	for _, r := range s.Responses {
		for group := range r.Thresholds {
			name := design.JoinNames("delta", "_", r.Suffix)
			if r.ThresholdGroups != nil {
				name += "_" + strconv.Itoa(group+1)
			}
			if r.Family.Choice().Threshold == "equidistant" {
				r.Thresholds[group].Delta = s.addVariable(name)
			}
		}
	}
}

// extendCategorySpecificTargets adds a cs() coefficient's own names to the targets that it shares with a slope, which
// end with those of its term and its column.
func (s *Structure) extendCategorySpecificTargets(targets []prior.Target, p, column int) []prior.Target {
	predictor := &s.Predictors[p]
	class := design.JoinNames("bcs", "_", predictor.Prefix)
	classCount := slices.IndexFunc(targets, func(t prior.Target) bool { return t.Scope != prior.ClassScope })
	return append(slices.Insert(targets, classCount, prior.NewClassTargets(slices.Compact([]string{"bcs", class})...)...),
		prior.Target{Name: class + "_" + s.getPart(p).Columns[column], Scope: prior.CoefficientScope},
		prior.Target{Name: s.Names[predictor.Variables.Columns[column]], Scope: prior.CoefficientScope})
}

// sortCategorySpecificMembers gives the effects of a mean with cs() brms's order: by term as written, column and threshold.
func (s *Structure) sortCategorySpecificMembers(members []term.Member) {
	getKey := func(m term.Member) []int {
		predictor := &s.Predictors[m.Predictor]
		if !s.HasCategorySpecificEffects(predictor.Response) || predictor.Parameter.Name != "mu" || predictor.Factor.Kind != NoFactor {
			return []int{m.Predictor}
		}
		position := formula.Pos{Line: math.MaxInt} // smooths and latent residuals follow the formula's GaussianTerms
		if written := s.Design.Syntax.Parts[predictor.Part].GaussianTerms; m.Term < len(written) {
			position = written[m.Term].Pos
		}
		return []int{s.Responses[predictor.Response].First, position.Line, position.Column, m.Term, m.Column}
	}
	slices.SortStableFunc(members, func(a, b term.Member) int { return slices.Compare(getKey(a), getKey(b)) })
}

// addThresholdDesign adds the design of a response's thresholds.
func (l *Layout) addThresholdDesign(s *Structure, predictor *Predictor, frame *design.Frame) partLocator {
	if predictor.Part >= 0 {
		locate := l.addPart(&s.Design.Parts[predictor.Part], &frame.Parts[predictor.Part])
		negateColumns(&l.Designs[len(l.Designs)-1], len(frame.Rows))
		return locate
	}
	groupCount := len(s.Responses[predictor.Response].ThresholdGroups)
	if groupCount == 0 {
		return l.addPart(&design.Part{Intercept: true}, &design.PartRows{})
	}
	levels := make([]int32, len(frame.Rows))
	for row, group := range frame.Responses[predictor.Response].ThresholdGroup { // absent where only the mean is needed
		levels[row] = int32(group)
	}
	l.Designs = append(l.Designs, likelihood.Design{Copies: 1, Indexed: []likelihood.Indexed{{Levels: groupCount, Level: levels}}})
	return func(p likelihood.Predictor) Indices { return Indices{Intercept: p.First} }
}

// GetThresholdCoefficient returns the index of threshold k, counted from 0, of one of a response's groups.
func (l *Layout) GetThresholdCoefficient(r *Response, group, k int) int {
	return l.Coefficients[r.First+1+k].Intercept + group
}

// negateColumns replaces every column but the intercept by a negated copy.
func negateColumns(d *likelihood.Design, rowCount int) {
	minusOnes := slices.Repeat([]float64{-1}, rowCount)
	negate := func(values []float64) []float64 {
		if values == nil {
			return minusOnes
		}
		negated := make([]float64, len(values))
		vec.Scale(negated, -1, values)
		return negated
	}
	for k, values := range d.Dense {
		d.Dense[k] = negate(values)
	}
	for k, block := range d.Indexed {
		d.Indexed[k].Value = negate(block.Value)
	}
}
