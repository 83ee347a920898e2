package nuts

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"
)

func TestWarpInvertsAndDifferentiates(t *testing.T) {
	w := Warp{Centre: -3, Scale: 2, Skewness: -0.9, TailWeight: 0.6}
	settings := &fd.Settings{Formula: fd.Central}
	for _, warped := range []float64{-12, -3, -2.5, 0, 4} {
		result := w.unwarp(warped)
		for name, pair := range map[string][2]float64{
			"inverse":        {w.warpTarget(result.target).warped, warped},
			"derivative":     {result.derivative, fd.Derivative(func(u float64) float64 { return w.unwarp(u).target }, warped, settings)},
			"log derivative": {result.logDerivative, fd.Derivative(func(u float64) float64 { return math.Log(w.unwarp(u).derivative) }, warped, settings)},
		} {
			if !scalar.EqualWithinAbsOrRel(pair[0], pair[1], 1e-7, 1e-7) {
				t.Errorf("the %s at %v is %v, expected %v", name, warped, pair[0], pair[1])
			}
		}
	}
}

func TestWarpIsFittedOnlyToSkewedDraws(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	draws := make([]Draw, 400)
	for i := range draws { // a normal, and the log of a half-normal
		z := random.NormFloat64()
		draws[i] = Draw{Position: []float64{z, math.Log(math.Abs(z))}, Gradient: []float64{-z, 1 - z*z}}
	}
	warps := fitWarps(draws, []int{0, 1})
	if len(warps) != 1 || warps[0].Coordinate != 1 {
		t.Fatalf("the warps are %v, expected one for coordinate 1", warps)
	}
	warped := make([]float64, len(draws))
	for i, d := range draws {
		warped[i] = warps[0].warpTarget(d.Position[1]).warped
	}
	if skewness := stat.Skew(warped, nil); !(math.Abs(skewness) < 0.5) {
		t.Errorf("the skewness after the warp is %v; before it, it is -1.5", skewness)
	}
}
