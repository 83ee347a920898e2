package store

// A Status says what a directory holds.
type Status int

// The statuses.
const (
	Absent     Status = iota // no fit, and no stage
	Unfinished               // a fit that is running or was interrupted
	Finished                 // a whole fit, sound or damaged, which another run may be replacing or extending
)

// GetStatus inspects dir without locking it or reading its checksums.
func GetStatus(dir string) Status {
	l := layout(dir)
	switch run, _ := l.newest(manifestFile); { // Open and Begin report the error
	case run == 0 && l.holdsFit(): // otherwise Begin must complete the move
		return Finished
	case exists(l.stage()):
		return Unfinished
	}
	return Absent
}
