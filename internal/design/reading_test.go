package design

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"gpusample/family"
	"gpusample/internal/formula"
	"gpusample/internal/table"
)

func requireValue[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPolynomialContrastsMatchR(t *testing.T) {
	for degree, expected := range [][]float64{ // contr.poly(5)
		{-0.632455532034, -0.316227766017, 0, 0.316227766017, 0.632455532034},
		{0.534522483825, -0.267261241912, -0.534522483825, -0.267261241912, 0.534522483825},
		{-0.316227766017, 0.632455532034, 0, -0.632455532034, 0.316227766017},
		{0.119522860933, -0.478091443734, 0.717137165601, -0.478091443734, 0.119522860933},
	} {
		if got := computePolynomialContrasts(5)[degree]; !floats.EqualApprox(got, expected, 1e-11) {
			t.Errorf("degree %d is %v; expected %v", degree+1, got, expected)
		}
	}
}

func TestOrderedFactors(t *testing.T) {
	stored := requireValue(table.Read("../table/testdata/typed.parquet", nil))
	for text, expected := range map[string]string{
		"half ~ dose + variety":              "[dose.L dose.Q variety4 variety100]",
		"half ~ 0 + dose":                    "[doselow dosemid dosehigh]",
		`half ~ relevel(dose, ref = "high")`: "[releveldoserefEQhighlow releveldoserefEQhighmid]",
	} {
		d, _ := mustLearn(t, text, stored, family.Number, nil)
		expect(t, text, d.Parts[0].Columns, expected)
	}
	d, frame := mustLearn(t, "dose ~ half", stored, family.Ordinal, nil)
	expect(t, "ordered response", fmt.Sprint(d.Responses[0].Categories, frame.Responses[0].Y), "[low mid high] [[2 0 1]]")
	_, _, err := learn("variety ~ half", stored, family.Ordinal, nil)
	expectRefusal(t, "unordered response", err, "order is unknown")

	rows := csv(t, "y,k,f / 1,10,a / 2,2,b / 3,3,a / 4,4,b / 5,5,a")
	d, frame = mustLearn(t, "y ~ k", rows, family.Number, map[string]Declared{"k": {Ordered: true}})
	expect(t, "names", d.Parts[0].Columns, "[k.L k.Q k.C kE4]")
	expect(t, "linear column", fmt.Sprintf("%.3f", frame.Parts[0].Dense[0].Values[:3]), "[0.632 -0.632 -0.316]")
	_, _, err = learn("y ~ f", rows, family.Number, map[string]Declared{"f": {Ordered: true}})
	expectRefusal(t, "ordered text", err, "list them, lowest first")
}

func TestNewRowsGetTheFittedGroups(t *testing.T) {
	paris := requireValue(time.LoadLocation("Europe/Paris"))
	midnights := []time.Time{time.Date(2024, 1, 31, 0, 0, 0, 0, paris), time.Date(2024, 7, 1, 0, 0, 0, 0, paris)}
	choice := requireValue(family.Parse("gaussian"))
	// A string holds the cells of a text file, separated by spaces; a slice is a typed column.
	read := func(cells any, options table.Options) *table.Table {
		if text, ok := cells.(string); ok {
			return requireValue(table.ParseWith("data.csv", []byte("g,y\n"+strings.ReplaceAll(text, " ", ",1\n")+",1\n"), options))
		}
		return requireValue(table.NewWith("data", map[string]any{"g": cells, "y": []int{1, 2}}, options))
	}
	for _, test := range []struct {
		fitted, fresh any
		declared      map[string]Declared
		expected      string // the group indices, or part of an error
	}{
		{"0 1", "TRUE FALSE", nil, "[1 0]"},
		{"0 1 2", "yes", nil, "[1]"},
		{"FALSE TRUE", "1 0 2", nil, "[1 0 2]"},
		{"2031-03-04 2031-03-25", "25/3/2031 4/3/2031 5/3/2031", nil, "[1 0 2]"},
		{"2031-03-04 2031-04-03", "3/4/2031", nil, "no row shows the order"},
		{"2031-03-04 2031-04-03", "47910", nil, "the fit had dates"},
		{"01/02/2024 03/04/2024", "03/04/2024 25/04/2024", nil, "[1 2]"},
		{"No N/A", "N/A", levels("g", "No", "N/A"), "[1]"},
		{"No N/A", "N/A", map[string]Declared{"g": {Reference: "N/A"}}, "[0]"},
		{"1 2 NA", "NA 2", levels("g", "1", "2", "NA"), "[2 1]"},
		{"AA Aa", "Aa AA bb", levels("g", "AA", "Aa"), "[1 0 2]"},
		{"1.1 1.10", "1.10", levels("g", "1.1", "1.10"), "[1]"},
		{"0 1 3+", "1 0", nil, "[1 0]"},
		{[]string{"007", "12"}, "12 007", nil, "[1 0]"},
		{[]string{"007", "12"}, "7", nil, `spells that level "007"`},
		{[]string{"1.0", "2.0"}, "2.0", nil, "[1]"},
		{[]string{"DE", "NA"}, "NA DE", nil, "[1 0]"},
		{"9 10", []string{"10.0", "9"}, nil, "[1 0]"},
		{midnights, "2024-07-01 2024-01-31", nil, "[1 0]"},
		{midnights, "2024-07-01T00:00:00+02:00 2024-01-30T23:00:00Z", nil, "[1 0]"},
		{"2024-01-31 2024-07-01", midnights, nil, "[0 1]"},
		{"2024-01-31T00:00:00+01:00 2024-07-01T00:00:00+02:00", midnights, nil, "[0 1]"},
	} {
		const text = "y ~ (1 | g)"
		name := fmt.Sprint(test.fitted, " then ", test.fresh)
		fitted := read(test.fitted, BuildReadOptions(requireValue(formula.Parse(text)), []family.Choice{choice}, test.declared))
		d, _ := mustLearn(t, text, fitted, family.Number, test.declared)
		frame, err := d.Apply(read(test.fresh, requireValue(d.BuildReadOptions([]family.Choice{choice}, test.declared, table.Format{}))), Predictors, true)
		if err != nil || test.expected[0] != '[' {
			expectRefusal(t, name, err, test.expected)
			continue
		}
		expect(t, name, frame.Parts[0].Terms[0].Level, test.expected)
	}
}

func TestCountColumns(t *testing.T) {
	for _, test := range [][3]string{
		{"y | trials(n) ~ x", "binomial", "[n y]"}, {"cbind(y, n - y) ~ x", "binomial", "[y n y]"},
		{"y ~ x", "negbinomial", "[y]"}, {"round(y) ~ x", "poisson", "[]"}, {"y ~ x", "gaussian", "[]"},
	} {
		expect(t, test[0], BuildReadOptions(requireValue(formula.Parse(test[0])), []family.Choice{requireValue(family.Parse(test[1]))}, nil).Counts, test[2])
	}
}

func TestHasGroupIntercepts(t *testing.T) {
	rows := csv(t, "y,t,state,state_gdp,h / 1,1,a,1,u / 2,2,b,2,v / 3,2,a,4,v")
	for terms, expected := range map[string]string{
		"1": "false", "state_gdp": "false", "state:state_gdp": "false", "(0 + t | state)": "false", "(1 | h)": "false",
		"state": "true", "factor(state)": "true", "(1 | state)": "true", "(1 | h:state)": "true",
	} {
		text := "y ~ " + terms + " + rw(t, by = state)"
		d, _ := mustLearn(t, text, rows, family.Number, nil)
		expect(t, terms, d.HasGroupIntercepts(0, len(d.Parts[0].Terms)-1), expected)
	}
}
