package store

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// Stats are the sampler's statistics for one draw.
type Stats struct {
	LogDensity, Accept, StepSize, Energy float64
	Depth, Steps                         int
	Divergent                            bool
}

// StatsNames are Stan's names for the statistics, in Stan's order.
var StatsNames = [statsWidth]string{"lp__", "accept_stat__", "stepsize__", "treedepth__", "n_leapfrog__", "divergent__", "energy__"}

const statsWidth = 7

// Values returns the statistics in the order of StatsNames.
func (s *Stats) Values() [statsWidth]float64 {
	divergent := 0.0
	if s.Divergent {
		divergent = 1
	}
	return [...]float64{s.LogDensity, s.Accept, s.StepSize, float64(s.Depth), float64(s.Steps), divergent, s.Energy}
}

func writeStats(out io.Writer, d spoolDraws) error {
	prefix, suffix, err := encodeEnvelope(StatsNames[:], d.countDraws(), d.iterations)
	if err != nil {
		return err
	}
	columns := make([]float64, statsWidth*d.countDraws())
	if err := d.readColumns(len(d.names), statsWidth, columns); err != nil {
		return err
	}
	return content(prefix, arrow.GetBytes(columns), suffix)(out)
}

// Stats returns the statistics of every draw, ordered by chain and then iteration.
func (f *Directory) Stats() ([]Stats, error) {
	reader, err := ipc.NewFileReader(f.files[samplerFile])
	if err != nil {
		return nil, f.damaged(samplerFile, changed)
	}
	defer reader.Close()
	var stats []Stats
	for b := range reader.NumRecords() {
		batch, err := reader.RecordBatch(b)
		if err != nil {
			return nil, f.damaged(samplerFile, changed)
		}
		stats = appendStats(stats, batch)
	}
	return stats, nil
}

func appendStats(stats []Stats, batch arrow.RecordBatch) []Stats {
	for i := range int(batch.NumRows()) {
		at := func(k int) float64 { return batch.Column(len(IndexNames) + k).(*array.Float64).Value(i) }
		stats = append(stats, Stats{
			LogDensity: at(0), Accept: at(1), StepSize: at(2),
			Depth: int(at(3)), Steps: int(at(4)), Divergent: at(5) != 0, Energy: at(6),
		})
	}
	return stats
}
