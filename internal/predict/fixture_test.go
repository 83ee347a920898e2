package predict

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gpusample/internal/design"
	"gpusample/internal/diagnostics"
	"gpusample/internal/formula"
	"gpusample/internal/model"
	"gpusample/internal/table"
)

type columns = map[string]any

// A fixture is a model with made-up draws.
type fixture struct {
	*model.Structure
	t      testing.TB
	fitted *design.Frame
	draws  diagnostics.Matrix
	count  int
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newFixture draws every variable from 0.3 to 0.7, in two chains.
func newFixture(t testing.TB, text, familyName string, data columns, iterations int) *fixture {
	t.Helper()
	parsed := must(formula.Parse(text))
	choices := must(design.ParseFamilies(parsed, familyName))
	d, frame, err := design.Learn(parsed, must(table.New("data", data)), choices, nil)
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{Structure: must(model.NewStructure(d, choices)), t: t, fitted: frame, count: 2 * iterations}
	f.draws = diagnostics.Matrix{Chains: 2, Iterations: iterations, Values: make([]float64, len(f.Names)*f.count)}
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range f.draws.Values {
		f.draws.Values[i] = 0.3 + 0.4*rng.Float64()
	}
	return f
}

func (f *fixture) of(name string) []float64 {
	v := slices.Index(f.Names, name)
	if v < 0 {
		f.t.Fatalf("no variable %s among %v", name, f.Names)
	}
	return f.draws.Values[v*f.count:][:f.count]
}

// pin sets the named variables in every draw, and all others to 0.
func (f *fixture) pin(values map[string]float64) {
	clear(f.draws.Values)
	for name, x := range values {
		copy(f.of(name), slices.Repeat([]float64{x}, f.count))
	}
}

func (f *fixture) predictor(data columns, r Request, o Options) *Predictor {
	f.t.Helper()
	frame, err := NewFrame(f.Structure, must(table.New("new", data)), r)
	if err != nil {
		f.t.Fatal(err)
	}
	o.Type = r.Type
	return must(New(f.Structure, f.draws, frame, o))
}

// collect returns [value][draw].
func collect(t testing.TB, p *Predictor) [][]float64 {
	t.Helper()
	all := make([][]float64, p.Units()*p.Width())
	err := p.EachDraw(t.Context(), func(_ int, values []float64) error {
		for i, x := range values {
			all[i] = append(all[i], x)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Fatalf("%s is %v, want %v", what, got, want)
	}
}

func generate[T any](n int, value func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

var nan = math.NaN()
