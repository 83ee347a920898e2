// Package modeltest builds small models of every family and kind of term, for tests.
package modeltest

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/model"
	"gpusample/internal/prior"
	"gpusample/internal/table"
)

// GenerateData has a response for every family, and factors that nest and cross.
func GenerateData(rows int) map[string]any {
	random := rand.New(rand.NewPCG(3, 4))
	numbers, labels := map[string][]float64{}, map[string][]string{}
	for row := range rows {
		g, x := random.IntN(24), random.NormFloat64()
		y := x/2 + math.Sin(float64(g)) + random.NormFloat64()
		for name, value := range map[string]float64{
			"visit": float64(row % 5), "subject": float64(row / 4),
			"x": x, "y": y, "level": float64(g % 5), "positive": math.Exp(y / 2), "share": 1 / (1 + math.Exp(-y)),
			"count": math.Floor(math.Exp(y / 2)), "binary": max(0, math.Copysign(1, y)), "rating": 1 + math.Floor(4/(1+math.Exp(-y))),
		} {
			numbers[name] = append(numbers[name], value)
		}
		for _, name := range []string{"a", "b", "c", "w", "day"} {
			numbers[name] = append(numbers[name], math.Pow(float64(1+random.IntN(6)), 2))
		}
		for name, level := range map[string]int{"g": g, "top": g / 6, "h": random.IntN(5), "f": random.IntN(3)} {
			labels[name] = append(labels[name], fmt.Sprint(name, level))
		}
	}
	columns := map[string]any{}
	for name, column := range numbers {
		columns[name] = column
	}
	for name, column := range labels {
		columns[name] = column
	}
	return columns
}

// Build makes the model of "family: formula @ prior @ prior".
func Build(text string, columns map[string]any, o model.Options) (*model.Model, error) {
	parts := strings.Split(text, " @ ")
	familyText, formulaText, _ := strings.Cut(parts[0], ": ")
	f, formulaErr := formula.Parse(formulaText)
	t, tableErr := table.New("data", columns)
	if err := errors.Join(formulaErr, tableErr); err != nil {
		return nil, err
	}
	choices, err := design.ParseFamilies(f, familyText)
	if err != nil {
		return nil, err
	}
	for _, text := range parts[1:] {
		statement, err := prior.Parse(text)
		if err != nil {
			return nil, err
		}
		o.Priors = append(o.Priors, statement)
	}
	d, frame, err := design.LearnWithMatrices(f, t, choices, nil, GenerateMatrices())
	if err != nil {
		return nil, err
	}
	o.Families, o.FormatLocation = choices, t.FormatLocation
	return model.New(d, frame, o)
}

// MustBuild is Build, and fails the test on an error.
func MustBuild(t *testing.T, text string, columns map[string]any, o model.Options) *model.Model {
	t.Helper()
	m, err := Build(text, columns, o)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return m
}

// Models holds a text for Build of each shape of model.
var Models = []string{
	"gaussian: y ~ x * f + level + (1 | top/g) + (1 | h)",
	"gaussian: y | weights(w) ~ x + offset(level) + (x + f | h)",
	"gaussian: y ~ x + (x || g); sigma ~ x + f + (1 | h)",
	"gaussian: y ~ (x | p | g); sigma ~ (1 | p | g) @ cor ~ lkj(3)",
	"gaussian(link_sigma = identity): y ~ 0 + g; sigma ~ 0 + g @ b ~ normal(0, 1) @ b_sigma ~ weibull(2, 1)",
	"gaussian: y | se(w, sigma = TRUE) ~ x + f @ b ~ normal(0, 1), lb = 0 @ b_x ~ uniform(-1, 2) @ Intercept ~ normal(0, 1), ub = 3",
	"gaussian: y ~ x + f + rw(day) + rw(day, by = g) + (1 | g) @ b_Intercept ~ normal(0, 1)",
	"gaussian: y ~ x + (1 + mmc(x, level, w) | mm(a, b, c, weights = cbind(w, day, 1))) + (1 | h)",
	"gaussian: y ~ x + f + (1 | subject) + (1 | h) + arma(visit, subject, p = 2)",
	"student: y | se(share, sigma = TRUE) ~ x + (1 | g) + arma(gr = g, cov = TRUE); sigma ~ f",
	"gaussian: bf(y ~ u * exp(v * x), u + v ~ 1, nl = TRUE, autocor = ~ma(gr = g)) + bf(positive ~ x + ar(gr = g)) @ b_y_u ~ normal(1, 1) @ b_y_v ~ normal(0, 1)",
	"list(gaussian, student, poisson): bf(y ~ x + unstr(visit, subject)) + bf(positive ~ f + cosy(visit, subject)) + bf(count ~ x) @ cortime ~ lkj(2)",
	"poisson: count ~ x + (1 | h) + ar(visit, subject, cov = TRUE)",
	"list(poisson, gamma(log)): bf(count ~ x + ar(visit, subject)) + bf(positive ~ f + arma(visit, subject, cov = TRUE))",
	"list(poisson, gamma(log), gaussian): bf(count ~ x + unstr(visit, subject)) + bf(positive ~ cosy(visit, subject)) + bf(y ~ ma(visit, subject))",
	"lognormal: positive ~ x + (1 | h) @ sd ~ normal(0, 1), lb = 0.01, ub = 2",
	"gaussian: y ~ x + f + (x | g) @ Intercept ~ constant(1) @ b_ff1 ~ constant(0.5) @ sd_g__Intercept ~ constant(1)",
	"student: y ~ x + (1 | g); sigma ~ (1 | h)",
	"poisson: count ~ f + offset(log(w)) + (1 | top/g)",
	"negbinomial: count ~ x + (1 | g) + (1 | h)",
	"zero_inflated_poisson: count ~ f + (1 | g); zi ~ f @ b_zi ~ normal(0, 1)",
	"bernoulli(probit): binary ~ f + (f | g)",
	"binomial: cbind(a, b) ~ f + (1 | g) + (1 | h) + (1 | g:h)",
	"gamma(link = log): positive ~ f + (1 | g)",
	"gaussian: bf(y ~ u * exp(-(day / v)^k), u ~ f + (1 | g), v + k ~ 1, nl = TRUE) @ b_u ~ normal(0, 1) @ b_v ~ gamma(9, 1), lb = 0 @ b_k ~ gamma(9, 9), lb = 0",
	"bernoulli: bf(binary ~ exp(u) * v, u ~ (1 | p | h), v ~ x + (1 | p | h) + (1 | g), nl = TRUE) @ b_u ~ normal(0, 1) @ b_v ~ normal(0, 1)",
	"gaussian: bf(y ~ x) + nlf(sigma ~ u * w) + nlf(u ~ v / 40) + lf(v ~ (1 | h)) @ b_v ~ normal(0, 1)",
	"gaussian: y ~ x + f + w + (1 | g) @ b ~ horseshoe(3, par_ratio = 0.5)",
	"poisson: count ~ x * f + w @ b ~ R2D2(0.3, 4)",
	"gaussian: y ~ x + w; sigma ~ x + level @ b ~ R2D2() @ b_sigma ~ horseshoe()",
	"student: y ~ x + w @ b ~ R2D2(cons_D2 = 2)",
	`gaussian: y ~ f + s(x, by = f, k = 4) + t2(a, b, k = 3) + s(h, bs = "re"); sigma ~ s(x, bs = "cr", k = 4)`,
	"poisson: count ~ gp(x, k = 4) + gp(a, b, k = 2, iso = FALSE) + gp(level, by = w) + (1 | g)",
	"sratio: rating ~ cs(level) + s(x, k = 5) + (1 | h)",
	"beta: share ~ f + (1 | g); phi ~ f",
	"cumulative: rating ~ x + f + (1 | g)",
	"categorical: rating ~ f + (1 | p | g)",
	"multinomial: cbind(a, b, c) ~ f + (1 | g) + rw(day)",
	"multinomial: cbind(a, b, c) ~ 1 @ alpha ~ dirichlet(1, 2, 3)",
	"gaussian: mvbind(y, positive, share) ~ x + (1 | p | g) @ rescor ~ lkj(2)",
	"gaussian: bf(y | weights(w) ~ x + offset(level) + (x | h), sigma ~ (1 | top)) + bf(positive ~ f + (1 | h))",
	"student: bf(y | se(w, sigma = TRUE) ~ x + (1 | p | g)) + bf(positive ~ f + (1 | p | g))",
	"gaussian: bf(y | subset(level > 1) ~ x + (1 | h)) + bf(positive ~ x + (1 | h)) + set_rescor(FALSE)",
	"list(student, poisson, categorical, cumulative): bf(y ~ (1 | p | g), nu = 4) + bf(count | subset(level < 3) ~ f + (1 | p | g)) + bf(f ~ 1) + bf(rating ~ x)",
}
