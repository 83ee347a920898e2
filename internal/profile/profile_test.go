package profile

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/likelihood"
)

func normalQuantiles(d distuv.Normal, n int) []float64 {
	draws := make([]float64, n)
	for i := range draws {
		draws[i] = d.Quantile((float64(i) + 0.5) / float64(n))
	}
	return draws
}

func TestDensityOfANormal(t *testing.T) {
	normal := distuv.Normal{Mu: 1e6, Sigma: 3}
	xs, densities := estimateDensity(normalQuantiles(normal, 4000))
	if len(xs) == 0 {
		t.Fatal("there is no curve")
	}
	for i, x := range xs {
		// Smoothing with a width of 0.17 sd lowers the peak by 1.4%.
		if expected := normal.Prob(x); !(math.Abs(densities[i]-expected) <= 0.02*normal.Prob(normal.Mu)) {
			t.Errorf("at %v: got %v, expected %v", x, densities[i], expected)
		}
	}
}

func TestDensityPlotKeepsNamesAsText(t *testing.T) {
	draws := normalQuantiles(distuv.UnitNormal, 50)
	var out bytes.Buffer
	if err := WriteDensityPlot(&out, []Variable{{"b_<script>&\x01", draws, draws}, {"stuck", make([]float64, 50), nil}}); err != nil {
		t.Fatal(err)
	}
	var svg struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal(out.Bytes(), &svg); err != nil || !slices.Contains(svg.Texts, `b_<script>&\x01`) {
		t.Errorf("got texts %q and error %v", svg.Texts, err)
	}
}

var errBroken = errors.New("broken")

type brokenBackend struct{}

func (b brokenBackend) Chain(int) likelihood.Evaluator     { return b }
func (brokenBackend) Close() error                         { return nil }
func (brokenBackend) Begin()                               {}
func (brokenBackend) End()                                 {}
func (brokenBackend) Eval(_, _ []float64) (float64, error) { return 0, errBroken }

func TestTimingEndsEarly(t *testing.T) {
	if _, err := GradientSeconds(t.Context(), brokenBackend{}, 2, nil, time.Hour); !errors.Is(err, errBroken) {
		t.Errorf("with a broken backend: got error %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := GradientSeconds(ctx, brokenBackend{}, 2, nil, time.Hour); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: got error %v", err)
	}
}
