package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"gonum.org/v1/gonum/floats"
)

const describedData = `y,x,f,g,day
1,1,a,u,1
0,2,a,v,2
3,3,b,u,5
2,4,c,v,1
4,5,c,u,2
`

func describeText(t *testing.T, modelText string) (description, [][]float64) {
	t.Helper()
	directory := t.TempDir()
	files := fstest.MapFS{"data.csv": {Data: []byte(describedData)}, modelFile: {Data: []byte("data = 'data.csv'\n" + modelText)}}
	if err := os.CopyFS(directory, files); err != nil {
		t.Fatal(err)
	}
	spec, err := readSpec(filepath.Join(directory, modelFile))
	if err != nil {
		t.Fatal(err)
	}
	m, err := loadModel(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return describeModel(spec, m)
}

func TestDescriptionHasCentredColumnsAndPriors(t *testing.T) {
	got, arrays := describeText(t, `formula = "y ~ x + f + (x | g) + rw(day)"
family = "poisson"
priors = ["b ~ normal(0, 2)", "cor ~ lkj(3)", "sd_rw_day ~ exponential(4)"]`)
	if got.Unsupported != "" {
		t.Fatal(got.Unsupported)
	}
	// The cells may be in any order, so each column is checked by its product with y, whose mean is 2.
	expectedSlopes := []struct {
		name            string
		centre, product float64
	}{{"b_x", 3, 8}, {"b_fb", 0.2, 1}, {"b_fc", 0.4, 2}}
	for k, expected := range expectedSlopes {
		slope := got.Predictors[0].Slopes[k]
		product := floats.Dot(arrays[slope.Values], arrays[got.Statistics[0]])
		if !reflect.DeepEqual(slope.scalarDescription, scalarDescription{expected.name, "normal", []float64{0, 2}}) ||
			!floats.EqualApprox([]float64{slope.Centre, product}, []float64{expected.centre, expected.product}, 1e-12) {
			t.Errorf("got %+v with the product %v, expected %+v", slope, product, expected)
		}
	}
	group, walk := got.Terms[0], got.Terms[1]
	if group.LKJShape != 3 || group.Times != nil || group.Members[0].Values != -1 || group.Members[0].Slope != -1 || group.Members[1].Slope != 0 {
		t.Errorf("got the group term %+v", group)
	}
	if !reflect.DeepEqual(walk.Times, []float64{1, 2, 5}) ||
		!reflect.DeepEqual(walk.Members[0].SD, scalarDescription{"sd_rw_day", "exponential", []float64{4}}) {
		t.Errorf("got the walk %+v", walk)
	}
}

func TestDescriptionNamesUnsupportedFeatures(t *testing.T) {
	for modelText, expected := range map[string]string{
		"formula = 'y ~ x'\nfamily = 'poisson(sqrt)'":                "links",
		"formula = 'y | weights(x) ~ 1'":                             "weights()",
		"formula = 'y ~ 0 + x'":                                      "without an intercept",
		"formula = 'y ~ x'\npriors = ['b ~ normal(0, 1), lb = 0']":   "bounds of b_x",
		"formula = 'y ~ x'\npriors = ['b_Intercept ~ normal(0, 1)']": "replaces that on Intercept",
	} {
		if got, _ := describeText(t, modelText); !strings.Contains(got.Unsupported, expected) {
			t.Errorf("%s: Unsupported is %q, expected it to contain %q", modelText, got.Unsupported, expected)
		}
	}
}
