package design

import (
	"testing"

	"gonum.org/v1/gonum/floats"

	"gpusample/family"
)

const incompleteRows = "y,x,w,f / 1,1,1,a / 2,2,NA,b / NA,30,3,c / 4,4,4,a / 5,7,5,b / 6,8,9,a"

// The expected values are from standata() of brms 2.23: the last column of X, or Y if X has only the intercept.
func TestTransformsIncludeIncompleteRows(t *testing.T) {
	for text, expected := range map[string][]float64{
		"y ~ scale(x)":                     {-0.709795409825623, -0.617213399848368, -0.432049379893857, -0.154303349962092, -0.0617213399848367},
		"y ~ scale(w)":                     {-1.14613976618751, -0.134839972492649, 0.202259958738973, 1.55065968366546},
		"y ~ poly(x, 2)":                   {0.526812747401581, 0.327326835353989, -0.031091221529199, -0.4673338888239838, -0.5857122664475795},
		"y ~ I(x - mean(x))":               {-7.66666666666667, -6.66666666666667, -4.66666666666667, -1.66666666666667, -0.666666666666666},
		"y ~ I(w - mean(w, na.rm = TRUE))": {-3.4, -0.4, 0.6, 4.6},
		"y ~ I(x / max(x))":                {0.0333333333333333, 0.0666666666666667, 0.133333333333333, 0.233333333333333, 0.266666666666667},
		"y ~ scale(scale(x) + w)":          {-1.36216528605229, -0.307456865745918, 0.103694420679445, 1.42059959493641},
		"y ~ scale(sqrt(10 - x))":          {1.03832008149139, 0.789219702464808, 0.239054384464, -0.8025689515437, -1.26402521687649},
		`y ~ scale(f == "c")`:              {-0.408248290463863, -0.408248290463863, -0.408248290463863, -0.408248290463863, -0.408248290463863},
		"scale(y) ~ 1":                     {-1.253831337643072, -0.771588515472659, 0.192897128868165, 0.675139951038577, 1.157382773208989},
	} {
		rows := csv(t, incompleteRows)
		d, fitted := mustLearn(t, text, rows, family.Number, nil)
		reapplied, err := d.Apply(rows, Everything, true)
		if err != nil {
			t.Fatal(err)
		}
		for _, frame := range []*Frame{fitted, reapplied} {
			got := frame.Responses[0].Y[0]
			if dense := frame.Parts[0].Dense; len(dense) > 0 {
				got = dense[len(dense)-1].Values
			}
			if len(got) != len(expected) || !floats.EqualApprox(got, expected, 1e-12) {
				t.Errorf("%s:\n     got %v\nexpected %v", text, got, expected)
			}
		}
	}
}

func TestSavedCentreIsNotRecomputed(t *testing.T) {
	rows := csv(t, incompleteRows)
	d, _ := mustLearn(t, "y ~ scale(x)", rows, family.Number, nil)
	d.Scalings["scale(x)"] = Scaling{Centre: 4, Scale: 2}
	frame, err := d.Apply(rows, Everything, true)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, "scale(x)", frame.Parts[0].Dense[0].Values, "[-1.5 -1 0 1.5 2]")
}

func TestTransformRefusesNonFiniteValues(t *testing.T) {
	for text, expected := range map[string]string{
		"y ~ scale(log(30 - x))":       "log(30 - x) gives -Inf", // in the incomplete row
		"y ~ I(w * mean(sqrt(x - 2)))": "sqrt(x - 2) gives NaN",  // in a complete row
	} {
		_, _, err := learn(text, csv(t, incompleteRows), family.Number, nil)
		expectRefusal(t, text, err, expected)
	}
}
