package formula

import (
	"regexp"
	"slices"
	"strings"
)

// A dialect holds what differs between the uses of the parser: formulas, expressions in a fit's variables, and the
// other arguments of brm().
type dialect struct {
	// The nouns in error messages: for the whole text, for a name, and for an operand.
	textNoun, nameNoun, operandNoun string
	// misplacedTokens holds specific error messages, by the text of an unexpected token.
	misplacedTokens map[string]string
	// unsupportedCalls are refused before their arguments are parsed, whose syntax could give a less helpful error.
	unsupportedCalls map[string]refusal
	// singleLine makes a line break ordinary white space, which ends no statement and resets no column.
	singleLine bool
	// keepsNumberText leaves a Number's Text as it is spelled, which decides its type in Stan.
	keepsNumberText bool
	// allowsOneSidedFormula makes "~" a unary operator too, as in prior_(~normal(0, 1)).
	allowsOneSidedFormula bool
	// scanName, if not nil, returns the name that starts text and its length in bytes, or a length of 0 to apply R's rules.
	scanName func(text string) (name string, length int)
}

var formulaDialect = dialect{
	textNoun: "formula", nameNoun: "column", operandNoun: "term",
	misplacedTokens: map[string]string{
		",": `unexpected ","; join terms with "+", and formulas with ";"`,
		"=": `unexpected "="; write "~" between the response and the terms, and "==" to compare`,
		"~": `nothing comes before "~"; write the response there, as in y ~ x`,
	},
	unsupportedCalls: unsupported,
}

// parseStatements parses formulas that are separated by semicolons or line breaks.
func parseStatements(text string) ([]*Expr, error) {
	p, err := newParser(text, &formulaDialect)
	if err != nil {
		return nil, err
	}
	return p.parseStatements()
}

// ParseExpression parses one expression in the variables of a fit. Their names may contain operators, as
// b_Group<1l and r_g[a-1,Intercept] do, so the longest of names that matches is one token.
// A Name in the result need not be one of names.
func ParseExpression(text string, names []string) (*Expr, error) {
	p, err := newParser(text, &dialect{
		textNoun: "expression", nameNoun: "variable", operandNoun: "number", singleLine: true,
		misplacedTokens: map[string]string{"=": `expected an operator, but found "="; write "==" to compare`},
		scanName:        func(text string) (string, int) { return scanVariableName(text, names) },
	})
	if err != nil {
		return nil, err
	}
	e, err := p.parseExpression(or)
	if err == nil && !p.peek().is("") {
		return nil, p.reportMissingOperator(p.peek())
	}
	return e, err
}

var variableNamePattern = regexp.MustCompile(`^[\pL\pM\pN_.:]*(\[[^\]]*\]?)?`)

// scanVariableName implements dialect.scanName for the variables of a fit.
func scanVariableName(text string, names []string) (name string, length int) {
	if rest, isQuoted := strings.CutPrefix(text, "`"); isQuoted {
		// A backslash in a level's label needs no escape.
		if name, _, isClosed := strings.Cut(rest, "`"); isClosed && slices.Contains(names, name) {
			return name, len(name) + 2
		}
		return "", 0
	}
	if numberPattern.MatchString(text) {
		return "", 0
	}
	for _, candidate := range names {
		if rest, found := strings.CutPrefix(text, candidate); found && len(candidate) > len(name) && variableNamePattern.FindString(rest) == "" {
			name = candidate
		}
	}
	if name != "" {
		return name, len(name)
	}
	word := variableNamePattern.FindString(text)
	return strings.ReplaceAll(word, " ", ""), len(word) // as in r_g[a, Intercept]
}
