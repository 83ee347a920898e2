package gpusample

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// trialData are the rows of an experiment with a covariate, in groups.
type trialData struct {
	y, x, weight []float64
	count, group []int
	arm          []string
}

func simulateTrial(rowCount, groupCount int) (trialData, Columns) {
	var d trialData
	random := rand.New(rand.NewPCG(3, 4))
	for row := range rowCount {
		x, isTreated := 0.5+random.Float64(), random.IntN(2)
		d.x, d.arm, d.group = append(d.x, x), append(d.arm, []string{"control", "treated"}[isTreated]), append(d.group, row%groupCount)
		d.y = append(d.y, x+float64(isTreated)+0.3*math.Sin(float64(row%groupCount))+0.5*random.NormFloat64())
		d.count, d.weight = append(d.count, int(math.Exp(d.y[row]/2))), append(d.weight, float64(random.IntN(4)))
	}
	return d, Columns{"y": d.y, "x": d.x, "count": d.count, "g": d.group, "arm": d.arm, "w": d.weight}
}

// fitBriefly returns a fit with few draws, and a function that gives a variable's value in one of them.
func fitBriefly(t *testing.T, formula, family string, data Columns, priors ...string) (*Fit, func(name string, draw int) float64) {
	t.Helper()
	fit := fitInMemory(t, Spec{Formula: formula, Family: family, Priors: priors, Chains: 2, Draws: 20, Warmup: 50}, data)
	cache := map[string][]float64{}
	return fit, func(name string, draw int) float64 {
		if cache[name] == nil {
			var err error
			if cache[name], err = fit.Variable(name); err != nil {
				t.Fatal(err, fit.Names())
			}
		}
		return cache[name][draw]
	}
}

func computeEffects(t *testing.T, fit *Fit, o EffectsOptions) *Effects {
	t.Helper()
	o.KeepDraws = true
	e, err := fit.Effects(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func checkEffects(t *testing.T, e *Effects, rowCount int, computeExpected func(row Effect, draw int) float64) {
	t.Helper()
	if len(e.Rows) != rowCount {
		t.Fatalf("got %d rows, expected %d", len(e.Rows), rowCount)
	}
	for _, row := range e.Rows {
		expected := make([]float64, 40)
		for draw := range expected {
			expected[draw] = computeExpected(row, draw)
		}
		if !floats.EqualApprox(append(row.Draws, row.Mean, row.SD), append(expected, stat.Mean(expected, nil), stat.StdDev(expected, nil)), 1e-9) {
			t.Fatalf("%s %v %s %s: got the draws %v, expected %v", row.Value, row.By, row.Response, row.Category, row.Draws[:3], expected[:3])
		}
	}
}

func parseValue(text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return x
}

func indicateTreated(arm string) float64 { return map[string]float64{"treated": 1}[arm] }

func TestEffectsChangeEveryTerm(t *testing.T) {
	d, data := simulateTrial(60, 4)
	fit, get := fitBriefly(t, "count ~ arm * log(x) + (x | g)", "poisson", data)
	computeMean := func(draw int, weights []float64, set func(row int) (arm string, x float64)) float64 {
		rates := make([]float64, len(d.x))
		for row, group := range d.group {
			arm, x := set(row)
			rates[row] = math.Exp(get("b_Intercept", draw) + get("b_logx", draw)*math.Log(x) +
				indicateTreated(arm)*(get("b_armtreated", draw)+get("b_armtreated:logx", draw)*math.Log(x)) +
				get(fmt.Sprintf("r_g[%d,Intercept]", group), draw) + x*get(fmt.Sprintf("r_g[%d,x]", group), draw))
		}
		return stat.Mean(rates, weights)
	}
	checkEffects(t, computeEffects(t, fit, EffectsOptions{Variable: "x"}), 25, func(e Effect, draw int) float64 {
		return computeMean(draw, nil, func(row int) (string, float64) { return d.arm[row], parseValue(e.Value) })
	})
	checkEffects(t, computeEffects(t, fit, EffectsOptions{Variable: "arm", Contrast: "ratio", Table: data, Weights: "w"}), 1, func(_ Effect, draw int) float64 {
		return computeMean(draw, d.weight, func(row int) (string, float64) { return "treated", d.x[row] }) /
			computeMean(draw, d.weight, func(row int) (string, float64) { return "control", d.x[row] })
	})
	crossed := EffectsOptions{Contrast: "difference", At: []Setting{{Column: "x", Values: []string{"2", "1", "3"}}, {Column: "arm", Values: []string{"treated", "control"}}}}
	checkEffects(t, computeEffects(t, fit, crossed), 4, func(e Effect, draw int) float64 {
		return computeMean(draw, nil, func(int) (string, float64) { return e.By[0], parseValue(e.Value) }) -
			computeMean(draw, nil, func(int) (string, float64) { return e.By[0], 2 })
	})
}

// The rows fill several chunks, and the groups several rounds.
func TestEffectsOfManyRowsAndGroups(t *testing.T) {
	_, data := simulateTrial(40, 4)
	d, population := simulateTrial(3200, 4)
	blocks := make([]int, len(d.x))
	for row := range blocks {
		blocks[row] = max(0, row-2200) // one large block, and many of one row
	}
	population["block"], population["w"] = blocks, d.x
	for family, inverseLink := range map[string]func(float64) float64{"gaussian": func(x float64) float64 { return x }, "poisson": math.Exp} {
		fit, get := fitBriefly(t, "count ~ x + w + (1 | g)", family, data)
		e := computeEffects(t, fit, EffectsOptions{Variable: "x", Table: population, By: []string{"block"}, NoGroups: true, At: []Setting{{Column: "x", Values: generateLabels(100)}}})
		e.Rows = slices.DeleteFunc(e.Rows, func(row Effect) bool { return !slices.Contains([]string{"0", "3", "99"}, row.Value) })
		checkEffects(t, e, 3*1000, func(e Effect, draw int) float64 {
			covariates := d.x[:2201]
			if block := int(parseValue(e.By[0])); block > 0 {
				covariates = d.x[2200+block:][:1]
			}
			sum, eta, slope := 0.0, get("b_Intercept", draw)+get("b_x", draw)*parseValue(e.Value), get("b_w", draw)
			for _, w := range covariates {
				sum += inverseLink(eta + slope*w)
			}
			return sum / float64(len(covariates))
		})
	}
}

func generateLabels(count int) (labels []string) {
	for i := range count {
		labels = append(labels, strconv.Itoa(i))
	}
	return labels
}

func TestEffectsDefaultValues(t *testing.T) {
	d, data := simulateTrial(60, 3)
	var days []time.Time
	var isLate []bool
	var dose []string
	for row := range d.x {
		days, isLate = append(days, time.Date(2024, 1, 1+2*row, 0, 0, 0, 0, time.UTC)), append(isLate, row%7 > 3)
		dose = append(dose, []string{"low", "mid", "high"}[row/20])
	}
	data["day"], data["late"], data["dose"] = days, isLate, dose
	d.y[59] = math.NaN() // so that the fit drops the last day
	fit := fitInMemory(t, Spec{
		Formula: "y ~ x + w + late + mo(dose) + relevel(factor(arm), ref = \"treated\") + rw(day) + (1 | g)", Chains: 2, Draws: 20, Warmup: 50,
		Columns: map[string]Levels{"dose": {Levels: []string{"low", "mid", "high"}, Ordered: true}},
	}, data)
	for variable, expected := range map[string]string{
		"w": "0 1 2 3", "late": "FALSE TRUE", "dose": "low mid high", "arm": "treated control", "g": "0 1 2",
		"day": "2024-01-01 2024-01-30 2024-02-28 2024-03-28 2024-04-26",
		"x":   fmt.Sprint(slices.Min(d.x[:59]), " 0.76 1.01 1.25 ", slices.Max(d.x[:59])),
	} {
		if got := strings.Join(computeEffects(t, fit, EffectsOptions{Variable: variable, GridSize: 5}).Values, " "); got != expected {
			t.Errorf("%s has the values %s, expected %s", variable, got, expected)
		}
	}
	if got := computeEffects(t, fit, EffectsOptions{At: []Setting{{Column: "late", Values: []string{"true", "0"}}}}).Values; !slices.Equal(got, []string{"TRUE", "FALSE"}) {
		t.Errorf("late has the values %v", got)
	}
}

func TestEffectsOfParameters(t *testing.T) {
	d, data := simulateTrial(60, 4)
	fit, get := fitBriefly(t, "bf(y ~ a * exp(b * x), a ~ arm, b ~ 1, sigma ~ arm + w, nl = TRUE)", "gaussian", data, "b_a ~ normal(1, 1)", "b_b ~ normal(0, 1)")
	computeLogSigma := func(e Effect, draw int, w float64) float64 {
		return get("b_sigma_Intercept", draw) + get("b_sigma_armtreated", draw)*indicateTreated(e.Value) + get("b_sigma_w", draw)*w
	}
	computeA := func(e Effect, draw int) float64 {
		return get("b_a_Intercept", draw) + get("b_a_armtreated", draw)*indicateTreated(e.Value)
	}
	checkEffects(t, computeEffects(t, fit, EffectsOptions{Variable: "arm", Parameter: "sigma", By: []string{"w"}}), 8, func(e Effect, draw int) float64 {
		return math.Exp(computeLogSigma(e, draw, parseValue(e.By[0])))
	})
	checkEffects(t, computeEffects(t, fit, EffectsOptions{Variable: "arm", Parameter: "sigma", Type: "linpred"}), 2, func(e Effect, draw int) float64 {
		return computeLogSigma(e, draw, stat.Mean(d.weight, nil))
	})
	checkEffects(t, computeEffects(t, fit, EffectsOptions{Variable: "arm", Parameter: "a"}), 2, computeA)
	checkEffects(t, computeEffects(t, fit, EffectsOptions{Variable: "arm", Parameter: "mu", At: []Setting{{Column: "x", Values: []string{"2"}}}}), 2, func(e Effect, draw int) float64 {
		return computeA(e, draw) * math.Exp(2*get("b_b_Intercept", draw))
	})
}

// In a linear model the difference is the coefficient, whatever else is simulated or conditioned on.
func TestEffectsEqualTheSlope(t *testing.T) {
	d, data := simulateTrial(40, 4)
	times, standardErrors := make([]int, len(d.x)), slices.Repeat([]float64{0.2}, len(d.x))
	for row := range times {
		times[row] = row / 4
	}
	data["time"], data["sdx"] = times, standardErrors
	for _, test := range []struct{ formula, variable, coefficient string }{
		{"y ~ x + ar(time, g)", "x", "b_x"},
		{"y ~ time + ar(time, g, cov = TRUE)", "time", "b_time"},
		{"y ~ w + me(x, sdx)", "x", "bsp_mexsdx"},
		{"y ~ w + me(x, sdx)", "w", "b_w"},
		{"y ~ w + gp(x)", "w", "b_w"},
	} {
		fit, get := fitBriefly(t, test.formula, "gaussian", data)
		e := computeEffects(t, fit, EffectsOptions{Contrast: "difference", At: []Setting{{Column: test.variable, Values: []string{"1", "3"}}}})
		checkEffects(t, e, 1, func(_ Effect, draw int) float64 { return 2 * get(test.coefficient, draw) })
	}
}

func TestEffectsOfResponsesWithSubsets(t *testing.T) {
	d, data := simulateTrial(60, 4)
	isFirstHalf := make([]bool, len(d.x))
	for row := range 30 {
		isFirstHalf[row] = true
	}
	data["first"] = isFirstHalf
	fit, get := fitBriefly(t, "bf(y | subset(first) ~ arm + x) + bf(count ~ x) + set_rescor(FALSE)", "gaussian", data)
	checkEffects(t, computeEffects(t, fit, EffectsOptions{Variable: "arm"}), 4, func(e Effect, draw int) float64 {
		if e.Response == "count" {
			return get("b_count_Intercept", draw) + get("b_count_x", draw)*stat.Mean(d.x, nil)
		}
		return get("b_y_Intercept", draw) + get("b_y_x", draw)*stat.Mean(d.x[:30], nil) + get("b_y_armtreated", draw)*indicateTreated(e.Value)
	})
	checkEffects(t, computeEffects(t, fit, EffectsOptions{Variable: "arm", Parameter: "sigma_count"}), 2, func(_ Effect, draw int) float64 { return get("sigma_count", draw) })
}

func TestEffectsOfSharesOfferEveryCategory(t *testing.T) {
	nan := math.NaN()
	fit, get := fitBriefly(t, "cbind(a, b, c) ~ x", "multinomial", Columns{
		"a": []int{50, 40, 45, 30}, "b": []int{30, 40, 35, 50}, "c": []float64{20, nan, 10, nan}, "x": []int{0, 0, 1, 1},
	})
	path := filepath.Join(t.TempDir(), "shares.arrow")
	e := computeEffects(t, fit, EffectsOptions{Variable: "x", Shares: true, SaveDraws: path})
	checkEffects(t, e, 6, func(e Effect, draw int) float64 {
		odds := map[string]float64{"a": 1}
		for _, category := range []string{"b", "c"} {
			odds[category] = math.Exp(get("b_mu"+category+"_Intercept", draw) + get("b_mu"+category+"_x", draw)*parseValue(e.Value))
		}
		return odds[e.Category] / (1 + odds["b"] + odds["c"])
	})
	draws, err := ReadDraws(path)
	if err != nil {
		t.Fatal(err)
	}
	rows, err := draws.Summarise(t.Context(), SummaryOptions{Variables: []string{"epred[0,b]"}, Expressions: []string{"epred[1,c] - epred[0,c]"}})
	if err != nil {
		t.Fatal(err)
	}
	got, expected := []float64{rows[0].Mean, rows[0].MCSEMean, rows[1].Mean}, []float64{e.Rows[1].Mean, e.Rows[1].MCSEMean, e.Rows[5].Mean - e.Rows[2].Mean}
	if !floats.EqualApprox(got, expected, 1e-12) {
		t.Errorf("the saved draws give %v, expected %v", got, expected)
	}
}
