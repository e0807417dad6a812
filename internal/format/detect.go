package format

import (
	"bytes"
	"mime"
	"regexp"
	"slices"
)

// openSource detects a file's format from its content, and returns a source for it. For a text format, it also
// returns the name of the encoding.
func openSource(b body, rs *readState) (rows source, encoding string, err error) {
	binaryFormat, err := detectBinaryFormat(b.head, rs)
	if err != nil {
		return nil, "", err
	}
	if err := checkContentType(b, binaryFormat, rs.ContentType); err != nil {
		return nil, "", err
	}

	if binaryFormat != "" {
		rows, err = openBinary(b, binaryFormat, rs)
		return rows, "", err
	}

	lines, err := newTextReader(b, rs)
	if err != nil {
		return nil, "", err
	}
	open := openText
	if rs.schema.openText != nil {
		open = rs.schema.openText
	}
	rows, err = open(lines, rs)
	return rows, lines.encoding, err
}

// The binary formats that can be read, as messages name them.
const (
	formatParquet = "Parquet"
	formatXLSX    = "xlsx"
)

const (
	zipMagic     = "PK\x03\x04"
	parquetMagic = "PAR1\x15"
)

// unsupportedFormats are recognized only so that the error can name them.
var unsupportedFormats = []struct{ magic, name string }{
	{zipMagic, "an office document such as docx, or a zip archive that is compressed again"},
	{"\xd0\xcf\x11\xe0", "an xls or doc file, or an office file with a password"},
	{"%PDF-", "a PDF document"},
	{`{\rtf`, "an RTF document"},
	{"\x89PNG", "a PNG image"},
	{"\xff\xd8\xff", "a JPEG image"},
	{"GIF87a", "a GIF image"},
	{"GIF89a", "a GIF image"},
	{"BZh91AY", "compressed with bzip2"},
	{"\xfd7zXZ", "compressed with xz"},
	{"7z\xbc\xaf", "a 7z archive"},
	{"Rar!\x1a", "a RAR archive"},
	{"SQLite format 3\x00", "an SQLite database"},
	{"Obj\x01", "an Avro file"},
	{"ARROW1\x00", "an Arrow file"},
}

// detectBinaryFormat returns formatParquet, formatXLSX, or "" for what is presumably text.
func detectBinaryFormat(head []byte, rs *readState) (string, error) {
	if bytes.HasPrefix(head, []byte(parquetMagic)) {
		return formatParquet, nil
	}

	// Among texts, such a file is more likely a word processor's than a workbook, unless columns= says otherwise.
	if bytes.HasPrefix(head, []byte(zipMagic)) && (!rs.schema.documents || rs.Columns != "" || rs.Sheet != "") {
		return formatXLSX, nil
	}

	for _, unsupported := range unsupportedFormats {
		if bytes.HasPrefix(head, []byte(unsupported.magic)) {
			return "", rs.schema.unsupportedFormat(unsupported.name)
		}
	}
	return "", nil
}

func (s *schema) unsupportedFormat(what string) error {
	accepted := "CSV, TSV, JSON, JSON Lines, xlsx or Parquet"
	if s.documents {
		accepted = "plain text, records of texts, or a workbook with columns="
	}
	return unusable("unsupported_format", 0,
		"the file is %s; send %s, as it is, compressed with gzip or zstd, or in a zip archive", what, accepted)
}

// deliberateTypes are the media types that no client sends by default or by habit, each with the format that it
// stands for. Only these are held against the content.
var deliberateTypes = map[string]string{
	"application/gzip":               "gzip",
	"application/x-gzip":             "gzip",
	"application/zstd":               "zstd",
	"application/vnd.apache.parquet": formatParquet,
	"application/x-parquet":          formatParquet,
	"application/parquet":            formatParquet,
	"application/pdf":                "PDF",

	"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": formatXLSX,
}

// checkContentType refuses a file that contradicts its Content-Type, since it is probably the wrong file.
func checkContentType(b body, binaryFormat, contentType string) error {
	declared, ok := deliberateTypes[mediaType(contentType)]
	if !ok || len(b.head) == 0 || declared == binaryFormat || slices.Contains(b.compressions, declared) {
		return nil
	}
	return unusable("content_mismatch", 0,
		"the Content-Type says %s, but the file is not; send the right file, or correct the header", declared)
}

func mediaType(contentType string) string {
	name, _, _ := mime.ParseMediaType(contentType) // A malformed type says nothing.
	return name
}

var jsonMediaType = regexp.MustCompile(`[/+](x-)?(nd)?json(l|-?lines)?$`)

// The media types that say of a file of texts that it holds records.
const (
	TypeJSON = "application/json"
	TypeCSV  = "text/csv"
)

func isTableType(contentType string) bool {
	return slices.Contains([]string{TypeCSV, "application/csv", "text/tab-separated-values"}, mediaType(contentType))
}

func isJSONType(contentType string) bool { return jsonMediaType.MatchString(mediaType(contentType)) }

// sniffBytes is how much of a text file decides its format.
const sniffBytes = 1024

var (
	markupStart = regexp.MustCompile(`^\s*<(?i:!doctype|\?xml|html)`)
	// jsonStart also accepts an object on the second line, so that a broken first line does not hide JSON Lines.
	jsonStart = regexp.MustCompile(`^\s*[\[{]|^[^\r\n]*[\r\n]+\{\s*"[^"\r\n]*"\s*:`)
	// bracketedID matches delimited text that only looks like JSON, by a first cell such as {6F9619FF} or [guest].
	bracketedID = regexp.MustCompile(`^\s*[\[{][^\[\]{}"',:\r\n]+[\]}][ \t]*\S`)
)

// openText tells JSON from delimited text, and opens a source for it.
func openText(lines *lineReader, rs *readState) (source, error) {
	start, err := lines.skipBlankLines()
	if err != nil {
		return nil, err
	}
	if rs.separator == "" && looksLikeAccessLog(start) { // It would be misread as columns.
		return nil, unusable("unsupported_format", lines.line, "the file looks like an access log; %s", adviseOnAccessLog(start))
	}
	start = firstBytes(start, sniffBytes)

	switch {
	case markupStart.Match(start):
		return nil, rs.schema.unsupportedFormat("HTML or XML")
	case isTar(start):
		return nil, rs.schema.unsupportedFormat("a tar archive")
	case isFullOfNULs(firstLine(start)):
		return nil, unusable("invalid_text", lines.line, "the file is full of NUL bytes; "+
			"if it is UTF-16 without a BOM, give encoding=utf-16le or encoding=utf-16be")
	case rs.separator == "" && jsonStart.Match(start) && !bracketedID.Match(start):
		if rs.Layout != "" {
			return nil, notItemLines(rs.Layout, "JSON")
		}
		return openJSON(lines, rs)
	default:
		return openCSV(lines, rs)
	}
}

// isTar looks for tar's magic number, which follows the first member's name and attributes.
func isTar(start []byte) bool {
	return len(start) > 262 && bytes.HasPrefix(start[256:], []byte("\x00ustar"))
}

// isFullOfNULs reports whether more than a quarter of a line's bytes are NUL. In UTF-16, about half are.
func isFullOfNULs(line []byte) bool { return 4*bytes.Count(line, []byte{0}) > len(line) }
