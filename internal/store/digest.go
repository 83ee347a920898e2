package store

import (
	"cmp"
	"hash/crc32"
	"io"
	"os"

	"gpusample/internal/parallel"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A digest is the length and checksum of the bytes written to it.
type digest struct {
	Bytes  int64  `json:"bytes"`
	CRC32C uint32 `json:"crc32c"`
}

func (d *digest) Write(p []byte) (int, error) {
	d.Bytes += int64(len(p))
	d.CRC32C = crc32.Update(d.CRC32C, castagnoli, p)
	return len(p), nil
}

// matches reports whether the file starts with the bytes that d describes.
func (d digest) matches(file *os.File) (bool, error) {
	const partBytes = 16 << 20
	parts := make([]digest, (d.Bytes+partBytes-1)/partBytes)
	errs := make([]error, len(parts))
	parallel.For(len(parts), func(_, part int) {
		start := int64(part) * partBytes
		size := min(partBytes, d.Bytes-start)
		_, errs[part] = io.CopyBuffer(&parts[part], io.NewSectionReader(file, start, size), make([]byte, min(size, bufferBytes)))
	})
	return concatenateDigests(parts) == d, cmp.Or(errs...)
}

func computeDigest(p []byte) digest { return digest{int64(len(p)), crc32.Checksum(p, castagnoli)} }

// concatenateDigests returns the digest of the parts' bytes, end to end. Appending n bytes multiplies a
// checksum by x^(8n) modulo the generator polynomial.
func concatenateDigests(parts []digest) (whole digest) {
	for _, part := range parts {
		power := uint32(1) << (31 - 8) // x^8
		for exponent := part.Bytes; exponent > 0; exponent >>= 1 {
			if exponent&1 == 1 {
				whole.CRC32C = multiplyPolynomials(whole.CRC32C, power)
			}
			power = multiplyPolynomials(power, power)
		}
		whole.Bytes, whole.CRC32C = whole.Bytes+part.Bytes, whole.CRC32C^part.CRC32C
	}
	return whole
}

// multiplyPolynomials multiplies over GF(2), modulo Castagnoli's polynomial. The highest bit is the coefficient of x^0.
func multiplyPolynomials(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b * (a >> 31)
		b = b>>1 ^ crc32.Castagnoli*(b&1)
	}
	return product
}
