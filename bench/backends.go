package main

import (
	"fmt"
	"strings"
)

// A backend of -backends is DEVICE[/PRECISION[/CHAINS]], such as auto, 0/mixed or 0//16. A plus sign joins several devices.

func parseBackend(text string) (string, error) {
	if parts := strings.Split(text, "/"); len(parts) > 3 || parts[0] == "" {
		return "", fmt.Errorf("%q is not DEVICE[/PRECISION[/CHAINS]]", text)
	}
	return text, nil
}

// buildBackendFlags returns the flags of every command, and the additional ones of fit.
func buildBackendFlags(backend string) (common, fit []string) {
	device, rest, _ := strings.Cut(backend, "/")
	precision, chains, _ := strings.Cut(rest, "/")
	if precision != "" {
		fit = append(fit, "--precision", precision)
	}
	if chains != "" {
		fit = append(fit, "--chains", chains)
	}
	return []string{"--device", strings.ReplaceAll(device, "+", ",")}, fit
}
