package predict

import (
	"hash/maphash"
	"slices"
	"strconv"

	"gpusample/family"
	"gpusample/internal/design"
	"gpusample/internal/model"
	"gpusample/internal/stream"
)

// Observations identify what a fit was fitted to, whatever its family and however that codes the response.
// They can be compared only within one process.
type Observations struct {
	tableRows, responseCount int
	rows, weights            uint64
	response                 uint64
	trials                   uint64
	hasTrials                bool
}

var digestSeed = maphash.MakeSeed()

func digest[T comparable](n int, value func(i int) T) uint64 {
	var hash maphash.Hash
	hash.SetSeed(digestSeed)
	for i := range n {
		maphash.WriteComparable(&hash, value(i))
	}
	return hash.Sum64()
}

// digestNumbers takes a nil column for ones.
func digestNumbers(n int, column []float64) uint64 {
	if column == nil {
		column = slices.Repeat([]float64{1}, n)
	}
	return digest(n, func(i int) uint64 { return stream.EncodeNumber(column[i]) })
}

// labelCode is the same for a label as for the number that it spells.
func labelCode(label string) uint64 {
	if truth := slices.Index([]string{"FALSE", "TRUE"}, label); truth >= 0 {
		return stream.EncodeNumber(float64(truth))
	}
	if x, err := strconv.ParseFloat(label, 64); err == nil {
		return stream.EncodeNumber(x)
	}
	return maphash.String(digestSeed, label)
}

// Observe identifies a fitted frame. Its digests are sums, as the order of the responses and categories does not matter.
func Observe(s *model.Structure, frame *design.Frame) Observations {
	o := Observations{tableRows: len(frame.Rows) + frame.Dropped + frame.Excluded, responseCount: len(s.Responses)}
	for r := range s.Responses {
		subset := frame.SelectSubset(r)
		n, coded := len(subset.Rows), &subset.Responses[r]
		o.rows += digest(n, func(i int) int32 { return subset.Rows[i] })
		o.response += digestResponse(&s.Responses[r], coded)
		o.weights, o.trials = o.weights+digestNumbers(n, coded.Weights), o.trials+digestNumbers(n, coded.Trials)
		o.hasTrials = o.hasTrials || coded.Trials != nil
	}
	return o
}

func digestResponse(response *model.Response, coded *family.Responses) (sum uint64) {
	n := len(coded.Y[0])
	if len(coded.Y) > 1 || response.Categories == nil {
		for _, column := range coded.Y {
			sum += digestNumbers(n, column)
		}
		return sum
	}
	codes := make([]uint64, len(response.Categories))
	for k, label := range response.Categories {
		codes[k] = labelCode(label)
	}
	return digest(n, func(i int) uint64 { return codes[int(coded.Y[0][i])] })
}

// Difference names what differs between the observations of two fits of as many rows, or is "".
func (o Observations) Difference(other Observations) string {
	switch {
	case o.responseCount != other.responseCount:
		return "numbers of responses"
	case o.tableRows == other.tableRows && o.rows != other.rows:
		return "rows, as they dropped different ones for a missing value"
	case o.response != other.response:
		return "values of the response"
	case o.hasTrials && other.hasTrials && o.trials != other.trials:
		return "numbers of trials"
	case o.weights != other.weights:
		return "weights"
	}
	return ""
}
