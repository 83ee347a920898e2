package design

import (
	"encoding/json"
	"strings"

	"gpusample/internal/formula"
)

// MigrateVersion1 reads the design.json of format version 1, which has a list for each kind of term and no
// syntax tree. It does not say whether the variables are probabilities, so that follows from the first one's name.
func MigrateVersion1(text []byte, firstVariable string) (*Design, error) {
	d := &Design{}
	saved := struct {
		*withoutMethods
		Response Response
		Parts    []struct {
			Part
			Groups []Term
			Walks  []struct {
				Time, By       string
				Dates          bool
				Times          []float64
				Labels, Levels []string
			}
		}
	}{withoutMethods: (*withoutMethods)(d)}
	if err := json.Unmarshal(text, &saved); err != nil {
		return nil, err
	}
	saved.Response.Probabilities = strings.HasPrefix(firstVariable, "alpha[")
	d.Responses = []Response{saved.Response}
	for _, old := range saved.Parts {
		part := old.Part
		for _, group := range old.Groups {
			group.Kind = formula.GroupKind
			part.Terms = append(part.Terms, group)
		}
		for _, walk := range old.Walks {
			time := Input{Name: walk.Time, Dates: walk.Dates, Values: walk.Times, Labels: walk.Labels}
			part.Terms = append(part.Terms, Term{Kind: formula.RandomWalkKind, Factor: walk.By, Levels: walk.Levels, Inputs: []Input{time}})
		}
		d.Parts = append(d.Parts, part)
	}
	var err error
	d.Syntax, err = formula.Parse(d.Formula)
	return d, err
}
