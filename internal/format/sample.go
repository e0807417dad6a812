package format

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// startBytes is how much of a text file, decompressed, a Sample holds.
const startBytes = 256 << 10

// A Sample is the start of a file, which can be read several times over, as one kind and then another. It must be closed.
type Sample struct {
	// Compression is as in a Layout. The sample itself is decompressed.
	Compression string
	// IsBinary says that it is an xlsx or Parquet file, and so whole.
	IsBinary bool

	content *io.SectionReader
	text    []byte // nil if it is binary
	rs      *readState
}

// TakeSample reads the start of a file, which may itself be only a start and end anywhere. A binary format has its index at
// the end, and so is read whole. Errors are as for ReadRatings.
func TakeSample(r io.Reader, o Options) (*Sample, error) {
	o.Limits = o.Limits.withDefaults()
	s := &Sample{rs: &readState{Options: o, memory: o.Reserve.NewMeter(), acceptsCutStream: true}}

	if err := s.take(r); err != nil {
		s.Close()
		return nil, s.rs.stoppedOr(err)
	}
	return s, nil
}

func (s *Sample) take(r io.Reader) error {
	content, err := decompress(r, s.rs)
	if err != nil {
		return err
	}
	s.Compression = strings.Join(content.compressions, ", ")

	s.IsBinary = bytes.HasPrefix(content.head, []byte(parquetMagic)) || bytes.HasPrefix(content.head, []byte(zipMagic))
	if s.IsBinary {
		if err := s.rs.markLarge(); err != nil {
			return err
		}

		s.content, err = copyToTempFile(content, s.rs)
		return err
	}

	if err := s.rs.reserve(startBytes); err != nil {
		return err
	}

	text := make([]byte, startBytes)
	n, err := readUpTo(content, text)
	if err != nil {
		return err
	}

	s.text = cutAfterWholeLine(text[:n])
	s.content = io.NewSectionReader(bytes.NewReader(s.text), 0, int64(len(s.text)))
	return nil
}

// cutAfterWholeLine drops what may be a part of a line, or of a character. A text of a few lines keeps its last, which
// is as likely whole, and would be missed.
func cutAfterWholeLine(text []byte) []byte {
	const manyLines = 12

	end := bytes.LastIndexAny(text, "\r\n") + 1
	if end > 0 && (len(text) == startBytes || countLineEnds(text) >= manyLines) {
		// In little-endian UTF-16, a zero byte completes the line end.
		if end%2 == 1 && end < len(text) && text[end] == 0 {
			end++
		}
		return text[:end]
	}

	for back := 1; back < utf8.UTFMax && back <= len(text); back++ {
		start := len(text) - back
		if utf8.RuneStart(text[start]) && !utf8.FullRune(text[start:]) && utf8.Valid(text[:start]) {
			return text[:start]
		}
	}
	return text
}

// Open returns a reader from the start.
func (s *Sample) Open() io.Reader { return io.NewSectionReader(s.content, 0, s.content.Size()) }

// IsEmpty reports whether the file has no bytes.
func (s *Sample) IsEmpty() bool { return s.content.Size() == 0 }

// TextContentType returns the media type under which to read a sample. It keeps the file's charset, and is JSON's if the
// sample is JSON, so that it may be records of texts.
func TextContentType(given string, isJSON bool) string {
	mediaType := "text/plain"
	if isJSON {
		mediaType = "application/json"
	}

	if _, parameters, ok := strings.Cut(given, ";"); ok {
		return mediaType + ";" + parameters
	}
	return mediaType
}

// Close removes the sample's temporary file.
func (s *Sample) Close() { s.rs.close() }

// IsCutShort reports whether an error of reading the sample says only that it ends within a JSON record.
func (s *Sample) IsCutShort(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == "invalid_json" && strings.Contains(failure.Message, endsTooEarly)
}

// start returns the first lines of the sample in UTF-8, or nothing if it is no text.
func (s *Sample) start() []byte {
	if s.IsBinary {
		return nil
	}

	rs := &readState{Options: s.rs.Options, schema: &schema{allowInvalidUTF8: true}}
	lines, err := newTextReader(body{Reader: bytes.NewReader(s.text), head: s.text, headIsAll: true}, rs)
	if err != nil {
		return nil
	}

	start, _ := lines.skipBlankLines() // Reading it as a kind gives the same error.
	return firstBytes(start, sampleBytes)
}

// A Look is what a text file is at first sight, whatever its columns.
type Look int

// The looks of a file.
const (
	LooksLikeTable Look = iota // or like nothing else
	LooksLikeJSON
	LooksLikeAccessLog
	LooksLikeProse
)

// Look says what the sample is at first sight.
func (s *Sample) Look() Look {
	start := s.start()

	line := firstLine(start)
	for range maxEnvelopes {
		if content := openEnvelope(line); content != nil {
			line = content
		}
	}

	switch {
	case looksLikeAccessLog(line):
		return LooksLikeAccessLog
	case jsonRecordsStart.Match(firstBytes(start, sniffBytes)):
		return LooksLikeJSON
	case looksLikeProse(start):
		return LooksLikeProse
	default:
		return LooksLikeTable
	}
}

var (
	jsonRecordsStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)
	sentenceEnd      = regexp.MustCompile(`\pL\pL[.!?]["'”’»]?(\s|$)|[。！？]`)
)

// looksLikeProse reports whether a text is mostly words, and no separator gives nearly all its lines one number of cells.
// Lines of items may be that too, but they have neither sentences nor long runs of words.
func looksLikeProse(text []byte) bool {
	const bytesPerSentence, wordsPerCell = 500, 4

	lines := bytes.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) == 0 || isRegularTable(text) {
		return false
	}

	var letters, digits int
	for _, r := range string(text) {
		letters += scoreIf(unicode.IsLetter(r))
		digits += scoreIf(unicode.IsDigit(r))
	}
	if letters < 10*digits {
		return false
	}

	sentences := len(sentenceEnd.FindAllIndex(text, -1))
	cuts := bytes.Count(text, []byte(",")) + bytes.Count(text, []byte("\t")) + bytes.Count(text, []byte(";"))
	hasLongCells := len(bytes.Fields(text)) >= wordsPerCell*(len(lines)+cuts)
	return sentences*bytesPerSentence >= len(text) || hasLongCells || cuts == 0
}

func isRegularTable(text []byte) bool {
	for _, s := range separators[:len(separators)-1] {
		if !bytes.Contains(firstBytes(text, sniffBytes), []byte(s.text)) {
			continue
		}

		rows := (&candidate{separator: s}).splitSample(text, 1)
		width := commonWidth(rows)

		regular := 0
		for _, r := range rows {
			regular += scoreIf(len(r.cells) == width)
		}

		// Two lines of prose may have as many commas by chance, but then with spaces after them.
		isTight := !bytes.Contains(firstLine(text), []byte(s.text+" "))
		if width > 1 && 10*regular >= 9*len(rows) && (isTight || len(rows) >= convincingRows) {
			return true
		}
	}
	return false
}
