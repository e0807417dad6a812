package nextitem

import (
	"math"
	"slices"
)

const (
	// maxTrainedEvents is how many of one user's events training reads.
	maxTrainedEvents = 4000
	// maxBasket is the most items that count as together. A longer history is cut into several baskets.
	maxBasket = 200
	// eras is how many parts with equal numbers of events the log's time is cut into.
	eras = 256
)

// visit is a positive event, as the signals count it.
type visit struct {
	item, user    int32
	step, session uint16 // numbered within the user
	era           uint8  // 0 for the newest events
	group         uint8
	goal, strong  bool
}

// visits are the events that one set of signals is built from, indexed by item.
type visits struct {
	all    []visit // grouped by user, oldest first
	byItem index   // places in all

	// season weighs the eras, with a half-life of a fifth of the log. In a small log, age counts for less.
	season *[eras]float32

	// A basket is the distinct items of a stretch of one user's history.
	members      []member
	basketStarts []int32
	basketEras   []uint8
	basketsOf    index // by item: twice the basket's number, plus 1 if the item had a strong event there
}

// member is twice an item's number, plus 1 if it had a strong event in the basket.
type member = int32

// index lists numbers for each item.
type index struct {
	starts, values []int32
}

func (x index) of(item int32) []int32 { return x.values[x.starts[item]:x.starts[item+1]] }

// newIndex groups the pairs that each gives, keeping their order. It calls each twice.
func newIndex(items int, each func(add func(item, value int32))) index {
	starts := make([]int32, items+2)
	each(func(item, _ int32) { starts[item+2]++ })
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}

	values := make([]int32, starts[items+1])
	each(func(item, value int32) {
		values[starts[item+1]] = value
		starts[item+1]++
	})

	return index{starts: starts[:items+1], values: values}
}

// newVisits takes the positive events that a fold leaves for its signals.
func newVisits(p pool, log *Log, profile *profile, f *fold) (*visits, error) {
	v := &visits{}
	if err := v.collect(p, log, profile, f); err != nil {
		return nil, err
	}

	v.season = decay(max(0.2, 2000/float64(len(v.all)+1)))

	v.byItem = newIndex(log.Items, func(add func(item, value int32)) {
		for place := range v.all {
			add(v.all[place].item, int32(place))
		}
	})
	if err := p.ctx.Err(); err != nil {
		return nil, err
	}

	v.fillBaskets(log.Items)
	v.basketsOf = newIndex(log.Items, func(add func(item, value int32)) {
		for basket := range int32(len(v.basketEras)) {
			for _, m := range v.basket(basket) {
				add(m>>1, basket<<1|m&1)
			}
		}
	})

	return v, p.ctx.Err()
}

func (v *visits) basket(number int32) []member {
	return v.members[v.basketStarts[number]:v.basketStarts[number+1]]
}

func (v *visits) collect(p pool, log *Log, profile *profile, f *fold) error {
	times := newSample[int64]()
	for user := range log.users() {
		for _, event := range f.kept(log, user) {
			times.add(event.Time)
		}
	}

	var bounds [eras - 1]int64
	for i := range bounds {
		bounds[i] = times.quantile(float64(i+1) / eras)
	}

	v.all = make([]visit, 0, times.seen)
	for user := range log.users() {
		if user%1024 == 0 && p.ctx.Err() != nil {
			return p.ctx.Err()
		}

		var previous *Event
		var step, session uint16

		events := f.kept(log, user)
		for i := range events {
			event := &events[i]
			if !profile.positive(event) || f.hides(event.Item) {
				continue
			}

			if previous != nil && !profile.sameStep(previous, event) {
				step++
			}
			if previous != nil && !profile.sameSession(previous, event, gapBetween(previous, event)) {
				session++
			}
			previous = event

			// Events with equal times share the newest of their eras.
			older, _ := slices.BinarySearch(bounds[:], min(event.Time, math.MaxInt64-1)+1)
			t := profile.Types[event.Type]
			v.all = append(v.all, visit{
				item: event.Item, user: int32(user), step: step, session: session,
				era: uint8(len(bounds) - older), group: t.Group, goal: t.Goal, strong: t.Strong,
			})
		}
	}

	return nil
}

func (v *visits) fillBaskets(items int) {
	places := make([]int32, items) // 1 more than where the item last stood in members
	v.members = make([]member, 0, len(v.all))

	start := int32(0)
	for i, visit := range v.all {
		isMember := places[visit.item] > start
		isFull := !isMember && len(v.members)-int(start) == maxBasket
		if i == 0 || visit.user != v.all[i-1].user || isFull {
			start = int32(len(v.members))
			v.basketStarts = append(v.basketStarts, start)
			v.basketEras = append(v.basketEras, 0)
			isMember = false
		}

		if !isMember {
			v.members = append(v.members, visit.item<<1)
			places[visit.item] = int32(len(v.members))
		}
		if visit.strong {
			v.members[places[visit.item]-1] |= 1
		}
		v.basketEras[len(v.basketEras)-1] = visit.era
	}
	v.basketStarts = append(v.basketStarts, int32(len(v.members)))
}

// eachUser calls do with the places of each user's visits to an item, and with what each of them weighs. A user's k
// visits weigh √k in all, so that nobody can make an item or a pair popular alone.
func (v *visits) eachUser(item int32, do func(places []int32, weight float32)) {
	places := v.byItem.of(item)
	for len(places) > 0 {
		k := 1
		for k < len(places) && v.all[places[k]].user == v.all[places[0]].user {
			k++
		}

		do(places[:k], 1/sqrt(float32(k)))
		places = places[k:]
	}
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

func pow(x float32, exponent float64) float32 { return float32(math.Pow(float64(x), exponent)) }

// decay returns weights by era that halve with each such share of the events.
func decay(halfLife float64) *[eras]float32 {
	var weights [eras]float32
	for era := range weights {
		weights[era] = float32(math.Exp2(-float64(era) / (halfLife * eras)))
	}

	return &weights
}
