package demo

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

const (
	users    = 1500
	sittings = 2500
)

// A genre's titles are each of its patterns with each of its subjects. The films of one subject are a series.
var genres = []struct{ name, patterns, subjects string }{
	{
		"Science fiction", "Signal from %s|Last Shuttle to %s|The %s Relay|Winter on %s|Beyond %s|The Engines of %s",
		"Orrin Nine|Veldara|Tessaly Prime|Kovath|Ixmere|Halcyx",
	},
	{
		"Mystery", "The %s Letters|A Death at %s|Fog over %s|The %s Alibi|Nobody Leaves %s|The Lodger of %s",
		"Marrowgate|Quill Harbor|Dunmarrow|Ashwick Fen|Pellam Cross|Sallow Pier",
	},
	{
		"Comedy", "%s Gets a Job|%s Runs for Mayor|A Wedding for %s|Don't Tell %s|%s Abroad|Lunch with %s",
		"Uncle Fenwold|Mrs. Tibbleby|Doctor Plumtrip|Aunt Ottoly|Captain Nubbs|Cousin Wimbrel",
	},
	{
		"Nature", "A Year in %s|Wolves of %s|%s by Night|The Rivers of %s|Wings over %s|Wild %s",
		"Tarnvale|Oskerland|Brennmoor|Ulvenmark|Sorrowmere|Kestwold",
	},
	{
		"Animation", "%s and the Paper Moon|%s Goes to Sea|%s Saves the Circus|Good Night, %s|%s in the Clouds|The Return of %s",
		"Pipwick|Mossabel|Tumblo|Little Orlo|Bibbet|Zuzelle",
	},
	{
		"Romance", "A Summer in %s|Postcards from %s|The %s Waltz|Meet Me in %s|Rain in %s|Leaving %s",
		"Belmarine|San Orvello|Lisandre|Port Amarel|Valdoria|Corvenna",
	},
	{
		"Adventure", "The Road to %s|Gold of %s|Escape from %s|The %s Expedition|Storm over %s|The Lost Map of %s",
		"Karakesh|Zendahar|Mount Ixtal|Tamburak|Skarrow Reef|Ombrassa",
	},
	{
		"Cooking", "The Art of Slow %s|%s for a Crowd|Grandmother's Secret %s|Midnight %s|Around the World in %s|%s from Nothing",
		"Dumplings|Noodles|Flatbreads|Stews|Pickles|Pastries",
	},
}

type film struct{ id, title, genre string }

// A library holds films by genre, then by series, the better known first.
type library [][][]film

func makeFilms() library {
	r, films, made := seeded(1), make(library, len(genres)), 0
	for g, genre := range genres {
		patterns := strings.Split(genre.patterns, "|")
		for subject := range strings.SplitSeq(genre.subjects, "|") {
			var series []film
			for _, p := range r.Perm(len(patterns)) {
				made++
				series = append(series, film{"f" + strconv.Itoa(made), fmt.Sprintf(patterns[p], subject), genre.name})
			}
			films[g] = append(films[g], series)
		}
	}
	return films
}

// A taste is a favorite genre, and the series that a user follows: two of that genre, and one of any.
type taste struct {
	genre  [][]film
	series [3][]film
}

func (l library) tasteOf(user int) taste {
	r, genre := seeded(uint64(1000+user)), l[user%len(l)]
	return taste{genre, [3][]film{favorite(r, genre), anyOf(r, genre), favorite(r, favorite(r, l))}}
}

// pick chooses a film, and says how many stars it gets at most.
func (l library) pick(r *rand.Rand, t taste, series []film) (chosen film, stars int) {
	switch x := r.Float64(); {
	case x < 0.62:
		return anyOf(r, series), 5
	case x < 0.86:
		return favorite(r, favorite(r, t.genre)), 4
	}
	return favorite(r, l)[0][0], 4 // A hit. These mislead plain counts, which leaves tuning something to gain.
}

func catalog(films library) []byte {
	rows := [][]string{{"item", "title", "categories"}}
	for _, genre := range films {
		for _, series := range genre {
			for _, f := range series {
				rows = append(rows, []string{f.id, f.title, f.genre})
			}
		}
	}
	return asCSV(rows)
}

func userID(user int) string { return "u" + strconv.Itoa(user+1) }

func ratings(films library) []byte {
	r, rows := seeded(2), [][]string{{"user", "item", "rating"}}
	for user := range users {
		taste := films.tasteOf(user)
		for range 10 + early(r, 16) {
			f, stars := films.pick(r, taste, favorite(r, taste.series[:]))
			rows = append(rows, []string{userID(user), f.id, strconv.Itoa(stars - early(r, 3))})
		}
	}
	return asCSV(rows)
}

// plays are sittings of a few trailers each, over the six hours before now.
func plays(films library, now time.Time) []byte {
	r, rows := seeded(3), [][]string{{"user", "item", "time"}}
	for sitting := range sittings {
		user := sitting % users
		taste, at := films.tasteOf(user), now.Add(-time.Duration(r.IntN(6*3600))*time.Second)
		series := favorite(r, taste.series[:])
		for range 3 + r.IntN(4) {
			f, _ := films.pick(r, taste, series)
			rows = append(rows, []string{userID(user), f.id, at.UTC().Format(time.RFC3339)})
			at = at.Add(-time.Duration(20+r.IntN(60)) * time.Second)
		}
	}
	return asCSV(rows)
}
