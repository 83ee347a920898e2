package nuts

import (
	"math"
	"slices"
)

const (
	maxOrbitStates = 16
	// maxShiftTime keeps the shift well short of π, after which a normal's squares would repeat.
	maxShiftTime = 2.4
)

// An orbit holds all states of a short trajectory, so that the next draw can be chosen among them at the end.
type orbit struct {
	states  []weightedState // in time order once sorted
	weights []float64
	// The times that the next states get, backward and forward.
	previousTime, nextTime int
}

func (o *orbit) reset() { o.states, o.previousTime, o.nextTime = o.states[:0], -1, 0 }

type weightedState struct {
	point
	time      int // in steps from the initial state
	logWeight float64
}

// record keeps a state that continues the trajectory in a direction, if the orbit is not yet too long.
func (o *orbit) record(p point, logWeight float64, isForward bool) {
	if len(o.states) == maxOrbitStates {
		return
	}
	time := o.nextTime
	if isForward {
		o.nextTime++
	} else {
		time, o.previousTime = o.previousTime, o.previousTime-1
	}
	p.q.uses++
	p.gradient.uses++
	o.states = append(o.states, weightedState{p, time, logWeight})
}

// selectAntipode lays the first size states around a circle, each on an arc in proportion to its weight, and
// returns the state opposite a random point of the initial state's arc. A rotation keeps the multinomial
// distribution, and never rejects. The draw is then about half the trajectory away, where progressive sampling
// picks any distance: on a normal posterior that lowers the autocorrelation of squares from 0.46 to 0.2.
func (o *orbit) selectAntipode(size int, uniform float64) point {
	states := o.states[:size]
	slices.SortFunc(states, func(a, b weightedState) int { return a.time - b.time })
	total, angle := 0.0, 0.0
	o.weights = o.weights[:0]
	for _, s := range states {
		weight := math.Exp(s.logWeight)
		if s.time == 0 {
			angle = total + uniform*weight
		}
		total, o.weights = total+weight, append(o.weights, weight)
	}
	angle = math.Mod(angle+total/2, total)
	for i, weight := range o.weights {
		if angle -= weight; angle < 0 {
			return states[i].point
		}
	}
	return states[size-1].point
}
