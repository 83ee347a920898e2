package store

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// A checkpoint describes an unfinished fit. A resumed run starts from a copy of the last one, so it
// may name the files of earlier runs.
type checkpoint struct {
	Extends bool // the finished fit supplies the data and the draws, where they are unset here
	Request []byte
	State   []byte
	DataRun int // the run that saved the data, or 0
	Data    digest
	Spool   spoolMark
}

// Checkpoint returns, under Resume, the last saved state: of the unfinished fit, or else of the
// finished one. It is nil if the fit was stopped before its first Save.
func (w *Work) Checkpoint() []byte { return w.earlier.State }

// Request returns, under Resume, what an earlier run gave to SaveRequest, or nil.
func (w *Work) Request() []byte { return w.earlier.Request }

// Finished reports, under Resume, that there is a complete fit and no unfinished one.
func (w *Work) Finished() bool { return w.finished }

// DataPath returns, under Resume, the file that an earlier run's SaveData wrote, or "".
func (w *Work) DataPath() string {
	switch {
	case w.earlier.DataRun > 0:
		return w.staged(w.earlier.DataRun, dataFile)
	case w.base != nil:
		return w.base.DataPath()
	}
	return ""
}

// SaveRequest records what was asked for. From then on the directory holds an unfinished fit.
func (w *Work) SaveRequest(json []byte) error {
	return w.update(func(c *checkpoint) error {
		c.Request = bytes.Clone(json)
		return nil
	})
}

// SetFinalRequest sets what Finish writes to request.json in place of the saved request.
func (w *Work) SetFinalRequest(json []byte) { w.finalRequest = bytes.Clone(json) }

// Restart drops the sampler's state and draws that Resume found, and keeps the request and the data. It must
// precede Spool. A finished fit stays on disk until Finish replaces it.
func (w *Work) Restart() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.earlier.State, w.earlier.Spool = nil, spoolMark{}
	w.current.State, w.current.Spool = nil, spoolMark{}
}

// SaveData writes data.arrow. It may run beside the other methods, if it starts before Finish.
// A resumed fit keeps the earlier data unless this is called.
func (w *Work) SaveData(write func(io.Writer) error) error {
	w.savingData.Lock()
	defer w.savingData.Unlock()
	if w.lock == nil {
		return fmt.Errorf("saving the data: %w", os.ErrClosed)
	}
	d, err := w.writeFile(w.staged(w.run, dataFile), write)
	if err != nil {
		return fmt.Errorf("saving the data: %w", err)
	}
	return w.update(func(c *checkpoint) error {
		c.DataRun, c.Data = w.run, d
		return nil
	})
}

// Save makes the draws written so far durable, and then the state that goes with them.
// If it fails, the last checkpoint stands.
func (w *Work) Save(state []byte) error {
	if err := w.StartSave(state); err != nil {
		return err
	}
	return w.pendingSave.Wait()
}

// StartSave is Save in the background, so that the chains need not wait for the disk. It first waits for the
// previous one. A failure is reported by the next Save, StartSave or Finish.
func (w *Work) StartSave(state []byte) (err error) {
	if err := w.pendingSave.Wait(); err != nil {
		return err
	}
	var segments [][]*segment
	if w.spool != nil {
		if segments, err = w.spool.sealAll(); err != nil {
			return fmt.Errorf("saving a checkpoint: %w", err)
		}
	}
	state = bytes.Clone(state)
	w.pendingSave.Go(func() error {
		return w.update(func(c *checkpoint) (err error) {
			w.atStake, c.State = true, state
			if segments != nil {
				c.Spool, err = w.spool.mark(segments)
			}
			return err
		})
	})
	return nil
}

// update replaces this run's checkpoint with an edited one.
func (w *Work) update(edit func(*checkpoint) error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	next := w.current
	err := edit(&next)
	if err == nil {
		err = w.writeCheckpoint(next)
	}
	if err != nil {
		return fmt.Errorf("saving a checkpoint: %w", err)
	}
	w.current = next
	return nil
}

// A checkpoint file is the format version, a gob and the checksum of both.
func (w *Work) writeCheckpoint(c checkpoint) error {
	err := w.replaceFile(w.staged(w.run, checkpointFile), func(out io.Writer) error {
		var d digest
		summed := io.MultiWriter(out, &d)
		return errors.Join(
			binary.Write(summed, binary.LittleEndian, uint32(FormatVersion)),
			gob.NewEncoder(summed).Encode(c),
			binary.Write(out, binary.LittleEndian, d.CRC32C))
	})
	if err != nil || !w.atStake {
		return err
	}
	return w.syncDirectories(w.stage(), string(w.layout))
}

// syncDirectories syncs the given directories, and those in which Begin made one.
func (w *Work) syncDirectories(directories ...string) error {
	for _, dir := range w.made {
		directories = append(directories, filepath.Dir(dir))
	}
	var group errgroup.Group
	for _, dir := range directories {
		group.Go(func() error { return syncDirectory(dir) })
	}
	return group.Wait()
}

func (l layout) readCheckpoint(run int) (c checkpoint, err error) {
	file, err := os.ReadFile(l.staged(run, checkpointFile))
	if err != nil {
		return c, err
	}
	end := len(file) - 4
	if end < 4 || crc32.Checksum(file[:end], castagnoli) != binary.LittleEndian.Uint32(file[end:]) {
		return c, l.damaged("its checkpoint", changed)
	}
	if version := int(binary.LittleEndian.Uint32(file)); version > FormatVersion {
		return c, l.tooNew(version)
	}
	if gob.NewDecoder(bytes.NewReader(file[4:end])).Decode(&c) != nil {
		return c, l.damaged("its checkpoint", changed)
	}
	return c, nil
}

// resume takes over the given run's checkpoint, or the finished fit if run is 0.
func (w *Work) resume(run int) (err error) {
	c := checkpoint{Extends: true}
	if run > 0 {
		if c, err = w.readCheckpoint(run); err != nil {
			return err
		}
	}
	if err := w.checkStaged(c.DataRun, dataFile, c.Data); err != nil {
		return err
	}
	if err := w.checkStaged(c.Spool.Run, spoolFile, c.Spool.Log); err != nil {
		return err
	}
	if c.Extends {
		if w.base, err = Open(string(w.layout)); err != nil {
			return err
		}
	}
	if run == 0 {
		if c.Request, err = w.base.read(requestFile); err != nil {
			return err
		}
		state, err := w.base.read(stateFile)
		if err != nil {
			return err
		}
		c.State = bytes.TrimPrefix(state, []byte(stateMagic))
	}
	w.earlier, w.current, w.finished = c, c, run == 0
	return nil
}

func (l layout) checkStaged(run int, name string, want digest) error {
	if run == 0 {
		return nil
	}
	file, err := os.Open(l.staged(run, name))
	if errors.Is(err, os.ErrNotExist) {
		return l.damaged("its checkpoint's "+name, "is missing")
	} else if err != nil {
		return err
	}
	defer file.Close()
	sound, err := want.matches(file)
	if err == nil && !sound {
		return l.damaged("its checkpoint's "+name, changed)
	}
	return err
}
