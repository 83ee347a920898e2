package store

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sync/errgroup"

	"gpusample/internal/diagnostics"
)

// A Result is what a finished fit holds besides the spool's draws, the request and the data.
type Result struct {
	Iterations int                   // draws kept of each chain
	Summary    []diagnostics.Summary // one for each variable
	State      []byte                // what Checkpoint returns when the fit is extended
	Design     any                   // design.json
	// Manifest returns the object for fit.json. It is called last, so that its timings include the writing.
	Manifest func() any
}

// Finish writes the fit, and puts it in place of any earlier one. If it fails before the new fit is
// complete, the earlier fit and the last checkpoint stand. Only Close may follow it.
func (w *Work) Finish(r Result) error {
	if w.spool == nil || r.Iterations < 1 || len(r.Summary) != len(w.spool.names) {
		return errors.New("saving the fit: it needs draws, and a summary of each variable")
	}
	if err := w.pendingSave.Wait(); err != nil {
		return err
	}
	if err := w.finish(r); err != nil {
		return fmt.Errorf("saving the fit: %w", err)
	}
	return nil
}

func (w *Work) finish(r Result) error {
	w.savingData.Lock()
	defer w.savingData.Unlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	s, err := w.writeContent(r)
	if err != nil {
		return err
	}
	manifest, err := encodeManifest(r.Manifest(), s)
	if err != nil {
		return err
	}
	if err := w.checkNames(); err != nil {
		return err
	}
	if err := w.replaceFile(w.staged(w.run, manifestFile), content(manifest)); err != nil {
		return err
	}
	w.closeFiles()
	return w.moveUp()
}

// writeContent writes and syncs all files but fit.json, side by side.
func (w *Work) writeContent(r Result) (storage, error) {
	if err := w.stageDraws(r.Iterations); err != nil {
		return storage{}, err
	}
	draws, names := w.drawsFile.spoolDraws, w.spool.names
	s := storage{Chains: len(w.spool.chains), Iterations: r.Iterations, Files: map[string]digest{}}
	request := w.finalRequest
	if request == nil {
		request = w.current.Request
	}
	writers := map[string]func(io.Writer) error{
		samplerFile: func(out io.Writer) error { return writeStats(out, draws) },
		summaryFile: func(out io.Writer) error { return writeSummary(out, names, r.Summary) },
		designFile: func(out io.Writer) error {
			text, err := encodeJSON(r.Design)
			if err != nil {
				return err
			}
			return content(text)(out)
		},
		requestFile: content(request),
		stateFile:   content([]byte(stateMagic), r.State),
		dataFile:    w.copyEarlierData,
	}
	digests := make([]digest, len(contentFiles))
	var group errgroup.Group
	for i, name := range contentFiles {
		if name == dataFile && w.current.DataRun == w.run {
			digests[i] = w.current.Data
			continue
		}
		group.Go(func() (err error) {
			if name == drawsFile {
				digests[i], s.Batches, err = w.drawsFile.finish()
			} else {
				digests[i], err = w.writeFile(w.staged(w.run, name), writers[name])
			}
			return err
		})
	}
	err := group.Wait()
	for i, name := range contentFiles {
		s.Files[name] = digests[i]
	}
	return s, err
}

func (w *Work) copyEarlierData(out io.Writer) error {
	if w.DataPath() == "" {
		return errors.New("its data was not saved")
	}
	data, err := os.Open(w.DataPath())
	if err != nil {
		return err
	}
	defer data.Close()
	_, err = io.Copy(out, data)
	return err
}

// moveUp moves a complete fit, if there is one, from the stage into the directory. It can be repeated
// from any point. The directory has no fit.json while it has files of two fits.
func (w *Work) moveUp() error {
	run, err := w.newest(manifestFile)
	if run == 0 || err != nil {
		return err
	}
	manifest := w.staged(run, manifestFile)
	if w.atStake || w.run != run {
		if err := syncDirectory(w.stage()); err != nil {
			return err
		}
	}
	if err := remove(w.path(manifestFile)); err != nil {
		return err
	}
	for _, name := range contentFiles {
		if err := unlessMissing(rename(w.staged(run, name), w.path(name))); err != nil {
			return err
		}
	}
	if err := w.clearStage(manifest); err != nil {
		return err
	}
	if err := rename(manifest, w.path(manifestFile)); err != nil {
		return err
	}
	return w.syncDirectories(string(w.layout))
}
