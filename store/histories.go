package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/wire"
)

// Batches have no index by user, so a dataset that is trained keeps its events once more in user_histories. This file
// keeps that table in step with the batches, history_events.go has its format, and history_reads.go reads it.
//
// Rewriting a user's whole history for each event would cost its length. So a commit only adds a row for each of its
// users, and for a random few of them it joins all their rows into one. Every writer holds the lock of the events.

const (
	// joinOneIn is the inverse of the chance that a commit joins a user's rows. A user has about as many rows.
	joinOneIn = 16
	// historyBufferBytes is about the most memory that events take while they wait to be written.
	historyBufferBytes = 8 << 20
	// rewriteUsers is the most users whose histories are read and written again together. They are fewer where the
	// histories would take more than historyBufferBytes.
	rewriteUsers = 256
	// maxNotedUsers is about the most users that a removal keeps a note of before it prunes their histories.
	maxNotedUsers = 50_000
)

var historyColumns = []string{"dataset_id", "batch", "user_id", "events"}

// A historyWriter adds batches to the histories, within one transaction.
type historyWriter struct {
	tx      pgx.Tx
	dataset int64

	// pending has each user's packed events that have not been written, and pendingBytes about the memory of all.
	pending      map[string]*packedHistory
	pendingBytes int
	lastBatch    int64
}

func newHistoryWriter(tx pgx.Tx, dataset int64) *historyWriter {
	return &historyWriter{tx: tx, dataset: dataset, pending: map[string]*packedHistory{}}
}

// add takes the next batch. The caller must call flush after the last.
func (w *historyWriter) add(ctx context.Context, batch eventBatch) error {
	w.buffer(batch)
	if !w.isFull() {
		return nil
	}
	return w.flush(ctx)
}

func (w *historyWriter) buffer(batch eventBatch) {
	const userBytes = 96 // This is an entry of the map, with what it points to.

	for i := range batch.events {
		event := &batch.events[i]

		history := w.pending[event.User]
		if history == nil {
			history = new(packedHistory)
			w.pending[strings.Clone(event.User)] = history
			w.pendingBytes += userBytes + len(event.User)
		}

		w.pendingBytes -= cap(*history)
		*history = history.append(event.inHistory())
		w.pendingBytes += cap(*history)
	}
	w.lastBatch = batch.number
}

func (w *historyWriter) isFull() bool { return w.pendingBytes >= historyBufferBytes }

// flush writes a row for each user who has pending events.
func (w *historyWriter) flush(ctx context.Context) error {
	var added, toJoin []historyRow

	// In order, neighboring users share the pages of the index and of the table.
	for _, user := range slices.Sorted(maps.Keys(w.pending)) {
		row := historyRow{user: user, batch: w.lastBatch, events: w.pending[user].trimmed()}
		if rand.IntN(joinOneIn) == 0 {
			toJoin = append(toJoin, row)
		} else {
			added = append(added, row)
		}
	}

	clear(w.pending)
	w.pendingBytes = 0

	if err := insertHistories(ctx, w.tx, w.dataset, added); err != nil {
		return err
	}
	return w.join(ctx, toJoin)
}

// join inserts some new rows, each together with all the earlier ones of its user, which it deletes. Only a history that
// may have grown too long is read, in order to be trimmed.
func (w *historyWriter) join(ctx context.Context, newRows []historyRow) error {
	if len(newRows) == 0 {
		return nil
	}

	users := make([]string, len(newRows))
	events := make([][]byte, len(newRows))
	for i, row := range newRows {
		users[i], events[i] = row.user, row.events
	}

	rows, _ := w.tx.Query(ctx, `
		WITH taken AS (`+takeRowsOfIDs+`), joined AS (
			INSERT INTO covisit.user_histories (dataset_id, batch, user_id, events)
			SELECT $1, $4, user_id, string_agg(events, '' ORDER BY batch)
			FROM (TABLE taken UNION ALL SELECT id, $4::bigint, events FROM unnest($2::text[], $3::bytea[]) u (id, events)) all_rows
			GROUP BY user_id
			RETURNING user_id, length(events) AS bytes)
		SELECT user_id FROM joined WHERE bytes > $5`, w.dataset, users, events, w.lastBatch, mostUntrimmedBytes)
	long, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		return fmt.Errorf("joining users' histories: %w", err)
	}

	return rewriteHistories(ctx, w.tx, w.dataset, long, nil, unchanged)
}

// A historyRow is some of one user's events.
type historyRow struct {
	user string
	// batch is the last that the events come from.
	batch  int64
	events packedHistory
}

func insertHistories(ctx context.Context, tx pgx.Tx, dataset int64, rows []historyRow) error {
	if len(rows) == 0 {
		return nil
	}

	return copyInto(ctx, tx, "user_histories", historyColumns, func(out *wire.Copy) error {
		for _, row := range rows {
			if err := out.Row(); err != nil {
				return err
			}

			out.Int8(dataset)
			out.Int8(row.batch)
			out.Text(row.user)
			out.Bytes(row.events)
		}
		return nil
	})
}

func unchanged(row historyRow) historyRow { return row }

// moveHistories joins the rows of merged IDs to those of the users whom they stand for.
func moveHistories(ctx context.Context, tx pgx.Tx, dataset int64, merged mergedIDs) error {
	oldIDs := merged.byUser()

	return rewriteHistories(ctx, tx, dataset, slices.Sorted(maps.Keys(oldIDs)), oldIDs, unchanged)
}

// rewriteHistories replaces the rows of each of some users, and of any old IDs of theirs, with one. edit may change that,
// or leave it without events.
func rewriteHistories(
	ctx context.Context, tx pgx.Tx, dataset int64, users []string, oldIDs map[string][]string, edit func(historyRow) historyRow,
) error {
	for some := range slices.Chunk(users, rewriteUsers) {
		groups, err := groupHistories(ctx, tx, dataset, some, oldIDs)
		if err != nil {
			return err
		}

		for _, group := range groups {
			ids, owners := withOldIDs(group, oldIDs)
			rows, err := takeHistories(ctx, tx, dataset, ids, owners)
			if err != nil {
				return err
			}

			for i := range rows {
				rows[i] = edit(rows[i])
			}
			rows = slices.DeleteFunc(rows, func(row historyRow) bool { return len(row.events) == 0 })

			if err := insertHistories(ctx, tx, dataset, rows); err != nil {
				return err
			}
		}
	}
	return nil
}

// withOldIDs returns each user's old IDs and then the user's own, with the user of each in a parallel slice.
func withOldIDs(users []string, oldIDs map[string][]string) (ids, owners []string) {
	for _, user := range users {
		for _, id := range oldIDs[user] {
			ids = append(ids, id)
			owners = append(owners, user)
		}

		ids = append(ids, user)
		owners = append(owners, user)
	}
	return ids, owners
}

// groupHistories returns those of some users who have a history, in groups of up to historyBufferBytes or else of one user.
func groupHistories(ctx context.Context, tx pgx.Tx, dataset int64, users []string, oldIDs map[string][]string) ([][]string, error) {
	ids, owners := withOldIDs(users, oldIDs)
	rows, _ := tx.Query(ctx, `
		SELECT u.owner, sum(h.bytes) FROM unnest($2::text[], $3::text[]) u (id, owner),
		LATERAL (SELECT length(events) FROM covisit.user_histories WHERE dataset_id = $1 AND user_id = u.id OFFSET 0) h (bytes)
		GROUP BY u.owner`, binaryResults, dataset, ids, owners)

	var (
		groups [][]string
		room   int64
	)
	err := eachRawRow(rows, "measuring users' histories", func(row [][]byte) error {
		bytes := wire.Int8(row[1])
		if len(groups) == 0 || bytes > room {
			groups = append(groups, nil)
			room = historyBufferBytes
		}

		last := len(groups) - 1
		groups[last] = append(groups[last], string(row[0]))
		room -= bytes
		return nil
	})
	return groups, err
}

// takeRowsOfIDs is the SQL that deletes and returns the rows of the dataset $1 whose users are among $2. OFFSET keeps it a
// look-up by key for each user, whatever the statistics say of the dataset.
const takeRowsOfIDs = `
	DELETE FROM covisit.user_histories WHERE ctid = ANY (ARRAY(
		SELECT h.ctid FROM unnest($2::text[]) u (id),
		LATERAL (SELECT ctid FROM covisit.user_histories WHERE dataset_id = $1 AND user_id = u.id OFFSET 0) h))
	RETURNING user_id, batch, events`

// takeHistories deletes the rows of some IDs, and returns one for each of their owners, which are a parallel slice.
//
// Rows are joined in the order of their batches, and then of their IDs in the slice. A row knows only its last batch, so
// among events of one time under different IDs, that is only roughly the order of arrival.
func takeHistories(ctx context.Context, tx pgx.Tx, dataset int64, ids, owners []string) ([]historyRow, error) {
	rows, _ := tx.Query(ctx, `
		WITH taken AS (`+takeRowsOfIDs+`)
		SELECT u.owner, max(batch), string_agg(events, '' ORDER BY batch, u.position)
		FROM taken JOIN unnest($2::text[], $3::text[]) WITH ORDINALITY u (id, owner, position) ON u.id = taken.user_id
		GROUP BY u.owner`, binaryResults, dataset, ids, owners)

	var taken []historyRow
	err := eachRawRow(rows, "deleting users' histories", func(row [][]byte) error {
		events := packedHistory(slices.Clone(row[2])).trimmed()
		taken = append(taken, historyRow{user: string(row[0]), batch: wire.Int8(row[1]), events: events})
		return nil
	})
	return taken, err
}

// A historyPruner takes events out of the histories, after they have been removed from the batches. A nil one does nothing.
type historyPruner struct {
	tx      pgx.Tx
	dataset int64
	removes func(Event) bool
	// users are those who have lost an event, and whose histories still have it.
	users map[string]struct{}
}

// newHistoryPruner returns nil for a dataset that keeps no histories.
func newHistoryPruner(ctx context.Context, tx pgx.Tx, dataset int64, removes func(Event) bool) (*historyPruner, error) {
	var keepsHistories bool
	err := tx.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM covisit.event_streams WHERE dataset_id = $1 AND histories_through IS NOT NULL)`,
		dataset).Scan(&keepsHistories)
	if err != nil {
		return nil, fmt.Errorf("finding whether the dataset keeps histories: %w", err)
	}
	if !keepsHistories {
		return nil, nil //nolint:nilnil // A nil pruner can be used.
	}

	return &historyPruner{tx: tx, dataset: dataset, removes: removes, users: map[string]struct{}{}}, nil
}

// note takes a user who has lost an event.
func (p *historyPruner) note(user string) {
	if p == nil {
		return
	}

	if _, isNoted := p.users[user]; !isNoted {
		p.users[strings.Clone(user)] = struct{}{}
	}
}

// pruneIfAtLeast rewrites the histories of the users who have been noted, if they are at least so many.
func (p *historyPruner) pruneIfAtLeast(ctx context.Context, least int) error {
	if p == nil || len(p.users) < least {
		return nil
	}

	users := slices.Sorted(maps.Keys(p.users))
	clear(p.users)

	return rewriteHistories(ctx, p.tx, p.dataset, users, nil, p.withoutRemoved)
}

func (p *historyPruner) withoutRemoved(row historyRow) historyRow {
	kept := slices.DeleteFunc(row.events.unpack(nil), func(e HistoryEvent) bool {
		return p.removes(Event{User: row.user, Item: e.Item, Time: time.UnixMicro(e.Micros)})
	})

	row.events = packHistory(kept)
	return row
}

// KeepHistories has the dataset of a build keep its users' histories from now on, and fills them from the stored events.
// It does nothing if they are kept already.
func (s *Store) KeepHistories(ctx context.Context, b *Build) error {
	// Each step commits by itself, so that uploads wait for one step at most.
	for complete := false; !complete; {
		err := s.writeEventsBeside(ctx, b, func(tx pgx.Tx) (err error) {
			complete, err = extendHistories(ctx, tx, b.DatasetID)
			return err
		})
		if err != nil {
			return fmt.Errorf("filling the users' histories: %w", err)
		}
	}
	return nil
}

// extendHistories adds some of the batches that the histories lack, and reports whether those were the last.
func extendHistories(ctx context.Context, tx pgx.Tx, dataset int64) (complete bool, err error) {
	// A dataset with ratings alone gets its stream here, so that its first event is kept too.
	var through, lastBatch int64
	err = tx.QueryRow(ctx, `
		INSERT INTO covisit.event_streams AS s (dataset_id, histories_through) SELECT id, 0 FROM covisit.datasets WHERE id = $1
		ON CONFLICT (dataset_id) DO UPDATE SET histories_through = coalesce(s.histories_through, 0)
		RETURNING histories_through, last_batch`, dataset).Scan(&through, &lastBatch)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, errDatasetDeleted
	}
	if err != nil {
		return false, fmt.Errorf("reading the event stream: %w", err)
	}

	writer := newHistoryWriter(tx, dataset)
	for through < lastBatch && !writer.isFull() {
		through, err = writer.bufferStored(ctx, through, lastBatch)
		if err != nil {
			return false, err
		}
	}

	if err := writer.flush(ctx); err != nil {
		return false, err
	}

	_, err = tx.Exec(ctx, `UPDATE covisit.event_streams SET histories_through = $2 WHERE dataset_id = $1`, dataset, through)
	if err != nil {
		return false, fmt.Errorf("recording how far the histories reach: %w", err)
	}
	return through == lastBatch, nil
}

// bufferStored buffers the next few stored batches after one, and returns the number up to which it has read.
func (w *historyWriter) bufferStored(ctx context.Context, after, lastBatch int64) (through int64, err error) {
	// This many batches cannot overfill the buffer by much.
	const batchesPerQuery = 16

	if err := preferIndexOrder(ctx, w.tx); err != nil {
		return 0, err
	}

	rows, _ := w.tx.Query(ctx, `
		SELECT number, `+batchArrays+` FROM covisit.event_batches WHERE dataset_id = $1 AND number > $2
		ORDER BY number LIMIT $3`, binaryResults, w.dataset, after, batchesPerQuery)

	var batch eventBatch
	err = eachRawRow(rows, "reading event_batches", func(row [][]byte) error {
		batch = eventBatch{number: wire.Int8(row[0]), events: decodeEvents(batch.events, row[1:])}
		w.buffer(batch)
		return nil
	})
	if err != nil {
		return 0, err
	}

	if err := restoreSorts(ctx, w.tx); err != nil {
		return 0, err
	}

	if batch.events == nil {
		return lastBatch, nil
	}
	return batch.number, nil
}
