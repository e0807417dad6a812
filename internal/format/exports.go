package format

import (
	"slices"
	"strings"
)

// A knownExport is a file of another program whose columns aliases cannot place, because their names mean something else
// there. In Shopify's orders, Name is the order. Such a file is told by its header, and read as if columns= were given.
type knownExport struct {
	// name is for the note, as in "a Shopify export of orders".
	name string
	// signature are names that the header must have.
	signature []string
	columns   []exportColumn
	// misleading are its other columns that have one of a field's usual names.
	misleading []string

	// These are the defaults of type=, category_separator= and missing=.
	eventType, categorySeparator string
	missing                      []string
	// recordField, unless empty, names a field without which a row holds no record, and is ignored.
	recordField string
	// remark, unless empty, ends the note.
	remark string
}

// An exportColumn lists the columns that may hold a field, best first. The first that is mostly filled is read.
type exportColumn struct {
	field string
	names []string
}

func column(field string, names ...string) exportColumn {
	return exportColumn{field: field, names: names}
}

// An orderExport has a row for each line of an order, and so can be ratings or events.
type orderExport struct {
	name                               string
	signature, misleading              []string
	user, order, item, quantity, value []string
	time                               []string
}

var orderExports = []orderExport{
	{
		name:       "a Shopify export of orders",
		signature:  []string{"Name", "Lineitem name", "Lineitem quantity"},
		misleading: []string{"Id"},
		user:       []string{"Email"},
		order:      []string{"Name"},
		item:       []string{"Lineitem sku", "Lineitem name"},
		quantity:   []string{"Lineitem quantity"},
		time:       []string{"Created at"},
	},
	{
		// This is the plugin Advanced Order Export, whose "Item ID" is the order's line.
		name:       "a WooCommerce export of orders",
		signature:  []string{"Order Date", "Order Status", "Item Name"},
		misleading: []string{"Item ID", "Transaction ID"},
		user:       []string{"Email (Billing)", "Customer User Email"},
		order:      []string{"Order Number", "Order ID"},
		item:       []string{"Product Id", "SKU", "Item Name"},
		quantity:   []string{"Quantity (- Refund)", "Quantity"},
		time:       []string{"Order Date"},
	},
	{
		// These are WebToffee's and SkyVerge's plugins, whose item_id is the order's line, and whose guests are customer 0.
		name:       "a WooCommerce export of orders",
		signature:  []string{"order_date", "item_product_id", "item_quantity"},
		misleading: []string{"item_id", "transaction_id"},
		user:       []string{"billing_email", "customer_email", "customer_id"},
		order:      []string{"order_id", "order_number"},
		item:       []string{"item_product_id"},
		quantity:   []string{"item_quantity"},
		value:      []string{"item_total"},
		time:       []string{"order_date"},
	},
}

// ratingExports take the order for the user where a shop has no customers' addresses.
func ratingExports() []knownExport {
	var exports []knownExport
	for _, o := range orderExports {
		exports = append(exports, knownExport{name: o.name, signature: o.signature, misleading: o.misleading, columns: []exportColumn{
			column("user", slices.Concat(o.user, o.order)...),
			column("item", o.item...),
			column("rating", o.quantity...),
			column("time", o.time...),
		}})
	}
	return exports
}

var eventExports = append(orderEventExports(), knownExport{
	name:      "a Google Analytics 4 export",
	signature: []string{"user_pseudo_id", "event_name"},
	columns: []exportColumn{
		column("user", "user_id", "user_pseudo_id"),
		column("item", "item_id", "items.item_id"),
		column("time", "event_timestamp", "event_time", "timestamp"),
		column("id", "event_id"),
		column("type", "event_name"),
		column("value", "item_revenue", "items.item_revenue"),
		column("session", "session_id", "ga_session_id"),
		column("order", "transaction_id", "ecommerce.transaction_id"),
	},
	missing:     []string{"(not set)"},
	recordField: "item",
})

func orderEventExports() []knownExport {
	var exports []knownExport
	for _, o := range orderExports {
		exports = append(exports, knownExport{
			name:       o.name,
			signature:  o.signature,
			misleading: o.misleading,
			eventType:  "purchase",
			columns: []exportColumn{
				column("user", o.user...),
				column("item", o.item...),
				column("time", o.time...),
				column("value", o.value...),
				column("order", o.order...),
			},
		})
	}
	return exports
}

var itemExports = []knownExport{
	shopifyProducts("Handle", "Product Category"),
	shopifyProducts("URL handle", "Product category", "SKU"),
	{
		name:              "a WooCommerce export of products",
		signature:         []string{"Type", "SKU", "Name", "Published"},
		misleading:        []string{"Tags"},
		columns:           []exportColumn{column("item", "ID", "SKU"), column("title", "Name"), column("categories", "Categories")},
		categorySeparator: ",",
	},
	{
		name:      "Instacart's list of products",
		signature: []string{"product_id", "product_name", "aisle_id", "department_id"},
		columns: []exportColumn{
			column("item", "product_id"), column("title", "product_name"), column("categories", "aisle", "aisle_id"),
		},
	},
	{
		name:      "RecBole's list of movies",
		signature: []string{"item_id", "movie_title", "class"},
		columns:   []exportColumn{column("item", "item_id"), column("title", "movie_title"), column("categories", "class")},
	},
}

// shopifyProducts has a product's first row, which alone has its title. The others are its variants and its images.
func shopifyProducts(handle string, misleading ...string) knownExport {
	return knownExport{
		name:              "a Shopify export of products",
		signature:         []string{handle, "Title", "Vendor"},
		misleading:        misleading,
		columns:           []exportColumn{column("item", handle), column("title", "Title"), column("categories", "Tags", "Type")},
		categorySeparator: ",",
		recordField:       "title",
		remark: " Rows without a title are a product's variants and images, and are ignored. " +
			"Shopify's orders name products by SKU, so to match those, make the SKU's column the item.",
	}
}

// An exportMatch is a known export with the columns that one file has for it. The zero value is no match.
type exportMatch struct {
	export *knownExport
	chosen chosenColumns
	note   string
}

// matchTableExport is matchExport for a table, whose header may be below a preamble as in findKnownHeader.
func (rs *readState) matchTableExport(sample []sampleRow) exportMatch {
	if rs.choices != nil || rs.headerDenied() {
		return exportMatch{}
	}

	mostFilled := 0
	for i, header := range sample[:min(len(sample), maxPreambleRows+1)] {
		filled := countFilled(header.cells)
		if filled <= mostFilled {
			continue
		}
		mostFilled = filled

		hasName := func(name string) bool {
			return slices.ContainsFunc(header.cells, func(text []byte) bool { return hasNameAsSpelled(string(text), name) })
		}
		sampleColumns := func() []sampledColumn {
			var t table
			t.setHeader(header)
			return t.sampleColumns(sample[i+1:], rs)
		}

		if match := rs.matchExport(hasName, sampleColumns); match.export != nil {
			return match
		}
	}
	return exportMatch{}
}

// hasNameAsSpelled compares a header's cell with the name that a program gives it, which is stricter and quicker than
// folding both.
func hasNameAsSpelled(cell, name string) bool {
	cell, _ = cutDeclaredType(cell)
	return strings.EqualFold(cell, name)
}

// matchExport finds the known export whose signature a file has. It calls sampleColumns only if there is one.
func (rs *readState) matchExport(hasName func(string) bool, sampleColumns func() []sampledColumn) exportMatch {
	for i := range rs.schema.exports {
		export := &rs.schema.exports[i]
		if slices.ContainsFunc(export.signature, func(name string) bool { return !hasName(name) }) {
			continue
		}

		columns := sampleColumns()
		if export.isContradictedBy(columns, rs.schema) {
			continue
		}

		list := export.columnsParameter(columns, rs.schema)
		chosen, err := rs.schema.parseColumns(list)
		if list == "" || err != nil { // The file lacks a required field after all.
			continue
		}

		note := "The file was read as " + export.name + ", as if by columns=" + list
		if export.eventType != "" && rs.Type == "" {
			note += " and type=" + export.eventType
		}
		return exportMatch{export: export, chosen: chosen, note: note + "." + export.remark}
	}
	return exportMatch{}
}

// isContradictedBy reports whether a file has a column with a field's usual name that the export has not. Somebody has
// then added it, and it is to be read as in any other file.
func (e *knownExport) isContradictedBy(columns []sampledColumn, s *schema) bool {
	known := slices.Concat(e.signature, e.misleading)
	for _, c := range e.columns {
		known = append(known, c.names...)
	}

	return slices.ContainsFunc(columns, func(c sampledColumn) bool {
		f := s.fieldByName(c.name)
		isKnown := slices.ContainsFunc(known, func(name string) bool { return hasNameAsSpelled(c.name, name) })
		return f >= 0 && !s.fields[f].isFallbackName(c.name) && !isKnown
	})
}

// columnsParameter returns the value of columns= for a file of this export.
func (e *knownExport) columnsParameter(columns []sampledColumn, s *schema) string {
	var entries []string
	for _, c := range e.columns {
		if name := c.choose(columns); name != "" {
			entries = append(entries, c.field+":"+name)
		}
	}

	if s.takesProperties {
		entries = append(entries, "*")
	}
	return strings.Join(entries, ",")
}

// choose returns the name of the column to read, or "" if the file has none. If none is filled enough, the fullest wins.
func (c exportColumn) choose(columns []sampledColumn) string {
	rows := 0
	for _, column := range columns {
		if !strings.Contains(column.name, ".") {
			rows = max(rows, len(column.cells))
		}
	}

	best, mostFilled := "", -1
	for _, name := range c.names {
		// In JSON, an array may be empty throughout the sample.
		outer, _, isPath := strings.Cut(name, ".")
		i := slices.IndexFunc(columns, func(column sampledColumn) bool { return hasNameAsSpelled(column.name, name) })
		hasOuter := isPath && slices.ContainsFunc(columns, func(column sampledColumn) bool {
			return column.position == 0 && (column.name == outer || strings.HasPrefix(column.name, outer+"."))
		})
		if i < 0 && !hasOuter {
			continue
		}

		filled := 0
		if i >= 0 {
			filled = len(columns[i].filled())
		}

		if isMajority(filled, rows) {
			return name
		}
		if filled > mostFilled {
			best, mostFilled = name, filled
		}
	}
	return best
}

// adoptExport applies the defaults of the export that the file is, which may be nil for none.
func (rs *readState) adoptExport(export *knownExport) {
	if export == nil {
		return
	}

	rs.export = export
	rs.Missing = slices.Concat(rs.Missing, export.missing)
	if rs.categorySeparator == "" {
		rs.categorySeparator = export.categorySeparator
	}
}

// lacksExportRecord reports whether the row is one of a known export's that hold no record, by its cell for field f.
func (r *row) lacksExportRecord(f int) bool {
	return r.export != nil && r.export.recordField == r.fields[f].name && !r.hasValue(f)
}
