package formula

import (
	"slices"
)

// A builder holds what the parts of one model share.
type builder struct {
	steps, kept int               // counted against maxSteps and maxTerms
	groupings   map[string]string // for each ID of (x | ID | g), its g
	memberCount int               // of the mm() whose effects are being read, or 0
}

func (b *builder) spend(at *Expr, steps int) error {
	if b.steps += steps; b.steps > maxSteps {
		return tooManyTerms(at)
	}
	return nil
}

func (b *builder) keep(at *Expr, terms int) error {
	if b.kept += terms; b.kept > maxTerms {
		return tooManyTerms(at)
	}
	return nil
}

func (b *builder) expand(leaf func(*Expr) (*Expr, error)) *expansion {
	return &expansion{builder: b, leaf: leaf, numbers: map[string]rune{}}
}

func isGroup(e *Expr) bool {
	return e.Kind == Paren && (e.Args[0].joins("|") || e.Args[0].joins("||"))
}

func isSpecial(e *Expr) bool {
	return isGroup(e) || isSmooth(e) || isAutocorrelation(e) || e.Calls("offset") || e.Calls("rw") || e.Calls("car")
}

// A summation reads the sum at the top of a list of terms. Only there can 0, 1, offsets, group
// terms and walks stand: R drops or misreads them inside an interaction.
type summation struct {
	*expansion
	part      *Part // nil inside a group term
	intercept bool
}

// effects reads a right-hand side, and adds its offsets, group terms and walks to part.
func (b *builder) effects(e *Expr, part *Part) (Effects, error) {
	s, list := &summation{b.expand(b.readPredictor), part, true}, &termList{}
	if err := s.read(e, list, true); err != nil {
		return Effects{}, err
	}
	effects := Effects{Intercept: s.intercept}
	effects.Terms, effects.ProductTerms = s.arrangeEffects(list.keys)
	for i, term := range effects.Terms {
		reserved := slices.IndexFunc(term, func(v Variable) bool { return v.Kind == Name && v.Text == "Intercept" })
		if reserved < 0 {
			continue
		}
		if s.intercept || len(term) > 1 {
			return Effects{}, term[reserved].Errorf("the name Intercept is reserved; write 0 + Intercept for an uncentred intercept, or rename the column")
		}
		effects.Terms[i], effects.Uncentred = Term{}, true
	}
	return effects, b.keep(e, len(list.keys))
}

// read adds the terms of e to list. positive is false under an odd number of minus signs.
func (s *summation) read(e *Expr, list *termList, positive bool) error {
	switch {
	case e.Kind == Number && (e.Value == 0 || e.Value == 1):
		s.intercept = (e.Value == 1) == positive
		return nil
	case isSpecial(e) && positive && s.part != nil:
		return s.special(e)
	case e.Kind == Paren && !isGroup(e):
		inner := &termList{}
		if err := s.read(e.Args[0], inner, positive); err != nil {
			return err
		}
		return s.add(e, list, inner.keys...)
	case e.Kind == Operator && (e.Text == "+" || e.Text == "-"):
		if len(e.Args) == 2 {
			if err := s.read(e.Args[0], list, positive); err != nil {
				return err
			}
		}
		right := &termList{}
		if err := s.read(e.Args[len(e.Args)-1], right, positive == (e.Text == "+")); err != nil {
			return err
		}
		switch {
		case e.Text == "+":
			return s.add(e, list, right.keys...)
		case len(e.Args) == 2:
			return s.remove(e, list, right)
		}
		return nil
	}
	terms, err := s.terms(e)
	if err != nil {
		return err
	}
	return s.add(e, list, terms.keys...)
}

func predictor(e *Expr) (*Expr, error) {
	switch {
	case isSpecial(e):
		return nil, e.Errorf(`%s cannot be crossed, subtracted or put in a group term; add it with "+" as a term of its own`, e)
	case e.Kind == Quoted:
		return nil, e.Errorf("%s in quotes is a label, not a term; write a column's name bare or in backticks", e)
	case e.Kind == Number || e.Kind == Logical:
		return nil, e.Errorf("%s is not a term here; add 0 or 1 for the intercept, and wrap arithmetic in I()", e)
	}
	if call, _ := e.AsParameterCall(); call != nil {
		return e, checkParameterCall(call)
	}
	return e, checkValue(e)
}

func (s *summation) special(e *Expr) error {
	if isGroup(e) {
		return s.group(e)
	}
	if err := s.keep(e, 1); err != nil {
		return err
	}
	if isAutocorrelation(e) {
		return s.readAutocorrelation(e)
	}
	if e.Calls("car") {
		return s.readCAR(e)
	}
	if isSmooth(e) {
		return s.smooth(e)
	}
	if e.Calls("rw") {
		return s.walk(e)
	}
	if err := e.bind("x"); err != nil {
		return err
	}
	// An offset is a term, so that one written twice counts once, as in R.
	text := e.String()
	if _, repeated := s.numbers[text]; !repeated {
		s.numbers[text] = -1
		s.part.Offsets = append(s.part.Offsets, e.Arg("x"))
	}
	return checkValue(e.Arg("x"))
}

// walk = "rw" "(" value [ "," "by" "=" grouping ] [ "," "order" "=" number ] [ "," "cov" "=" name ] ")"
func (s *summation) walk(e *Expr) error {
	if err := e.bind("time [by] [order=] [cov=]"); err != nil {
		return err
	}
	walk := GaussianTerm{Pos: e.Pos, Kind: RandomWalkKind, Inputs: []*Expr{e.Arg("time")}}
	if by := e.Arg("by"); by != nil {
		factors, err := s.factors(by)
		if err != nil {
			return err
		}
		if len(factors) > 1 {
			return by.Errorf("a walk is by one factor, such as state or state:party; write one rw() for each")
		}
		walk.Factor = factors[0]
	}
	if order := e.Arg("order"); order != nil {
		if !order.isCount(2) {
			return order.Errorf("the order of rw() cannot be %s; write 1 or 2", order)
		}
		walk.Order = int(order.Value)
	}
	if err := walk.readMatrixName(e.Arg("cov")); err != nil {
		return err
	}
	if walk.Matrix != "" && walk.Factor == nil {
		return e.Errorf("cov correlates the walks of groups, so rw() needs by too, as in rw(day, by = state, cov = A)")
	}
	s.part.GaussianTerms = append(s.part.GaussianTerms, walk)
	return checkValue(walk.Inputs[0])
}

// group = "(" terms ("|" [ id "|" ] | "||") (grouping | "gr" "(" grouping { "," option } ")") ")"
func (s *summation) group(e *Expr) error {
	bar := e.Args[0]
	terms, grouping := bar.Args[0], bar.Args[1]
	group := GaussianTerm{Pos: e.Pos, Kind: GroupKind, Correlated: bar.Text == "|"}
	var id *Expr
	var err error
	if terms.joins("|") {
		terms, id = terms.Args[0], terms.Args[1]
	}
	if grouping.Calls("mm") {
		return s.addMembershipTerm(e, terms, grouping, id, group)
	}
	if gr := grouping; gr.Calls("gr") {
		if err := gr.bind("group [cor=] [id=] [by=] [cov=]"); err != nil {
			return err
		}
		if err := group.readGroupStructure(gr); err != nil {
			return err
		}
		if group.Correlated, err = gr.flag("cor", group.Correlated); err != nil {
			return err
		}
		if grouping = gr.Arg("group"); gr.Arg("id") != nil {
			id = gr.Arg("id")
		}
	}
	if err := s.readGroupEffects(e, terms, &group); err != nil {
		return err
	}
	factors, err := s.factors(grouping)
	if err != nil {
		return err
	}
	if id != nil {
		if err := s.identify(&group, id, group.describeGrouping(factors)); err != nil {
			return err
		}
	}
	for _, group.Factor = range factors {
		s.part.GaussianTerms = append(s.part.GaussianTerms, group)
	}
	return s.keep(e, len(factors)+(len(factors)-1)*len(group.Terms))
}

func (b *builder) readGroupEffects(e, terms *Expr, group *GaussianTerm) (err error) {
	if group.Effects, err = b.effects(terms, nil); err == nil && !group.Intercept && len(group.Terms)+len(group.ProductTerms) == 0 {
		return e.Errorf("%s has no effects; write 1 or a predictor before the bar", e)
	}
	return err
}

func (b *builder) identify(group *GaussianTerm, id *Expr, grouping string) error {
	switch earlier, used := b.groupings[id.Text]; {
	case id.Args != nil || id.Text == "":
		return id.Errorf("%s cannot label a group term; use a name, as in (x | p | g)", id)
	case !group.Correlated:
		return id.Errorf("the label %s asks for correlations, but the term is uncorrelated; write (x | %[1]s | g) or (x || g)", id)
	case used && earlier != grouping:
		return id.Errorf("the label %s is already on another grouping factor; only effects of one factor can be correlated, so use another label", id)
	}
	group.ID, b.groupings[id.Text] = id.Text, grouping
	return nil
}

// grouping = terms, whose variables are columns
func (b *builder) factors(grouping *Expr) ([][]*Expr, error) {
	x := b.expand(groupingColumn)
	list, err := x.terms(grouping)
	if err != nil {
		return nil, err
	}
	if len(list.keys) == 0 {
		return nil, grouping.Errorf("%s leaves no grouping factor; name a column", grouping)
	}
	factors := make([][]*Expr, len(list.keys))
	for i, k := range list.keys {
		for _, v := range k {
			factors[i] = append(factors[i], x.variables[v])
		}
	}
	return factors, nil
}

func groupingColumn(e *Expr) (*Expr, error) {
	if (e.Calls("factor") || e.Calls("as.factor")) && len(e.Args) == 1 {
		e = e.Args[0]
	}
	if e.Kind != Name {
		return nil, e.Errorf("%s cannot be a grouping factor; name a column, or columns as in a:b or a/b", e)
	}
	return e, nil
}
