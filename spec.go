package gpusample

import (
	"gpusample/internal/config"
)

// A Spec says what to fit. Its fields are the keys of a model file, and the zero value of each is its default.
// Its fields and methods are documented at [config.Spec].
type Spec = config.Spec

// Levels declares a factor's levels in their order, its reference level, its contrasts, and whether it is ordered.
type Levels = config.Levels

// A Matrix is a symmetric matrix with named rows, as a list of its non-zero entries. See [Spec].Matrices.
type Matrix = config.Matrix

// DataFormat states a data file's Delimiter, Decimal mark, NA cells and the lines to Skip, where the file is ambiguous.
type DataFormat = config.DataFormat

// Columns is a table in memory. Each column is a []float64 (NaN is missing), []int, []int64, []bool,
// []string or []time.Time. Strings stay labels even if they look like numbers, and times are read in their own zone.
type Columns = config.Columns

// Defaults and limits of a Spec.
const (
	DefaultESS    = config.DefaultESS
	MaxChains     = config.MaxChains
	MaxIterations = config.MaxIterations // of ESS, Warmup and Draws
)

// Limits on the estimated size of a fit.
const (
	MaxMemory = config.MaxMemory // bytes, for the chains
	MaxDisk   = config.MaxDisk   // bytes, for the draws
)

// ReadSpec reads a model file, in TOML or JSON. The paths of its data and matrices are taken relative to the file.
func ReadSpec(path string) (Spec, error) {
	return config.ReadSpec(path)
}
