package family

import (
	"math"
	"math/rand/v2"
	"slices"

	"gpusample/internal/autodiff"
	"gpusample/internal/vec"
)

// A Product is a summand of one linear predictor that multiplies others.
type Product struct {
	Target  int
	Factors []int
	// LogFactors are further predictors, which are the logs of their factors.
	LogFactors []int
}

// A LatentResponse says that a response is the value of a predictor, on the scale of the linear predictor Mean. The
// density depends on the difference of the two alone, and so is evaluated at a response of 0 on that scale.
type LatentResponse struct{ Mean, Value int }

// productFamily has the predictors of an inner family, and then the factors of the products.
type productFamily struct {
	composite
	inner           Family
	predictorCount  int
	products        []Product
	latentResponses []LatentResponse
}

// NewProductFamily returns the family with predictorCount predictors that adds products to those of inner.
func NewProductFamily(inner Family, predictorCount int, products []Product, latentResponses []LatentResponse) Family {
	f := &productFamily{inner: inner, predictorCount: predictorCount, products: products, latentResponses: latentResponses}
	f.base = base{inner.Choice(), inner.Options()}
	return compose(f)
}

func (f *productFamily) Predictors() int                  { return f.predictorCount }
func (f *productFamily) Check(r *Responses) (int, string) { return f.inner.Check(r) }

func (f *productFamily) Traits() Traits {
	traits, inner := f.composite.Traits(), f.inner.Traits()
	traits.HeavyTails, traits.HasKink = inner.HeavyTails, inner.HasKink
	return traits
}

func (f *productFamily) defineDensity(s *scope, eta []autodiff.Value) {
	innerEta := slices.Clone(eta[:f.inner.Predictors()])
	for _, latent := range f.latentResponses {
		innerEta[latent.Mean] = innerEta[latent.Mean].Sub(eta[latent.Value])
	}
	for _, product := range f.products {
		value := eta[0].Constant(1)
		for _, p := range product.Factors {
			value = value.Mul(eta[p])
		}
		for _, p := range product.LogFactors {
			value = value.Mul(eta[p].Exp())
		}
		innerEta[product.Target] = innerEta[product.Target].Add(value)
	}
	for _, product := range f.products {
		s.definition.markNonlinear(innerEta[product.Target])
	}
	s.addFamily(f.inner, innerEta...)
}

func (f *productFamily) computeInnerPredictors(eta []float64) []float64 {
	eta = slices.Clone(eta)
	AddProducts(f.products, eta)
	return eta[:f.inner.Predictors()]
}

func (f *productFamily) Mean(eta []float64, row Row, out []float64) {
	f.inner.Mean(f.computeInnerPredictors(eta), row, out)
}

func (f *productFamily) Simulate(rng *rand.Rand, eta []float64, row Row, out []float64) {
	f.inner.Simulate(rng, f.computeInnerPredictors(eta), row, out)
}

// AddProducts adds each product to its target in eta.
func AddProducts(products []Product, eta []float64) {
	for _, product := range products {
		value := 1.0
		for _, p := range product.Factors {
			value *= eta[p]
		}
		for _, p := range product.LogFactors {
			value *= math.Exp(eta[p])
		}
		eta[product.Target] += value
	}
}

// AddProductSeries is AddProducts for eta[predictor][draw]. It replaces each target's series by one of buffers, which has
// a series per product.
func AddProductSeries(products []Product, eta, buffers [][]float64) {
	for k, product := range products {
		values := buffers[k]
		if clear(values); product.LogFactors == nil {
			vec.Fill(values, 1)
		} else {
			for _, p := range product.LogFactors {
				vec.Add(values, values, eta[p])
			}
			vec.Exp(values, values)
		}
		for _, p := range product.Factors {
			vec.Mul(values, values, eta[p])
		}
		vec.Add(values, values, eta[product.Target])
		eta[product.Target] = values
	}
}
