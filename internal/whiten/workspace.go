package whiten

import (
	"math"

	"gpusample/internal/vec"
)

// A Workspace applies a Map for one chain.
//
// The map has two stages, since a mean may depend on another predictor's finished coefficients: the
// caller runs Forward for the early stage, turns those latent values into coefficients in place, and
// runs the late stage. Backward goes the other way.
type Workspace struct {
	*Map
	// Inputs starts with the blocks' weights, which the caller sets. Backward adds the derivatives in them to
	// InputAdjoints, which the caller clears.
	Inputs, InputAdjoints []float64
	states                []state
	scratch               []float64
	uncorrelatedScales    []float64 // the scales without the Residual's factors
}

type state struct {
	system []float64
	v      []float64 // the variables
	e      []float64 // the auxiliary residual
	frozen *frozenState
	square float64 // and its eᵀ·A·e
}

// NewWorkspace allocates all that the map needs.
func (m *Map) NewWorkspace() *Workspace {
	w := &Workspace{Map: m, Inputs: make([]float64, m.inputs), InputAdjoints: make([]float64, m.inputs)}
	w.uncorrelatedScales = make([]float64, m.inputs-m.scales)
	copy(w.Inputs[m.scales-len(m.residualWeights):], m.residualWeights)
	longest := 0
	for _, c := range m.components {
		s := state{system: c.fixed, v: make([]float64, len(c.indices)), e: make([]float64, len(c.indices)-c.owned)}
		if c.frozen != nil {
			s.frozen = &frozenState{c.frozen.NewState(), c.frozen.newScalingState(m.inputs)}
		}
		if !c.isConstant() {
			s.system = make([]float64, len(c.fixed))
			longest = max(longest, len(c.fixed))
		}
		w.states = append(w.states, s)
	}
	w.scratch = make([]float64, longest)
	return w
}

// GetBlockWeights returns a block's parts of Inputs and InputAdjoints.
func (w *Workspace) GetBlockWeights(block int) (weights, adjoints []float64) {
	first, end := w.firstWeights[block], w.firstWeights[block+1]
	return w.Inputs[first:end], w.InputAdjoints[first:end]
}

// IsLate reports whether a predictor belongs to the late stage.
func (m *Map) IsLate(predictor int) bool {
	return m.dispersion.isLate(predictor)
}

// Forward writes a stage's latent values to x, and returns the log Jacobian plus the auxiliaries' log density.
func (w *Workspace) Forward(late bool, z, x []float64) float64 {
	if late && w.dispersion != nil {
		w.computeScales(x)
	}
	logDensity := 0.0
	for k, c := range w.components {
		if c.late != late {
			continue
		}
		s := &w.states[k]
		logDensity += w.factor(c, s, x)
		if c.frozen != nil {
			copy(s.v, z[c.first:])
			c.frozen.Apply(s.frozen.FrozenState, s.system, s.frozen.scales, s.v)
		} else {
			vec.Add(s.v, z[c.first:][:len(s.v)], s.system[c.pattern.Vector():])
			c.pattern.SolveTransposed(s.system, s.v)
		}
		for _, r := range c.runs {
			move(x[r.index:], s.v[r.variable:], r.length)
		}
		for _, centre := range c.centres {
			x[c.indices[centre.variable]] += centre.value
		}
		if c.auxiliary == nil {
			continue
		}
		s.square = c.auxiliary.computeResidual(s.v, s.e)
		for i, index := range c.indices[c.owned:] {
			x[index] += s.v[c.owned+i] - s.e[i]
		}
		scale := w.getAuxiliaryScale(c)
		logDensity += c.auxiliary.logDet + (float64(len(s.e))*math.Log(scale)-scale*s.square)/2
	}
	return logDensity
}

// factor brings a component's system up to date, and returns the log determinant of its map.
func (w *Workspace) factor(c *component, s *state, coef []float64) float64 {
	if c.isConstant() {
		return c.logDet
	}
	copy(s.system, c.fixed)
	for i := range c.terms {
		c.terms[i].addTo(s.system, w.Inputs[c.terms[i].input])
	}
	for _, e := range c.couplings {
		s.system[c.pattern.Vector()+e.i] -= e.value * w.Inputs[e.input] * coef[e.j]
	}
	if c.frozen != nil {
		for k, input := range c.frozen.tangentInputs {
			s.frozen.Weights[k], _ = input.computeWeight(w.Inputs)
		}
		c.frozen.addScaledInformation(s.frozen.scalingState, w.Inputs, s.system)
	}
	c.pattern.Factor(s.system)
	return sumLogs(s.system[:len(s.v)], w.scratch[:len(s.v)])
}

func (w *Workspace) getAuxiliaryScale(c *component) float64 {
	if c.auxiliary.input < 0 {
		return 1
	}
	return w.Inputs[c.auxiliary.input]
}

// Backward takes the gradient in a stage's latent values, and writes that in its part of z, with what
// Forward returned included. The late stage adds to the gradient of the dispersion's coefficients.
func (w *Workspace) Backward(late bool, coef, grad, gradZ []float64) {
	for k, c := range w.components {
		if c.late != late {
			continue
		}
		s := &w.states[k]
		adjoint := gradZ[c.first:][:len(s.v)]
		for _, r := range c.runs {
			move(adjoint[r.variable:], grad[r.index:], r.length)
		}
		for i, index := range c.indices[c.owned:] {
			adjoint[c.owned+i] = grad[index]
		}
		if r := c.auxiliary; r != nil {
			shift, scale := w.scratch[:len(s.e)], w.getAuxiliaryScale(c)
			copy(shift, adjoint[c.owned:])
			r.pattern.Solve(r.factor, shift)
			r.pattern.SolveTransposed(r.factor, shift)
			for i := range r.rows {
				r.rows[i].addTo(adjoint, -shift[i]-scale*s.e[i])
			}
			if r.input >= 0 {
				w.InputAdjoints[r.input] += (float64(len(s.e))/scale - s.square) / 2
			}
		}
		if c.frozen != nil {
			c.frozen.Backpropagate(s.frozen.FrozenState, s.system, s.frozen.scales, adjoint, s.frozen.scaleAdjoints)
		} else {
			c.pattern.Solve(s.system, adjoint)
		}
		if c.isConstant() {
			continue
		}
		systemAdjoint := w.scratch[:len(s.system)]
		c.pattern.Differentiate(s.system, s.v, adjoint, systemAdjoint)
		for i := range c.terms {
			w.InputAdjoints[c.terms[i].input] += c.terms[i].dot(systemAdjoint)
		}
		for _, e := range c.couplings {
			linearAdjoint := e.value * systemAdjoint[c.pattern.Vector()+e.i]
			w.InputAdjoints[e.input] -= linearAdjoint * coef[e.j]
			grad[e.j] -= linearAdjoint * w.Inputs[e.input]
		}
		if c.frozen != nil {
			for k, input := range c.frozen.tangentInputs {
				_, derivative := input.computeWeight(w.Inputs)
				w.InputAdjoints[input.index] += derivative * s.frozen.WeightAdjoints[k]
			}
			c.frozen.backpropagateScales(s.frozen.scalingState, w.Inputs, systemAdjoint, w.InputAdjoints)
		}
	}
	if late && w.dispersion != nil {
		w.backpropagateScales(coef, grad)
	}
}

// Invert writes the z that gives these latent values and coefficients with no auxiliary residual.
func (w *Workspace) Invert(latent, coef, z []float64) {
	if w.dispersion != nil {
		w.computeScales(coef)
	}
	shifts := make([]float64, len(latent))
	for k := len(w.components) - 1; k >= 0; k-- { // group components first
		c, s := w.components[k], &w.states[k]
		v := z[c.first:][:len(s.v)]
		clear(v)
		for i, index := range c.indices[:c.owned] {
			v[i] = latent[index] - shifts[index]
		}
		for _, centre := range c.centres {
			v[centre.variable] -= centre.value
		}
		if c.auxiliary != nil {
			c.auxiliary.computeResidual(v, s.e)
			for i, index := range c.indices[c.owned:] {
				v[c.owned+i] = -s.e[i]
				shifts[index] -= s.e[i]
			}
		}
		w.factor(c, s, coef)
		linear := make([]float64, len(v))
		if c.frozen != nil {
			linear = c.frozen.ComputeLinearTerms(s.frozen.FrozenState, s.frozen.scales, v)
			c.pattern.Solve(s.system, linear)
		}
		c.pattern.MultiplyTransposed(s.system, v)
		vec.Axpy(-1, linear, v)
		vec.Axpy(-1, s.system[c.pattern.Vector():], v)
	}
}
