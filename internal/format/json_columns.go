package format

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// A jsonSampler finds the paths in the first records of some JSON, with their values. It gives up quietly at anything that
// it cannot read, since the text may end anywhere, and its faults are the reader's to report.
type jsonSampler struct {
	decoder *jsontext.Decoder
	columns []sampledColumn
}

// sampleJSONColumns returns the paths in the objects that a text starts with, be they in an array or not.
func sampleJSONColumns(text []byte) []sampledColumn {
	const maxRecords = 100

	s := jsonSampler{decoder: jsontext.NewDecoder(bytes.NewBuffer(text), lenientJSON...)}
	if s.decoder.PeekKind() == '[' {
		_, _ = s.decoder.ReadToken()
	}

	for records := 0; records < maxRecords && s.decoder.PeekKind() == '{'; records++ {
		if !s.readValue("") {
			break
		}
	}
	return s.columns
}

// readValue reads the value at a path, and reports whether it could.
func (s *jsonSampler) readValue(path string) (ok bool) {
	const maxDepth = 8

	kind := s.decoder.PeekKind()
	if kind != '{' && kind != '[' {
		token, err := s.decoder.ReadToken()
		if err != nil {
			return false
		}

		var text []byte
		if kind != 'n' {
			text = []byte(token.String())
		}
		s.addCell(path, text)
		return true
	}

	if s.decoder.StackDepth() > maxDepth {
		return s.decoder.SkipValue() == nil
	}
	if _, err := s.decoder.ReadToken(); err != nil {
		return false
	}

	if kind == '[' {
		ok = s.readElements(path)
	} else {
		ok = s.readMembers(path)
	}

	_, err := s.decoder.ReadToken()
	return ok && err == nil
}

func (s *jsonSampler) readElements(path string) (ok bool) {
	if s.decoder.PeekKind() == ']' {
		s.findColumn(path)
	}

	for s.decoder.PeekKind() != ']' {
		if !s.readValue(path) {
			return false
		}
	}
	return true
}

func (s *jsonSampler) readMembers(path string) (ok bool) {
	if path != "" {
		path += "."
	}

	for s.decoder.PeekKind() == '"' {
		key, err := s.decoder.ReadToken()
		if err != nil || !s.readValue(path+Shorten(key.String(), maxPropertyNameBytes)) {
			return false
		}
	}
	return true
}

func (s *jsonSampler) addCell(path string, text []byte) {
	if c := s.findColumn(path); c != nil && len(c.cells) < maxSampleRows {
		c.cells = append(c.cells, text)
	}
}

// findColumn returns the column at a path, which it adds if there is room. Otherwise it returns nil.
func (s *jsonSampler) findColumn(path string) *sampledColumn {
	i := slices.IndexFunc(s.columns, func(c sampledColumn) bool { return c.name == path })
	if i >= 0 {
		return &s.columns[i]
	}
	if len(s.columns) == maxListedColumns {
		return nil
	}

	s.columns = append(s.columns, sampledColumn{name: path})
	return &s.columns[len(s.columns)-1]
}

// adoptJSONExport chooses the columns of the known export that some JSON starts like, if there is one.
func (rs *readState) adoptJSONExport(start []byte) {
	if rs.choices != nil {
		return
	}

	// Searching the text first spares ordinary uploads a second parsing.
	var columns []sampledColumn
	hasName := func(name string) bool {
		if !bytes.Contains(start, []byte(`"`+name+`"`)) {
			return false
		}

		if columns == nil {
			columns = sampleJSONColumns(start)
		}
		return slices.ContainsFunc(columns, func(c sampledColumn) bool { return c.name == name })
	}

	match := rs.matchExport(hasName, func() []sampledColumn { return columns })
	if match.export != nil {
		rs.chosenColumns = match.chosen
		rs.note("%s", match.note)
		rs.adoptExport(match.export)
	}
}
