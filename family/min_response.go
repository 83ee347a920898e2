package family

import "fmt"

// BindMinResponse returns the parameter for data whose smallest response is minimum. Only one that IsBelowResponse
// changes: it gets that upper bound, and the uniform prior up to it.
func (p Parameter) BindMinResponse(minimum float64) Parameter {
	if !p.IsBelowResponse {
		return p
	}
	p.Upper, p.Prior = minimum, fmt.Sprintf("uniform(0, %v)", minimum)
	return parameter{Parameter: p}.with(p.Link)
}
