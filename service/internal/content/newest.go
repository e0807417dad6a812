package content

import (
	"context"
	"math"
	"time"

	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/itemlist"
)

// Newest lists the items from the newest on.
func (s *Service) Newest(ctx context.Context, q itemlist.ItemQuery) (itemlist.ScoredPage, error) {
	if err := itemlist.Check(q); err != nil {
		return itemlist.ScoredPage{}, err
	}

	return s.answer(ctx, itemlist.Request{ItemQuery: q}, sourceNewest)
}

// newestBest lists a catalog by age. An item scores 1 / (1 + the days between it and the newest), so that a boost has
// something to multiply, and no score depends on the clock. One without a time scores 0.
func newestBest(items *catalog.Snapshot) func(itemlist.SourceQuery) []itemlist.Candidate {
	const microsecondsPerDay = float64(24 * time.Hour / time.Microsecond)

	var newest int64
	for record := range items.Newest() {
		newest, _ = items.ReleasedAt(record)
		break
	}

	score := func(record catalog.Record) float64 {
		released, known := items.ReleasedAt(record)
		if !known {
			return 0
		}

		return 1 / (1 + float64(newest-released)/microsecondsPerDay)
	}

	inOrder := func(yield func(itemlist.Candidate) bool) {
		for record := range items.Newest() {
			if !yield(itemlist.Candidate{Item: record.ID(), Score: score(record)}) {
				return
			}
		}
	}

	return func(q itemlist.SourceQuery) []itemlist.Candidate {
		// Going down the order finds an item of the subset in every Len / Size steps, and scoring the subset takes Size.
		if q.Among != nil && q.Among.Size*q.Among.Size <= q.Limit*items.Len() {
			skip := func(record catalog.Record) bool { return q.Skip(record.ID()) }

			return itemlist.Candidates(bestAmong(q, items, math.Inf(-1), score, skip))
		}

		return q.First(inOrder)
	}
}
