package formula

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// findValue returns a left-hand side without its additions.
func findValue(left *Expr) *Expr {
	for left.joins("|") {
		left = left.Args[0]
	}
	return left
}

// expandMultivariate returns a left-hand side for each argument of mvbind(), with the additions of left, or else left.
func expandMultivariate(left *Expr) []*Expr {
	switch {
	case left.Calls("mvbind"):
		return left.Args
	case !left.joins("|"):
		return []*Expr{left}
	}
	var sides []*Expr
	for _, value := range expandMultivariate(left.Args[0]) {
		side := *left
		side.Args = []*Expr{value, left.Args[1]}
		sides = append(sides, &side)
	}
	return sides
}

// FormatResponseSuffix returns brms's name for one of several responses: the letters and digits of its text, after an
// X if that starts with neither a letter nor a period.
func FormatResponseSuffix(text string) string {
	if first, _ := utf8.DecodeRuneInString(text); !unicode.IsLetter(first) && first != '.' {
		text = "X" + text
	}
	return KeepAlphanumeric(text)
}

// KeepAlphanumeric returns the letters, marks and digits of text.
func KeepAlphanumeric(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) {
			return r
		}
		return -1
	}, text)
}
