package demo

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

const (
	userCount = 1500
	// visitCount is how many times a user comes to play a few trailers.
	visitCount = 2500
)

// A genre's titles are each of its patterns with each of its subjects. The films of one subject are a series.
// A | separates the patterns, and the subjects.
var genreTitles = []struct{ name, patterns, subjects string }{
	{
		name:     "Science fiction",
		patterns: "Signal from %s|Last Shuttle to %s|The %s Relay|Winter on %s|Beyond %s|The Engines of %s",
		subjects: "Orrin Nine|Veldara|Tessaly Prime|Kovath|Ixmere|Halcyx",
	},
	{
		name:     "Mystery",
		patterns: "The %s Letters|A Death at %s|Fog over %s|The %s Alibi|Nobody Leaves %s|The Lodger of %s",
		subjects: "Marrowgate|Quill Harbor|Dunmarrow|Ashwick Fen|Pellam Cross|Sallow Pier",
	},
	{
		name:     "Comedy",
		patterns: "%s Gets a Job|%s Runs for Mayor|A Wedding for %s|Don't Tell %s|%s Abroad|Lunch with %s",
		subjects: "Uncle Fenwold|Mrs. Tibbleby|Doctor Plumtrip|Aunt Ottoly|Captain Nubbs|Cousin Wimbrel",
	},
	{
		name:     "Nature",
		patterns: "A Year in %s|Wolves of %s|%s by Night|The Rivers of %s|Wings over %s|Wild %s",
		subjects: "Tarnvale|Oskerland|Brennmoor|Ulvenmark|Sorrowmere|Kestwold",
	},
	{
		name:     "Animation",
		patterns: "%s and the Paper Moon|%s Goes to Sea|%s Saves the Circus|Good Night, %s|%s in the Clouds|The Return of %s",
		subjects: "Pipwick|Mossabel|Tumblo|Little Orlo|Bibbet|Zuzelle",
	},
	{
		name:     "Romance",
		patterns: "A Summer in %s|Postcards from %s|The %s Waltz|Meet Me in %s|Rain in %s|Leaving %s",
		subjects: "Belmarine|San Orvello|Lisandre|Port Amarel|Valdoria|Corvenna",
	},
	{
		name:     "Adventure",
		patterns: "The Road to %s|Gold of %s|Escape from %s|The %s Expedition|Storm over %s|The Lost Map of %s",
		subjects: "Karakesh|Zendahar|Mount Ixtal|Tamburak|Skarrow Reef|Ombrassa",
	},
	{
		name: "Cooking",
		patterns: "The Art of Slow %s|%s for a Crowd|" +
			"Grandmother's Secret %s|Midnight %s|Around the World in %s|%s from Nothing",
		subjects: "Dumplings|Noodles|Flatbreads|Stews|Pickles|Pastries",
	},
}

type film struct {
	id, title, genre string
}

// The films are nested as genres of series. At each level, the earlier entries are the more popular.
type (
	series  []film
	genre   []series
	catalog []genre
)

func newCatalog() catalog {
	r := newRand(filmsSeed)
	films := make(catalog, len(genreTitles))
	filmCount := 0

	for g, titles := range genreTitles {
		patterns := strings.Split(titles.patterns, "|")

		for subject := range strings.SplitSeq(titles.subjects, "|") {
			var filmsOfSubject series
			for _, p := range r.Perm(len(patterns)) {
				filmCount++
				filmsOfSubject = append(filmsOfSubject, film{
					id:    "f" + strconv.Itoa(filmCount),
					title: fmt.Sprintf(patterns[p], subject),
					genre: titles.name,
				})
			}
			films[g] = append(films[g], filmsOfSubject)
		}
	}

	return films
}

// taste is what a user likes. It gives the data a pattern for a recommender to find.
type taste struct {
	genre genre
	// favoriteSeries are two film series of that genre, and one of any.
	favoriteSeries []series
}

// tasteOf always gives a user the same taste, so that the user's ratings and plays agree.
func (c catalog) tasteOf(user int) taste {
	r := newRand(uint64(firstUserSeed + user))
	favorite := c[user%len(c)]

	first := pickSkewed(r, favorite)
	second := pickUniform(r, favorite)
	otherGenre := pickSkewed(r, c)
	third := pickSkewed(r, otherGenre)

	return taste{genre: favorite, favoriteSeries: []series{first, second, third}}
}

// pickFilm draws a film for a user: most often from the chosen series, or else from the user's genre, or else a hit of
// any genre. It also says how many stars the film gets at most.
func (c catalog) pickFilm(r *rand.Rand, t taste, chosenSeries series) (picked film, maxStars int) {
	chance := r.Float64()
	switch {
	case chance < 0.62:
		return pickUniform(r, chosenSeries), 5
	case chance < 0.86:
		seriesOfSameGenre := pickSkewed(r, t.genre)
		return pickSkewed(r, seriesOfSameGenre), 4
	default:
		// Everybody watches the top film of some genre. Such hits mislead plain counts, so tuning has something to gain.
		anyGenre := pickSkewed(r, c)
		topSeries := anyGenre[0]
		return topSeries[0], 4
	}
}

func (c catalog) itemsCSV() []byte {
	rows := [][]string{{"item", "title", "categories", "year", "minutes", "price"}}
	prices := []string{"2.99", "3.99", "4.99", "9.99"}
	r := newRand(propertiesSeed)

	for _, g := range c {
		for _, s := range g {
			year := 1980 + r.IntN(25)
			for _, f := range s {
				year += 1 + r.IntN(2)
				minutes := 80 + r.IntN(70)
				rows = append(rows, []string{f.id, f.title, f.genre, strconv.Itoa(year), strconv.Itoa(minutes), pickUniform(r, prices)})
			}
		}
	}

	return encodeCSV(rows)
}

// ratingsCSV returns 10 to 25 ratings by each user. For each rating, the user sets out from one of their favorite film
// series, and gives the film that pickFilm draws its maximum of stars, or up to two fewer.
func (c catalog) ratingsCSV() []byte {
	r := newRand(ratingsSeed)

	rows := [][]string{{"user", "item", "rating"}}
	for user := range userCount {
		t := c.tasteOf(user)

		ratingCount := 10 + skewedIntN(r, 16)
		for range ratingCount {
			chosenSeries := pickSkewed(r, t.favoriteSeries)
			f, maxStars := c.pickFilm(r, t, chosenSeries)
			stars := maxStars - skewedIntN(r, 3)
			rows = append(rows, []string{userID(user), f.id, strconv.Itoa(stars)})
		}
	}

	return encodeCSV(rows)
}

// playsCSV returns visits of a few plays each, spread over the six hours before now.
func (c catalog) playsCSV(now time.Time) []byte {
	r := newRand(playsSeed)

	rows := [][]string{{"user", "item", "time"}}
	for visit := range visitCount {
		user := visit % userCount
		t := c.tasteOf(user)

		// A visit is made up from its last play backwards, so that no play lies in the future.
		playedAt := now.Add(-time.Duration(r.IntN(6*3600)) * time.Second)
		chosenSeries := pickSkewed(r, t.favoriteSeries)

		playCount := 3 + r.IntN(4)
		for range playCount {
			f, _ := c.pickFilm(r, t, chosenSeries)
			rows = append(rows, []string{userID(user), f.id, playedAt.UTC().Format(time.RFC3339)})
			playedAt = playedAt.Add(-time.Duration(20+r.IntN(60)) * time.Second)
		}
	}

	return encodeCSV(rows)
}

func userID(user int) string {
	return "u" + strconv.Itoa(user+1)
}
