package summary

import (
	"slices"
	"strings"
	"testing"
)

func TestSelectVariables(t *testing.T) {
	names := []string{"b_x", "b_x:z", "b_x.2", "sd_g__x", "r_g[a,x]", "r_g[a*,x]", "r_g[b,Intercept]"}
	for patterns, expected := range map[string][]int{
		"b_x": {0}, "b_": {0, 1, 2}, "r_g": {4, 5, 6}, "r_g[a,": {4}, "r_g[*,x]": {4, 5}, "r_g[a*,x]": {5}, "r_g[?,*": {4, 6},
		"*x": {0, 3}, "b_x.*": {2}, "sd b_x b_": {3, 0, 1, 2}, "r_g[ab]*": nil, "x": nil, "\xff*": nil,
	} {
		if got, err := SelectVariables(names, strings.Fields(patterns)); !slices.Equal(got, expected) || (err != nil) != (expected == nil) {
			t.Errorf("%s: got %v, %v; expected %v", patterns, got, err, expected)
		}
	}
}
