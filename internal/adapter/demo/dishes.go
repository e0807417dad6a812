package demo

import (
	"fmt"
	"strconv"
	"strings"
)

// testKitchen rates its own dishes, and so is excluded in the settings.
const testKitchen = "r0"

var (
	places = []string{"Marrowgate", "Quill Harbor", "Dunmarrow", "Sallow Pier", "Pellam Cross", "Ashwick Fen", "Tarnvale", "Belmarine", "Corvenna", "Kestwold"}

	kitchens = []struct{ name, menu string }{
		{"Noodle Bar", "Beef noodle soup|Cold sesame noodles|Chili oil noodles|Pork wontons|Smashed cucumber|Tea egg|Mushroom broth|Scallion pancake"},
		{"Fish House", "Grilled mackerel|Fish pie|Mussels in cider|Crab cakes|Smoked eel toast|Chowder|Fried whitebait|Pickled herring"},
		{"Bakery", "Rye loaf|Almond bun|Leek tart|Plum cake|Cheese scone|Seed roll|Apple turnover|Ginger biscuit"},
		{"Curry Room", "Lentil dal|Lamb curry|Spinach paneer|Chickpea masala|Garlic naan|Lemon rice|Onion fritters|Mango lassi"},
		{"Pizza Oven", "Tomato and basil|Four cheeses|Potato and rosemary|Anchovy and caper|Sausage and fennel|Garlic bread|Bean salad|Lemon ice"},
		{"Garden Café", "Beet salad|Pea soup|Stuffed peppers|Barley bowl|Herb omelet|Roast squash|Carrot cake|Mint lemonade"},
	}
)

// dishes holds some of each thing that cleaning removes: unrated dishes, rarely sold ones, and an excluded restaurant.
func dishes() []byte {
	r := seeded(4)
	rows := [][]string{{"dish_id", "dish_name", "restaurant_id", "restaurant_name", "price", "rating", "sales"}}
	add := func(restaurant, name, dish string, rating float64, sales int) {
		rows = append(rows, []string{
			"d" + strconv.Itoa(len(rows)), dish, restaurant, name, fmt.Sprintf("%d.50", 4+r.IntN(14)), fmt.Sprintf("%.1f", rating), strconv.Itoa(sales),
		})
	}
	for p, place := range places {
		for k, kitchen := range kitchens {
			id, quality := "r"+strconv.Itoa(1+p*len(kitchens)+k), 3.2+1.6*r.Float64()
			for dish := range strings.SplitSeq(kitchen.menu, "|") {
				rating, sales := min(5, quality+0.8*r.Float64()-0.4), 10+early(r, 600)
				switch x := r.Float64(); {
				case x < 0.08:
					rating = 0
				case x < 0.20:
					rating, sales = 5, r.IntN(10)
				}
				add(id, place+" "+kitchen.name, dish, rating, sales)
			}
		}
	}
	for dish := range strings.SplitSeq(kitchens[0].menu, "|") {
		add(testKitchen, "Staff Test Kitchen", dish, 5, 999)
	}
	return asCSV(rows)
}
