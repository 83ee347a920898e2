package formula

import (
	"slices"
	"unicode/utf8"
)

// A key is a term as a set: its variables' numbers, ascending, as the runes of a string.
type key string

func (k key) order() int { return utf8.RuneCountInString(string(k)) }

func (k key) times(other key) key {
	variables := []rune(k + other)
	slices.Sort(variables)
	return key(slices.Compact(variables))
}

// A termList holds distinct terms in the order of their first appearance.
type termList struct {
	keys []key
	has  map[key]bool
}

// An expansion works out the operators of one list of terms (Chambers and Hastie 1992, chapter 2).
type expansion struct {
	*builder
	// leaf checks an operand and returns the variable that it stands for.
	leaf      func(*Expr) (*Expr, error)
	variables []*Expr
	numbers   map[string]rune // of the variables, by their text
}

func (x *expansion) add(at *Expr, list *termList, keys ...key) error {
	for _, k := range keys {
		if err := x.spend(at, 1); err != nil {
			return err
		}
		switch {
		case list.has[k]:
			continue
		case len(list.keys) == maxTerms:
			return tooManyTerms(at)
		case k.order() > maxOrder:
			return at.Errorf("an interaction here has more than the limit of %d variables; use fewer", maxOrder)
		case list.has == nil:
			list.has = map[key]bool{}
		}
		list.has[k] = true
		list.keys = append(list.keys, k)
	}
	return nil
}

func (x *expansion) remove(at *Expr, list, unwanted *termList) error {
	list.keys = slices.DeleteFunc(list.keys, func(k key) bool { return unwanted.has[k] })
	for k := range unwanted.has {
		delete(list.has, k)
	}
	return x.spend(at, len(list.keys))
}

// cross adds the product of each left term with each right one.
func (x *expansion) cross(at *Expr, list *termList, left, right []key) error {
	for _, l := range left {
		for _, r := range right {
			if err := x.add(at, list, l.times(r)); err != nil {
				return err
			}
		}
	}
	return nil
}

// terms = variable | "(" terms ")" | terms "^" number | terms ("+" | "-" | "*" | "/" | ":" | "%in%") terms
func (x *expansion) terms(e *Expr) (*termList, error) {
	switch {
	case e.Kind == Paren && !isGroup(e):
		return x.terms(e.Args[0])
	case e.Kind != Operator:
		return x.variable(e)
	case e.joins("|") || e.joins("||"):
		return nil, e.Errorf("a group term needs parentheses of its own, as in y ~ x + (1 | g)")
	case len(e.Args) == 1 || binaryPrecedence[e.Text] < sum || e.Text == "%%" || e.Text == "%/%":
		return nil, e.Errorf("%q cannot combine terms here; to compute with it, wrap the expression in I()", e.Text)
	}
	left, err := x.terms(e.Args[0])
	if err != nil {
		return nil, err
	}
	if e.Text == "^" {
		return x.power(e, left)
	}
	right, err := x.terms(e.Args[1])
	if err != nil {
		return nil, err
	}
	leftKeys, fresh := left.keys, &termList{}
	switch e.Text {
	case "+":
		return left, x.add(e, left, right.keys...)
	case "-":
		return left, x.remove(e, left, right)
	case ":":
		return fresh, x.cross(e, fresh, leftKeys, right.keys)
	case "%in%":
		return fresh, x.cross(e, fresh, leftKeys, allOf(right.keys))
	case "/":
		if err := x.spend(e, len(leftKeys)); err != nil {
			return nil, err
		}
		return left, x.cross(e, left, allOf(leftKeys), right.keys)
	}
	if err := x.add(e, left, right.keys...); err != nil {
		return nil, err
	}
	return left, x.cross(e, left, leftKeys, right.keys)
}

// allOf returns the one term that is the product of all keys.
func allOf(keys []key) []key {
	var all []byte
	for _, k := range keys {
		all = append(all, k...)
	}
	return []key{key(all).times("")}
}

func (x *expansion) power(e *Expr, base *termList) (*termList, error) {
	exponent := e.Args[1]
	if !exponent.isCount(maxOrder) {
		return nil, exponent.Errorf(`"^" crosses terms, and needs a whole number from 1 to the limit of %d; for a power, write I(x^2)`, maxOrder)
	}
	list := base
	for range int(exponent.Value) - 1 {
		next := &termList{}
		if err := x.cross(e, next, base.keys, list.keys); err != nil {
			return nil, err
		}
		list = next
	}
	return list, nil
}

func (x *expansion) variable(operand *Expr) (*termList, error) {
	e, err := x.leaf(operand)
	if err != nil {
		return nil, err
	}
	text := e.String()
	number, known := x.numbers[text]
	if !known {
		if len(x.variables) == maxTerms {
			return nil, tooManyTerms(e)
		}
		number = rune(len(x.variables))
		x.numbers[text], x.variables = number, append(x.variables, e)
	}
	list := &termList{}
	return list, x.add(e, list, key(number))
}

// arrange puts terms in R's order and decides where factors get contrasts.
func (x *expansion) arrange(keys []key) []Term {
	slices.SortStableFunc(keys, func(a, b key) int { return a.order() - b.order() })
	// brms writes the sorted terms out and has R read them again, so within a term the variables
	// come in the order of their first appearance among the sorted terms.
	rank := map[rune]int{}
	earlier := make([][][]rune, len(x.variables)) // per variable, the terms so far that hold it
	terms := make([]Term, len(keys))
	for i, k := range keys {
		set := []rune(k)
		for _, v := range set {
			if _, ranked := rank[v]; !ranked {
				rank[v] = len(rank)
			}
		}
		for _, v := range slices.SortedFunc(slices.Values(set), func(a, b rune) int { return rank[a] - rank[b] }) {
			rest := slices.DeleteFunc(slices.Clone(set), func(w rune) bool { return w == v })
			terms[i] = append(terms[i], Variable{x.variables[v], heldBy(earlier, rest)})
		}
		for _, v := range set {
			earlier[v] = append(earlier[v], set)
		}
	}
	return terms
}

// heldBy reports whether some earlier term holds all of variables.
func heldBy(earlier [][][]rune, variables []rune) bool {
	if len(variables) == 0 {
		return true
	}
	rarest := slices.MinFunc(variables, func(a, b rune) int { return len(earlier[a]) - len(earlier[b]) })
	return slices.ContainsFunc(earlier[rarest], func(term []rune) bool {
		found := 0
		for _, v := range term {
			if found == len(variables) || v > variables[found] {
				break
			}
			if v == variables[found] {
				found++
			}
		}
		return found == len(variables)
	})
}

func tooManyTerms(at *Expr) error {
	return at.Errorf("the formula expands to more than the limit of %d terms; use fewer or lower interactions", maxTerms)
}
