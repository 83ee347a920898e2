package prior

import (
	"regexp"
	"slices"
	"strconv"
)

// minResponseName matches brms's name for the smallest response, which ends in the response's name if there are several.
var minResponseName = regexp.MustCompile(`\bmin_Y(_\w+)?\b`)

// parseUnbound reads a statement that may use min_Y, with a placeholder for it until BindMinResponses.
func parseUnbound(text string) (Statement, error) {
	const placeholder = "1e50"
	if statement, err := parseStatement(text); err == nil || !minResponseName.MatchString(text) { // a column may have that name
		return statement, err
	}
	statement, err := parseStatement(minResponseName.ReplaceAllString(text, placeholder))
	statement.unboundText = text
	return statement, err
}

// BindMinResponses returns the statements with min_Y replaced by its value. minimums holds those by name.
func BindMinResponses(statements []Statement, minimums map[string]float64) ([]Statement, error) {
	statements = slices.Clone(statements)
	for i, statement := range statements {
		if statement.unboundText == "" {
			continue
		}
		var err error
		statements[i], err = parseStatement(minResponseName.ReplaceAllStringFunc(statement.unboundText, func(name string) string {
			if minimum, isKnown := minimums[name]; isKnown {
				return strconv.FormatFloat(minimum, 'e', -1, 64)
			}
			return name
		}))
		if err != nil {
			return nil, wrapError(statement.unboundText, err)
		}
	}
	return statements, nil
}
