package demo

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// testKitchenID is a restaurant that rates its own dishes, and so is excluded in the settings.
const testKitchenID = "r0"

// Every town has one restaurant of each kitchen. A | separates the dishes of a menu.
var (
	towns = []string{
		"Marrowgate", "Quill Harbor", "Dunmarrow", "Sallow Pier", "Pellam Cross",
		"Ashwick Fen", "Tarnvale", "Belmarine", "Corvenna", "Kestwold",
	}

	kitchens = []struct{ name, menu string }{
		{
			"Noodle Bar",
			"Beef noodle soup|Cold sesame noodles|Chili oil noodles|Pork wontons|" +
				"Smashed cucumber|Tea egg|Mushroom broth|Scallion pancake",
		},
		{
			"Fish House",
			"Grilled mackerel|Fish pie|Mussels in cider|Crab cakes|" +
				"Smoked eel toast|Chowder|Fried whitebait|Pickled herring",
		},
		{
			"Bakery",
			"Rye loaf|Almond bun|Leek tart|Plum cake|" +
				"Cheese scone|Seed roll|Apple turnover|Ginger biscuit",
		},
		{
			"Curry Room",
			"Lentil dal|Lamb curry|Spinach paneer|Chickpea masala|" +
				"Garlic naan|Lemon rice|Onion fritters|Mango lassi",
		},
		{
			"Pizza Oven",
			"Tomato and basil|Four cheeses|Potato and rosemary|Anchovy and caper|" +
				"Sausage and fennel|Garlic bread|Bean salad|Lemon ice",
		},
		{
			"Garden Café",
			"Beet salad|Pea soup|Stuffed peppers|Barley bowl|" +
				"Herb omelet|Roast squash|Carrot cake|Mint lemonade",
		},
	}
)

// dishesCSV returns the dishes. They include some of each sort that the ranking leaves out: unrated dishes, rarely sold
// ones, and those of an excluded restaurant.
func dishesCSV() []byte {
	r := newRand(dishesSeed)

	rows := [][]string{{"dish_id", "dish_name", "restaurant_id", "restaurant_name", "price", "rating", "sales"}}
	addDish := func(restaurantID, restaurantName, dishName string, rating float64, sales int) {
		dishID := "d" + strconv.Itoa(len(rows))
		price := fmt.Sprintf("%d.50", 4+r.IntN(14))
		rows = append(rows, []string{
			dishID, dishName, restaurantID, restaurantName, price, fmt.Sprintf("%.1f", rating), strconv.Itoa(sales),
		})
	}

	restaurants := 0
	for _, town := range towns {
		for _, kitchen := range kitchens {
			restaurants++
			id := "r" + strconv.Itoa(restaurants)
			quality := 3.2 + 1.6*r.Float64()

			for dish := range strings.SplitSeq(kitchen.menu, "|") {
				rating, sales := drawRatingAndSales(r, quality)
				addDish(id, town+" "+kitchen.name, dish, rating, sales)
			}
		}
	}

	for dish := range strings.SplitSeq(kitchens[0].menu, "|") {
		addDish(testKitchenID, "Staff Test Kitchen", dish, 5, 999)
	}

	return encodeCSV(rows)
}

// drawRatingAndSales makes up a dish's figures. Most dishes are rated within 0.4 of their restaurant's quality.
func drawRatingAndSales(r *rand.Rand, quality float64) (rating float64, sales int) {
	rating = min(5, quality+0.8*r.Float64()-0.4)
	sales = 10 + skewedIntN(r, 600)

	chance := r.Float64()
	switch {
	case chance < 0.08: // The dish is unrated.
		return 0, sales
	case chance < 0.20: // The dish has a perfect rating, but from too few sales to count.
		return 5, r.IntN(10)
	default:
		return rating, sales
	}
}
