package faults

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

// A file is a sort of upload.
type file struct {
	// header starts a CSV body. Without one, the records are texts, and are sent as JSON.
	route, header string
	maxRows       int
	// record makes up a key, without the writer's prefix, and its value.
	record func(*writer) (key, value string)
}

var (
	ratingsFile = &file{route: "ratings", header: "user,item,rating", maxRows: 400, record: func(w *writer) (string, string) {
		return fmt.Sprintf("u%d,i%d", w.random.IntN(60), w.random.IntN(1+w.random.IntN(30))), strconv.Itoa(1 + w.random.IntN(5))
	}}
	// starsFile has ratings that go by the item alone, so it does not matter which of two a merge keeps.
	starsFile = &file{route: "ratings", header: "user,item,rating", maxRows: 20, record: func(w *writer) (string, string) {
		item := w.random.IntN(eventItems)
		return fmt.Sprintf("u%d,i%d", w.random.IntN(shopUsers), item), strconv.Itoa(1 + item%5)
	}}

	// Events have no IDs, so that only its Idempotency-Key keeps a retry from counting.
	eventsFile = &file{route: "events", header: eventHeader, maxRows: 40, record: func(w *writer) (string, string) {
		return madeUpEvent(w, 20), "1"
	}}
	visitsFile = &file{route: "events", header: eventHeader, maxRows: 100, record: func(w *writer) (string, string) {
		return madeUpEvent(w, shopUsers), "1"
	}}

	catalogFile = &file{route: "items", header: "item,title,price", maxRows: 20, record: func(w *writer) (string, string) {
		return fmt.Sprint("i", w.random.IntN(30)), fmt.Sprintf("Title %d,%d", w.random.IntN(1000), w.random.IntN(1000))
	}}
	dishesFile = &file{route: "restaurants", header: "restaurant_id,dish_id,rating,sales", maxRows: 100, record: func(w *writer) (string, string) {
		return fmt.Sprintf("r%d,d%d", w.random.IntN(20), w.random.IntN(10)), fmt.Sprintf("%d,%d", w.random.IntN(6), w.random.IntN(40))
	}}
	shopsFile = &file{route: "shops", header: "restaurant_id,restaurant_name,city", maxRows: 20, record: func(w *writer) (string, string) {
		return fmt.Sprint("r", w.random.IntN(20)), fmt.Sprintf("Shop %d,City %d", w.random.IntN(1000), w.random.IntN(4))
	}}
	textsFile = &file{route: "texts", maxRows: 6, record: func(w *writer) (string, string) {
		words := []string{"w0"}
		for range w.random.IntN(100) {
			words = append(words, fmt.Sprint("w", w.random.IntN(20)))
		}
		return fmt.Sprint("t", w.random.IntN(10)), fmt.Sprint(strings.Join(words, " "), ",", 1990+w.random.IntN(20))
	}}
)

const (
	eventHeader = "user,item,time,type,value,order,session,list_id"
	eventItems  = 10
	// Events come in six visits, ten minutes apart and around a midnight. A click earns the purchases of its own visit
	// and of the next.
	firstSecond, visitSeconds, attributionSeconds = 1_600_039_800, 600, 1000
)

// madeUpEvent returns an event of one of so many users. Within a visit, each type has its own second, and so have the
// clicks in each scenario. No result then depends on the order in which events arrive.
func madeUpEvent(w *writer, userCount int) string {
	user, visit := fmt.Sprint("u", w.random.IntN(userCount)), w.random.IntN(6)

	scenario, listID := 0, ""
	if ids := w.listIDs[w.prefix+user]; ids != nil {
		scenario = w.random.IntN(len(ids))
		listID = ids[scenario]
	}

	line := func(second int, eventType, value, order, listID string) string {
		return fmt.Sprintf("%s,i%d,%d,%s,%s,%s,visit%d,%s",
			user, w.random.IntN(eventItems), firstSecond+visit*visitSeconds+second, eventType, value, order, visit, listID)
	}
	price := strconv.Itoa(1 + w.random.IntN(9))

	switch w.random.IntN(10) {
	case 0, 1:
		return line(1, "impression", "", "", listID)
	case 2, 3:
		return line(2+scenario, "click", "", "", listID)
	case 4, 5:
		return line(10, "purchase", price, fmt.Sprint("order", visit), "")
	case 6:
		return line(20, "return", "-"+price, "", "")
	}
	return line(0, "view", "", "", "")
}

// orderOfEveryItem is by a user whom no other write names.
func orderOfEveryItem(w *writer) *write {
	var records [][2]string
	for item := range eventItems {
		records = append(records, [2]string{fmt.Sprintf("%sregular,i%d,%d,purchase,1,order,,", w.prefix, item, firstSecond), "1"})
	}
	return visitsFile.with(w, merge, records)
}

// A mode is how an upload meets what is stored, as its query string says it.
type mode string

const (
	merge   mode = ""
	sum     mode = "on_repeat=sum"
	replace mode = "mode=replace"
)

// uploads returns an operation for each mode.
func (f *file) uploads(modes ...mode) []operation {
	var all []operation
	for _, m := range modes {
		all = append(all, f.upload(m))
	}
	return all
}

func (f *file) upload(m mode) operation {
	return func(w *writer) *write {
		var records [][2]string
		for range 1 + w.random.IntN(f.maxRows) {
			key, value := f.record(w)
			records = append(records, [2]string{w.prefix + key, value})
		}
		return f.with(w, m, records)
	}
}

// with returns a writer's upload of those records.
func (f *file) with(w *writer, m mode, records [][2]string) *write {
	upload := &write{
		method: http.MethodPost, path: f.route + "?" + string(m), body: f.encode(records),
		idempotencyKey: fmt.Sprint(w.random.Uint64()), takesWait: true, records: records,
	}
	if f.header == "" {
		upload.contentType = "application/x-ndjson"
	}

	upload.apply = func(t table) {
		if m == replace {
			clear(t)
		}
		for _, record := range records {
			if m == sum || f.header == eventHeader {
				t.add(record[0], number(record[1]))
			} else {
				t[record[0]] = record[1]
			}
		}
		if w.kind == users {
			followMerges(t)
		}
	}
	return upload
}

func (f *file) encode(records [][2]string) []byte {
	var body []byte
	if f.header != "" {
		body = fmt.Appendln(body, f.header)
	}

	for _, record := range records {
		switch key, value := record[0], record[1]; f.header {
		case "":
			text, year, _ := strings.Cut(value, ",")
			body = fmt.Appendf(body, "{\"name\": %q, \"text\": %q, \"year\": %s}\n", key, text, year)
		case eventHeader:
			body = fmt.Appendln(body, key)
		default:
			body = fmt.Appendln(body, key+","+value)
		}
	}
	return body
}
