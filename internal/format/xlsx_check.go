package format

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/covisit/covisit/internal/usage"
)

const (
	// maxWorkbookBytes bounds a workbook once it is unzipped. A full sheet of ratings takes a quarter of this.
	maxWorkbookBytes = 1 << 30
	// maxNonSheetBytes bounds the zip file together with those of its parts that are no sheets.
	maxNonSheetBytes = 128 << 20
	// maxCellsInMemory is the size past which excelize keeps a sheet or the shared strings on disk.
	maxCellsInMemory = excelize.StreamChunkSize

	sharedStringsPart = "xl/sharedstrings.xml"
)

// checkWorkbook reads a workbook through before excelize does, which has no limits and takes a damaged sheet for a
// shorter one. It reserves the memory that excelize will take.
func checkWorkbook(file *io.SectionReader, rs *readState) (*zip.Reader, error) {
	if file.Size() > maxNonSheetBytes {
		return nil, workbookTooLarge()
	}

	// excelize reads the zip file into memory, in pieces that it then joins.
	if err := rs.reserve(2 * file.Size()); err != nil {
		return nil, err
	}

	archive, err := openZip(file, rs)
	if err != nil {
		return nil, err
	}

	isWorkbookPart := func(part *zip.File) bool { return partName(part) == "xl/workbook.xml" }
	if !slices.ContainsFunc(archive.File, isWorkbookPart) {
		return nil, rs.schema.unsupportedFormat("an office document other than xlsx, or a zip archive that is compressed again")
	}
	if err := checkPartSizes(archive.File, file.Size(), rs.Limits); err != nil {
		return nil, err
	}

	rowMemory := rs.newMeter()
	var partsBytes int64
	for _, part := range archive.File {
		elements, err := checkPart(part, &rowMemory, rs)
		if err != nil {
			return nil, err
		}
		partsBytes += partBytes(part, elements)
	}
	return archive, rs.reserve(partsBytes)
}

// openZip reads the list of a zip file's parts, and reserves its memory as it goes.
func openZip(file *io.SectionReader, rs *readState) (*zip.Reader, error) {
	directory := &directoryReader{file: file, rs: rs}
	archive, err := zip.NewReader(directory, file.Size())
	directory.done = true
	return archive, err
}

// A directoryReader reserves memory for the entries of a zip file's directory, by the bytes that are read of it.
type directoryReader struct {
	file io.ReaderAt
	rs   *readState
	done bool // what is read from now on is the parts' content
}

func (d *directoryReader) ReadAt(p []byte, offset int64) (int, error) {
	const bytesPerByte = 12 // An entry of 50 bytes becomes a zip.File here, and another in excelize.

	if !d.done {
		if err := d.rs.reserve(bytesPerByte * int64(len(p))); err != nil {
			return 0, err
		}
	}
	return d.file.ReadAt(p, offset)
}

// checkPartSizes can trust the sizes that the parts declare, because archive/zip reads no more than that.
func checkPartSizes(parts []*zip.File, zipSize int64, limits Limits) error {
	maxTotal := min(limits.ExpandedBytes, maxWorkbookBytes)

	var total uint64
	nonSheets := uint64(zipSize)
	for _, part := range parts {
		total += min(part.UncompressedSize64, maxWorkbookBytes+1) // min keeps the sum from overflowing.
		if total > uint64(maxTotal) {
			return expandsTooFar(maxTotal)
		}
		if !isSheet(part) {
			nonSheets += part.UncompressedSize64
		}
	}

	if nonSheets > maxNonSheetBytes {
		return workbookTooLarge()
	}
	return nil
}

func workbookTooLarge() error {
	return tooLarge("expands_too_far", 0, "the workbook, with its texts, styles and pictures unpacked, "+
		"is larger than the limit of %d bytes; save the sheet as CSV", maxNonSheetBytes)
}

func partName(part *zip.File) string { return strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/")) }

func isSheet(part *zip.File) bool { return strings.HasPrefix(partName(part), "xl/worksheets/sheet") }

// isDecodedWhole reports whether excelize makes a struct of each of a part's elements.
func isDecodedWhole(part *zip.File) bool {
	name := partName(part)
	always := []string{sharedStringsPart, "[content_types].xml", "xl/styles.xml", "xl/calcchain.xml", "xl/theme/theme1.xml"}
	return slices.Contains(always, name) || strings.HasSuffix(name, "workbook.xml") || strings.HasSuffix(name, ".rels")
}

// partBytes returns about how much memory excelize takes for a part with so many elements.
func partBytes(part *zip.File, elements int64) int64 {
	const (
		structBytes = 128
		// offsetBytes is for where a shared string lies on disk. A string has at least one element, and usually two.
		offsetBytes = 40
	)

	size := int64(part.UncompressedSize64)
	switch {
	case size > maxCellsInMemory && isSheet(part):
		return 0
	case size > maxCellsInMemory && partName(part) == sharedStringsPart:
		return offsetBytes * elements
	case isDecodedWhole(part):
		return 2*size + structBytes*elements
	default:
		return size
	}
}

// checkPart reads one part to its end, which verifies its checksum. It returns about how many XML elements that has.
func checkPart(part *zip.File, rowMemory *usage.Meter, rs *readState) (elements int64, err error) {
	content, err := part.Open()
	if err != nil {
		return 0, err
	}
	defer content.Close()

	counter := &elementCounter{r: checkedReader{r: content, rs: rs}}
	if isSheet(part) || partName(part) == sharedStringsPart {
		err = checkCellsXML(newRowLimiter(counter, rs.Limits.LineBytes, rowMemory), isSheet(part))
	} else {
		_, err = io.Copy(io.Discard, counter)
	}
	return counter.elements, err
}

// An elementCounter counts the start tags that pass through it, without parsing them.
type elementCounter struct {
	r        io.Reader
	elements int64
}

func (c *elementCounter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.elements += int64(bytes.Count(p[:n], []byte("<")) - bytes.Count(p[:n], []byte("</")))
	return n, err
}

// A rowLimiter bounds the XML of one row or shared string, and reserves the memory for parsing the longest.
type rowLimiter struct {
	limitedReader
	bytesPerRow int64
	memory      *usage.Meter
}

func newRowLimiter(content io.Reader, maxRowBytes int, memory *usage.Meter) *rowLimiter {
	const markupFactor = 8 // Markup takes several times the room of the cells' text.

	bytesPerRow := markupFactor*int64(maxRowBytes) + sampleBytes
	limited := limitedReader{r: content, left: bytesPerRow, errTooLong: rowTooLong(0, maxRowBytes)}
	return &rowLimiter{limitedReader: limited, bytesPerRow: bytesPerRow, memory: memory}
}

func (l *rowLimiter) Read(p []byte) (int, error) {
	const bytesPerByte = 24 // for the shortest attributes, or the deepest nesting

	if err := l.memory.Raise(bytesPerByte * (l.bytesPerRow - l.left)); err != nil {
		return 0, err
	}
	return l.limitedReader.Read(p)
}

func (l *rowLimiter) endRow() { l.left = l.bytesPerRow }

// checkCellsXML checks that a sheet or the shared strings are well-formed XML, with no row or string that is too long.
func checkCellsXML(content *rowLimiter, isSheet bool) error {
	const (
		rowDepth = 2 // A row lies inside <worksheet> and <sheetData>, and a shared string less deep.
		// maxTokensToRow bounds excelize's search for a sheet's next row, which cannot be interrupted.
		maxTokensToRow = 1 << 20
	)

	decoder := xml.NewDecoder(content)
	depth, tokensToRow := 0, 0
	rowsMayFollow := isSheet
	for {
		token, err := decoder.Token()
		if err != nil {
			return ignoreEOF(err)
		}

		switch element := token.(type) {
		case xml.StartElement:
			depth++
			if element.Name.Local == "row" {
				tokensToRow = 0
			}
		case xml.EndElement:
			depth--
			if depth <= rowDepth {
				content.endRow()
			}
			if element.Name.Local == "sheetData" {
				rowsMayFollow = false
			}
		}

		tokensToRow++
		if rowsMayFollow && tokensToRow > maxTokensToRow {
			return errors.New("a sheet has a long stretch of markup that is no row")
		}
	}
}
