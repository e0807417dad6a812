package format

import (
	"io"
	"slices"
)

// Shop is what is known of one restaurant apart from its dishes. It is valid only during the callback.
type Shop struct {
	ID, Name []byte
	// HasName says that the column or key is present. An empty cell is present, and clears the stored name.
	HasName bool
	// Properties are as an Item's.
	Properties []Property
}

// ReadShops streams the shops of one file into sink, with errors as for ReadRatings.
func ReadShops(r io.Reader, o Options, sink Sink[Shop]) (Layout, error) {
	return shopKind.read(r, o, sink)
}

var shopKind = kind[Shop]{
	schema: schema{fields: shopFields, key: []int{shopID}, freeText: true, takesProperties: true, reservedNames: []string{"name"}},
	decode: decodeShop,
}

// These index shopFields.
const (
	shopID = iota
	shopName
)

// A file of dishes may have "id" or "name" for the dish, but in one of shops they can only be the shop's.
var shopFields = []field{
	shopID:   withFallbacks(dishFields[dishRestaurant], "门店id", "商户id", "店铺编号", "商家编号", "placeid", "id"),
	shopName: withFallbacks(dishFields[dishRestaurantName], "门店名称", "商户名称", "name", "名称", "title"),
}

func withFallbacks(f field, aliases ...string) field {
	f.fallbackAliases = aliases
	return f
}

func decodeShop(r *row, shop *Shop) {
	*shop = Shop{ID: r.id(shopID), Name: r.text(shopName), HasName: r.has(shopName), Properties: r.properties}
}

// CheckShopProperty says why a property of shops cannot have a name, if it cannot.
func CheckShopProperty(name string) error { return shopKind.schema.checkPropertyName(name) }

// adviseOnShops returns the remedy for a file of dishes whose columns name a restaurant and no dish, or else "".
func adviseOnShops(columns []sampledColumn) string {
	names := func(f int) bool {
		return slices.ContainsFunc(columns, func(c sampledColumn) bool { return dishFields[f].hasName(foldName(c.name)) })
	}

	if !names(dishRestaurant) || names(dishID) || names(dishName) {
		return ""
	}
	return "upload it to …/shops, since it looks like a list of shops and has no column for a dish"
}
