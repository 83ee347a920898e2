// Package stream gives each simulated quantity its own stream of random numbers, so that a result depends
// neither on the order of evaluation nor on the number of cores.
package stream

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
)

// A Key identifies what a stream simulates. It derives from labels and values, never from an index into a
// table, so that separate calls agree on one quantity and are independent on two.
type Key uint64

// HashLabels returns the key of a list of labels.
func HashLabels(labels ...string) Key {
	hash := fnv.New64a()
	_, _ = fmt.Fprintf(hash, "%q", labels) // a hash never fails
	return Key(Mix(hash.Sum64()))
}

// Combine derives a key from k and a value.
func (k Key) Combine(value uint64) Key { return Key(Mix(Mix(uint64(k)) + value)) }

// CombineNumber derives a key from k and a number.
func (k Key) CombineNumber(x float64) Key { return k.Combine(EncodeNumber(x)) }

// EncodeNumber returns the bits of x, which are the same for both zeros and for all NaNs.
func EncodeNumber(x float64) uint64 {
	if math.IsNaN(x) {
		x = math.NaN()
	}
	return math.Float64bits(x + 0) // -0 + 0 is 0
}

// Mix is the output function of SplitMix64, which keeps the streams of neighbouring keys unrelated.
func Mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// A Generator produces the streams of one seed, for one goroutine.
type Generator struct {
	seed   uint64
	source rand.PCG
	random *rand.Rand
}

// NewGenerator returns a generator for a seed.
func NewGenerator(seed uint64) *Generator {
	g := &Generator{seed: Mix(seed)}
	g.random = rand.New(&g.source)
	return g
}

// Start begins the stream of a key and a posterior draw, and ends the previous one.
func (g *Generator) Start(key Key, draw int) *rand.Rand {
	high := Mix(g.seed + uint64(key))
	g.source.Seed(high, Mix(high+uint64(draw)))
	return g.random
}
