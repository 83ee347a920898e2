package likelihood

// Usage is the work that a device has done since its backend was opened.
type Usage struct {
	Gradients   int     // calls of Eval that it served
	BusySeconds float64 // by the device's own clock; overlapping launches count once
}

// A UsageReporter is a Backend that runs on a device. ReadUsage may be called at any time, also after Close.
type UsageReporter interface {
	ReadUsage() Usage
}

// A PrecisionSwitcher is a Backend that can evaluate its cells in fp32. It opens in double precision if it
// SupportsDouble, and otherwise in mixed precision about coefficients of 0.
type PrecisionSwitcher interface {
	SupportsDouble() bool
	// SetReference selects mixed precision, with the cells evaluated at differences from the reference
	// coefficients, or double precision if reference is nil. No chain may be between Begin and End. The
	// evaluators remain valid, and their log-likelihood keeps its constant.
	SetReference(reference []float64) error
}
