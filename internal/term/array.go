package term

import "strconv"

// An Array is the variables stem[label,label] for every combination of its dimensions' labels, in row-major order.
type Array struct {
	Stem       string
	Dimensions []Dimension
}

// A Dimension is one index of an Array.
type Dimension struct {
	Name   string   `json:"name"`
	Labels []string `json:"labels"`
}

// NewVector returns an Array whose only dimension is named after its stem.
func NewVector(stem string, labels ...string) Array {
	return Array{stem, []Dimension{{stem + "_index", labels}}}
}

// NewNumberedVector returns the Array stem[1], ..., stem[count].
func NewNumberedVector(stem string, count int) Array {
	labels := make([]string, count)
	for i := range labels {
		labels[i] = strconv.Itoa(i + 1)
	}
	return NewVector(stem, labels...)
}

// ListNames returns the names of the array's variables.
func (a Array) ListNames() []string {
	names := []string{a.Stem + "["}
	for d, dimension := range a.Dimensions {
		separator := ","
		if d == len(a.Dimensions)-1 {
			separator = "]"
		}
		extended := make([]string, 0, len(names)*len(dimension.Labels))
		for _, prefix := range names {
			for _, label := range dimension.Labels {
				extended = append(extended, prefix+label+separator)
			}
		}
		names = extended
	}
	return names
}
