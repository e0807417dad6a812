package foryou

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/nextitem"
	"github.com/covisit/covisit/internal/textindex"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/progress"
	"github.com/covisit/covisit/store"
)

const (
	// maxColdItems is the most items without events that a model has. They are the catalog's newest.
	maxColdItems = 250_000

	// chunkEvents is how many events are collected in one piece. A single slice would be copied again and again as it grew.
	chunkEvents = 4096

	eventBytes = int64(unsafe.Sizeof(nextitem.Event{}))
	termBytes  = int64(unsafe.Sizeof(nextitem.Term{}))
	sliceBytes = int64(unsafe.Sizeof([]nextitem.Term{}))
)

// A trainingLog is what a training reads of a dataset.
type trainingLog struct {
	nextitem.Log
	items *ids.Table
	// terms counts those of Content.
	terms int64
}

func (l *trainingLog) users() int { return len(l.Starts) - 1 }

func (l *trainingLog) bytes() int64 {
	return eventBytes*int64(len(l.Events)) + 8*int64(len(l.Starts)) + int64(l.items.Bytes()) +
		sliceBytes*int64(len(l.Content)) + termBytes*l.terms
}

// A logReader reads a dataset's events and ratings, which come in no useful order, and makes a trainingLog of them.
type logReader struct {
	meaning     *meaning
	reservation *memory.Reservation

	users, items *ids.Table
	types        *typeTable
	chunks       [][]userEvent
	count        int64
	// key is reused for each ID that is looked up.
	key []byte
}

type userEvent struct {
	nextitem.Event
	user int32
}

// readLog reads the newest of a dataset's events and ratings, up to most of them. The reservation ends with the log's size.
func readLog(
	ctx context.Context, b *store.Build, m *meaning, items *catalog.Snapshot, most int64, reservation *memory.Reservation,
) (*trainingLog, error) {
	r := &logReader{meaning: m, reservation: reservation, users: &ids.Table{}, items: &ids.Table{}, types: newTypeTable(m)}

	// Ratings and events give up the same share of themselves.
	ratings, events := b.RowsOf(store.KindRatings), b.RowsOf(store.KindEvents)
	mostRatings := ratings
	if ratings+events > most {
		mostRatings = int64(float64(most) * progress.Share(ratings, ratings+events))
	}

	report := progress.Stage(b.Progress, 0, readingDone)
	add := func(user string, e store.HistoryEvent) error {
		if r.count%chunkEvents == 0 {
			report(progress.Share(r.count, min(most, ratings+events)))
		}

		return r.add(ctx, user, &e)
	}

	// Ratings come first, so that an event of the same time counts as the newer.
	if err := b.EachNewestRating(ctx, mostRatings, add); err != nil {
		return nil, fmt.Errorf("read the ratings: %w", err)
	}
	if err := b.EachNewestEvent(ctx, most-r.count, add); err != nil {
		return nil, fmt.Errorf("read the events: %w", err)
	}

	if err := r.addColdItems(ctx, items, int(min(maxColdItems, most/4))); err != nil {
		return nil, err
	}

	log, err := r.finish(ctx)
	if err != nil {
		return nil, err
	}

	return log, log.addContent(ctx, items, reservation)
}

func (r *logReader) add(ctx context.Context, user string, e *store.HistoryEvent) error {
	if r.count%chunkEvents == 0 {
		r.chunks = append(r.chunks, make([]userEvent, 0, chunkEvents))

		if err := r.reservation.Resize(ctx, r.bytes()); err != nil {
			return err
		}
	}

	numbered := r.meaning.numbered(e, r.number(r.items, e.Item), r.types.number(e.Type))

	last := len(r.chunks) - 1
	r.chunks[last] = append(r.chunks[last], userEvent{Event: numbered, user: r.number(r.users, user)})
	r.count++

	return nil
}

func (r *logReader) number(table *ids.Table, id string) int32 {
	r.key = append(r.key[:0], id...)

	return table.Add(r.key)
}

// bytes returns the memory of what has been read. A table of IDs takes three times its size while it grows.
func (r *logReader) bytes() int64 {
	return int64(len(r.chunks))*chunkEvents*int64(unsafe.Sizeof(userEvent{})) + 3*int64(r.users.Bytes()+r.items.Bytes())
}

// addColdItems numbers the catalog's newest items that have no events.
func (r *logReader) addColdItems(ctx context.Context, items *catalog.Snapshot, most int) error {
	full := r.items.Len() + most

	for record := range items.Newest() {
		if r.items.Len() >= full {
			break
		}

		// A hidden item may be the tombstone of one that has been erased, whose ID must not be stored again.
		if !record.Hidden() {
			r.number(r.items, record.ID())
		}

		if err := reserveAtLeast(ctx, r.reservation, r.bytes()); err != nil {
			return err
		}
	}

	return nil
}

// reserveAtLeast grows a reservation that is too small. It takes a little more than is needed, so that this is seldom.
func reserveAtLeast(ctx context.Context, reservation *memory.Reservation, needed int64) error {
	if needed <= reservation.Bytes() {
		return nil
	}

	return reservation.Resize(ctx, needed+needed/16)
}

// finish groups the events by user, and puts each user's in order of time. Users, items and types are numbered by name,
// so that the log does not depend on how the data was uploaded.
func (r *logReader) finish(ctx context.Context) (*trainingLog, error) {
	if err := r.reservation.Resize(ctx, r.bytes()+eventBytes*r.count); err != nil {
		return nil, err
	}

	userNumbers := r.users.Sort()
	itemNumbers := r.items.Sort()
	types, typeNumbers := sortTypes(r.types.types)

	starts := make([]int, r.users.Len()+1)
	oldest := int64(math.MaxInt64)
	for _, chunk := range r.chunks {
		for i := range chunk {
			starts[userNumbers[chunk[i].user]+1]++
			if chunk[i].Time != store.NoTime {
				oldest = min(oldest, chunk[i].Time)
			}
		}
	}
	for user := range r.users.Len() {
		starts[user+1] += starts[user]
	}
	if oldest == math.MaxInt64 {
		oldest = 0
	}

	events := make([]nextitem.Event, r.count)
	next := slices.Clone(starts)
	for _, chunk := range r.chunks {
		for _, e := range chunk {
			e.Item = itemNumbers[e.Item]
			e.Type = typeNumbers[e.Type]

			user := userNumbers[e.user]
			events[next[user]] = e.Event
			next[user]++
		}
	}

	for user := range r.users.Len() {
		history := events[starts[user]:starts[user+1]]
		slices.SortStableFunc(history, func(a, b nextitem.Event) int { return cmp.Compare(a.Time, b.Time) })
		dateUntimed(history, oldest)
	}

	r.chunks, r.users = nil, nil
	log := &trainingLog{Log: nextitem.Log{Items: r.items.Len(), Types: types, Events: events, Starts: starts}, items: r.items}

	return log, r.reservation.Resize(ctx, log.bytes())
}

// sortTypes returns the types in order of name, and the new number of each old one.
func sortTypes(types []nextitem.Type) (sorted []nextitem.Type, numbers []uint8) {
	sorted = slices.Clone(types)
	slices.SortStableFunc(sorted, func(a, b nextitem.Type) int { return strings.Compare(a.Name, b.Name) })

	for _, t := range types {
		numbers = append(numbers, uint8(slices.Index(sorted, t)))
	}

	return sorted, numbers
}

// addContent gives the log's items their terms from the catalog.
func (l *trainingLog) addContent(ctx context.Context, items *catalog.Snapshot, reservation *memory.Reservation) error {
	if items.Len() == 0 {
		return nil
	}

	l.Content = make([][]nextitem.Term, l.Items)
	termsOf := newTermReader(items)

	for item := range int32(l.Items) {
		l.Content[item] = termsOf(items.Record(l.items.Name(item)))
		l.terms += int64(cap(l.Content[item]))

		if err := reserveAtLeast(ctx, reservation, l.bytes()); err != nil {
			return err
		}
	}

	return reservation.Resize(ctx, l.bytes())
}

// newTermReader returns a function that gives the terms of a catalog's item: those by which `alike` compares items.
func newTermReader(items *catalog.Snapshot) func(catalog.Record) []nextitem.Term {
	var (
		analyzer  = textindex.NewStableAnalyzer()
		describer = catalog.NewDescriber(items.Schema())
		terms     []nextitem.Term
	)

	return func(record catalog.Record) []nextitem.Term {
		if !record.Exists() {
			return nil
		}

		terms = terms[:0]
		analyzer.Features(
			func(to *textindex.Analyzer) { describer.Describe(record, to) },
			func(f textindex.Feature) { terms = append(terms, nextitem.Term(f)) },
		)

		return slices.Clone(terms)
	}
}
