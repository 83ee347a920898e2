package prior

import (
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/internal/inputerr"
)

var statements = []struct{ text, target, prior string }{
	{"b_x ~ normal(0, 1)", "b_x", "normal(0, 1)"},
	{" b_Group<1l~student_t(3,-.5,2.5e0); ", "b_Group<1l", "student_t(3, -0.5, 2.5)"},
	{"sd_a:b__x ~ exponential(1)", "sd_a:b__x", "exponential(1)"},
	{"b_Intercept[1] ~ std_normal()", "b_Intercept[1]", "normal(0, 1)"},
	{"`b_a~b` ~ flat", "b_a~b", "flat"},
	{"b ~ normal(0, 1), lb = 0, ub = 5", "b", "normal(0, 1), lb = 0, ub = 5"},
	{"b ~ normal(0, 1, lb = 0)", "b", "normal(0, 1), lb = 0"},
	{"b ~ normal(0, 1) T[0, ]", "b", "normal(0, 1), lb = 0"},
	{"b ~ normal(0, 1)T[,2], lb = -Inf", "b", "normal(0, 1), ub = 2"},
	{"b ~ flat(), ub = 1", "b", "flat, ub = 1"},
	{"alpha ~ dirichlet(c(2, 2, 3))", "alpha", "dirichlet(2, 2, 3)"},
	{"b ~ normal(log(2), 1 / 4), lb = -sqrt(4), ub = 2^3", "b", "normal(0.6931471805599453, 0.25), lb = -2, ub = 8"},
	{"b ~ normal(logit(0.5), +1) T[-exp(0), ]", "b", "normal(0, 1), lb = -1"},
	{"prior(normal(6 / 3, 5.0 / 2))", "b", "normal(2, 2.5)"},
	{"prior(normal(0, 1))", "b", "normal(0, 1)"},
	{"prior(normal(0, 1), class = b, coef = x, dpar = sigma, lb = 0)", "b_sigma_x", "normal(0, 1), lb = 0"},
	{"prior(normal(0, 1), Intercept, dpar = sigma)", "Intercept_sigma", "normal(0, 1)"},
	{"prior(normal(0, 1), class = Intercept, coef = 2)", "Intercept[2]", "normal(0, 1)"},
	{`set_prior("normal(0,1)", class = "sd", group = "g", lb = NA, ub = "3")`, "sd_g__mu", "normal(0, 1), ub = 3"},
	{`brms::set_prior(class = 'sd', "cauchy(0,1)", "x", "a:b")`, "sd_a:b__x", "cauchy(0, 1)"},
	{"prior(cauchy(0, 1), class = sd, group = g, dpar = sigma, coef = x)", "sd_g__sigma_x", "cauchy(0, 1)"},
	{"prior(cauchy(0, 1), class = sd, group = g, dpar = sigma)", "sd_g__sigma", "cauchy(0, 1)"},
	{"prior(cauchy(0, 1), class = sd, dpar = sigma)", "sd__sigma", "cauchy(0, 1)"},
	{"prior(lkj_corr_cholesky(2), class = L, group = g)", "cor_g", "lkj(2)"},
	{"prior(normal(0, 1), nlpar = a)", "b_a", "normal(0, 1)"},
	{"prior(normal(0, 1), nlpar = a, resp = y, coef = x)", "b_y_a_x", "normal(0, 1)"},
	{"prior(normal(0, 1), class = Intercept, resp = y, dpar = sigma)", "Intercept_sigma_y", "normal(0, 1)"},
	{"prior(normal(0, 1), class = sd, resp = y)", "sd__y", "normal(0, 1)"},
	{"prior(normal(0, 1), class = sd, group = g, nlpar = a, coef = Intercept)", "sd_g__a_Intercept", "normal(0, 1)"},
	{"prior(exponential(1), class = sigma, resp = y)", "sigma_y", "exponential(1)"},
	{"prior(lkj(2), class = rescor)", "rescor", "lkj(2)"},
	{"prior_(~normal(0, 1), class = ~sd, group = ~a:b)", "sd_a:b__mu", "normal(0, 1)"},
	{`set_prior("normal(0, 1)", lb = 1 / 2, ub = "pi()", tag = "t")`, "b", "normal(0, 1), lb = 0.5, ub = 3.141592653589793"},
	{"prior(normal(pow(2, 3), inv(4)), coef = x:z)", "b_x:z", "normal(8, 0.25)"},
	{"prior(constant(1), class = sigma)", "sigma", "constant(1)"},
	{"prior(gamma(2, 0.1), class = nu)", "nu", "gamma(2, 0.1)"},
	{`set_prior("", class = "Intercept", dpar = "mu")`, "Intercept", "flat"},
}

func TestParse(t *testing.T) {
	for _, c := range statements {
		s, err := Parse(c.text)
		if err != nil || s.Target != c.target || s.Prior.String() != c.prior {
			t.Errorf("%s: got %v, %v; want %s ~ %s", c.text, s, err, c.target, c.prior)
		}
	}
}

func TestSplit(t *testing.T) {
	const a, b = "prior(normal(0, 1e+3), lb = 0)", `set_prior("", coef = "f+,)")`
	for entry, expected := range map[string][]string{
		a + " +\n" + b:                           {a, b},
		"c(" + a + ",\n  " + b + ")":             {a, b},
		"c(c(" + a + "), " + b + " + " + a + ")": {a, b, a},
		"b_f+ ~ normal(0, 1 + 1)":                {"b_f+ ~ normal(0, 1 + 1)"},
		"c(" + a + ", 2)":                        {"c(" + a + ", 2)"},
		"my.priors <- " + a:                      {a},
		"c()":                                    nil,
		"prior = c( # weak\n brms::" + a + ", # (\n NULL, " + b + ",\n)": {a, b},
		`set_prior("flat", coef = c("x", "z"), nlpar = c("a"))`:          {`set_prior("flat", coef = "x", nlpar = "a")`, `set_prior("flat", coef = "z", nlpar = "a")`},
	} {
		if got := Split([]string{entry}); !slices.Equal(got, expected) {
			t.Errorf("%s: got %q, expected %q", entry, got, expected)
		}
	}
}

var mistakes = []struct{ text, message string }{
	{"normal(0, 1)", "target ~ distribution"},
	{"b ~ ", "expected a distribution"},
	{"b ~ nromal(0, 1)", `did you mean "normal"?`},
	{"b ~ lasso(df = 1)", "lasso priors are not supported"},
	{"b ~ horseshoe(scale = 1)", "no further argument scale"},
	{"b ~ R2D2(1)", "mean_R2 must be below 1"},
	{"b ~ horseshoe(1), lb = 0", "takes no bounds"},
	{`set_prior("target += normal_lpdf(b | 0, 1)", check = FALSE)`, "Stan code is not supported"},
	{"c(prior(normal(0, 1)), my_priors)", "my_priors is not a call of prior()"},
	{`set_prior(c("flat", "flat"), coef = c("x", "y", "z"))`, "has 2 elements, but another argument has 3"},
	{"prior(normal(0, 1), lb = 1 / 2)", "integer division"},
	{"b ~ beta_proportion(1, 2)", "mu must be below 1"},
	{"b ~ student_t(0, 1)", "write student_t(nu, mu, sigma)"},
	{"b ~ std_normal(1)", "no arguments"},
	{"b ~ normal(0, 0)", "sigma must be above 0"},
	{"b ~ normal(0, Inf)", "out of range"},
	{"b ~ normal(NaN, 1)", "not a number"},
	{"b ~ normal(log(0), 1)", `"log(0)" is not a number`},
	{"b ~ normal(0, sigma)", `"sigma" is not a number`},
	{"prior(normal(0, 1 + 5 / 2))", "integer division"},
	{"b ~ normal(0, sd = 1)", `unexpected "sd = 1"`},
	{"b ~ normal(0, lb = 0, 1)", `unexpected "1"`},
	{"b ~ normal(0, 1", "is not closed"},
	{"b ~ normal(0, 1) + 2", "expected a distribution"},
	{"b ~ normal(0, 1) T[0, ], lb = 1", "lb is given twice"},
	{"b ~ uniform(2, 1)", "no value lies"},
	{"b ~ gamma(2, 1), ub = 0", "no value lies"},
	{"b ~ flat, lb = Inf", "no value lies"},
	{"cor ~ lkj(2), lb = 0", "takes no bounds"},
	{"alpha ~ dirichlet(1, -1)", "alpha must be above 0"},
	{"prior(normal(0, 1), klass = b)", `did you mean "class"?`},
	{"prior(lkj(2), class = rescor, resp = y)", "resp does not apply"},
	{"prior(normal(0, 1), group = g)", "group does not apply"},
	{"prior(normal(0, 1), class = sd, coef = x)", "needs its group"},
	{`set_prior("normal(0, 1)", coef = c("x", "z"))`, "expected one prior, but found 2"},
	{"prior(normal(0, 1)) + lkj(2)", "lkj(2) is not a call of prior()"},
	{`set_prior("normal(0, 1))`, "never closed"},
}

func TestMistakes(t *testing.T) {
	for _, c := range mistakes {
		if _, err := Parse(c.text); !errors.Is(err, inputerr.ErrInput) || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%s: got %v; want an input error with %q", c.text, err, c.message)
		}
	}
}

func mustParse(t *testing.T, text string) Prior {
	t.Helper()
	p, err := ParseDistribution(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*max(1, math.Abs(want))
}

type shiftedLogistic struct{ distuv.Logistic }

// LogProb stands in for gonum's, which ignores the location and the scale.
func (l shiftedLogistic) LogProb(x float64) float64 { return math.Log(l.Prob(x)) }

func TestAgainstGonum(t *testing.T) {
	for text, want := range map[string]interface {
		LogProb(float64) float64
		Quantile(float64) float64
	}{
		"normal(1, 2)":                distuv.Normal{Mu: 1, Sigma: 2},
		"student_t(3, 1, 2)":          distuv.StudentsT{Nu: 3, Mu: 1, Sigma: 2},
		"cauchy(1, 2)":                distuv.StudentsT{Nu: 1, Mu: 1, Sigma: 2},
		"logistic(1, 2)":              shiftedLogistic{distuv.Logistic{Mu: 1, S: 2}},
		"double_exponential(1, 2)":    distuv.Laplace{Mu: 1, Scale: 2},
		"exponential(3)":              distuv.Exponential{Rate: 3},
		"gamma(2.5, 3)":               distuv.Gamma{Alpha: 2.5, Beta: 3},
		"inv_gamma(2.5, 3)":           distuv.InverseGamma{Alpha: 2.5, Beta: 3},
		"lognormal(1, 0.5)":           distuv.LogNormal{Mu: 1, Sigma: 0.5},
		"weibull(1.5, 3)":             distuv.Weibull{K: 1.5, Lambda: 3},
		"beta(2, 3.5)":                distuv.Beta{Alpha: 2, Beta: 3.5},
		"gumbel(1, 2)":                distuv.GumbelRight{Mu: 1, Beta: 2},
		"rayleigh(3)":                 distuv.Weibull{K: 2, Lambda: 3 * math.Sqrt2},
		"chi_square(5)":               distuv.ChiSquared{K: 5},
		"inv_chi_square(5)":           distuv.InverseGamma{Alpha: 2.5, Beta: 0.5},
		"scaled_inv_chi_square(5, 2)": distuv.InverseGamma{Alpha: 2.5, Beta: 10},
		"pareto(2, 3)":                distuv.Pareto{Xm: 2, Alpha: 3},
		"beta_proportion(0.25, 8)":    distuv.Beta{Alpha: 2, Beta: 6},
		"uniform(-1, 3)":              distuv.Uniform{Min: -1, Max: 3},
		"flat, lb = -1, ub = 3":       distuv.Uniform{Min: -1, Max: 3},
	} {
		p := mustParse(t, text)
		density := p.Density()
		atMedian, _ := density(want.Quantile(0.5))
		for _, u := range []float64{0.001, 0.2, 0.45, 0.7, 0.999} {
			x := want.Quantile(u)
			logp, slope := density(x)
			if got, want := logp-atMedian, want.LogProb(x)-want.LogProb(want.Quantile(0.5)); !near(got, want, 1e-12) {
				t.Errorf("%s: log density at %v is %v, want %v", text, x, got, want)
			}
			if want := fd.Derivative(want.LogProb, x, &fd.Settings{Formula: fd.Central, Step: 1e-6}); !near(slope, want, 1e-6) {
				t.Errorf("%s: slope at %v is %v, want %v", text, x, slope, want)
			}
			if got := p.Quantile(u); !near(got, x, 1e-9) {
				t.Errorf("%s: quantile %v is %v, want %v", text, u, got, x)
			}
		}
		if allocations := testing.AllocsPerRun(10, func() { density(0.5) }); allocations > 0 {
			t.Errorf("%s: the density allocates", text)
		}
	}
}

func TestTruncatedDrawsFollowTheDensity(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, text := range []string{"normal(0, 1) T[0, 3]", "normal(0, 1) T[9, 10]", "normal(0, 1) T[50, 50.2]", "normal(0, 1) T[-50.2, -50]",
		"normal(0, 1e20) T[0, 1]", "cauchy(0, 1) T[-5, 1]", "gamma(2, 1) T[1000, 1010]", "beta(2, 2) T[0.9, 2]"} {
		p := mustParse(t, text)
		lower, upper := p.Support()
		centre, _ := p.Typical()
		density := p.Density()
		top, _ := density(centre)
		massBelow := func(x float64) float64 {
			return quad.Fixed(func(x float64) float64 { logp, _ := density(x); return math.Exp(logp - top) }, lower, x, 60, nil, 0)
		}
		draws := make([]float64, 2000)
		for i := range draws {
			draws[i] = p.Draw(rng)
		}
		slices.Sort(draws)
		if draws[0] <= lower || draws[len(draws)-1] >= upper {
			t.Errorf("%s: draws run from %v to %v", text, draws[0], draws[len(draws)-1])
		}
		if share := massBelow(centre) / massBelow(upper); !near(share, 0.5, 1e-3) {
			t.Errorf("%s: %v of the mass lies below the centre", text, share)
		}
		for _, u := range []float64{0.1, 0.5, 0.9} {
			if share := massBelow(draws[int(u*2000)]) / massBelow(upper); !near(share, u, 4*math.Sqrt(u*(1-u)/2000)) {
				t.Errorf("%s: %v of the mass lies below the draws' quantile %v", text, share, u)
			}
		}
		if logp, _ := density(upper + 1); !math.IsInf(logp, -1) {
			t.Errorf("%s: log density %v beyond the bound", text, logp)
		}
	}
}

func TestTypical(t *testing.T) {
	if centre, scale := mustParse(t, "normal(1e9, 3)").Typical(); !near(centre, 1e9, 1e-15) || !near(scale, 3, 1e-6) {
		t.Errorf("normal(1e9, 3): %v, %v", centre, scale)
	}
	if centre, scale := mustParse(t, "flat, lb = 2").Typical(); centre != 3 || scale != infinity {
		t.Errorf("flat above 2: %v, %v", centre, scale)
	}
}

func TestExtremeArguments(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	number := func() float64 { return math.Pow(10, (2*rng.Float64()-1)*[]float64{2, 10, 100}[rng.IntN(3)]) }
	for _, name := range slices.Sorted(maps.Keys(distributions)) {
		for range 200 {
			p := Prior{Name: name, Lower: []float64{-infinity, -number(), number()}[rng.IntN(3)], Upper: []float64{infinity, number()}[rng.IntN(2)]}
			for range distributions[name].parameters {
				p.Args = append(p.Args, number())
			}
			if p.check() == nil {
				checkTypical(t, p)
			}
		}
	}
}

func checkTypical(t *testing.T, p Prior) {
	t.Helper()
	if !p.Scalar() || p.IsConstant() {
		return
	}
	lower, upper := p.Support()
	if centre, scale := p.Typical(); !(lower < centre && centre < upper && scale > 0) || math.IsInf(scale, 0) == p.Proper() {
		t.Errorf("%v has centre %v and scale %v", p, centre, scale)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range statements {
		f.Add(c.text)
	}
	for _, c := range mistakes {
		f.Add(c.text)
	}
	for _, text := range []string{"gamma(0.01, 0.01)", "inv_gamma(1e-3, 1e-3)", "beta(1e-9, 1e90)", "weibull(1e9, 1) T[2, ]",
		"lognormal(1e9, 1)", "student_t(1e-9, 0, 1e99)", "gamma(1e99, 1) T[, 1]", "flat T[-1e308, 1e308]"} {
		f.Add("b ~ " + text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if err != nil {
			if !errors.Is(err, inputerr.ErrInput) {
				t.Fatalf("not an input error: %v", err)
			}
			return
		}
		p := s.Prior
		if again := mustParse(t, p.String()); !reflect.DeepEqual(again, p) {
			t.Fatalf("%#v reads back as %#v", p, again)
		}
		checkTypical(t, p)
	})
}
