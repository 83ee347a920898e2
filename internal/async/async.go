// Package async runs uncancellable work so that its caller can still return when a context ends.
package async

import (
	"context"
	"fmt"
)

// A Task is work that cannot be cancelled, such as a read from standard input, but need not be waited for.
type Task[T any] struct {
	done   chan struct{}
	result T
	err    error
}

// Start calls work in a new goroutine. A panic becomes the task's error.
func Start[T any](work func() (T, error)) *Task[T] {
	t := &Task[T]{done: make(chan struct{})}
	go func() {
		defer close(t.done)
		defer func() { // the caller could not recover a panic of this goroutine
			if cause := recover(); cause != nil {
				t.err = fmt.Errorf("internal error, please report it: %v", cause)
			}
		}()
		t.result, t.err = work()
	}()
	return t
}

// Wait returns the result, or ctx's error as soon as ctx ends. The latter has priority, because an interrupt may have
// truncated the data in a pipe.
func (t *Task[T]) Wait(ctx context.Context) (none T, err error) {
	select {
	case <-t.done:
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return none, ctx.Err()
	}
	return t.result, t.err
}
