package format

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"mime"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// errInvalidText passes from a utf8Validator to the lineReader, which knows the line to blame.
var errInvalidText = errors.New("invalid bytes")

// readBufferBytes is how much is read from the body at once. A transformer alone asks for 4 KB, a system call each.
const readBufferBytes = 64 << 10

const utf8BOM = "\xef\xbb\xbf"

var byteOrderMarks = []struct{ mark, encoding string }{
	{utf8BOM, "utf-8"},
	{"\xff\xfe", "utf-16le"},
	{"\xfe\xff", "utf-16be"},
}

// newTextReader returns a reader of the body as UTF-8 without a BOM, which fails at the first invalid byte.
// A BOM overrides the encoding that the options declare.
func newTextReader(b body, rs *readState) (*lineReader, error) {
	decoder, encoding, err := declaredEncoding(rs.Options)
	if err != nil {
		return nil, err
	}
	for _, bom := range byteOrderMarks {
		if bytes.HasPrefix(b.head, []byte(bom.mark)) {
			encoding = bom.encoding
		}
	}

	lines := &lineReader{encoding: encoding, line: 1, maxLineBytes: rs.Limits.LineBytes, memory: rs.newMeter(), copies: 2}
	isUTF8 := encoding == "utf-8"

	// A small upload that needs no conversion is read where it lies.
	if b.headIsAll && isUTF8 && (rs.schema.allowInvalidUTF8 || utf8.Valid(b.head)) {
		lines.buffer = bytes.TrimPrefix(b.head, []byte(utf8BOM))
		lines.atEOF = true
		return lines, nil
	}

	var toUTF8 transform.Transformer
	switch {
	case isUTF8 && rs.schema.allowInvalidUTF8:
		toUTF8 = unicode.BOMOverride(transform.Nop)
	case isUTF8: // The decoder for UTF-8 is left out, because it would hide invalid bytes behind U+FFFD.
		toUTF8 = transform.Chain(unicode.BOMOverride(transform.Nop), utf8Validator{})
	default:
		toUTF8 = transform.Chain(unicode.BOMOverride(decoder), utf8Validator{afterDecoder: true})
	}

	input := b.Reader
	if !b.headIsAll {
		input = bufio.NewReaderSize(input, readBufferBytes)
	}
	lines.r = transform.NewReader(input, toUTF8)
	return lines, nil
}

// declaredEncoding returns the decoder and the name of the encoding that encoding= gives, or else the charset of the
// Content-Type, or else UTF-8.
func declaredEncoding(o Options) (transform.Transformer, string, error) {
	label := o.Encoding
	if label == "" && strings.Contains(o.ContentType, ";") {
		_, parameters, _ := mime.ParseMediaType(o.ContentType) // A malformed type has no charset.
		label = parameters["charset"]
	}

	encoding, err := htmlindex.Get(cmp.Or(label, "utf-8"))
	name, _ := htmlindex.Name(encoding) // It fails only where Get has.
	// The index gives the name "replacement" to encodings that it knows of but does not decode.
	if err != nil || name == "replacement" {
		return nil, "", badOption("invalid_encoding",
			"the encoding %s is unknown; give one such as encoding=utf-8, gbk, utf-16le or windows-1252", quote(label))
	}
	return encoding.NewDecoder(), name, nil
}

// A utf8Validator is a transformer that copies valid UTF-8, and fails with errInvalidText at anything else.
type utf8Validator struct {
	transform.NopResetter
	// afterDecoder makes U+FFFD invalid too, since that is what a decoder writes for bytes that it cannot read.
	afterDecoder bool
}

func (v utf8Validator) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	text := firstBytes(src, len(dst))
	n := copy(dst, text[:v.validBytes(text)])

	switch {
	case utf8.FullRune(text[n:]): // What follows is invalid, and not merely the start of a character.
		return n, n, errInvalidText
	case len(text) < len(src):
		return n, n, transform.ErrShortDst
	case n == len(text):
		return n, n, nil
	case atEOF:
		return n, n, errInvalidText
	default:
		return n, n, transform.ErrShortSrc
	}
}

// validBytes returns the length of the longest start of text that is valid.
func (v utf8Validator) validBytes(text []byte) int {
	if utf8.Valid(text) && (!v.afterDecoder || !bytes.ContainsRune(text, utf8.RuneError)) {
		return len(text)
	}

	n := 0
	for n < len(text) {
		r, size := utf8.DecodeRune(text[n:])
		if r == utf8.RuneError && (size == 1 || v.afterDecoder) {
			break
		}
		n += size
	}
	return n
}
