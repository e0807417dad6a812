package faults

import (
	"fmt"
	"maps"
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

// A kind is a part of a dataset that writers change: a kind of data, the settings, the scenarios and so on.
type kind struct {
	name string
	// stored selects the keys and values of the dataset $1.
	stored string
}

var (
	ratings = &kind{"ratings", `SELECT user_id || ',' || item, rating::text FROM covisit.ratings WHERE dataset = $1`}
	catalog = &kind{"items", `SELECT item, format('%s,%s', title, properties -> 'price') FROM covisit.items WHERE dataset = $1`}
	texts   = &kind{"texts", `SELECT name, format('%s,%s', text, properties -> 'year') FROM covisit.texts WHERE dataset = $1`}
	shops   = &kind{"shops", `
		SELECT restaurant_id, format('%s,%s', restaurant_name, properties ->> 'city') FROM covisit.shops WHERE dataset = $1`}
	dishes = &kind{"dishes", `
		SELECT restaurant_id || ',' || dish_id, rating || ',' || sales FROM covisit.dishes WHERE dataset = $1`}

	// The key of events and impressions is the whole event, and the value is how often it occurs.
	events = &kind{"events", `
		SELECT user_id || ',' || rest, count(*)::text FROM (` + eventsSQL + `) e GROUP BY 1`}

	// users has all that a merge or an erasure changes at once: the records of events and of ratings, and each merged ID
	// with the user whom it counts for. What a merge's job has yet to move is given under the new ID already.
	users = &kind{"users", `
		WITH merges AS (SELECT * FROM covisit.merges WHERE dataset = $1)
		SELECT coalesce(m.merged_into, e.user_id) || ',' || rest, count(*)::text
		FROM (` + eventsSQL + `) e LEFT JOIN merges m ON m.user_id = e.user_id AND NOT m.moved GROUP BY 1
		UNION
		SELECT coalesce(m.merged_into, r.user_id) || ',' || item, rating::text
		FROM covisit.ratings r LEFT JOIN merges m ON m.user_id = r.user_id AND NOT m.moved WHERE r.dataset = $1
		UNION
		SELECT user_id, merged_into FROM merges`}

	// The types of properties are settings too, but it is the uploads that write those.
	settings = &kind{"settings", `
		SELECT s.key || ',' || f.key, f.value FROM covisit.datasets d, jsonb_each(d.settings) s, jsonb_each_text(s.value) f
		WHERE d.name = $1 AND s.key <> 'events' AND f.key <> 'properties'`}

	// A scenario's value is the one item that it pins.
	scenarios   = &kind{"scenarios", `SELECT name, definition #>> '{pins,0,item}' FROM covisit.scenarios WHERE dataset = $1`}
	experiments = &kind{"experiments", `
		SELECT name, CASE WHEN stopped_at IS NULL THEN 'running' ELSE 'stopped' END FROM covisit.experiments WHERE dataset = $1`}

	// A request for a training leaves its budget, which so tells one request from another.
	training = &kind{"training", `
		SELECT 'budget', training_options ->> 'budget' FROM covisit.models m JOIN covisit.datasets d ON d.id = m.dataset_id
		WHERE d.name = $1 AND training_options IS NOT NULL`}
)

const eventsSQL = `
	SELECT user_id, format('%s,%s,%s,%s,%s,%s,%s', item, extract(epoch FROM time)::bigint, type, value, order_id, session, list_id) AS rest
	FROM (SELECT * FROM covisit.events UNION ALL SELECT * FROM covisit.impressions) e WHERE dataset = $1`

// The settings that are changed. None is ever given its default, which would not be stored.
const minRating, wordWindow, minSales = "ratings,min_rating", "texts,window", "restaurants,min_sales"

// The states of an experiment.
const running, stopped = "running", "stopped"

// An event is a record of events.
type event struct {
	user, item, eventType, order, listID string
	time, value, count                   int
}

func parseEvents(data table) []event {
	var all []event
	for key, count := range data {
		f := strings.Split(key, ",")
		all = append(all, event{
			user: f[0], item: f[1], time: number(f[2]), eventType: f[3], value: number(f[4]), order: f[5], listID: f[7],
			count: number(count),
		})
	}
	return all
}

// splitUsers parts a table of users, whose keys differ in their number of fields.
func splitUsers(t table) (merged, rated, happened table) {
	merged, rated, happened = table{}, table{}, table{}
	for key, value := range t {
		switch strings.Count(key, ",") {
		case 0:
			merged[key] = value
		case 1:
			rated[key] = value
		default:
			happened[key] = value
		}
	}
	return merged, rated, happened
}

// countsFor returns the user whom an ID counts for, in a table of users.
func countsFor(t table, id string) string {
	for t[id] != "" {
		id = t[id]
	}
	return id
}

// followMerges moves all that a table of users has under a merged ID to the user whom it counts for.
func followMerges(t table) {
	merged, rated, happened := splitUsers(t)
	moved := func(key string) string {
		id, rest, _ := strings.Cut(key, ",")
		return countsFor(merged, id) + "," + rest
	}

	clear(t)
	for id := range merged {
		t[id] = countsFor(merged, id)
	}
	for key, rating := range rated {
		t[moved(key)] = rating
	}
	for key, count := range happened {
		t.add(moved(key), number(count))
	}
}
