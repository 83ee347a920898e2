package family

import (
	"maps"
	"slices"
	"strings"

	"gpusample/internal/formula"
	"gpusample/internal/inputerr"
)

// brmsFamilies that are not registered are refused by name, and not taken for misspellings.
var brmsFamilies = strings.Fields(`acat beta_binomial com_poisson cox cratio custom_family dirichlet
	dirichlet_multinomial discrete_weibull frechet gen_extreme_value geometric hurdle_cumulative
	hurdle_gamma hurdle_lognormal hurdle_negbinomial hurdle_poisson inverse.gaussian logistic_normal mixture negbinomial2
	sratio von_mises xbeta zero_inflated_asym_laplace zero_inflated_beta
	zero_inflated_beta_binomial zero_inflated_binomial zero_inflated_negbinomial zero_one_inflated_beta`)

// foreignFamilies are families of R and glmmTMB, and knownLinks the links of R and brms. Neither is a misspelling,
// so the nearest supported name would be a different model.
var (
	foreignFamilies = strings.Fields("quasi quasibinomial quasipoisson nbinom1 nbinom2 betabinomial genpois compois tweedie ordbeta zigamma")
	knownLinks      = strings.Fields("identity log logm1 log1p inverse sqrt 1/mu^2 tan_half logit probit probit_approx cloglog cauchit softplus squareplus softit")
)

// brmsfamilyParameters are those of brmsfamily(), which ignores the ones that do not apply to its family.
var brmsfamilyParameters = strings.Fields(`family link link_sigma link_shape link_nu link_phi link_kappa link_beta link_zi link_hu link_zoi
	link_coi link_disc link_bs link_ndt link_bias link_xi link_alpha link_quantile threshold refcat`)

// Names lists the families in alphabetical order.
func Names() []string { return slices.Sorted(maps.Keys(definitions)) }

// Parse reads a family as brm() takes it: gaussian, "poisson", bernoulli(probit), Gamma(link = "log"),
// c("gaussian", "log") or brmsfamily("gaussian", link_sigma = "identity").
func Parse(text string) (Choice, error) {
	expressions, err := formula.ParseArguments(text, "family")
	if err != nil {
		return Choice{}, inputerr.Errorf("cannot read the family %q: %w", text, err)
	}
	if len(expressions) != 1 || !slices.Contains([]formula.Kind{formula.Name, formula.Quoted, formula.Call}, expressions[0].Kind) {
		return Choice{}, inputerr.Errorf("cannot read the family %q; write it like gaussian or bernoulli(link = probit)", text)
	}
	call := *expressions[0]
	// R's own Gamma has the inverse link. The name "Gamma" selects brms's gamma, which has the log link.
	isStatsGamma := call.Text == "Gamma" && call.Kind != formula.Quoted
	name, isGeneric := call.Text, call.Calls("brmsfamily") || call.Calls("c")
	if isGeneric {
		if err := bindArguments(&call, brmsfamilyParameters); err != nil {
			return Choice{}, err
		}
		if call.Arg("family") == nil {
			return Choice{}, inputerr.Errorf(`%s() lacks the family's name; write it like %[1]s("gaussian", "log")`, call.Text)
		}
		name = call.Arg("family").Deparse()
	}
	d, isRegistered := definitions[normalizeName(name)]
	if !isRegistered {
		return Choice{}, reportUnknownFamily(name)
	}
	if !isGeneric {
		if err := bindArguments(&call, d.listArguments()); err != nil {
			return Choice{}, err
		}
	}
	choice := Choice{Name: d.name, Kind: d.kind}
	for i, p := range d.parameters {
		link := p.links[0]
		if argument := findArgument(&call, linkArgument(p.Name)); argument != nil {
			link = Link(argument.Deparse())
		} else if i == 0 && isStatsGamma {
			link = Inverse
		}
		if !slices.Contains(p.links, link) {
			return Choice{}, p.reportUnsupportedLink(d.name, link)
		}
		choice.Parameters = append(choice.Parameters, p.with(link))
	}
	err = choice.readCategoryOptions(&call)
	return choice, err
}

// normalizeName resolves brms's synonyms and abbreviations.
func normalizeName(name string) string {
	name = strings.ToLower(name)
	switch prefix, rest, _ := strings.Cut(name, "_"); {
	case name == "normal":
		return "gaussian"
	case prefix == "zi":
		return "zero_inflated_" + rest
	case prefix == "hu":
		return "hurdle_" + rest
	}
	return name
}

// listArguments returns the parameters of the family's function in brms, in their order.
func (d definition) listArguments() (names []string) {
	for _, p := range d.parameters {
		names = append(names, linkArgument(p.Name))
	}
	if d.kind == Ordinal {
		return append(names, "threshold")
	}
	if d.hasReferenceCategory() {
		return append(names, "refcat")
	}
	return names
}

func (d definition) hasReferenceCategory() bool { return d.kind.HasCategoryMeans() }

func bindArguments(call *formula.Expr, optionalParameters []string) error {
	if err := call.BindArguments("[" + strings.Join(optionalParameters, "] [") + "]"); err != nil {
		return inputerr.Errorf("family: %w", err)
	}
	return nil
}

// findArgument returns nil if the argument is absent or NULL.
func findArgument(call *formula.Expr, parameter string) *formula.Expr {
	if argument := call.Arg(parameter); argument != nil && !argument.IsConstant("NULL") {
		return argument
	}
	return nil
}

// readCategoryOptions sets Threshold and ReferenceCategory.
func (c *Choice) readCategoryOptions(call *formula.Expr) error {
	if argument := findArgument(call, "threshold"); argument != nil && c.Kind == Ordinal {
		known := []string{"flexible", "equidistant", "sum_to_zero"}
		if threshold := argument.Deparse(); !slices.Contains(known, threshold) {
			return inputerr.Errorf("family %s does not support threshold = %q%s", c.Name, threshold, suggestName(threshold, known))
		} else if threshold != "flexible" {
			c.Threshold = threshold
		}
	}
	if argument := findArgument(call, "refcat"); argument != nil && definitions[c.Name].hasReferenceCategory() {
		if argument.IsConstant("NA") {
			return inputerr.Errorf("family %s does not support refcat = NA, a predictor for every category; name a reference category, or fit this model with brms", c.Name)
		}
		c.ReferenceCategory = argument.Deparse()
	}
	return nil
}

func (p parameter) reportUnsupportedLink(familyName string, link Link) error {
	var supported []string
	for _, l := range p.links {
		supported = append(supported, string(l))
	}
	advice := suggestName(string(link), supported)
	if slices.Contains(knownLinks, string(link)) {
		advice = listSupported(supported)
	}
	return inputerr.Errorf("family %s does not support %s = %q%s", familyName, linkArgument(p.Name), link, advice)
}

func reportUnknownFamily(name string) error {
	if slices.Contains(brmsFamilies, normalizeName(name)) {
		return inputerr.Errorf("the brms family %s is not supported; fit this model with brms (the families here are %s)", name, strings.Join(Names(), ", "))
	}
	if slices.Contains(foreignFamilies, strings.ToLower(name)) {
		return inputerr.Errorf("the family %s is not supported; the families here are %s", name, strings.Join(Names(), ", "))
	}
	return inputerr.Errorf("there is no family %q%s", name, suggestName(name, Names()))
}

// suggestName ends a message with the nearest known name, or else with all of them.
func suggestName(name string, known []string) string {
	if suggestion := inputerr.Suggest(name, known); suggestion != "" {
		return suggestion
	}
	return listSupported(known)
}

func listSupported(known []string) string {
	return "; only these are supported: " + strings.Join(known, ", ")
}
