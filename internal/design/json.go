package design

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"gpusample/internal/formula"
)

// withoutMethods has Design's fields and tags, but not its JSON methods.
type withoutMethods Design

// A savedDesign is design.json. What belongs to one response is an element of a list.
type savedDesign struct {
	*withoutMethods
	Responses []savedResponse `json:"responses"`
}

type savedResponse struct {
	Response
	Parts  []Part                 `json:"parts"`
	Syntax *formula.SavedResponse `json:"syntax"`
}

// MarshalJSON writes design.json.
func (d *Design) MarshalJSON() ([]byte, error) {
	saved := savedDesign{withoutMethods: (*withoutMethods)(d)}
	for r, response := range d.Responses {
		parts := slices.DeleteFunc(slices.Clone(d.Parts), func(p Part) bool { return p.Response != r })
		saved.Responses = append(saved.Responses, savedResponse{response, parts, d.Syntax.ExportResponse(r)})
	}
	return json.Marshal(saved)
}

// UnmarshalJSON reads design.json.
func (d *Design) UnmarshalJSON(text []byte) error {
	saved := savedDesign{withoutMethods: (*withoutMethods)(d)}
	if err := json.Unmarshal(text, &saved); err != nil {
		return err
	}
	if len(saved.Responses) == 0 {
		return errors.New("it has no response")
	}
	d.Syntax, d.Responses, d.Parts = &formula.Model{}, nil, nil
	for r, response := range saved.Responses {
		if response.Syntax == nil || len(response.Parts) != len(response.Syntax.Parts) {
			return fmt.Errorf("response %d has no syntax that matches its %d parts", r+1, len(response.Parts))
		}
		d.Syntax.ImportResponse(response.Syntax)
		d.Responses = append(d.Responses, response.Response)
		for _, part := range response.Parts {
			part.Response = r
			d.Parts = append(d.Parts, part)
		}
	}
	return nil
}
