package store

import "bytes"

// ReadRequest returns the request that the fit was finished with.
func (f *Directory) ReadRequest() ([]byte, error) { return f.read(requestFile) }

// ReadState returns the sampler's last state.
func (f *Directory) ReadState() ([]byte, error) {
	state, err := f.read(stateFile)
	return bytes.TrimPrefix(state, []byte(stateMagic)), err
}
