package design

import (
	"fmt"
	"strconv"
	"strings"

	"gpusample/internal/formula"
)

// brms's rules for the name of a coefficient, and of a group's level.
var (
	coefficientName = strings.NewReplacer(
		" ", "", "(", "", ")", "", "[", "", "]", "", ",", "", `"`, "", "'", "", "?", "",
		"+", "P", "-", "M", "*", "MU", "/", "D", "^", "E", "=", "EQ", "$", "USD").Replace
	levelName = strings.NewReplacer(" ", ".", "\t", ".", "\r", ".", "\n", ".").Replace
)

// CategoryName returns what follows "mu" in the name of a category's predictor: its letters and
// digits, as in brms. Learn makes sure that these differ among the categories after the first.
func CategoryName(label string) string { return formula.KeepAlphanumeric(label) }

// plain spells e without backticks.
func plain(e *formula.Expr) string {
	if e.Kind == formula.Name {
		return e.Text
	}
	return strings.ReplaceAll(e.String(), "`", "")
}

// formatPrefix returns what marks a coefficient's name as that of a parameter of the current response.
func (c *coder) formatPrefix(parameter string) string {
	if parameter == "mu" {
		parameter = ""
	}
	if prefix := JoinNames(parameter, "_", c.response.Suffix); prefix != "" {
		return prefix + "_"
	}
	return ""
}

// claim reserves an output name for its owner, a description for messages.
func (c *coder) claim(at formula.Pos, name, owner string) error {
	if !c.learning {
		return nil
	}
	other, taken := c.owners[name]
	switch {
	case !taken:
		c.owners[name] = owner
		return nil
	case other == owner:
		return at.Errorf("the model would have %s twice; remove a repeated effect, or rename a column or level", name)
	}
	return at.Errorf("%q and %q would both be named %s; rename a column or level", other, owner, name)
}

// nameColumns names the columns of terms, apart from an intercept, and claims them under a class.
func (c *coder) nameColumns(terms []term, at formula.Pos, class string, intercept bool) ([]string, error) {
	if intercept {
		if err := c.claim(at, class+interceptName, interceptName); err != nil {
			return nil, err
		}
	}
	names := []string{}
	for _, t := range terms {
		for _, column := range t.names() {
			name := coefficientName(column)
			if err := c.claim(t.Pos, class+name, column); err != nil {
				return nil, err
			}
			names = append(names, name)
		}
	}
	return names, nil
}

const interceptName = "Intercept"

func numbered(n int) []string {
	numbers := make([]string, n)
	for i := range numbers {
		numbers[i] = strconv.Itoa(i + 1)
	}
	return numbers
}

// list quotes the first few labels for a message.
func list(labels []string) string {
	const most = 6
	quoted := make([]string, min(len(labels), most))
	for i := range quoted {
		quoted[i] = strconv.Quote(labels[i])
	}
	if len(labels) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(labels)-most)
	}
	return strings.Join(quoted, ", ")
}

// JoinNames puts a separator between two names, unless one is empty.
func JoinNames(a, separator, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + separator + b
}
