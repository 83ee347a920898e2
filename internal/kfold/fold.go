package kfold

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/zeebo/xxh3"

	"gpusample/internal/export"
	"gpusample/internal/inputerr"
	"gpusample/internal/run"
	"gpusample/internal/savedfit"
	"gpusample/internal/store"
)

// DefaultESS is the bulk ESS of a fold. Its Monte Carlo error is then small beside the standard error of the ELPD.
const DefaultESS = 400

// scoreFile caches a fold's ELPDs in its fit directory, so that the tasks of a job array do the scoring.
const scoreFile = "elpd.bin"

// evaluateFold returns the ELPD of each of a fold's rows, and the reasons not to trust them.
func (p *parent) evaluateFold(ctx context.Context, fold int, rows []int32, o Options, runOptions run.Options) (elpd []float64, problems []string, err error) {
	fit, err := p.completeFold(ctx, fold, rows, o, runOptions)
	if err != nil {
		return nil, nil, err
	}
	defer fit.Close()
	if elpd, err = p.scoreFold(ctx, fit, o.Out != "" && !o.Collect); err != nil {
		return nil, nil, err
	}
	problems = fit.Problems
	if i := slices.IndexFunc(elpd, func(x float64) bool { return math.IsInf(x, 0) || math.IsNaN(x) }); i >= 0 {
		problems = append(problems, fmt.Sprintf("the log predictive density of %s is %v; check that row against the family's support",
			p.Table.FormatLocation(int(p.DataRows[rows[i]])), elpd[i]))
	}
	return elpd, problems, nil
}

func (p *parent) isFoldFinished(fold int) bool {
	return p.directory != "" && store.GetStatus(getFoldDirectory(p.directory, fold)) == store.Finished
}

// openFold returns a finished fold, or nil. It takes no lock, so it cannot disturb a running task.
func (p *parent) openFold(fold int) (*savedfit.Fit, error) {
	if !p.isFoldFinished(fold) {
		return nil, nil
	}
	directory := getFoldDirectory(p.directory, fold)
	fit, err := savedfit.Open(directory)
	if err != nil {
		return nil, fmt.Errorf("%w\nkfold fits a fold again once its directory is removed", err)
	}
	if fit.Seed != p.plan.deriveFoldSeed(fold) {
		_ = fit.Close()
		return nil, inputerr.Errorf("%s belongs to another fit, seed, partition or fold; remove it, or choose another --out", directory)
	}
	return fit, nil
}

// completeFold returns a fold's fit, which it starts, resumes or extends unless o.Collect is set.
func (p *parent) completeFold(ctx context.Context, fold int, rows []int32, o Options, runOptions run.Options) (*savedfit.Fit, error) {
	ess := cmp.Or(o.ESS, DefaultESS)
	fit, err := p.openFold(fold)
	switch {
	case err != nil || fit != nil && (o.Collect || fit.Model.ESS >= ess):
		return fit, err
	case o.Collect:
		return nil, inputerr.Errorf("%s is not finished", getFoldDirectory(p.directory, fold))
	case fit != nil:
		_ = fit.Close()
	}
	if p.directory != "" {
		runOptions.Out, runOptions.Resume = getFoldDirectory(p.directory, fold), true
	}
	runOptions.Progress = func(progress run.Progress) {
		if progress.Phase = fmt.Sprintf("fold %d of %d: %s", fold, p.plan.FoldCount, progress.Phase); o.Progress != nil {
			o.Progress(progress)
		}
	}
	return run.FitSubset(ctx, p.Fit, run.Subset{HeldOutRows: rows, Seed: p.plan.deriveFoldSeed(fold), ESS: ess}, runOptions)
}

// scoreFold returns the ELPD of each row that a fold holds out.
func (p *parent) scoreFold(ctx context.Context, fold *savedfit.Fit, shouldCache bool) ([]float64, error) {
	path, elpd := filepath.Join(getDirectory(fold), scoreFile), make([]float64, len(fold.HeldOutRows))
	cached, _ := os.ReadFile(path) // a cache that is missing, damaged or from other draws is recomputed
	if _, err := binary.Decode(cached, binary.LittleEndian, elpd); err == nil && bytes.Equal(cached, encodeScores(fold, elpd)) {
		return elpd, nil
	}
	scorer, err := p.getScorer()
	if err != nil {
		return nil, err
	}
	if elpd, err = scorer.ComputeELPD(ctx, fold); err != nil || !shouldCache {
		return elpd, err
	}
	return elpd, export.WriteFile(fold.Files, export.Destination{Path: path, Flag: "--out", Force: true}, func(out io.Writer) error {
		_, err := out.Write(encodeScores(fold, elpd))
		return err
	})
}

// encodeScores returns elpd, the fingerprint of the fold's draws, and a checksum of both.
func encodeScores(fold *savedfit.Fit, elpd []float64) []byte {
	encoded, _ := binary.Append(nil, binary.LittleEndian, elpd) // floats always encode
	encoded = append(encoded, fold.Files.GetDrawsFingerprint()...)
	return binary.LittleEndian.AppendUint64(encoded, xxh3.Hash(encoded))
}
