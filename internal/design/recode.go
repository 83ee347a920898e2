package design

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"gpusample/internal/partition"
	"gpusample/internal/table"
)

// find returns the index of a label that the user wrote, or -1.
func (l labelled) find(levels []string, label string) int {
	if k := slices.Index(levels, label); k >= 0 || !l.logical {
		return k
	}
	return slices.IndexFunc(levels, func(level string) bool { return foldTruth(level) == foldTruth(label) })
}

// fold maps the ways to spell one label to one string.
func fold(label string) string {
	folded := strings.ToLower(strings.Join(strings.Fields(norm.NFKC.String(label)), ""))
	switch folded {
	case "t":
		return "true"
	case "f":
		return "false"
	}
	if strings.Trim(folded, "0123456789") == "." {
		folded = strings.TrimSuffix(strings.TrimRight(folded, "0"), ".")
	}
	if rest := strings.Trim(folded, "0123456789"); rest == "" || rest == "." {
		return strings.TrimLeft(folded, "0")
	}
	return folded
}

// foldTruth is fold for a logical column. Elsewhere "no" may be Norway.
func foldTruth(label string) string {
	switch folded := fold(label); folded {
	case "yes", "1":
		return "true"
	case "no", "": // fold strips the zeros of 0
		return "false"
	default:
		return folded
	}
}

// isTruthWord reports whether a label is a word for true or false.
func isTruthWord(label string) bool {
	return slices.Contains([]string{"true", "false", "yes", "no"}, fold(label))
}

// matchAsLogical reports whether one list has only words for true and false, and the other only such words or integers.
func matchAsLogical(a, b []string) bool {
	areWords := func(labels []string) bool {
		return !slices.ContainsFunc(labels, func(label string) bool { return !isTruthWord(label) })
	}
	areWordsOrIntegers := func(labels []string) bool {
		return !slices.ContainsFunc(labels, func(label string) bool { _, err := strconv.Atoi(label); return err != nil && !isTruthWord(label) })
	}
	return areWords(a) && areWordsOrIntegers(b) || areWords(b) && areWordsOrIntegers(a)
}

// alignLabels gives numbers and dates the spelling of the fitted or declared level of equal value, whichever file stored them
// as text. If the fitted levels are dates, a new label that is no unambiguous date is an error, not a new group.
func (c *coder) alignLabels(l labelled, fitted []string) (labelled, error) {
	if slices.Equal(l.levels, fitted) {
		return l, nil
	}
	fittedIndex := indexOf(fitted, func(label string) string { return label })
	if !slices.ContainsFunc(l.usedLevels(), func(label string) bool { _, found := fittedIndex[label]; return !found }) {
		return l, nil
	}
	keys, newAreDates := table.NormalizeLabels(l.levels)
	keyIndex := fittedIndex
	if fittedKeys, areDates := table.NormalizeLabels(fitted); areDates {
		if !newAreDates && !c.learning {
			return l, c.reportNonDates(l)
		}
		keyIndex = indexOf(fittedKeys, func(key string) string { return key })
	}
	l.levels = slices.Clone(l.levels)
	for k, label := range l.levels {
		_, isFitted := fittedIndex[label]
		if code, found := keyIndex[keys[k]]; found && !isFitted {
			l.levels[k] = fitted[code]
		}
	}
	return l, nil
}

func (c *coder) reportNonDates(l labelled) error {
	if column := c.columns[sourceColumn(l.source)]; column != nil {
		if _, _, err := column.Times(); err != nil {
			return err
		}
	}
	return c.rowError(0, "%s is %q, but the fit had dates; write dates such as 2024-01-31", l.source, l.levels[l.codes[0]])
}

// recode returns each row's index into known followed by unseen, the labels that known lacks.
// A label that only respells a known one is refused, since it would split a level.
func (c *coder) recode(l labelled, known []string) (codes []int32, unseen []string, err error) {
	if slices.Equal(l.levels, known) {
		return l.codes, nil, nil
	}
	index := indexOf(known, func(label string) string { return label })
	newCodes := make([]int32, len(l.levels))
	var strangers []int
	taken := make([]bool, len(known))
	for k, used := range l.used() {
		if code, found := index[l.levels[k]]; found {
			newCodes[k], taken[code] = code, true
		} else if used {
			strangers = append(strangers, k)
		}
	}
	spelling, logical := fold, matchAsLogical(known, l.levels)
	if logical {
		spelling = foldTruth
	}
	if strangers != nil {
		index = indexOf(known, spelling)
	}
	for _, k := range strangers {
		// Where the table has both spellings, they are two labels.
		switch code, similar := index[spelling(l.levels[k])]; {
		case !similar || taken[code]:
			newCodes[k], unseen = int32(len(known)+len(unseen)), append(unseen, l.levels[k])
		case logical || l.logical: // the table respells these
			newCodes[k] = code
		default:
			return nil, nil, c.rowError(slices.Index(l.codes, int32(k)), "%s is %q, but the model spells that level %q; use one spelling",
				l.source, l.levels[k], known[code])
		}
	}
	return partition.Pick(newCodes, l.codes), unseen, nil
}

func indexOf(labels []string, key func(string) string) map[string]int32 {
	index := make(map[string]int32, len(labels))
	for k, label := range labels {
		index[key(label)] = int32(k)
	}
	return index
}

// recodeKnown is recode where an unseen label is an error.
func (c *coder) recodeKnown(l labelled, known []string) ([]int32, error) {
	if c.learning {
		return c.recodeWithin(l, known, "the levels under [columns."+sourceColumn(l.source)+"]")
	}
	return c.recodeWithin(l, known, "")
}

// recodeWithin is recodeKnown with a description of known for the error message, or "" for the levels of the fit.
func (c *coder) recodeWithin(l labelled, known []string, description string) ([]int32, error) {
	l, err := c.alignLabels(l, known)
	if err != nil {
		return nil, err
	}
	codes, unseen, err := c.recode(l, known)
	if err != nil || unseen == nil {
		return codes, err
	}
	i := slices.IndexFunc(codes, func(code int32) bool { return int(code) >= len(known) })
	label := l.levels[l.codes[i]]
	if description != "" {
		return nil, c.rowError(i, "%s is %q, which is not among %s%s", l.source, label, description, hint(label, known))
	}
	return nil, c.rowError(i, "%s is %q, a level that the fit has not seen%s", l.source, label, hint(label, known))
}
