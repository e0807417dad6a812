package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/internal/feedback"
	"github.com/covisit/covisit/internal/listid"
)

// Attribution says which events are purchases, and how long after a click one is still credited to it.
type Attribution struct {
	// Types do not include those that are negative.
	Types  []string
	Within time.Duration
}

func (a *Attribution) equal(other *Attribution) bool {
	if a == nil || other == nil {
		return a == other
	}
	return a.Within == other.Within && slices.Equal(a.Types, other.Types)
}

// purchase returns an event as a purchase, if it is one. Under a nil Attribution none is.
func (a *Attribution) purchase(e *Event) (_ feedback.Purchase, isPurchase bool) {
	if a == nil || e.Type == EventImpression || !slices.Contains(a.Types, e.TypeOrView()) {
		return feedback.Purchase{}, false
	}

	purchase := feedback.Purchase{Item: e.Item, Time: e.Time, Attribution: a.Within}
	if e.Value != nil {
		purchase.Revenue = *e.Value
	}
	return purchase, purchase.Revenue >= 0
}

// isOfList reports whether the event is an impression or a click that names a list.
func (e *Event) isOfList() bool {
	return e.ListID != "" && (e.Type == EventImpression || e.Type == EventClick)
}

// A listChecker checks list IDs. It remembers the last, since the events of a list come together.
type listChecker struct {
	key listid.Key

	lastID    string
	last      listid.Genuine
	isGenuine bool
}

func (c *listChecker) check(id string) (_ listid.Genuine, isGenuine bool) {
	if id != c.lastID {
		c.lastID = id
		c.last, c.isGenuine = c.key.Check(id)
	}
	return c.last, c.isGenuine
}

// listEvent returns an event as the reports count it, if they do. A stored event's list is always its user's own.
func (c *listChecker) listEvent(e *Event) (_ feedback.ListEvent, counts bool) {
	if !e.isOfList() {
		return feedback.ListEvent{}, false
	}

	genuine, isGenuine := c.check(e.ListID)
	return feedback.ListEvent{List: genuine.List, Item: e.Item, Time: e.Time, IsClick: e.Type == EventClick}, isGenuine
}

// listFaults count the impressions and clicks whose list IDs keep them out of the reports.
type listFaults struct {
	// unknown have an ID that the dataset has not issued, and foreign had that of another user's list.
	unknown, foreign int64
}

// remarks returns the notes for an upload's report, or nil.
func (f listFaults) remarks() *Remarks {
	var notes []string
	if f.unknown > 0 {
		notes = append(notes, fmt.Sprintf("%d of the impressions and clicks have a list_id that no answer of this dataset's scenarios "+
			"gave. They are stored, but count in no report.", f.unknown))
	}
	if f.foreign > 0 {
		notes = append(notes, fmt.Sprintf("%d of the impressions and clicks have the list_id of another user's list. They are stored "+
			"without it, and count in no report. Send a list_id only with the user whom the list was made for.", f.foreign))
	}

	if notes == nil {
		return nil
	}
	return &Remarks{Notes: notes}
}

// A feedbackWriter keeps the reports in step with the events that an appender adds.
type feedbackWriter struct {
	*feedbackLedger
	lists       listChecker
	attribution *Attribution
	// hasLists says that the dataset has ever had a scenario. Until then, its list IDs are its owner's own.
	hasLists bool
	// since is the stream's feedback_since.
	since *time.Time
}

// removeForeignLists takes the list ID from each event whose list was made for somebody else, and adds to the faults.
func (w *feedbackWriter) removeForeignLists(ctx context.Context, events []Event, hasMerges bool, faults *listFaults) error {
	if !w.hasLists {
		return nil
	}

	var (
		suspects []*Event
		vouched  *Event // This is the last that had its own list.
	)
	for i := range events {
		e := &events[i]
		if !e.isOfList() || (vouched != nil && e.ListID == vouched.ListID && e.User == vouched.User) {
			continue
		}

		list, isGenuine := w.lists.check(e.ListID)
		switch {
		case !isGenuine:
			faults.unknown++
		case list.IsFor(e.User):
			vouched = e
		default:
			suspects = append(suspects, e)
		}
	}

	// A list may have been made for a visitor who has logged in since.
	var otherIDs map[string][]string
	if hasMerges && len(suspects) > 0 {
		var err error
		otherIDs, err = lookUpOtherIDs(ctx, w.tx, w.dataset, suspects)
		if err != nil {
			return err
		}
	}

	for _, e := range suspects {
		list, _ := w.lists.check(e.ListID)
		if !slices.ContainsFunc(otherIDs[e.User], list.IsFor) {
			e.ListID = ""
			faults.foreign++
		}
	}
	return nil
}

// lookUpOtherIDs returns, for the user of each event, all the IDs that merges have made one person with theirs.
func lookUpOtherIDs(ctx context.Context, tx pgx.Tx, dataset int64, events []*Event) (map[string][]string, error) {
	users := userSet{}
	for _, e := range events {
		users.add(e.User)
	}

	merged, err := lookUpMerges(ctx, tx, dataset, users.sorted())
	if err != nil {
		return nil, err
	}

	persons := userSet{}
	for user := range users {
		persons.add(merged.resolve(user))
	}

	old, err := lookUpOldIDs(ctx, tx, dataset, persons.sorted())
	if err != nil {
		return nil, err
	}
	oldIDs := old.byUser()

	otherIDs := make(map[string][]string, len(users))
	for user := range users {
		person := merged.resolve(user)
		otherIDs[user] = append([]string{person}, oldIDs[person]...)
	}
	return otherIDs, nil
}

// A feedbackEvent is an event as a record takes it. One of its fields is nil.
type feedbackEvent struct {
	ofList   *feedback.ListEvent
	purchase *feedback.Purchase
}

// feedbackByUser gathers events for the records, in the order of their arrival.
type feedbackByUser map[string][]feedbackEvent

func (f feedbackByUser) users() []string { return slices.Sorted(maps.Keys(f)) }

// A timeSpan includes its start and not its end, which is nil for none.
type timeSpan struct {
	start time.Time
	end   *time.Time
}

// addIfPurchase takes an event that is a purchase within a span.
func (f feedbackByUser) addIfPurchase(e *Event, attribution *Attribution, span timeSpan) {
	purchase, isPurchase := attribution.purchase(e)
	if isPurchase && !e.Time.Before(span.start) && (span.end == nil || e.Time.Before(*span.end)) {
		f[e.User] = append(f[e.User], feedbackEvent{purchase: new(purchase)})
	}
}

// addTo puts the events into their users' records.
func (f feedbackByUser) addTo(ctx context.Context, ledger *feedbackLedger) error {
	return ledger.editEach(ctx, f.users(), func(user string, record *feedback.Record, experiments feedback.Experiments) {
		for _, e := range f[user] {
			if e.ofList != nil {
				record.Add(*e.ofList, experiments)
			} else {
				record.AddPurchase(*e.purchase)
			}
		}
	})
}

// add counts events that are about to be stored.
func (w *feedbackWriter) add(ctx context.Context, events []Event) error {
	var (
		// ofLists has an element for each event once any of them counts.
		ofLists  []feedback.ListEvent
		earliest *time.Time
	)
	for i := range events {
		e, counts := w.lists.listEvent(&events[i])
		if !counts {
			continue
		}

		if ofLists == nil {
			ofLists = make([]feedback.ListEvent, len(events))
		}
		ofLists[i] = e

		if earliest == nil || e.Time.Before(*earliest) {
			earliest = &events[i].Time
		}
	}

	if earliest != nil && (w.since == nil || earliest.Before(*w.since)) {
		// A purchase with a time in whole seconds can count for a later moment of its second.
		missing := timeSpan{start: earliest.Truncate(time.Second), end: w.since}
		if err := addStoredPurchases(ctx, w.feedbackLedger, w.attribution, missing); err != nil {
			return err
		}

		w.since = &missing.start
	}

	if w.since == nil {
		return nil
	}

	gathered := feedbackByUser{}
	for i := range events {
		e := &events[i]
		if ofLists != nil && ofLists[i].Item != "" {
			gathered[e.User] = append(gathered[e.User], feedbackEvent{ofList: &ofLists[i]})
		}

		gathered.addIfPurchase(e, w.attribution, timeSpan{start: *w.since})
	}
	return gathered.addTo(ctx, w.feedbackLedger)
}

// addStoredPurchases puts the stored purchases of a span into the records.
func addStoredPurchases(ctx context.Context, ledger *feedbackLedger, attribution *Attribution, span timeSpan) error {
	return eachStoredPurchases(ctx, ledger, attribution, span, func(gathered feedbackByUser) error {
		return gathered.addTo(ctx, ledger)
	})
}

// eachStoredPurchases calls visit with the stored purchases of a span, some at a time.
func eachStoredPurchases(
	ctx context.Context, ledger *feedbackLedger, attribution *Attribution, span timeSpan, visit func(feedbackByUser) error,
) error {
	rows, _ := ledger.tx.Query(ctx, `
		SELECT ctid::text, number, size FROM covisit.event_batches
		WHERE dataset_id = $1 AND newest >= $2 AND oldest < coalesce($3::timestamptz, 'infinity') ORDER BY number`,
		ledger.dataset, span.start, span.end)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[foundBatch])
	if err != nil {
		return fmt.Errorf("searching for earlier purchases: %w", err)
	}

	for _, addresses := range groupBatches(found) {
		batches, err := eventBatches.read(ctx, ledger.tx, addresses)
		if err != nil {
			return err
		}

		gathered := feedbackByUser{}
		for _, batch := range batches {
			for i := range batch.events {
				gathered.addIfPurchase(&batch.events[i], attribution, span)
			}
		}

		if err := visit(gathered); err != nil {
			return err
		}
	}
	return nil
}
