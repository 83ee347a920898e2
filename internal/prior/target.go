package prior

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gpusample/internal/formula"
)

// buildBrmsTarget returns the target that set_prior's arguments select. As in brms's variable names, the prefix of
// a linear predictor is its dpar, resp and nlpar, in that order.
func buildBrmsTarget(fields map[string]string) (string, error) {
	class, coef, group, dpar, resp := fields["class"], fields["coef"], fields["group"], fields["dpar"], fields["resp"]
	if dpar == "mu" {
		dpar = ""
	}
	prefix := joinNonEmpty("_", dpar, resp, fields["nlpar"])
	var target string
	var inapplicable []string
	switch class {
	case "b", "":
		target, inapplicable = joinNonEmpty("_", "b", prefix, coef), []string{"group"}
	case "Intercept":
		target = joinNonEmpty("_", class, prefix)
		if group != "" { // of thres(gr = )
			target += "[" + group + "," + coef + "]"
		} else if coef != "" {
			target += "[" + coef + "]"
		}
	case "sd":
		if coef != "" && group == "" {
			return "", errors.New("class sd with a coef needs its group too; add one, as in group = g")
		}
		// Without a prefix, brms means the mean's sds alone.
		target = joinNonEmpty("_", class, group) + "__" + cmp.Or(joinNonEmpty("_", prefix, coef), "mu")
	case "sds", "sdgp", "lscale":
		if class == "lscale" && coef == "" {
			return "", errors.New("brms ignores a prior of class lscale without a coef; name the length scale, as in coef = gpx, or remove the prior")
		}
		if class == "sds" { // its coef is the smooth's call
			coef = formula.KeepAlphanumeric(coef)
		}
		if target, inapplicable = joinNonEmpty("_", class, prefix, coef), []string{"group"}; coef == "" {
			target = class + "__" + cmp.Or(prefix, "mu")
		}
	case "cor", "L":
		target, inapplicable = joinNonEmpty("_", "cor", group), []string{"coef", "dpar", "resp", "nlpar"}
	case "sdcar", "rhocar", "car":
		target, inapplicable = joinNonEmpty("_", class, prefix), []string{"coef", "group"}
	case "rescor", "Lrescor":
		target, inapplicable = "rescor", []string{"coef", "group", "dpar", "resp", "nlpar"}
	case "simo":
		target, inapplicable = joinNonEmpty("_", class, prefix, coef), []string{"group"}
	case "meanme", "sdme":
		target, inapplicable = joinNonEmpty("_", class, coef), []string{"group", "dpar", "resp", "nlpar"}
	case "corme", "Lme":
		target, inapplicable = joinNonEmpty("_", "corme", group), []string{"coef", "dpar", "resp", "nlpar"}
	case "cortime", "Lcortime":
		target, inapplicable = joinNonEmpty("_", "cortime", resp), []string{"coef", "group", "dpar", "nlpar"}
	case "delta", "sbhaz":
		target, inapplicable = joinNonEmpty("_", class, resp, group), []string{"coef", "dpar", "nlpar"}
	default: // a family's parameter
		target, inapplicable = joinNonEmpty("_", class, resp), []string{"coef", "group", "dpar", "nlpar"}
	}
	for _, name := range inapplicable {
		if fields[name] != "" {
			return "", fmt.Errorf("%s does not apply to class %s; check both, as in class = sd, group = g", name, cmp.Or(class, "b"))
		}
	}
	return target, nil
}

func joinNonEmpty(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}
