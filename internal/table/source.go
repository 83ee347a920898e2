package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"gpusample/internal/inputerr"
)

// A source opens a new stream of the same bytes at each call, so that a file can be read in several passes
// without a copy in memory. Its streams fail with input errors.
type source func() io.Reader

func newFileSource(name string, file *io.SectionReader) source {
	return func() io.Reader { return &fileReader{name, io.NewSectionReader(file, 0, file.Size())} }
}

func newMemorySource(data []byte) source { return func() io.Reader { return bytes.NewReader(data) } }

// fileReader names the file in its errors.
type fileReader struct {
	name string
	file io.Reader
}

func (r *fileReader) Read(p []byte) (int, error) {
	n, err := r.file.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = unreadable(r.name, err)
	}
	return n, err
}

// readPrefix returns up to limit bytes, and reports whether they are all that the source has.
func (s source) readPrefix(limit int64) (prefix []byte, isComplete bool, err error) {
	prefix, err = io.ReadAll(io.LimitReader(s(), limit))
	return prefix, int64(len(prefix)) < limit, err
}

// readAll is for the formats that cannot be streamed.
func (s source) readAll(name string) ([]byte, error) {
	size, err := io.Copy(io.Discard, io.LimitReader(s(), maxBufferedBytes+1))
	if err != nil {
		return nil, err
	}
	if size > maxBufferedBytes {
		return nil, inputerr.Errorf("%s is beyond the size limit of %d GiB for its format; save it as CSV or Parquet", name, maxBufferedBytes>>30)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(s(), data); err != nil {
		return nil, reportChange(name, err)
	}
	return data, nil
}

// reportChange explains why a stream is shorter than in an earlier pass.
func reportChange(name string, err error) error {
	if errors.Is(err, inputerr.ErrInput) {
		return err
	}
	return unreadable(name, errFileChanged)
}

func (s source) gunzip(name string) source {
	return func() io.Reader { return &gzipReader{name: name, packed: countingReader{Reader: s()}} }
}

// gzipReader enforces unpackLimit as it goes.
type gzipReader struct {
	name          string
	packed        countingReader
	unpacked      *gzip.Reader
	unpackedBytes int64
}

func (r *gzipReader) Read(p []byte) (n int, err error) {
	if r.unpacked == nil {
		r.unpacked, err = gzip.NewReader(bufio.NewReader(&r.packed))
	}
	if err == nil {
		n, err = r.unpacked.Read(p)
	}
	switch r.unpackedBytes += int64(n); {
	case r.unpackedBytes > unpackLimit(r.packed.byteCount):
		return 0, tooLarge(r.name)
	case err == nil || errors.Is(err, io.EOF) || errors.Is(err, inputerr.ErrInput):
		return n, err
	}
	return 0, damaged(r.name, "gzip", err)
}

type countingReader struct {
	io.Reader
	byteCount int64
}

func (r *countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.byteCount += int64(n)
	return n, err
}

// decodeByteOrderMark converts to UTF-8 from the encoding that a byte-order mark names.
func (s source) decodeByteOrderMark() source {
	return func() io.Reader {
		return transform.NewReader(bufio.NewReaderSize(s(), chunkBytes), unicode.BOMOverride(transform.Nop))
	}
}

// convertCarriageReturns makes each a line feed, if there is none otherwise, as in Excel's "Macintosh" CSV.
func (s source) convertCarriageReturns() (source, error) {
	stream := bufio.NewReader(s())
	for {
		switch _, err := stream.ReadSlice('\n'); {
		case errors.Is(err, io.EOF):
			return func() io.Reader { return carriageReturnReader{s()} }, nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return s, err
		}
	}
}

type carriageReturnReader struct{ io.Reader }

func (r carriageReturnReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	for i, b := range p[:n] {
		if b == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}
