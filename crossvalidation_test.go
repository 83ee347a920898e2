package gpusample

import (
	"bytes"
	"encoding/csv"
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/internal/loo"
	"gpusample/internal/run"
	"gpusample/internal/savedfit"
)

func drawNormals(seed uint64, count int) []float64 {
	random, values := rand.New(rand.NewPCG(seed, 1)), make([]float64, count)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return values
}

func listIndices(count, divisor int) []int {
	indices := make([]int, count)
	for i := range indices {
		indices[i] = i / divisor
	}
	return indices
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertWithin(t *testing.T, what string, got, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-expected) <= tolerance) {
		t.Errorf("%s is %v, expected %v within %v", what, got, expected, tolerance)
	}
}

func readDraws(t *testing.T, fit *Fit, name string) []float64 {
	t.Helper()
	draws, err := fit.Variable(name)
	requireNoError(t, err)
	return draws
}

// computeConditionalDensity returns log p(y[row] | y[given]) under a multivariate Student t with mean 0, or under a
// normal if nu is 0.
func computeConditionalDensity(y []float64, covariance func(i, j int) float64, nu float64, row int, given []int32) float64 {
	computeJoint := func(rows []int32) float64 {
		scale, values := mat.NewSymDense(len(rows), nil), make([]float64, len(rows))
		for i, first := range rows {
			for j, second := range rows {
				scale.SetSym(i, j, covariance(int(first), int(second)))
			}
			values[i] = y[first]
		}
		if nu == 0 {
			normal, _ := distmv.NewNormal(make([]float64, len(rows)), scale, nil)
			return normal.LogProb(values)
		}
		student, _ := distmv.NewStudentsT(make([]float64, len(rows)), scale, nu, nil)
		return student.LogProb(values)
	}
	return computeJoint(append(slices.Clone(given), int32(row))) - computeJoint(given)
}

func listOtherRows(count int, rows ...int32) (others []int32) {
	for row := range int32(count) {
		if !slices.Contains(rows, row) {
			others = append(others, row)
		}
	}
	return others
}

func indicate(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func scoreHeldOutRows(t *testing.T, fit *Fit, rows []int32) []float64 {
	t.Helper()
	refit, err := run.FitSubset(t.Context(), fit.saved, run.Subset{HeldOutRows: rows, Seed: 2, ESS: 4000}, run.Options{Device: DeviceCPU})
	requireNoError(t, err)
	defer refit.Close()
	fitted, err := loo.LoadComparableRows(map[string]*savedfit.Fit{"fit": fit.saved})
	requireNoError(t, err)
	scorer, err := fitted[0].NewScorer()
	requireNoError(t, err)
	elpd, err := scorer.ComputeELPD(t.Context(), refit)
	requireNoError(t, err)
	return elpd
}

// With constant sds the rows are jointly normal, so every conditional density is known.
func TestCrossValidationIntegratesRowEffects(t *testing.T) {
	const count = 20
	y, x, groups := drawNormals(1, count), drawNormals(2, count), listIndices(count, 4)
	groups[count-1] = count // a level with one row
	fit := fitInMemory(t, Spec{
		Formula: "y | se(0.1) ~ 1 + (1 + x || id) + (1 | g)", Priors: []string{"Intercept ~ normal(0, 2)", "sd ~ constant(1)"}, ESS: 16000,
	}, Columns{"y": y, "x": x, "id": listIndices(count, 1), "g": groups})
	covariance := func(i, j int) float64 {
		return 4 + indicate(groups[i] == groups[j]) + indicate(i == j)*(1+x[i]*x[i]+0.01)
	}
	plain, err := fit.LOOWithOptions(t.Context(), LOOOptions{NoRefit: true})
	requireNoError(t, err)
	if len(plain.Unreliable()) < count/2 || slices.Max(plain.Methods) != MethodPSIS {
		t.Errorf("plain PSIS has %d unreliable rows and the methods %v", len(plain.Unreliable()), plain.Methods)
	}
	l, err := fit.LOO(t.Context())
	requireNoError(t, err)
	for row, p := range l.Pointwise {
		assertWithin(t, "elpd_loo", p.ELPD, computeConditionalDensity(y, covariance, 0, row, listOtherRows(count, int32(row))), 0.05)
		if l.Methods[row] != MethodIntegrated || p.LPD != plain.Pointwise[row].LPD {
			t.Errorf("row %d has the method %v and the LPD %v", row, l.Methods[row], p.LPD)
		}
	}
	heldOut := []int32{0, 1, 2, 3, 5, count - 1} // a whole group, and part of one
	for i, elpd := range scoreHeldOutRows(t, fit, heldOut) {
		assertWithin(t, "held-out elpd", elpd, computeConditionalDensity(y, covariance, 0, int(heldOut[i]), listOtherRows(count, heldOut...)), 0.05)
	}
}

func TestLOOIntegratesCorrelatedEffects(t *testing.T) {
	const count = 60
	a, b := drawNormals(3, count), drawNormals(4, count)
	floats.AddScaled(b, 2, a)
	fit := fitInMemory(t, Spec{Formula: "bf(a | se(0.3) ~ 1 + (1 | p | id)) + bf(b | se(0.3) ~ 1 + (1 | p | id)) + set_rescor(FALSE)"},
		Columns{"a": a, "b": b, "id": listIndices(count, 1)})
	l, err := loo.Estimate(t.Context(), fit.saved, loo.Options{}.Placement)
	requireNoError(t, err)
	meanA, meanB := readDraws(t, fit, "b_a_Intercept"), readDraws(t, fit, "b_b_Intercept")
	sdA, sdB, correlation := readDraws(t, fit, "sd_id__a_Intercept"), readDraws(t, fit, "sd_id__b_Intercept"), readDraws(t, fit, "cor_id__a_Intercept__b_Intercept")
	for row := range 10 {
		ratios := make([]float64, len(sdA))
		for s := range ratios {
			product := correlation[s] * sdA[s] * sdB[s]
			normal, _ := distmv.NewNormal([]float64{meanA[s], meanB[s]}, mat.NewSymDense(2, []float64{sdA[s]*sdA[s] + 0.09, product, product, sdB[s]*sdB[s] + 0.09}), nil)
			ratios[s] = 1 / normal.Prob([]float64{a[row], b[row]})
		}
		assertWithin(t, "elpd_loo", l.Pointwise[row].ELPD, -math.Log(stat.Mean(ratios, nil)), 0.02)
	}
}

func TestLOORefitsInfluentialRows(t *testing.T) {
	y, x, z := append(drawNormals(5, 10), 7, 7, 9), append(drawNormals(6, 10), 30, 30, 0), append(make([]float64, 12), 1)
	fit := fitInMemory(t, Spec{Formula: "y | se(1) ~ 0 + x + z", Priors: []string{"b ~ normal(0, 5)"}}, Columns{"y": y, "x": x, "z": z})
	l, err := fit.LOO(t.Context())
	requireNoError(t, err)
	if l.Methods[12] != MethodRefit || l.Methods[10] != l.Methods[11] || len(l.Unreliable()) > 0 || !(l.MaxK() <= l.Limit) || l.RequiredRefits > 2 {
		t.Fatalf("methods %v, %d refits, max k %v", l.Methods, l.RequiredRefits, l.MaxK())
	}
	covariance := func(i, j int) float64 { return 25*(x[i]*x[j]+z[i]*z[j]) + indicate(i == j) }
	for row, p := range l.Pointwise {
		assertWithin(t, "elpd_loo", p.ELPD, computeConditionalDensity(y, covariance, 0, row, listOtherRows(len(y), int32(row))), 0.25)
	}
}

func TestHeldOutRowsKeepTheLagsOfTheirSeries(t *testing.T) {
	const count, ar = 12, 0.7
	y, heldOut := drawNormals(7, count), []int32{2, 3, 8}
	data := Columns{"y": y, "t": listIndices(count, 1), "g": make([]int, count)}
	covariance := func(i, j int) float64 { return math.Pow(ar, math.Abs(float64(i-j))) / (1 - ar*ar) }
	for family, nu := range map[string]float64{"gaussian": 0, "student": 3} {
		priors := []string{"Intercept ~ normal(0, 0.0001)", "sigma ~ constant(1)", "ar ~ constant(0.7)"}
		if nu > 0 {
			priors = append(priors, "nu ~ constant(3)")
		}
		fit := fitInMemory(t, Spec{Formula: "y ~ 1 + ar(t, g, cov = TRUE)", Family: family, Priors: priors}, data)
		for i, elpd := range scoreHeldOutRows(t, fit, heldOut) {
			assertWithin(t, family, elpd, computeConditionalDensity(y, covariance, nu, int(heldOut[i]), listOtherRows(count, heldOut...)), 1e-4)
		}
	}
}

func TestFitSubsetKeepsPriorsAndResumes(t *testing.T) {
	y := append(drawNormals(8, 20), 50, 60, 70)
	fit := fitInMemory(t, Spec{Formula: "y ~ 1"}, Columns{"y": y})
	subset, options := run.Subset{HeldOutRows: []int32{20, 21, 22}}, run.Options{Out: filepath.Join(t.TempDir(), "fold"), Resume: true}
	fold, err := wrapFit(run.FitSubset(t.Context(), fit.saved, subset, options))
	requireNoError(t, err)
	requireNoError(t, fold.Close())
	fold, err = Run(t.Context(), Spec{ESS: 3000}, Options{Out: options.Out, Resume: true})
	requireNoError(t, err)
	defer fold.Close()
	if !slices.Equal(fold.Model.Priors, fit.Model.Priors) || !slices.Equal(fold.HeldOutRows, subset.HeldOutRows) || fold.MinESSBulk < 3000 {
		t.Errorf("the fold has the manifest %+v", fold.Manifest)
	}
	assertWithin(t, "the fold's intercept", stat.Mean(readDraws(t, fold, "b_Intercept"), nil), stat.Mean(y[:20], nil), 0.03)
	if _, err := fold.LOO(t.Context()); !errors.Is(err, ErrInput) {
		t.Errorf("loo of a fold gave %v", err)
	}
	subset.HeldOutRows = []int32{1}
	if _, err := run.FitSubset(t.Context(), fit.saved, subset, options); err == nil || !strings.Contains(err.Error(), "holds out other rows") {
		t.Errorf("resuming with other rows gave %v", err)
	}
}

func TestLogLikOmitsImputedResponses(t *testing.T) {
	const count = 30
	x, y := drawNormals(9, count), drawNormals(10, count)
	for i := range x {
		x[i] = math.Exp(x[i])
	}
	x[1] = math.NaN()
	fit := fitInMemory(t, Spec{Formula: "bf(y ~ mi(x)) + bf(x | mi() ~ 1, family = lognormal()) + set_rescor(FALSE)"}, Columns{"x": x, "y": y})
	readLastDraw := func(o LogLikOptions) (values map[string]float64) {
		var out bytes.Buffer
		requireNoError(t, fit.WriteLogLikCSV(t.Context(), &out, o))
		records, err := csv.NewReader(&out).ReadAll()
		requireNoError(t, err)
		values = map[string]float64{}
		for k, name := range records[0] {
			if values[name], err = strconv.ParseFloat(records[len(records)-1][k], 64); err != nil {
				values[name] = math.NaN()
			}
		}
		return values
	}
	got, joint := readLastDraw(LogLikOptions{MaxDraws: 3}), readLastDraw(LogLikOptions{MaxDraws: 3, Rows: []int{2, 1}, Joint: true})
	get := func(name string) float64 { return readDraws(t, fit, name)[int(got[".draw"])-1] }
	computeY := func(row int, x float64) float64 {
		return distuv.Normal{Mu: get("b_y_Intercept") + get("bsp_y_mix")*x, Sigma: get("sigma_y")}.LogProb(y[row])
	}
	densityX := distuv.LogNormal{Mu: get("b_x_Intercept"), Sigma: get("sigma_x")}.LogProb(x[0])
	assertWithin(t, "log_lik[1,y]", got["log_lik[1,y]"], computeY(0, x[0]), 1e-9)
	assertWithin(t, "log_lik[1,x]", got["log_lik[1,x]"], densityX, 1e-9)
	assertWithin(t, "log_lik[1]", joint["log_lik[1]"], computeY(0, x[0])+densityX, 1e-9)
	assertWithin(t, "log_lik[2]", joint["log_lik[2]"], computeY(1, get("Ymi_x[2]")), 1e-9)
	if !math.IsNaN(got["log_lik[2,x]"]) {
		t.Errorf("the imputed response has the log-likelihood %v", got["log_lik[2,x]"])
	}
	l, err := loo.Estimate(t.Context(), fit.saved, loo.Options{}.Placement)
	requireNoError(t, err)
	assertWithin(t, "the held-out elpd of the row with an imputed value", scoreHeldOutRows(t, fit, []int32{1})[0], l.Pointwise[1].ELPD, 0.15)
}

func TestInterpolatedLOOAgreesWithPlainPSIS(t *testing.T) {
	const count = 12_000
	y := drawNormals(11, count)
	y[0] = 8
	fit := fitInMemory(t, Spec{Formula: "y ~ (1 | g)", Draws: 100}, Columns{"y": y, "g": listIndices(count, 500)})
	interpolated, err := loo.Estimate(t.Context(), fit.saved, loo.Options{}.Placement)
	requireNoError(t, err)
	plain, err := fit.LOOWithOptions(t.Context(), LOOOptions{NoRefit: true})
	requireNoError(t, err)
	exactCount := 0.0
	for row, p := range plain.Pointwise {
		assertWithin(t, "elpd_loo", interpolated.Pointwise[row].ELPD, p.ELPD, 1e-3)
		exactCount += indicate(interpolated.Pointwise[row] == p)
	}
	assertWithin(t, "p_loo", interpolated.P.Estimate, plain.P.Estimate, 0.05)
	assertWithin(t, "the number of rows that are scored exactly", exactCount, 0, count/10)
}

func TestBayesR2FollowsItsDefinition(t *testing.T) {
	const count = 40
	x, y := make([]float64, count), drawNormals(12, count)
	for i := range y {
		x[i] = float64(i % 3)
		y[i] = math.Floor(math.Exp(x[i]/2 + y[i]/2))
	}
	fit := fitInMemory(t, Spec{Formula: "y ~ x", Family: "poisson"}, Columns{"x": x, "y": y})
	results, err := fit.BayesR2(t.Context())
	requireNoError(t, err)
	slopes, means := readDraws(t, fit, "b_x"), make([]float64, count)
	for draw, intercept := range readDraws(t, fit, "b_Intercept") {
		for i := range means {
			means[i] = math.Exp(intercept + slopes[draw]*x[i])
		}
		explained, residual := stat.Variance(means, nil), stat.Variance(floats.SubTo(make([]float64, count), y, means), nil)
		assertWithin(t, "R²", results[0].Draws[draw], explained/(explained+residual), 1e-12)
	}
	categorical := fitInMemory(t, Spec{Formula: "x ~ 1", Family: "categorical"}, Columns{"x": x})
	if _, err := categorical.BayesR2(t.Context()); !errors.Is(err, ErrInput) {
		t.Errorf("R² of a categorical model gave %v", err)
	}
}
