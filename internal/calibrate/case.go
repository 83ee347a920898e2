// Package calibrate checks the whole of a fit by simulation: it draws a truth from the priors, simulates
// data, fits them through the public API, and compares. It shares no code with the model that it checks.
package calibrate

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"hash/fnv"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"gpusample"
)

// A Case is a model, data simulated from it, and the values that they were simulated with.
type Case struct {
	Spec  gpusample.Spec
	Table gpusample.Columns
	Truth []Variable
}

// A Variable is the true value of one of a fit's variables.
type Variable struct {
	Name  string
	Class string // b, sd, cor, r, sd_rw, rw, or the name of a family's parameter
	Value float64
}

// A Source makes a case on demand. The case depends on the name and the seed alone.
type Source struct {
	Name        string
	Scenario    string // what the replications of one model share
	seed        uint64
	ess         int // 0 for the default
	caseBuilder func(*rand.Rand) *caseBuilder
}

// Simulate draws the case. A truth is drawn again if the likelihood rules it out, or if its data are beyond
// floating point: the posterior excludes the first too, and a choice by the data alone leaves it as it is.
func (source Source) Simulate() (Case, error) {
	const maxDraws = 10_000
	name := fnv.New64a()
	_, _ = name.Write([]byte(source.Name)) // a hash never fails
	c := source.caseBuilder(rand.New(rand.NewPCG(source.seed, name.Sum64())))
	for range maxDraws {
		s := c.drawTruth()
		if response, ok := s.respond(); ok {
			spec := s.spec(response)
			spec.Seed, spec.ESS = uint64(c.random.Uint32()), source.ess
			return Case{spec, c.table, s.truth}, nil
		}
	}
	return Case{}, fmt.Errorf("none of %d draws from the priors gave data", maxDraws)
}

func (s *simulation) spec(response string) gpusample.Spec {
	spec := gpusample.Spec{Family: fmt.Sprintf("%s(link = %s)", s.family.name, s.link), Columns: s.levels, Matrices: s.matrices}
	var formulas []string
	for i, p := range s.parts {
		if i > 0 {
			response = p.parameter
		}
		formulas, spec.Priors = append(formulas, response+" ~ "+p.formula()), append(spec.Priors, p.priors()...)
	}
	spec.Formula = strings.Join(formulas, "; ")
	s.meanTerm.extendSpec(&spec)
	s.ordinal.extendSpec(&spec)
	for _, name := range slices.Sorted(maps.Keys(s.constants)) {
		spec.Priors = append(spec.Priors, name+" ~ "+s.constants[name].text)
	}
	if slices.ContainsFunc(s.blocks, func(b *block) bool { return len(b.members) > 1 }) {
		spec.Priors = append(spec.Priors, fmt.Sprintf("cor ~ lkj(%g)", s.lkj))
	}
	s.shrinkage.rewriteSpec(&spec)
	s.addProductsToSpec(&spec)
	s.nonlinear.rewriteSpec(&spec, s.parts)
	s.multivariate.rewriteSpec(&spec, s.parts)
	return spec
}

// Write saves the case in a directory, as model.toml, data.csv and truth.csv.
func (c Case) Write(dir string) error {
	const data = "data.csv"
	columns := map[string]map[string][]string{}
	for name, declared := range c.Spec.Columns {
		columns[name] = map[string][]string{"levels": declared.Levels}
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	matrixFiles, err := c.writeMatrices(dir)
	if err != nil {
		return err
	}
	model, err := toml.Marshal(map[string]any{
		"data": data, "formula": c.Spec.Formula, "family": c.Spec.Family, "priors": c.Spec.Priors, "columns": columns,
		"data2": matrixFiles, "seed": c.Spec.Seed, "ess": cmp.Or(c.Spec.ESS, gpusample.DefaultESS),
	})
	if err != nil {
		return err
	}
	truth := [][]string{{"variable", "value"}}
	for _, v := range c.Truth {
		truth = append(truth, []string{v.Name, fmt.Sprint(v.Value)})
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "model.toml"), model, 0o600),
		writeCSV(filepath.Join(dir, data), c.records()),
		writeCSV(filepath.Join(dir, "truth.csv"), truth))
}

func (c Case) records() [][]string {
	records := [][]string{slices.Sorted(maps.Keys(c.Table))}
	for _, name := range records[0] {
		cells, _ := c.Table[name].([]string)
		numbers, _ := c.Table[name].([]float64)
		for _, x := range numbers {
			cells = append(cells, strings.TrimSuffix(fmt.Sprint(x), "NaN"))
		}
		for row, cell := range cells {
			if row+1 == len(records) {
				records = append(records, nil)
			}
			records[row+1] = append(records[row+1], cell)
		}
	}
	return records
}

func writeCSV(path string, records [][]string) error {
	var text bytes.Buffer
	if err := csv.NewWriter(&text).WriteAll(records); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o600)
}
