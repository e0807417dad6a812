package format

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
)

// Text is one document. It is valid only during the callback.
type Text struct {
	Name    string // a hash of the content, if nothing names it
	Content []byte // UTF-8 without a BOM, its line ends untouched
	// Properties are as an Item's.
	Properties []Property
}

// ReadTexts gives sink the whole file as one text, named by o.Name, or else each of the file's records. openDocuments says
// which. Errors are as for ReadRatings.
func ReadTexts(r io.Reader, o Options, sink Sink[Text]) (Layout, error) {
	if o.Name != "" {
		if err := CheckID(o.Name); err != nil {
			return emptyLayout(), badOption("invalid_name", "name= cannot name a text: %v", err)
		}
	}
	return textKind.read(r, o, sink)
}

var textKind = kind[Text]{
	schema: schema{
		fields:          textFields,
		key:             []int{textName},
		documents:       true,
		takesProperties: true,
		openText:        openDocuments,
		noteOnLayout:    noteUnnamedTexts,
	},
	decode: decodeText,
}

// These index textFields.
const (
	textName = iota
	textContent
)

var textFields = []field{
	textName:    {name: "name", aliases: []string{"filename"}},
	textContent: {name: "text", required: true, aliases: []string{"content", "body", "文本", "内容", "正文"}},
}

func decodeText(r *row, text *Text) {
	text.Content = bytes.TrimLeft(r.text(textContent), utf8BOM)
	text.Properties = r.properties

	if r.hasValue(textName) {
		text.Name = string(r.id(textName))
	} else {
		sum := sha256.Sum256(text.Content)
		text.Name = hex.EncodeToString(sum[:16])
	}
}

func noteUnnamedTexts(layout Layout, rs *readState) {
	if layout.Format != formatDocument && layout.Columns["name"] == "" && rs.records > 1 {
		rs.note("No column is the texts' name, so each is named by a hash of its content, and equal texts are stored once. " +
			"To name them by a column, give it as in columns=name:doc_id,*")
	}
}

// ReadTextProperties streams records that name a text and have its properties, but no content. Errors are as for ReadRatings.
func ReadTextProperties(r io.Reader, o Options, sink Sink[Text]) (Layout, error) {
	return textPropertiesKind.read(r, o, sink)
}

var textPropertiesKind = kind[Text]{
	schema: schema{
		fields: []field{textName: {
			name: "name", required: true, holds: holdsID, hints: []string{"file", "doc", "name"},
			aliases: []string{"filename"}, fallbackAliases: []string{"file", "文件名", "docid", "documentid", "id"},
		}},
		key:             []int{textName},
		freeText:        true,
		takesProperties: true,
		reservedNames:   []string{"text"},
	},
	decode: func(r *row, text *Text) { *text = Text{Name: string(r.id(textName)), Properties: r.properties} },
}

// CheckTextProperty says why a property of texts cannot have a name, if it cannot.
func CheckTextProperty(name string) error { return textKind.schema.checkPropertyName(name) }
