package opencl

import "unsafe"

// A Queue runs its commands in order.
type Queue struct{ handle uintptr }

// Queue makes a queue whose commands a Timer can time.
func (c *Context) Queue() (Queue, error) {
	const profilingEnable = 1 << 1
	handle, err := find("clCreateCommandQueue").create(c.handle, c.device, profilingEnable)
	if err != nil {
		return Queue{}, err
	}
	c.own("clReleaseCommandQueue", handle)
	c.queues = append(c.queues, Queue{handle})
	return Queue{handle}, nil
}

// A Command is a call with its arguments laid out beforehand, so that repeating it allocates nothing.
type Command struct {
	function             function
	args                 []uintptr
	global, local, event uintptr // args point here
}

// Do makes the call. Only the command of Finish waits for the device.
func (c *Command) Do() error {
	return c.function.call(c.args...)
}

// Launch runs a kernel on at least the given number of work-items, in work-groups of the given size.
func (q Queue) Launch(k Kernel, items, group int) *Command {
	c := &Command{function: find("clEnqueueNDRangeKernel"), local: uintptr(group)}
	c.SetItemCount(items)
	c.args = []uintptr{q.handle, k.handle, 1, 0, uintptr(unsafe.Pointer(&c.global)), uintptr(unsafe.Pointer(&c.local)), 0, 0, 0}
	return c
}

// SetItemCount changes the work-items of a command from Launch.
func (c *Command) SetItemCount(items int) {
	c.global = (uintptr(items) + c.local - 1) / c.local * c.local
}

// SetByteCount limits a command from Write or Read to the start of its memory.
func (c *Command) SetByteCount(size int) {
	const sizeArgument = 4
	c.args[sizeArgument] = uintptr(size)
}

// Write copies memory from Context.Pinned to a buffer.
func (q Queue) Write(to Buffer, pinned []byte) *Command {
	return q.transfer("clEnqueueWriteBuffer", to, pinned)
}

// Read copies a buffer to memory from Context.Pinned.
func (q Queue) Read(from Buffer, pinned []byte) *Command {
	return q.transfer("clEnqueueReadBuffer", from, pinned)
}

func (q Queue) transfer(name string, b Buffer, pinned []byte) *Command {
	return &Command{function: find(name), args: []uintptr{q.handle, b.handle, 0, 0, uintptr(len(pinned)), uintptr(unsafe.Pointer(&pinned[0])), 0, 0, 0}}
}

// Finish waits for all earlier commands.
func (q Queue) Finish() *Command {
	return &Command{function: find("clFinish"), args: []uintptr{q.handle}}
}
