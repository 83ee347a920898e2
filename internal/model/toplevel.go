package model

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gpusample/internal/design"
	"gpusample/internal/prior"
	"gpusample/internal/transform"
	"gpusample/internal/vec"
)

// TopLevelPriors are the priors of the main variables, as functions of the variables. They omit the distribution of
// the Gaussian terms' effects, and the local scales of a shrinkage prior.
type TopLevelPriors struct {
	// Marginals has an element for each parameter with a proper prior, in the order of their variables.
	Marginals []MarginalPrior

	correlations []correlationPrior
	simplexes    []simplexPrior
}

// A MarginalPrior is the prior of one parameter, which is a variable or a function of several.
type MarginalPrior struct {
	Name, Statement string // such as "Intercept" and "student_t(3, 0, 2.5)"
	Variable        int    // for a centred intercept, the reported one

	// The parameter is location + scale × a value of distribution.
	distribution    prior.Prior
	location, scale float64
	isJoint         bool              // its density is counted in correlations or simplexes
	combination     LinearCombination // of variables
	divisors        []int             // variables
}

type correlationPrior struct {
	firstVariable, size int
	shape               float64 // LKJ's eta
}

type simplexPrior struct {
	firstVariable  int
	concentrations []float64
}

// A DrawReader returns the draws of a variable, which the caller does not modify.
type DrawReader func(variable int) []float64

// ResolveTopLevelPriors returns the top-level priors of the model that New would build.
func ResolveTopLevelPriors(d *design.Design, frame *design.Frame, o Options) (*TopLevelPriors, error) {
	m, _, err := layOutParameters(d, frame, o)
	if err != nil {
		return nil, err
	}
	return m.ListTopLevelPriors(), nil
}

// ListTopLevelPriors returns the model's top-level priors.
func (m *Model) ListTopLevelPriors() *TopLevelPriors {
	p := &TopLevelPriors{}
	if m.dirichlet != nil {
		p.addSimplex(m.Names, 0, m.dirichlet)
		return p
	}
	p.addPopulations(m)
	for _, s := range m.Scalars {
		p.addScalar(m.Names[s.Variable], s.Variable, s.Scalar, SelectCoefficient(s.Variable))
	}
	for i, t := range m.Terms {
		own, correlationCount := &m.terms[i], m.terms[i].vectorCount
		if strata := t.Members()[0].Design.Strata; strata != nil { // gr(by = ) has a matrix per stratum
			correlationCount /= len(strata.Names)
		}
		size := int(math.Sqrt(float64(2*correlationCount))) + 1 // a matrix has size·(size - 1)/2 correlations
		for k := 0; k < own.vectorCount; k += correlationCount {
			p.addCorrelation(m.Names, correlationPrior{t.HyperVariables[own.scalarCount+k], size, own.vectorPriorArgs[0]})
		}
	}
	if rescor := m.ResidualCorrelation; rescor != nil {
		p.addCorrelation(m.Names, correlationPrior{rescor.FirstVariable, len(m.Responses), m.rescor.priorArgs[0]})
	}
	for i, process := range m.Processes {
		if args := m.processes[i].priorArgs; args != nil {
			p.addCorrelation(m.Names, correlationPrior{process.FirstVariable, process.TimeCount, args[0]})
		}
	}
	for _, b := range m.baselines {
		p.addSimplex(m.Names, b.firstVariable, b.concentrations)
	}
	for _, s := range m.simplexes {
		if s.alphas != nil {
			p.addSimplex(m.Names, s.FirstVariable, append(slices.Clone(s.alphas), s.betas[len(s.betas)-1]))
		}
	}
	for i := range m.shrinkage {
		p.addShrinkage(m, &m.shrinkage[i])
	}
	slices.SortStableFunc(p.Marginals, func(a, b MarginalPrior) int { return cmp.Compare(a.Variable, b.Variable) })
	return p
}

func (p *TopLevelPriors) addScalar(name string, variable int, s prior.Scalar, combination LinearCombination) {
	if s.Proper() {
		p.Marginals = append(p.Marginals, MarginalPrior{
			Name: name, Statement: s.Assignment.Prior.String(), Variable: variable, distribution: s.Prior, scale: 1, combination: combination,
		})
	}
}

func (p *TopLevelPriors) addPopulations(m *Model) {
	definitions := m.defineCoefficients()
	for _, population := range m.Populations {
		if population == nil {
			continue
		}
		for _, c := range population.Priors {
			weights := map[int]float64{}
			definitions.addWeights(weights, c.LinearCombination, 1)
			var combination LinearCombination
			for _, variable := range slices.Sorted(maps.Keys(weights)) {
				if weights[variable] != 0 {
					combination.add(variable, weights[variable])
				}
			}
			variable := definitions[c.Indices[0]].variable
			name := m.Names[variable]
			if len(combination.Indices) > 1 {
				name = c.Assignment.Parameter
			}
			if name == m.Names[variable] && len(combination.Indices) > 1 || math.Abs(weights[variable]-1) > 1e-12 {
				name = "bQ" + m.Names[variable][1:] // brms's name of a slope under decomp = "QR"
			}
			p.addScalar(name, variable, c.Scalar, combination)
		}
	}
}

// A coefficientDefinition says that a coefficient equals a variable minus a combination of other coefficients.
type coefficientDefinition struct {
	variable int
	offset   LinearCombination
}

// coefficientDefinitions invert Density.Values for the population coefficients, by index. The intercept of an ordinal
// mean has none and counts as 0, since it cancels in every prior.
type coefficientDefinitions map[int]coefficientDefinition

func (m *Model) defineCoefficients() coefficientDefinitions {
	definitions := coefficientDefinitions{}
	for p, population := range m.Populations {
		if population == nil {
			continue
		}
		variables := &m.Predictors[p].Variables
		if variables.Intercept >= 0 {
			definitions[population.First] = coefficientDefinition{variables.Intercept, population.reported.dropFirst()}
		}
		for column, variable := range variables.Columns {
			definitions[m.Coefficients[p].Columns[column]] = coefficientDefinition{variable: variable}
		}
	}
	for _, t := range m.thresholds {
		for k, reported := range t.reported {
			definitions[reported.Indices[0]] = coefficientDefinition{t.Variables[k], reported.dropFirst()}
		}
	}
	return definitions
}

// addWeights adds factor times a combination of coefficients to the weights of the variables.
func (d coefficientDefinitions) addWeights(weights map[int]float64, c LinearCombination, factor float64) {
	for k, index := range c.Indices {
		if definition, exists := d[index]; exists {
			weights[definition.variable] += factor * c.Weights[k]
			d.addWeights(weights, definition.offset, -factor*c.Weights[k])
		}
	}
}

// addCorrelation uses that each correlation of an LKJ matrix is a symmetric beta on (-1, 1) (Lewandowski et al. 2009).
func (p *TopLevelPriors) addCorrelation(names []string, c correlationPrior) {
	p.correlations = append(p.correlations, c)
	shape := c.shape - 1 + float64(c.size)/2
	for k := range transform.PackedIndex(c.size-1, 0) {
		variable := c.firstVariable + k
		p.Marginals = append(p.Marginals, MarginalPrior{
			Name: names[variable], Statement: prior.New("lkj", c.shape).String(), Variable: variable,
			distribution: prior.New("beta", shape, shape), location: -1, scale: 2, isJoint: true, combination: SelectCoefficient(variable),
		})
	}
}

func (p *TopLevelPriors) addSimplex(names []string, firstVariable int, concentrations []float64) {
	p.simplexes = append(p.simplexes, simplexPrior{firstVariable, concentrations})
	statement, total := prior.New("dirichlet", concentrations...).String(), vec.Sum(concentrations)
	for k, concentration := range concentrations {
		p.Marginals = append(p.Marginals, MarginalPrior{
			Name: names[firstVariable+k], Statement: statement, Variable: firstVariable + k,
			distribution: prior.New("beta", concentration, total-concentration), scale: 1, isJoint: true, combination: SelectCoefficient(firstVariable + k),
		})
	}
}

func (p *TopLevelPriors) addShrinkage(m *Model, s *shrinkageParameters) {
	for k, distribution := range s.ListGlobalPriors() {
		variable := s.FirstGlobal + k
		marginal := MarginalPrior{
			Name: m.Names[variable], Statement: distribution.String(), Variable: variable, distribution: distribution, scale: 1, combination: SelectCoefficient(variable),
		}
		if s.Name == prior.Horseshoe && k == 0 { // sigma scales the global scale
			if marginal.scale = math.Exp(s.fixedLogUnit); s.sigma >= 0 {
				marginal.divisors = []int{m.allScalars[s.sigma].Variable}
				marginal.Name += " / " + m.Names[marginal.divisors[0]]
			}
		}
		p.Marginals = append(p.Marginals, marginal)
	}
}

// ComputeDraws returns the draws of the parameter.
func (p *MarginalPrior) ComputeDraws(read DrawReader) (draws []float64) {
	for k, variable := range p.combination.Indices {
		values := read(variable)
		if k == 0 {
			draws = make([]float64, len(values))
		}
		vec.Axpy(p.combination.Weights[k], values, draws)
	}
	for _, variable := range p.divisors {
		vec.Div(draws, draws, read(variable))
	}
	return draws
}

// ComputeQuantile returns a quantile of the prior.
func (p *MarginalPrior) ComputeQuantile(probability float64) float64 {
	return p.location + p.scale*p.distribution.Quantile(probability)
}

// ComputeLogDensities returns the log prior density at each value, up to a constant.
func (p *MarginalPrior) ComputeLogDensities(values []float64) []float64 {
	density, logDensities := p.distribution.Density(), make([]float64, len(values))
	for i, x := range values {
		logDensities[i], _ = density((x - p.location) / p.scale)
	}
	return logDensities
}

// ComputeLogDensities returns the joint log density of the priors in each of drawCount draws, up to a constant.
// That of a correlation matrix is with respect to its correlations, so lkj(1) is flat.
func (p *TopLevelPriors) ComputeLogDensities(read DrawReader, drawCount int) []float64 {
	sums := make([]float64, drawCount)
	for i := range p.Marginals {
		if marginal := &p.Marginals[i]; !marginal.isJoint {
			draws := marginal.ComputeDraws(read)
			for draw, x := range draws { // rounding in the combination may have crossed a bound
				draws[draw] = marginal.scale * marginal.distribution.ClampToSupport(x/marginal.scale)
			}
			vec.Add(sums, sums, marginal.ComputeLogDensities(draws))
		}
	}
	for _, s := range p.simplexes {
		for k, concentration := range s.concentrations {
			for draw, x := range read(s.firstVariable + k) {
				sums[draw] += (concentration - 1) * math.Log(max(x, math.SmallestNonzeroFloat64))
			}
		}
	}
	for _, c := range p.correlations {
		if c.shape != 1 {
			c.addLogDensities(sums, read)
		}
	}
	return sums
}

// addLogDensities adds (eta - 1) times the log determinant.
func (c *correlationPrior) addLogDensities(sums []float64, read DrawReader) {
	draws := make([][]float64, transform.PackedIndex(c.size-1, 0))
	for k := range draws {
		draws[k] = read(c.firstVariable + k)
	}
	matrix, values := transform.NewCorrelation(c.size), make([]float64, len(draws))
	for draw := range sums {
		for k := range values {
			values[k] = draws[k][draw]
		}
		matrix.UnconstrainCorrelations(values)
		for i := range c.size {
			sums[draw] += 2 * (c.shape - 1) * math.Log(matrix.Factor[transform.PackedIndex(i, i)])
		}
	}
}
