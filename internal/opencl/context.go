package opencl

import (
	"cmp"
	"slices"
	"unsafe"
)

// A Context owns the objects made on one device, and releases them together.
// Objects are made from one goroutine at a time.
type Context struct {
	handle, device uintptr
	queues         []Queue
	releases       []func() error
}

// Open makes a context.
func (d Device) Open() (*Context, error) {
	handle, err := find("clCreateContext").create(0, 1, uintptr(unsafe.Pointer(&d.id)), 0, 0)
	if err != nil {
		return nil, err
	}
	c := &Context{handle: handle, device: d.id}
	c.own("clReleaseContext", handle)
	return c, nil
}

func (c *Context) own(release string, object uintptr) {
	c.releases = append(c.releases, func() error { return find(release).call(object) })
}

// Close waits for the queues, releases every object and returns the first error.
func (c *Context) Close() error {
	var first error
	for _, queue := range c.queues {
		first = cmp.Or(first, queue.Finish().Do())
	}
	for _, release := range slices.Backward(c.releases) {
		first = cmp.Or(first, release())
	}
	c.queues, c.releases = nil, nil
	return first
}

// A Buffer is device memory. The zero Buffer is a kernel's null pointer.
type Buffer struct{ handle uintptr }

// Shared is memory that host and device both use in place, though not at the same time.
type Shared []byte

const (
	readWrite     = 1 << 0
	readOnly      = 1 << 2
	allocHostPtr  = 1 << 4
	copyHostPtr   = 1 << 5
	svmFineGrain  = 1 << 10
	mapReadWrite  = 1<<0 | 1<<1
	mapOverwrite  = 1 << 2
	blocking      = 1
	cacheLinePair = 128
)

func (c *Context) buffer(flags uintptr, size int, data *byte) (Buffer, error) {
	if size == 0 {
		return Buffer{}, nil
	}
	handle, err := find("clCreateBuffer").create(c.handle, flags, uintptr(size), uintptr(unsafe.Pointer(data)))
	if err != nil {
		return Buffer{}, err
	}
	c.own("clReleaseMemObject", handle)
	return Buffer{handle}, nil
}

// Scratch makes a buffer with undefined contents.
func (c *Context) Scratch(size int) (Buffer, error) {
	return c.buffer(readWrite, size, nil)
}

// Upload makes a buffer that holds a copy of data, for kernels to read.
func (c *Context) Upload(data []byte) (Buffer, error) {
	return c.buffer(readOnly|copyHostPtr, len(data), unsafe.SliceData(data))
}

// Fill makes a buffer for kernels to read, which write fills in place.
func (c *Context) Fill(q Queue, size int, write func([]byte)) (Buffer, error) {
	buffer, err := c.buffer(readOnly, size, nil)
	if err != nil || size == 0 {
		return buffer, err
	}
	memory, unmap, err := q.mapBuffer(buffer, size, mapOverwrite)
	if err != nil {
		return Buffer{}, err
	}
	write(memory)
	return buffer, unmap()
}

func (q Queue) mapBuffer(b Buffer, size int, flags uintptr) (memory []byte, unmap func() error, err error) {
	address, err := find("clEnqueueMapBuffer").create(q.handle, b.handle, blocking, flags, 0, uintptr(size), 0, 0, 0)
	if err != nil {
		return nil, nil, err
	}
	return foreign(address, size), func() error {
		return cmp.Or(find("clEnqueueUnmapMemObject").call(q.handle, b.handle, address, 0, 0, 0), q.Finish().Do())
	}, nil
}

// Pinned returns zeroed host memory that the device copies from and to at its full speed.
func (c *Context) Pinned(q Queue, size int) ([]byte, error) {
	buffer, err := c.buffer(readWrite|allocHostPtr, size, nil)
	if err != nil {
		return nil, err
	}
	memory, unmap, err := q.mapBuffer(buffer, size, mapReadWrite)
	if err != nil {
		return nil, err
	}
	c.releases = append(c.releases, unmap)
	clear(memory)
	return memory, nil
}

// Share returns zeroed shared memory, on a device that SharesMemory.
func (c *Context) Share(size int) (Shared, error) {
	allocate := find("clSVMAlloc")
	address, err := allocate.invoke(c.handle, readWrite|svmFineGrain, uintptr(size), cacheLinePair)
	if address == 0 {
		return nil, cmp.Or(err, allocate.check(AllocationFailure))
	}
	c.releases = append(c.releases, func() error {
		_, err := find("clSVMFree").invoke(c.handle, address)
		return err
	})
	memory := foreign(address, size)
	clear(memory)
	return memory, nil
}
