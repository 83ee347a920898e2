package table

import (
	"encoding/binary"
	"errors"
	"io"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Offsets in the vtables of Arrow's File.fbs, Message.fbs and Schema.fbs.
const (
	footerSchema   = 6
	messageHeader  = 8
	schemaFields   = 6
	schemaMetadata = 8
	fieldChildren  = 14
	fieldMetadata  = 16
)

var errSchema = errors.New("its list of columns is damaged")

// checkFooterSchema is checkSchema for an Arrow file, which ends with its footer, that footer's length and a signature.
func checkFooterSchema(file *io.SectionReader) error {
	lengthOffset := file.Size() - int64(len("ARROW1")) - 4
	length, err := readLength(file, lengthOffset)
	if err != nil {
		return err
	}
	return checkSchema(file, lengthOffset-length, length, footerSchema)
}

// checkStreamSchema is checkSchema for an Arrow stream, which starts with a marker, a length and that message.
func checkStreamSchema(stream *io.SectionReader) error {
	length, err := readLength(stream, 4)
	if err != nil {
		return err
	}
	return checkSchema(stream, 8, length, messageHeader)
}

func readLength(file io.ReaderAt, offset int64) (int64, error) {
	var length [4]byte
	_, err := file.ReadAt(length[:], offset)
	return int64(binary.LittleEndian.Uint32(length[:])), err
}

// checkSchema walks a schema before the library does. That allocates by the lengths
// it finds, and running out of memory, unlike the panic of a wrong offset, cannot be recovered from.
func checkSchema(file *io.SectionReader, offset, length int64, slot flatbuffers.VOffsetT) error {
	if offset < 0 || offset+length > file.Size() {
		return errSchema
	}
	buffer := make([]byte, length)
	if _, err := file.ReadAt(buffer, offset); err != nil {
		return err
	}
	root := flatbuffers.Table{Bytes: buffer, Pos: flatbuffers.GetUOffsetT(buffer)}
	schema := flatbuffers.Table{Bytes: buffer, Pos: root.Indirect(root.Pos + flatbuffers.UOffsetT(root.Offset(slot)))}
	entriesLeft := 4 * maxColumns
	if !fitsBudget(schema, schemaFields, schemaMetadata, &entriesLeft) {
		return errSchema
	}
	return nil
}

func fitsBudget(node flatbuffers.Table, children, metadata flatbuffers.VOffsetT, entriesLeft *int) bool {
	length := func(slot flatbuffers.VOffsetT) int {
		if offset := node.Offset(slot); offset != 0 {
			return node.VectorLen(flatbuffers.UOffsetT(offset))
		}
		return 0
	}
	if *entriesLeft -= length(children) + length(metadata); *entriesLeft < 0 {
		return false
	}
	for i := range length(children) {
		at := node.Vector(flatbuffers.UOffsetT(node.Offset(children))) + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT)
		if !fitsBudget(flatbuffers.Table{Bytes: node.Bytes, Pos: node.Indirect(at)}, fieldChildren, fieldMetadata, entriesLeft) {
			return false
		}
	}
	return true
}
