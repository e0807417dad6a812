package events

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/auth"
	"github.com/covisit/covisit/service/internal/problem"
)

// A token's events are not read by package format. That guesses, takes aliases, ignores what it does not know and
// unpacks archives, all of which suits an operator's file. A stranger's request is held to exactly four names.

// A browserRow is an event as a token has sent it. A field that it lacks is empty.
type browserRow struct {
	line                          int
	user, item, eventType, listID string
}

// browserRows collects the rows of one upload.
type browserRows struct {
	rows   []browserRow
	layout format.Layout
}

// parseBrowserRows reads JSON objects, which may be in an array, or else CSV with a header.
func parseBrowserRows(content []byte) ([]browserRow, format.Layout, error) {
	const byteOrderMark = "\ufeff"

	content = bytes.TrimPrefix(content, []byte(byteOrderMark))
	start := bytes.TrimSpace(content)

	b := &browserRows{layout: format.Layout{Encoding: "utf-8", Columns: map[string]string{}}}

	var err error
	if bytes.HasPrefix(start, []byte("[")) || bytes.HasPrefix(start, []byte("{")) {
		err = b.readJSON(content)
	} else {
		err = b.readCSV(content)
	}

	return b.rows, b.layout, err
}

// startRow adds an empty row, which set then fills.
func (b *browserRows) startRow(line int) error {
	if len(b.rows) == auth.MaxTokenEvents {
		return problem.TokenForbidden("A token may send %d events at a time, so nothing was stored. Send them in parts.",
			auth.MaxTokenEvents)
	}

	b.rows = append(b.rows, browserRow{line: line})

	return nil
}

// field returns where a row keeps the field of a name, and refuses one that a token may not send.
func (row *browserRow) field(name string) (*string, error) {
	switch name {
	case "user":
		return &row.user, nil
	case "item":
		return &row.item, nil
	case "type":
		return &row.eventType, nil
	case "list_id":
		return &row.listID, nil
	default:
		return nil, problem.TokenForbidden("A token's events may have only item, type and list_id, and not %.80q, "+
			`so nothing was stored. Send a body like [{"item": "p1", "type": "view"}].`, name)
	}
}

// set gives the last row a field.
func (b *browserRows) set(name, value string) error {
	field, err := b.rows[len(b.rows)-1].field(name)
	if err != nil {
		return err
	}

	*field = value
	b.layout.Columns[name] = name

	return nil
}

func (b *browserRows) readJSON(content []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewReader(content))

	b.layout.Format = "jsonl"
	if decoder.PeekKind() == '[' {
		b.layout.Format = "json"
	}

	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return invalidBrowserJSON(err.Error())
		}

		kind := token.Kind()
		switch {
		case kind == '{':
			line := 1 + bytes.Count(content[:decoder.InputOffset()], []byte("\n"))
			if err := b.readObject(decoder, line); err != nil {
				return err
			}
		case kind == '[' && decoder.StackDepth() == 1, kind == ']':
			// These are the brackets around the events.
		default:
			return invalidBrowserJSON("an event is not an object")
		}
	}
}

// readObject reads the rest of an object whose opening brace has been read.
func (b *browserRows) readObject(decoder *jsontext.Decoder, line int) error {
	if err := b.startRow(line); err != nil {
		return err
	}

	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return invalidBrowserJSON(err.Error())
		}
		if token.Kind() == '}' {
			return nil
		}

		name := token.String()

		value, err := decoder.ReadToken()
		if err != nil {
			return invalidBrowserJSON(err.Error())
		}

		// A number stands for its digits, as it does in any upload.
		text := value.String()
		if value.Kind() == 'n' {
			text = ""
		}

		if err := b.set(name, text); err != nil {
			return err
		}
		if value.Kind() != '"' && value.Kind() != '0' && value.Kind() != 'n' {
			return invalidBrowserJSON(name + " is neither a string nor a number")
		}
	}
}

func invalidBrowserJSON(cause string) error {
	return problem.Errorf(problem.Unusable, "invalid_json",
		`The events cannot be read (%.200s), so nothing was stored. Send a body like [{"item": "p1", "type": "view"}].`, cause)
}

func (b *browserRows) readCSV(content []byte) error {
	b.layout.Format = "csv"
	b.layout.Separator = ","
	b.layout.Header = true

	reader := csv.NewReader(bytes.NewReader(content))

	var header []string
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return problem.Errorf(problem.Unusable, "unsupported_format",
				"The events are neither JSON nor CSV with a header (%.200v), so nothing was stored. "+
					`Send a body like [{"item": "p1", "type": "view"}].`, err)
		}

		if header == nil {
			header = cells
			err = checkBrowserHeader(header)
		} else {
			line, _ := reader.FieldPos(0)
			err = b.addCells(line, header, cells)
		}
		if err != nil {
			return err
		}
	}
}

func checkBrowserHeader(header []string) error {
	seen := map[string]bool{}

	for _, name := range header {
		if _, err := new(browserRow).field(name); err != nil {
			return err
		}
		if seen[name] {
			return problem.Errorf(problem.Unusable, "ambiguous_columns", "The header has %s twice. Leave one out.", name)
		}

		seen[name] = true
	}

	return nil
}

// addCells adds a row of CSV, which has as many cells as the header.
func (b *browserRows) addCells(line int, header, cells []string) error {
	if err := b.startRow(line); err != nil {
		return err
	}

	for i, name := range header {
		if err := b.set(name, cells[i]); err != nil {
			return err
		}
	}

	return nil
}
