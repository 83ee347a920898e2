package export

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A column is a variable under the name that Stan's readers can take.
type column struct {
	variable int
	base     string
	index    []int // from 1; none for a scalar
}

// header spells the column as Stan CSV does: r_g.2.1.
func (c column) header() string { return c.spell(".", ".", "") }

// shown spells the column as the readers show it: r_g[2,1].
func (c column) shown() string { return c.spell("[", ",", "]") }

func (c column) spell(before, between, after string) string {
	if c.index == nil {
		return c.base
	}
	parts := make([]string, len(c.index))
	for k, i := range c.index {
		parts[k] = strconv.Itoa(i)
	}
	return c.base + before + strings.Join(parts, between) + after
}

// A container is a scalar, or the variables whose names differ only inside the brackets.
type container struct {
	base      string
	variables []int
	labels    []string // what each has in brackets; nil for a scalar
}

// stanColumns names and orders the variables as Stan would: identifiers, with indices that run
// from 1 without gaps, the first fastest.
func stanColumns(names []string) []column {
	containers := gather(names)
	escapeBases(containers)
	columns := make([]column, 0, len(names))
	for _, c := range containers {
		columns = append(columns, c.columns()...)
	}
	return columns
}

func gather(names []string) []*container {
	var containers []*container
	arrays := map[string]*container{}
	for v, name := range names {
		base, rest, _ := strings.Cut(name, "[")
		label, indexed := strings.CutSuffix(rest, "]")
		if !indexed || strings.HasPrefix(name, "cor_") { // the brackets in a correlation belong to its cs() effects
			containers = append(containers, &container{base: name, variables: []int{v}})
			continue
		}
		c := arrays[base]
		if c == nil {
			c = &container{base: base}
			arrays[base], containers = c, append(containers, c)
		}
		c.variables, c.labels = append(c.variables, v), append(c.labels, label)
	}
	return containers
}

// escapeBases makes the bases distinct identifiers. Those that need no change have first claim.
func escapeBases(containers []*container) {
	taken := map[string]bool{}
	var renamed []*container
	for _, c := range containers {
		if identifier(c.base) == c.base && !taken[c.base] {
			taken[c.base] = true
		} else {
			renamed = append(renamed, c)
		}
	}
	suffixes := map[string]int{}
	for _, c := range renamed {
		stem := identifier(c.base)
		for c.base = stem; taken[c.base]; {
			suffixes[stem]++
			c.base = stem + "_" + strconv.Itoa(suffixes[stem]+1)
		}
		taken[c.base] = true
	}
}

var (
	foreign     = regexp.MustCompile(`[^A-Za-z0-9_]+`)
	startsRight = regexp.MustCompile(`^[A-Za-z]`)
)

func identifier(name string) string {
	name = foreign.ReplaceAllString(name, "_")
	if !startsRight.MatchString(name) {
		name = "v" + name
	}
	if strings.HasSuffix(name, "__") { // the mark of a sampler statistic
		name = strings.TrimRight(name, "_") + "_"
	}
	return name
}

func (c *container) columns() []column {
	if c.labels == nil {
		return []column{{variable: c.variables[0], base: c.base}}
	}
	if matrix := c.asMatrix(); matrix != nil {
		return matrix
	}
	positions, _ := number(c.labels)
	vector := make([]column, len(c.labels))
	for k, i := range positions {
		vector[i-1] = column{c.variables[k], c.base, []int{i}}
	}
	return vector
}

// asMatrix returns nil unless the labels fill a grid. It splits at the last comma, since a level may hold others.
func (c *container) asMatrix() []column {
	var left, right []string
	for _, label := range c.labels {
		before, after, found := strings.CutLast(label, ",")
		if !found {
			return nil
		}
		left, right = append(left, before), append(right, after)
	}
	is, height := number(left)
	js, width := number(right)
	if height*width != len(c.labels) {
		return nil
	}
	matrix := make([]column, len(c.labels))
	for k, v := range c.variables {
		matrix[(js[k]-1)*height+is[k]-1] = column{v, c.base, []int{is[k], js[k]}}
	}
	return matrix
}

// number gives the n distinct labels the positions 1 to n: in order of appearance, unless they are those very numbers.
func number(labels []string) (positions []int, n int) {
	position := map[string]int{}
	for _, label := range labels {
		if position[label] == 0 {
			position[label] = len(position) + 1
		}
	}
	n = len(position)
	own := make([]string, n)
	for i := range own {
		own[i] = strconv.Itoa(i + 1)
	}
	if !slices.ContainsFunc(own, func(label string) bool { return position[label] == 0 }) {
		for i, label := range own {
			position[label] = i + 1
		}
	}
	for _, label := range labels {
		positions = append(positions, position[label])
	}
	return positions, n
}
