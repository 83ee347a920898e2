package model

import (
	"math"
	"slices"

	"gpusample/internal/design"
	"gpusample/internal/prior"
	"gpusample/internal/shrinkage"
	"gpusample/internal/whiten"
)

// A ShrinkagePrior is a joint prior on the slopes of one predictor.
type ShrinkagePrior struct {
	Name      string
	Predictor int
	// FirstGlobal is the first of its main variables, and FirstSD that of the first slope's prior sd.
	FirstGlobal, FirstSD int
}

// findShrinkagePriors returns the name of the shrinkage prior of each predictor that has one, by its prefix.
func (s *Structure) findShrinkagePriors(priors *prior.Resolver) (names map[string]string) {
	for p, predictor := range s.Predictors {
		if found, isFound := priors.FindShrinkage(s.listClassTargets("b", p)); isFound && len(predictor.Variables.Columns) > 0 && predictor.Threshold == 0 {
			if predictor.Factor.Kind == CoefficientFactor {
				priors.Fail("prior %s: it would cover %s, and a shrinkage prior on mo(), me() or mi() is not supported; fit this model with brms", found, s.Names[predictor.Variables.Columns[0]])
				return nil
			}
			if names == nil {
				names = map[string]string{}
			}
			names[predictor.Prefix] = found.Name
		}
	}
	return names
}

func (s *Structure) nameShrinkageGlobals() {
	for p, predictor := range s.Predictors {
		if name := s.Design.Shrinkage[predictor.Prefix]; name != "" && len(predictor.Variables.Columns) > 0 && predictor.Threshold == 0 {
			s.Shrinkage = append(s.Shrinkage, ShrinkagePrior{Name: name, Predictor: p, FirstGlobal: len(s.Names)})
			for _, global := range shrinkage.NameGlobals(name) {
				s.addVariable(design.JoinNames(global, "_", predictor.Prefix))
			}
		}
	}
}

func (s *Structure) nameShrinkageSDs() {
	for i := range s.Shrinkage {
		own := &s.Shrinkage[i]
		own.FirstSD = len(s.Names)
		for _, variable := range s.Predictors[own.Predictor].Variables.Columns {
			s.addVariable("sd" + s.Names[variable])
		}
	}
}

func (s *Structure) hasShrinkage(predictor int) bool {
	return slices.ContainsFunc(s.Shrinkage, func(own ShrinkagePrior) bool { return own.Predictor == predictor })
}

// shrinkageParameters locate the parameters of a ShrinkagePrior.
type shrinkageParameters struct {
	*ShrinkagePrior
	shrinkage.Mixture
	indices              []int // of the slopes' coefficients
	firstHyper, endHyper int
	sigma                int     // the index in allScalars of the sigma that scales it, or -1
	fixedLogUnit         float64 // without that
	firstBlock           int     // in the whitening
	blocks               [][]int // the slopes of each, as indices into indices
}

// addShrinkagePriors follows all Scalars, whose hyperparameters come first.
func (m *Model) addShrinkagePriors(priors *prior.Resolver) {
	for i := range m.Shrinkage {
		p := m.Shrinkage[i].Predictor
		joint, _ := priors.FindShrinkage(m.listClassTargets("b", p))
		own := shrinkageParameters{
			ShrinkagePrior: &m.Shrinkage[i], Mixture: shrinkage.New(joint, m.Rows), indices: m.Coefficients[p].Columns, firstHyper: len(m.Start.Hyper), sigma: -1,
		}
		if m.Design.Syntax.Parts[m.Predictors[p].Part].UsesQR {
			priors.Fail(`prior %s: it does not go with decomp = "QR"; remove one`, joint)
		}
		for column, index := range own.indices {
			priors.ResolveShrinkage(m.listSlopeTargets(p, column), joint)
			m.Problem.Roles[index] = whiten.Free
		}
		if joint.GetArgument("autoscale") != 0 {
			own.findSigma(m)
		}
		m.Start.Hyper = append(m.Start.Hyper, make([]float64, shrinkage.GlobalCount(joint.Name)+len(own.indices))...)
		own.endHyper = len(m.Start.Hyper)
		m.shrinkage = append(m.shrinkage, own)
	}
}

// findSigma follows brms: the response's sigma scales the prior unless it has a formula.
func (s *shrinkageParameters) findSigma(m *Model) {
	response := m.getResponse(s.Predictor)
	for p := response.First; p < response.End; p++ {
		if predictor := &m.Predictors[p]; predictor.Parameter.Name == "sigma" && predictor.FixedValue != nil {
			s.fixedLogUnit = math.Log(*predictor.FixedValue)
		} else if predictor.Parameter.Name == "sigma" {
			s.sigma = slices.IndexFunc(m.allScalars, func(scalar Scalar) bool { return scalar.Predictor == p })
		}
	}
}

// describeShrinkage adds a block for the dense columns of each prior, and one for each of its factors.
func (m *Model) describeShrinkage(columnOf []int) {
	problem := &m.Problem
	for i := range m.shrinkage {
		own := &m.shrinkage[i]
		own.firstBlock = len(problem.Blocks)
		blockOf := map[int]int{} // by design column, or -1 for the dense ones
		for slope, index := range own.indices {
			column, key := columnOf[index], -1
			if problem.Columns[column].Level != nil {
				key = column
			}
			if _, exists := blockOf[key]; !exists {
				blockOf[key], own.blocks = len(own.blocks), append(own.blocks, nil)
				block := whiten.Block{Name: own.Name, Precision: &diagonalPrecision{}}
				for _, constant := range m.Populations[own.Predictor].constant {
					if problem.Columns[columnOf[constant]].Level == nil {
						block.Confounded = []int{columnOf[constant]}
					}
				}
				problem.Blocks = append(problem.Blocks, block)
			}
			block, latent := &problem.Blocks[own.firstBlock+blockOf[key]], index-problem.Columns[column].First
			if key < 0 {
				latent = len(block.Columns)
			}
			if key < 0 || block.Columns == nil {
				block.Columns = append(block.Columns, column)
			}
			precision := block.Precision.(*diagonalPrecision)
			precision.latents, own.blocks[blockOf[key]] = append(precision.latents, latent), append(own.blocks[blockOf[key]], slope)
		}
	}
}

// A diagonalPrecision has one weight for each of some latent values.
type diagonalPrecision struct{ latents []int }

func (d *diagonalPrecision) WeightCount() int          { return len(d.latents) }
func (d *diagonalPrecision) GetMarginalWeight(int) int { return -1 }

func (d *diagonalPrecision) VisitPrecisionBasis(visit func(i, j, weightIndex int, value float64)) {
	for weightIndex, latent := range d.latents {
		visit(latent, latent, weightIndex, 1)
	}
}
