package integration

import (
	"reflect"
	"testing"

	"gpusample"
	"gpusample/internal/backend"
	"gpusample/internal/check"
	"gpusample/internal/config"
	"gpusample/internal/inputerr"
)

func checkOnFakeDevice(t *testing.T, spec config.Spec, injectFault faultInjector) (*check.Checkup, error) {
	return check.Run(t.Context(), spec, nil, backend.Selector{Driver: newFakeDriver(injectFault), Choice: backend.Auto}, func(string) {})
}

func TestCheckShowsTheModel(t *testing.T) {
	spec, _ := newGroupedSpec(t)
	spec.Formula, spec.Priors = "y ~ x + I(x^2) + (1 | g); sigma ~ 1", []string{"b ~ normal(0, 3)"}
	c, err := checkOnFakeDevice(t, spec, nil)
	if err != nil {
		t.Fatal(err)
	}
	if c.Family != "gaussian" || !reflect.DeepEqual(c.Links, []check.Link{{Parameter: "mu", Function: "identity"}, {Parameter: "sigma", Function: "log"}}) || c.Rows != 160 || c.Parameters != 3+1+1+8 {
		t.Errorf("got %+v", c)
	}
	if expected := (check.PriorUse{Target: "b", Prior: "normal(0, 3)", Parameters: []string{"b_x", "b_IxE2"}}); !reflect.DeepEqual(c.Priors[0], expected) || !c.Priors[1].Default {
		t.Errorf("the priors are %+v", c.Priors)
	}
	for _, d := range c.Comparisons {
		if !d.Agrees() || d.Skipped != "" || len(c.Comparisons) != 3 {
			t.Errorf("got %+v", c.Comparisons)
		}
	}
}

func TestCheckShowsThePriorsOfAnImproperPosterior(t *testing.T) {
	c, err := gpusample.Check(t.Context(), config.Spec{Formula: "y ~ x", Family: "bernoulli"}, gpusample.Options{Table: config.Columns{"y": []int{0, 0, 1, 1}, "x": []int{1, 2, 3, 4}}})
	assertError(t, err, inputerr.ErrInput, "b_x")
	if c == nil || c.Priors[0].Prior != "flat" || len(c.Comparisons) != 0 {
		t.Errorf("got %+v", c)
	}
}

func TestCheckFindsAWrongDevice(t *testing.T) {
	spec, _ := newGroupedSpec(t)
	for _, name := range []string{"wrong numbers", "off by NaN"} {
		c, err := checkOnFakeDevice(t, spec, midRunFaults[name])
		if err == nil || c.Comparisons[0].Agrees() || !c.Comparisons[1].Agrees() || !c.Comparisons[2].Agrees() {
			t.Errorf("%s: got %+v, %v", name, c.Comparisons, err)
		}
	}
}
