package nuts

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

var standardNormal = Func(func(q, grad []float64) float64 {
	floats.ScaleTo(grad, -1, q)
	return -floats.Dot(q, q) / 2
})

var quartic = Func(func(q, grad []float64) float64 {
	logp := 0.0
	for i, x := range q {
		logp, grad[i] = logp-x*x*x*x/4, -x*x*x
	}
	return logp
})

// testChain returns a chain in the middle of a transition, and a point with a random momentum.
func testChain(t *testing.T, density Density, metric Metric, step float64) (*chain, point) {
	t.Helper()
	c := newChain(density, &ChainState{}, &metric)
	random := rand.New(rand.NewPCG(1, 2))
	if err := c.start(make([]float64, len(metric.Scale)), nil, random); err != nil {
		t.Fatal(err)
	}
	p := point{q: c.allocate(), p: c.allocate(), gradient: c.allocate()}
	copy(p.q.x, c.Position)
	copy(p.gradient.x, c.Gradient)
	for i := range p.p.x {
		p.p.x[i] = random.NormFloat64()
	}
	p.energy = floats.Dot(p.p.x, p.p.x)/2 - c.Last.LogDensity
	c.ctx, c.step, c.energy = context.Background(), step, p.energy
	return c, p
}

func TestLeapfrogRotatesAStandardNormal(t *testing.T) {
	const step = 0.9
	c, from := testChain(t, standardNormal, unitMetric(5), step)
	to, _ := c.leapfrog(from, c.step)
	for i, q := range from.q.x {
		if expected := q*math.Cos(step) + from.p.x[i]*math.Sin(step); !(math.Abs(to.q.x[i]-expected) <= 1e-14) {
			t.Errorf("q[%d] = %v, expected %v", i, to.q.x[i], expected)
		}
	}
	if !(math.Abs(to.energy-from.energy) <= 1e-13) {
		t.Errorf("the energy changed by %g", to.energy-from.energy)
	}
}

func TestLeapfrogReverses(t *testing.T) {
	metric := Metric{Scale: []float64{0.5, 0.2, 0.3}, Directions: [][]float64{{0.6, 0.8, 0}}, ScaleFactors: []float64{2}}
	c, from := testChain(t, quartic, metric, 0.3)
	there, _ := c.leapfrog(from, c.step)
	back, _ := c.leapfrog(there, -c.step)
	if !floats.EqualApprox(back.q.x, from.q.x, 1e-13) || !floats.EqualApprox(back.p.x, from.p.x, 1e-13) || floats.Equal(there.q.x, from.q.x) {
		t.Errorf("went from %v to %v and back to %v", from.q.x, there.q.x, back.q.x)
	}
}

func TestSplitStepsReverse(t *testing.T) {
	c, from := testChain(t, quartic, unitMetric(3), 1)
	var split, refused int
	for range 2000 {
		for i := range from.q.x {
			from.q.x[i], from.p.x[i] = 2*c.random.NormFloat64(), c.random.NormFloat64()
		}
		from.energy = floats.Dot(from.p.x, from.p.x)/2 - quartic(from.q.x, from.gradient.x)
		there, parts, reason := c.advance(from)
		if reason != growing {
			refused++
			continue
		}
		c.step = -c.step
		back, partsBack, reason := c.advance(there)
		if reason != growing || partsBack != parts || !floats.EqualApprox(back.q.x, from.q.x, 1e-9) {
			t.Fatalf("went from %v in %d parts, and back to %v in %d", from.q.x, parts, back.q.x, partsBack)
		}
		split += min(parts-1, 1)
	}
	if split == 0 || refused == 0 {
		t.Errorf("%d steps were split and %d refused, and the test needs some of each", split, refused)
	}
}

func TestSubtreeSumsItsSteps(t *testing.T) {
	c, from := testChain(t, quartic, unitMetric(3), 0.01)
	tree, reason := c.build(from, 3)
	if reason != growing || c.steps != 8 {
		t.Fatalf("stopped for reason %d after %d steps, expected 8 steps", reason, c.steps)
	}
	rho, weight := make([]float64, 3), 0.0
	for range 8 {
		from, _ = c.leapfrog(from, c.step)
		floats.Add(rho, from.p.x)
		weight += math.Exp(c.energy - from.energy)
	}
	if !floats.EqualApprox(tree.rho.x, rho, 1e-13) || !slices.Equal(tree.last.q.x, from.q.x) || !(math.Abs(tree.logWeight-math.Log(weight)) <= 1e-13) {
		t.Errorf("the subtree has rho %v and log weight %v, expected %v and %v", tree.rho.x, tree.logWeight, rho, math.Log(weight))
	}
}

func TestUTurnChecksTheSeam(t *testing.T) {
	for name, test := range map[string]struct {
		momenta  [4]float64
		expected bool
	}{
		"straight":                {[4]float64{1, 1, 1, 1}, false},
		"the whole span":          {[4]float64{1, 1, -3, -3}, true},
		"left and one step right": {[4]float64{1, 1, -1, 5}, true},
		"one step left and right": {[4]float64{5, -1, 1, 1}, true},
	} {
		m := test.momenta
		at := func(p float64) point { return point{p: &vector{x: []float64{p}}} }
		l := span{first: at(m[0]), last: at(m[1]), rho: at(m[0] + m[1]).p}
		r := span{first: at(m[2]), last: at(m[3]), rho: at(m[2] + m[3]).p}
		if got := isUTurn(&l, &r, []float64{floats.Sum(m[:])}, make([]float64, 1)); got != test.expected {
			t.Errorf("%s: hasTurned is %v", name, got)
		}
	}
}

func TestTransitionDoesNotAllocate(t *testing.T) {
	c, _ := testChain(t, quartic, unitMetric(20), 0)
	transition := func() { _ = c.transition(context.Background(), trajectoryRule{stepSize: 0.2, depthLimit: 4}) }
	for range 100 {
		transition()
	}
	if allocations := testing.AllocsPerRun(100, transition); allocations > 0 {
		t.Errorf("%v allocations per transition", allocations)
	}
}
