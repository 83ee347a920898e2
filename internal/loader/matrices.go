package loader

import (
	"gpusample/internal/config"
	"gpusample/internal/data2"
	"gpusample/internal/inputerr"
	"gpusample/internal/table"
)

// ReadMatrices returns the matrices that the formula names, normalized. One in Spec.Matrices takes precedence over a
// file in Spec.Data2. A name that is in neither is left out, for the design to report.
func ReadMatrices(spec *config.Parsed) (matrices map[string]*data2.Matrix, err error) {
	matrices = map[string]*data2.Matrix{}
	for _, name := range spec.ParsedFormula.ListMatrices() {
		switch path := spec.Data2[name]; {
		case spec.Matrices[name] != nil:
			matrices[name], err = spec.Matrices[name].Normalize()
		case path == table.Stdin:
			err = inputerr.Errorf("a matrix cannot be read from standard input; name a file")
		case path != "":
			matrices[name], err = readMatrix(path, spec.DataFormat)
		}
		if err != nil {
			return nil, inputerr.Errorf("data2 %s: %w", name, err)
		}
	}
	return matrices, nil
}

// readMatrix applies the data's decimal mark and missing values. The delimiter and the lines to skip belong to one file.
func readMatrix(path string, dataFormat table.Format) (*data2.Matrix, error) {
	return data2.Read(path, table.Format{Decimal: dataFormat.Decimal, NA: dataFormat.NA})
}
