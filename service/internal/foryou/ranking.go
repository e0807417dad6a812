package foryou

import (
	"context"
	"fmt"
	"sync"

	"github.com/covisit/covisit/internal/ids"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/nextitem"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

const (
	// unreservedScorer is the size up to which a scorer needs no reservation, so that an ordinary request never waits for
	// memory. The model's semaphore bounds the sum.
	unreservedScorer = 1 << 20
	// rowBytes is what an item takes as the scorer's row, as a candidate and as a row of the list.
	rowBytes = 2*24 + 24 + 64
	// maxAmong is the size of the largest subset whose items are looked up, rather than asked about one by one.
	maxAmong = 20_000

	// unknownItem is the number of an item that a numbering lacks.
	unknownItem = -1
)

// A ranking is a next-item model with the IDs of its items.
type ranking struct {
	numbering
	model *nextitem.Model
	// scorers has the idle ones.
	scorers sync.Pool
}

// A numbering has the items of a training, and others that are numbered after them.
type numbering struct {
	trained, added *ids.Table
}

func (n numbering) number(id string) int32 {
	if number, known := n.trained.Number(id); known {
		return number
	}
	if number, known := n.added.Number(id); known {
		return int32(n.trained.Len()) + number
	}

	return unknownItem
}

// numberOrAdd is number, but adds an item that is unknown.
func (n numbering) numberOrAdd(id string) int32 {
	if number, known := n.trained.Number(id); known {
		return number
	}

	return int32(n.trained.Len()) + n.added.Add([]byte(id))
}

func (n numbering) name(number int32) string {
	if firstAdded := int32(n.trained.Len()); number >= firstAdded {
		return n.added.Name(number - firstAdded)
	}

	return n.trained.Name(number)
}

// A scoredHistory is all items in their order for one history. It is for one goroutine, and must be released.
type scoredHistory struct {
	ranking     *ranking
	scorer      *nextitem.Scorer
	semaphore   chan struct{}
	reservation *memory.Reservation

	// barred has the user's own items that must not be listed.
	barred map[int32]struct{}
	// listed has the rows that best has returned, in that order.
	listed []nextitem.Scored
}

// score ranks the items for a history, once it is the caller's turn.
func (m *model) score(
	ctx context.Context, budget *memory.Budget, r *ranking, h *history, includeSeen bool,
) (*scoredHistory, error) {
	select {
	case m.scoring <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}

	s := &scoredHistory{ranking: r, semaphore: m.scoring, reservation: budget.NewReservation("Scoring the items", "Lower offset")}

	// This is deferred so that a panic does not keep the turn for ever.
	scored := false
	defer func() {
		if !scored {
			s.scorer = nil
			s.release()
		}
	}()

	if err := s.reserve(ctx, 0); err != nil {
		return nil, err
	}

	s.scorer, _ = r.scorers.Get().(*nextitem.Scorer)
	if s.scorer == nil {
		s.scorer = r.model.NewScorer()
	}

	events := h.numbered(r.number, r.model.Type)
	s.scorer.Score(events)
	s.barred = h.barredAmong(events, includeSeen)
	scored = true

	return s, nil
}

// reserve makes room for the scorer and so many rows, if those are more than an ordinary request has.
func (s *scoredHistory) reserve(ctx context.Context, rows int) error {
	scorerBytes := s.ranking.model.ScorerBytes()
	if scorerBytes <= unreservedScorer && rows <= paging.MaxLimit {
		return nil
	}

	bytes := int64(scorerBytes) + rowBytes*int64(len(s.listed)+rows)
	if err := s.reservation.Resize(ctx, max(bytes, s.reservation.Bytes())); err != nil {
		return fmt.Errorf("make room to score %d items: %w", s.ranking.model.Items(), err)
	}

	return nil
}

func (s *scoredHistory) release() {
	if s.scorer != nil {
		s.ranking.scorers.Put(s.scorer)
	}

	s.reservation.Release()
	<-s.semaphore
}

// best returns the first rows that a query lets through, with or without the items that are only popular.
func (s *scoredHistory) best(ctx context.Context, q itemlist.SourceQuery, withPopular bool) ([]nextitem.Scored, error) {
	limit := min(q.Limit, s.ranking.model.Items())

	// Where few items can pass, the list ends with the last of them, and the others need no look-up in the catalog.
	var among map[int32]struct{}
	if q.Among != nil && q.Among.Size <= maxAmong {
		among = s.numbersOf(q.Among)
		limit = min(limit, len(among))
	}

	if err := s.reserve(ctx, limit); err != nil {
		return nil, err
	}

	first := s.scorer.BestPersonal
	if withPopular {
		first = s.scorer.Best
	}

	rows := first(limit, func(item int32) bool {
		if _, isAmong := among[item]; among != nil && !isAmong {
			return true
		}

		_, isBarred := s.barred[item]

		return isBarred || q.Skip(s.ranking.name(item))
	})

	start := len(s.listed)
	s.listed = append(s.listed, rows...)

	return s.listed[start:], nil
}

func (s *scoredHistory) numbersOf(subset *itemlist.Subset) map[int32]struct{} {
	numbers := make(map[int32]struct{}, subset.Size)
	for id := range subset.All {
		if number := s.ranking.number(id); number != unknownItem {
			numbers[number] = struct{}{}
		}
	}

	return numbers
}

func (s *scoredHistory) candidate(row nextitem.Scored) itemlist.Candidate {
	return itemlist.Candidate{Item: s.ranking.name(row.Item), Score: row.Score}
}

// explain is an itemlist.Explainer. A term is the item's share of the row's score.
func (s *scoredHistory) explain(items []string) ([][]itemlist.Candidate, error) {
	scores := make(map[int32]float64, len(s.listed))
	for _, row := range s.listed {
		scores[row.Item] = row.Score
	}

	return sliceutil.Map(items, func(item string) []itemlist.Candidate {
		number := s.ranking.number(item)

		return sliceutil.Map(s.scorer.Explain(number, itemlist.MaxReasons), func(r nextitem.Reason) itemlist.Candidate {
			return itemlist.Candidate{Item: s.ranking.name(r.Item), Score: r.Share * scores[number]}
		})
	}), nil
}
