package multidevice

import (
	"golang.org/x/sync/errgroup"

	"gpusample/likelihood"
)

// ReadUsage implements likelihood.UsageReporter. BusySeconds is the mean over the devices, and a gradient counts once
// however many shards it has.
func (b *multiBackend) ReadUsage() (total likelihood.Usage) {
	for index, backend := range b.backends {
		if reporter, ok := backend.(likelihood.UsageReporter); ok {
			usage := reporter.ReadUsage()
			total.BusySeconds += usage.BusySeconds / float64(len(b.backends))
			if index == 0 || !b.isSharded {
				total.Gradients += usage.Gradients
			}
		}
	}
	return total
}

// A switchingBackend is a likelihood.PrecisionSwitcher that keeps all devices in the same precision.
type switchingBackend struct {
	*multiBackend
	switchers []likelihood.PrecisionSwitcher
}

// exposeSwitcher returns b as a likelihood.PrecisionSwitcher if all its backends are. It closes b if it fails.
func exposeSwitcher(b *multiBackend, coefficientCount int) (likelihood.Backend, error) {
	s := switchingBackend{multiBackend: b}
	for _, backend := range b.backends {
		switcher, ok := backend.(likelihood.PrecisionSwitcher)
		if !ok {
			return b, nil
		}
		s.switchers = append(s.switchers, switcher)
	}
	if s.SupportsDouble() {
		return s, nil
	}
	for _, switcher := range s.switchers {
		if !switcher.SupportsDouble() {
			continue // it opened in mixed precision about 0, where the others must join it
		}
		if err := switcher.SetReference(make([]float64, coefficientCount)); err != nil {
			_ = b.Close() // err is the cause
			return nil, err
		}
	}
	return s, nil
}

func (s switchingBackend) SupportsDouble() bool {
	for _, switcher := range s.switchers {
		if !switcher.SupportsDouble() {
			return false
		}
	}
	return true
}

func (s switchingBackend) SetReference(reference []float64) error {
	var group errgroup.Group
	for _, switcher := range s.switchers {
		group.Go(func() error { return switcher.SetReference(reference) })
	}
	return group.Wait()
}
