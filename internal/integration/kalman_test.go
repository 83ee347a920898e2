package integration

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"gpusample"
)

// A correlatedWalk is a linear state-space model: each group has a level, and at order 2 a slope.
type correlatedWalk struct {
	order        int
	times        []float64
	covariance   *mat.Dense        // of the groups' steps, per unit of time
	observations []map[int]float64 // per time, by group
}

const walkSD, observationSD, diffuseVariance = 0.3, 0.5, 1e6

// buildTransition returns the matrix and the noise covariance of the step from time t to the next.
func (w *correlatedWalk) buildTransition(t int) (transition, noise *mat.Dense) {
	gap := w.times[t+1] - w.times[t]
	own, ownNoise := []float64{1}, []float64{walkSD * walkSD * gap}
	if w.order == 2 {
		own, ownNoise = []float64{1, gap, 0, 1}, []float64{0, 0, 0, walkSD * walkSD * (w.times[min(t+2, len(w.times)-1)] - w.times[t]) / 2}
	}
	groupCount, _ := w.covariance.Dims()
	transition, noise = &mat.Dense{}, &mat.Dense{}
	transition.Kronecker(mat.NewDense(w.order, w.order, own), mat.NewDiagDense(groupCount, slices.Repeat([]float64{1}, groupCount)))
	noise.Kronecker(mat.NewDense(w.order, w.order, ownNoise), w.covariance)
	return transition, noise
}

func multiply(factors ...mat.Matrix) *mat.Dense {
	var product mat.Dense
	product.Product(factors...)
	return &product
}

// smoothStates is a Kalman filter from a diffuse state, followed by the Rauch-Tung-Striebel recursion.
func (w *correlatedWalk) smoothStates(t *testing.T) (means, covariances []*mat.Dense) {
	t.Helper()
	groupCount, _ := w.covariance.Dims()
	size := w.order * groupCount
	predictState := func(time int) (mean, covariance, transition *mat.Dense) {
		transition, covariance = w.buildTransition(time)
		covariance.Add(covariance, multiply(transition, covariances[time], transition.T()))
		return multiply(transition, means[time]), covariance, transition
	}
	mean, covariance := mat.NewDense(size, 1, nil), mat.DenseCopyOf(mat.NewDiagDense(size, slices.Repeat([]float64{diffuseVariance}, size)))
	for time, observed := range w.observations {
		if time > 0 {
			mean, covariance, _ = predictState(time - 1)
		}
		for group, y := range observed {
			column, residual := mat.Col(nil, group, covariance), y-mean.At(group, 0)
			variance := column[group] + observationSD*observationSD
			mean.Apply(func(i, _ int, x float64) float64 { return x + column[i]*residual/variance }, mean)
			covariance.Apply(func(i, j int, x float64) float64 { return x - column[i]*column[j]/variance }, covariance)
		}
		means, covariances = append(means, mean), append(covariances, covariance)
	}
	for time := len(w.times) - 2; time >= 0; time-- {
		mean, covariance, transition := predictState(time)
		var gain mat.Dense // transposed
		if err := gain.Solve(covariance, multiply(transition, covariances[time])); err != nil {
			t.Fatal(err)
		}
		mean.Sub(means[time+1], mean)
		covariance.Sub(covariances[time+1], covariance)
		means[time].Add(means[time], multiply(gain.T(), mean))
		covariances[time].Add(covariances[time], multiply(gain.T(), covariance, &gain))
	}
	return means, covariances
}

// The larger case has a frozen factor. At order 1, the times without rows test interpolation and forecasts.
func TestCorrelatedWalkMatchesKalmanSmoother(t *testing.T) {
	for _, c := range []struct{ order, groupCount, timeCount int }{{1, 3, 10}, {2, 3, 10}, {1, 10, 20}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			walk, matrix := &correlatedWalk{order: c.order, covariance: mat.NewDense(c.groupCount, c.groupCount, nil)}, &gpusample.Matrix{}
			for i := range c.groupCount {
				matrix.Levels = append(matrix.Levels, fmt.Sprint("g", c.groupCount-i))
				for j := range c.groupCount {
					walk.covariance.Set(i, j, math.Sqrt(float64((i+1)*(j+1)))/(1+math.Abs(float64(i-j))/4))
					matrix.Rows, matrix.Columns = append(matrix.Rows, int32(i)), append(matrix.Columns, int32(j))
					matrix.Values = append(matrix.Values, walk.covariance.At(i, j))
				}
			}
			var y, times, gridTimes []float64
			var groups, gridGroups []string
			for k, now := 0, 0.0; k < c.timeCount; k, now = k+1, now+float64(1+random.IntN(3)) {
				observed, isFitted := map[int]float64{}, c.order == 2 || k != 0 && k != 4 && k < c.timeCount-2
				for group, label := range matrix.Levels {
					if gridTimes, gridGroups = append(gridTimes, now), append(gridGroups, label); isFitted && (k+group)%3 != 0 {
						observed[group] = math.Sin(now/3+float64(group)) + observationSD*random.NormFloat64()
						y, times, groups = append(y, observed[group]), append(times, now), append(groups, label)
					}
				}
				walk.times, walk.observations = append(walk.times, now), append(walk.observations, observed)
			}
			fit := sampleColumns(t, gpusample.Spec{
				Formula: fmt.Sprintf("y ~ 0 + g + rw(t, by = g, cov = A, order = %d)", c.order), Draws: 1500, Matrices: map[string]*gpusample.Matrix{"A": matrix},
				Priors: []string{fmt.Sprintf("sigma ~ constant(%v)", observationSD), fmt.Sprintf("sd ~ constant(%v)", walkSD), "sdtrend ~ constant(1000)"}[:1+c.order],
			}, gpusample.Columns{"y": y, "t": times, "g": groups})
			means, covariances := walk.smoothStates(t)
			prediction, err := fit.Predict(t.Context(), gpusample.PredictOptions{Table: gpusample.Columns{"t": gridTimes, "g": gridGroups}})
			if err != nil {
				t.Fatal(err)
			}
			values := slices.Collect(prediction.All())
			if !fit.Trusted() || len(values) != len(gridTimes) {
				t.Fatalf("got %d values and the problems %v", len(values), fit.Problems)
			}
			for row, got := range values {
				time, group := row/c.groupCount, row%c.groupCount
				mean, sd := means[time].At(group, 0), math.Sqrt(covariances[time].At(group, group))
				if !(math.Abs(got.Mean-mean) < 4.5*got.MCSEMean && math.Abs(got.SD/sd-1) < 0.08) {
					t.Errorf("%s at %v: mean %.4g ± %.2g and sd %.4g, expected %.4g and %.4g", gridGroups[row], gridTimes[row], got.Mean, got.MCSEMean, got.SD, mean, sd)
				}
			}
		})
	}
}

// At the times 0, 1 and 3, a walk of order 2 is determined by its net change N and its change of slope C, whose
// variance is 1.5·sd². Centred, it is N·(-4, -1, 5)/9 + C·(2, -4, 2)/9, and its last slope is (N + C)/3. A forecast
// adds the variances of that slope, 2·sd²/3, and of the integrated path, sd²/3.
func TestSmoothWalkHasItsPriorInFittedAndUnseenGroups(t *testing.T) {
	const trendVariance, slopeVariance = 4, 1.5
	fit := sampleColumns(t, gpusample.Spec{
		Formula: "y ~ 0 + rw(t, by = g, order = 2)", PriorOnly: true, Draws: 1500,
		Priors: []string{"sd ~ constant(1)", "sdtrend ~ constant(2)", "sigma ~ constant(1)"},
	}, gpusample.Columns{"y": []float64{1, 2, 4}, "t": []float64{0, 1, 3}, "g": []string{"a", "a", "b"}})
	prediction, err := fit.Predict(t.Context(), gpusample.PredictOptions{Table: gpusample.Columns{
		"t": slices.Repeat([]float64{0, 1, 3, 4}, 2), "g": []string{"a", "a", "a", "a", "c", "c", "c", "c"},
	}})
	if err != nil {
		t.Fatal(err)
	}
	computeVariance := func(a, b float64) float64 { return (a*a*trendVariance + b*b*slopeVariance) / 81 }
	variances := []float64{computeVariance(4, 2), computeVariance(1, 4), computeVariance(5, 2), computeVariance(8, 5) + 1}
	values := slices.Collect(prediction.All())
	for row := range 2 * len(variances) {
		if expected := math.Sqrt(variances[row%len(variances)]); !(math.Abs(values[row].SD/expected-1) < 0.06) {
			t.Errorf("row %d has the sd %.4g, expected %.4g", row, values[row].SD, expected)
		}
	}
}
