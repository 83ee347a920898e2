package design

import (
	"maps"
	"slices"
	"strconv"

	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
	"gpusample/internal/parallel"
	"gpusample/internal/partition"
	"gpusample/internal/table"
)

func checkDeclared(declared map[string]Declared, t *table.Table) error {
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		d := declared[name]
		switch {
		case !t.Has(name):
			return inputerr.Errorf("[columns.%s]: %s has no such column%s", name, t.Name(), hint(name, t.Names()))
		case d.Contrasts != "" && !slices.Contains(formula.Contrasts, d.Contrasts):
			return inputerr.Errorf("[columns.%s]: contrasts %q are not supported; write one of %s", name, d.Contrasts, list(formula.Contrasts))
		case d.Ordered && d.Reference != "":
			return inputerr.Errorf("[columns.%s]: an ordered factor has no reference; remove reference or ordered", name)
		case (d.Ordered || d.Contrasts == polynomial || d.Contrasts == helmert) && d.Levels == nil && hasUnknownOrder(t, name):
			return inputerr.Errorf("[columns.%s]: the order of the labels is unknown; list them, lowest first, as levels", name)
		case d.Levels != nil && len(d.Levels) == 0:
			return inputerr.Errorf("[columns.%s]: levels is empty; list them, or remove the key", name)
		}
		seen := map[string]bool{}
		for _, level := range d.Levels {
			if seen[level] {
				return inputerr.Errorf("[columns.%s]: levels has %q twice; remove one", name, level)
			}
			seen[level] = true
		}
	}
	return nil
}

// hasUnknownOrder reports whether a column holds text that could only be sorted alphabetically.
func hasUnknownOrder(t *table.Table, name string) bool {
	column, err := t.Column(name)
	if err != nil {
		return false // reported if the column is used
	}
	kind, err := column.Kind()
	return err != nil || kind == table.Text && !column.IsFactor()
}

// hint is the remedy for a name that is not among the known ones.
func hint(name string, known []string) string {
	if suggestion := inputerr.Suggest(name, known); suggestion != "" {
		return suggestion
	}
	return "; use one of " + list(known)
}

// labelled values are those of an expression, in the rows in use, as a factor.
type labelled struct {
	source  *formula.Expr
	codes   []int32
	levels  []string // in their natural order; no row need have them
	logical bool
}

func makesFactor(e *formula.Expr) bool {
	return slices.ContainsFunc([]string{"factor", "as.factor", "ordered", "as.ordered", "relevel", "C"}, e.Calls)
}

// unwrap returns the expression whose labels the factor e has, or else e.
func unwrap(e *formula.Expr) *formula.Expr {
	for e = e.Bare(); makesFactor(e) && !setsLevels(e); {
		e = e.Arg("x").Bare()
	}
	return e
}

// sourceColumn returns the column whose labels e has, or "" if it computes its values.
func sourceColumn(e *formula.Expr) string {
	if e = unwrap(e); e.Kind == formula.Name {
		return e.Text
	}
	return ""
}

func (c *coder) labels(e *formula.Expr) (labelled, error) {
	inner := unwrap(e)
	if setsLevels(inner) {
		l, err := c.relabel(inner)
		l.source = e
		return l, err
	}
	kind, err := c.kindOf(inner)
	l := labelled{source: e, logical: err == nil && kind == table.Logical}
	if inner.Kind == formula.Name {
		column, err := c.column(inner)
		if err != nil {
			return l, err
		}
		all, err := column.labels()
		if err != nil {
			return l, err
		}
		l.codes, l.levels = pick(all.Codes, c.rows), all.Levels
		return l, nil
	}
	values, err := c.numbers(inner)
	if err != nil {
		return l, err
	}
	distinct := distinctValues(values)
	codes := make([]int32, len(distinct))
	for k, x := range distinct {
		// Values that agree to 15 digits are one level, as in R.
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 14, 64), 64)
		label := formatNumber(rounded)
		if l.logical {
			label = truths[int(x)]
		}
		if k == 0 || label != l.levels[len(l.levels)-1] {
			l.levels = append(l.levels, label)
		}
		codes[k] = int32(len(l.levels) - 1)
	}
	l.codes = make([]int32, len(values))
	parallel.ForRanges(len(values), func(start, end int) {
		for i := start; i < end; i++ {
			k, _ := slices.BinarySearch(distinct, values[i])
			l.codes[i] = codes[k]
		}
	})
	return l, nil
}

var truths = []string{"FALSE", "TRUE"}

func distinctValues(values []float64) []float64 {
	distinct := partition.Pick(values, partition.Group(len(values), partition.Columns{Values: [][]float64{values}}).First)
	for i := range distinct {
		distinct[i] += 0 // turns -0 into 0
	}
	slices.Sort(distinct)
	return distinct
}

func formatNumber(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

// used tells for each level whether a row has it.
func (l labelled) used() []bool {
	used := make([]bool, len(l.levels))
	for _, code := range l.codes {
		used[code] = true
	}
	return used
}

func (l labelled) usedLevels() []string {
	levels := make([]string, 0, len(l.levels))
	for k, used := range l.used() {
		if used {
			levels = append(levels, l.levels[k])
		}
	}
	return levels
}

// listReferences returns the reference levels that relevel() and the model file give e. The first takes precedence.
func (c *coder) listReferences(e *formula.Expr) (references []string) {
	for call := e.Bare(); makesFactor(call) && !setsLevels(call); call = call.Arg("x").Bare() {
		if ref := call.Arg("ref"); ref != nil {
			references = append(references, ref.Text)
		}
	}
	if reference := c.declared[sourceColumn(e)].Reference; reference != "" {
		references = append(references, reference)
	}
	return references
}

// learnLevels returns the declared levels, or else those in use, with the reference first.
func (c *coder) learnLevels(l labelled) ([]string, error) {
	levels := slices.Clone(c.declared[sourceColumn(l.source)].Levels)
	if levels == nil {
		levels = l.usedLevels()
	}
	if len(levels) > maxLevels {
		return nil, tooManyLevels(l.source.Pos, plain(l.source), len(levels))
	}
	for _, reference := range slices.Backward(c.listReferences(l.source)) {
		k := l.find(levels, reference)
		if k < 0 {
			return nil, l.source.Errorf("the reference %q is no level of %s in the complete rows%s", reference, l.source, hint(reference, levels))
		}
		levels = moveToFront(levels, k)
	}
	return levels, nil
}
