package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/pg"
	"github.com/covisit/covisit/store/internal/wire"
)

// Batches have no index by user. So a user's newest events are found by going through the batches in the order of their
// newest events, until no batch is left that could have a newer one.

// The first round trip fetches few batches, which is often enough. Each later one fetches twice as many, up to a limit.
const (
	firstFetchBatches = 4
	mostFetchBatches  = 4096
)

// UserEventsQuery asks for the newest events of one user.
type UserEventsQuery struct {
	DatasetID int64
	User      string
	// Impressions asks for those, instead of all other events.
	Impressions bool
	// Limit is the most events to return. It is at least 1.
	Limit int
	// Keep says whether an event is wanted.
	Keep func(Event) bool
	// Reserve is called before that many more bytes are held. Its error ends the search.
	Reserve func(bytes int64) error
}

// UserEvents returns a user's newest events as of now, newest first. Of equal times, the one that came later is the newer.
func (s *Store) UserEvents(ctx context.Context, q UserEventsQuery) ([]Event, error) {
	table := eventBatches
	if q.Impressions {
		table = impressionBatches
	}

	newest := &newestEvents{query: q}
	err := pg.Read(ctx, s.pool, func(tx pgx.Tx) error {
		if err := preferIndexOrder(ctx, tx); err != nil {
			return err
		}

		// A batch without the user still gives a row, of NULLs, since it shows how far back the search has come.
		_, err := tx.Exec(ctx, `
			DECLARE user_batches NO SCROLL CURSOR FOR
			SELECT b.number, b.newest, arrays.*
			FROM (SELECT * FROM covisit.`+string(table)+` WHERE dataset_id = $1 ORDER BY newest DESC, number DESC OFFSET 0) b
			LEFT JOIN LATERAL (SELECT `+batchArrays+` WHERE $2 = ANY (users) OFFSET 0) arrays ON true
			ORDER BY b.newest DESC, b.number DESC`, q.DatasetID, q.User)
		if err != nil {
			return fmt.Errorf("searching %s: %w", table, err)
		}

		for count := firstFetchBatches; !newest.isComplete; count = min(2*count, mostFetchBatches) {
			if err := newest.fetch(ctx, tx, count); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	newest.trim()
	events := make([]Event, len(newest.kept))
	for i := range newest.kept {
		events[i] = newest.kept[i].event
	}
	return events, nil
}

// An eventOrder places an event among all of a dataset's.
type eventOrder struct {
	time  time.Time
	batch int64
	index int
}

// compare is above 0 if o is the newer.
func (o eventOrder) compare(other eventOrder) int {
	return cmp.Or(o.time.Compare(other.time), cmp.Compare(o.batch, other.batch), cmp.Compare(o.index, other.index))
}

type orderedEvent struct {
	order eventOrder
	event Event
}

// bytes returns the memory that the event takes: in a slice that grows, in the one that is returned, and for its texts.
func (e *orderedEvent) bytes() int64 { return 3*int64(unsafe.Sizeof(*e)) + int64(e.event.textBytes()) }

// newestEvents keeps the newest of the events that a query wants, and holds no more than twice as many as it must return.
type newestEvents struct {
	query UserEventsQuery

	kept []orderedEvent
	// last is the order of an event that ends a full list, so that older ones can be passed over. It is nil until there is one.
	last *eventOrder
	// isComplete says that no batch is left which could change the list.
	isComplete bool

	keptBytes, reservedBytes int64
	decoded                  []Event
}

// fetch goes through the cursor's next batches.
func (n *newestEvents) fetch(ctx context.Context, tx pgx.Tx, count int) error {
	// The mode keeps the statement from being prepared, which would tie it to this one cursor.
	rows, _ := tx.Query(ctx, fmt.Sprintf(`FETCH %d FROM user_batches`, count), pgx.QueryExecModeDescribeExec, binaryResults)

	var (
		fetched int
		// bound is newer than every event of the batches that are yet to come.
		bound eventOrder
	)
	err := eachRawRow(rows, "searching for a user's events", func(row [][]byte) error {
		fetched++
		bound = eventOrder{time: wire.Time(row[1]), batch: wire.Int8(row[0])}
		if row[2] == nil {
			return nil
		}
		return n.addBatch(bound.batch, row[2:])
	})
	if err != nil {
		return err
	}

	n.trim()
	n.isComplete = fetched < count || (n.last != nil && n.last.compare(bound) >= 0)
	return nil
}

func (n *newestEvents) addBatch(number int64, arrays [][]byte) error {
	n.decoded = decodeEvents(n.decoded, arrays)

	for i, event := range slices.Backward(n.decoded) {
		order := eventOrder{time: event.Time, batch: number, index: i}
		if event.User != n.query.User || (n.last != nil && order.compare(*n.last) < 0) || !n.query.Keep(event) {
			continue
		}

		if err := n.add(orderedEvent{order: order, event: event}); err != nil {
			return err
		}
	}
	return nil
}

func (n *newestEvents) add(e orderedEvent) error {
	n.keptBytes += e.bytes()
	if n.keptBytes > n.reservedBytes {
		// A quarter more than is needed makes the reservations few.
		more := n.keptBytes + n.keptBytes/4 - n.reservedBytes
		if err := n.query.Reserve(more); err != nil {
			return err
		}
		n.reservedBytes += more
	}

	// As decoded, the texts would keep their whole batch in memory.
	e.event.User = n.query.User
	for _, text := range []*string{&e.event.Item, &e.event.ID, &e.event.Type, &e.event.Session, &e.event.Order, &e.event.ListID} {
		*text = strings.Clone(*text)
	}

	n.kept = append(n.kept, e)
	if len(n.kept)/2 >= n.query.Limit {
		n.trim()
	}
	return nil
}

// trim sorts the events, newest first, and drops those that are past the limit.
func (n *newestEvents) trim() {
	slices.SortFunc(n.kept, func(a, b orderedEvent) int { return b.order.compare(a.order) })
	if len(n.kept) < n.query.Limit {
		return
	}

	for i := n.query.Limit; i < len(n.kept); i++ {
		n.keptBytes -= n.kept[i].bytes()
	}
	n.kept = slices.Delete(n.kept, n.query.Limit, len(n.kept))
	n.last = new(n.kept[len(n.kept)-1].order)
}
