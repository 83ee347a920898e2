package formula

import (
	"fmt"
	"strings"
	"testing"
)

// describeResponses prints each response with its family, its fixed parameters and the parameters that have a formula.
func describeResponses(m *Model) string {
	var texts []string
	for r, response := range m.Responses {
		text := response.Value.String() + "{" + response.Family + "}"
		for _, part := range m.ListParts(r)[1:] {
			text += " " + part.Parameter
		}
		if response.FixedParameters != nil {
			text += fmt.Sprint(" ", response.FixedParameters)
		}
		texts = append(texts, text)
	}
	if m.Rescor != nil {
		texts = append(texts, fmt.Sprint("rescor ", m.Rescor.Value))
	}
	return strings.Join(texts, "; ")
}

func TestCallsAssignFormulasAndFamilies(t *testing.T) {
	for text, expected := range map[string]string{
		"mvbind(a, log(b)) | weights(w) ~ x; sigma + nu ~ x":                  "a{} sigma nu; log(b){} sigma nu",
		"bf(mvbind(a, b) ~ x, sigma ~ x) + set_rescor(F)":                     "a{} sigma; b{} sigma; rescor 0",
		"bf(a ~ x) + poisson() + bf(b ~ x, family = student, nu = 2 * 2)":     "a{poisson()}; b{student} map[nu:4]",
		"bf(a ~ x, family = student) + bf(b ~ x) + poisson":                   "a{poisson}; b{poisson}",
		"bf(a ~ x) + (bf(b ~ x) + poisson())":                                 "a{}; b{poisson()}",
		"bf(a ~ x) + lf(sigma ~ x) + bf(b_1 ~ x) + lf(nu ~ x, resp = 'b1')":   "a{} sigma; b_1{} nu",
		"mvbf(a ~ x, bf(b ~ x, sigma ~ 1), rescor = TRUE)":                    "a{}; b{} sigma; rescor 1",
		"bf(bf(a ~ x), flist = list(sigma ~ x), family = NULL, loop = FALSE)": "a{} sigma",
		"mvbind(a) ~ x": "a{}",
	} {
		m, err := Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		reparsed, err := Parse(m.String())
		if err != nil || describeResponses(m) != expected || describeResponses(reparsed) != expected {
			t.Errorf("%s, printed as %s (%v):\n     got %s\nexpected %s", text, m, err, describeResponses(m), expected)
		}
	}
}

func TestInvalidCallsAreRefused(t *testing.T) {
	for text, expected := range map[string]string{
		"bf(a ~ x) + bf(b ~ x) + lf(sigma ~ x)":         "follows several responses",
		"bf(a ~ x) + lf(sigma ~ x, resp = 'c')":         "none of the responses",
		"bf(a_1 ~ x) + bf(a.1 ~ x)":                     "both be named a1",
		"bf(a ~ x) + set_rescor(FALSE)":                 "rescor is for several responses",
		"mvbind() ~ x":                                  "names no response",
		"bf(a ~ x, nu ~ x, nu = 4)":                     "more than one value or formula",
		"bf(a ~ x, center = 1)":                         "TRUE or FALSE",
		"bf(a ~ x, decomp = 'LU')":                      `"QR" or "none"`,
		"a | cens(c) + resp_cens(d) ~ x":                "cens() twice",
		"mvbind(" + join("y%d", ",", 51) + ") ~ x":      "limit of 50 responses",
		"bf(a ~ (1 | p | g)) + bf(b ~ (1 | p | h))":     "another grouping factor",
		"bf(mvbind(a, b) ~ x) + set_rescor(rescor = 2)": "TRUE or FALSE",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: got %v, expected an error with %s", text, err, expected)
		}
	}
}
