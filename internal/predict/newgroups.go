package predict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gpusample/internal/design"
	"gpusample/internal/inputerr"
)

// NewGroups are the groups of one grouping factor that occur in the predicted rows and not in the fitted ones.
// Their effects are drawn from the group distribution.
type NewGroups struct {
	Factor   string   // the column, or the columns joined by ":"
	Labels   []string // one per new group, joined likewise
	RowCount int      // of the predicted rows in those groups

	fittedLabels      []string
	predictedRowCount int
}

func listNewGroups(d *design.Design, frame *design.Frame) (factors []NewGroups) {
	for _, name := range slices.Sorted(maps.Keys(frame.Unseen)) {
		unseen, fitted := frame.Unseen[name], d.Groupings[name]
		if len(unseen.Labels) == 0 {
			continue
		}
		groups := NewGroups{
			Factor: strings.Join(fitted.Columns, ":"), RowCount: unseen.RowCount,
			fittedLabels: slices.Clone(fitted.Labels[0]), predictedRowCount: len(frame.Rows),
		}
		for _, labels := range unseen.Labels {
			groups.Labels = append(groups.Labels, strings.Join(labels, ":"))
		}
		for _, column := range fitted.Labels[1:] {
			for level, label := range column {
				groups.fittedLabels[level] += ":" + label
			}
		}
		factors = append(factors, groups)
	}
	return factors
}

const maxExampleLabels = 3

// String gives the counts, examples of new and fitted labels, and the remedy for labels that should have matched.
func (g NewGroups) String() string {
	suggestion := ""
	for _, label := range g.Labels[:min(len(g.Labels), maxExampleLabels)] {
		if hint := inputerr.Suggest(label, g.fittedLabels); hint != "" {
			suggestion = fmt.Sprintf(". For %q%s", label, strings.Replace(hint, ";", ",", 1))
			break
		}
	}
	return fmt.Sprintf("New groups of %s: %d (%s), in %d of %d rows. Their effects are drawn from the group distribution.\n"+
		"If they are fitted groups, use the fit's labels (%s)%s",
		g.Factor, len(g.Labels), formatExampleLabels(g.Labels), g.RowCount, g.predictedRowCount,
		formatExampleLabels(g.fittedLabels), cmp.Or(suggestion, "."))
}

func formatExampleLabels(labels []string) string {
	var examples []string
	for _, label := range labels[:min(len(labels), maxExampleLabels)] {
		examples = append(examples, strconv.Quote(label))
	}
	if len(labels) > maxExampleLabels {
		examples = append(examples, "...")
	}
	return strings.Join(examples, ", ")
}
