package formula

import "cmp"

// CategorySpecific is the Parameter of the Part that holds a mean's cs() terms. Each threshold of an ordinal model
// has its own coefficients for that part, and is its intercept.
const CategorySpecific = "cs()"

// categorySpecificSyntax holds what cs() marks in a right-hand side, without the calls. Each field is a sum, or nil.
type categorySpecificSyntax struct {
	population, groups *Expr
	first              *Expr // the first call
}

// joinSum returns left + right, of which either may be nil.
func joinSum(left, right *Expr) *Expr {
	switch {
	case left == nil:
		return right
	case right == nil:
		return left
	}
	return &Expr{Pos: right.Pos, Kind: Operator, Text: "+", Args: []*Expr{left, right}}
}

func newParen(e *Expr) *Expr { return &Expr{Pos: e.Pos, Kind: Paren, Args: []*Expr{e}} }

func newOne(at Pos) *Expr { return &Expr{Pos: at, Kind: Number, Text: "1", Value: 1} }

// replaceLeft returns a copy of an operator with another left operand.
func replaceLeft(e, left *Expr) *Expr {
	return &Expr{Pos: e.Pos, Kind: Operator, Text: e.Text, Args: []*Expr{left, e.Args[1]}}
}

// extract collects the cs() terms of the sum e, and returns the other terms, or nil. It does not change e.
func (c *categorySpecificSyntax) extract(e *Expr) (*Expr, error) {
	switch {
	case e.Calls("cs") || e.Calls("cse"):
		if c.first == nil {
			c.first = e
		}
		if err := e.bind("expr"); err != nil {
			return nil, err
		}
		c.population = joinSum(c.population, newParen(e.Arg("expr")))
		return nil, nil
	case isGroup(e):
		return c.extractGroup(e)
	case e.joins("+") || e.joins("-"):
		left, err := c.extract(e.Args[0])
		right := e.Args[1]
		if err == nil && e.Text == "+" {
			right, err = c.extract(right)
		}
		switch {
		case err != nil || left == e.Args[0] && right == e.Args[1]:
			return e, err
		case e.Text == "+":
			return joinSum(left, right), nil
		}
		return replaceLeft(e, cmp.Or(left, newOne(e.Pos))), nil
	}
	return e, nil
}

// extractGroup is extract for one group term. As in brms, only a 0 within cs() removes its intercepts.
func (c *categorySpecificSyntax) extractGroup(e *Expr) (*Expr, error) {
	bar, inner := e.Args[0], &categorySpecificSyntax{}
	terms, hasID := bar.Args[0], bar.Args[0].joins("|")
	if hasID {
		terms = terms.Args[0]
	}
	others, err := inner.extract(terms)
	switch {
	case err != nil || inner.population == nil:
		return e, err
	case len(others.Columns()) > 0:
		return nil, e.Errorf("%s has both cs() and other effects; write a group term for each, and correlate them as in (cs(1) | p | g) + (0 + x | p | g)", e)
	case c.first == nil:
		c.first = inner.first
	}
	if terms = inner.population; hasID {
		terms = replaceLeft(bar.Args[0], terms)
	}
	c.groups = joinSum(c.groups, &Expr{Pos: e.Pos, Kind: Paren, Args: []*Expr{replaceLeft(bar, terms)}})
	return nil, nil
}

// splitCategorySpecific removes the cs() terms from f if it is a mean's linear formula, and returns their part, if any.
func (b *builder) splitCategorySpecific(f *formulaSyntax, mean *Part) ([]Part, error) {
	if mean.Parameter != "mu" || f.options.isNonlinear {
		return nil, nil
	}
	var syntax categorySpecificSyntax
	others, err := syntax.extract(f.right)
	if err != nil || syntax.first == nil {
		return nil, err
	}
	one := newOne(f.right.Pos)
	f.right = cmp.Or(others, one)
	part := Part{Pos: syntax.first.Pos, Response: mean.Response, Parameter: CategorySpecific}
	if part.Effects, err = b.effects(joinSum(syntax.population, one), nil); err == nil && syntax.groups != nil {
		_, err = b.effects(syntax.groups, &part)
	}
	return []Part{part}, err
}
