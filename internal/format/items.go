package format

import "io"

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
	schema: schema{fields: itemFields, key: []int{itemID}, freeText: true, takesProperties: true, exports: itemExports},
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
	itemID: {
		name: "item", required: true, holds: holdsID, hints: itemHints,
		aliases: append([]string{"id"}, itemAliases...), weakAliases: weakItemAliases, fallbackAliases: itemFallbacks,
	},
	itemTitle: {
		name: "title", holds: holdsName, hints: []string{"title", "name", "description", "标题", "名称"},
		aliases: []string{
			"name", "itemname", "itemtitle", "productname", "producttitle", "movietitle", "moviename", "booktitle",
			"videotitle", "标题", "名称", "商品名", "商品名称", "电影名", "电影名称",
		},
	},
	itemCategories: {
		name: "categories", list: true, holds: holdsName, hints: []string{"categories", "category", "genres", "genre", "分类", "类别"},
		aliases: []string{
			"category", "genre", "genres", "tags", "categoryname", "productcategory", "分类", "类别", "类型", "品类",
		},
		fallbackAliases: []string{
			"itemcategory", "productcategoryname", "venuecategoryname", "maincategory", "categoryl1", "categorycode",
			"categoryids", "categoryid", "商品分类", "商品类别", "类目",
		},
	},
	itemHidden: {name: "hidden", typed: true, boolean: true, aliases: []string{"ishidden", "hide", "隐藏", "是否隐藏"}},
}

func decodeItem(r *row, item *Item) {
	if r.lacksExportRecord(itemTitle) {
		r.ignored = true
		return
	}
	r.dropUnreadableFallback(itemCategories, checkTextCell)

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
