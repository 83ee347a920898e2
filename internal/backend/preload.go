package backend

import (
	"context"
	"os"

	"gpusample/internal/async"
)

// minPreloadBytes is the size of a data file from which Auto probably chooses a device, and reading hides its start-up.
const minPreloadBytes = 32 << 20

// Preload starts the driver in the background if the fit of a data file will probably need it. The caller must call
// wait before the process exits.
func (s Selector) Preload(ctx context.Context, dataPath string) (wait func()) {
	if info, err := os.Stat(dataPath); s.Choice == CPU || s.Choice == Auto && (err != nil || info.Size() < minPreloadBytes) {
		return func() {}
	}
	listing := async.Start(s.Driver.ListDevices)
	return func() { _, _ = listing.Wait(ctx) } // Open reports any error
}
