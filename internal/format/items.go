package format

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// Item is one record of a catalog. It is valid only during the callback.
type Item struct {
	ID, Title  []byte
	Categories []string // trimmed and distinct, in the file's order
	Hidden     bool
	// These say that the column or key is present. An empty cell is present, and clears the stored value.
	HasTitle, HasCategories, HasHidden bool
	// Properties are the other columns or keys. Of two with one name, the later counts.
	Properties []Property
}

// ReadItems streams a catalog into sink, with errors as for ReadRatings.
func ReadItems(r io.Reader, o Options, sink Sink[Item]) (Layout, error) {
	return itemKind.read(r, o, sink)
}

var itemKind = kind[Item]{
	schema: schema{fields: itemFields, freeText: true, takesProperties: true},
	decode: decodeItem,
}

// These index itemFields.
const (
	itemID = iota
	itemTitle
	itemCategories
	itemHidden
)

var itemFields = []field{
	itemID: {name: "item", required: true, aliases: append([]string{"id"}, itemAliases...), weakAliases: weakItemAliases},
	itemTitle: {name: "title", aliases: []string{
		"name", "itemname", "itemtitle", "productname", "producttitle", "movietitle", "moviename", "booktitle",
		"videotitle", "标题", "名称", "商品名", "商品名称", "电影名", "电影名称",
	}},
	itemCategories: {name: "categories", list: true, aliases: []string{
		"category", "genre", "genres", "tags", "categoryname", "productcategory", "分类", "类别", "类型", "品类",
	}},
	itemHidden: {name: "hidden", typed: true, boolean: true, aliases: []string{"ishidden", "hide", "隐藏", "是否隐藏"}},
}

func decodeItem(r *row, item *Item) {
	*item = Item{
		ID:            r.id(itemID),
		Title:         r.text(itemTitle),
		Categories:    r.categories(itemCategories),
		Hidden:        r.boolean(itemHidden),
		HasTitle:      r.has(itemTitle),
		HasCategories: r.has(itemCategories),
		HasHidden:     r.has(itemHidden),
		Properties:    r.properties,
	}
}

const maxCategories = 1000

// categories returns the distinct names in a cell that holds an array, a|b, or the text of a JSON array.
func (r *row) categories(f int) []string {
	if !r.has(f) {
		return nil
	}

	names := r.cells[f].list
	text := bytes.TrimSpace(r.cells[f].text)
	if len(text) > 0 {
		names = splitCategories(text)
	}
	if len(names) > maxCategories {
		r.check(f, fmt.Errorf("the item has more than %d categories; keep that many at most", maxCategories))
		return nil
	}

	var distinct []string
	for _, name := range names {
		name = strings.TrimSpace(name)
		if name == "" || slices.Contains(distinct, name) {
			continue
		}
		r.check(f, checkCategory(name))
		distinct = append(distinct, name)
	}
	return distinct
}

// splitCategories reads text as a JSON array of strings if it is one, and otherwise as a|b.
func splitCategories(text []byte) []string {
	if text[0] == '[' {
		var names []string
		if err := json.Unmarshal(text, &names); err == nil {
			return names
		}
	}
	return strings.SplitN(string(text), "|", maxCategories+1)
}

func checkCategory(name string) error {
	if len(name) > maxIDBytes {
		return fmt.Errorf("the category %s has %d bytes; shorten it to %d at most", quote(name), len(name), maxIDBytes)
	}
	return checkText([]byte(name))
}
