package format

import (
	"bytes"
	"errors"
	"io"
	"math"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// startBytes is how much of a text file, decompressed, a Sample holds.
const startBytes = 256 << 10

// A Sample is the start of a file, which can be read several times over, as one kind and then another. It must be closed.
type Sample struct {
	// Compression is as in a Layout. The sample itself is decompressed.
	Compression string

	content *io.SectionReader
	text    []byte // nil for an xlsx or Parquet file
	isFull  bool   // the file may go on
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

	isBinary := bytes.HasPrefix(content.head, []byte(parquetMagic)) || bytes.HasPrefix(content.head, []byte(zipMagic))
	if isBinary {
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

	s.isFull = n == startBytes
	s.text = s.cutAfterWholeLine(s.cutAfterWholeCharacter(text[:n]))
	s.content = io.NewSectionReader(bytes.NewReader(s.text), 0, int64(len(s.text)))
	return nil
}

// decode returns a reader of some text in the file's encoding.
func (s *Sample) decode(text []byte) (*lineReader, error) {
	rs := &readState{Options: s.rs.Options, schema: &schema{}}
	return newTextReader(body{Reader: bytes.NewReader(text), head: text, headIsAll: true}, rs)
}

// cutAfterWholeCharacter drops the bytes of a last character that is cut. A text with other faults stays as it is.
func (s *Sample) cutAfterWholeCharacter(text []byte) []byte {
	for end := len(text); end > max(len(text)-utf8.UTFMax, 0); end-- {
		lines, err := s.decode(text[:end])
		if err != nil {
			break
		}

		if _, err := lines.peek(math.MaxInt); err == nil {
			return text[:end]
		}
	}
	return text
}

// cutAfterWholeLine drops what may be a part of a line. A text of a few lines keeps its last, which is as likely whole,
// and would be missed. So does one in UTF-16, where any character may have the byte of a line end.
func (s *Sample) cutAfterWholeLine(text []byte) []byte {
	const manyLines = 12

	lines, err := s.decode(text)
	if err != nil || strings.HasPrefix(lines.encoding, "utf-16") {
		return text
	}

	end := bytes.LastIndexAny(text, "\r\n") + 1
	if end > 0 && (s.isFull || countLineEnds(text) >= manyLines) {
		return text[:end]
	}
	return text
}

// Open returns a reader from the start.
func (s *Sample) Open() io.Reader { return io.NewSectionReader(s.content, 0, s.content.Size()) }

// IsEmpty reports whether the file has no bytes.
func (s *Sample) IsEmpty() bool { return s.content.Size() == 0 }

// ContentType returns the media type under which to read the sample. It keeps the file's charset, and is that of JSON or
// of delimited text if the sample could be such records of texts.
func (s *Sample) ContentType(given string) string {
	mediaType := "text/plain"
	switch {
	case s.Look() == LooksLikeJSON:
		mediaType = TypeJSON
	case findTextTable(firstBytes(s.decoded(), sampleBytes)).isRegular:
		mediaType = TypeCSV
	}

	if _, parameters, ok := strings.Cut(given, ";"); ok {
		return mediaType + ";" + parameters
	}
	return mediaType
}

// Close removes the sample's temporary file.
func (s *Sample) Close() { s.rs.close() }

// IsCutShort reports whether an error of reading a sample says only that it ends within a JSON record.
func IsCutShort(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.isCutShort
}

// EndsInFirstRecord reports whether the sample is JSON whose first record is longer than a sample.
func (s *Sample) EndsInFirstRecord() bool {
	if !s.isFull {
		return false
	}

	decoder := jsontext.NewDecoder(bytes.NewBuffer(s.decoded()), lenientJSON...)
	if decoder.PeekKind() == '[' {
		_, _ = decoder.ReadToken()
	}
	return decoder.PeekKind() == '{' && errors.Is(decoder.SkipValue(), io.ErrUnexpectedEOF)
}

// decoded returns the sample in UTF-8, or nothing if it is no text. Reading it as a kind then gives the error.
func (s *Sample) decoded() []byte {
	lines, err := s.decode(s.text)
	if err != nil {
		return nil
	}

	// UTF-8 is not checked here, since a log may hold any bytes.
	if lines.encoding == "utf-8" {
		return bytes.TrimSpace(bytes.TrimPrefix(s.text, []byte(utf8BOM)))
	}

	text, _ := lines.peek(math.MaxInt)
	return bytes.TrimSpace(text)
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
	start := firstBytes(s.decoded(), sampleBytes)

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

	lines := bytes.FieldsFunc(text, isLineEndRune)
	if len(lines) == 0 || isRegularTable(text) {
		return false
	}

	var letters, digits int
	for _, r := range string(text) {
		letters += oneIf(unicode.IsLetter(r))
		digits += oneIf(unicode.IsDigit(r))
	}
	if letters < 10*digits {
		return false
	}

	sentences := len(sentenceEnd.FindAllIndex(text, -1))

	cuts := 0
	for _, s := range separatorsButSpace {
		cuts += bytes.Count(text, []byte(s.text))
	}

	hasLongCells := len(bytes.Fields(text)) >= wordsPerCell*(len(lines)+cuts)
	return sentences*bytesPerSentence >= len(text) || hasLongCells || cuts == 0
}

func isRegularTable(text []byte) bool {
	for _, s := range separatorsButSpace {
		if !bytes.Contains(firstBytes(text, sniffBytes), []byte(s.text)) {
			continue
		}

		rows := (&candidate{separator: s}).splitSample(text, 1)
		width := commonWidth(rows)

		regular := 0
		for _, r := range rows {
			regular += oneIf(len(r.cells) == width)
		}

		// Two lines of prose may have as many commas by chance, but then with spaces after them.
		isTight := !bytes.Contains(firstLine(text), []byte(s.text+" "))
		if width > 1 && 10*regular >= 9*len(rows) && (isTight || len(rows) >= convincingRows) {
			return true
		}
	}
	return false
}
