package formula

import (
	"errors"
	"unicode/utf8"

	"gpusample/internal/inputerr"
)

// ParseArguments parses the comma-separated arguments of a call, such as a family or a list of priors. Its errors
// call the text textNoun and have no source location. A Number's Text is spelled as in the source.
func ParseArguments(text, textNoun string) ([]*Expr, error) {
	if len(text) > maxArgumentsLength || !utf8.ValidString(text) {
		return nil, inputerr.Errorf("the %s must be UTF-8 text of at most %d bytes", textNoun, maxArgumentsLength)
	}
	p, err := newParser(text, &dialect{
		textNoun: textNoun, nameNoun: "parameter", operandNoun: "value", singleLine: true, keepsNumberText: true, allowsOneSidedFormula: true,
	})
	if err != nil {
		return nil, StripLocation(err)
	}
	arguments, err := p.parseArguments("")
	if err == nil && !p.peek().is("") {
		err = p.reportMissingOperator(p.peek())
	}
	return arguments, StripLocation(err)
}

// maxArgumentsLength bounds the depth of a chain of operators, and so of the recursion over it.
const maxArgumentsLength = 10 * maxLength

// StripLocation returns the cause of a SourceError, and any other error unchanged.
func StripLocation(err error) error {
	if located, ok := errors.AsType[*SourceError](err); ok {
		return located.Err
	}
	return err
}

// BindArguments is bind for a call that ParseArguments returned.
func (e *Expr) BindArguments(parameters string) error { return StripLocation(e.bind(parameters)) }

// Deparse returns a name or a string without its quotes, and any other expression as R prints it.
func (e *Expr) Deparse() string {
	if e.Kind == Name || e.Kind == Quoted {
		return e.Text
	}
	return e.String()
}

// IsConstant reports whether e is the reserved word of R with this name, such as NULL or NA.
func (e *Expr) IsConstant(name string) bool { return e.Kind == Name && e.Text == name }

// ListElements returns the arguments of c(), or else e alone.
func (e *Expr) ListElements() []*Expr {
	if e.Calls("c") {
		return e.Args
	}
	return []*Expr{e}
}
