package initialize

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"gpusample/internal/model"
	"gpusample/internal/modeltest"
)

// The latent values' coordinates are 0 at their conditional mean, however far their prior's centre is from 0.
func TestLatentValuesAreCentred(t *testing.T) {
	const rowCount = 100
	for _, text := range []string{"gaussian: y ~ me(x + 100, 0.5) @ Intercept ~ flat", "gaussian: I(y + 100) | mi(0.5) ~ x"} {
		m := modeltest.MustBuild(t, text, modeltest.GenerateData(rowCount), model.Options{})
		p, density := mustInitialize(t, m)
		q := slices.Clone(p.Config.Starts[0])
		first, grad := len(m.Start.Hyper), make([]float64, len(q))
		clear(q[first:][:rowCount])
		_, _ = density.LogDensity(q, grad)
		if maxScore := floats.Norm(grad[first:][:rowCount], math.Inf(1)); !(maxScore < 0.5) {
			t.Errorf("%s: a latent value's score at 0 is %g, expected about 0", text, maxScore)
		}
	}
}
