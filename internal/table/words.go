package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// spellsMissing reports whether a cell among numbers means that there is no value.
// "None" and "-" are not here: they may be a dose or a count of zero.
func spellsMissing(s string) bool {
	switch s {
	case "", "NA", "na", "N/A", "n/a", "N.A.", "n.a.", "#N/A", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "Null", "null", `\N`, ".", "?":
		return true
	}
	return false
}

// errorCell matches a spreadsheet's error values in any language, such as #REF!, #DIV/0!, #NAME? and Err:502.
var errorCell = lazyPattern(`^(#[¡¿]?\p{Lu}[\p{Lu}/0_]+[!?]|#GETTING_DATA|Err:\d{3})$`)

// fromWords builds a column from codes into words, which may repeat, and takes over both slices.
// isLabel tells which words the file marks as text, so that among text they are never missing.
func fromWords(codes []int32, words []string, isLabel func(code int) bool, d dialect) *Column {
	c := &Column{codes: codes, words: words}
	if invalid := c.checkUTF8(); invalid != nil {
		return invalid
	}
	if row := c.firstBeyondLimit(); row >= 0 {
		return flawed(len(codes), row, "%s", tooManyLabels)
	}
	for code, word := range words {
		if words[code] = normalizeText(word); d.isListedNA(words[code]) {
			words[code] = ""
		}
	}
	if invalid := cmp.Or(c.checkErrorCells(d), c.clearMissing(isLabel, d)); invalid != nil {
		return invalid
	}
	c.sortWords()
	c.interpret(d)
	return c
}

// checkUTF8 returns an unusable column if a label is not valid UTF-8, and otherwise nil.
func (c *Column) checkUTF8() *Column {
	isInvalid := func(s string) bool { return !utf8.ValidString(s) }
	if !slices.ContainsFunc(c.words, isInvalid) {
		return nil
	}
	row := c.firstRow(isInvalid)
	return flawed(c.rows(), row, "holds %.60q, which is not valid UTF-8; save the file as UTF-8", c.word(row))
}

// checkErrorCells returns an unusable column if a cell is a spreadsheet's error value, and otherwise nil.
func (c *Column) checkErrorCells(d dialect) *Column {
	isError := func(s string) bool {
		return (strings.HasPrefix(s, "#") || strings.HasPrefix(s, "Err:")) && errorCell().MatchString(s) && !d.levels[s]
	}
	if !slices.ContainsFunc(c.words, isError) {
		return nil
	}
	row := c.firstRow(isError)
	if c.word(row) == uncalculatedCell {
		return flawed(c.rows(), row, "holds a formula that was never calculated; recalculate the workbook in a spreadsheet program and save it")
	}
	return flawed(c.rows(), row, "holds the spreadsheet error %s; fix the cell, or list it under the key na if the value is missing", c.word(row))
}

// clearMissing empties the words that mean a missing value. It returns an unusable column if one is ambiguous, and otherwise nil.
func (c *Column) clearMissing(isLabel func(code int) bool, d dialect) *Column {
	present := slices.DeleteFunc(slices.Clone(c.words), spellsMissing)
	numeric := len(present) > 0 && !slices.ContainsFunc(present, func(s string) bool { return !isNumber(s) })
	hasQuotedNA := false
	for code, word := range c.words {
		hasQuotedNA = hasQuotedNA || word == "NA" && isLabel(code)
	}
	for code, word := range c.words {
		if !spellsMissing(word) {
			continue
		}
		// Where R has quoted every label, a bare NA is missing even if "NA" is a level.
		isBareNA := word == "NA" && d.quotesText && !isLabel(code) && (d.isNewRows || hasQuotedNA)
		switch {
		case d.levels[word] && !isBareNA:
			continue
		case numeric:
		case isLabel(code) || d.na != nil && len(present) > 0 && !isLogical(present) && notDate(present[0]):
			continue
		case !d.quotesText && !d.missing[word] && mayBeLabel(word, present):
			return flawed(c.rows(), slices.Index(c.codes, int32(code)), "holds %s, which could be a label or a missing value; "+
				"list it under the key na if it is missing, or among the levels under [columns.NAME] if it is a label", word)
		}
		c.words[code] = ""
	}
	return nil
}

// firstBeyondLimit returns the row of the first label too many, or -1. Numbers and dates may all differ.
func (c *Column) firstBeyondLimit() int {
	if len(c.words) <= MaxLabels {
		return -1
	}
	labels := 0
	return c.firstRow(func(word string) bool {
		if !spellsMissing(word) && !isNumber(word) && notDate(word) {
			labels++
		}
		return labels > MaxLabels
	})
}

func flawed(rows, row int, format string, args ...any) *Column {
	c := newNullColumn(rows)
	c.flaw = &flaw{row, fmt.Sprintf(format, args...)}
	return c
}

// mayBeLabel reports whether a spelling of missing would also be at home among these labels:
// NA among codes such as DE and ZA (Namibia) or EU and APAC (North America), or null as a genotype.
func mayBeLabel(spelling string, labels []string) bool {
	if len(labels) == 0 || isLogical(labels) || !notDate(labels[0]) {
		return false
	}
	switch spelling {
	case "NA":
		notCode := func(s string) bool {
			return len(s) > len("LATAM") || strings.ContainsFunc(s, func(r rune) bool { return r < 'A' || r > 'Z' })
		}
		return !slices.ContainsFunc(labels, notCode) && slices.ContainsFunc(labels, func(s string) bool { return len(s) == 2 })
	case "na", "null", "Null", "?":
		return true
	}
	return false
}

// sortWords merges equal words, makes empty ones missing, and sorts the rest.
func (c *Column) sortWords() {
	type entry struct {
		word string
		code int
	}
	entries := make([]entry, len(c.words))
	for code, word := range c.words {
		entries[code] = entry{word, code}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.word, b.word) })
	to := make([]int32, len(entries))
	c.words = c.words[:0]
	previous := ""
	for _, e := range entries {
		if e.word != previous {
			c.words = append(c.words, e.word)
		}
		to[e.code], previous = int32(len(c.words)-1), e.word
	}
	recode(c.codes, to)
}

// interpret turns words that are all numbers or all dates into values, and gives each truth value one spelling.
// Levels keep their spelling, and numerals that are stored as text stay text.
func (c *Column) interpret(d dialect) {
	if d.isStoredText && len(c.words) > 0 && c.meantAsNumbers() {
		c.labelType = textType
		return
	}
	if values, ok := readNumbers(c.words, d); ok {
		c.interpretNumbers(values, d)
		return
	}
	if values, ok := readDates(c.words); ok {
		c.interpretDates(values, d)
		return
	}
	switch {
	case d.decimal != 0 && !slices.ContainsFunc(c.words, func(s string) bool { return !isNumber(s) }):
		if row := c.firstRow(func(s string) bool { _, ok := parseNumber(s, d.decimal); return !ok }); row >= 0 {
			*c = *flawed(c.rows(), row, "holds %q, but the key decimal is %q; fix the cell or the key", c.word(row), string(d.decimal))
		}
	case isLogical(c.words):
		c.respellLogical(d.levels)
	case c.isCategoryScale(d.quotesText):
		c.labelType = textType
	}
}

func (c *Column) interpretNumbers(values []float64, d dialect) {
	hasIDs, twins := false, c.findTwins(d.levels)
	for code, word := range c.words {
		if formatted := formatNumber(values[code]); isID(word, values[code]) || d.levels[word] && word != formatted {
			hasIDs = true
		} else {
			c.words[code] = formatted
		}
	}
	if hasIDs {
		c.sortWords()
	} else {
		*c = Column{values: expand(c.codes, values)}
	}
	c.twins = twins
}

func (c *Column) interpretDates(values []float64, d dialect) {
	zone := ""
	for code, word := range c.words {
		if d.levels[word] && word != formatDate(values[code]) {
			return
		}
		if zone == "" && strings.Contains(word, ":") && zoneSuffix().MatchString(word) {
			zone = UTC
		}
	}
	*c = Column{values: expand(c.codes, values), dates: true, zone: zone}
}

// findTwins returns the first rows of two numbers such as 1.1 and 1.10, which as ids would be two, unless both are levels.
func (c *Column) findTwins(levels map[string]bool) []int {
	for code, word := range c.words {
		if _, padded := decimalShape([]byte(word)); padded {
			if other, ok := slices.BinarySearch(c.words, word[:len(word)-1]); ok && (!levels[word] || !levels[c.words[other]]) {
				return []int{slices.Index(c.codes, int32(other)), slices.Index(c.codes, int32(code))}
			}
		}
	}
	return nil
}

// respellLogical writes true and false as R does, and yes and no as most rows do. Levels keep their spelling.
func (c *Column) respellLogical(levels map[string]bool) {
	counts := c.counts()
	spellings := slices.Clone(c.words)
	for code, word := range spellings {
		if levels[word] {
			continue
		}
		most := 0
		for other, spelling := range spellings {
			if strings.EqualFold(spelling, word) && counts[other] > most {
				most, c.words[code] = counts[other], spelling
			}
		}
		switch word[0] {
		case 't', 'T':
			c.words[code] = "TRUE"
		case 'f', 'F':
			c.words[code] = "FALSE"
		}
	}
	c.sortWords()
}

func isLogical(words []string) bool {
	only := func(no, yes string) bool {
		return !slices.ContainsFunc(words, func(s string) bool { return !strings.EqualFold(s, no) && !strings.EqualFold(s, yes) })
	}
	return only("false", "true") || only("no", "yes") || slices.Equal(words, []string{"F", "T"}) // F alone may be female
}

func isTrue(word string) bool { return strings.IndexByte("tTyY", word[0]) >= 0 }
