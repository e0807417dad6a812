package foryou

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync/atomic"

	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/nextitem"
	"github.com/covisit/covisit/internal/purchases"
	"github.com/covisit/covisit/internal/usage"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// A model is the results of one training. They never change; the rest is what requests have worked out from them.
type model struct {
	items     *ids.Table
	purchases *purchases.Model
	// trained ranks just those items.
	trained *ranking

	// scoring is a semaphore for the requests that hold a scorer.
	scoring     chan struct{}
	newItems    newItems
	lastMeaning atomic.Pointer[resolvedMeaning]
}

// scorersPerCore is how many requests for each core may score with one model at once. More would finish no sooner. A
// scenario keeps its scorer while its other sources wait for the database, so one for each core would be too few.
const scorersPerCore = 4

func newModel(items *ids.Table, next *nextitem.Model, bought *purchases.Model) *model {
	return &model{
		items:     items,
		purchases: bought,
		trained:   &ranking{numbering: numbering{trained: items, added: &ids.Table{}}, model: next},
		scoring:   make(chan struct{}, scorersPerCore*runtime.GOMAXPROCS(0)),
	}
}

// Bytes implements modelcache.Results.
func (m *model) Bytes() int {
	return m.items.Bytes() + m.trained.model.Bytes() + int(m.purchases.Bytes())
}

// A resolvedMeaning is a meaning with the overrides of the settings that give it.
type resolvedMeaning struct {
	*meaning
	overrides []byte
}

// meaningUnder returns what events mean under some overrides. Decoding those for each request would take longer than
// reading the user's history, so the last result is memoized. The model may be nil.
func (m *model) meaningUnder(overrides []byte) (*meaning, error) {
	if m != nil {
		if last := m.lastMeaning.Load(); last != nil && bytes.Equal(last.overrides, overrides) {
			return last.meaning, nil
		}
	}

	current, err := settings.Resolve(overrides)
	if err != nil {
		return nil, err
	}

	resolved := &resolvedMeaning{meaning: meaningOf(current), overrides: overrides}
	if m != nil {
		m.lastMeaning.Store(resolved)
	}

	return resolved.meaning, nil
}

// save stores the model's three parts, in the order in which load reads them.
func (m *model) save(ctx context.Context, b *store.Build) error {
	return b.ReplaceForYouParts(ctx, itemIDs{m.items}, m.trained.model, m.purchases)
}

func (s *Service) load(ctx context.Context, dataset int64) (*model, store.Built, error) {
	reservation := s.budget.NewReservation("Loading the trained model", "Train it again on this server, which then takes fewer events")
	defer reservation.Release()

	var (
		reserve = reservation.Reserver(ctx)
		items   = itemIDs{&ids.Table{}}
		next    *nextitem.Model
		bought  *purchases.Model
	)
	built, err := s.store.ReadForYouParts(ctx, dataset,
		func(r io.Reader) error { return items.read(r, reserve) },
		func(r io.Reader) (err error) {
			next, err = nextitem.Read(r, reserve)
			return err
		},
		func(r io.Reader) (err error) {
			bought, err = purchases.Read(r, reserve)
			return err
		})
	if err != nil {
		return nil, store.Built{}, err
	}

	if next.Items() != items.Len() {
		return nil, store.Built{}, fmt.Errorf("the stored model has %d items, but %d IDs", next.Items(), items.Len())
	}

	return newModel(items.Table, next, bought), built, nil
}

// itemIDs are stored in order of number, each followed by a zero byte, which no ID holds.
type itemIDs struct{ *ids.Table }

// WriteTo implements io.WriterTo.
func (t itemIDs) WriteTo(w io.Writer) (written int64, _ error) {
	for number := range int32(t.Len()) {
		n, err := io.WriteString(w, t.Name(number)+"\x00")
		written += int64(n)
		if err != nil {
			return written, err
		}
	}

	return written, nil
}

func (t itemIDs) read(r io.Reader, reserve usage.Reserve) error {
	const idsPerReservation = 4096

	meter := reserve.NewMeter()
	buffered := bufio.NewReader(r)

	for {
		id, err := buffered.ReadString(0)
		if errors.Is(err, io.EOF) {
			return meter.Set(int64(t.Bytes()))
		}
		if err != nil {
			return err
		}

		// The table takes three times its size while it grows.
		if t.Len()%idsPerReservation == 0 {
			if err := meter.Set(3 * int64(t.Bytes())); err != nil {
				return err
			}
		}

		t.Append(id[:len(id)-1])
	}
}
