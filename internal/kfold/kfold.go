// Package kfold cross-validates saved fits by refitting them without each fold of their rows.
package kfold

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gpusample/internal/config"
	"gpusample/internal/export"
	"gpusample/internal/inputerr"
	"gpusample/internal/loo"
	"gpusample/internal/run"
	"gpusample/internal/savedfit"
)

// Options has the fields of gpusample.KFoldOptions, which documents them.
type Options struct {
	Folds       int
	Seed        uint64
	Group, Data string
	GroupLabels []string
	ESS         int
	Out         string
	Fold        int
	Collect     bool
	Pointwise   string
	Force       bool
	Device      string
	Progress    func(run.Progress)
	Note        func(string)
}

func (o *Options) validate() error {
	switch {
	case o.Out == "" && (o.Fold != 0 || o.Collect):
		return inputerr.Errorf("--fold and --collect need --out, the directory that holds the folds")
	case o.Fold != 0 && (o.Collect || o.Pointwise != ""):
		return inputerr.Errorf("--fold fits one fold, and --collect and --pointwise need all; give them in a later command")
	case o.Data != "" && o.Group == "":
		return inputerr.Errorf("--data supplies only the column of --group; give --group, or leave out --data")
	case o.Group != "" && o.GroupLabels != nil:
		return inputerr.Errorf("Group and GroupLabels both define the groups; set only one of them")
	case o.ESS < 0 || o.ESS > config.MaxIterations:
		return inputerr.Errorf("--ess is %d, and must be from 1 to the limit of %d", o.ESS, config.MaxIterations)
	}
	return nil
}

func (o *Options) getPointwiseDestination() export.Destination {
	return export.Destination{Path: o.Pointwise, Flag: "--pointwise", Force: o.Force}
}

// A parent is a fit to all rows, with the directory of its folds.
type parent struct {
	loo.FittedRows
	directory string // "" if the folds are temporary
	plan      plan
	getScorer func() (*loo.HeldOutScorer, error)
}

// Compare cross-validates fits, which are given by name, on the same folds, and ranks them, the best first.
func Compare(ctx context.Context, fits map[string]*savedfit.Fit, o Options) ([]*Result, error) {
	runOptions := run.Options{Device: o.Device, Note: dropRepeatedNotes(o.Note)}
	if _, err := runOptions.Prepare(); err != nil {
		return nil, err
	}
	parents, err := loadParents(fits, o)
	if err != nil || len(parents) == 0 {
		return nil, err
	}
	groups, err := readGroups(ctx, parents, o)
	if err != nil {
		return nil, err
	}
	partition, err := newPartition(len(parents[0].DataRows), groups, o.Folds, o.Seed)
	if err != nil {
		return nil, err
	}
	if o.Fold < 0 || o.Fold > partition.foldCount {
		return nil, inputerr.Errorf("--fold is %d, and must be from 1 to %d, the number of folds", o.Fold, partition.foldCount)
	}
	digest := fmt.Sprintf("%016x", partition.computeDigest())
	for _, p := range parents {
		p.plan = plan{Fit: p.Fit.Files.GetDrawsFingerprint(), FoldCount: partition.foldCount, Seed: o.Seed, Group: o.Group, Partition: digest}
	}
	if o.Out != "" {
		if err := prepareDirectories(parents, o); err != nil {
			return nil, err
		}
	}
	results := make([]*Result, len(parents))
	for i, p := range parents {
		if results[i], err = p.crossValidate(ctx, partition, o, runOptions); err != nil {
			return nil, err
		}
	}
	rankResults(results)
	if o.Pointwise != "" {
		err = savePointwise(parents[0].Fit, o.getPointwiseDestination(), results)
	}
	return results, err
}

// loadParents makes the checks that need no fold, so that they fail before the first is fitted.
func loadParents(fits map[string]*savedfit.Fit, o Options) (parents []*parent, err error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	all, err := loo.LoadComparableRows(fits)
	if err != nil {
		return nil, err
	}
	for _, rows := range all {
		if o.Pointwise != "" {
			if err := export.CheckReplaceable(rows.Fit.Files, o.getPointwiseDestination()); err != nil {
				return nil, err
			}
		}
		parents = append(parents, &parent{FittedRows: rows, getScorer: sync.OnceValues(rows.NewScorer)})
	}
	return parents, nil
}

// prepareDirectories gives each fit its directory, which is o.Out if there is one fit, and saves its plan there.
func prepareDirectories(parents []*parent, o Options) error {
	var unsaved []*parent
	var missing []string
	for i, p := range parents {
		if p.directory = o.Out; len(parents) > 1 {
			p.directory = filepath.Join(o.Out, deriveSubdirectory(parents, i))
		}
		if isSaved, err := p.checkPlan(); err != nil {
			return err
		} else if !isSaved && !o.Collect {
			unsaved = append(unsaved, p)
		}
		if folds := p.listMissingFolds(); o.Collect && folds != nil {
			missing = append(missing, fmt.Sprintf("%s lacks these folds: %s", p.directory, strings.Join(folds, ",")))
		}
	}
	if missing != nil {
		return inputerr.Errorf("%s; run each with --fold, or leave out --collect", strings.Join(missing, "; "))
	}
	for _, p := range unsaved {
		if err := p.savePlan(); err != nil {
			return err
		}
	}
	return nil
}

// deriveSubdirectory returns the last element of a fit's name, and its index too if other fits share that.
func deriveSubdirectory(parents []*parent, index int) string {
	name := filepath.Base(parents[index].Name)
	isShared := slices.ContainsFunc(parents, func(other *parent) bool {
		return other != parents[index] && strings.EqualFold(filepath.Base(other.Name), name)
	})
	if !filepath.IsLocal(name) || name == "." {
		name, isShared = "fit", true
	}
	if isShared {
		name += "-" + strconv.Itoa(index+1)
	}
	return name
}

func (p *parent) listMissingFolds() (folds []string) {
	for fold := 1; fold <= p.plan.FoldCount; fold++ {
		if !p.isFoldFinished(fold) {
			folds = append(folds, strconv.Itoa(fold))
		}
	}
	return folds
}

func (p *parent) crossValidate(ctx context.Context, partition *foldPartition, o Options, runOptions run.Options) (*Result, error) {
	if missing := p.listMissingFolds(); o.Fold == 0 && missing != nil && len(missing) < partition.foldCount {
		runOptions.Note(fmt.Sprintf("Fitting the folds that %s lacks: %s.", p.directory, strings.Join(missing, ",")))
	}
	result, elpd := &Result{Name: p.Name}, make([]float64, len(p.DataRows))
	for fold := 1; fold <= partition.foldCount; fold++ {
		if o.Fold != 0 && o.Fold != fold {
			continue
		}
		rows := partition.listRows(fold)
		scores, problems, err := p.evaluateFold(ctx, fold, rows, o, runOptions)
		if err != nil {
			return nil, fmt.Errorf("fold %d of %s: %w", fold, p.Name, err)
		}
		for i, row := range rows {
			elpd[row] = scores[i]
		}
		for _, problem := range problems {
			result.Problems = append(result.Problems, fmt.Sprintf("fold %d: %s", fold, problem))
		}
	}
	for row, fold := range partition.foldOfRow {
		if o.Fold == 0 || o.Fold == int(fold) {
			result.Pointwise = append(result.Pointwise, Pointwise{Row: int(p.DataRows[row]) + 1, Fold: int(fold), ELPD: elpd[row], unit: partition.unitOfRow[row]})
		}
	}
	return result, nil
}

// dropRepeatedNotes passes on each note once, since all folds have the same ones about the data.
func dropRepeatedNotes(note func(string)) func(string) {
	isSeen := map[string]bool{}
	return func(text string) {
		if note != nil && !isSeen[text] {
			isSeen[text] = true
			note(text)
		}
	}
}
