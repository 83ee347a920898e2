package store

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"maps"
)

const formatName = "gpusample fit"

// bookkeeping is the store's part of fit.json.
type bookkeeping struct {
	Format  string  `json:"format"`
	Version int     `json:"format_version"`
	Storage storage `json:"storage"`
}

type storage struct {
	Chains     int               `json:"chains"`
	Iterations int               `json:"iterations"`
	Files      map[string]digest `json:"files"`
	Batches    batches           `json:"batches"` // of draws.arrow
}

// batches locates the numbers in an Arrow file, so that a few variables can be read without
// decoding the description of all the others. A batch's variables lie end to end.
type batches struct {
	Rows    int     `json:"rows"`    // in each but the last
	Offsets []int64 `json:"offsets"` // in bytes, of each batch's first variable
}

const checksumKey = "checksum"

type object map[string]json.RawMessage

// checksum covers the object's other keys, whatever the white space between them.
func (o object) checksum() json.RawMessage {
	rest := maps.Clone(o)
	delete(rest, checksumKey)
	compact, _ := json.Marshal(rest) // parsed JSON always encodes
	sum, _ := json.Marshal(crc32.Checksum(compact, castagnoli))
	return sum
}

// encodeManifest merges the caller's keys with the store's.
func encodeManifest(manifest any, s storage) ([]byte, error) {
	merged := object{}
	for _, part := range []any{manifest, bookkeeping{formatName, FormatVersion, s}} {
		text, err := encodeJSON(part)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, &merged); err != nil {
			return nil, err
		}
	}
	merged[checksumKey] = merged.checksum()
	return encodeJSON(merged)
}

func (l layout) decodeManifest(text []byte) (storage, error) {
	var keys object
	var version int
	if json.Unmarshal(text, &keys) != nil || json.Unmarshal(keys["format_version"], &version) != nil {
		return storage{}, l.damaged(manifestFile, changed)
	}
	if version > FormatVersion {
		return storage{}, l.tooNew(version)
	}
	var own bookkeeping
	if !bytes.Equal(keys[checksumKey], keys.checksum()) || json.Unmarshal(text, &own) != nil {
		return storage{}, l.damaged(manifestFile, changed)
	}
	return own.Storage, nil
}

func encodeJSON(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return text.Bytes(), err
}
