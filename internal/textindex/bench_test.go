package textindex

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/rank"
)

// A madeUpShop is a segment of made-up products with ten properties. It draws each anew when asked, so that a million
// take little memory beside their titles.
type madeUpShop struct {
	testSegment
	titles []string
	names  []string
	fields []Field
}

func madeUpWord(number int) string {
	var word strings.Builder
	for number += 100; number > 0; number /= 80 {
		word.WriteByte("bcdfghklmnprstvz"[number%16])
		word.WriteByte("aeiou"[number%80/16])
	}

	return word.String()
}

// millionProducts have titles of three to six words out of 50,000, with Zipf's frequencies. A third end in a model number.
var millionProducts = sync.OnceValue(func() madeUpShop {
	shop := madeUpShop{testSegment: newSegment()}
	for i := range 50_000 {
		shop.names = append(shop.names, madeUpWord(i))
	}
	for name := range strings.FieldsSeq("price stock brand color size regions image released rating own") {
		shop.fields = append(shop.fields, NewField(name))
	}

	random := rand.New(rand.NewPCG(1, 1))
	for i := range 1_000_000 {
		words := make([]string, 0, 7)
		for range 3 + random.IntN(4) {
			words = append(words, shop.names[skewed(random, len(shop.names))])
		}
		if i%3 == 0 {
			words = append(words, fmt.Sprint(random.IntN(1e6), "x"))
		}

		shop.titles = append(shop.titles, strings.Join(words, " "))
	}

	return shop
})

func (s madeUpShop) Len() int32             { return int32(len(s.titles)) }
func (s madeUpShop) ID(row int32) string    { return s.titles[row] }
func (s madeUpShop) title(row int32) string { return s.titles[row] }

func (s madeUpShop) Describe(row int32, to *Analyzer) {
	var random rand.PCG
	random.Seed(uint64(row), 2)
	below := func(n uint64) uint64 { return random.Uint64() % n }
	name := func(n uint64) property.Value { return property.NewText(s.names[below(n)]) }

	to.AddTitle(s.titles[row])
	to.AddCategory(s.names[below(20)])
	to.AddCategory(s.names[20+below(500)])

	for i, value := range [...]property.Value{
		property.NewNumber(float64(1+below(50_000)) / 100),
		property.NewNumber(float64(below(200))),
		name(2000),
		name(12),
		name(6),
		someRegions[below(3)],
		property.NewText("https://shop.example/image.jpg"),
		property.NewTime(time.Unix(1.5e9+int64(below(3e8)), 0)),
		property.NewNumber(float64(10+below(40)) / 10),
		property.NewBoolean(below(10) == 0),
	} {
		to.AddProperty(s.fields[i], value)
	}
}

var someRegions = []property.Value{
	property.NewList([]string{"EU"}), property.NewList([]string{"EU", "US"}), property.NewList([]string{"US", "UK", "JP"}),
}

// reportPeak returns a usage.Reserve that reports the most that it has been asked for.
func reportPeak(b *testing.B) func(bytes int64) error {
	b.Helper()

	var reserved, peak int64

	return func(bytes int64) error {
		reserved += bytes
		if reserved > peak {
			peak = reserved
			b.ReportMetric(float64(peak)/1e6, "MB-peak")
		}

		return nil
	}
}

func BenchmarkAlikeOfAMillion(b *testing.B) {
	shop := millionProducts()
	segments := []Segment{shop}

	var corpus *Corpus
	b.Run("index", func(b *testing.B) {
		for b.Loop() {
			var err error
			corpus, err = new(Corpus).Update(b.Context(), segments, reportPeak(b))
			require.NoError(b, err)
		}

		b.ReportMetric(float64(corpus.Bytes())/1e6, "MB-kept")
	})
	if corpus == nil {
		corpus = updated(b, &Corpus{}, segments)
	}

	for _, c := range []struct{ anchors, limit, oneIn int }{{1, 10, 1}, {1, 1000, 1}, {1, 10, 1000}, {10, 10, 1}, {100, 10, 1}} {
		b.Run(fmt.Sprintf("anchors=%d/limit=%d/one-in=%d", c.anchors, c.limit, c.oneIn), func(b *testing.B) {
			random := rand.New(rand.NewPCG(2, 2))
			anchors := make([]Place, c.anchors)

			for b.Loop() {
				for i := range anchors {
					anchors[i].Row = random.Int32N(shop.Len())
				}

				corpus.Alike(segments, anchors).Best(c.limit, func(p Place) bool { return int(p.Row)%c.oneIn != 0 })
			}
		})
	}

	// The catalog merges its smallest segments at each change, so that the newest has some hundreds of items.
	b.Run("change", func(b *testing.B) {
		changed, newest := shop, shop
		newest.titles = shop.titles[:500]
		changed.deleted = make([]uint64, bitmapWords(shop.Len()))

		latest := corpus
		for row := 0; b.Loop(); row++ {
			changed.deleted = slices.Clone(changed.deleted)
			changed.deleted[row/64] |= 1 << (row % 64)
			newest.serial = serials.Add(1)

			latest = updated(b, latest, []Segment{changed, newest})
		}
	})
}

func BenchmarkSearchOfAMillion(b *testing.B) {
	shop := millionProducts()

	var index *TitleIndex
	build := func(b *testing.B) {
		b.Helper()

		var err error
		index, err = NewTitleIndex(b.Context(), shop.Len(), shop.title, reportPeak(b))
		require.NoError(b, err)
	}

	b.Run("index", func(b *testing.B) {
		for b.Loop() {
			build(b)
		}

		b.ReportMetric(float64(index.Bytes())/1e6, "MB-kept")
	})
	if index == nil {
		build(b)
	}

	for name, query := range map[string]string{
		"a title": shop.titles[1], "a rare word": shop.names[5000], "the commonest word": shop.names[0], "a letter": "b",
	} {
		b.Run(name, func(b *testing.B) {
			var top rank.Top[int32]

			for b.Loop() {
				top.Reset(10, 0)

				search := NewSearch(query)
				for match := range search.Matches(index, shop.title) {
					if top.Admits(match.Row, match.Bound) {
						top.Offer(rank.Entry[int32]{Item: match.Row, Score: search.Relevance(match, shop.title(match.Row))})
					}
				}
			}
		})
	}
}
