package check

import (
	"slices"
	"strings"

	"gpusample/internal/design"
	"gpusample/internal/model"
)

// A Checkup is a model as it was understood, and how its computations agree.
type Checkup struct {
	Formula     string        `json:"formula"`
	Family      string        `json:"family"`
	Links       []Link        `json:"links"`
	Priors      []PriorUse    `json:"priors"`
	Rows        int           `json:"rows"`
	Cells       int           `json:"cells"`
	Parameters  int           `json:"parameters"`
	Comparisons []Discrepancy `json:"comparisons"`
}

// A Link maps one of the family's parameters to its linear predictor.
type Link struct {
	Parameter string `json:"parameter"`
	Function  string `json:"function"`
}

// A PriorUse is a prior in force, with the parameters that have it.
type PriorUse struct {
	Target     string   `json:"target"` // the name by which to set it for them all
	Prior      string   `json:"prior"`
	Default    bool     `json:"default"`
	Parameters []string `json:"parameters"`
}

// A Discrepancy is the largest difference between two ways to compute the log density and its gradient,
// in the sampler's coordinates, whose units are posterior sds.
type Discrepancy struct {
	Of        string  `json:"of"`
	Largest   float64 `json:"largest"`
	Tolerance float64 `json:"tolerance"`
	Skipped   string  `json:"skipped,omitempty"` // why there was nothing to compare
}

// Agrees reports whether the difference is no more than rounding explains.
func (d Discrepancy) Agrees() bool { return d.Largest <= d.Tolerance }

func newCheckup(m *model.Model) *Checkup {
	c := &Checkup{
		Formula: m.Design.Formula, Rows: m.Rows, Cells: m.Cells.Count, Parameters: m.Parameters(), Comparisons: []Discrepancy{},
	}
	var names []string
	for _, response := range m.Responses {
		choice := response.Family.Choice()
		names = append(names, choice.Name)
		for _, parameter := range choice.Parameters {
			hasFormula := func(p model.Predictor) bool { return p.Parameter.Name == parameter.Name && p.Part >= 0 }
			if slices.ContainsFunc(m.Predictors[response.First:response.End], hasFormula) { // the prior of any other is on its own scale
				c.Links = append(c.Links, Link{design.JoinNames(parameter.Name, "_", response.Suffix), string(parameter.Link)})
			}
		}
	}
	c.Family = strings.Join(names, ", ")
	indexByTarget := map[string]int{}
	for _, p := range m.Priors {
		index, exists := indexByTarget[p.Target]
		if !exists {
			index = len(c.Priors)
			indexByTarget[p.Target], c.Priors = index, append(c.Priors, PriorUse{Target: p.Target, Prior: p.Prior.String(), Default: p.Default})
		}
		c.Priors[index].Parameters = append(c.Priors[index].Parameters, p.Parameter)
	}
	return c
}
