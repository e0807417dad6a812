package faults

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// An expectation is a list under a dataset's path, and what it must hold: the first field is the key.
type expectation struct {
	path   string
	fields []string
	want   table
}

// expectations computes a dataset's results from its data, in the plainest way.
func expectations(data map[*kind]table) []expectation {
	set, happened := data[settings], parseEvents(data[events])
	ranking := naiveRestaurants(data[dishes], number(set[minSales]))

	all := slices.Concat(naiveRatings(data[ratings], data[catalog], number(set[minRating])), naiveEvents(happened))
	if len(data[catalog]) > 0 {
		all = append(all, naiveCatalog(data[catalog]))
	}
	if len(data[shops]) > 0 {
		all = append(all, naiveCities(data[shops], ranking.want))
	}
	if data[users] != nil {
		all = slices.Concat(all, naiveReports(happened), naivePins(data[scenarios], data[experiments]))
	}
	if len(data[training]) > 0 {
		all = append(all, naiveTrained(happened)...)
	}
	if len(data[texts]) > 0 {
		all = append(all, naiveWords(data[texts], number(set[wordWindow]))...)
	}
	return append(all, ranking)
}

func naiveRatings(data, items table, least int) []expectation {
	byUser := map[string]map[string]int{}
	for key, rating := range data {
		user, item, _ := strings.Cut(key, ",")
		if number(rating) >= least {
			if byUser[user] == nil {
				byUser[user] = map[string]int{}
			}
			byUser[user][item] = number(rating)
		}
	}

	someone := "nobody"
	if len(byUser) > 0 {
		someone = slices.Min(slices.Collect(maps.Keys(byUser)))
	}

	popular, similar, scores := table{}, table{}, table{}
	for _, rated := range byUser {
		for item := range rated {
			popular.add(item, 1)
			if rated["i0"] > 0 && item != "i0" {
				similar.add(item, 1)
			}
			for own, rating := range byUser[someone] {
				if rated[own] > 0 {
					scores.add(item, rating)
				}
			}
		}
	}
	for item := range popular {
		title, _, _ := strings.Cut(items[item], ",")
		popular[item] += "," + title
	}

	return []expectation{
		{"popular?", []string{"item", "score", "title"}, popular},
		{"items/i0/similar?fallback=false", []string{"item", "score"}, similar},
		{"users/" + someone + "/recommendations?fallback=false&include_seen=true", []string{"item", "score"}, scores},
	}
}

func naiveCatalog(items table) expectation {
	want := table{}
	for item, value := range items {
		title, price, _ := strings.Cut(value, ",")
		want[item] = fmt.Sprintf(`%s,{"price":%s}`, title, price)
	}
	return expectation{"items?", []string{"item", "title", "properties"}, want}
}

func naiveEvents(happened []event) []expectation {
	const windowSeconds = 900
	plays := table{}
	baskets := map[string]map[string]bool{}
	for _, e := range happened {
		if e.eventType == "return" || e.eventType == "impression" || e.listID != "" {
			continue
		}

		plays.add(e.item, e.count)
		basket := fmt.Sprint(e.user, " ", e.time/windowSeconds)
		if baskets[basket] == nil {
			baskets[basket] = map[string]bool{}
		}
		baskets[basket][e.item] = true
	}

	return []expectation{
		{"trending?", []string{"item", "plays"}, plays},
		{relatedPath, []string{"item", "together"}, togetherWithFirstItem(baskets)},
	}
}

// togetherWithFirstItem counts the baskets that each item shares with i0, where those are enough to be listed.
func togetherWithFirstItem(baskets map[string]map[string]bool) table {
	const minSupport = 2
	together := table{}
	for _, basket := range baskets {
		for item := range basket {
			if basket["i0"] && item != "i0" {
				together.add(item, 1)
			}
		}
	}
	maps.DeleteFunc(together, func(_, count string) bool { return number(count) < minSupport })
	return together
}

// The API serves this list from memory, so its build shows only in SQL.
const (
	relatedPath = "items/i0/related?"
	relatedSQL  = `SELECT related, together::text FROM covisit.related_items WHERE dataset = $1 AND item = 'i0'`
)

func naiveWords(data table, window int) []expectation {
	counts, neighbors, recent := table{}, table{}, table{}
	for name, value := range data {
		text, year, _ := strings.Cut(value, ",")
		if number(year) >= 2000 {
			recent[name] = "w0" // Every text has that word.
		}

		words := strings.Fields(text)
		for i, word := range words {
			counts.add(word, 1)
			for j := max(0, i-window); word == "w0" && j <= min(i+window, len(words)-1); j++ {
				if j != i {
					neighbors.add(words[j], 1)
				}
			}
		}
	}

	return []expectation{
		{"words?", []string{"word", "count"}, counts},
		{"words/w0/neighbors?", []string{"word", "count"}, neighbors},
		{"concordance?q=w0&filter=" + url.QueryEscape("text.year >= 2000"), []string{"text", "match"}, recent},
	}
}

func naiveRestaurants(data table, leastSales int) expectation {
	counted, stars, sold, want := table{}, table{}, table{}, table{}
	for key, value := range data {
		restaurant, _, _ := strings.Cut(key, ",")
		rating, sales, _ := strings.Cut(value, ",")
		if rating != "0" && number(sales) >= leastSales {
			counted.add(restaurant, 1)
			stars.add(restaurant, number(rating))
			sold.add(restaurant, number(sales))
		}
	}

	for id, n := range counted {
		want[id] = fmt.Sprintf("%v,%s,%s", float64(number(stars[id]))/float64(number(n)), n, sold[id])
	}
	return expectation{"top-restaurants?", []string{"restaurant_id", "rating", "dishes", "sales"}, want}
}

// naiveCities puts each ranked restaurant in the group of its shop's city.
func naiveCities(data, ranked table) expectation {
	want := table{}
	for id := range ranked {
		want[id] = "null"
		if _, city, hasShop := strings.Cut(data[id], ","); hasShop {
			want[id] = city
		}
	}
	return expectation{"top-restaurants?group_by=city", []string{"restaurant_id", "group"}, want}
}
