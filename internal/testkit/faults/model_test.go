package faults

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// A table is data or results as text: each record's key and value, their fields joined by commas.
type table map[string]string

// differences describes how got departs from want, or is empty.
func differences(want, got table) string {
	keys := table{}
	maps.Copy(keys, want)
	maps.Copy(keys, got)

	var found []string
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if want[key] != got[key] {
			found = append(found, fmt.Sprintf("%s is %q, not %q", key, got[key], want[key]))
		}
	}
	if found == nil {
		return ""
	}
	return fmt.Sprintf("%d of %d records differ: %s", len(found), len(keys), strings.Join(found[:min(len(found), 3)], "; "))
}

func (t table) add(key string, n int) { t[key] = strconv.Itoa(number(t[key]) + n) }

// number reads what the tests wrote themselves. An absent value is 0.
func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// A kind is a kind of data, or the settings.
type kind struct {
	// route follows the dataset's path, and header starts a CSV body.
	route, header string
	// stored selects the keys and values of the dataset $1.
	stored string
	// maxRows bounds a write.
	maxRows int
	record  func(*rand.Rand) (key, value string)
}

var (
	ratings = &kind{
		route: "ratings", header: "user,item,rating", maxRows: 400,
		stored: `SELECT user_id || ',' || item, rating::text FROM covisit.ratings WHERE dataset = $1`,
		record: func(r *rand.Rand) (string, string) {
			return fmt.Sprintf("u%d,i%d", r.IntN(60), r.IntN(1+r.IntN(30))), strconv.Itoa(1 + r.IntN(5))
		},
	}
	catalog = &kind{
		route: "items", header: "item,title", maxRows: 20,
		stored: `SELECT item, title FROM covisit.items WHERE dataset = $1`,
		record: func(r *rand.Rand) (string, string) {
			return fmt.Sprint("i", r.IntN(30)), fmt.Sprint("Title ", r.IntN(1000))
		},
	}
	dishes = &kind{
		route: "restaurants", header: "restaurant_id,dish_id,rating,sales", maxRows: 100,
		stored: `SELECT restaurant_id || ',' || dish_id, rating || ',' || sales FROM covisit.dishes WHERE dataset = $1`,
		record: func(r *rand.Rand) (string, string) {
			return fmt.Sprintf("r%d,d%d", r.IntN(20), r.IntN(10)), fmt.Sprintf("%d,%d", r.IntN(6), r.IntN(40))
		},
	}
	// Events have no IDs, so that only its Idempotency-Key keeps a retry from counting. A value is how often the key occurs.
	events = &kind{
		route: "events", header: "user,item,time", maxRows: 40,
		stored: `SELECT concat_ws(',', user_id, item, extract(epoch FROM time)::bigint), count(*)::text
		         FROM covisit.events WHERE dataset = $1 GROUP BY 1`,
		record: func(r *rand.Rand) (string, string) {
			return fmt.Sprintf("u%d,i%d,%d", r.IntN(20), r.IntN(10), 1_600_000_000+600*r.IntN(6)), "1"
		},
	}
	texts = &kind{
		route: "texts", maxRows: 6,
		stored: `SELECT name, text FROM covisit.texts WHERE dataset = $1`,
		record: func(r *rand.Rand) (string, string) {
			words := []string{"w0"}
			for range r.IntN(100) {
				words = append(words, fmt.Sprint("w", r.IntN(20)))
			}
			return fmt.Sprint("t", r.IntN(10)), strings.Join(words, " ")
		},
	}
	settings = &kind{
		route: "settings", maxRows: 6,
		stored: `SELECT s.key || ',' || f.key, f.value FROM covisit.datasets d, jsonb_each(d.settings) s, jsonb_each_text(s.value) f
		         WHERE d.name = $1 AND s.key <> 'events'`,
		record: func(r *rand.Rand) (string, string) {
			return []string{minRating, wordWindow, minSales}[r.IntN(3)], strconv.Itoa(3 + r.IntN(3))
		},
	}
)

// The settings that are changed. None is ever given its default, which would not be stored.
const minRating, wordWindow, minSales = "ratings,min_rating", "texts,window", "restaurants,min_sales"

// A mode is how a write meets what is stored, as its query string says it.
type mode string

const (
	merge   mode = ""
	sum     mode = "on_repeat=sum"
	replace mode = "mode=replace"
)

// A write is one request that changes data.
type write struct {
	kind        *kind
	mode        mode
	key         string
	records     [][2]string
	contentType string
	body        []byte
}

// after returns what a table holds once the write has counted once.
func (w *write) after(before table) table {
	t := table{}
	if w.mode != replace {
		maps.Copy(t, before)
	}
	for _, record := range w.records {
		if w.mode == sum || w.kind == events {
			t.add(record[0], number(record[1]))
		} else {
			t[record[0]] = record[1]
		}
	}
	return t
}

func (w *write) encode() {
	switch w.kind {
	case settings:
		var sections []string
		for key, value := range w.after(nil) {
			section, name, _ := strings.Cut(key, ",")
			sections = append(sections, fmt.Sprintf("%q: {%q: %s}", section, name, value))
		}
		w.body = fmt.Appendf(nil, "{%s}", strings.Join(sections, ", "))
	case texts:
		w.contentType = "application/x-ndjson"
		for _, record := range w.records {
			w.body = fmt.Appendf(w.body, "{\"name\": %q, \"text\": %q}\n", record[0], record[1])
		}
	default:
		w.body = fmt.Appendln(nil, w.kind.header)
		for _, record := range w.records {
			w.body = append(w.body, record[0]...)
			if w.kind != events {
				w.body = append(w.body, ","+record[1]...)
			}
			w.body = append(w.body, '\n')
		}
	}
}
