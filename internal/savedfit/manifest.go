package savedfit

import (
	"gpusample/internal/config"
	"gpusample/internal/stopping"
)

// A Manifest is what fit.json records about a fit.
type Manifest struct {
	// Model is what was fitted. Its priors are all that were in force, the defaults too.
	Model  config.Spec `json:"model"`
	Seed   uint64      `json:"seed"`
	Device string      `json:"device"`
	// Precision is the likelihood's arithmetic: "double" or "mixed".
	Precision string `json:"precision"`

	Rows       int `json:"rows"`
	Cells      int `json:"cells"`
	Parameters int `json:"parameters"`
	// MainVariables counts the variables that come before the coefficients of the Gaussian terms.
	MainVariables int `json:"main_variables"`
	// HeldOutRows are those of Rows, as indices from 0, whose likelihood a fold of a cross-validation omits.
	HeldOutRows []int32 `json:"held_out_rows,omitempty"`

	Chains      int       `json:"chains"`
	Superchains int       `json:"superchains"` // chain c started with chain c % Superchains; 0 if each started alone
	Warmup      int       `json:"warmup"`      // iterations per chain
	Draws       int       `json:"draws"`       // per chain
	Divergences int       `json:"divergences"`
	Attempts    []Attempt `json:"attempts"` // the last is the one kept
	MinESSBulk  float64   `json:"min_ess_bulk"`
	MinESSTail  float64   `json:"min_ess_tail"`
	MaxRhat     float64   `json:"max_rhat"`
	// Problems are the reasons not to trust the fit, each with what to try.
	Problems []string `json:"problems"`

	Gradients Gradients `json:"gradients"`
	Seconds   Seconds   `json:"seconds"`
}

// Trusted reports whether the diagnostics found no problem.
func (m *Manifest) Trusted() bool { return len(m.Problems) == 0 }

// An Attempt is a period of sampling at one step size. Divergences end all but the last.
type Attempt struct {
	StepSize    float64 `json:"step_size"`
	Draws       int     `json:"draws"` // over all chains
	Divergences int     `json:"divergences"`
}

// String describes the attempt's divergences.
func (a Attempt) String() string {
	return stopping.DescribeDivergences(a.Divergences, a.Draws, a.StepSize)
}

// Gradients counts the evaluations of the likelihood, over all chains and attempts.
type Gradients struct {
	Setup    int `json:"setup"`
	Warmup   int `json:"warmup"`
	Sampling int `json:"sampling"`
	Device   int `json:"device"` // those that ran on an OpenCL device
}

// Seconds are wall times. Those of a resumed fit add up its runs, as far as their last checkpoints.
type Seconds struct {
	Read     float64 `json:"read"`
	Setup    float64 `json:"setup"`
	Warmup   float64 `json:"warmup"`
	Sampling float64 `json:"sampling"`
	Summary  float64 `json:"summary"`
	Total    float64 `json:"total"`
	// DeviceBusy is the part of Total in which a device computed or transferred, by its own clock.
	DeviceBusy float64 `json:"device_busy"`
}
