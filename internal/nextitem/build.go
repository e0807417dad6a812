package nextitem

import (
	"context"
	"time"
)

// build returns a model with the signals of a fold, and no ranker. Its signalBytes stay reserved. If the budget runs
// out, it leaves out the costly signals, unless they must be whole because a ranker has learned to rely on them.
func (t *training) build(f *fold, whole bool) (*Model, error) {
	started, held, items := time.Now(), t.memory.Bytes(), t.log.Items
	if err := t.memory.Add(int64(visitBytes(len(t.log.Events), items))); err != nil {
		return nil, err
	}

	m := new(t.base)
	v, err := newVisits(t.pool, t.log, &m.profile, f)
	if err != nil {
		return nil, err
	}
	v.measureReturns(&m.profile, items)

	totals := make([]itemTotals, items)
	m.priors, m.popular = make([]priors, items), make([]key, items)
	err = t.pool.each(items, func(_, item int) {
		m.priors[item], totals[item] = v.measureItem(int32(item))
		m.popular[item] = newKey(totals[item].popularity, int32(item))
	})
	if err != nil {
		return nil, err
	}
	largest(m.popular, items)

	warm := items - countFunc(totals, func(total itemTotals) bool { return total.visits == 0 })
	more := 2*mostLinkBytes(warm) + linkingBytes(items, t.pool.workers) + postingBytes(items, len(m.content.vectors.entries))
	if err := t.memory.Add(int64(more)); err != nil {
		return nil, err
	}

	m.links, err = newLinks(t.pool, v, totals, warm, func() bool { return !whole && t.overdue() })
	if err != nil {
		return nil, err
	}
	if err := m.indexContent(t.pool.ctx, totals); err != nil {
		return nil, err
	}
	t.buildTime = max(t.buildTime, time.Since(started))

	return m, t.memory.Set(held + int64(m.signalBytes()))
}

func countFunc[T any](values []T, counts func(T) bool) int {
	n := 0
	for _, value := range values {
		if counts(value) {
			n++
		}
	}

	return n
}

// indexContent makes the postings. Among items with visits they favor the popular.
func (m *Model) indexContent(ctx context.Context, totals []itemTotals) error {
	var err error
	m.warm, err = newPostings(ctx, &m.content.vectors, m.terms(), warmPostings, func(item int32) float32 {
		return sqrt(totals[item].visits)
	})
	if err != nil {
		return err
	}

	m.measureAppeal()

	m.cold, err = newPostings(ctx, &m.content.vectors, m.terms(), coldPostings, func(item int32) float32 {
		if totals[item].visits > 0 {
			return 0
		}

		return 1
	})

	return err
}
