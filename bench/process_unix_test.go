//go:build unix

package main

import (
	"errors"
	"testing"
	"time"
)

func TestTimeoutKillsDescendants(t *testing.T) {
	b := &bench{timeout: 50 * time.Millisecond}
	// A surviving sleep would keep stdout open, and runTimed would wait for it.
	result, err := b.runTimed(t.Context(), 0, nil, "sh", "-c", "sleep 60 & wait")
	if !errors.Is(err, timeoutError(b.timeout)) || result.seconds > 30 {
		t.Errorf("got %v after %v s, expected a timeout after %v", err, result.seconds, b.timeout)
	}
}

func TestSectionTimeoutCoversOnlyTheTimedSection(t *testing.T) {
	const sectionTimeout = 100 * time.Millisecond
	b := &bench{timeout: time.Minute}
	for script, expected := range map[string]error{
		`sleep 0.2; printf 'timer: start\ntimer: stop\n'; sleep 0.2`: nil,
		`echo timer: start; sleep 60; echo timer: stop`:              timeoutError(sectionTimeout),
	} {
		if _, err := b.runTimed(t.Context(), sectionTimeout, nil, "sh", "-c", script); !errors.Is(err, expected) {
			t.Errorf("%s: got %v, expected %v", script, err, expected)
		}
	}
}
