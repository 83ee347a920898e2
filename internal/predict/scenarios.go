package predict

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"gpusample/internal/design"
	"gpusample/internal/inputerr"
	"gpusample/internal/table"
)

// A Setting gives a column's values, as a data file would spell them.
type Setting struct {
	Column string
	Values []string
}

// defaultGridSize is also the most distinct numbers that are taken as they are.
const defaultGridSize, maxScenarios = 25, 10_000

// A setColumn is a column that is set to each of its values in all rows.
type setColumn struct {
	values    *table.Column
	labels    []string
	positions []float64 // nil for levels
	isDate    bool
	stride    int // the number of consecutive scenarios that share a value
}

func (c *setColumn) findValueIndex(scenario int) int { return scenario / c.stride % len(c.labels) }

// scenarios are the combinations of some columns' values. The first column varies slowest.
type scenarios struct {
	columns []setColumn
	count   int
}

// mergeSettings returns one setting for each column, with that of the variable first. It may have no values.
func mergeSettings(variable string, at []Setting) ([]Setting, error) {
	if variable == "" && len(at) == 0 {
		return nil, inputerr.Errorf("effects needs a column to vary; give --variable, or --at with its values")
	}
	if variable == "" {
		variable = at[0].Column
	}
	settings := []Setting{{Column: variable}}
	for _, setting := range at {
		if len(setting.Values) == 0 {
			return nil, inputerr.Errorf("--at has no values of %s; give some, as in %[1]s=0,1", setting.Column)
		}
		index := slices.IndexFunc(settings, func(s Setting) bool { return s.Column == setting.Column })
		if index < 0 {
			index, settings = len(settings), append(settings, Setting{Column: setting.Column})
		}
		settings[index].Values = append(settings[index].Values, setting.Values...)
	}
	return settings, nil
}

// newScenarios reads the settings' values as those of the fitted rows. inputs are the columns that the prediction uses.
func newScenarios(d *design.Design, fitted *table.Table, inputs []string, settings []Setting, gridSize int) (*scenarios, error) {
	s := &scenarios{columns: make([]setColumn, len(settings)), count: 1}
	for i, setting := range slices.Backward(settings) {
		if err := checkSettable(d, inputs, setting.Column); err != nil {
			return nil, err
		}
		column, err := newSetColumn(d, fitted, setting, gridSize)
		if err != nil {
			return nil, err
		}
		if column.stride, s.count = s.count, s.count*len(column.labels); s.count > maxScenarios {
			return nil, inputerr.Errorf("the values of %s make %d scenarios, and the limit is %d; choose fewer with --at", setting.Column, s.count, maxScenarios)
		}
		s.columns[i] = column
	}
	return s, nil
}

func checkSettable(d *design.Design, inputs []string, name string) error {
	if !slices.Contains(inputs, name) {
		advice := "; it uses no column"
		if len(inputs) > 0 {
			advice = "; it uses " + strings.Join(inputs, ", ")
		}
		return inputerr.Errorf("the prediction does not use a column %q%s", name, cmp.Or(inputerr.Suggest(name, inputs), advice))
	}
	for _, call := range d.Syntax.ListParameterCalls("me") {
		if call.Arg("gr") != nil && readsColumn(call.Arg("x"), name) {
			return inputerr.Errorf("%s cannot be set, since %s has one fitted value for each group; see its coefficient with summary", name, call)
		}
	}
	return nil
}

func newSetColumn(d *design.Design, fitted *table.Table, setting Setting, gridSize int) (c setColumn, err error) {
	column, err := fitted.Column(setting.Column)
	if err != nil {
		return c, err
	}
	kind, kindErr := column.Kind()
	levels, isDiscrete := d.FindLevels(setting.Column)
	isDiscrete = isDiscrete || kindErr != nil || kind == table.Text || kind == table.Logical
	texts := setting.Values
	switch {
	case texts != nil:
	case !isDiscrete:
		texts, err = listGridValues(column, gridSize)
	case levels != nil:
		texts = levels
	default:
		texts, err = listUsedLabels(column)
	}
	if err == nil && len(texts) > maxScenarios {
		err = inputerr.Errorf("%s has %d values, and the limit is %d; choose fewer with --at", setting.Column, len(texts), maxScenarios)
	}
	if err == nil {
		c.values, err = column.ParseValues("--at", texts)
	}
	if err != nil {
		return c, err
	}
	if err := c.labelValues(len(texts), isDiscrete); err != nil {
		return c, err
	}
	for i, label := range c.labels {
		if slices.Contains(c.labels[:i], label) {
			return c, inputerr.Errorf("--at has %s=%s twice; remove one", setting.Column, label)
		}
	}
	return c, nil
}

func (c *setColumn) labelValues(count int, isDiscrete bool) error {
	if isDiscrete {
		l, err := c.values.Labels()
		for i := 0; i < count && err == nil; i++ {
			c.labels = append(c.labels, l.Levels[l.Codes[i]])
		}
		return err
	}
	times, isDate, err := c.values.Times()
	for i := 0; i < count && err == nil; i++ {
		c.labels, c.positions, c.isDate = append(c.labels, table.FormatValue(times[i], isDate)), times[:count], isDate
	}
	return err
}

func listUsedLabels(column *table.Column) (used []string, err error) {
	l, err := column.Labels()
	if err != nil {
		return nil, err
	}
	isUsed := make([]bool, len(l.Levels)+1)
	for _, code := range l.Codes {
		isUsed[code+1] = true
	}
	for code, label := range l.Levels {
		if isUsed[code+1] {
			used = append(used, label)
		}
	}
	return used, nil
}

// listGridValues returns the distinct values of a column of numbers or dates, or size values that span them if it has more.
func listGridValues(column *table.Column, size int) (texts []string, err error) {
	values, isDate, err := column.Times()
	if err != nil {
		return nil, err
	}
	var distinct []float64
	low, high, areWhole := math.Inf(1), math.Inf(-1), true
	for _, x := range values {
		if math.IsNaN(x) {
			continue
		}
		low, high, areWhole = min(low, x), max(high, x), areWhole && x == math.Floor(x)
		if len(distinct) <= size {
			if index, isKnown := slices.BinarySearch(distinct, x); !isKnown {
				distinct = slices.Insert(distinct, index, x)
			}
		}
	}
	if len(distinct) > size {
		distinct = buildGrid(low, high, size, areWhole, isDate)
	}
	for _, x := range distinct {
		texts = append(texts, table.FormatValue(x, isDate))
	}
	return slices.Compact(texts), nil
}

// buildGrid returns size evenly spaced values from low to high. Those between are rounded, so that their labels are short.
func buildGrid(low, high float64, size int, areWhole, isDate bool) []float64 {
	const secondsPerDay = 24 * 60 * 60
	grid, step := make([]float64, size), (high-low)/float64(size-1)
	for i := range grid {
		switch x := low + float64(i)*step; {
		case areWhole:
			grid[i] = math.Round(x)
		case isDate:
			grid[i] = math.Round(x*secondsPerDay) / secondsPerDay
		default: // to the second significant digit of the step
			exponent := int(math.Floor(math.Log10(step))) - 1
			grid[i], _ = strconv.ParseFloat(strconv.FormatFloat(math.Round(x/math.Pow10(exponent)), 'f', 0, 64)+"e"+strconv.Itoa(exponent), 64)
		}
		grid[i] = min(max(grid[i]+0, low), high)
	}
	grid[0], grid[size-1] = low, high
	return grid
}

// apply returns t with row i in the scenario scenarioOf[i].
func (s *scenarios) apply(t *table.Table, scenarioOf []int32) *table.Table {
	indices := make([]int32, len(scenarioOf))
	for _, column := range s.columns {
		for row, scenario := range scenarioOf {
			indices[row] = int32(column.findValueIndex(int(scenario)))
		}
		t = t.SetColumn(column.values, indices)
	}
	return t
}

// findColumn returns the named column, or nil if it is not set.
func (s *scenarios) findColumn(name string) *setColumn {
	for i := range s.columns {
		if s.columns[i].values.Name() == name {
			return &s.columns[i]
		}
	}
	return nil
}
