package gpu

import (
	"gpusample/internal/opencl"
	"gpusample/kernels"
)

// slots is the host's view of the kernel's `in` and `out`, in either precision.
type slots interface {
	writeCoefficients(slot int, coef []float64)
	// readResult returns the log-likelihood, and whether it and the gradient are finite.
	readResult(slot int, grad []float64) (logp float64, isFinite bool)
	// beginLaunch marks the first count slots with a new sequence number, which the kernel returns as proof that it ran.
	beginLaunch(count int)
	hasFreshResults(count int) bool
}

type scalarSlots[T float32 | float64] struct {
	in, out        []T
	pitch          int
	reference      []float64 // subtracted from the coefficients, or nil in double precision
	sequenceNumber T
}

func newSlots(l *launcher, e *expansion) slots {
	if e == nil {
		return &scalarSlots[float64]{in: opencl.View[float64](l.in), out: opencl.View[float64](l.out), pitch: l.pitch}
	}
	return &scalarSlots[float32]{in: opencl.View[float32](l.in), out: opencl.View[float32](l.out), pitch: l.pitch, reference: e.reference}
}

func (s *scalarSlots[T]) writeCoefficients(slot int, coef []float64) {
	in := s.in[kernels.HeaderLength+slot*s.pitch+firstCoefficient:][:len(coef)]
	if doubles, ok := any(&s.in).(*[]float64); ok {
		copy((*doubles)[kernels.HeaderLength+slot*s.pitch+firstCoefficient:], coef)
		return
	}
	for k, origin := range s.reference[:len(coef)] {
		in[k] = T(coef[k] - origin)
	}
}

func (s *scalarSlots[T]) readResult(slot int, grad []float64) (logp float64, isFinite bool) {
	out := s.out[slot*s.pitch+firstCoefficient:]
	high, low := out[len(grad)], out[len(grad)+1]
	isFinite = (high+low)*0 == 0 // the product is NaN otherwise
	for k, x := range out[:len(grad)] {
		if grad[k] = float64(x); x*0 != 0 {
			isFinite = false
		}
	}
	return float64(high) + float64(low), isFinite
}

func (s *scalarSlots[T]) beginLaunch(count int) {
	const period = 1 << 24 // fp32 holds the integers up to here
	s.sequenceNumber = T(int(s.sequenceNumber)%period + 1)
	s.in[0] = T(count)
	for slot := range count {
		s.in[kernels.HeaderLength+slot*s.pitch] = s.sequenceNumber
	}
}

func (s *scalarSlots[T]) hasFreshResults(count int) bool {
	for slot := range count {
		if s.out[slot*s.pitch] != s.sequenceNumber {
			return false
		}
	}
	return true
}
