package formula

import (
	"fmt"
	"slices"
)

// The types of car().
const (
	ProperCAR    = "escar"
	IntrinsicCAR = "icar"
	BYM2         = "bym2"
)

// ListMatrices returns the names of the data2 matrices that the model uses, once each.
func (m *Model) ListMatrices() (names []string) {
	for _, part := range m.Parts {
		for _, term := range part.GaussianTerms {
			if term.Matrix != "" && !slices.Contains(names, term.Matrix) {
				names = append(names, term.Matrix)
			}
		}
	}
	return names
}

// readMatrixName sets the term's Matrix from an argument, which may be absent.
func (t *GaussianTerm) readMatrixName(argument *Expr) error {
	if argument == nil || argument.IsConstant("NULL") {
		return nil
	}
	if argument.Kind != Name && argument.Kind != Quoted || argument.Text == "" {
		return argument.Errorf("%s is not the name of a matrix; name one under [data2], such as A", argument)
	}
	t.Matrix = argument.Text
	return nil
}

// readGroupStructure reads the by and cov of gr().
func (t *GaussianTerm) readGroupStructure(gr *Expr) (err error) {
	if by := gr.Arg("by"); by != nil && !by.IsConstant("NULL") {
		if t.By, err = groupingColumn(by); err != nil {
			return err
		}
	}
	if err := t.readMatrixName(gr.Arg("cov")); err != nil {
		return err
	}
	if t.By != nil && t.Matrix != "" {
		return gr.Errorf("gr() with both by and cov is not supported; %s", useBrms)
	}
	return nil
}

// describeGrouping is equal for group terms whose effects can be correlated.
func (t *GaussianTerm) describeGrouping(factors [][]*Expr) string {
	if t.By != nil {
		return fmt.Sprint(factors, " by ", t.By)
	}
	return fmt.Sprint(factors, " cov ", t.Matrix)
}

// car = "car" "(" name "," "gr" "=" name [ "," "type" "=" string ] ")"
func (s *summation) readCAR(e *Expr) error {
	if err := e.bind("M [gr] [type]"); err != nil {
		return err
	}
	if gr := e.Arg("gr"); gr == nil || gr.IsConstant("NA") {
		return e.Errorf("car() needs the column that names each row's region, as in car(W, gr = region)")
	}
	if slices.ContainsFunc(s.part.GaussianTerms, func(t GaussianTerm) bool { return t.Kind == CARKind }) {
		return e.Errorf("a formula can have only one car(); remove one")
	}
	region, err := groupingColumn(e.Arg("gr"))
	if err != nil {
		return err
	}
	term := GaussianTerm{Pos: e.Pos, Kind: CARKind, Factor: []*Expr{region}, CARType: ProperCAR}
	if argument := e.Arg("type"); argument != nil {
		types := map[string]string{ProperCAR: ProperCAR, "esicar": IntrinsicCAR, IntrinsicCAR: IntrinsicCAR, BYM2: BYM2}
		if term.CARType = types[argument.Text]; argument.Kind != Quoted || term.CARType == "" {
			return argument.Errorf(`the type of car() cannot be %s; write "escar", "esicar", "icar" or "bym2"`, argument)
		}
	}
	if err := term.readMatrixName(e.Arg("M")); err != nil {
		return err
	}
	if term.Matrix == "" {
		return e.Errorf("car() needs the name of a matrix under [data2], as in car(W, gr = region)")
	}
	s.part.GaussianTerms = append(s.part.GaussianTerms, term)
	return nil
}
