package serial

import (
	"math"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"gpusample/internal/vec"
)

// A correlation is the matrix R of a process. It works on one series at a time, with C = R + diag(noise) = L·Lᵀ.
type correlation interface {
	// setParameters also clears the adjoints.
	setParameters(parameters []float64)
	// factorize selects a series, and returns log det C. noise may be nil.
	factorize(times, noise []float64) float64
	// whiten applies L⁻¹ in place, and color L.
	whiten(x []float64)
	color(x []float64)
	// backpropagate differentiates squareAdjoint·zᵀC⁻¹z + logDetAdjoint·log det C, given z and whitened = L⁻¹z. It sets
	// the adjoints of z and of the noise, and adds to those of the parameters.
	backpropagate(z, whitened []float64, squareAdjoint, logDetAdjoint float64, zAdjoints, noiseAdjoints []float64)
	writeGradient(grad []float64)
}

func newCorrelation(p Process) correlation {
	if p.Kind == Unstructured {
		return newUnstructured(p.TimeCount)
	}
	return &semiseparable{Process: p}
}

// A multivariate gives each series the scale matrix diag(sigma)·R·diag(sigma) + diag(se²).
type multivariate struct {
	*responseState
	correlation correlation
	// Per cell. z is the residual, and noise the variance of se(), in units of sigma.
	z, whitened, noise, zAdjoints, noiseAdjoints []float64
}

// The indices of the family's parameters.
const (
	muIndex = iota
	sigmaIndex
	nuIndex
)

func newMultivariate(s *responseState) *multivariate {
	columns := allocateColumns(5, len(s.residuals))
	m := &multivariate{s, newCorrelation(s.Process), columns[0], columns[1], columns[2], columns[3], columns[4]}
	s.decorrelate = m.decorrelateColumn
	return m
}

func (m *multivariate) getSigma(cell int) float64 { return getValue(m.values[sigmaIndex], cell) }

// isOmitted reports whether a cell has weight 0. Only cross-validation gives a multivariate distribution weights.
func (m *multivariate) isOmitted(cell int) bool {
	return m.Rows.Weights != nil && m.Rows.Weights[cell] == 0
}

// getSE gives an omitted cell so much noise that it is marginalised, and leaves the lags between the others unchanged.
func (m *multivariate) getSE(cell int) float64 {
	const omittedSE = 1e30
	switch {
	case m.isOmitted(cell):
		return omittedSE
	case m.Rows.SE == nil:
		return 0
	}
	return m.Rows.SE[cell]
}

// countDimensions counts the cells in [start, end) that are not omitted.
func (m *multivariate) countDimensions(start, end int) (count float64) {
	for cell := start; cell < end; cell++ {
		if !m.isOmitted(cell) {
			count++
		}
	}
	return count
}

// getNu returns the degrees of freedom, which are infinite for a normal.
func (m *multivariate) getNu() float64 {
	if len(m.values) <= nuIndex {
		return math.Inf(1)
	}
	return m.values[nuIndex][0]
}

// factorize selects the series of the cells in [start, end), and returns log det C.
func (m *multivariate) factorize(start, end int) float64 {
	if m.Rows.SE == nil && m.Rows.Weights == nil {
		return m.correlation.factorize(m.model.Times[start:end], nil)
	}
	for cell := start; cell < end; cell++ {
		ratio := m.getSE(cell) / m.getSigma(cell)
		m.noise[cell] = ratio * ratio
	}
	return m.correlation.factorize(m.model.Times[start:end], m.noise[start:end])
}

// whiten sets z and whitened from a column of residuals in the selected series, and returns zᵀC⁻¹z.
func (m *multivariate) whiten(residuals []float64, start, end int) float64 {
	for cell := start; cell < end; cell++ {
		m.z[cell] = residuals[cell] / m.getSigma(cell)
	}
	whitened := m.whitened[start:end]
	copy(whitened, m.z[start:])
	m.correlation.whiten(whitened)
	return vec.Dot(whitened, whitened)
}

func (m *multivariate) backpropagate(start, end int, squareAdjoint, logDetAdjoint float64) {
	m.correlation.backpropagate(m.z[start:end], m.whitened[start:end], squareAdjoint, logDetAdjoint, m.zAdjoints[start:end], m.noiseAdjoints[start:end])
}

// evaluate returns the log-likelihood up to a constant, and sets the adjoints and the process's grad.
func (m *multivariate) evaluate(grad []float64) (logLikelihood float64) {
	nu := m.getNu()
	for start, end := range m.model.iterateSeries() {
		logLikelihood -= m.factorize(start, end) / 2
		square, squareAdjoint := m.whiten(m.residuals, start, end), -0.5
		if len(m.values) > nuIndex {
			var logKernel float64
			logKernel, squareAdjoint, m.adjoints[nuIndex][start] = evaluateStudentKernel(square, nu, m.countDimensions(start, end))
			logLikelihood += logKernel
		} else {
			logLikelihood -= square / 2
		}
		m.backpropagate(start, end, squareAdjoint, -0.5)
	}
	m.correlation.writeGradient(grad)
	for cell, adjoint := range m.zAdjoints {
		inverse := 1 / m.getSigma(cell)
		m.adjoints[muIndex][cell] = -adjoint * inverse
		m.adjoints[sigmaIndex][cell] = -(1 + adjoint*m.z[cell] + 2*m.noiseAdjoints[cell]*m.noise[cell]) * inverse
	}
	sigmas := m.values[sigmaIndex]
	logSigmas := m.whitened[:len(sigmas)]
	vec.Log(logSigmas, sigmas)
	return logLikelihood - vec.Sum(logSigmas)*float64(len(m.z)/len(sigmas))
}

// evaluateStudentKernel returns the terms of a multivariate Student t's log density in nu and in the squared Mahalanobis
// distance, and their derivatives.
func evaluateStudentKernel(square, nu, dimension float64) (value, squareDerivative, nuDerivative float64) {
	half := (nu + dimension) / 2
	upper, _ := math.Lgamma(half)
	lower, _ := math.Lgamma(nu / 2)
	logRatio := math.Log1p(square / nu)
	squareDerivative = -half / (nu + square)
	nuDerivative = (mathext.Digamma(half)-mathext.Digamma(nu/2)-dimension/nu-logRatio)/2 - squareDerivative*square/nu
	return upper - lower - dimension/2*math.Log(nu) - half*logRatio, squareDerivative, nuDerivative
}

func (m *multivariate) decorrelateColumn(column []float64) {
	for start, end := range m.model.iterateSeries() {
		m.factorize(start, end)
		m.whiten(column, start, end)
		for cell := start; cell < end; cell++ {
			column[cell] = m.whitened[cell] * m.getSigma(cell) * math.Sqrt(1+m.noise[cell])
		}
	}
}

// addLeaveOneOutDensities adds each cell's log density given the rest of its series (Bürkner, Gabry and Vehtari 2021).
// That needs C⁻¹z and the diagonal of C⁻¹, which are the derivatives of zᵀC⁻¹z/2 in z and of log det C in the noise.
func (m *multivariate) addLeaveOneOutDensities(logP []float64) {
	nu := m.getNu()
	for start, end := range m.model.iterateSeries() {
		m.factorize(start, end)
		square := m.whiten(m.residuals, start, end)
		m.backpropagate(start, end, 0.5, 0)
		copy(m.adjoints[muIndex][start:end], m.zAdjoints[start:])
		m.backpropagate(start, end, 0, 1)
		degrees := nu + m.countDimensions(start, end) - 1
		for cell := start; cell < end; cell++ {
			if m.isOmitted(cell) {
				continue
			}
			precision, sigma := m.noiseAdjoints[cell], m.getSigma(cell)
			residual := m.adjoints[muIndex][cell] / precision
			if math.IsInf(nu, 1) {
				logP[cell] += distuv.Normal{Sigma: sigma / math.Sqrt(precision)}.LogProb(sigma * residual)
				continue
			}
			variance := (nu + square - precision*residual*residual) / (degrees * precision)
			logP[cell] += distuv.StudentsT{Sigma: sigma * math.Sqrt(variance), Nu: degrees}.LogProb(sigma * residual)
		}
	}
}

// simulateResiduals returns a draw for every cell, until the next call on m.
func (m *multivariate) simulateResiduals(response int, simulator Simulator) []float64 {
	for start, end := range m.model.iterateSeries() {
		m.factorize(start, end)
		simulator.DrawInnovations(response, start, m.getNu(), m.z[start:end])
		m.correlation.color(m.z[start:end])
	}
	for cell := range m.z {
		m.z[cell] *= m.getSigma(cell)
	}
	return m.z
}
