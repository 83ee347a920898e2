package formula

import (
	"fmt"
	"strconv"
	"strings"

	"gpusample/internal/inputerr"
)

// Pos is a source location. Both numbers count from 1, columns in characters.
type Pos struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

// A SourceError is an input error at a source location.
type SourceError struct {
	Pos Pos
	Err error
}

func (e *SourceError) Error() string {
	return fmt.Sprintf("formula:%d:%d: %v", e.Pos.Line, e.Pos.Column, e.Err)
}

func (e *SourceError) Unwrap() error { return e.Err }

// Errorf returns a SourceError at p.
func (p Pos) Errorf(format string, args ...any) error {
	return &SourceError{p, inputerr.Errorf(format, args...)}
}

// Kind says what an Expr is.
type Kind string

// The kinds of expression.
const (
	Name     Kind = "name"     // a column; Text is its name
	Number   Kind = "number"   // Value
	Logical  Kind = "logical"  // TRUE or FALSE; Value is 1 or 0
	Quoted   Kind = "string"   // Text is what it holds
	Operator Kind = "operator" // Text, with one or two Args
	Paren    Kind = "paren"    // one Arg
	Call     Kind = "call"     // the function Text
	Symbol   Kind = "symbol"   // the name Text of something other than a column, such as contr.sum
	Dot      Kind = "dot"      // "." for all other columns
)

// An Expr is a node of R's syntax tree.
type Expr struct {
	Pos
	Kind  Kind    `json:"kind"`
	Text  string  `json:"text,omitempty"`
	Value float64 `json:"value,omitempty"`
	Args  []*Expr `json:"args,omitempty"`
	Key   string  `json:"key,omitempty"` // the name before "=", where this is a named argument
	// Package is the name before "::". It has no effect but on the printed form.
	Package string `json:"package,omitempty"`
	// Bound holds, for each parameter of a call that has an argument, the index of that in Args.
	Bound map[string]int `json:"bound,omitempty"`
}

// Arg returns the argument that a call has for a parameter, by name or by position, or nil.
func (e *Expr) Arg(parameter string) *Expr {
	if index, isBound := e.Bound[parameter]; isBound {
		return e.Args[index]
	}
	return nil
}

// Calls reports whether e is a call of the function.
func (e *Expr) Calls(function string) bool { return e.Kind == Call && e.Text == function }

// joins reports whether e is the binary operator op.
func (e *Expr) joins(op string) bool { return e.Kind == Operator && e.Text == op && len(e.Args) == 2 }

// Bare returns e without the parentheses and I() around it.
func (e *Expr) Bare() *Expr {
	for e.Kind == Paren || e.Calls("I") && len(e.Args) == 1 {
		e = e.Args[0]
	}
	return e
}

// Columns returns the nodes in e that name a column. A nil Expr has none.
func (e *Expr) Columns() []*Expr { return e.appendColumns(nil) }

func (e *Expr) appendColumns(columns []*Expr) []*Expr {
	if e == nil {
		return columns
	}
	if e.Kind == Name {
		return append(columns, e)
	}
	for _, arg := range e.Args {
		columns = arg.appendColumns(columns)
	}
	return columns
}

// String prints e as R's deparse does, which is where the names of coefficients come from.
func (e *Expr) String() string {
	var b strings.Builder
	e.print(&b)
	return b.String()
}

func (e *Expr) print(b *strings.Builder) {
	if e.Package != "" {
		b.WriteString(e.Package + "::")
	}
	switch e.Kind {
	case Name:
		b.WriteString(quoteName(e.Text))
	case Number, Logical, Symbol, Dot:
		b.WriteString(e.Text)
	case Quoted:
		b.WriteString(quote(e.Text, `"`))
	case Operator:
		if len(e.Args) == 2 {
			e.Args[0].print(b)
		}
		if len(e.Args) == 1 || e.Text == ":" || e.Text == "/" || e.Text == "^" {
			b.WriteString(e.Text)
		} else {
			b.WriteString(" " + e.Text + " ")
		}
		e.Args[len(e.Args)-1].print(b)
	case Paren, Call:
		b.WriteString(quoteName(e.Text) + "(")
		for i, arg := range e.Args {
			if i > 0 {
				b.WriteString(", ")
			}
			if arg.Key != "" {
				b.WriteString(quoteName(arg.Key) + " = ")
			}
			arg.print(b)
		}
		b.WriteString(")")
	}
}

func quoteName(name string) string {
	if nameLength(name) == len(name) && name != "TRUE" && name != "FALSE" && name != "." {
		return name
	}
	return quote(name, "`")
}

func quote(text, mark string) string {
	return mark + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), mark, `\`+mark) + mark
}

// FormatNumber picks the shorter of the plain and the scientific form, as R does.
func FormatNumber(x float64) string {
	plain, scientific := strconv.FormatFloat(x, 'f', -1, 64), strconv.FormatFloat(x, 'e', -1, 64)
	if len(plain) <= len(scientific) {
		return plain
	}
	return scientific
}
