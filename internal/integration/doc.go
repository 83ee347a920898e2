// Package integration holds the tests that run whole fits: kills, device faults, resuming, invariances, second modes
// and exact posteriors.
package integration
