package gpu

import (
	"cmp"
	"slices"

	"gpusample/internal/opencl"
	"gpusample/kernels"
)

// A launcher holds one batch's queue, memory and commands.
type launcher struct {
	*shape
	queue       opencl.Queue
	program     opencl.Program
	in, out     []byte // on the host
	memory      []any  // in, out and rows, as kernel arguments
	write, read *opencl.Command
	launches    []kernelLaunch
	commands    []*opencl.Command // all of those, in order
	finish      *opencl.Command
	timer       *opencl.Timer
}

type kernelLaunch struct {
	*opencl.Command
	itemsPerLane int
}

// The kernel's stages.
const (
	transposeStage = 1 << iota
	cellsStage
	productStage
	sumStage
	setOut
	addOut
)

// A pass is one launch of the kernel.
type pass struct {
	stages, tasks, itemsPerTask int
	itemRange
}

// newLauncher lays out the commands. With shared memory they are only launches; otherwise the chains'
// numbers go through pinned memory.
func newLauncher(c *opencl.Context, program opencl.Program, s *shape, tiles [][]any, chains int, shared bool) (*launcher, error) {
	queue, err := c.Queue()
	if err != nil {
		return nil, err
	}
	l := &launcher{shape: s, queue: queue, program: program, finish: queue.Finish()}
	slots := ceilDiv(chains, s.width) * s.width
	rows, err := c.Scratch(s.height * slots * s.getScalarSize())
	if err != nil {
		return nil, err
	}
	inSize, outSize := s.computeTransferSizes(slots)
	if shared {
		in, inErr := c.Share(inSize)
		out, outErr := c.Share(outSize)
		if err := cmp.Or(inErr, outErr); err != nil {
			return nil, err
		}
		l.in, l.out, l.memory = in, out, []any{in, out, rows}
	} else {
		in, inErr := c.Pinned(queue, inSize)
		out, outErr := c.Pinned(queue, outSize)
		deviceIn, deviceInErr := c.Scratch(inSize)
		deviceOut, deviceOutErr := c.Scratch(outSize)
		if err := cmp.Or(inErr, outErr, deviceInErr, deviceOutErr); err != nil {
			return nil, err
		}
		l.in, l.out, l.memory = in, out, []any{deviceIn, deviceOut, rows}
		l.write, l.read = queue.Write(deviceIn, in), queue.Read(deviceOut, out)
		l.commands = append(l.commands, l.write)
	}
	for i, p := range s.plans {
		for _, pass := range s.listPasses(p) {
			if err := l.addLaunch(pass, tiles[i], slots/s.width); err != nil {
				return nil, err
			}
		}
	}
	if !shared {
		l.commands = append(l.commands, l.read)
	}
	l.timer = c.NewTimer(l.commands[0], l.commands[len(l.commands)-1])
	return l, nil
}

// computeTransferSizes returns the bytes that a number of slots take in the kernel's `in` and `out`.
func (s *shape) computeTransferSizes(slots int) (in, out int) {
	return (kernels.HeaderLength + slots*s.pitch) * s.getScalarSize(), slots * s.pitch * s.getScalarSize()
}

// listPasses returns the launches of one tile.
func (s *shape) listPasses(p *plan) []pass {
	outputs := itemRange{end: s.inputs + 1}
	last := sumStage | setOut
	if p.first > 0 {
		last = sumStage | addOut
	}
	if !s.gpu && len(p.runs) == 1 { // one work-item can do the stages in turn
		return []pass{{transposeStage | cellsStage | last, 1, outputs.end, outputs}}
	}
	cover := func(stages int, items itemRange) pass {
		count, itemsPerTask := items.end-items.first, 1
		if !s.gpu {
			const minItemsPerTask = 2048
			itemsPerTask = ceilDiv(count, min(ceilDiv(count, minItemsPerTask), len(p.runs)))
		}
		return pass{stages, ceilDiv(count, itemsPerTask), itemsPerTask, items}
	}
	var passes []pass
	if p.first == 0 {
		passes = append(passes, cover(transposeStage, itemRange{end: s.inputs}))
	}
	passes = append(passes, pass{stages: cellsStage, tasks: len(p.runs)})
	if len(p.products) > 0 {
		passes = append(passes, pass{stages: productStage, tasks: len(p.products)})
	}
	for _, step := range p.steps {
		passes = append(passes, cover(sumStage, step))
	}
	return append(passes, cover(last, outputs))
}

func (l *launcher) addLaunch(pass pass, tile []any, maxLanes int) error {
	// PoCL hands its first thread half of the work-groups and one more, which is both of two.
	// Idle work-groups between the tasks even that out.
	group, spacing := 1, 4
	if l.gpu {
		group, spacing = 128, 1
	} else if pass.tasks*maxLanes == 1 {
		spacing = 1
	}
	kernel, err := l.program.Kernel("evaluate", slices.Concat([]any{
		pass.stages, pass.tasks, pass.itemsPerTask, pass.first, pass.end, spacing,
		l.height, l.pitch, l.inputs, l.columnCount, len(l.factors), len(l.terms),
	}, l.memory, tile)...)
	if err != nil {
		return err
	}
	if group, err = kernel.GroupSize(group); err != nil {
		return err
	}
	launch := kernelLaunch{l.queue.Launch(kernel, pass.tasks*maxLanes*spacing, group), pass.tasks * spacing}
	l.launches, l.commands = append(l.launches, launch), append(l.commands, launch.Command)
	return nil
}

// launch evaluates the first slotCount slots, waits, and returns the device's times. It neither transfers
// nor computes the other lanes.
func (l *launcher) launch(slotCount int) (opencl.Interval, error) {
	lanes := ceilDiv(slotCount, l.width)
	if l.write != nil {
		inSize, outSize := l.computeTransferSizes(lanes * l.width)
		l.write.SetByteCount(inSize)
		l.read.SetByteCount(outSize)
	}
	for _, launch := range l.launches {
		launch.SetItemCount(launch.itemsPerLane * lanes)
	}
	for _, command := range l.commands {
		if err := command.Do(); err != nil {
			return opencl.Interval{}, err
		}
	}
	if err := l.finish.Do(); err != nil {
		return opencl.Interval{}, err
	}
	return l.timer.ReadInterval()
}
