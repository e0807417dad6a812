package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/internal/feedback"
)

// This file keeps the reports in step with whatever changes the stored events or their meaning.

// maxNotedEvents is about the most removed events that a feedbackPruner holds.
const maxNotedEvents = 32_768

// A feedbackPruner takes the events that are being removed out of their users' records. A nil one does nothing.
type feedbackPruner struct {
	ledger *feedbackLedger
	lists  listChecker
	forget func(*feedback.Record)

	// noted has every user who has lost an event since the last pruning, with those that were in lists. count is how many there were in all.
	noted map[string][]feedback.ListEvent
	count int
}

// newFeedbackPruner returns nil for a dataset that has no records.
func newFeedbackPruner(ctx context.Context, tx pgx.Tx, dataset int64, forget func(*feedback.Record)) (*feedbackPruner, error) {
	var secret databaseSecret
	err := tx.QueryRow(ctx, `
		SELECT secret FROM covisit.signing_secret, covisit.event_streams WHERE dataset_id = $1 AND feedback_since IS NOT NULL`,
		dataset).Scan(&secret)
	if err != nil {
		return nil, ifNoRows(nil, fmt.Errorf("finding whether the dataset has feedback: %w", err))
	}

	return &feedbackPruner{
		ledger: newFeedbackLedger(tx, dataset),
		lists:  listChecker{key: secret.listKey(dataset)},
		forget: forget,
		noted:  map[string][]feedback.ListEvent{},
	}, nil
}

// note takes an event that has been removed.
func (p *feedbackPruner) note(e *Event) {
	if p == nil {
		return
	}

	// The event's texts are parts of its batch's, which need not be kept.
	ofLists := p.noted[e.User]
	listEvent, counts := p.lists.listEvent(e)
	if counts {
		listEvent.Item = ""
		listEvent.List.Scenario = strings.Clone(listEvent.List.Scenario)
		ofLists = append(ofLists, listEvent)
	}

	p.noted[strings.Clone(e.User)] = ofLists
	p.count++
}

// pruneIfAtLeast changes the records and the totals, if at least so many events have been noted.
func (p *feedbackPruner) pruneIfAtLeast(ctx context.Context, least int) error {
	if p == nil || p.count < least {
		return nil
	}

	users := slices.Sorted(maps.Keys(p.noted))
	err := p.ledger.editEach(ctx, users, func(user string, record *feedback.Record, _ feedback.Experiments) {
		for _, e := range p.noted[user] {
			record.Subtract(e)
		}
		p.forget(record)
	})
	if err != nil {
		return err
	}

	clear(p.noted)
	p.count = 0
	return p.ledger.close(ctx)
}

// moveFeedback joins the records of merged IDs to those of the users whom they stand for.
func (m mergedIDs) moveFeedback(ctx context.Context, tx pgx.Tx, dataset int64) error {
	ledger := newFeedbackLedger(tx, dataset)

	for oldIDs := range slices.Chunk(slices.Sorted(maps.Keys(m)), feedbackUsersPerQuery/2) {
		users := newUserSet(oldIDs...)
		for _, id := range oldIDs {
			users.add(m[id])
		}

		err := ledger.editTogether(ctx, users.sorted(), func(records userRecords) {
			for _, id := range oldIDs {
				records.byUser[m[id]].Absorb(records.byUser[id])
			}
		})
		if err != nil {
			return err
		}
	}
	return ledger.close(ctx)
}

// followAttribution credits a dataset's purchases afresh, if a change of its settings has changed their Attribution.
// The caller holds the dataset's lock exclusively.
func followAttribution(ctx context.Context, tx pgx.Tx, dataset int64, before, after json.RawMessage, boundsOf BoundsFunc) error {
	if boundsOf == nil {
		return nil
	}

	var since time.Time
	err := tx.QueryRow(ctx, `
		SELECT feedback_since FROM covisit.event_streams WHERE dataset_id = $1 AND feedback_since IS NOT NULL`, dataset).Scan(&since)
	if err != nil {
		return ifNoRows(nil, fmt.Errorf("finding whether the dataset has feedback: %w", err))
	}

	old, errOfOld := boundsOf(before, since)
	present, errOfPresent := boundsOf(after, since)
	if err := errors.Join(errOfOld, errOfPresent); err != nil || old.Attribution.equal(present.Attribution) {
		return err
	}

	ledger := newFeedbackLedger(tx, dataset)
	if err := forgetPurchases(ctx, ledger, old.Attribution, since); err != nil {
		return err
	}
	if err := addStoredPurchases(ctx, ledger, present.Attribution, timeSpan{start: since}); err != nil {
		return err
	}
	return ledger.close(ctx)
}

// forgetPurchases takes out of the records all the purchases that an Attribution has put in.
func forgetPurchases(ctx context.Context, ledger *feedbackLedger, attribution *Attribution, since time.Time) error {
	return eachStoredPurchases(ctx, ledger, attribution, timeSpan{start: since}, func(gathered feedbackByUser) error {
		return ledger.editEach(ctx, gathered.users(), func(_ string, record *feedback.Record, _ feedback.Experiments) {
			record.ForgetPurchases()
		})
	})
}
