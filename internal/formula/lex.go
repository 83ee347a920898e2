package formula

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A token is a leaf of the tree, or with Kind Operator a piece of punctuation.
// The token at the end of the text is an Operator with no Text.
type token struct {
	Expr
	startsLine bool
}

func (t *token) is(punctuation string) bool { return t.Kind == Operator && t.Text == punctuation }

// punctuation lists longer symbols before their prefixes.
var punctuation = strings.Fields(`%in% %/% %% || && <= >= == != ** ~ | & < > ! + - * / : ^ ( ) , = ;`)

// lookalikes maps the substitutions of word processors to the ASCII characters that they replace.
var lookalikes = map[rune]string{
	'“': `"`, '”': `"`, '‘': "'", '’': "'", '´': "`", '−': "-", '–': "-", '—': "-",
	'∼': "~", '˜': "~", '～': "~", '×': "*", '∗': "*", '∣': "|", '｜': "|",
}

var numberPattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?L?`)

func tokenize(text string, d *dialect) ([]token, error) {
	var tokens []token
	pos, startsLine := Pos{1, 1}, true
	for text != "" {
		r, length := utf8.DecodeRuneInString(text)
		switch {
		case unicode.IsSpace(r):
			startsLine = startsLine || r == '\n' && !d.singleLine
		case r == '#':
			comment, _, _ := strings.Cut(text, "\n")
			length = len(comment)
		default:
			next := token{Expr{Pos: pos, Kind: Name}, startsLine}
			var err error
			if length, err = next.scan(text, d); err != nil {
				return nil, err
			}
			tokens, startsLine = append(tokens, next), false
		}
		for _, r := range text[:length] {
			pos.Column++
			if r == '\n' && !d.singleLine {
				pos = Pos{pos.Line + 1, 1}
			}
		}
		text = text[length:]
	}
	return append(tokens, token{Pos: pos, Kind: Operator}), nil
}

// scan fills t from the start of text and returns its length in bytes.
func (t *token) scan(text string, d *dialect) (int, error) {
	if d.scanName != nil {
		if name, length := d.scanName(text); length > 0 {
			t.Kind, t.Text = Name, name
			return length, nil
		}
	}
	if length := nameLength(text); length > 0 {
		t.Kind, t.Text = Name, text[:length]
		if rest, hasPackage := strings.CutPrefix(text[length:], "::"); hasPackage && nameLength(rest) > 0 {
			t.Package, t.Text = t.Text, rest[:nameLength(rest)]
			return length + len("::") + len(t.Text), nil
		}
		switch t.Text {
		case "TRUE":
			t.Kind, t.Value = Logical, 1
		case "FALSE":
			t.Kind = Logical
		case ".":
			t.Kind = Dot
		}
		return length, nil
	}
	if strings.HasPrefix(text, "::") {
		return 0, t.Errorf(`"::" must join a package and a function, as in brms::bf`)
	}
	for _, symbol := range punctuation {
		if strings.HasPrefix(text, symbol) {
			t.Kind, t.Text = Operator, strings.Replace(symbol, "**", "^", 1)
			return len(symbol), nil
		}
	}
	if digits := numberPattern.FindString(text); digits != "" {
		return len(digits), t.scanNumber(digits, text[len(digits):], d)
	}
	r, _ := utf8.DecodeRuneInString(text)
	switch {
	case r == '`' || r == '"' || r == '\'':
		return t.scanQuoted(text, d)
	case lookalikes[r] != "":
		return 0, t.Errorf("%q is not valid in the %s; type %s instead", r, d.textNoun, lookalikes[r])
	case r == '$' || r == '[':
		return 0, t.Errorf("indexing with %q is not supported; write the %s's name alone, in backticks if it holds %[1]q", r, d.nameNoun)
	}
	return 0, t.Errorf("unexpected %q; put a %s's name in backticks if it holds such characters", r, d.nameNoun)
}

// nameLength returns the length of the R name that starts text, or 0.
func nameLength(text string) int {
	for i, r := range text {
		if i == 1 && text[0] == '.' && '0' <= r && r <= '9' {
			return 0
		}
		inside := i > 0 && (r == '_' || unicode.IsDigit(r) || unicode.IsMark(r))
		if !inside && r != '.' && !unicode.IsLetter(r) {
			return i
		}
	}
	return len(text)
}

func (t *token) scanNumber(digits, rest string, d *dialect) error {
	if tail := nameLength("x"+rest) - 1; tail > 0 {
		return t.Errorf("%s is neither a number nor a name; write `%[1]s` in backticks if it is a %s", digits+rest[:tail], d.nameNoun)
	}
	plain, integer := strings.CutSuffix(digits, "L")
	value, err := strconv.ParseFloat(plain, 64)
	if err != nil {
		return t.Errorf("the number %s is too large; the maximum is about 1e308", digits)
	}
	t.Kind, t.Value, t.Text = Number, value, FormatNumber(value)
	if integer {
		t.Text += "L"
	}
	if d.keepsNumberText {
		t.Text = digits
	}
	return nil
}

func (t *token) scanQuoted(text string, d *dialect) (int, error) {
	delimiter := text[0]
	var content []byte
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			t.Kind, t.Text = Quoted, string(content)
			if delimiter != '`' {
				return i + 1, nil
			}
			if t.Kind = Name; t.Text == "" {
				return 0, t.Errorf("the backticks are empty; put a %s's name between them", d.nameNoun)
			}
			return i + 1, nil
		case '\\':
			if i++; i == len(text) || !strings.ContainsRune("\\`\"'", rune(text[i])) {
				return 0, t.Errorf(`a backslash may only come before a quote or a backslash; write \\ for a backslash itself`)
			}
		}
		content = append(content, text[i])
	}
	return 0, t.Errorf("this %c is never closed; add the second one", delimiter)
}
