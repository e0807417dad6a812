package demo

import (
	"slices"
	"strconv"
)

type product struct {
	id, title, brand string
	price            float64
	// lastsDays is how long a supply lasts the average customer, and 0 for what is bought once.
	lastsDays int
}

// A shelf has the products for one purpose. A customer compares its equipment, buys at most one piece of that, and adds
// accessories and supplies. The first piece of equipment is the more popular.
type shelf struct {
	name                             string
	equipment, accessories, supplies []product
	// arrivals are in the catalog, but too new to have any events.
	arrivals []product
}

type department struct {
	name    string
	shelves []*shelf
}

// blankets are in sudden demand on the shop's last day.
var blankets = &shelf{
	name: "Blankets",
	equipment: []product{
		{"heated-blanket", "Heated blanket", "Snugmoor", 59, 0},
		{"wool-blanket", "Wool blanket", "Hearthwick", 74, 0},
	},
	accessories: []product{
		{"hot-water-bottle", "Hot water bottle", "Snugmoor", 12, 0},
		{"bed-socks", "Wool bed socks", "Hearthwick", 9, 0},
	},
}

// espresso is the shelf that the example shopper has just found.
var espresso = &shelf{
	name: "Espresso",
	equipment: []product{
		{"espresso-machine", "Compact espresso machine", "Dravello", 249, 0},
		{"moka-pot", "Stovetop espresso pot", "Corvenna", 29, 0},
	},
	accessories: []product{
		{"milk-frother", "Milk frother", "Dravello", 34, 0},
		{"espresso-cups", "Espresso cups, set of 4", "Corvenna", 18, 0},
		{"bean-jar", "Airtight jar for espresso beans", "Corvenna", 14, 0},
	},
	supplies: []product{{"espresso-beans", "Dark espresso beans, 500 g", "Ombrassa Roasters", 15, 14}},
}

var departments = []department{
	{"Coffee and tea", []*shelf{
		{
			name: "Filter coffee",
			equipment: []product{
				{"dripper", "Ceramic coffee dripper", "Brewnook", 22, 0},
				{"coffee-maker", "Filter coffee maker", "Dravello", 79, 0},
			},
			accessories: []product{
				{"grinder", "Hand coffee grinder", "Brewnook", 45, 0},
				{"kettle", "Gooseneck coffee kettle", "Dravello", 49, 0},
				{"coffee-scale", "Coffee scale with timer", "Brewnook", 28, 0},
			},
			supplies: []product{
				{"coffee", "House blend coffee, 250 g", "Ombrassa Roasters", 9.5, 8},
				{"filters", "Paper coffee filters, 40", "Brewnook", 3, 22},
			},
			arrivals: []product{{"coffee-carafe", "Glass coffee carafe", "Brewnook", 19, 0}},
		},
		espresso,
		{
			name: "Tea",
			equipment: []product{
				{"teapot", "Glass teapot", "Lisandre", 24, 0},
				{"iron-teapot", "Cast iron teapot", "Kestwold", 42, 0},
			},
			accessories: []product{
				{"tea-strainer", "Tea strainer", "Lisandre", 6, 0},
				{"teacups", "Teacups, set of 2", "Lisandre", 16, 0},
				{"tea-tin", "Tea tin", "Kestwold", 7, 0},
			},
			supplies: []product{
				{"tea", "Breakfast tea, 100 g", "Tarnvale Leaf", 6, 15},
				{"honey", "Heather honey, 250 g", "Tarnvale Leaf", 5.5, 25},
			},
			arrivals: []product{{"green-tea", "Green tea, 100 g", "Tarnvale Leaf", 7, 15}},
		},
	}},
	{"Dogs", []*shelf{
		{
			name: "Dog feeding",
			equipment: []product{
				{"dog-bowl", "Steel dog bowl", "Wimbrel", 11, 0},
				{"slow-feeder", "Slow feeder dog bowl", "Pipwick", 17, 0},
			},
			accessories: []product{
				{"feeding-mat", "Dog feeding mat", "Wimbrel", 9, 0},
				{"food-bin", "Dog food bin with scoop", "Pipwick", 21, 0},
			},
			supplies: []product{
				{"dog-food", "Dry dog food, 3 kg", "Captain Nubbs", 18, 12},
				{"dog-chews", "Dental dog chews, 14", "Captain Nubbs", 7, 14},
			},
		},
		{
			name: "Dog walking",
			equipment: []product{
				{"dog-harness", "Padded dog harness", "Wimbrel", 27, 0},
				{"dog-collar", "Leather dog collar", "Pipwick", 19, 0},
			},
			accessories: []product{
				{"dog-leash", "Rope dog leash", "Wimbrel", 15, 0},
				{"dog-light", "Clip-on dog light", "Pipwick", 6, 0},
				{"dog-ball", "Rubber dog ball", "Pipwick", 5, 0},
			},
			supplies: []product{{"waste-bags", "Dog waste bags, 60", "Wimbrel", 4, 24}},
			arrivals: []product{{"dog-raincoat", "Dog raincoat", "Wimbrel", 32, 0}},
		},
		{
			name: "Dog grooming",
			equipment: []product{
				{"dog-brush", "Dog brush", "Tumblo", 13, 0},
				{"dog-clippers", "Quiet dog clippers", "Tumblo", 39, 0},
			},
			accessories: []product{
				{"dog-towel", "Dog drying towel", "Pipwick", 14, 0},
				{"claw-trimmer", "Dog claw trimmer", "Tumblo", 8, 0},
			},
			supplies: []product{{"dog-shampoo", "Oat dog shampoo", "Tumblo", 8, 30}},
		},
	}},
	{"Garden", []*shelf{
		{
			name: "Wild birds",
			equipment: []product{
				{"bird-feeder", "Hanging bird feeder", "Brennmoor", 16, 0},
				{"bird-table", "Wooden bird table", "Ashwick", 54, 0},
			},
			accessories: []product{
				{"bird-bath", "Stone bird bath", "Ashwick", 38, 0},
				{"nest-box", "Bird nest box", "Brennmoor", 14, 0},
			},
			supplies: []product{
				{"bird-seed", "Mixed bird seed, 2 kg", "Brennmoor", 7, 10},
				{"suet-balls", "Suet balls for birds, 12", "Brennmoor", 5, 18},
			},
		},
		{
			name: "Herbs",
			equipment: []product{
				{"herb-planter", "Window herb planter", "Mossabel", 19, 0},
				{"raised-bed", "Raised herb bed", "Ashwick", 69, 0},
			},
			accessories: []product{
				{"herb-seeds", "Herb seeds, 6 kinds", "Mossabel", 8, 0},
				{"watering-can", "Watering can", "Mossabel", 15, 0},
				{"trowel", "Hand trowel", "Ashwick", 9, 0},
			},
			supplies: []product{{"plant-food", "Liquid plant food", "Mossabel", 6, 28}},
			arrivals: []product{{"herb-scissors", "Herb scissors", "Mossabel", 10, 0}},
		},
		{
			name: "Barbecue",
			equipment: []product{
				{"grill", "Charcoal grill", "Skarrow", 119, 0},
				{"picnic-grill", "Folding picnic grill", "Skarrow", 39, 0},
			},
			accessories: []product{
				{"grill-tongs", "Grill tongs", "Skarrow", 11, 0},
				{"grill-brush", "Grill brush", "Ashwick", 8, 0},
				{"skewers", "Steel grill skewers, 8", "Skarrow", 10, 0},
			},
			supplies: []product{
				{"charcoal", "Lump charcoal, 5 kg", "Ulvenmark", 12, 16},
				{"firelighters", "Wood wool firelighters, 24", "Ulvenmark", 4, 30},
			},
		},
	}},
	{"Home", []*shelf{
		{
			name: "Baking",
			equipment: []product{
				{"loaf-tin", "Bread loaf tin", "Ottoly", 13, 0},
				{"bread-pot", "Cast iron bread pot", "Kestwold", 64, 0},
			},
			accessories: []product{
				{"proofing-basket", "Bread proofing basket", "Ottoly", 15, 0},
				{"dough-scraper", "Dough scraper", "Ottoly", 4, 0},
				{"bread-knife", "Bread knife", "Kestwold", 26, 0},
			},
			supplies: []product{
				{"flour", "Bread flour, 1.5 kg", "Pellam Mill", 3.5, 9},
				{"yeast", "Dried yeast, 50 g", "Pellam Mill", 2, 27},
			},
		},
		{
			name: "Laundry",
			equipment: []product{
				{"drying-rack", "Folding drying rack", "Fenwold", 32, 0},
				{"washing-line", "Retractable washing line", "Fenwold", 18, 0},
			},
			accessories: []product{
				{"pegs", "Wooden pegs, 36", "Fenwold", 4, 0},
				{"laundry-basket", "Woven laundry basket", "Hearthwick", 23, 0},
			},
			supplies: []product{{"detergent", "Laundry detergent, 1 l", "Belmarine", 8, 20}},
		},
		blankets,
	}},
}

// soldOut are the products that have just run out, so that a filter on stock has something to leave out.
var soldOut = map[string]bool{"kettle": true, "dog-clippers": true, "bird-bath": true, "wool-blanket": true}

func productsCSV() []byte {
	r := newRand(stockSeed)

	rows := [][]string{{"item", "title", "categories", "brand", "price", "stock"}}
	for _, d := range departments {
		for _, s := range d.shelves {
			for _, p := range slices.Concat(s.equipment, s.accessories, s.supplies, s.arrivals) {
				stock := 5 + r.IntN(120)
				if soldOut[p.id] {
					stock = 0
				}

				rows = append(rows, []string{p.id, p.title, d.name + "|" + s.name, p.brand, formatMoney(p.price), strconv.Itoa(stock)})
			}
		}
	}

	return encodeCSV(rows)
}

func formatMoney(amount float64) string {
	return strconv.FormatFloat(amount, 'f', 2, 64)
}
