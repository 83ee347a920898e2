package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"gpusample/family"
	"gpusample/internal/config"
	"gpusample/internal/design"
	"gpusample/internal/formula"
	"gpusample/internal/model"
	"gpusample/internal/prior"
	"gpusample/likelihood"
)

// A description is a model as gpusample built it, for peers/description.py: the peers then fit the same cells
// under the same priors. It is saved as description.json, with its arrays in arrays.bin.
type description struct {
	// Unsupported names a feature of the model that a description cannot hold. The other fields are then empty.
	Unsupported string                 `json:"unsupported,omitempty"`
	Family      string                 `json:"family,omitempty"`
	CellCount   int                    `json:"cell_count,omitempty"`
	Statistics  []arrayIndex           `json:"statistics,omitempty"` // as listed in the family's source file
	Predictors  []predictorDescription `json:"predictors,omitempty"` // those with a formula
	Terms       []termDescription      `json:"terms"`
	// FamilyParameters are sigma, shape or the thresholds.
	FamilyParameters []scalarDescription `json:"family_parameters"`
}

// An arrayIndex selects CellCount little-endian float64 values in arrays.bin. It is -1 for an absent array.
type arrayIndex int

type scalarDescription struct {
	Name      string    `json:"name"` // in summary.csv
	Prior     string    `json:"prior"`
	PriorArgs []float64 `json:"prior_args"`
}

type predictorDescription struct {
	// Intercept has its prior at centred columns. In a cumulative model it is flat and has no name.
	Intercept scalarDescription  `json:"intercept"`
	Offset    arrayIndex         `json:"offset"`
	Slopes    []slopeDescription `json:"slopes"`
}

type slopeDescription struct {
	scalarDescription
	Values arrayIndex `json:"values"` // less Centre
	Centre float64    `json:"centre"`
}

type termDescription struct {
	Times        []float64           `json:"times"` // of a random walk; nil for group effects
	LKJShape     float64             `json:"lkj_shape"`
	Correlations []string            `json:"correlations"`
	Members      []memberDescription `json:"members"`
}

type memberDescription struct {
	SD        scalarDescription `json:"sd"`
	Effects   []string          `json:"effects"`
	Predictor int               `json:"predictor"`
	Slope     int               `json:"slope"` // the index of the predictor's slope on the same column, or -1
	Levels    arrayIndex        `json:"levels"`
	Values    arrayIndex        `json:"values"` // absent for ones
}

// A describer collects a description's arrays.
type describer struct {
	model       *model.Model
	layout      []likelihood.Predictor
	arrays      [][]float64
	unsupported string
}

// writeDescription describes the model file at modelPath in outputDirectory. keepRows keeps a cell per row.
func writeDescription(ctx context.Context, modelPath, outputDirectory string, keepRows bool) error {
	spec, err := readSpec(modelPath)
	if err != nil {
		return err
	}
	// Stan's negative binomial takes no weights, so its rows cannot merge.
	if keepRows || spec.ParsedFamilies[0].Name == "negbinomial" {
		spec.Likelihood = "standard"
	}
	m, err := loadModel(ctx, spec)
	if err != nil {
		return err
	}
	result, arrays := describeModel(spec, m)
	encoded, err := json.Marshal(result)
	if err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(outputDirectory, "arrays.bin"))
	if err != nil {
		return err
	}
	for _, array := range arrays {
		err = errors.Join(err, binary.Write(file, binary.LittleEndian, array))
	}
	return errors.Join(err, file.Close(), os.WriteFile(filepath.Join(outputDirectory, "description.json"), encoded, 0o666))
}

func describeModel(spec *config.Parsed, m *model.Model) (description, [][]float64) {
	choice, response := spec.ParsedFamilies[0], spec.ParsedFormula.Responses[0]
	if defaults, _ := family.Parse(choice.Name); defaults.String() != choice.String() {
		return description{Unsupported: "the links of " + choice.String()}, nil
	}
	if len(spec.ParsedFamilies) > 1 || response.Weights != nil || response.SE != nil || spec.PriorOnly {
		return description{Unsupported: "weights(), se() or prior_only"}, nil
	}
	if options := m.Family.Options(); options.HasDiscrimination || options.ThresholdCounts != nil || m.HasCategorySpecificEffects(0) {
		return description{Unsupported: "disc, thres(gr = ) or cs()"}, nil
	}
	d := &describer{model: m, layout: likelihood.LayOut(m.Cells.Designs)}
	result := description{Family: choice.Name, CellCount: m.Cells.Count, Terms: []termDescription{}, FamilyParameters: []scalarDescription{}}
	for _, statistic := range m.Cells.Stats {
		result.Statistics = append(result.Statistics, d.addArray(statistic))
	}
	for p, predictor := range m.Predictors {
		switch variable := predictor.Variables.Intercept; {
		case predictor.Part >= 0 && (p != len(result.Predictors) || !d.layout[p].Intercept || m.HasProbabilities()):
			return description{Unsupported: "a formula without an intercept, or after a constant parameter"}, nil
		case predictor.Part >= 0:
			result.Predictors = append(result.Predictors, d.describePredictor(p))
		case choice.Kind == family.Ordinal:
			result.FamilyParameters = append(result.FamilyParameters, d.describeScalar(variable, fmt.Sprintf("Intercept[%d]", p)))
		default:
			result.FamilyParameters = append(result.FamilyParameters, d.describeScalar(variable, m.Names[variable]))
		}
	}
	for _, t := range m.Terms {
		result.Terms = append(result.Terms, d.describeTerm(t))
	}
	if d.unsupported != "" {
		return description{Unsupported: d.unsupported}, nil
	}
	return result, d.arrays
}

func (d *describer) addArray(values []float64) arrayIndex {
	if values == nil {
		return -1
	}
	d.arrays = append(d.arrays, values)
	return arrayIndex(len(d.arrays) - 1)
}

func (d *describer) findPrior(parameter string) prior.Prior {
	index := slices.IndexFunc(d.model.Priors, func(a prior.Assignment) bool { return a.Parameter == parameter })
	if index < 0 {
		d.unsupported = "a prior that replaces that on " + parameter
		return prior.Flat
	}
	found := d.model.Priors[index].Prior
	if !math.IsInf(found.Lower, -1) || !math.IsInf(found.Upper, 1) {
		d.unsupported = "the bounds of " + parameter
	}
	return found
}

func (d *describer) describeScalar(variable int, parameter string) scalarDescription {
	found := d.findPrior(parameter)
	return scalarDescription{d.model.Names[variable], found.Name, append([]float64{}, found.Args...)}
}

func (d *describer) describePredictor(p int) predictorDescription {
	predictor := d.model.Predictors[p]
	result := predictorDescription{
		Intercept: scalarDescription{Prior: prior.Flat.Name, PriorArgs: []float64{}},
		Offset:    d.addArray(d.layout[p].Offset),
		Slopes:    []slopeDescription{},
	}
	if variable := predictor.Variables.Intercept; variable >= 0 {
		result.Intercept = d.describeScalar(variable, design.JoinNames("Intercept", "_", predictor.Prefix))
	}
	for column, variable := range predictor.Variables.Columns {
		values, centre := d.buildCentredColumn(p, d.model.Coefficients[p].Columns[column])
		result.Slopes = append(result.Slopes, slopeDescription{d.describeScalar(variable, d.model.Names[variable]), d.addArray(values), centre})
	}
	return result
}

// buildCentredColumn returns the design column of a coefficient of predictor p, less its mean over the rows.
func (d *describer) buildCentredColumn(p, coefficient int) (values []float64, centre float64) {
	layout, population := d.layout[p], d.model.Populations[p]
	if k := coefficient - layout.FirstDense; k < len(layout.Dense) {
		return layout.Dense[k], population.Centres[k]
	}
	centre = population.Centred.Weights[slices.Index(population.Centred.Indices, coefficient)]
	next, _ := slices.BinarySearch(layout.FirstLevels, coefficient+1)
	factor, level := layout.Indexed[next-1], coefficient-layout.FirstLevels[next-1]
	values = slices.Repeat([]float64{-centre}, len(factor.Level))
	for cell := range values {
		switch {
		case int(factor.Level[cell]) != level:
		case factor.Value == nil:
			values[cell]++
		default:
			values[cell] += factor.Value[cell]
		}
	}
	return values, centre
}

func (d *describer) describeTerm(t model.Term) termDescription {
	vector := t.DescribeVector()
	result := termDescription{LKJShape: 1, Correlations: append([]string{}, vector.Names...)}
	switch t.Kind() {
	case formula.GroupKind:
	case formula.RandomWalkKind:
		result.Times = t.Members()[0].Design.Inputs[0].Values
	default:
		d.unsupported = "a term of the kind " + t.Kind()
		return result
	}
	if len(vector.Names) > 0 {
		if args := d.findPrior(vector.Targets[len(vector.Targets)-1]).Args; len(args) > 0 {
			result.LKJShape = args[0]
		}
	}
	for k, member := range t.Members() {
		p, variable := member.Predictor, t.HyperVariables[k]
		block := d.layout[p].FindIndexed(d.model.Coefficients[p].GetFirstEffect(member))
		levels := make([]float64, len(block.Level))
		for cell, level := range block.Level {
			levels[cell] = float64(level)
		}
		result.Members = append(result.Members, memberDescription{
			SD: d.describeScalar(variable, d.model.Names[variable]), Effects: t.DescribeEffects(k).ListNames(), Predictor: p,
			Slope:  slices.Index(d.model.Design.Parts[d.model.Predictors[p].Part].Columns, member.ColumnName()),
			Levels: d.addArray(levels), Values: d.addArray(block.Value),
		})
	}
	return result
}
