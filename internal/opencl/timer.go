package opencl

import (
	"cmp"
	"time"
	"unsafe"
)

// An Interval is a period on a device's clock.
type Interval struct{ Start, End time.Duration }

// A Timer reads from OpenCL's events when a sequence of commands ran. It allocates nothing.
type Timer struct {
	first, last        *Command
	getInfo, release   function
	infoArgs, eventArg []uintptr
	nanoseconds        uint64 // infoArgs points here
}

// NewTimer makes two commands of one queue, which may be the same, record events.
func (c *Context) NewTimer(first, last *Command) *Timer {
	t := &Timer{first: first, last: last, getInfo: find("clGetEventProfilingInfo"), release: find("clReleaseEvent"), eventArg: []uintptr{0}}
	t.infoArgs = []uintptr{0, 0, unsafe.Sizeof(t.nanoseconds), uintptr(unsafe.Pointer(&t.nanoseconds)), 0}
	for _, command := range []*Command{first, last} {
		command.args[len(command.args)-1] = uintptr(unsafe.Pointer(&command.event))
	}
	c.releases = append(c.releases, t.releaseEvents) // those of a sequence that failed
	return t
}

// ReadInterval returns when the first command started and the last one ended. It must follow each Finish.
func (t *Timer) ReadInterval() (Interval, error) {
	const profilingStart, profilingEnd = 0x1282, 0x1283
	if t.first.event == 0 || t.last.event == 0 { // the driver dropped a command
		return Interval{}, t.releaseEvents()
	}
	start, startErr := t.readTime(t.first.event, profilingStart)
	end, endErr := t.readTime(t.last.event, profilingEnd)
	return Interval{start, end}, cmp.Or(startErr, endErr, t.releaseEvents())
}

func (t *Timer) readTime(event, property uintptr) (time.Duration, error) {
	t.infoArgs[0], t.infoArgs[1] = event, property
	err := t.getInfo.call(t.infoArgs...)
	return time.Duration(t.nanoseconds), err
}

func (t *Timer) releaseEvents() (err error) {
	for _, command := range [2]*Command{t.first, t.last} {
		if command.event != 0 {
			t.eventArg[0], command.event = command.event, 0
			err = cmp.Or(err, t.release.call(t.eventArg...))
		}
	}
	return err
}
