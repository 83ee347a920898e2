package gpusample

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
)

const kfoldGroupCount, kfoldGroupSize = 12, 4

func simulateGroupedRows() (y []float64, groups []string) {
	random := rand.New(rand.NewPCG(7, 8))
	for group := range kfoldGroupCount {
		effect := 2 * random.NormFloat64()
		for range kfoldGroupSize {
			y, groups = append(y, 1+effect+random.NormFloat64()), append(groups, fmt.Sprint("g", group))
		}
	}
	return y, groups
}

// computeExactELPD conditions the joint normal distribution of y ~ 1 + (1 | g) on the other folds' rows. The intercept's
// prior is normal(0, 3).
func computeExactELPD(y []float64, groups []string, rows []KFoldPointwise, groupSD, sigma float64) []float64 {
	covariance := mat.NewSymDense(len(y), nil)
	for i := range y {
		for j := range y {
			if covariance.SetSym(i, j, 9); groups[i] == groups[j] {
				covariance.SetSym(i, j, 9+groupSD*groupSD)
			}
		}
		covariance.SetSym(i, i, covariance.At(i, i)+sigma*sigma)
	}
	joint, _ := distmv.NewNormal(make([]float64, len(y)), covariance, nil)
	elpd := make([]float64, len(y))
	for i := range y {
		var observed []int
		var values []float64
		rank := 0 // of row i within its fold
		for j := range y {
			if rows[j].Fold != rows[i].Fold {
				observed, values = append(observed, j), append(values, y[j])
			} else if j < i {
				rank++
			}
		}
		conditional, _ := joint.ConditionNormal(observed, values, nil)
		elpd[i] = conditional.MarginalNormalSingle(rank, nil).LogProb(y[i])
	}
	return elpd
}

func TestKFoldOfKnownVariances(t *testing.T) {
	y, groups := simulateGroupedRows()
	data, intercept := Columns{"y": y, "g": groups}, "Intercept ~ normal(0, 3)"
	fits := map[string]*Fit{
		"varying": fitInMemory(t, Spec{Formula: "y | se(1) ~ 1 + (1 | g)", Priors: []string{intercept, "sd ~ constant(2)"}}, data),
		"pooled":  fitInMemory(t, Spec{Formula: "y | se(4) ~ 1", Priors: []string{intercept}}, data),
	}
	for group, unitSize := range map[string]int{"": 1, "g": kfoldGroupSize} {
		ranking, err := CompareKFold(t.Context(), fits, KFoldOptions{Folds: 4, Group: group, ESS: 8000, Device: DeviceCPU})
		if err != nil {
			t.Fatal(err)
		}
		checkTotal := func(name string, got Total, terms []float64) {
			var unitSums []float64
			for first := 0; first < len(terms); first += unitSize {
				unitSums = append(unitSums, floats.Sum(terms[first:first+unitSize]))
			}
			expected := Total{Estimate: floats.Sum(terms), SE: math.Sqrt(float64(len(unitSums))) * stat.StdDev(unitSums, nil)}
			if !(math.Abs(got.Estimate-expected.Estimate) < 0.25 && math.Abs(got.SE-expected.SE) < 0.1) {
				t.Errorf("group %q: %s is %v, expected %v", group, name, got, expected)
			}
		}
		best, second := ranking[0], ranking[1]
		if best.Name != "varying" || best.Problems != nil || second.Problems != nil {
			t.Fatalf("group %q: the best fit is %s, and the problems are %q and %q", group, best.Name, best.Problems, second.Problems)
		}
		varying, pooled := computeExactELPD(y, groups, best.Pointwise, 2, 1), computeExactELPD(y, groups, best.Pointwise, 0, 4)
		checkTotal("the varying model's ELPD", best.ELPD, varying)
		checkTotal("the pooled model's ELPD", second.ELPD, pooled)
		checkTotal("the difference", second.Difference, floats.SubTo(make([]float64, len(y)), pooled, varying))
		rowCountByFold := map[int]int{}
		for i, row := range best.Pointwise {
			rowCountByFold[row.Fold]++
			if !(math.Abs(row.ELPD-varying[i]) < 0.1) || row.Row != i+1 || row.Fold != best.Pointwise[i-i%unitSize].Fold {
				t.Errorf("group %q: row %d is %+v, expected an ELPD of %v and the fold of its group", group, i+1, row, varying[i])
			}
		}
		if expected := map[int]int{1: 12, 2: 12, 3: 12, 4: 12}; !reflect.DeepEqual(rowCountByFold, expected) {
			t.Errorf("group %q: the folds have %v rows, expected %v", group, rowCountByFold, expected)
		}
	}
}

func TestKFoldDependsOnNeitherCoresNorInterruptions(t *testing.T) {
	y, groups := simulateGroupedRows()
	fit := fitInMemory(t, Spec{Formula: "y ~ 1"}, Columns{"y": y})
	options := KFoldOptions{Folds: 3, GroupLabels: groups}
	expected, err := fit.KFold(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options.Progress = func(progress Progress) {
		if strings.HasPrefix(progress.Phase, "fold 2 of 3") {
			cancel()
		}
	}
	options.Out = t.TempDir()
	if _, err := fit.KFold(ctx, options); !errors.Is(err, ErrUnfinished) {
		t.Fatalf("the interrupted run returned %v, expected ErrUnfinished", err)
	}
	got, err := fit.KFold(t.Context(), options)
	if err != nil || !reflect.DeepEqual(got, expected) {
		t.Errorf("the resumed run returned %+v and %v, expected %+v", got, err, expected)
	}
}

// Held-out rows merge into fewer cells, which can change the whitening's plan and its number of coordinates.
func TestKFoldWhereTheWhiteningDiffersFromTheFit(t *testing.T) {
	const rowCount, groupCount = 600, 8
	random, y, groups, data := rand.New(rand.NewPCG(1, 2)), make([]float64, rowCount), make([]string, rowCount), Columns{}
	for row := range y {
		y[row], groups[row] = float64(random.IntN(30)), fmt.Sprint("g", row%groupCount)
	}
	for _, name := range []string{"a", "b", "c", "d"} {
		column := make([]float64, rowCount)
		for row := range column {
			column[row] = float64(random.IntN(2))
		}
		data[name] = column
	}
	data["y"], data["g"] = y, groups
	fit := fitInMemory(t, Spec{Formula: "y ~ a + b + c + d + (1 | g)", Family: "zero_inflated_negbinomial"}, data)
	outputDirectory := t.TempDir()
	result, err := fit.KFold(t.Context(), KFoldOptions{Group: "g", Device: DeviceCPU, Out: outputDirectory})
	if err != nil {
		t.Fatal(err)
	}
	for index := range groupCount {
		fold, err := Open(fmt.Sprintf("%s/fold-%d", outputDirectory, index+1))
		if err != nil {
			t.Fatal(err)
		}
		defer fold.Close()
		if limit := 3 * fit.Gradients.Sampling; !fold.Trusted() || fold.Gradients.Sampling > limit {
			t.Errorf("fold %d has the problems %q and took %d gradients, expected none and at most %d", index+1, fold.Problems, fold.Gradients.Sampling, limit)
		}
	}
	// No model beats the true uniform distribution, and this one is within half a nat per row.
	if perRow := result.ELPD.Estimate / rowCount; !(perRow < -math.Log(30) && perRow > -math.Log(30)-0.5) {
		t.Errorf("the ELPD per row is %v, expected a little under %v", perRow, -math.Log(30))
	}
}
