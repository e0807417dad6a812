package store

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/covisit/covisit/internal/feedback"
)

// The reports are read from running totals, which change in the same transaction as the events. Every change goes through
// a feedbackLedger, here. feedback_events.go has what new events do to it, feedback_changes.go what removals, merges and
// settings do, and reports.go the reading.

// feedbackTables hold what is derived from a dataset's impressions, clicks and purchases.
var feedbackTables = []string{"user_feedback", "scenario_totals", "variant_totals", "exposures"}

// feedbackUsersPerQuery is the most users whose records are in memory at once.
const feedbackUsersPerQuery = 2048

// revenueDecimals is the number of zeros in feedback.RevenueUnits.
const revenueDecimals = 6

// A feedbackLedger changes users' records, and the totals to match. Its transaction holds the lock of the dataset's events
// exclusively, and must call close.
type feedbackLedger struct {
	tx      pgx.Tx
	dataset int64
	// change is what is yet to be added to the stored totals.
	change feedback.Totals
}

func newFeedbackLedger(tx pgx.Tx, dataset int64) *feedbackLedger {
	return &feedbackLedger{tx: tx, dataset: dataset, change: feedback.NewTotals()}
}

// userRecords are the records of some users, with the dataset's experiments as of the same moment.
type userRecords struct {
	byUser      map[string]*feedback.Record
	experiments feedback.Experiments
}

// editEach calls edit with the record of each of some distinct users, and stores the outcome.
func (l *feedbackLedger) editEach(
	ctx context.Context, users []string, edit func(user string, record *feedback.Record, experiments feedback.Experiments),
) error {
	for some := range slices.Chunk(users, feedbackUsersPerQuery) {
		err := l.editTogether(ctx, some, func(records userRecords) {
			for user, record := range records.byUser {
				edit(user, record, records.experiments)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// editTogether calls edit once, with the records of all of some distinct users, and stores the outcome.
func (l *feedbackLedger) editTogether(ctx context.Context, users []string, edit func(userRecords)) error {
	records, err := l.read(ctx, users)
	if err != nil {
		return err
	}

	wasStored := make(map[string]bool, len(users))
	for user, record := range records.byUser {
		wasStored[user] = !record.IsEmpty()
		l.change.Subtract(record)
		record.Follow(records.experiments)
	}

	edit(records)

	var (
		kept, emptied []string
		encoded       [][]byte
	)
	for _, user := range users {
		record := records.byUser[user]
		l.change.Add(record)

		if !record.IsEmpty() {
			kept = append(kept, user)
			encoded = append(encoded, record.Encode())
		} else if wasStored[user] {
			emptied = append(emptied, user)
		}
	}
	return l.write(ctx, kept, encoded, emptied)
}

// read gives a user without a stored record an empty one.
func (l *feedbackLedger) read(ctx context.Context, users []string) (userRecords, error) {
	records := userRecords{byUser: make(map[string]*feedback.Record, len(users)), experiments: feedback.Experiments{}}
	for _, user := range users {
		records.byUser[user] = &feedback.Record{}
	}

	// A plan that was made while the table was tiny would scan it for each user, however large an upload has made it since.
	batch := &pgx.Batch{}
	batch.Queue(`SET LOCAL enable_seqscan = off`)
	batch.Queue(`
		SELECT u.id, f.record FROM unnest($2::text[]) u (id),
		LATERAL (SELECT record FROM covisit.user_feedback WHERE dataset_id = $1 AND user_id = u.id OFFSET 0) f`,
		l.dataset, users).Query(records.scanUsers)
	batch.Queue(`SET LOCAL enable_seqscan TO DEFAULT`)
	batch.Queue(`SELECT id, stopped_at FROM covisit.saved_experiments WHERE dataset_id = $1`, l.dataset).Query(records.scanExperiments)

	if err := l.tx.SendBatch(ctx, batch).Close(); err != nil {
		return userRecords{}, fmt.Errorf("reading the users' feedback: %w", err)
	}
	return records, nil
}

func (r userRecords) scanUsers(rows pgx.Rows) error {
	var (
		user    string
		encoded pgtype.DriverBytes
	)
	_, err := pgx.ForEachRow(rows, []any{&user, &encoded}, func() (err error) {
		r.byUser[user], err = feedback.Decode(encoded)
		return err
	})
	return err
}

func (r userRecords) scanExperiments(rows pgx.Rows) error {
	for rows.Next() {
		var (
			id        int64
			stoppedAt *time.Time
		)
		if err := rows.Scan(&id, &stoppedAt); err != nil {
			return err
		}

		r.experiments[id] = stoppedAt
	}
	return rows.Err()
}

func (l *feedbackLedger) write(ctx context.Context, users []string, records [][]byte, emptied []string) error {
	batch := &pgx.Batch{}
	if len(users) > 0 {
		batch.Queue(`
			INSERT INTO covisit.user_feedback (dataset_id, user_id, record) SELECT $1, * FROM unnest($2::text[], $3::bytea[])
			ON CONFLICT (dataset_id, user_id) DO UPDATE SET record = excluded.record`, l.dataset, users, records)
	}
	if len(emptied) > 0 {
		batch.Queue(`DELETE FROM covisit.user_feedback WHERE dataset_id = $1 AND user_id = ANY ($2)`, l.dataset, emptied)
	}

	if err := sendIfAny(ctx, l.tx, batch); err != nil {
		return fmt.Errorf("writing the users' feedback: %w", err)
	}
	return nil
}

// close brings the stored totals up to date.
func (l *feedbackLedger) close(ctx context.Context) error {
	batch := &pgx.Batch{}
	l.queueTotals(batch)

	if err := sendIfAny(ctx, l.tx, batch); err != nil {
		return fmt.Errorf("adding to the reports' totals: %w", err)
	}
	return nil
}

// queueTotals is close as statements of a batch.
func (l *feedbackLedger) queueTotals(batch *pgx.Batch) {
	for key, t := range l.change.Days {
		if t.IsZero() {
			continue
		}

		batch.Queue(`
			INSERT INTO covisit.scenario_totals AS t
				(dataset_id, scenario, day, previous_day, users, impressions, clicks, purchases, revenue)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
			ON CONFLICT (dataset_id, scenario, day, previous_day) DO UPDATE SET
				users = t.users + $5, impressions = t.impressions + $6, clicks = t.clicks + $7,
				purchases = t.purchases + $8, revenue = t.revenue + $9`,
			l.dataset, key.Scenario, int32(key.Day), int32(key.Previous),
			t.Users, t.Impressions, t.Clicks, t.Purchases, decimal(&t.Revenue, revenueDecimals))
	}

	for key, t := range l.change.Variants {
		if t.IsZero() {
			continue
		}

		// The experiment may have been deleted, and the lock keeps it from being so before the commit.
		batch.Queue(`
			INSERT INTO covisit.variant_totals AS t (
				dataset_id, experiment_id, variant, users, clickers, buyers, switchers, impressions, clicks,
				impressions_squared, clicks_squared, clicks_times_impressions, revenue, revenue_squared)
			SELECT dataset_id, id, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13
			FROM covisit.saved_experiments WHERE id = $1 FOR KEY SHARE
			ON CONFLICT (experiment_id, variant) DO UPDATE SET
				users = t.users + $3, clickers = t.clickers + $4, buyers = t.buyers + $5, switchers = t.switchers + $6,
				impressions = t.impressions + $7, clicks = t.clicks + $8,
				impressions_squared = t.impressions_squared + $9, clicks_squared = t.clicks_squared + $10,
				clicks_times_impressions = t.clicks_times_impressions + $11,
				revenue = t.revenue + $12, revenue_squared = t.revenue_squared + $13`,
			key.Experiment, key.Variant, t.Users, t.Clickers, t.Buyers, t.Switchers, t.Impressions, t.Clicks,
			t.ImpressionsSquared, t.ClicksSquared, t.ClicksTimesImpressions,
			decimal(&t.Revenue, revenueDecimals), decimal(&t.RevenueSquared, 2*revenueDecimals))
	}

	l.change = feedback.NewTotals()
}

// decimal returns a whole number with its last digits put behind the point.
func decimal(digits *big.Int, decimals int32) pgtype.Numeric {
	return pgtype.Numeric{Int: digits, Exp: -decimals, Valid: true}
}
