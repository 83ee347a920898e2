package kfold

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"gpusample/internal/export"
	"gpusample/internal/inputerr"
	"gpusample/internal/store"
	"gpusample/internal/stream"
)

const planFile = "kfold.json"

// A plan identifies the folds of one fit.
type plan struct {
	Fit       string `json:"fit"` // the fingerprint of its draws
	FoldCount int    `json:"folds"`
	Seed      uint64 `json:"seed"`
	Group     string `json:"group,omitempty"`
	Partition string `json:"partition"`
}

// deriveFoldSeed returns the seed of a fold's fit. It thus marks the fold, finished or not, as one of this plan.
func (p plan) deriveFoldSeed(fold int) uint64 {
	const discardedBits = 11 // a reader of fit.json may hold numbers as float64
	return uint64(stream.HashLabels(p.Fit, p.Partition).Combine(p.Seed).Combine(uint64(fold))) >> discardedBits
}

// describeDifference says how the saved plan differs from p.
func (p plan) describeDifference(saved plan) string {
	switch {
	case saved.Fit != p.Fit:
		return "of another fit"
	case saved.FoldCount != p.FoldCount:
		return fmt.Sprintf("for --folds %d, not %d", saved.FoldCount, p.FoldCount)
	case saved.Seed != p.Seed:
		return fmt.Sprintf("for --seed %d, not %d", saved.Seed, p.Seed)
	case saved.Group != p.Group:
		return fmt.Sprintf("for --group %q, not %q", saved.Group, p.Group)
	}
	return "of another partition of the rows"
}

func getFoldDirectory(directory string, fold int) string {
	return filepath.Join(directory, fmt.Sprintf("fold-%d", fold))
}

// checkPlan refuses a directory with folds of another plan, and reports whether p's plan is the one saved there.
func (p *parent) checkPlan() (isSaved bool, err error) {
	path := filepath.Join(p.directory, planFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, inputerr.Errorf("%s cannot hold folds: %w; choose another --out", p.directory, err)
	}
	var saved plan
	if json.Unmarshal(text, &saved) != nil || saved.Partition == "" {
		return false, inputerr.Errorf("%s cannot be read as a plan of kfold; remove it, or choose another --out", path)
	}
	for fold := 1; saved != p.plan && fold <= saved.FoldCount; fold++ {
		if store.GetStatus(getFoldDirectory(p.directory, fold)) != store.Absent {
			return false, inputerr.Errorf("%s holds folds %s; give the same fit and flags, or choose another --out", p.directory, p.plan.describeDifference(saved))
		}
	}
	return saved == p.plan, nil
}

// savePlan is atomic, so the tasks of a job array may all call it.
func (p *parent) savePlan() error {
	destination := export.Destination{Path: filepath.Join(p.directory, planFile), Flag: "--out", Force: true}
	return export.WriteFile(p.Fit.Files, destination, func(out io.Writer) error { return json.NewEncoder(out).Encode(p.plan) })
}
