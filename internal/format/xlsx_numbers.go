package format

import (
	"archive/zip"
	"encoding/xml"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// A numberCursor tells which cells of a sheet are stored as numbers. excelize tells that only of a sheet that it holds
// in memory whole, so this reads the sheet's XML beside it.
type numberCursor struct {
	decoder *xml.Decoder
	// row is the number of the last row that has started.
	row int
}

// openNumberCursor returns a cursor at the start of the sheet with that name.
func openNumberCursor(book workbook, sheet string, rs *readState) (*numberCursor, error) {
	name, err := book.sheetPartName(sheet)
	if err != nil {
		return nil, err
	}

	content, err := book.openPart(name)
	if err != nil {
		return nil, err
	}
	rs.closeLater(content)

	return &numberCursor{decoder: xml.NewDecoder(checkedReader{r: content, rs: rs})}, nil
}

// readRow sets, for each of a row's first columns, whether its cell is a number. Rows must be asked for in order.
func (c *numberCursor) readRow(row int, isNumber []bool) error {
	column := 0
	for c.row <= row {
		token, err := c.decoder.RawToken()
		if err != nil {
			return ignoreEOF(err)
		}

		element, _ := token.(xml.StartElement)

		switch {
		case element.Name.Local == "row":
			// A row or a cell that does not give its place follows the one before.
			c.row++
			if given, err := strconv.Atoi(attribute(element, "r")); err == nil {
				c.row = given
			}

		case element.Name.Local == "c" && c.row == row:
			column++
			if given, _, err := excelize.CellNameToCoordinates(attribute(element, "r")); err == nil {
				column = given
			}

			if cellType := attribute(element, "t"); column <= len(isNumber) {
				isNumber[column-1] = cellType == "" || cellType == "n"
			}
		}
	}
	return nil
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// sheetPartName returns the name of the part that holds a sheet, or "" if the workbook does not say.
func (b workbook) sheetPartName(sheet string) (string, error) {
	content, err := b.openPart("xl/_rels/workbook.xml.rels")
	if err != nil {
		return "", err
	}
	defer content.Close()

	var list struct {
		Relationships []struct {
			ID     string `xml:"Id,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	if err := xml.NewDecoder(content).Decode(&list); err != nil {
		return "", ignoreEOF(err)
	}

	var id string
	for _, s := range b.WorkBook.Sheets.Sheet {
		if s.Name == sheet {
			id = s.ID
		}
	}

	for _, r := range list.Relationships {
		if r.ID != id {
			continue
		}

		target := strings.ToLower(strings.ReplaceAll(r.Target, `\`, "/"))
		if fromRoot, isAbsolute := strings.CutPrefix(target, "/"); isAbsolute {
			return fromRoot, nil
		}
		return path.Join("xl", target), nil
	}
	return "", nil
}

// openPart takes a missing part for an empty one. The cells of so odd a workbook are then read as typed text.
func (b workbook) openPart(name string) (io.ReadCloser, error) {
	i := slices.IndexFunc(b.archive.File, func(part *zip.File) bool { return partName(part) == name })
	if i < 0 {
		return io.NopCloser(strings.NewReader("")), nil
	}
	return b.archive.File[i].Open()
}
