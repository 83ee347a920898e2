// Package run fits a model: it resolves the request, runs the sampling loop, saves checkpoints and resumes from them.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"gpusample/gpu"
	"gpusample/internal/async"
	"gpusample/internal/backend"
	"gpusample/internal/config"
	"gpusample/internal/inputerr"
	"gpusample/internal/loader"
	"gpusample/internal/model"
	"gpusample/internal/savedfit"
	"gpusample/internal/store"
)

// ErrUnfinished matches, with errors.Is, the errors of Run after which Options.Resume goes on with the fit.
var ErrUnfinished = errors.New("the fit is unfinished")

type unfinishedError struct{ error }

func (unfinishedError) Is(target error) bool { return target == ErrUnfinished }

func (e unfinishedError) Unwrap() error { return e.error }

// Run fits a model and saves the fit. If ctx ends first, it saves a checkpoint and returns ctx's error.
func Run(ctx context.Context, spec config.Spec, o Options) (*savedfit.Fit, error) {
	selector, err := o.Prepare()
	if err != nil {
		return nil, err
	}
	var temporaryDirectory string
	if o.Out == "" {
		if temporaryDirectory, err = os.MkdirTemp("", "gpusample"); err != nil {
			return nil, err
		}
		o.Out = temporaryDirectory
	}
	var fit *savedfit.Fit
	if err = runInDirectory(ctx, spec, &o, selector, temporaryDirectory != ""); err == nil {
		fit, err = savedfit.Open(o.Out)
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(temporaryDirectory))
	}
	fit.TemporaryDirectory = temporaryDirectory
	return fit, nil
}

// runInDirectory locks o.Out during the fit. A run that fails before it has anything to resume leaves o.Out unchanged.
func runInDirectory(ctx context.Context, spec config.Spec, o *Options, selector backend.Selector, isTemporary bool) (err error) {
	state := &samplingState{}
	clock := &stopwatch{lastLap: time.Now(), total: &state.Seconds.Total}
	work, err := store.Begin(ctx, o.Out, o.selectStoreMode(), o.Note)
	if err != nil {
		return err
	}
	checkpoints := &checkpointer{work: work, state: state, samplerVersion: o.SamplerVersion, interval: o.CheckpointInterval, lastSaveTime: time.Now()}
	defer func() {
		_ = checkpoints.dataCopy.Wait() // whatever needed the data has reported its failure
		isInterrupted := ctx.Err() != nil && errors.Is(err, ctx.Err())
		// Under Force, a request without a state would displace an earlier checkpoint.
		isResumable := checkpoints.spool != nil && (checkpoints.savedState != nil || !o.Force && !errors.Is(err, inputerr.ErrInput))
		switch {
		case err == nil:
		case !isTemporary && (isInterrupted || isResumable):
			err = unfinishedError{err}
		default:
			work.Discard()
		}
		err = errors.Join(err, work.Close())
	}()

	defer selector.Preload(ctx, spec.Data)()
	resolver := requestResolver{
		work: work, checkpoints: checkpoints, outputDirectory: o.Out, isResume: o.Resume, device: selector.Choice, inMemory: o.Table, note: o.Note,
		precision: o.Precision, parent: o.parent,
	}
	in, err := resolver.resolve(ctx, spec)
	if err != nil {
		return err
	}
	if isFinished, err := resolver.isTargetMet(in.spec); isFinished || err != nil {
		work.Discard()
		return err
	}
	if checkpoints.isObsolete {
		o.Note(fmt.Sprintf("The checkpoint in %s is from another version of the sampler, so sampling starts afresh. "+
			"A finished fit there is kept until the new one is complete.", o.Out))
		checkpoints.startDataCopy(in.table) // an earlier release's copy may hold an absolute path
	}
	clock.lap(&state.Seconds.Read)

	o.Progress(Progress{Phase: phaseSetup})
	loop := &samplingLoop{spec: in.spec, state: state, checkpoints: checkpoints, clock: clock, progress: progressReporter{callback: o.Progress}, note: o.Note}
	if loop.model, err = loader.BuildModel(ctx, in.spec, in.table, o.Note); err != nil {
		return err
	}
	if err := o.parent.checkVariables(loop.model); err != nil {
		return err
	}
	loop.parentState = o.parent.findAdaptation(loop.model)
	loop.precision, selector.Precision = in.precision, in.precision
	choice, chains := cmp.Or(in.device, state.Device, backend.Auto), cmp.Or(state.Chains, in.spec.Chains)
	engine, err := openEngine(ctx, loop.model, selector, choice, chains)
	if err != nil {
		return err
	}
	return sampleWithFallback(ctx, loop, selector, engine)
}

// openEngine returns at once when ctx ends, although a driver cannot be interrupted while it builds kernels.
func openEngine(ctx context.Context, m *model.Model, selector backend.Selector, choice string, chains int) (*backend.Engine, error) {
	opening := async.Start(func() (*backend.Engine, error) { return selector.Open(m, choice, chains) })
	engine, err := opening.Wait(ctx)
	if ctx.Err() != nil && engine == nil {
		go func() {
			if abandoned, err := opening.Wait(context.WithoutCancel(ctx)); err == nil {
				_ = abandoned.Close()
			}
		}()
		return nil, ctx.Err()
	}
	if err != nil {
		return selector.FallBack(err, m, choice, chains)
	}
	return engine, nil
}

// sampleWithFallback runs the loop and closes engine. If the device fails and selector permits a fallback, sampling
// continues from the last checkpoint on the CPU.
func sampleWithFallback(ctx context.Context, loop *samplingLoop, selector backend.Selector, engine *backend.Engine) error {
	for {
		if engine.FallbackNote != "" {
			loop.note(engine.FallbackNote)
		}
		err := loop.spec.CheckSize(len(loop.model.Names), engine.Chains)
		if err == nil {
			err = loop.runInAccuratePrecision(ctx, engine)
		}
		_ = engine.Close() // the draws no longer depend on it
		if !errors.Is(err, gpu.ErrDevice) {
			return err
		}
		if engine, err = selector.FallBack(err, loop.model, engine.Choice, engine.Chains); err != nil {
			return err
		}
		if err := loop.checkpoints.restoreState(); err != nil {
			return errors.Join(err, engine.Close())
		}
	}
}
