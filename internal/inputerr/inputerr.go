// Package inputerr marks the errors that the user's input causes, to distinguish them from those of a device or a disk.
package inputerr

import (
	"errors"
	"fmt"
	"strings"
)

// ErrInput matches, with errors.Is, every error that a change to the input can fix.
var ErrInput = errors.New("bad input")

type inputError struct{ error }

func (inputError) Is(target error) bool { return target == ErrInput }
func (e inputError) Unwrap() error      { return e.error }

// Errorf formats an error like fmt.Errorf and makes it match ErrInput.
// The message gives the source location, the cause and the remedy.
func Errorf(format string, args ...any) error {
	return inputError{fmt.Errorf(format, args...)}
}

// Suggest returns `; did you mean "x"?` for the known name nearest to name, or "" if none is near.
func Suggest(name string, known []string) string {
	nameRunes := []rune(strings.ToLower(name))
	best, bestDistance := "", min(len(nameRunes)/3+1, 3)+1
	for _, candidate := range known {
		candidateRunes := []rune(strings.ToLower(candidate))
		if max(len(candidateRunes)-len(nameRunes), len(nameRunes)-len(candidateRunes)) >= bestDistance {
			continue
		}
		if d := computeEditDistance(nameRunes, candidateRunes); d < bestDistance && d < len(nameRunes) {
			best, bestDistance = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

func computeEditDistance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i, x := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j, y := range b {
			if x != y {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
