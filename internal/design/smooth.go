package design

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/formula"
	"gpusample/internal/partition"
	"gpusample/internal/spline"
	"gpusample/internal/table"
	"gpusample/internal/vec"
)

// SmoothClass is the class of a smooth's unpenalised columns.
const SmoothClass = "bs"

// A Smooth is what the data say of a formula.Smooth.
type Smooth struct {
	// SkipsFirstLevel says that by is an ordered factor, whose first level has no smooth.
	SkipsFirstLevel bool           `json:"skips_first_level,omitempty"`
	Ranges          [][2]float64   `json:"ranges,omitempty"` // of each input in the fitted rows
	Spline          *spline.Smooth `json:"spline,omitempty"`
	// ValueScale divides the numeric inputs' product in bs = "re".
	ValueScale float64 `json:"value_scale,omitempty"`
}

// A SmoothTerm describes the Term of one block of a smooth, or of one Gaussian process, at one level of by.
type SmoothTerm struct {
	Index int    `json:"index"` // in Part.Smooths
	Label string `json:"label"` // brms's stem of the variables' names, such as sxfa_1 or gpx
	Call  string `json:"call"`  // as the formula spells it
	// ByLevel is the name of the by variable, followed by the level if it is a factor.
	ByLevel string `json:"by_level,omitempty"`
	// EffectCount is the number of levels of a term without a dense basis.
	EffectCount int `json:"effect_count,omitempty"`
	// FirstUnpenalized and UnpenalizedCount give the smooth's range of Part.Columns.
	FirstUnpenalized int              `json:"first_unpenalized,omitempty"`
	UnpenalizedCount int              `json:"unpenalized_count,omitempty"`
	Process          *GaussianProcess `json:"process,omitempty"`
}

// A byLevel is one copy of a smooth.
type byLevel struct {
	name, level string    // of the by variable and its level, or ""
	weights     []float64 // per row, or nil for ones
}

// A smoothCoder adds one formula.Smooth to a part.
type smoothCoder struct {
	*coder
	syntax *formula.Smooth
	learnt *Smooth
	saved  *Part // nil while learning
	part   *Part
	rows   *PartRows
	stem   string // the function and the inputs' names
}

func (c *coder) codeSmooths(f formula.Part, part *Part, rows *PartRows) error {
	s := smoothCoder{coder: c, part: part, rows: rows}
	if !c.learning {
		if s.saved = &c.design.Parts[c.design.Syntax.FindPart(f.Response, f.Parameter)]; len(s.saved.Smooths) != len(f.Smooths) {
			return damaged("the smooths of " + f.Parameter)
		}
	}
	for i := range f.Smooths {
		if s.syntax, s.learnt = &f.Smooths[i], new(Smooth); !c.learning {
			*s.learnt = s.saved.Smooths[i]
		}
		s.stem = s.syntax.Function
		for _, input := range s.syntax.Inputs {
			s.stem += plain(input)
		}
		levels, err := s.listByLevels()
		switch {
		case err != nil:
		case s.syntax.Function == formula.GaussianProcessKind:
			err = s.codeProcesses(levels)
		case len(s.syntax.Margins) > 0 && s.syntax.Margins[0].Kind == formula.RandomEffectBasis:
			err = s.codeRandomEffects(levels)
		default:
			err = s.codeSpline(levels)
		}
		if err != nil {
			return err
		}
		part.Smooths = append(part.Smooths, *s.learnt)
	}
	return nil
}

// listByLevels follows mgcv, for which a logical by is a number, and brms's gp(), for which it is a factor.
func (s *smoothCoder) listByLevels() (levels []byLevel, err error) {
	by, isProcess := s.syntax.By, s.syntax.Function == formula.GaussianProcessKind
	if by == nil {
		return make([]byLevel, 1), nil
	}
	v, err := s.variable(by)
	if err != nil {
		return nil, err
	}
	if len(v.columns) > 1 {
		return nil, by.Errorf("by = %s has %d columns; write a smooth for each", by, len(v.columns))
	} else if v.columns != nil {
		return []byLevel{{name: v.name, weights: v.columns[0]}}, nil
	}
	if err := s.reserve(by.Pos, 0, float64(len(v.Levels))); err != nil {
		return nil, err
	}
	levels = make([]byLevel, len(v.Levels))
	for k, level := range v.Levels {
		levels[k] = byLevel{v.name, level, make([]float64, len(v.codes))}
	}
	for row, code := range v.codes {
		levels[code].weights[row] = 1
	}
	if !isProcess && slices.Equal(v.Levels, []string{"FALSE", "TRUE"}) && !makesFactor(by.Bare()) {
		return []byLevel{{name: v.name, weights: levels[1].weights}}, nil
	}
	if s.learning {
		s.learnt.SkipsFirstLevel = !isProcess && s.isOrdered(by)
	}
	if s.learnt.SkipsFirstLevel {
		return levels[1:], nil
	}
	return levels, nil
}

// readInputs returns the numeric inputs in each row.
func (s *smoothCoder) readInputs() (inputs [][]float64, err error) {
	for _, e := range s.syntax.Inputs {
		if s.learning {
			if kind, err := s.kindOf(e); err != nil {
				return nil, err
			} else if _, isDeclared := s.declared[sourceColumn(e)]; kind == table.Text || isDeclared {
				return nil, e.Errorf("%s() needs numbers, but %s holds labels; write by = %[2]s for a curve per level, or (1 | %[2]s)", s.syntax.Function, e)
			}
		}
		values, err := s.numbers(e)
		if err != nil {
			return nil, err
		}
		if inputs = append(inputs, values); s.learning {
			s.learnt.Ranges = append(s.learnt.Ranges, [2]float64{floats.Min(values), floats.Max(values)})
		}
	}
	return inputs, nil
}

// findDistinctPoints returns the distinct points of some inputs, in the order of their first rows, and each row's index in them.
func findDistinctPoints(inputs [][]float64) (points [][]float64, pointOfRow []int32) {
	classes := partition.Group(len(inputs[0]), partition.Columns{Values: inputs})
	if pointOfRow = classes.Of; pointOfRow == nil {
		pointOfRow = make([]int32, classes.Rows)
	}
	return pickPoints(inputs, classes.First), pointOfRow
}

func pickPoints(inputs [][]float64, indices []int32) (picked [][]float64) {
	for _, input := range inputs {
		picked = append(picked, partition.Pick(input, indices))
	}
	return picked
}

// expandBasis copies columns from the distinct points to the rows, and multiplies them by weights. Either may be nil.
func (c *coder) expandBasis(source *formula.Expr, columns [][]float64, pointOfRow []int32, weights []float64) (expanded [][]float64, err error) {
	for _, column := range columns {
		if pointOfRow != nil {
			column = partition.Pick(column, pointOfRow)
		}
		if weights != nil {
			vec.Mul(column, column, weights)
			vec.Shift(column, 0, column) // -0 would keep equal rows from merging
		}
		if err := c.checkFinite(source, column); err != nil {
			return nil, err
		}
		expanded = append(expanded, column)
	}
	return expanded, nil
}

// addTerm appends a term, whose label gets a suffix.
func (s *smoothCoder) addTerm(t Term, rows TermRows, level byLevel, suffix string) error {
	t.Smooth.Index, t.Smooth.Call, t.Smooth.ByLevel = len(s.part.Smooths), s.syntax.Text, JoinNames(level.name, " = ", level.level)
	t.Smooth.Label = coefficientName(s.stem+level.name+level.level) + suffix
	if index := len(s.part.Terms); !s.learning && (index >= len(s.saved.Terms) || s.saved.Terms[index].Smooth == nil ||
		s.saved.Terms[index].BasisSize != t.BasisSize || s.saved.Terms[index].Smooth.EffectCount != t.Smooth.EffectCount) {
		return damaged(s.syntax.Text)
	}
	s.part.Terms, s.rows.Terms = append(s.part.Terms, t), append(s.rows.Terms, rows)
	return s.claim(s.syntax.Pos, t.Kind+"_"+s.formatPrefix(s.part.Parameter)+t.Smooth.Label, s.syntax.Text)
}

func (s *smoothCoder) codeSpline(levels []byLevel) error {
	inputs, err := s.readInputs()
	if err != nil {
		return err
	}
	points, pointOfRow := findDistinctPoints(inputs)
	if s.learning {
		if s.learnt.Spline, err = s.learnSpline(points, pointOfRow, levels[0]); err != nil {
			return s.syntax.Errorf("%s: %v", s.syntax.Text, err)
		}
	} else if s.learnt.Spline == nil || !s.learnt.Spline.IsValid(len(inputs)) {
		return damaged(s.syntax.Text)
	}
	columnCount := float64(len(levels) * len(s.learnt.Spline.Transform))
	if err := s.reserve(s.syntax.Pos, columnCount, columnCount); err != nil {
		return err
	}
	basis := s.learnt.Spline.Evaluate(points)
	for _, level := range levels {
		columns, err := s.expandBasis(s.syntax.Inputs[0], basis, pointOfRow, level.weights)
		if err != nil {
			return err
		}
		for block, size := range s.learnt.Spline.BlockSizes {
			t := Term{Kind: formula.SmoothKind, BasisSize: size, Smooth: &SmoothTerm{FirstUnpenalized: len(s.part.Columns), UnpenalizedCount: s.learnt.Spline.CountUnpenalized()}}
			if err := s.addTerm(t, TermRows{Columns: columns[:size]}, level, "_"+strconv.Itoa(block+1)); err != nil {
				return err
			}
			columns = columns[size:]
		}
		label := coefficientName(JoinNames(s.stem, ":", level.name+level.level))
		for k, values := range columns {
			s.rows.Dense = append(s.rows.Dense, Dense{s.part.appendColumn(SmoothClass, label+"_"+strconv.Itoa(k+1), label), values})
		}
	}
	return nil
}

func (s *smoothCoder) learnSpline(points [][]float64, pointOfRow []int32, first byLevel) (*spline.Smooth, error) {
	sample := spline.Sample{Inputs: points, Counts: make([]float64, len(points[0])), ByWeights: make([]float64, len(points[0]))}
	// A numeric by that varies keeps the smooth's constant from being confounded with the intercept.
	sample.IsCentred = first.weights == nil || first.level != "" || floats.Min(first.weights) == floats.Max(first.weights)
	for row, point := range pointOfRow {
		weight := 1.0
		if first.weights != nil {
			weight = first.weights[row]
		}
		sample.Counts[point]++
		sample.ByWeights[point] += weight * weight
	}
	var specs []spline.Spec
	for _, margin := range s.syntax.Margins {
		specs = append(specs, spline.Spec(margin))
	}
	if s.syntax.Function == "t2" {
		return spline.LearnTensor(specs, sample)
	}
	return spline.Learn(specs[0], sample)
}

// codeRandomEffects gives bs = "re" an effect for each combination of its factors' levels, which multiplies its numeric
// inputs. A term's rows have that product as their column, and the combination's index as their input.
func (s *smoothCoder) codeRandomEffects(levels []byLevel) error {
	values, indices, effectCount := slices.Repeat([]float64{1}, len(s.coder.rows)), make([]float64, len(s.coder.rows)), 1
	for _, e := range s.syntax.Inputs {
		v, err := s.variable(e)
		switch {
		case err != nil:
			return err
		case len(v.columns) > 1:
			return e.Errorf("%s has %d columns; write a term for each", e, len(v.columns))
		case v.columns != nil:
			vec.Mul(values, values, v.columns[0])
			continue
		}
		for row, code := range v.codes {
			indices[row] += float64(int(code) * effectCount)
		}
		if effectCount *= len(v.Levels); effectCount > maxColumns {
			return s.reserve(e.Pos, float64(effectCount), 0)
		}
	}
	if s.learning {
		s.learnt.ValueScale = floats.Norm(values, math.Inf(1)) // mgcv's scaling of an identity penalty
	}
	if !(s.learnt.ValueScale > 0) {
		return s.syntax.Errorf("%s is 0 in every fitted row; remove the term", s.syntax.Text)
	}
	floats.Scale(1/s.learnt.ValueScale, values)
	for _, level := range levels {
		columns, err := s.expandBasis(s.syntax.Inputs[0], [][]float64{slices.Clone(values)}, nil, level.weights)
		if err == nil {
			t := Term{Kind: formula.SmoothKind, Smooth: &SmoothTerm{EffectCount: effectCount}}
			err = s.addTerm(t, TermRows{Columns: columns, Inputs: [][]float64{indices}}, level, "_1")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
