package formula

import "slices"

// A Membership makes a group term one of multiple membership: each column of its Factor names a group, and a row's
// effect is the weighted sum of those groups' effects.
type Membership struct {
	Weights []*Expr `json:"weights,omitempty"` // per column of Factor, or nil for equal weights that sum to 1
	// IsScaled says that each row's Weights are divided by their sum.
	IsScaled bool `json:"scaled,omitempty"`
}

// membership = "mm" "(" column "," column { "," column } { "," option } ")"
//
// readMembership sets the factor and the membership of group, and returns the argument id or nil.
func readMembership(call *Expr, group *GaussianTerm) (id *Expr, err error) {
	options := &Expr{Pos: call.Pos, Kind: Call, Text: call.Text}
	for _, arg := range call.Args {
		switch {
		case arg.Key == "":
			column, err := groupingColumn(arg)
			if err != nil {
				return nil, err
			}
			group.Factor = append(group.Factor, column)
		case !arg.IsConstant("NULL") && !arg.IsConstant("NA"):
			options.Args = append(options.Args, arg)
		}
	}
	if len(group.Factor) < 2 {
		return nil, call.Errorf("mm() needs at least 2 grouping columns, as in mm(school1, school2), but has %d", len(group.Factor))
	}
	if err := options.bind("[weights=] [scale=] [cor=] [id=]"); err != nil {
		return nil, err
	}
	group.Membership = &Membership{}
	if group.Correlated, err = options.flag("cor", group.Correlated); err != nil {
		return nil, err
	}
	if group.Membership.IsScaled, err = options.flag("scale", true); err != nil {
		return nil, err
	}
	if weights := options.Arg("weights"); weights != nil {
		if !weights.Calls("cbind") || len(weights.Args) != len(group.Factor) {
			return nil, weights.Errorf("weights in mm() must be cbind() of %d columns, one for each grouping column, but is %s", len(group.Factor), weights)
		}
		group.Membership.Weights = weights.Args
		err = checkValues(weights.Args)
	}
	return options.Arg("id"), err
}

func checkValues(expressions []*Expr) error {
	for _, e := range expressions {
		if err := checkValue(e); err != nil {
			return err
		}
	}
	return nil
}

// readPredictor is predictor, which in the effects of a multiple-membership term also accepts mmc().
func (b *builder) readPredictor(e *Expr) (*Expr, error) {
	if !e.Calls("mmc") || b.memberCount == 0 {
		return predictor(e)
	}
	if len(e.Args) != b.memberCount || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Key != "" }) {
		return nil, e.Errorf("%s must have %d unnamed arguments, one for each grouping column of mm()", e, b.memberCount)
	}
	return e, checkValues(e.Args)
}

// addMembershipTerm completes a group term whose grouping is a call of mm(). id is the label between the bars, or nil.
func (s *summation) addMembershipTerm(e, terms, call, id *Expr, group GaussianTerm) error {
	ownID, err := readMembership(call, &group)
	if err != nil {
		return err
	}
	s.memberCount = len(group.Factor)
	err = s.readGroupEffects(e, terms, &group)
	if s.memberCount = 0; err != nil {
		return err
	}
	if ownID != nil {
		id = ownID
	}
	if id != nil {
		if err := s.identify(&group, id, group.NameMembership()); err != nil {
			return err
		}
	}
	s.part.GaussianTerms = append(s.part.GaussianTerms, group)
	return s.keep(e, len(group.Factor)*(1+len(group.Terms)))
}

// NameMembership returns brms's name of a multiple-membership term's grouping factor, such as "mmschool1school2".
func (t *GaussianTerm) NameMembership() string {
	name := "mm"
	for _, column := range t.Factor {
		name += column.Text
	}
	return name
}
