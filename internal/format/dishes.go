package format

import (
	"bytes"
	"fmt"
	"io"
)

// Dish is one dish on a restaurant's menu. It is valid only during the callback.
type Dish struct {
	ID, Name, Restaurant, RestaurantName []byte // a name may be empty
	Price                                float64
	HasPrice                             bool
	Rating                               float64 // 0 if unrated
	Sales                                int64
}

// ReadDishes streams the dishes of one file into sink, with errors as for ReadRatings.
func ReadDishes(r io.Reader, o Options, sink Sink[Dish]) (Layout, error) {
	return dishKind.read(r, o, sink)
}

var dishKind = kind[Dish]{
	schema: schema{fields: dishFields, key: []int{dishRestaurant, dishID}, freeText: true, adviseOnOtherKind: adviseOnShops},
	decode: decodeDish,
}

// These index dishFields.
const (
	dishID = iota
	dishName
	dishRestaurant
	dishRestaurantName
	dishPrice
	dishRating
	dishSales
)

var (
	dishHints       = []string{"dish", "food", "menu", "item", "菜", "商品"}
	restaurantHints = []string{"restaurant", "shop", "store", "merchant", "vendor", "餐厅", "店", "商家"}
)

var dishFields = []field{
	dishID: {name: "dish_id", required: true, holds: holdsID, hints: dishHints, aliases: []string{
		"foodid", "itemid", "menuitemid", "菜品id", "菜品编号", "商品id",
	}},
	dishName: {name: "dish_name", holds: holdsName, hints: dishHints, aliases: []string{
		"dish", "food", "foodname", "itemname", "菜品", "菜名", "菜品名", "菜品名称", "商品名称",
	}},
	dishRestaurant: {name: "restaurant_id", required: true, holds: holdsID, hints: restaurantHints, aliases: []string{
		"shopid", "storeid", "merchantid", "businessid", "poiid", "餐厅id", "餐厅编号", "餐馆id", "店铺id", "商家id",
	}},
	dishRestaurantName: {name: "restaurant_name", holds: holdsName, hints: restaurantHints, aliases: []string{
		"restaurant", "shop", "store", "shopname", "storename", "merchantname", "businessname",
		"餐厅", "店铺", "商家", "餐厅名", "餐厅名称", "餐馆名称", "店名", "店铺名", "店铺名称", "商家名称",
	}},
	dishPrice: {name: "price", typed: true, holds: holdsAmount, hints: []string{"price", "价格"}, aliases: []string{
		"foodprice", "dishprice", "unitprice", "价格", "单价", "售价",
	}},
	dishRating: {name: "rating", required: true, typed: true, holds: holdsAmount, hints: []string{"rating", "score", "评分"}, aliases: []string{
		"ratings", "score", "stars", "foodrating", "dishrating", "评分", "菜品评分",
	}},
	dishSales: {name: "sales", required: true, typed: true, holds: holdsAmount, hints: []string{"sales", "sold", "销量"}, aliases: []string{
		"salecount", "salescount", "monthsales", "monthlysales", "sold", "销量", "月销量", "月售", "月销",
	}},
}

func decodeDish(r *row, dish *Dish) {
	r.dropUnreadableFallback(dishPrice, checkPriceCell)

	*dish = Dish{
		ID:             r.id(dishID),
		Name:           r.text(dishName),
		Restaurant:     r.id(dishRestaurant),
		RestaurantName: r.text(dishRestaurantName),
	}

	var err error
	price := r.trimmed(dishPrice)
	// Most prices start with a digit, which spares them the regular expression.
	dish.HasPrice = len(price) > 0 && (isDigit(price[0]) || !missingPrice.Match(price))
	if dish.HasPrice {
		dish.Price, err = parsePrice(price)
		r.check(dishPrice, err)
	}

	dish.Rating, err = parseDishRating(r.trimmed(dishRating))
	r.check(dishRating, err)

	dish.Sales, err = parseSales(r.trimmed(dishSales))
	r.check(dishSales, err)
}

func checkPriceCell(r *row, f int) error {
	if !r.hasValue(f) {
		return nil
	}

	_, err := parsePrice(r.trimmed(f))
	return err
}

// parseDishRating reads a rating such as 4.5 or 4.5分. An empty cell is 0, which means unrated.
func parseDishRating(text []byte) (float64, error) {
	if len(text) == 0 {
		return 0, nil
	}

	v, err := parseFormattedNumber(bytes.TrimSuffix(text, []byte("分")))
	if err != nil {
		return 0, err
	}
	if v < 0 {
		return 0, fmt.Errorf("the rating %s is negative; give 0 or nothing for an unrated dish", quote(text))
	}
	return max(v, 0), CheckRating(v) // max turns -0 into 0.
}
