package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"gpusample/internal/inputerr"
)

// Stdin is the path that means standard input.
const Stdin = "-"

// Limits on a data file; docs/limits.md states them.
const (
	maxBytes         = 256 << 30
	maxBufferedBytes = 4 << 30 // of a format that cannot be streamed
	maxPipeBytes     = 1 << 30
	maxRowBytes      = 64 << 20
	maxColumns       = 100_000
	maxRows          = 500_000_000
	maxCells         = 2_000_000_000 // rows times loaded columns

	// Beyond freeBytes, a file may unpack to maxExpansion times its size. Real data reaches about 20.
	freeBytes    = 128 << 20
	maxExpansion = 200
)

var errFileChanged = errors.New("the file changed while it was being read")

// Read is ReadWith for the named columns, or all of them if columns is nil.
func Read(path string, columns []string) (*Table, error) {
	return ReadWith(path, Options{Columns: columns})
}

// ReadWith reads a data file, or standard input if path is Stdin.
func ReadWith(path string, options Options) (*Table, error) {
	name, file := "stdin", os.Stdin
	if path != Stdin {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, unreadable(path, err)
		}
		defer file.Close()
		name = path
	}
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, unreadable(name, err)
	case info.Size() > maxBytes:
		return nil, tooLarge(name)
	case info.Mode().IsRegular() && info.Size() > 0:
		return readFile(name, io.NewSectionReader(file, findPosition(file), info.Size()-findPosition(file)), options)
	}
	data, err := readPipe(file, maxPipeBytes)
	if err != nil {
		return nil, unreadable(name, err)
	}
	return ParseWith(name, data, options)
}

// findPosition returns the offset of the next read, which for redirected standard input need not be 0.
func findPosition(file *os.File) int64 {
	position, _ := file.Seek(0, io.SeekCurrent)
	return position
}

// readPipe joins its chunks only at the end, so that an endless pipe is refused in no more memory than the limit.
func readPipe(pipe io.Reader, limit int) ([]byte, error) {
	const chunkBytes = 1 << 20
	var chunks [][]byte
	for total := 0; ; {
		chunk := make([]byte, chunkBytes)
		n, err := io.ReadFull(pipe, chunk)
		chunks, total = append(chunks, chunk[:n]), total+n
		switch {
		case total > limit:
			return nil, fmt.Errorf("it is beyond the limit of %d MiB for a pipe; save it as a file", limit>>20)
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return slices.Concat(chunks...), nil
		case err != nil:
			return nil, err
		}
	}
}

// Parse is Read for a file that is already in memory.
func Parse(name string, data []byte, columns []string) (*Table, error) {
	return ParseWith(name, data, Options{Columns: columns})
}

// ParseWith is ReadWith for a file that is already in memory. It neither changes nor keeps data.
func ParseWith(name string, data []byte, options Options) (*Table, error) {
	return readFile(name, viewAsFile(data), options)
}

func viewAsFile(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func readFile(name string, file *io.SectionReader, options Options) (*Table, error) {
	if err := options.Validate(); err != nil {
		return nil, err
	}
	t, err := decodeFile(name, file, &options)
	if err == nil {
		t.declared = options.Levels
	}
	return t, err
}

// signatureBytes of a file tell its format.
const signatureBytes = 4096

func decodeFile(name string, file *io.SectionReader, options *Options) (*Table, error) {
	content := newFileSource(name, file)
	signature, _, err := content.readPrefix(signatureBytes)
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(signature, []byte("\x1f\x8b")) {
		return decodeContent(name, content, file, options)
	}
	content = content.gunzip(name)
	t, err := decodeContent(name, content, nil, options)
	if err != nil { // damage is the cause of whatever else is wrong
		if _, damage := io.Copy(io.Discard, content()); damage != nil {
			return nil, damage
		}
	}
	return t, err
}

// decodeContent takes the content as a file too, if it has random access.
func decodeContent(name string, content source, file *io.SectionReader, options *Options) (*Table, error) {
	signature, _, err := content.readPrefix(signatureBytes)
	if err != nil {
		return nil, err
	}
	starts := func(magic string) bool { return bytes.HasPrefix(signature, []byte(magic)) }
	var format string
	var read func(string, *io.SectionReader, *Options) (*Table, error)
	switch {
	case starts("PAR1\x15"):
		format, read = "Parquet", readParquet
	case starts(arrowFileMagic), starts("\xff\xff\xff\xff"):
		format, read = "Arrow", readArrow
	case starts("PK\x03\x04"):
		format, read = "xlsx", readWorkbook
	default:
		return decodeText(name, content, signature, options)
	}
	if file == nil {
		data, err := content.readAll(name)
		if err != nil {
			return nil, err
		}
		file = viewAsFile(data)
	}
	return guarded(name, format, func() (*Table, error) { return read(name, file, options) })
}

func decodeText(name string, text source, signature []byte, options *Options) (_ *Table, err error) {
	if len(signature) > 0 && signature[0] >= 0xef { // only such a byte starts a byte-order mark; other files are spared the copy
		text = text.decodeByteOrderMark()
		if signature, _, err = text.readPrefix(signatureBytes); err != nil {
			return nil, err
		}
	}
	if bytes.IndexByte(signature, 0) >= 0 {
		return nil, inputerr.Errorf("%s is not UTF-8 text, Parquet, Arrow or xlsx; save it as one of them", name)
	}
	if text, err = text.convertCarriageReturns(); err != nil {
		return nil, err
	}
	return readText(name, text, options, false)
}

func unpackLimit(packedBytes int64) int64 {
	return min(maxBytes, max(freeBytes, maxExpansion*packedBytes))
}

// guarded reports a library's errors as the file's fault, and its panics too: decoders trust a damaged file's offsets.
func guarded(name, format string, read func() (*Table, error)) (t *Table, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			if err, _ = cause.(error); err == nil {
				err = fmt.Errorf("%v", cause)
			}
		}
		if err != nil && !errors.Is(err, inputerr.ErrInput) {
			err = damaged(name, format, err)
		}
	}()
	return read()
}

func checkSize(name string, rows int64, columns int) error {
	return checkSizeWithin(maxCells, name, rows, columns)
}

// checkEncodedSize is checkSize for formats in which a few bytes can stand for any number of rows. Beyond maxRows cells,
// the file must have a bit for each.
func checkEncodedSize(name string, rows int64, columns int, fileBytes int64) error {
	return checkSizeWithin(min(max(8*fileBytes, maxRows), maxCells), name, rows, columns)
}

func checkSizeWithin(cellLimit int64, name string, rows int64, columns int) error {
	switch {
	case rows < 0 || rows > cellLimit/int64(max(columns, 1)):
		return inputerr.Errorf("%s has %d rows of %d used columns, beyond the limit of %d cells; use fewer rows or columns",
			name, rows, columns, cellLimit)
	case rows > maxRows:
		return inputerr.Errorf("%s has %d rows, beyond the limit of %d; use fewer rows", name, rows, maxRows)
	}
	return nil
}

func tooLarge(name string) error {
	return inputerr.Errorf("%s is beyond the size limit: %d GiB unpacked, and %d times its packed size; keep only the rows and columns needed",
		name, maxBytes>>30, maxExpansion)
}

func damaged(name, format string, err error) error {
	return inputerr.Errorf("%s is not a readable %s file (%w); save or copy it again", name, format, err)
}

func unreadable(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return inputerr.Errorf("cannot read the data file %s: %w", name, err)
}
