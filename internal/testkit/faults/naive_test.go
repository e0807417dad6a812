package faults

import (
	"fmt"
	"maps"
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
	set := data[settings]
	all := slices.Concat(naiveRatings(data[ratings], data[catalog], number(set[minRating])), naiveEvents(data[events]))
	if len(data[texts]) > 0 {
		all = append(all, naiveWords(data[texts], number(set[wordWindow]))...)
	}
	return append(all, naiveRestaurants(data[dishes], number(set[minSales])))
}

func naiveRatings(data, titles table, least int) []expectation {
	users := map[string]map[string]int{}
	for key, rating := range data {
		user, item, _ := strings.Cut(key, ",")
		if number(rating) >= least {
			if users[user] == nil {
				users[user] = map[string]int{}
			}
			users[user][item] = number(rating)
		}
	}

	someone := "nobody"
	if len(users) > 0 {
		someone = slices.Min(slices.Collect(maps.Keys(users)))
	}

	popular, similar, scores := table{}, table{}, table{}
	for _, rated := range users {
		for item := range rated {
			popular.add(item, 1)
			if rated["i0"] > 0 && item != "i0" {
				similar.add(item, 1)
			}
			for own, rating := range users[someone] {
				if rated[own] > 0 {
					scores.add(item, rating)
				}
			}
		}
	}
	for item := range popular {
		popular[item] += "," + titles[item]
	}

	return []expectation{
		{"popular?", []string{"item", "score", "title"}, popular},
		{"items/i0/similar?fallback=false", []string{"item", "score"}, similar},
		{"users/" + someone + "/recommendations?fallback=false&include_seen=true", []string{"item", "score"}, scores},
	}
}

func naiveEvents(data table) []expectation {
	const windowSeconds, minSupport = 900, 2
	plays, together := table{}, table{}
	baskets := map[string]map[string]bool{}
	for key, count := range data {
		fields := strings.Split(key, ",")
		plays.add(fields[1], number(count))
		basket := fmt.Sprint(fields[0], " ", number(fields[2])/windowSeconds)
		if baskets[basket] == nil {
			baskets[basket] = map[string]bool{}
		}
		baskets[basket][fields[1]] = true
	}

	for _, basket := range baskets {
		for item := range basket {
			if basket["i0"] && item != "i0" {
				together.add(item, 1)
			}
		}
	}
	maps.DeleteFunc(together, func(_, count string) bool { return number(count) < minSupport })

	return []expectation{
		{"trending?", []string{"item", "plays"}, plays},
		{relatedPath, []string{"item", "together"}, together},
	}
}

// The API serves this list from memory, so its build shows only in SQL.
const (
	relatedPath = "items/i0/related?"
	relatedSQL  = `SELECT related, together::text FROM covisit.related_items WHERE dataset = $1 AND item = 'i0'`
)

func naiveWords(data table, window int) []expectation {
	counts, neighbors := table{}, table{}
	for _, text := range data {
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
