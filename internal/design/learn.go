package design

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gpusample/family"
	"gpusample/internal/data2"
	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
	"gpusample/internal/table"
)

// Need says how much of the left-hand side Apply reads.
type Need int

// The needs, each of which includes those before.
const (
	Predictors Need = iota // nothing of the left-hand side
	Conditions             // the bounds of trunc(), the denominator of rate() and the group of thres()
	// Totals adds Trials and SE. With cbind(), Trials come from trials() or else the row sums, and
	// where the table has a multinomial's counts, Y shows the categories on offer.
	Totals
	Everything // as in the fit
)

// Learn learns a design from the complete rows of t and codes them. choices has the family of each response.
func Learn(f *formula.Model, t *table.Table, choices []family.Choice, declared map[string]Declared) (*Design, *Frame, error) {
	return LearnWithMatrices(f, t, choices, declared, nil)
}

// LearnWithMatrices is Learn for a formula that names matrices, which are normalized.
func LearnWithMatrices(f *formula.Model, t *table.Table, choices []family.Choice, declared map[string]Declared, matrices map[string]*data2.Matrix) (*Design, *Frame, error) {
	if err := checkDeclared(declared, t); err != nil {
		return nil, nil, err
	}
	f, err := f.ExpandDot(t.Names())
	if err != nil {
		return nil, nil, err
	}
	d := &Design{
		Formula: f.String(), Syntax: f, Parts: make([]Part, len(f.Parts)),
		Factors: map[string]Factor{}, Scalings: map[string]Scaling{}, Polynomials: map[string]Polynomial{},
		Statistics: map[string]float64{}, Groupings: map[string]Grouping{},
	}
	d.Pi = !t.Has("pi") && slices.Contains(f.Columns(), "pi")
	for r, syntax := range f.Responses {
		if err := cmp.Or(checkResponse(f, r, choices[r].Kind), checkDecision(&syntax, choices[r]), checkOrdinalSyntax(f, r, choices[r].Kind),
			d.applyReferenceColumn(r, choices[r].ReferenceCategory)); err != nil {
			return nil, nil, err
		}
		d.Responses = append(d.Responses, Response{
			Name: plain(syntax.Value), Kind: kindNames[choices[r].Kind], SE: syntax.SE != nil, SEAndSigma: syntax.SEAndSigma,
		})
		if len(f.Responses) > 1 {
			d.Responses[r].Suffix = formula.FormatResponseSuffix(syntax.Value.Deparse())
		}
	}
	if d.HasResidualCorrelation, err = resolveRescor(f, choices); err != nil {
		return nil, nil, err
	}
	uncentreIntercepts(d, choices)
	if err := d.convertLatentResiduals(choices); err != nil {
		return nil, nil, err
	}
	c := &coder{design: d, table: t, choices: choices, learning: true, declared: declared, matrices: matrices}
	frame, err := c.code(d.Syntax, slices.Repeat([]Need{Everything}, len(choices)))
	if err != nil {
		return nil, nil, err
	}
	return d, frame, nil
}

// uncentreIntercepts rewrites the intercept of a part with center = FALSE as 0 + Intercept. An ordinal mean has
// thresholds instead, which the model handles.
func uncentreIntercepts(d *Design, choices []family.Choice) {
	d.Syntax = new(*d.Syntax)
	d.Syntax.Parts = slices.Clone(d.Syntax.Parts)
	for i := range d.Syntax.Parts {
		part := &d.Syntax.Parts[i]
		if part.DisablesCentering && part.Intercept && (part.Parameter != "mu" || choices[part.Response].Kind != family.Ordinal) {
			part.Intercept, part.Uncentred, part.Terms = false, true, append([]formula.Term{{}}, part.Terms...)
		}
	}
}

// Apply codes the complete rows of t with what the design has learnt. Without groups it needs no
// grouping columns, and the TermRows of terms with a grouping factor are zero values.
func (d *Design) Apply(t *table.Table, need Need, groups bool) (*Frame, error) {
	return d.ApplyEach(t, slices.Repeat([]Need{need}, len(d.Responses)), selectAllGroups(groups))
}

// ApplyEach is Apply with a need for each response, and a selection of groups.
func (d *Design) ApplyEach(t *table.Table, needs []Need, groups GroupSelection) (*Frame, error) {
	f := d.Syntax
	for r, response := range d.Responses {
		if kind := findKind(response.Kind); kind < 0 || len(f.Parts) != len(d.Parts) || f.FindPart(r, "mu") < 0 || checkResponse(f, r, kind) != nil {
			return nil, damaged("the response")
		}
	}
	return (&coder{design: d, table: t, groups: groups}).code(f, needs)
}

// Columns returns every column that the design reads.
func (d *Design) Columns() []string {
	return slices.DeleteFunc(d.Syntax.Columns(), d.isConstant)
}

func (d *Design) isConstant(name string) bool { return d.Pi && name == "pi" }

func damaged(what string) error {
	return inputerr.Errorf("the saved design is damaged: it does not match its formula in %s; fit the model again", what)
}

// A coder turns one table into a Frame. While learning, each step first adds to the design what it
// then reads back, so fitted and new rows take one path. Otherwise the design is only read.
type coder struct {
	design   *Design
	table    *table.Table
	choices  []family.Choice // per response, while learning
	groups   GroupSelection
	learning bool
	declared map[string]Declared
	matrices map[string]*data2.Matrix
	// hasFittedRows says that the rows are those of the fit, and so have its latent values.
	hasFittedRows bool

	// The current response.
	responseIndex int
	response      *Response
	kind          family.Kind

	frameRows []int32
	rows      []int32 // the frame's, or those of the current response's subset()
	columns   map[string]*column
	variables map[*formula.Expr]*variable
	groupings map[string]*grouping
	unseen    map[string]UnseenGroups
	owners    map[string]string // for each coefficient's name, the column that has it
	size      size
}

// selectResponse makes a response the current one.
func (c *coder) selectResponse(index int) {
	c.responseIndex, c.response = index, &c.design.Responses[index]
	c.kind = findKind(c.response.Kind)
}

func (c *coder) code(f *formula.Model, needs []Need) (*Frame, error) {
	c.columns, c.variables = map[string]*column{}, map[*formula.Expr]*variable{}
	c.groupings, c.owners = map[string]*grouping{}, map[string]string{}
	c.hasFittedRows = slices.Min(needs) == Everything
	lefts := make([]leftSide, len(f.Responses))
	for r, response := range f.Responses {
		var err error
		c.selectResponse(r)
		if lefts[r], err = c.selectLeftSide(response, needs[r]); err != nil {
			return nil, err
		}
	}
	subsets, err := c.selectFrameRows(lefts, needs)
	if err != nil {
		return nil, err
	}
	if err := c.reserveVariables(c.groups.ListPredictors(f.Parts)); err != nil {
		return nil, err
	}
	c.frameRows, c.unseen = c.rows, map[string]UnseenGroups{}
	frame := &Frame{
		Rows: c.rows, Dropped: c.table.Rows() - len(c.rows) - len(subsets.excluded), Excluded: len(subsets.excluded),
		Responses: make([]family.Responses, len(lefts)), Parts: make([]PartRows, len(f.Parts)), Unseen: c.unseen,
	}
	if frame.Dropped > 0 {
		frame.FirstDropped = slices.Index(markRows(slices.Concat(c.rows, subsets.excluded), c.table.Rows()), false)
	}
	if err := c.codeLatents(frame); err != nil {
		return nil, err
	}
	for r, left := range lefts {
		c.selectResponse(r)
		if err := c.codeSubset(left, needs[r], subsets.rows[r], frame); err != nil {
			return nil, err
		}
	}
	frame.Series, err = c.codeSeries()
	return frame, err
}

// codeSides codes both sides of the current response's formulas, in the current rows.
func (c *coder) codeSides(left leftSide, need Need, frame *Frame) error {
	coded, err := c.codeResponse(left, need)
	if err == nil {
		coded.Covariates, err = c.codeCovariates(c.design.Syntax.ListCovariates(c.responseIndex))
	}
	if err != nil {
		return err
	}
	frame.Responses[c.responseIndex] = *coded
	for i, part := range c.design.Syntax.Parts {
		if part.Response != c.responseIndex {
			continue
		}
		described, err := c.part(part, &frame.Parts[i])
		if err != nil {
			return err
		}
		if c.learning {
			c.design.Parts[i] = described
		} else if !described.fits(c.design.Parts[i], !c.groups.isPartial) {
			return damaged("the terms of " + part.Parameter)
		}
	}
	return nil
}

// fits reports whether rows coded as p can be indexed by the saved part.
func (p Part) fits(saved Part, groups bool) bool {
	if len(p.Columns) != len(saved.Columns) || len(p.Terms) != len(saved.Terms) {
		return false
	}
	for i, g := range p.Terms {
		if s := saved.Terms[i]; (groups || g.Factor != "" && g.Measurement == nil) && (len(g.Columns) != len(s.Columns) || len(g.Levels) != len(s.Levels)) {
			return false
		}
	}
	return slices.EqualFunc(p.Products, saved.Products, func(a, b Product) bool { return a.fits(b, groups) })
}

func (c *coder) part(f formula.Part, rows *PartRows) (Part, error) {
	part := Part{Response: f.Response, Parameter: f.Parameter, Intercept: f.Intercept}
	if f.Nonlinear != nil { // an ordinal mean has the intercept that moves all thresholds
		part.Intercept = c.kind == family.Ordinal && f.Parameter == "mu"
	}
	population, err := c.layOut(f.Effects)
	if err != nil {
		return part, err
	}
	if part.Columns, err = c.nameColumns(population, f.Pos, "b_"+c.formatPrefix(f.Parameter), f.Intercept); err != nil {
		return part, err
	}
	part.ColumnTerms = listColumnTerms(population)
	rows.Dense, rows.Dummies = c.fill(population)
	if rows.Offset, err = c.offset(f.Offsets); err != nil {
		return part, err
	}
	for _, syntax := range f.GaussianTerms {
		t, termRows, err := c.codeTerm(syntax, f.Parameter)
		if err != nil {
			return part, err
		}
		part.Terms, rows.Terms = append(part.Terms, t), append(rows.Terms, termRows)
	}
	if err := c.codeSmooths(f, &part, rows); err != nil {
		return part, err
	}
	rows.columnTerms = part.ColumnTerms
	err = c.codeProducts(f, &part, rows)
	return part, err
}

// listColumnTerms returns, for each column of terms, its term's name, escaped like a coefficient's.
func listColumnTerms(terms []term) (names []string) {
	for _, t := range terms {
		var variables []string
		for _, v := range t.codings {
			variables = append(variables, v.name)
		}
		name := cmp.Or(coefficientName(strings.Join(variables, ":")), interceptName)
		columnCount, _ := t.size()
		names = append(names, slices.Repeat([]string{name}, int(columnCount))...)
	}
	return names
}

func (c *coder) offset(terms []*formula.Expr) ([]float64, error) {
	var sum []float64
	for _, term := range terms {
		values, err := c.numbers(term)
		if err != nil {
			return nil, err
		}
		if sum != nil {
			values = zip(sum, values, formula.Arithmetic["+"])
		}
		sum = values
	}
	return sum, nil
}

// rowError reports a fault in row i of the frame.
func (c *coder) rowError(i int, format string, args ...any) error {
	return inputerr.Errorf("%s: %s", c.table.FormatLocation(int(c.rows[i])), fmt.Sprintf(format, args...))
}
