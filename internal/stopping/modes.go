package stopping

import (
	"fmt"
	"strings"
)

const (
	// minEntries is the number of jumps into a mode from which its share of the draws is an estimate.
	minEntries = 20
	// A mode that holds this probability must have minEntries, or the fit is not trusted.
	significantProbability = 0.01
	// A rarer mode gets more draws if it moves a mean by this many sds of the main mode.
	significantShift       = 0.03
	maxDrawsPerESSForModes = 32
)

// getProbability returns the larger of a mode's two estimates: from before sampling, and from the draws.
func (a *Assessment) getProbability(mode int) float64 {
	return max(a.rule.Modes[mode].Probability, a.getDrawFraction(mode))
}

func (a *Assessment) getDrawFraction(mode int) float64 {
	return float64(a.counters.Components[mode].Draws) / float64(a.counters.Draws*a.rule.Chains)
}

// needsModeVisits reports whether a secondary mode that matters has been entered too rarely.
func (a *Assessment) needsModeVisits() bool {
	for k := 1; k < len(a.rule.Modes); k++ {
		if a.counters.Components[k].Entries < minEntries && a.getProbability(k)*a.rule.Modes[k].Distance > significantShift {
			return true
		}
	}
	return a.hasUnweighedMode()
}

func (a *Assessment) hasUnweighedMode() bool {
	for k := 1; k < len(a.rule.Modes); k++ {
		if a.counters.Components[k].Entries < minEntries && a.getProbability(k) >= significantProbability {
			return true
		}
	}
	return false
}

// DescribeModes names the modes and the fractions of the draws in them, or returns "" if there is one mode.
func (a *Assessment) DescribeModes() string {
	if a.rule.Modes == nil {
		return ""
	}
	var secondary []string
	for k, mode := range a.rule.Modes[1:] {
		secondary = append(secondary, fmt.Sprintf("%s is near %.3g instead of %.3g (%.2g%% of the draws)",
			a.rule.Names[mode.Variable], mode.Value, mode.ReferenceValue, 100*a.getDrawFraction(k+1)))
	}
	return fmt.Sprintf("%d modes; in another, %s", len(a.rule.Modes), strings.Join(secondary, "; in another, "))
}
