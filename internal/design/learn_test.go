package design

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"gpusample/family"
	"gpusample/internal/inputerr"
	"gpusample/internal/table"
)

// sprint prints, of terms and their rows, only the fields that all kinds share.
func sprint(value any) string {
	var items []string
	switch value := value.(type) {
	case []Term:
		for _, t := range value {
			items = append(items, fmt.Sprintf("{%s %s %v %v %s %t %v}", t.Kind, t.Factor, t.Levels, t.Columns, t.ID, t.Correlated, t.Inputs))
		}
	case []TermRows:
		for _, t := range value {
			items = append(items, fmt.Sprintf("{%v %d %v %v}", t.Level, t.Unseen, t.Columns, t.Inputs))
		}
	default:
		return fmt.Sprint(value)
	}
	return fmt.Sprint(items)
}

func expect(t *testing.T, what string, got any, want string) {
	t.Helper()
	if sprint(got) != want {
		t.Errorf("%s:\n got %v\nwant %s", what, got, want)
	}
}

func expectRefusal(t *testing.T, what string, err error, want string) {
	t.Helper()
	if !errors.Is(err, inputerr.ErrInput) || !strings.Contains(err.Error(), want) {
		t.Errorf("%.80s:\n got %v\nwant an input error with %s", what, err, want)
	}
}

func levels(column string, labels ...string) map[string]Declared {
	return map[string]Declared{column: {Levels: labels}}
}

func TestColumnNames(t *testing.T) {
	rows := csv(t, "y,x,f,k,ok,feed (g/day),pi / 1,1,1.5-2l,100,TRUE,1,5 / 2,2,(none),80,FALSE,2,6 / 3,4,gust > 10,80,TRUE,3,7")
	for _, c := range []struct {
		formula  string
		declared map[string]Declared
		want     string
	}{
		{"y ~ I(x - 11) + f + ok + pi", nil, "[IxM11 f1.5M2l fgust>10 okTRUE pi]"},
		{"y ~ factor(k) + poly(x, 2) + poly(x, 2, raw = TRUE)", nil, "[factork100 polyx21 polyx22 polyx2rawEQTRUE1 polyx2rawEQTRUE2]"},
		{"y ~ `feed (g/day)` + log(`feed (g/day)`)", nil, "[feedgDday logfeedgDday]"},
		{"y ~ 0 + Intercept + ok", nil, "[Intercept okTRUE]"},
		{"y ~ factor((x - 1) * -1)", nil, "[factorxM1MUM1M1 factorxM1MUM10]"},
		{"y ~ k", levels("k", "100", "90", "80"), "[k90 k80]"},
		{"y ~ k", map[string]Declared{"k": {Reference: "100"}}, "[k80]"},
		{"y ~ f", map[string]Declared{"f": {Contrasts: "sum"}}, "[f1 f2]"},
		{"y ~ ok", levels("ok", "yes", "no"), "[okno]"},
	} {
		d, _ := mustLearn(t, c.formula, rows, family.Number, c.declared)
		expect(t, c.formula, d.Parts[0].Columns, c.want)
	}
}

func TestResponses(t *testing.T) {
	for _, c := range []struct {
		formula, rows string
		kind          family.Kind
		declared      map[string]Declared
		want          string // categories, Y, trials, weights and se
	}{
		{"I(y/2) | se(s, sigma = TRUE) + weights(2 * s) ~ 1", "y,s / 1,3 / 4,5", family.Number, nil, "[] [[0.5 2]] [] [6 10] [3 5]"},
		{"y ~ 1", "y / 1 / 0", family.Binary, nil, "[] [[1 0]] [] [] []"},
		{"y ~ 1", "y / TRUE / TRUE", family.Binary, nil, "[] [[1 1]] [] [] []"},
		{"y > 2 ~ 1", "y / 3 / 2", family.Binary, nil, "[] [[1 0]] [] [] []"},
		{"y ~ 1", "y / won / lost", family.Binary, nil, "[lost won] [[1 0]] [] [] []"},
		{"y ~ 1", "y / won / lost", family.Binary, levels("y", "won", "lost"), "[won lost] [[0 1]] [] [] []"},
		{"y | trials(10) ~ 1", "y / 1 / 4", family.Successes, nil, "[] [[1 4]] [10 10] [] []"},
		{"cbind(y, n - y) ~ 1", "y,n / 1,3 / NA,2 / 4,9", family.Successes, nil, "[] [[1 4]] [3 9] [] []"},
		{"cbind(a, b, rest = c) | trials(n) ~ 1", "a,b,c,n / 1,2,3,6 / NA,0,4,4 / NA,NA,NA,5", family.Counts, nil, "[a b rest] [[1 NaN] [2 0] [3 4]] [6 4] [] []"},
		{"y ~ 1", "y / 10 / 9 / 100", family.Category, nil, "[9 10 100] [[1 0 2]] [] [] []"},
		{"y ~ 1", "y / 4 / 2", family.Ordinal, nil, "[1 2 3 4] [[3 1]] [] [] []"},
		{"y ~ 1", "y / high / low", family.Ordinal, levels("y", "low", "mid", "high"), "[low mid high] [[2 0]] [] [] []"},
	} {
		d, f := mustLearn(t, c.formula, csv(t, c.rows), c.kind, c.declared)
		expect(t, c.formula, fmt.Sprint(d.Responses[0].Categories, f.Responses[0].Y, f.Responses[0].Trials, f.Responses[0].Weights, f.Responses[0].SE), c.want)
	}
}

func TestIncompleteRowsGoFirst(t *testing.T) {
	rows := csv(t, "y,x,f,g,note / 1,1,b,u,NA / NA,100,a,w,x / 2,2,c,v,x / 3,NA,a,w,x / 4,3,b,u,x / 5,50,a,NA,x")
	d, frame := mustLearn(t, "y ~ I(x - 2) + f + offset(x) + offset(-1) + (1 | g)", rows, family.Number, nil)
	expect(t, "rows", fmt.Sprint(frame.Rows, frame.Dropped), "[0 2 4] 3")
	expect(t, "columns", d.Parts[0].Columns, "[IxM2 fc]")
	expect(t, "matrix", matrix(t, d.Parts[0], frame.Parts[0], 3), "[[-1 0 1] [0 1 0]]")
	expect(t, "offset", frame.Parts[0].Offset, "[0 1 2]")
	expect(t, "groups", d.Parts[0].Terms[0].Levels, "[u v]")
}

func TestGroups(t *testing.T) {
	rows := csv(t, "y,x,a,b,v / 1,5,11,1,Golden Rain / 2,6,1,11,b / 3,7,2,1,b / 4,8,11,1,b")
	d, frame := mustLearn(t, "y ~ (1 | a/b) + (0 + x || a) + (0 + Intercept | p | v); sigma ~ (x | p | v)", rows, family.Number, nil)
	expect(t, "mu", d.Parts[0].Terms, "[{group a [1 2 11] [Intercept]  true []} {group a:b [11_1 1_11 2_1] [Intercept]  true []} "+
		"{group a [1 2 11] [x]  false []} {group v [Golden.Rain b] [Intercept] p true []}]")
	expect(t, "rows", frame.Parts[0].Terms, "[{[2 0 1 2] 0 [[]] []} {[0 1 2 0] 0 [[]] []} {[2 0 1 2] 0 [[5 6 7 8]] []} {[0 1 1 1] 0 [[]] []}]")
	if &frame.Parts[0].Terms[3].Level[0] != &frame.Parts[1].Terms[0].Level[0] {
		t.Error("terms on one factor do not share their levels")
	}

	fresh, err := d.Apply(csv(t, "v,b,a,x / Golden.Rain,11,11,1 / b,1,7,1 / b,1,2,1 / b,1,7,1"), Predictors, true)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "new rows", fresh.Parts[0].Terms, "[{[2 3 1 3] 1 [[]] []} {[3 4 2 4] 2 [[]] []} {[2 3 1 3] 1 [[1 1 1 1]] []} {[2 1 1 1] 1 [[]] []}]")

	bare, err := d.Apply(csv(t, "other / 1"), Predictors, false)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "without groups", sprint(bare.Rows)+" "+sprint(bare.Parts[1].Terms), "[0] [{[] 0 [] []}]")
}

func TestLabelsThatLookLogical(t *testing.T) {
	d, _ := mustLearn(t, "y ~ (1 | g)", csv(t, "y,g / 1,C / 2,F / 3,T"), family.Number, nil)
	for rows, want := range map[string]string{"g / T / F": "[2 1]", "g / NO": "[3]"} {
		frame, err := d.Apply(csv(t, rows), Predictors, true)
		if err != nil {
			t.Fatal(err)
		}
		expect(t, rows, frame.Parts[0].Terms[0].Level, want)
	}
}

func TestWalks(t *testing.T) {
	rows := csv(t, "y,day,n,s / 1,1970-01-11,14,b / 2,1969-12-31,3.5,a / 3,1970-01-11,14,a")
	d, frame := mustLearn(t, "y ~ rw(day) + rw(n/7, by = s)", rows, family.Number, nil)
	expect(t, "walks", d.Parts[0].Terms, "[{rw  [] []  false [{day true [-1 10] [1969-12-31 1970-01-11]}]} {rw s [a b] []  false [{nD7 false [0.5 2] [0.5 2]}]}]")
	expect(t, "rows", frame.Parts[0].Terms, "[{[] 0 [] [[10 -1 10]]} {[1 0 0] 0 [] [[2 0.5 2]]}]")

	fresh, err := d.Apply(csv(t, "day / 1970-02-01"), Predictors, false)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "without groups", fresh.Parts[0].Terms, "[{[] 0 [] [[31]]} {[] 0 [] []}]")
}

func TestNewRows(t *testing.T) {
	fitted := csv(t, "y,n,a,b,x,f,ok,id,day / 1,3,1,2,1,p,TRUE,007,2024-01-01 / 2,4,4,0,2,q,FALSE,012,2024-01-02 / 0,5,2,3,3,r,TRUE,007,2024-01-02")
	for _, c := range []struct {
		formula string
		kind    family.Kind
		need    Need
		rows    string
		want    string // rows, Y, trials and the matrix, or part of an error
	}{
		{"y ~ scale(x) + I(x - mean(x)) + f", family.Number, Totals, "f,x / r,10 / NA,1", "[0] [] [] [[8] [8] [0] [1]]"},
		{"y ~ ok + I(f == 'q')", family.Number, Predictors, "ok,f / yes,z / no,q", "[0 1] [] [] [[1 0] [0 1]]"},
		{"y ~ ok", family.Number, Predictors, "ok / T", "[0] [] [] [[1]]"},
		{"y ~ I(day > '2024-01-01') + round(x * pi)", family.Number, Predictors, "day,x,pi / 2025-01-01,10,0", "[0] [] [] [[1] [31]]"},
		{"y ~ poly(x, 2) + f + rw(day)", family.Number, Predictors, "x,f,day / NA,NA,NA", "[] [] [] [[] [] [] []]"},
		{"y | trials(n) + weights(x) ~ 1", family.Successes, Totals, "n / 7", "[0] [] [7] []"},
		{"cbind(a, b) ~ 1", family.Successes, Totals, "a,b / 7,1", "[0] [[7]] [8] []"},
		{"cbind(a, b) ~ 1", family.Counts, Totals, "a,b / 7,NA / NA,NA", "[0] [[7] [NaN]] [7] []"},
		{"cbind(a, b) | trials(n) ~ 1", family.Counts, Totals, "n / 9", "[0] [] [9] []"},
		{"cbind(a, b) | trials(n) ~ 1", family.Counts, Totals, "a,b / 4,5", "[0] [[4] [5]] [9] []"},
		{"cbind(a, b) | trials(n) ~ 1", family.Counts, Totals, "a,b,n / 0,NA,9 / NA,NA,5", "[0 1] [[0 0] [NaN 0]] [9 5] []"},
		{"cbind(a, b) ~ 1", family.Counts, Totals, "x / 1", "lacks the columns of cbind(a, b)"},
		{"y | trials(n) ~ 1", family.Successes, Totals, "x / 1", `has no column "n"`},
		{"y ~ f", family.Number, Predictors, "f / p / s", `data.csv:3: f is "s", a level that the fit has not seen`},
		{"y ~ x", family.Number, Predictors, "x / many", `"many"`},
		{"y ~ (1 | f)", family.Number, Predictors, "f / P", `data.csv:2: f is "P", but the model spells that level "p"`},
		{"y ~ (1 | id:f)", family.Number, Predictors, "id,f / 7,p", `spells that level "007"`},
		{"y ~ rw(day)", family.Number, Predictors, "day / 5", "the fit had dates"},
		{"y ~ rw(x)", family.Number, Predictors, "x / 2024-01-01", "the fit had numbers"},
		{"x ~ 1", family.Ordinal, Everything, "x / 4", "only 3 categories"},
	} {
		d, _ := mustLearn(t, c.formula, fitted, c.kind, nil)
		f, err := d.Apply(csv(t, c.rows), c.need, true)
		if err != nil || c.want[0] != '[' {
			expectRefusal(t, c.formula, err, c.want)
			continue
		}
		expect(t, c.formula, fmt.Sprint(f.Rows, f.Responses[0].Y, f.Responses[0].Trials, matrix(t, d.Parts[0], f.Parts[0], len(f.Rows))), c.want)
	}
}

func TestRefusals(t *testing.T) {
	rows := csv(t, "y,x,line,lineB,sigma_x,f,g,h,one,none,day,mode / 1,0,A,1,1,a b,a_b,c,0.1,NA,2024-01-01,bus / "+
		"2,-1,B,2,2,a.b,a,b_c,0.1,NA,2024-01-02,e-bike / 3,2,B,3,3,a b,a,c,0.1,NA,2024-01-03,e_bike")
	for _, c := range []struct {
		formula  string
		kind     family.Kind
		declared map[string]Declared
		want     string
	}{
		{"y ~ x + linne", family.Number, nil, `formula:1:9: data.csv has no column "linne"; did you mean "line"?`},
		{"y ~ none", family.Number, nil, `no complete row: column "none" is missing in 3 of 3`},
		{"y ~ log(x + 1)", family.Number, nil, "data.csv:3: log(x + 1) gives -Inf"},
		{"y ~ I(sqrt(x) > 1)", family.Number, nil, "data.csv:3: sqrt(x) > 1 gives NaN"},
		{"y ~ scale(one)", family.Number, nil, "divides by 0"},
		{"y ~ scale(x, y)", family.Number, nil, "differs from row to row"},
		{"y ~ poly(x, 3)", family.Number, nil, "needs 4 distinct values"},
		{"y ~ factor(one)", family.Number, nil, `only the level "0.1"`},
		{"y ~ as.numeric(factor(x))", family.Number, nil, "not one column of numbers"},
		{"y ~ I(line == 'C')", family.Number, nil, `line is never "C"`},
		{"y ~ day", family.Number, nil, "holds dates"},
		{"y ~ line + lineB", family.Number, nil, "b_lineB"},
		{"y ~ sigma_x; sigma ~ x", family.Number, nil, "would both be named b_sigma_x"},
		{"y ~ (1 | f)", family.Number, nil, `("a b") and ("a.b") of f would both be named a.b`},
		{"y ~ (1 | g:h)", family.Number, nil, "would both be named a_b_c"},
		{"y ~ (1 | g) + (x | g)", family.Number, nil, "sd_g__Intercept twice"},
		{"y ~ (1 | g:line) + (1 | line:g)", family.Number, nil, "twice"},
		{"y ~ rw(x) + rw(x)", family.Number, nil, "twice"},
		{"y ~ rw(one)", family.Number, nil, "two distinct values"},
		{"y | weights(x) ~ 1", family.Number, nil, "data.csv:3: x is -1, but weights()"},
		{"y | se(x) ~ 1", family.Number, nil, "data.csv:2: x is 0, but se()"},
		{"line ~ 1", family.Number, nil, `"A"`},
		{"cbind(y, x) ~ 1", family.Number, nil, "cbind() holds counts"},
		{"y | trials(3) ~ 1", family.Binary, nil, "trials() is for"},
		{"mode ~ 1", family.Binary, nil, "3 labels"},
		{"y ~ 1", family.Successes, nil, "needs its number of trials"},
		{"cbind(y, x, one) ~ 1", family.Successes, nil, "multinomial"},
		{"y ~ 1", family.Counts, nil, "cbind(a, b, c)"},
		{"cbind(y, y) ~ 1", family.Counts, nil, "twice"},
		{"cbind(y, lineB) | trials(2) ~ 1", family.Counts, nil, "data.csv:3: the counts add up to 4"},
		{"mode ~ 1", family.Category, nil, "would both be named muebike"},
		{"one ~ 1", family.Category, nil, "only the category"},
		{"line ~ 1", family.Ordinal, nil, "order is unknown"},
		{"x ~ 1", family.Ordinal, nil, "data.csv:2: x is 0"},
		{"y ~ 0 + x", family.Ordinal, nil, "thresholds"},
		{"I(y * 1e15) ~ 1", family.Ordinal, nil, "over the limit of 1000"},
		{"y ~ line", family.Number, levels("line", "A", "C"), `data.csv:3: line is "B", which is not among the levels under [columns.line]`},
		{"y ~ line", family.Number, levels("line", "A", "A"), "twice"},
		{"y ~ line", family.Number, levels("lime", "A"), `did you mean "line"?`},
		{"y ~ line", family.Number, map[string]Declared{"line": {Reference: "Q"}}, `the reference "Q" is no level`},
		{"y ~ line", family.Number, map[string]Declared{"line": {Contrasts: "deviation"}}, `"deviation" are not supported`},
	} {
		_, _, err := learn(c.formula, rows, c.kind, c.declared)
		expectRefusal(t, c.formula, err, c.want)
	}
}

func TestDamagedDesign(t *testing.T) {
	rows := csv(t, "y,x,f,g / 1,1,a,u / 2,2,b,v / 3,4,c,v")
	for name, damage := range map[string]func(*Design){
		"kind":       func(d *Design) { d.Responses[0].Kind = "" },
		"parts":      func(d *Design) { d.Parts = nil },
		"columns":    func(d *Design) { d.Parts[0].Columns = nil },
		"levels":     func(d *Design) { d.Factors["f"] = Factor{} },
		"polynomial": func(d *Design) { d.Polynomials["poly(x, 2)"] = Polynomial{} },
		"groupings":  func(d *Design) { d.Groupings = nil },
	} {
		d, _ := mustLearn(t, "y ~ poly(x, 2) + f + (1 | g)", rows, family.Number, nil)
		damage(d)
		_, err := d.Apply(rows, Everything, true)
		expectRefusal(t, name, err, "damaged")
	}
}

func FuzzLearn(f *testing.F) {
	for i, seed := range []string{
		"y | se(x) ~ 0 + Intercept + poly(x, 2) * f + (scale(x, 1) | p | g/f); sigma ~ rw(day, by = g)",
		"ok ~ I(f == 'a' | !ok & day > '2024-01-01') + relevel(factor(g), '2')",
		"y | trials(9) + weights(x) ~ offset(log(x, 2)) + ifelse(x > mean(x), pi, -x)",
		"cbind(y, g, b = x) ~ (f + ok + x)^2 - 1 + (0 + f || gr(g))",
		"f ~ x %in% ok + rw(x/7)", "y ~ factor(x %% 2):f",
	} {
		f.Add(seed, uint8(i))
	}
	rows := csv(f, "y,x,f,g,ok,day / 1,0.5,a,1,TRUE,2024-01-01 / 2,2,b,2,FALSE,2024-01-05 / 3,4,c,2,TRUE,2024-01-05 / NA,3,a,1,TRUE,2024-01-02")
	others := csv(f, "y,x,f,g,ok,day / 1,9,a,7,no,2025-01-01")
	empty := csv(f, "y,x,f,g,ok,day,id / NA,NA,NA,NA,NA,NA,1")
	f.Fuzz(func(t *testing.T, text string, kind uint8) {
		d, frame, err := learn(text, rows, family.Kind(int(kind)%len(kindNames)), map[string]Declared{"f": {Contrasts: "sum"}})
		if err != nil {
			expectRefusal(t, text, err, "")
			return
		}
		checkSaved(t, d, frame, rows)
		for _, fresh := range []*table.Table{others, empty} {
			for need := range Everything + 1 {
				if _, err := d.Apply(fresh, need, kind < 128); err != nil {
					expectRefusal(t, text, err, "")
				}
			}
		}
	})
}

// large has a number x and the factors g and h, with the given numbers of levels.
func large(t testing.TB, rows, g, h int) *table.Table {
	t.Helper()
	x, gs, hs := make([]float64, rows), make([]int, rows), make([]int, rows)
	for i := range rows {
		x[i], gs[i], hs[i] = float64(i+1), i*7919%g, i*31%h
	}
	data, err := table.New("data", map[string]any{"y": x, "x": x, "g": gs, "h": hs})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestLimits(t *testing.T) {
	rows := large(t, 100_000, 20_000, 1_001)
	for text, want := range map[string]string{
		"y ~ factor(g):factor(h)": "coefficients, over the limit",
		"y ~ g":                   "GB, over the limit",
		"y ~ (factor(h) | x)":     "1001 effects per group, over the limit",
	} {
		_, _, err := learn(text, rows, family.Number, map[string]Declared{"g": {Contrasts: "sum"}})
		expectRefusal(t, text, err, want)
	}
	_, _, err := learn("h ~ 1", rows, family.Category, nil)
	expectRefusal(t, "categories", err, "1001 categories, over the limit")

	d, frame, err := learn("y ~ 0 + factor(g) + x:factor(g)", rows, family.Number, nil)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "a large factor", fmt.Sprint(len(d.Parts[0].Columns), len(frame.Parts[0].Dense), len(frame.Parts[0].Dummies)), "40000 0 2")
}

func BenchmarkLearn(b *testing.B) {
	rows := large(b, 1_000_000, 10_000, 48)
	for _, text := range []string{
		"y ~ x + offset(log(x)) + (1 | g) + (1 | h); sigma ~ (1 | g)",
		"y ~ 0 + factor(g); sigma ~ 0 + factor(g)",
		"y ~ (1 | g:h)",
		"y ~ 0 + factor(x)",
	} {
		b.Run(text, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := learn(text, rows, family.Number, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
