package gpusample_test

import (
	"context"
	"errors"
	"html"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	"gpusample"
)

func reportOn(t *testing.T, spec gpusample.Spec, data gpusample.Columns) (*gpusample.Fit, string) {
	t.Helper()
	fit := mustFit(t, spec, data)
	var page strings.Builder
	if err := fit.Report(t.Context(), &page); err != nil {
		t.Fatal(err)
	}
	return fit, page.String()
}

// reportData has responses of known distributions. Its rows are sorted by x, and so nearly by each response.
func reportData(rows int) gpusample.Columns {
	rng := rand.New(rand.NewPCG(1, 2))
	data := gpusample.Columns{}
	for i := range rows {
		x := 4*float64(i)/float64(rows) - 2
		latent := x + distuv.Logistic{S: 1}.Quantile(rng.Float64())
		for name, value := range map[string]float64{
			"x": x, "pair": float64(i / 2), "normal": x + rng.NormFloat64(), "positive": math.Exp(x + rng.NormFloat64()),
			"count":   distuv.Poisson{Lambda: math.Exp(x), Src: rng}.Rand(),
			"clumped": distuv.Poisson{Lambda: math.Exp(x) * rng.ExpFloat64(), Src: rng}.Rand(),
			"binary":  min(max(math.Ceil(latent), 0), 1), "rating": 2 + min(max(math.Ceil(latent), -1), 1),
			"bent":  distuv.Bernoulli{P: 1 / (1 + math.Exp(1-x-x*x)), Src: rng}.Rand(),
			"ofTen": distuv.Binomial{N: 10, P: 1 / (1 + math.Exp(-x)), Src: rng}.Rand(),
		} {
			column, _ := data[name].([]float64)
			data[name] = append(column, value)
		}
	}
	return data
}

func TestReportChecksTheModel(t *testing.T) {
	small, flagged := reportData(600), regexp.MustCompile(`class="flagged"><td>([^<]*)`)
	for _, c := range []struct {
		formula, family, shows string
		flags                  string // a statistic that must be marked; if empty, none may be
	}{
		{"normal ~ x", "gaussian", "Densities", ""},
		{"normal ~ (1 | pair)", "gaussian", "Lowest: ", ""},
		{"positive ~ x", "lognormal", "positive (log scale)", ""},
		{"positive ~ x", "gaussian", "Densities", "Skewness"},
		{"count ~ x", "poisson", "Rootogram", ""},
		{"clumped ~ x", "poisson", "Rootogram", "Dispersion (mean Pearson χ²)"},
		{"clumped ~ x", "negbinomial", "Rootogram", ""},
		{"binary ~ x", "bernoulli", "Calibration", ""},
		{"binary ~ 1", "bernoulli", "Calibration", ""},
		{"bent ~ x", "bernoulli", "Calibration", "Root mean square of the binned residuals"},
		{"ofTen | trials(10) ~ x", "binomial", "Calibration", ""},
		{"rating ~ x", "cumulative", "Category shares", ""},
		{"cbind(count, clumped) ~ 1", "multinomial", "Category shares", "Dispersion (mean Pearson χ²)"},
	} {
		t.Run(c.family+" "+c.formula, func(t *testing.T) {
			_, page := reportOn(t, gpusample.Spec{Formula: c.formula, Family: c.family, Draws: 60}, small)
			var marked []string
			for _, match := range flagged.FindAllStringSubmatch(page, -1) {
				marked = append(marked, match[1])
			}
			if c.flags == "" && marked != nil || c.flags != "" && !slices.Contains(marked, c.flags) {
				t.Errorf("the page marks %q, want %q", marked, c.flags)
			}
			if !strings.Contains(page, c.shows) || !strings.Contains(page, "all 600 rows") || strings.Contains(page, "NaN") {
				t.Errorf("the page must show %q for all rows, and no NaN", c.shows)
			}
		})
	}
}

func TestReportSections(t *testing.T) {
	data := reportData(120)
	for _, c := range []struct {
		spec     gpusample.Spec
		expected []string
	}{
		{gpusample.Spec{Formula: "normal ~ x + (1 | rating)", Priors: []string{"b ~ normal(0, 0.05)"}},
			[]string{"Effect of x", "<td>elpd_loo</td>", "<td>Bayesian R²</td>", "normal(0, 0.05); prior-data conflict", "sensitive to the priors</a>", "There is no check by group"}},
		{gpusample.Spec{Formula: "normal ~ 1", Priors: []string{"Intercept ~ flat", "sigma ~ flat"}}, []string{"There is no plot", "Every prior is flat"}},
		{gpusample.Spec{Formula: "normal ~ x", Priors: []string{"b ~ normal(0, 1)"}, PriorOnly: true}, []string{"Effect of x", "has no rows to leave out", "no posterior to compare"}},
		{gpusample.Spec{Formula: "positive ~ x", Family: "cox"}, []string{"A cox model predicts no times", "<td>elpd_loo</td>", "R² is left out"}},
	} {
		c.spec.Draws, c.spec.Seed = 200, 1
		_, page := reportOn(t, c.spec, data)
		for _, text := range c.expected {
			if !strings.Contains(page, text) {
				t.Errorf("the page of %s lacks %q", c.spec.Formula, text)
			}
		}
	}
}

func TestReportSamplesManyRows(t *testing.T) {
	fit, page := reportOn(t, gpusample.Spec{Formula: "normal ~ x", Draws: 50}, reportData(30_000))
	if !strings.Contains(page, "a random sample of 20,000 of the 30,000 rows") || strings.Contains(page, `class="flagged"`) {
		t.Error("the check must say that it took a sample, and find the right model right")
	}
	var again strings.Builder
	if err := fit.Report(t.Context(), &again); err != nil || again.String() != page {
		t.Errorf("a second report differs; error %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := fit.Report(ctx, io.Discard); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled report returns %v", err)
	}
}

func TestReportInBrowser(t *testing.T) {
	browser, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("chromium is not on PATH")
	}
	labels := []string{`<script>document.write(1)</script>`, `</text></svg><img/src=x>`, `"><iframe>&amp;{{.}}`, `</title><!--`}
	const column = "</code><u>x"
	data, rows := reportData(120), 120
	hostile, days := make([]string, rows), make([]time.Time, rows)
	for i := range rows {
		hostile[i], days[i] = labels[i%len(labels)], time.Date(2030, 1, 1+i/20*30, 0, 0, 0, 0, time.UTC)
	}
	data[column], data["label"], data["day"] = hostile, slices.Sorted(slices.Values(hostile)), days
	fit, _ := reportOn(t, gpusample.Spec{
		Formula: "label ~ (1 | `" + column + "`) + rw(day, by = `" + column + "`)", Family: "categorical",
		Priors: []string{"sd ~ normal(0, 0.1)"}, Warmup: 20, Draws: 10,
	}, data)
	path := filepath.Join(t.TempDir(), "report.html")
	if err := fit.SaveReport(t.Context(), path, false); err != nil {
		t.Fatal(err)
	}

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom", path,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	dom, err := exec.CommandContext(t.Context(), browser, args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	bare := regexp.MustCompile(`="[^"]*"`).ReplaceAllString(string(dom), "")
	own := strings.Fields("html head meta title style body h1 h2 h3 code div strong ul li nav a section dl dt dd br p table thead tbody tr th td figure figcaption svg path text span")
	for _, element := range regexp.MustCompile(`<([a-z0-9]+)`).FindAllStringSubmatch(bare, -1) {
		if !slices.Contains(own, element[1]) {
			t.Errorf("a label made the element <%s>", element[1])
		}
	}
	text := html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(bare, "\n"))
	for _, want := range append(labels, column, "Do not trust this fit.", fit.Problems[0], "Mar 2030", "The worst variables") {
		if !strings.Contains(text, want) {
			t.Errorf("the browser does not show %q", want)
		}
	}
}
