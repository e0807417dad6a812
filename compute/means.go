package compute

import (
	"cmp"
	"context"
	"iter"
	"math"
	"math/big"
	"slices"

	"github.com/covisit/covisit/internal/fraction"
	"github.com/covisit/covisit/internal/interruptible"
)

// MeanKind is a way to average a Tally.
type MeanKind int

// The kinds of mean.
const (
	// PlainMean counts each rating once.
	PlainMean MeanKind = iota
	// WeightedMean counts each rating by its weight. Without any weight it is the plain mean.
	WeightedMean
	// BayesianMean adds Prior imaginary ratings at the plain mean of all tallies together.
	BayesianMean
)

// MeanQuery asks for the best tallies.
type MeanQuery struct {
	Kind MeanKind
	// Prior, for BayesianMean, is finite and not negative.
	Prior float64
	// MinCount leaves out tallies of fewer ratings.
	MinCount int64
	Limit    int
}

// Means ranks tallies of ratings that are not negative. It is immutable and safe for concurrent use.
type Means struct {
	tallies []Tally
	floats  []floatSums // by item
	overall *big.Rat    // the plain mean of all tallies together
	bytes   int
}

// meansPerCheck is how many exact fractions are worked out between two looks at the context.
const meansPerCheck = 1024

// floatSums are the sums of a tally, rounded to floats.
type floatSums struct{ sum, weightedSum float64 }

// NewMeans takes ownership of tallies, whose indexes are their item numbers.
func NewMeans(tallies []Tally) *Means {
	m, _ := NewMeansContext(context.Background(), tallies) // Its only errors are the context's.
	return m
}

// NewMeansContext is [NewMeans], but returns the context's error if ctx ends first.
func NewMeansContext(ctx context.Context, tallies []Tally) (*Means, error) {
	const tallyBytes, floatSumsBytes = 32, 16

	m := &Means{tallies: tallies, floats: make([]floatSums, len(tallies))}
	m.bytes = tallyBytes*cap(tallies) + floatSumsBytes*len(tallies)

	sum := new(big.Rat)
	var count int64
	for i, t := range tallies {
		if i%meansPerCheck == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}

		m.floats[i].sum, _ = t.Sum.Float64()
		m.floats[i].weightedSum, _ = t.WeightedSum.Float64()
		m.bytes += fraction.Bytes(t.Sum) + fraction.Bytes(t.WeightedSum)
		sum.Add(sum, t.Sum)
		count += t.Count
	}

	m.overall = sum.Quo(sum, big.NewRat(max(count, 1), 1))
	return m, nil
}

// Tally returns one of the tallies.
func (m *Means) Tally(item int32) Tally { return m.tallies[item] }

// Bytes returns roughly the memory that m occupies.
func (m *Means) Bytes() int { return m.bytes }

// Best returns the best means, each rounded once to a float. Means compare exactly; ties go to the larger
// Weight, and then to the lower item. Empty tallies are left out.
func (m *Means) Best(q MeanQuery) []Scored {
	best, _ := m.BestContext(context.Background(), q, nil) // Its only errors are the context's and a refusal.
	return best
}

// BestContext is [Means.Best], but returns the context's error if ctx ends first. Its memory grows with the limit.
// reserve is as the option Reserve in [NeighborOptions].
func (m *Means) BestContext(ctx context.Context, q MeanQuery, reserve func(bytes int64) error) ([]Scored, error) {
	return m.newRanking(q).best(ctx, reserve)
}

// BestAmong is [Means.BestContext] for only some items, which are in ascending order. Its time does not depend on the
// others, though the prior of a Bayesian mean is still at the mean of all.
func (m *Means) BestAmong(ctx context.Context, q MeanQuery, items []int32, reserve func(bytes int64) error) ([]Scored, error) {
	r := m.newRanking(q)
	r.among = items
	r.candidates = len(items)

	return r.best(ctx, reserve)
}

func (r *meanRanking) best(ctx context.Context, reserve func(bytes int64) error) ([]Scored, error) {
	// An item among the best has an estimate in a growing buffer, an exactMean, and a place in the result.
	const estimateBytes, exactMeanBytes, scoredBytes = 2 * 16, 24, 16

	if r.Limit <= 0 {
		return nil, nil
	}
	r.Limit = min(r.Limit, max(r.candidates, 1))

	memory := soleAccount(reserve)
	room := min(2*r.Limit+meansPerCheck, r.candidates)
	if err := memory.grow(int64(room)*(estimateBytes+exactMeanBytes) + int64(r.Limit)*scoredBytes); err != nil {
		return nil, err
	}

	// Exact fractions are slow, so they are worked out only for the items that floats cannot rule out.
	selection := exactSelection{ranking: r, memory: memory, means: make([]exactMean, 0, room)}
	for item := range r.shortlist() {
		if err := selection.add(ctx, item); err != nil {
			return nil, err
		}
	}
	if err := selection.trim(ctx); err != nil {
		return nil, err
	}

	best := make([]Scored, len(selection.means))
	for i := range best {
		best[i] = selection.means[i].Scored
	}

	return best, nil
}

// An exactSelection keeps the best of a shortlist, which ties can make as long as the whole list.
type exactSelection struct {
	ranking *meanRanking
	memory  *account
	// When means is full, the worst are dropped.
	means []exactMean
	// fractionBytes is the size of the means' fractions, and reserved the most that this has been at a check.
	fractionBytes, reserved int
}

func (s *exactSelection) add(ctx context.Context, item int32) error {
	if len(s.means) == cap(s.means) {
		if err := s.trim(ctx); err != nil {
			return err
		}
	}

	mean := s.ranking.exact(item)
	s.means = append(s.means, mean)
	s.fractionBytes += fraction.Bytes(mean.fraction)

	if len(s.means)%meansPerCheck != 0 {
		return nil
	}

	// A fraction's size is known only once it exists, so the reservation follows a few of them behind.
	if s.fractionBytes > s.reserved {
		if err := s.memory.grow(int64(s.fractionBytes - s.reserved)); err != nil {
			return err
		}
		s.reserved = s.fractionBytes
	}

	return ctx.Err()
}

// trim sorts the means, and drops those past the limit.
func (s *exactSelection) trim(ctx context.Context) error {
	if err := interruptible.Sort(ctx, s.means, s.ranking.bestFirst); err != nil {
		return err
	}

	kept := min(s.ranking.Limit, len(s.means))
	for _, dropped := range s.means[kept:] {
		s.fractionBytes -= fraction.Bytes(dropped.fraction)
	}
	s.means = slices.Delete(s.means, kept, len(s.means))

	return nil
}

// exactMean is an item's mean, both rounded and as a fraction.
type exactMean struct {
	Scored
	fraction *big.Rat
}

// bestFirst compares two means in the order of [Means.Best].
func (m *Means) bestFirst(a, b exactMean) int {
	// Rounding keeps the order, so fractions need comparing only where it may hide a difference.
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}

	// Fractions are kept in lowest terms, so equal ones can be told without the multiplications of Cmp.
	if a.fraction.Num().Cmp(b.fraction.Num()) != 0 || a.fraction.Denom().Cmp(b.fraction.Denom()) != 0 {
		return b.fraction.Cmp(a.fraction)
	}

	return cmp.Or(cmp.Compare(m.tallies[b.Item].Weight, m.tallies[a.Item].Weight), cmp.Compare(a.Item, b.Item))
}

// meanRanking works out the means of one query. The Bayesian mean is (Sum + priorSum) / (Count + prior).
type meanRanking struct {
	*Means
	MeanQuery
	prior    *big.Rat
	priorSum *big.Rat // the sum of the prior's imaginary ratings
	// candidates is how many items compete. They are those in among or, if that is nil, all.
	candidates int
	among      []int32
}

func (r *meanRanking) candidate(i int) int32 {
	if r.among == nil {
		return int32(i)
	}

	return r.among[i]
}

func (m *Means) newRanking(q MeanQuery) *meanRanking {
	r := &meanRanking{Means: m, MeanQuery: q, prior: decimalFraction(q.Prior), candidates: len(m.tallies)}
	r.priorSum = new(big.Rat).Mul(r.prior, m.overall)

	return r
}

// exact returns the mean of an item whose tally is not empty.
func (r *meanRanking) exact(item int32) exactMean {
	t := r.tallies[item]

	mean := new(big.Rat)
	switch {
	case r.Kind == WeightedMean && t.Weight > 0:
		mean.Quo(t.WeightedSum, big.NewRat(t.Weight, 1))
	case r.Kind == BayesianMean:
		count := new(big.Rat).Add(r.prior, big.NewRat(t.Count, 1))
		mean.Add(t.Sum, r.priorSum)
		mean.Quo(mean, count)
	default:
		mean = t.Mean()
	}

	rounded, _ := mean.Float64()
	return exactMean{Scored: Scored{Item: item, Score: rounded}, fraction: mean}
}

// shortlist yields the items with the best estimates, and all whose estimates are within rounding error of those.
func (r *meanRanking) shortlist() iter.Seq[int32] {
	// An estimate is a few roundings from the exact mean, which is far less than this. The absolute margin is for
	// means so small that floats lose precision.
	const relativeMargin, absoluteMargin = 1e-12, 1e-300

	// An estimate is the mean in floating point, or NaN for an item that the query leaves out. As a closure it is
	// inlined into both passes over the items, where a method would be too large.
	priorSum, _ := r.priorSum.Float64()
	estimate := func(item int32) float64 {
		t := &r.tallies[item]
		switch {
		case t.Count < max(r.MinCount, 1):
			return math.NaN()
		case r.Kind == WeightedMean && t.Weight > 0:
			return r.floats[item].weightedSum / float64(t.Weight)
		case r.Kind == BayesianMean:
			return (r.floats[item].sum + priorSum) / (float64(t.Count) + r.Prior)
		default:
			return r.floats[item].sum / float64(t.Count)
		}
	}

	var selection top
	selection.reset(r.Limit, math.Inf(-1))
	for i := range r.candidates {
		item := r.candidate(i)
		if mean := estimate(item); selection.admits(item, mean) {
			selection.add(item, mean)
		}
	}
	best := selection.best()
	if len(best) == 0 {
		return slices.Values([]int32{})
	}

	threshold := best[len(best)-1].scored().Score*(1-relativeMargin) - absoluteMargin

	return func(yield func(int32) bool) {
		for i := range r.candidates {
			item := r.candidate(i)
			if estimate(item) >= threshold && !yield(item) {
				return
			}
		}
	}
}
