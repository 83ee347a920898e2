package initialize

import (
	"gpusample/internal/model"
	"gpusample/internal/transform"
	"gpusample/internal/whiten"
	"gpusample/likelihood"
	"gpusample/nuts"
)

// A Setup is the result of Run, from which Restore builds the same Posterior without a gradient. It depends on the
// model and on the backend's rounding, not on a seed. It holds only exported data, for encoding/gob.
type Setup struct {
	Gradients int // that it took to find
	// Modes describes the components of the density, the one with most mass first. It is nil if there is one.
	Modes []Mode
	// HasOmittedModes reports that more modes hold mass than the density has components.
	HasOmittedModes bool

	Plan       planChoice
	Components []component    // per mode
	Partition  *modePartition // nil with one mode
}

// A component defines the sampler's coordinates around one mode.
type component struct {
	Expansion model.Point
	Skews     []transform.Skew
	Marginals transform.Marginals
	Start     []float64 // the mode, in those coordinates
}

// A Posterior is a model in the sampler's coordinates.
type Posterior struct {
	*Setup
	// Config holds the starts and the coupled coordinates, and after Run the first metric.
	Config nuts.Config

	model               *model.Model
	reparameterizations []*model.Reparameterization // per mode
}

// Restore returns the posterior of an earlier Run on the same model.
func Restore(m *model.Model, setup *Setup) *Posterior {
	return restoreWithPlan(m, setup, setup.Plan.buildPlan(m))
}

func restoreWithPlan(m *model.Model, setup *Setup, plan *whiten.Plan) *Posterior {
	plan.TracksVariances = plan.IsFrozen()
	var maps []*whiten.Map
	for _, c := range setup.Components {
		maps = append(maps, plan.Fit(m.Expand(c.Expansion)))
	}
	return newPosterior(m, setup, maps)
}

func newPosterior(m *model.Model, setup *Setup, maps []*whiten.Map) *Posterior {
	p := &Posterior{Setup: setup, model: m}
	for k, c := range setup.Components {
		p.reparameterizations = append(p.reparameterizations, &model.Reparameterization{Skews: c.Skews, Marginals: c.Marginals, Whitening: maps[k]})
		p.Config.Starts = append(p.Config.Starts, c.Start)
	}
	for i := range m.Start.Hyper {
		p.Config.Coupled = append(p.Config.Coupled, i)
	}
	for _, i := range maps[0].ListGlobalCoordinates() {
		p.Config.Coupled = append(p.Config.Coupled, len(m.Start.Hyper)+i)
	}
	return p
}

// A Density is the posterior for one chain. It is a nuts.Mixture with one component for each mode.
type Density struct {
	*model.Density // the selected component
	components     []*model.Density
}

// Density returns the posterior for the chain that an evaluator serves.
func (p *Posterior) Density(evaluator likelihood.Evaluator) *Density {
	d := &Density{}
	for k, r := range p.reparameterizations {
		component := p.model.NewDensity(r, evaluator)
		if p.Partition != nil {
			component.Potential = modeWeight{p.Partition, k}
		}
		d.components = append(d.components, component)
	}
	d.SelectComponent(0)
	return d
}

// ComponentCount implements nuts.Mixture.
func (d *Density) ComponentCount() int { return len(d.components) }

// SelectComponent implements nuts.Mixture.
func (d *Density) SelectComponent(index int) { d.Density = d.components[index] }
