package faults

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

func naiveReports(happened []event) []expectation {
	var all []expectation
	for _, scenario := range reportedScenarios {
		fields := []string{"day", "users", "impressions", "clicks", "purchases", "revenue"}
		all = append(all, expectation{"scenarios/" + scenario + "/report", fields, naiveReport(happened, scenario)})
	}
	return all
}

// naiveReport returns a scenario's figures for each day, and their totals under no day.
func naiveReport(happened []event, scenario string) table {
	type figures struct {
		shownTo                                 map[string]bool
		impressions, clicks, purchases, revenue int
	}
	days := map[string]*figures{"": {shownTo: map[string]bool{}}}

	for _, e := range happened {
		listID := e.listID
		if e.eventType == "purchase" {
			listID = creditedList(happened, e)
		}
		if !strings.HasPrefix(listID, scenario+".") {
			continue
		}

		day := time.Unix(int64(e.time), 0).UTC().Format(time.DateOnly)
		if days[day] == nil {
			days[day] = &figures{shownTo: map[string]bool{}}
		}
		for _, f := range []*figures{days[day], days[""]} {
			switch e.eventType {
			case "impression":
				f.shownTo[e.user] = true
				f.impressions += e.count
			case "click":
				f.clicks += e.count
			case "purchase":
				f.purchases += e.count
				f.revenue += e.count * e.value
			}
		}
	}

	want := table{}
	for day, f := range days {
		want[day] = fmt.Sprintf("%d,%d,%d,%d,%d", len(f.shownTo), f.impressions, f.clicks, f.purchases, f.revenue)
	}
	return want
}

// creditedList returns the list of the last click that can earn a purchase, if there is one.
func creditedList(happened []event, purchase event) string {
	var last event
	for _, e := range happened {
		isClick := e.eventType == "click" && e.user == purchase.user && e.item == purchase.item
		if age := purchase.time - e.time; isClick && age >= 0 && age <= attributionSeconds && e.time > last.time {
			last = e
		}
	}
	return last.listID
}

// naivePins expects each scenario to list its own pin, or under a running experiment that of the variants.
func naivePins(saved, tested table) []expectation {
	pins := maps.Clone(saved)
	for _, scenario := range testedScenarios {
		pins[scenario] = pinOf(scenario)
		if tested[scenario] == running {
			pins[scenario] = pinOf(variantScenario)
		}
	}

	var all []expectation
	for scenario, pin := range pins {
		all = append(all, expectation{"scenarios/" + scenario + "/items?user=nobody", []string{"item", "source"}, table{pin: "pin"}})
	}
	return all
}

// naiveTrained has the lists of a trained dataset. Only a model lists every item as popular for a stranger, and only one
// that is trained on the present events has the orders right. The list again shows each user's stored history.
func naiveTrained(happened []event) []expectation {
	popular := table{}
	orders := map[string]map[string]bool{}
	histories := map[string][]event{}

	for _, e := range happened {
		popular[e.item] = "popular"
		if e.eventType != "impression" {
			histories[e.user] = append(histories[e.user], e)
		}
		if order := e.user + " " + e.order; e.eventType == "purchase" {
			if orders[order] == nil {
				orders[order] = map[string]bool{}
			}
			orders[order][e.item] = true
		}
	}

	all := []expectation{
		{"users/nobody/for-you?", []string{"item", "source"}, popular},
		{"items/i0/bought-together?", []string{"item", "together"}, togetherWithFirstItem(orders)},
	}
	for user, history := range histories {
		all = append(all, expectation{"users/" + user + "/again?", []string{"item", "orders"}, naiveAgain(history)})
	}
	return all
}

// naiveAgain counts a user's orders of each item, unless the item's last event is a return.
func naiveAgain(history []event) table {
	slices.SortFunc(history, func(a, b event) int { return cmp.Compare(a.time, b.time) })

	orders, lastType := table{}, table{}
	counted := map[[2]string]bool{}
	for _, e := range history {
		lastType[e.item] = e.eventType
		if line := [2]string{e.order, e.item}; e.eventType == "purchase" && !counted[line] {
			counted[line] = true
			orders.add(e.item, 1)
		}
	}

	maps.DeleteFunc(orders, func(item, _ string) bool { return lastType[item] == "return" })
	return orders
}
