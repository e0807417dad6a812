package faults

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// A write is one request that changes data.
type write struct {
	// path follows the dataset's, and has a question mark for further parameters to follow.
	method, path string
	contentType  string
	body         []byte
	// Only uploads have an idempotencyKey. Any other write does no harm when it is repeated.
	idempotencyKey string
	// takesWait says that its route takes wait=true.
	takesWait bool

	// records are an upload's keys and values.
	records [][2]string
	// apply changes a table as the write does.
	apply func(table)
}

// after returns what a table holds once the write has counted once.
func (w *write) after(before table) table {
	t := maps.Clone(before)
	w.apply(t)
	return t
}

// An operation makes up a write that can follow those of a writer so far.
type operation func(*writer) *write

func changeSettings(w *writer) *write {
	changed := table{}
	for range 1 + w.random.IntN(6) {
		changed[[]string{minRating, wordWindow, minSales}[w.random.IntN(3)]] = strconv.Itoa(3 + w.random.IntN(3))
	}

	var sections []string
	for key, value := range changed {
		section, name, _ := strings.Cut(key, ",")
		sections = append(sections, fmt.Sprintf("%q: {%q: %s}", section, name, value))
	}
	return &write{
		method: http.MethodPatch, path: "settings?", body: fmt.Appendf(nil, "{%s}", strings.Join(sections, ", ")), takesWait: true,
		apply: func(t table) { maps.Copy(t, changed) },
	}
}

// shopUsers is how many IDs each writer of users has. They are too few for a training to be found clearly worse than
// the last, so each training replaces the model.
const shopUsers = 6

func (w *writer) someUser() string { return fmt.Sprint(w.prefix, "u", w.random.IntN(shopUsers)) }

// mergeUser merges one ID into another. Where the server would refuse the two that it draws, it erases users, which frees IDs.
func mergeUser(w *writer) *write {
	user, into := w.someUser(), w.someUser()
	if w.acknowledged[user] != "" || countsFor(w.acknowledged, into) == user {
		return eraseUsers(w)
	}

	return &write{
		method: http.MethodPost, path: "users/" + user + "/merge?", body: fmt.Appendf(nil, `{"into": %q}`, into), takesWait: true,
		apply: func(t table) {
			t[user] = into
			followMerges(t)
		},
	}
}

func eraseUsers(w *writer) *write { return erasureOf(w.someUser(), w.someUser()) }

// erasureOf erases users, with all the IDs that are merged with theirs.
func erasureOf(ids ...string) *write {
	return &write{
		method: http.MethodPost, path: "erasures?", body: fmt.Appendf(nil, `{"users": ["%s"]}`, strings.Join(ids, `", "`)), takesWait: true,
		apply: func(t table) {
			merged, _, _ := splitUsers(t)
			maps.DeleteFunc(t, func(key, _ string) bool {
				owner, _, _ := strings.Cut(key, ",")
				return slices.ContainsFunc(ids, func(id string) bool { return countsFor(merged, id) == countsFor(merged, owner) })
			})
		},
	}
}

// These scenarios of the dataset "shop" never change. Each pins an item of its own, which tells who has made a list.
var (
	// reportedScenarios have impressions and clicks.
	reportedScenarios = []string{"home", "cart"}
	// testedScenarios each have an experiment of their name now and then.
	testedScenarios = []string{"e0", "e1"}
)

// variantScenario is that of both variants of every experiment.
const variantScenario = "variant"

func pinOf(scenario string) string { return "pin-of-" + scenario }

// changeScenario saves a scenario anew, or deletes it.
func changeScenario(w *writer) *write {
	name := fmt.Sprint(w.prefix, w.random.IntN(3))
	if w.acknowledged[name] != "" && w.random.IntN(3) == 0 {
		return deletionOf("scenarios", name)
	}
	return saveScenario(name, fmt.Sprint("pin", w.random.IntN(1000)))
}

// saveScenario saves one that lists only its pin, since the dataset has no catalog.
func saveScenario(name, pin string) *write {
	return &write{
		method: http.MethodPut, path: "scenarios/" + name + "?",
		body:  fmt.Appendf(nil, `{"sources": ["newest"], "pins": [{"item": %q, "position": 1}]}`, pin),
		apply: func(t table) { t[name] = pin },
	}
}

// advanceExperiment starts an experiment, stops one that runs, or deletes one that has stopped.
func advanceExperiment(w *writer) *write {
	name := testedScenarios[w.random.IntN(len(testedScenarios))]

	switch w.acknowledged[name] {
	case stopped:
		return deletionOf("experiments", name)
	case running:
		return &write{method: http.MethodPost, path: "experiments/" + name + "/stop?", apply: func(t table) { t[name] = stopped }}
	}
	return &write{
		method: http.MethodPut, path: "experiments/" + name + "?",
		body:  fmt.Appendf(nil, `{"scenario": %q, "variants": {"a": %[2]q, "b": %[2]q}, "control": "a"}`, name, variantScenario),
		apply: func(t table) { t[name] = running },
	}
}

func deletionOf(route, name string) *write {
	return &write{method: http.MethodDelete, path: route + "/" + name + "?", apply: func(t table) { delete(t, name) }}
}

func train(w *writer) *write {
	budget := strconv.Itoa(120 + w.random.IntN(1000))
	return &write{method: http.MethodPost, path: "train?budget=" + budget, takesWait: true, apply: func(t table) { t["budget"] = budget }}
}
