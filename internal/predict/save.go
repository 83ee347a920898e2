package predict

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"gpusample/internal/export"
	"gpusample/internal/inputerr"
	"gpusample/internal/savedfit"
)

// formatColumnName returns a name such as epred[3], epred[Ohio,a] or, for one overall mean, epred.
func formatColumnName(stem string, index []string, response, category string) string {
	index = slices.Clip(index)
	for _, label := range []string{response, category} {
		if label != "" {
			index = append(index, label)
		}
	}
	if len(index) == 0 {
		return stem
	}
	return stem + "[" + strings.Join(index, ",") + "]"
}

func (p *Prediction) saveDraws(ctx context.Context, f *savedfit.Fit, path string, force bool) error {
	var names []string
	for i := range p.unitOf {
		for k := range p.labels {
			value := p.labelValue(i, k)
			if p.pools == nil {
				value.By = []string{strconv.Itoa(value.Row)}
			}
			names = append(names, formatColumnName(p.kind, value.By, value.Response, value.Category))
		}
	}
	return writeDraws(f, path, force, names, func(visit func(int, []float64) error) error { return p.EachDraw(ctx, visit) })
}

// writeDraws writes the file of --save-draws. visitDraws is export.DrawTable.Each.
func writeDraws(f *savedfit.Fit, path string, force bool, names []string, visitDraws func(visit func(int, []float64) error) error) error {
	isUsed := map[string]bool{}
	for _, name := range names {
		if isUsed[name] {
			return inputerr.Errorf("two columns of the draws would both be named %s; take the commas out of the labels", name)
		}
		isUsed[name] = true
	}
	draws := export.DrawTable{Names: names, Chains: f.Chains, Iterations: f.Draws, Each: visitDraws}
	return export.WriteFile(f.Files, export.Destination{Path: path, Flag: "--save-draws", Force: force}, draws.SelectWriter(path))
}

// visitSeriesByDraw calls visit with the values of series[value] in one draw after another, until it fails.
func visitSeriesByDraw(ctx context.Context, series [][]float64, visit func(draw int, values []float64) error) error {
	values := make([]float64, len(series))
	for draw := 0; draw < len(series[0]) && ctx.Err() == nil; draw++ {
		for k := range series {
			values[k] = series[k][draw]
		}
		if err := visit(draw, values); err != nil {
			return err
		}
	}
	return ctx.Err()
}
