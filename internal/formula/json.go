package formula

// restoreSharing gives the terms one Expr for each variable, as parsing does. Callers use it as a cache key.
func (e *Effects) restoreSharing() {
	shared := map[string]*Expr{}
	for _, term := range e.Terms {
		for i, variable := range term {
			if text := variable.String(); shared[text] == nil {
				shared[text] = variable.Expr
			} else {
				term[i].Expr = shared[text]
			}
		}
	}
}

// A SavedResponse is the syntax tree of one response in a saved fit.
type SavedResponse struct {
	Response Response `json:"response"`
	Parts    []Part   `json:"parts"`
}

// ExportResponse returns the syntax tree of one response.
func (m *Model) ExportResponse(response int) *SavedResponse {
	return &SavedResponse{m.Responses[response], m.ListParts(response)}
}

// ImportResponse appends a saved response. A model that is built this way has no String.
func (m *Model) ImportResponse(saved *SavedResponse) {
	for _, part := range saved.Parts {
		part.Response = len(m.Responses)
		part.restoreSharing()
		for j := range part.GaussianTerms {
			part.GaussianTerms[j].restoreSharing()
		}
		m.Parts = append(m.Parts, part)
	}
	m.Responses = append(m.Responses, saved.Response)
}
