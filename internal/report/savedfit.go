package report

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strconv"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/model"
	"gpusample/internal/savedfit"
	"gpusample/internal/tablewriter"
)

// WriteSavedFit writes one HTML page about the fit, which needs no network and no script.
func WriteSavedFit(ctx context.Context, f *savedfit.Fit, o Options, out io.Writer) error {
	page := &Fit{
		Draws: f.Files.Draws(), Superchains: f.Superchains, Seed: f.Seed, Options: o,
		Formula: f.Model.Formula, Priors: f.Model.Priors, PriorOnly: f.Model.PriorOnly, Problems: f.Problems, Sampler: listSamplerFacts(f),
	}
	var err error
	if page.Structure, err = f.LoadStructure(); err != nil {
		return err
	}
	if page.Summary, err = f.Summary(); err != nil {
		return err
	}
	stats, err := f.Files.Stats()
	if err != nil {
		return err
	}
	for _, draw := range stats {
		page.Divergent = append(page.Divergent, draw.Divergent)
	}
	data, rows, err := f.ReadFittedRows(page.Structure.Design)
	if err != nil {
		return err
	}
	page.Data, page.Rows, page.LikelihoodRows = data, rows, f.SelectLikelihoodRows(rows)
	if page.TopLevelPriors, err = f.ResolvePriors(page.Structure, rows); err != nil {
		return err
	}
	page.Model = listModelFacts(f, page.Structure, data.Name(), page.Rows.Dropped)
	if page.Accuracy, err = estimateAccuracy(ctx, f, page.Structure); err != nil {
		return err
	}
	return Write(ctx, out, page)
}

func describeFamily(s *model.Structure, response *model.Response) string {
	choice := response.Family.Choice()
	text := fmt.Sprintf("%s, with the %s link", choice.Name, choice.Parameters[0].Link)
	for _, p := range s.Predictors[response.First:response.End] {
		if p.Part >= 0 && p.Parameter.Name != "mu" {
			text += fmt.Sprintf("; %s for %s", p.Parameter.Link, p.Parameter.Name)
		}
	}
	if len(response.Categories) > 0 && choice.Kind != family.Ordinal {
		text += ", against " + response.Categories[0]
	}
	return text
}

func listModelFacts(f *savedfit.Fit, s *model.Structure, file string, dropped int) (facts []Fact) {
	for _, response := range s.Responses {
		facts = append(facts, Fact{Name: design.JoinNames("Family", " of ", response.Suffix), Value: describeFamily(s, &response)})
	}
	rows := Sprintf("%d, in %d cells", f.Rows, f.Cells)
	if dropped > 0 {
		rows += Sprintf("; %d more dropped for a missing value", dropped)
	}
	return append(facts, Fact{Name: "Data", Value: filepath.Base(file)}, Fact{Name: "Rows", Value: rows},
		Fact{Name: "Parameters", Value: Sprintf("%d", f.Parameters)})
}

func listSamplerFacts(f *savedfit.Fit) []Fact {
	facts := []Fact{
		{Name: "Draws", Value: Sprintf("%d: %d per chain, after %d of warm-up", f.Chains*f.Draws, f.Draws, f.Warmup)},
		{Name: "Chains", Value: Sprintf("%d on %s, with seed %s", f.Chains, f.Device, strconv.FormatUint(f.Seed, 10))},
		{Name: "Lowest ESS", Value: Sprintf("%.0f bulk, %.0f tail", f.MinESSBulk, f.MinESSTail)},
		{Name: "Highest R-hat", Value: tablewriter.Estimate(f.MaxRhat, f.MaxRhat/10).String()},
	}
	for i, attempt := range f.Attempts {
		fact := Fact{Name: "Divergences", Value: attempt.String()}
		if i < len(f.Attempts)-1 {
			fact = Fact{Name: fmt.Sprintf("Attempt %d", i+1), Value: fact.Value + "; discarded"}
		}
		facts = append(facts, fact)
	}
	gradients := f.Gradients.Setup + f.Gradients.Warmup + f.Gradients.Sampling
	return append(facts, Fact{Name: "Work", Value: Sprintf("%d gradients in %.2f s", gradients, f.Seconds.Total)})
}
