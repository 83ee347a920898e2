package store

import "gpusample/internal/design"

// ReadDesign decodes design.json, the only file that differs between the format versions.
func (f *Directory) ReadDesign() (*design.Design, error) {
	var header bookkeeping
	if err := f.Manifest(&header); err != nil {
		return nil, err
	}
	text, err := f.read(designFile)
	if err != nil {
		return nil, err
	}
	if header.Version == 1 {
		return design.MigrateVersion1(text, f.Names()[0])
	}
	d := &design.Design{}
	return d, f.decode(designFile, text, d)
}
