package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// eachPath runs a test on the portable loops and, where the processor has it, on the assembly.
func eachPath(t *testing.T, test func(t *testing.T)) {
	if hasSIMD {
		t.Run("simd", test)
		hasSIMD = false
		defer func() { hasSIMD = true }()
	}
	t.Run("portable", test)
}

func ulps(got, want float64) float64 {
	switch {
	case got == want || math.IsNaN(got) && math.IsNaN(want):
		return 0
	case math.IsNaN(got - want), math.IsInf(got-want, 0):
		return math.Inf(1)
	}
	return math.Abs(got-want) / (math.Abs(want) - math.Nextafter(math.Abs(want), -1))
}

// inputs covers the edges, every exponent, and the ranges where exp and log1p do their work.
func inputs() []float64 {
	x := []float64{0, 1, 2, 0.5, math.Sqrt2, math.Sqrt2 / 2, 0x1p-1022, 5e-324, 1e-310, 708, 709.79, 710, 745, 746, math.MaxFloat64, math.Inf(1), math.NaN()}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 30_000 {
		x = append(x, math.Float64frombits(rng.Uint64()), 2*rng.Float64(), 760*rng.Float64(), math.Exp(-40*rng.Float64()))
	}
	for _, v := range x {
		x = append(x, -v)
	}
	return x
}

// On amd64 math.Exp overflows a little early, and math.Log misreads subnormals.
func exp(x float64) float64 {
	if x > 709 && x < 710 {
		return math.Exp(x-1) * math.E
	}
	return math.Exp(x)
}

func log(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p52) - 52*math.Ln2
	}
	return math.Log(x)
}

func TestAssemblyAgreesWithMath(t *testing.T) {
	if !hasSIMD {
		t.Skip("without SIMD these functions are math's")
	}
	x := inputs()
	got := make([]float64, len(x))
	for name, f := range map[string]struct {
		vector func(dst, x []float64)
		scalar func(float64) float64
	}{"Exp": {Exp, exp}, "Log": {Log, log}, "Log1p": {Log1p, math.Log1p}} {
		f.vector(got, x)
		for i, v := range x {
			if want := f.scalar(v); ulps(got[i], want) > 2 { // each side is allowed 1
				t.Fatalf("%s(%v) = %v, want %v", name, v, got[i], want)
			}
		}
	}
}

func TestLogistic(t *testing.T) {
	eachPath(t, func(t *testing.T) {
		x := inputs()
		p, q, logP, logQ := slices.Clone(x), slices.Clone(x), slices.Clone(x), slices.Clone(x)
		Logistic(p, q, logP, logQ, x)
		check := func(x, p, logP float64) {
			want, wantLog := 1/(1+math.Exp(-x)), -math.Log1p(math.Exp(-x))
			if x < -40 {
				want, wantLog = math.Exp(x), x
			}
			if ulps(p, want) > 5 || ulps(logP, wantLog) > 5 {
				t.Fatalf("at %v got %v and %v, want %v and %v", x, p, logP, want, wantLog)
			}
		}
		for i, v := range x {
			check(v, p[i], logP[i])
			check(-v, q[i], logQ[i])
		}
	})
}

var elementwise = map[string]struct {
	vector func(dst, x, y []float64)
	scalar func(dst, x, y float64) float64
}{
	"Add":    {Add, func(_, x, y float64) float64 { return x + y }},
	"Sub":    {Sub, func(_, x, y float64) float64 { return x - y }},
	"Mul":    {Mul, func(_, x, y float64) float64 { return x * y }},
	"Div":    {Div, func(_, x, y float64) float64 { return x / y }},
	"Max":    {Max, func(_, x, y float64) float64 { return max(x, y) }},
	"Min":    {Min, func(_, x, y float64) float64 { return min(x, y) }},
	"SubMul": {SubMul, func(dst, x, y float64) float64 { return dst - x*y }},
	"InvSqrt": {
		func(dst, x, _ []float64) { Mul(dst, x, x); InvSqrt(dst, dst) },
		func(_, x, _ float64) float64 { return 1 / math.Sqrt(x*x) },
	},
	"AddMul": {AddMul, func(dst, x, y float64) float64 { return dst + x*y }},
	"Fill":   {func(dst, _, _ []float64) { Fill(dst, 3) }, func(_, _, _ float64) float64 { return 3 }},
	"Shift":  {func(dst, x, _ []float64) { Shift(dst, 3, x) }, func(_, x, _ float64) float64 { return 3 + x }},
	"Scale":  {func(dst, x, _ []float64) { Scale(dst, 3, x) }, func(_, x, _ float64) float64 { return 3 * x }},
	"AxpyTo": {func(dst, x, y []float64) { AxpyTo(dst, y, 3, x) }, func(_, x, y float64) float64 { return y + 3*x }},
	"Axpy":   {func(dst, x, _ []float64) { Axpy(3, x[:len(dst)], dst) }, func(dst, x, _ float64) float64 { return dst + 3*x }},
	"Exp":    {func(dst, x, _ []float64) { Exp(dst, x) }, func(_, x, _ float64) float64 { return alone(Exp, x) }},
	"Log":    {func(dst, x, _ []float64) { Log(dst, x) }, func(_, x, _ float64) float64 { return alone(Log, x) }},
	"Log1p":  {func(dst, x, _ []float64) { Log1p(dst, x) }, func(_, x, _ float64) float64 { return alone(Log1p, x) }},
}

func alone(f func(dst, x []float64), v float64) float64 {
	x := []float64{v}
	f(x, x)
	return x[0]
}

// eighths have exact products and sums, fused or not and in any order.
func eighths(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = float64(1+rng.IntN(200)) / 8
	}
	return x
}

func TestEveryLengthAndAlignment(t *testing.T) {
	eachPath(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(3, 4))
		for n := range 70 {
			for start := range 4 {
				end := start + n
				x, y := eighths(rng, end+4), eighths(rng, end+4)
				for name, f := range elementwise {
					apart, inPlace := eighths(rng, end+4), slices.Clone(x)
					for _, c := range [][2][]float64{{apart, x}, {inPlace, inPlace}} {
						got, want := c[0], slices.Clone(c[0])
						for i := start; i < end; i++ {
							want[i] = f.scalar(want[i], x[i], y[i])
						}
						if f.vector(got[start:end], c[1][start:], y[start:]); !slices.Equal(got, want) {
							t.Fatalf("%s on [%d:%d] = %v, want %v", name, start, end, got, want)
						}
					}
				}
				sum, dot := 0.0, 0.0
				for i := start; i < end; i++ {
					sum, dot = sum+x[i], dot+x[i]*y[i]
				}
				if gotSum, gotDot := Sum(x[start:end]), Dot(x[start:end], y[start:]); gotSum != sum || gotDot != dot {
					t.Fatalf("on [%d:%d] Sum = %v and Dot = %v, want %v and %v", start, end, gotSum, gotDot, sum, dot)
				}
			}
		}
	})
}

func TestSumsIgnoreAlignment(t *testing.T) {
	eachPath(t, func(t *testing.T) {
		x := eighths(rand.New(rand.NewPCG(5, 6)), 101)
		Log(x, x)
		for start := range 4 {
			moved := append(make([]float64, start), x...)[start:]
			if Sum(moved) != Sum(x) || Dot(moved, moved) != Dot(x, x) {
				t.Errorf("the sums change at offset %d", start)
			}
		}
	})
}

func BenchmarkElementwise(b *testing.B) {
	const n = 256
	rng := rand.New(rand.NewPCG(7, 8))
	dst, x, y := eighths(rng, n), eighths(rng, n), eighths(rng, n)
	for _, name := range []string{"Add", "AxpyTo", "Div", "Exp", "Log", "Log1p"} {
		b.Run(name, func(b *testing.B) {
			f := elementwise[name].vector
			for b.Loop() {
				f(dst, x, y)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/element")
		})
	}
}
