package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"gpusample"
)

// A caseBuilder is a model with its priors and its predictors, before there is a truth or a response.
type caseBuilder struct {
	observation observation // "" for the response itself

	random   *rand.Rand
	family   family
	link     string
	rows     int
	table    gpusample.Columns
	levels   map[string]gpusample.Levels
	matrices map[string]*gpusample.Matrix

	parts        []part                       // the mean's, then those of other parameters in the family's order
	constants    map[string]priorDistribution // the priors of the parameters that have no formula
	ordinal      ordinalOptions
	shrinkage    *shrinkagePrior // or nil
	products     []productTerm
	nonlinear    *nonlinearFormula  // or nil
	multivariate *multivariateModel // or nil
	meanTerm     *meanTerm          // or nil
	lkj          float64
	categories   int     // where the family has them
	maxTrials    int     // of a binomial or multinomial row
	withheld     float64 // the chance that a multinomial row does not offer a category
}

// A part is one formula.
type part struct {
	parameter  string // "" for the mean
	intercept  priorDistribution
	slopes     []slope
	groups     []groupTerm
	walks      []walkTerm
	structured []structuredTerm
	offset     *column
}

// A column is one of a design matrix.
type column struct {
	term, name string // in the formula, and in variables' names
	values     []float64
}

type slope struct {
	column
	prior priorDistribution
}

// A factor groups the rows. Some of its levels may have none.
type factor struct {
	name   string
	labels []string
	codes  []int
}

type groupTerm struct {
	factor
	bar     string  // "|", "||" or labelled
	effects []slope // the intercept first, each with the prior of its sd
}

// labelled is the bar of a term that is correlated with all others of its factor that have it.
const labelled = "| LABEL |"

type walkTerm struct {
	time column
	by   *factor
	sd   priorDistribution
}

func newCaseBuilder(r *rand.Rand, f family, link string, rows int) *caseBuilder {
	c := &caseBuilder{
		random: r, family: f, link: link, rows: rows, table: gpusample.Columns{}, levels: map[string]gpusample.Levels{},
		constants: map[string]priorDistribution{}, lkj: 2,
	}
	for _, p := range f.others {
		c.constants[p.name] = p.constant
	}
	return c
}

func (c *caseBuilder) addPart(p part) {
	delete(c.constants, p.parameter)
	c.parts = append(c.parts, p)
}

func (c *caseBuilder) intercept() column {
	return column{"1", "Intercept", slices.Repeat([]float64{1}, c.rows)}
}

func (c *caseBuilder) numbers(name string, next func() float64) column {
	values := repeat(c.rows, next)
	c.table[name] = values
	return column{name, name, values}
}

// groupLevel adds a predictor that is constant within each level.
func (c *caseBuilder) groupLevel(name string, f factor) column {
	perLevel, row := normals(c.random, len(f.labels)), -1
	return c.numbers(name, func() float64 { row++; return perLevel[f.codes[row]] })
}

// times adds whole numbers with uneven gaps, of which the first two rows differ.
func (c *caseBuilder) times(name string, count int) column {
	now := 0.0
	grid := repeat(count, func() float64 { now += pick(c.random, 1.0, 1, 1, 2, 5); return now })
	t := c.numbers(name, func() float64 { return pick(c.random, grid...) })
	copy(t.values, grid[:2])
	return t
}

// factor adds labels whose frequencies are log-normal, with the given sd.
func (c *caseBuilder) factor(name string, levels int, unevenness float64) factor {
	weights := repeat(levels, func() float64 { return math.Exp(unevenness * c.random.NormFloat64()) })
	level := distuv.NewCategorical(weights, c.random)
	f := factor{name, labels(name, levels), repeat(c.rows, func() int { return int(level.Rand()) })}
	c.declare(f)
	return f
}

func labels(stem string, count int) []string {
	n := 0
	return repeat(count, func() string { n++; return fmt.Sprint(stem, n) })
}

// declare adds a factor to the table, with its levels so that those without rows stay in the model.
func (c *caseBuilder) declare(f factor) {
	text := make([]string, c.rows)
	for i, code := range f.codes {
		text[i] = f.labels[code]
	}
	c.table[f.name], c.levels[f.name] = text, gpusample.Levels{Levels: f.labels}
}

// combined has a level for each pair that occurs, which nests it in both factors.
func combined(a, b factor) factor {
	f, codes := factor{name: a.name + ":" + b.name}, map[string]int{}
	for i := range a.codes {
		label := a.labels[a.codes[i]] + "_" + b.labels[b.codes[i]]
		if _, seen := codes[label]; !seen {
			codes[label], f.labels = len(f.labels), append(f.labels, label)
		}
		f.codes = append(f.codes, codes[label])
	}
	return f
}

// dummies are a factor's treatment contrasts.
func (f factor) dummies(prior priorDistribution) []slope {
	slopes := make([]slope, len(f.labels))
	for k, label := range f.labels {
		slopes[k] = slope{column{f.name, f.name + label, make([]float64, len(f.codes))}, prior}
	}
	for i, code := range f.codes {
		slopes[code].values[i] = 1
	}
	return slopes[1:]
}

func terms(slopes []slope) []string {
	var texts []string
	for _, s := range slopes {
		texts = append(texts, s.term)
	}
	return slices.Compact(texts)
}

func (p part) formula() string {
	texts := append([]string{"1"}, terms(p.slopes)...)
	if p.offset != nil {
		texts = append(texts, "offset("+p.offset.term+")")
	}
	for _, g := range p.groups {
		bar := strings.Replace(g.bar, "LABEL", "p"+g.name, 1)
		texts = append(texts, fmt.Sprintf("(%s %s %s)", strings.Join(terms(g.effects), " + "), bar, g.name))
	}
	for _, w := range p.walks {
		texts = append(texts, "rw("+join(w.time.term, ", by = ", w.grouping())+")")
	}
	for _, t := range p.structured {
		texts = append(texts, t.text)
	}
	return strings.Join(texts, " + ")
}

func (w walkTerm) grouping() string {
	if w.by == nil {
		return ""
	}
	return w.by.name
}

func (w walkTerm) name() string { return "rw_" + join(w.time.name, ":", w.grouping()) }

// priors has a statement for each coefficient and sd. The mean's cover all categories.
func (p part) priors() []string {
	statements := []string{join("Intercept", "_", p.parameter) + " ~ " + p.intercept.text}
	for _, s := range p.slopes {
		statements = append(statements, "b_"+join(p.parameter, "_", s.name)+" ~ "+s.prior.text)
	}
	for _, g := range p.groups {
		for _, e := range g.effects {
			statements = append(statements, "sd_"+g.name+"__"+join(p.parameter, "_", e.name)+" ~ "+e.prior.text)
		}
	}
	for _, w := range p.walks {
		statements = append(statements, "sd_"+join(w.name(), "__", p.parameter)+" ~ "+w.sd.text)
	}
	for _, t := range p.structured {
		statements = append(statements, t.priors...)
	}
	return statements
}

// join puts a separator between two names, unless one is empty.
func join(a, separator, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + separator + b
}
