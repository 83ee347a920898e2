package term

import (
	"cmp"
	"math"
	"strconv"

	"gpusample/internal/design"
	"gpusample/internal/prior"
	"gpusample/internal/transform"
)

// A covariance is the part of a term that the kinds share: an sd for each member, and the members'
// correlations with an LKJ prior. Its weights are the packed lower triangle of the members' precision matrix,
// and then, if there are several members, their marginal precisions.
type covariance struct {
	name    string
	members []Member
}

func (c *covariance) Kind() string      { return c.members[0].Design.Kind }
func (c *covariance) Name() string      { return c.name }
func (c *covariance) Members() []Member { return c.members }
func (c *covariance) WeightCount() int  { return c.GetMarginalWeight(len(c.members)-1) + 1 }

func (c *covariance) GetMarginalWeight(member int) int {
	if len(c.members) == 1 {
		return 0
	}
	return transform.PackedIndex(len(c.members), member)
}

// ColumnName is the name of a member's column, or "" in a term without named columns.
func (m Member) ColumnName() string {
	if m.Design.Columns == nil {
		return ""
	}
	return m.Design.Columns[m.Column]
}

// NameEffect returns the column's name, followed in cs() by the threshold's number.
func (m Member) NameEffect() string {
	if m.Threshold > 0 {
		return m.ColumnName() + "[" + strconv.Itoa(m.Threshold) + "]"
	}
	return m.ColumnName()
}

func (m Member) qualifiedName() string { return design.JoinNames(m.Prefix, "_", m.NameEffect()) }

// listSDs returns the members' sds, with one EffectScale.
func (c *covariance) listSDs(effectScale float64) []Scalar {
	sds := make([]Scalar, len(c.members))
	for i, member := range c.members {
		name := "sd_" + design.JoinNames(c.name, "__", member.qualifiedName())
		sds[i] = Scalar{Name: name, Targets: c.listSDTargets(member, name), Bounds: transform.Positive, Member: i, EffectScale: effectScale}
	}
	return sds
}

func (c *covariance) listSDTargets(member Member, name string) []prior.Target {
	group := "sd_" + c.name
	var targets []prior.Target
	for _, class := range []string{"sd", group} {
		addTarget := func(name string, spansResponses, brmsOnly bool) {
			targets = append(targets, prior.Target{Name: name, Scope: prior.ClassScope, BrmsOnly: brmsOnly, SpansResponses: spansResponses})
		}
		addTarget(class, member.Response != "", false)
		// In brms, a group's prior without dpar covers all the effects that are correlated with the mean's.
		if class == group && member.Parameter != "mu" && c.members[0].Parameter == "mu" {
			addTarget(group+"__"+cmp.Or(member.Response, "mu"), false, true)
		}
		addTarget(class+"__"+member.Parameter, member.Response != "", false)
		if member.Parameter == "mu" && member.Response != "" && member.Response != member.Prefix { // a category's
			addTarget(class+"__"+member.Response, false, false)
		}
		if member.Prefix != "" {
			addTarget(class+"__"+member.Prefix, false, false)
		}
	}
	if member.ColumnName() == "" {
		return append(targets, prior.NewClassTargets(name)...)
	}
	if member.Parameter == "mu" {
		targets = append(targets, prior.Target{Name: group + "__" + member.NameEffect(), Scope: prior.CoefficientScope})
	}
	return append(targets, prior.Target{Name: name, Scope: prior.CoefficientScope})
}

// DescribeVector lists the correlations in the order (0,1), (0,2), (1,2), (0,3), ...
func (c *covariance) DescribeVector() Vector {
	return Vector{Names: c.nameCorrelations(""), Targets: []string{"cor", "cor_" + c.name}, DefaultPrior: prior.New("lkj", 1)}
}

// nameCorrelations appends suffix to each member's name.
func (c *covariance) nameCorrelations(suffix string) (names []string) {
	for j, second := range c.members {
		for _, first := range c.members[:j] {
			names = append(names, "cor_"+c.name+"__"+first.qualifiedName()+suffix+"__"+second.qualifiedName()+suffix)
		}
	}
	return names
}

// A covariancePrior implements Prior, except for the quadratic form. The covariance matrix is C·Cᵀ, where
// row i of C is sd i times row i of the correlations' Cholesky factor.
type covariancePrior struct {
	Binding
	rank        float64 // the number of independent normal vectors that the effects amount to
	correlation *transform.Correlation
	inverse     []float64 // C⁻¹, packed
	product     []float64 // scratch, square
	rowAdjoints []float64 // scratch
}

func newCovariancePrior(binding Binding, rank int) covariancePrior {
	size := len(binding.Scalars)
	return covariancePrior{
		Binding: binding, rank: float64(rank), correlation: transform.NewCorrelation(size),
		inverse: make([]float64, transform.PackedIndex(size, 0)), product: make([]float64, size*size), rowAdjoints: make([]float64, size),
	}
}

// computeBetaShape gives the LKJ prior as a product of betas on the partial correlations of each column.
func (p *covariancePrior) computeBetaShape(column int) float64 {
	return p.VectorPriorArgs[0] + float64(len(p.Scalars)-2-column)/2
}

func (p *covariancePrior) ComputeWeights() float64 {
	p.correlation.Constrain(p.Vector)
	index, factor, logDensity := transform.PackedIndex, p.correlation.Factor, 0.0
	for i, sd := range p.Scalars {
		diagonal := factor[index(i, i)]
		for j := range i {
			logDensity -= 2 * p.computeBetaShape(j) * p.correlation.LogCosh[index(i, j)]
			sum := 0.0
			for k := j; k < i; k++ {
				sum -= factor[index(i, k)] * p.inverse[index(k, j)]
			}
			p.inverse[index(i, j)] = sum / diagonal
		}
		logDensity -= p.rank * math.Log(sd.Value*diagonal)
		p.inverse[index(i, i)] = 1 / (sd.Value * diagonal)
	}
	for i := range p.Scalars {
		for j := range i + 1 {
			sum := 0.0
			for k := i; k < len(p.Scalars); k++ {
				sum += p.inverse[index(k, i)] * p.inverse[index(k, j)]
			}
			p.Weights[index(i, j)] = sum
		}
	}
	marginals := p.Weights[len(p.inverse):]
	for i := range marginals {
		marginals[i] = 1 / (p.Scalars[i].Value * p.Scalars[i].Value)
	}
	return logDensity
}

func (p *covariancePrior) Backpropagate() {
	index, size := transform.PackedIndex, len(p.Scalars)
	for i, adjoint := range p.WeightAdjoints[len(p.inverse):] {
		p.ScalarAdjoints[i] -= 2 * adjoint * p.Weights[len(p.inverse)+i] / p.Scalars[i].Value
	}
	// With Ω = C⁻ᵀC⁻¹ and G the derivative in Ω as a full matrix, that in C is -2·Ω·G·C⁻ᵀ.
	for i := range size {
		for j := range size {
			sum := 0.0
			for k := range j + 1 {
				adjoint := p.WeightAdjoints[index(max(i, k), min(i, k))]
				if i == k {
					adjoint *= 2
				}
				sum += adjoint * p.inverse[index(j, k)]
			}
			p.product[i*size+j] = sum
		}
	}
	for i, sd := range p.Scalars {
		for j := range i + 1 {
			sum := 0.0
			for k := range size {
				sum -= p.Weights[index(max(i, k), min(i, k))] * p.product[k*size+j]
			}
			p.rowAdjoints[j] = sum
		}
		p.rowAdjoints[i] -= p.rank * p.inverse[index(i, i)]
		p.ScalarAdjoints[i] += p.correlation.BackpropagateRow(i, sd.Value, p.rowAdjoints, p.VectorAdjoints)
		for j := range i {
			p.VectorAdjoints[index(i-1, j)] -= 2 * p.computeBetaShape(j) * p.correlation.Partials[index(i, j)]
		}
	}
}

func (p *covariancePrior) WriteVector(values []float64) { p.correlation.WriteCorrelations(values) }
