package design

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/formula"
)

// A Product is one column of a term with mo(), me() or mi(): a coefficient times data, times parameters.
type Product struct {
	// Part has the column, without the parameters, and its group effects.
	Part       Part        `json:"part"`
	Monotonics []Monotonic `json:"monotonics,omitempty"`
	Latents    []int       `json:"latents,omitempty"` // indices in Design.Latents, repeated for a power
}

// A Monotonic is one call of mo() in a Product.
type Monotonic struct {
	StepCount int    `json:"step_count"`
	ID        string `json:"id,omitempty"` // calls with one ID in a Part share their simplex
}

// ProductRows are the inputs of one Product.
type ProductRows struct {
	PartRows
	Steps [][]int32 // per Product.Monotonics: the number of steps above the lowest value
}

// An Ordering is the values of a monotonic predictor: Levels, or else the integers from Minimum on.
type Ordering struct {
	Levels    []string `json:"levels,omitempty"`
	Minimum   float64  `json:"minimum,omitempty"`
	StepCount int      `json:"step_count"`
}

const maxMonotonicSteps = 500

// layOutProducts is layOut for the ProductTerms, in which parameters count as ones. It returns each column's term.
func (c *coder) layOutProducts(effects formula.Effects) (terms []term, termOfColumn []int, err error) {
	if terms, err = c.layOut(formula.Effects{Intercept: true, Terms: effects.ProductTerms}); err != nil {
		return nil, nil, err
	}
	for i, t := range terms {
		columnCount, _ := t.size()
		if len(termOfColumn)+int(columnCount) > maxGroupColumns {
			return nil, nil, t.Errorf("the terms with mo(), me() and mi() have more than the limit of %d columns; use a group term for a large factor", maxGroupColumns)
		}
		termOfColumn = append(termOfColumn, slices.Repeat([]int{i}, int(columnCount))...)
	}
	return terms, termOfColumn, c.reserve(formula.Pos{Line: 1, Column: 1}, 0, float64(len(termOfColumn)))
}

// codeProducts sets the Products of a part and of its rows.
func (c *coder) codeProducts(f formula.Part, part *Part, rows *PartRows) error {
	terms, termOfColumn, err := c.layOutProducts(f.Effects)
	if err != nil {
		return err
	}
	names, err := c.nameColumns(terms, f.Pos, "bsp_"+c.formatPrefix(f.Parameter), false)
	if err != nil {
		return err
	}
	termNames := listColumnTerms(terms)
	for column, values := range c.expand(terms, len(names)) {
		product := Product{Part: Part{Parameter: f.Parameter}}
		product.Part.appendColumn("bsp", names[column], termNames[column])
		productRows := ProductRows{PartRows: PartRows{Dense: []Dense{{Values: values}}, columnTerms: product.Part.ColumnTerms}}
		for _, v := range f.ProductTerms[termOfColumn[column]] {
			switch call, power := v.AsParameterCall(); {
			case call == nil:
			case call.Calls("mo"):
				monotonic, steps, err := c.codeMonotonic(call)
				if err != nil {
					return err
				}
				product.Monotonics, productRows.Steps = append(product.Monotonics, monotonic), append(productRows.Steps, steps)
			default:
				product.Latents = append(product.Latents, slices.Repeat([]int{c.findLatent(call)}, power)...)
			}
		}
		part.Products, rows.Products = append(part.Products, product), append(rows.Products, productRows)
	}
	for _, group := range f.ProductGroups {
		if err := c.codeProductGroup(group, names, part, rows); err != nil {
			return err
		}
	}
	return nil
}

// codeProductGroup adds each column of a group term to the Product of the same name.
func (c *coder) codeProductGroup(f formula.GaussianTerm, productNames []string, part *Part, rows *PartRows) error {
	terms, _, err := c.layOutProducts(f.Effects)
	if err != nil {
		return err
	}
	t, termRows, err := c.codeTerm(f, part.Parameter)
	if err != nil {
		return err
	}
	names, err := c.nameColumns(terms, f.Pos, "sd_"+t.Factor+"__"+c.formatPrefix(part.Parameter), false)
	if err != nil {
		return err
	}
	for _, name := range names {
		index := slices.Index(productNames, name)
		if index < 0 {
			return f.Errorf("the group term has the effect %s, which needs a population-level term of the same name, as in brms; add it", name)
		}
		if t.Columns = []string{name}; c.groups.includes(&f) {
			termRows.Columns = [][]float64{rows.Products[index].Dense[0].Values}
		}
		product, productRows := &part.Products[index].Part, &rows.Products[index]
		product.Terms, productRows.Terms = append(product.Terms, t), append(productRows.Terms, termRows)
	}
	return nil
}

func (c *coder) codeMonotonic(call *formula.Expr) (monotonic Monotonic, steps []int32, err error) {
	x := call.Arg("x")
	ordering, isKnown := c.design.Orderings[x.String()]
	if !isKnown && !c.learning {
		return monotonic, nil, damaged(call.String())
	} else if !isKnown {
		if ordering, err = c.learnOrdering(x); err != nil {
			return monotonic, nil, err
		}
		if c.design.Orderings == nil {
			c.design.Orderings = map[string]Ordering{}
		}
		c.design.Orderings[x.String()] = ordering
	}
	if monotonic.StepCount = ordering.StepCount; call.Arg("id") != nil {
		monotonic.ID = call.Arg("id").Deparse()
	}
	if ordering.Levels != nil {
		labels, err := c.labels(x)
		if err == nil {
			steps, err = c.recodeKnown(labels, ordering.Levels)
		}
		return monotonic, steps, err
	}
	values, err := c.numbers(x)
	if err != nil {
		return monotonic, nil, err
	}
	steps = make([]int32, len(values))
	for i, value := range values {
		if value != math.Floor(value) {
			return monotonic, nil, c.rowError(i, "%s is %v, but mo() takes integers or an ordered factor; round it, or write mo(ordered(%[1]s))", x, value)
		}
		if maximum := ordering.Minimum + float64(ordering.StepCount); value < ordering.Minimum || value > maximum {
			return monotonic, nil, c.rowError(i, "%s is %v, but mo() was fitted from %v to %v and cannot extrapolate; fix or remove the row", x, value, ordering.Minimum, maximum)
		}
		steps[i] = int32(value - ordering.Minimum)
	}
	return monotonic, steps, nil
}

func (c *coder) learnOrdering(x *formula.Expr) (ordering Ordering, err error) {
	isFactor, err := c.isFactor(x)
	if err != nil {
		return ordering, err
	}
	var stepCount float64
	if isFactor {
		labels, err := c.labels(x)
		if err != nil {
			return ordering, err
		}
		if !c.isOrdered(x) {
			return ordering, x.Errorf("mo() takes integers or an ordered factor, and %s has unordered labels; list its levels, lowest first, and set ordered = true under [columns.NAME] in the model file", x)
		}
		if ordering.Levels, err = c.learnLevels(labels); err != nil {
			return ordering, err
		}
		stepCount = float64(len(ordering.Levels) - 1)
	} else {
		values, err := c.numbers(x)
		if err != nil {
			return ordering, err
		}
		ordering.Minimum = floats.Min(values)
		stepCount = math.Ceil(floats.Max(values) - ordering.Minimum)
	}
	if stepCount < 1 || stepCount > maxMonotonicSteps {
		return ordering, x.Errorf("%s has %v steps from its lowest value to its highest, and mo() takes 1 to %d; remove the term or merge values", x, stepCount, maxMonotonicSteps)
	}
	ordering.StepCount = int(stepCount)
	return ordering, nil
}

// fits reports whether rows coded as p can be indexed by the saved product.
func (p Product) fits(saved Product, groups bool) bool {
	return p.Part.fits(saved.Part, groups) && slices.Equal(p.Monotonics, saved.Monotonics) && slices.Equal(p.Latents, saved.Latents)
}
