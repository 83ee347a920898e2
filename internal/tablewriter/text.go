package tablewriter

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// A textTable holds its rows until the columns' widths are known.
type textTable struct {
	// chunks hold whole rows. Each cell is its length and its display width, as uvarints, and then its text.
	chunks  [][]byte
	widths  []int
	numeric []bool // such columns are aligned on the right
	text    []byte
}

func (t *textTable) add(cells []Cell, numbers *numberCache) {
	if t.widths == nil {
		t.widths, t.numeric = make([]int, len(cells)), make([]bool, len(cells))
	}
	const chunkSize = 64 << 10
	if len(t.chunks) == 0 || len(t.chunks[len(t.chunks)-1]) >= chunkSize {
		t.chunks = append(t.chunks, make([]byte, 0, chunkSize+chunkSize/8))
	}
	chunk := t.chunks[len(t.chunks)-1]
	for i := range cells {
		var displayWidth int
		if cells[i].kind == label {
			text := EscapeControlCharacters(cells[i].text)
			t.text, displayWidth = append(t.text[:0], text...), computeDisplayWidth(text)
		} else {
			t.text, t.numeric[i] = numbers.appendNumber(t.text[:0], &cells[i], Cell.appendRounded), true
			displayWidth = len(t.text)
		}
		t.widths[i] = max(t.widths[i], displayWidth)
		chunk = append(binary.AppendUvarint(binary.AppendUvarint(chunk, uint64(len(t.text))), uint64(displayWidth)), t.text...)
	}
	t.chunks[len(t.chunks)-1] = chunk
}

func (t *textTable) write(out *bufio.Writer) {
	const gap = 2
	spaces := bytes.Repeat([]byte{' '}, gap+slices.Max(append(t.widths, 0)))
	var line []byte
	for _, chunk := range t.chunks {
		readNumber := func() int {
			number, size := binary.Uvarint(chunk)
			chunk = chunk[size:]
			return int(number)
		}
		for len(chunk) > 0 {
			line = line[:0]
			for i, columnWidth := range t.widths {
				length := readNumber()
				before, after := 0, columnWidth-readNumber()
				if t.numeric[i] {
					before, after = after, 0
				}
				line = append(append(append(line, spaces[:before]...), chunk[:length]...), spaces[:after+gap]...)
				chunk = chunk[length:]
			}
			_, _ = out.Write(append(bytes.TrimRight(line, " "), '\n'))
		}
	}
}

// EscapeControlCharacters escapes, as \n or \x1b, the characters that would control a terminal or break a line.
func EscapeControlCharacters(text string) string {
	if isPrintableASCII(text) {
		return text
	}
	var b strings.Builder
	for _, r := range text {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// computeDisplayWidth returns the width of text in a terminal.
func computeDisplayWidth(text string) int {
	if isPrintableASCII(text) {
		return len(text)
	}
	n := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}

func isPrintableASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}
