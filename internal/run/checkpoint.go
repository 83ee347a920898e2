package run

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"gpusample/internal/config"
	"gpusample/internal/diagnostics"
	"gpusample/internal/initialize"
	"gpusample/internal/savedfit"
	"gpusample/internal/store"
	"gpusample/internal/table"
	"gpusample/nuts"
)

// CurrentSamplerVersion changes whenever a saved samplingState would mean something else, as when the coordinates
// of a model change. Such a fit still opens, and resuming it samples afresh.
const CurrentSamplerVersion = 5

// A samplingState is a checkpoint: all that a run needs besides the model and the data.
// Its field names are part of the gob encoding.
type samplingState struct {
	Version         int
	Device          string
	Precision       string // backend.Mixed or backend.Double, once that is decided
	DeviceGradients int
	Chains          int
	ESS, Draws      int // of the Spec that Target was set for
	Setup           *initialize.Setup
	Sampler         *nuts.State
	Target          int // the draws per chain at the next check
	CheckedDraws    int // the draws per chain at the last check for divergences
	Doublings       int // checks that had the ESS but not the mixing
	Attempts        []savedfit.Attempt
	WarmupGradients int
	Seconds         savedfit.Seconds
}

// countMaxDraws returns the number of draws of the longest chain.
func (s *samplingState) countMaxDraws() (maxDraws int) {
	if s.Target == 0 { // still in warm-up
		return 0
	}
	for _, chain := range s.Sampler.Chains {
		maxDraws = max(maxDraws, chain.Iteration)
	}
	return maxDraws
}

// updateTarget replaces a target that was set for another ESS or number of draws.
func (s *samplingState) updateTarget(spec *config.Parsed, initialDraws int) {
	if s.Target > 0 && (s.ESS != spec.ESS || s.Draws != spec.Draws) {
		s.Target, s.Doublings = max(s.countMaxDraws(), initialDraws), 0
	}
	s.ESS, s.Draws = spec.ESS, spec.Draws
}

// A checkpointer persists what a resumed run needs: the data, the draws and the state.
type checkpointer struct {
	work           *store.Work
	state          *samplingState
	samplerVersion int
	interval       time.Duration

	spool        *store.Spool
	dataCopy     errgroup.Group
	savedState   []byte // the last state at which the device was verified
	lastSaveTime time.Time
	isObsolete   bool // loadState found a state that this sampler cannot continue
}

func (c *checkpointer) startDataCopy(t *table.Table) {
	c.dataCopy.Go(func() error { return c.work.SaveData(t.WriteArrow) })
}

// openSpool opens the file of draws, unless it is open.
func (c *checkpointer) openSpool(names []string, chains int) (err error) {
	if c.spool == nil {
		c.spool, err = c.work.Spool(names, chains)
	}
	return err
}

// viewDraws returns the draws of the first count variables. A summary of all of a wide model's variables is usually
// the last, so it also writes the final file.
func (c *checkpointer) viewDraws(iterations, count, variableCount int) (diagnostics.Draws, error) {
	const minStagedValues = 1 << 18
	if count == variableCount && count*iterations*c.state.Chains >= minStagedValues {
		return c.work.StageDraws(iterations)
	}
	return diagnostics.FirstVariables{Draws: c.spool.Draws(iterations), Count: count}, nil
}

// loadState reads an earlier run's state, and discards it if it is obsolete.
func (c *checkpointer) loadState() {
	c.savedState = c.work.Checkpoint()
	if c.isObsolete = c.restoreState() != nil; c.isObsolete {
		c.savedState, *c.state = nil, samplingState{}
		c.work.Restart()
	}
}

// restoreState returns to the last saved state, or to the initial one.
func (c *checkpointer) restoreState() error {
	*c.state = samplingState{Seconds: c.state.Seconds}
	if c.savedState == nil {
		return nil
	}
	if err := gob.NewDecoder(bytes.NewReader(c.savedState)).Decode(c.state); err != nil {
		return fmt.Errorf("decoding the checkpoint: %w", err)
	}
	if c.state.Version != c.samplerVersion {
		return fmt.Errorf("the checkpoint has sampler version %d, expected %d", c.state.Version, c.samplerVersion)
	}
	return nil
}

func (c *checkpointer) getDueTime() time.Time { return c.lastSaveTime.Add(c.interval) }

func (c *checkpointer) isDue() bool { return time.Since(c.lastSaveTime) > c.interval }

// encodeState encodes the state, once verifyDevice has succeeded and the data are copied.
func (c *checkpointer) encodeState(verifyDevice func() error) ([]byte, error) {
	if err := errors.Join(verifyDevice(), c.dataCopy.Wait()); err != nil {
		return nil, err
	}
	c.state.Version = c.samplerVersion
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(c.state)
	return encoded.Bytes(), err
}

func (c *checkpointer) saveState(verifyDevice func() error) error {
	return c.saveWith(c.work.Save, verifyDevice)
}

// startSave is saveState without the wait for the disk.
func (c *checkpointer) startSave(verifyDevice func() error) error {
	return c.saveWith(c.work.StartSave, verifyDevice)
}

func (c *checkpointer) saveWith(save func(state []byte) error, verifyDevice func() error) error {
	encoded, err := c.encodeState(verifyDevice)
	if err != nil {
		return err
	}
	err = save(encoded)
	c.savedState, c.lastSaveTime = encoded, time.Now()
	return err
}
