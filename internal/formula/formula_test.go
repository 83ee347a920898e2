package formula

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"gpusample/internal/inputerr"
)

func describeEffects(e Effects) []string {
	var words []string
	if e.Intercept {
		words = append(words, "1")
	}
	for _, term := range e.Terms {
		names := []string{}
		for _, v := range term {
			names = append(names, v.String())
		}
		if len(term) == 0 {
			names = append(names, "uncentred")
		}
		words = append(words, strings.Join(names, ":"))
	}
	return words
}

// describe prints the expanded right-hand sides.
func describe(m *Model) string {
	var parts []string
	for _, part := range m.Parts {
		words := describeEffects(part.Effects)
		for _, offset := range part.Offsets {
			words = append(words, fmt.Sprintf("offset{%s}", offset))
		}
		for _, g := range part.GaussianTerms {
			if g.Kind == RandomWalkKind {
				words = append(words, fmt.Sprintf("rw{%s}%s", g.Inputs[0], g.Factor))
				continue
			}
			bar := "||"
			if g.Correlated {
				bar = "|" + g.ID
			}
			words = append(words, fmt.Sprint(describeEffects(g.Effects), bar, g.Factor))
		}
		parts = append(parts, part.Parameter+": "+strings.Join(words, " "))
	}
	return strings.Join(parts, "; ")
}

var grammar = []struct{ text, want string }{
	{"y ~ 1", "mu: 1"},
	{"y ~ a*b - a", "mu: 1 b b:a"},
	{"y ~ (a + b + c)^2 - 1", "mu: a b c a:b a:c b:c"},
	{"y ~ -1 + (a + b)/c", "mu: a b a:b:c"},
	{"y ~ a + b %in% a", "mu: 1 a a:b"},
	{"y ~ 0 + Intercept + x", "mu: uncentred x"},
	{"y ~ I(x**2*1e5) + I(0.50+x)", "mu: 1 I(x^2 * 1e+05) I(0.5 + x)"},
	{"`y 1` ~ `a b`:`c` + größe + `a\\`b`", "mu: 1 größe `a\\`b` `a b`:c"},
	{"y ~ offset(log(t)) + offset(u) + offset(u)", "mu: 1 offset{log(t)} offset{u}"},
	{"y ~ (1 | a/b/c)", "mu: 1 [1]|[a] [1]|[a b] [1]|[a b c]"},
	{"y ~ (x - 1 || a + factor(b))", "mu: 1 [x]||[a] [x]||[b]"},
	{"y ~ ((1 + x | g) + z)", "mu: 1 z [1 x]|[g]"},
	{"y ~ (x | gr(g, cor = F)) + (1 | gr(h, id = 'q'))", "mu: 1 [1 x]||[g] [1]|q[h]"},
	{"y ~ (x | p | g); sigma ~ (1 | p | g);", "mu: 1 [1 x]|p[g]; sigma: 1 [1]|p[g]"},
	{"y ~ a +\n  b # the main ones\n  + c\r\nsigma ~ a\n", "mu: 1 a b c; sigma: 1 a"},
	{"bf(y ~ x,\n sigma ~ x) + lf(nu ~ 1)", "mu: 1 x; sigma: 1 x; nu: 1"},
	{"y ~ rw(day) + rw(day %/% 7, by = state:party)", "mu: 1 rw{day}[] rw{day %/% 7}[state party]"},
}

func TestGrammar(t *testing.T) {
	for _, c := range grammar {
		m, err := Parse(c.text)
		if err != nil {
			t.Errorf("%s: %v", c.text, err)
		} else if got := describe(m); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestResponseAndColumns(t *testing.T) {
	m, err := Parse("log(y)|se(s,sigma=T)+weights(w/2)~scale(x,T)+T+z-z+(v|p|g);sigma~x+rw(day,by=h)")
	if err != nil {
		t.Fatal(err)
	}
	r := m.Responses[0]
	if got := fmt.Sprint(r.Value, r.Trials == nil, r.Weights, r.SE, r.SEAndSigma); got != "log(y) true w/2 s true" {
		t.Errorf("the response is %s", got)
	}
	if got := m.Columns(); !slices.Equal(got, strings.Fields("y w s x T v g day h")) {
		t.Errorf("the columns are %v", got)
	}
	if want := "log(y) | se(s, sigma = T) + weights(w/2) ~ scale(x, T) + T + z - z + (v | p | g); sigma ~ x + rw(day, by = h)"; m.String() != want {
		t.Errorf("it prints as %s", m)
	}
}

// § marks where each error must point.
var messages = []struct{ text, want string }{
	{"§ ", "empty"},
	{"§y", `no "~"`},
	{"§~ x", "write the response"},
	{"y §= x", `write "~"`},
	{"y ~ x +§", "the end of the formula"},
	{"y ~ x §z", "backticks"},
	{"y ~ x§, sigma ~ x", `formulas with ";"`},
	{"y ~ x §~ z", `only one "~"`},
	{"y ~ §(1 | g", "not closed"},
	{"y ~ x§)", "closes nothing"},
	{"y ~ §`x", "never closed"},
	{"y ~ §2x", "`2x`"},
	{"é ~ x §− 1", "type - instead"},
	{"y ~ d§$x", "name alone"},
	{"y ~ splines§::(x)", "must join a package and a function"},
	{"y ~ x + (§. | g)", "list the columns"},
	{"y ~ §'x'", "in quotes"},
	{"y ~ §2 * x", "I()"},
	{"y ~ x §> 2", "I()"},
	{"y ~ x^§0.5", "I(x^2)"},
	{"y ~ x + 1 §| g", "parentheses"},
	{"y ~ x:§(1 | g)", "term of its own"},
	{"y ~ x - §offset(t)", "term of its own"},
	{"y ~ (§offset(t) | g)", "term of its own"},
	{"y ~ §(0 | g)", "no effects"},
	{"y ~ (1 | §log(g))", "cannot be a grouping factor"},
	{"y ~ (1 | §gr(g, by = h, cov = A))", "gr() with both by and cov is not supported"},
	{"y ~ (1 | p | g) + (1 | §p | h)", "another grouping factor"},
	{"y ~ (x | §p || g)", "uncorrelated"},
	{"y ~ rw(day, by = a §+ b)", "one factor"},
	{"y ~ §Intercept + x", "reserved"},
	{"y ~ x + §y", "also a predictor"},
	{"y ~ §sqr(x)", `did you mean "sqrt"?`},
	{"y ~ §weights(w)", "after the response"},
	{"y ~ factor(x, levels = §unique(x))", "list the values"},
	{"y ~ poly(x, §z)", "whole number"},
	{"y ~ poly(x, 2, §TRUE)", "only by name"},
	{"y ~ x + §sar(W)", "fixed correlations); fit this model with brms"},
	{"y ~ (1 | gr(g, cov = §diag(3)))", "is not the name of a matrix"},
	{"y ~ §car(W)", "car() needs the column"},
	{"y ~ car(W, g, type = §\"bym\")", "the type of car() cannot be"},
	{"y ~ car(W, g) + §car(V, h)", "only one car()"},
	{"y ~ rw(t, order = §3)", "write 1 or 2"},
	{"y ~ §rw(t, cov = A)", "needs by too"},
	{"y ~ §log()", "lacks its argument"},
	{"y ~ I(a %in% §b)", "list the values"},
	{"y ~ I(0 < x §< 1)", "chained"},
	{"y ~ x + §ti(z, k = 5)", "ti() is not supported (tensor products with overlapping penalties)"},
	{"y ~ §te(x, z)", "te() is not supported"},
	{"y ~ §mi(x, idx = i)", "mi(idx = ) is not supported"},
	{"y ~ log(§ar(t, g))", "ar() cannot stand here"},
	{"y ~ (1 | mm(a, b, pw = §w))", "mm(pw = ) is not supported"},
	{"y ~ §mvbind(a, b)", "mvbind() cannot stand here"},
	{"y | §n ~ x", "trials()"},
	{"y | se(a) + §se(b) ~ x", "twice"},
	{"§cbind(a) ~ x", "two columns"},
	{"bf(y ~ a * x, nl = TRUE) + nlf(a ~ exp(b)) + nlf(b ~ §a)", "cycle"},
	{"bf(y ~ §a_1 * x, a_1 ~ 1, nl = TRUE)", "only letters and digits"},
	{`bf(y ~ x, sigma = §"nu")`, "fix a parameter to a number"},
	{"bf(y ~ x) + §2", "cannot be added to bf()"},
	{"y ~ x; §mu ~ z", "already has a formula"},
	{"y ~ x\nsigma ~ x\n  §sigma ~ z", "already has a formula"},
	{"y ~ x; §log(a) ~ z", "for several responses write"},
}

func TestMessages(t *testing.T) {
	for _, c := range messages {
		before, after, _ := strings.Cut(c.text, "§")
		lines := strings.Split(before, "\n")
		place := fmt.Sprintf("formula:%d:%d: ", len(lines), utf8.RuneCountInString(lines[len(lines)-1])+1)
		_, err := Parse(before + after)
		if !errors.Is(err, inputerr.ErrInput) || !strings.HasPrefix(err.Error(), place) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s:\n got %v\nwant %s... %s", c.text, err, place, c.want)
		}
	}
}

// join repeats a pattern, numbering its copies.
func join(pattern, separator string, n int) string {
	pieces := make([]string, n)
	for i := range pieces {
		pieces[i] = fmt.Sprintf(pattern, i)
	}
	return strings.Join(pieces, separator)
}

var beyondLimits = map[string]string{
	"length":      "y ~ " + strings.Repeat("x + ", 30_000) + "x",
	"parentheses": "y ~ " + strings.Repeat("(", 20_000) + "x",
	"signs":       "y ~ " + strings.Repeat("-", 20_000) + "x",
	"product":     "y ~ " + join("x%d", "*", 60),
	"power":       "y ~ (" + join("x%d", "+", 500) + ")^20",
	"exponent":    "y ~ (a + b)^1e9",
	"order":       "y ~ " + join("x%d", ":", 21),
	"sum":         "y ~ " + join("x%d", "+", 5_001),
	"steps":       "y ~ " + strings.Repeat("("+join("x%d", "+", 12)+")^12 + ", 100) + "x",
	"groups":      "y ~ (" + join("x%d", "+", 100) + " | " + join("g%d", "*", 10) + ")",
	"parts":       "y ~ 1; " + join("p%d ~ 1", ";", 2_000),
	"degree":      "y ~ poly(x, 1000)",
}

func TestLimits(t *testing.T) {
	for name, text := range beyondLimits {
		if _, err := Parse(text); !errors.Is(err, inputerr.ErrInput) || !strings.Contains(err.Error(), "the limit of") {
			t.Errorf("%s: %v", name, err)
		}
	}
	for text, terms := range map[string]int{
		"y ~ " + join("x%d", " + ", 5_000):       5_000,
		"y ~ (" + join("x%d", " + ", 99) + ")^2": 4_950,
		"y ~ " + join("(a%d + b%[1]d)", ":", 12): 4_096,
	} {
		if m, err := Parse(text); err != nil || len(m.Parts[0].Terms) != terms {
			t.Errorf("%.40s: want %d terms; error %v", text, terms, err)
		}
	}
}

func BenchmarkRefusal(b *testing.B) {
	for name, text := range beyondLimits {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, _ = Parse(text)
			}
		})
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range slices.Concat(grammar, messages) {
		f.Add(strings.ReplaceAll(c.text, "§", ""))
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Parse(text)
		if err != nil {
			if !errors.Is(err, inputerr.ErrInput) || !strings.HasPrefix(err.Error(), "formula:") {
				t.Fatalf("the error has no place: %v", err)
			}
			return
		}
		again, err := Parse(m.String())
		if err != nil {
			t.Fatalf("%s does not parse: %v", m, err)
		}
		if again.String() != m.String() || describe(again) != describe(m) || !slices.Equal(again.Columns(), m.Columns()) {
			t.Fatalf("%s comes back as %s", m, again)
		}
	})
}
