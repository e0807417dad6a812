package nextitem

import (
	"cmp"
	"math"
	"slices"

	"github.com/covisit/covisit/internal/splitmix"
)

const (
	// A fold holds out a share of the goal events between these: the least that gives wantedCases in all folds. The
	// sooner a case comes after its signals, the more it is like a question to a model that is trained regularly.
	leastHeldShare, mostHeldShare = 0.02, 0.1
	wantedCases                   = mostFittedRows / leastWrong
	// heldSteps is the least number of a user's goal steps that are held out, where folds go by user.
	heldSteps = 3
	// hiddenShare is the share of the items that a fold hides, so that the ranker meets cold items that are wanted.
	hiddenShare = 0.1

	// There are so many folds that their signals are built from about foldedEvents in all.
	foldedEvents       = 5_000_000
	minFolds, maxFolds = 3, 8

	// userCases is the most cases that a user gives in a fold.
	userCases = 40
	// reportedShare is the most of the first fold's cases that are kept from the ranker, to report on.
	reportedShare = 0.3
	reportedCases = 5000
)

// fold holds out some users' later events. Signals are built from the rest, and predict the held-out goal events. The
// zero value holds out nothing.
type fold struct {
	number   int
	keep     []uint16 // by user: how many events of the history the signals get
	cases    []testCase
	hideSome bool
}

// testCase is a step with a goal event, history[start:end], to be predicted from all of the user's events before it.
type testCase struct {
	user       int32
	start, end uint16
}

func (c testCase) split(log *Log) (history, step []Event) {
	events := log.history(int(c.user))

	return events[:c.start], events[c.start:c.end]
}

// kept returns the events of a user that the fold's signals are built from, but for those of hidden items.
func (f *fold) kept(log *Log, user int) []Event {
	if f.keep == nil {
		return log.history(user)
	}

	return log.history(user)[:f.keep[user]]
}

func (f *fold) hides(item int32) bool {
	return f.hideSome && uniform(uint64(item)<<8|uint64(f.number)) < hiddenShare
}

// uniform returns a number from 0 up to 1 that depends only on the seed.
func uniform(seed uint64) float64 { return float64(splitmix.Hash(seed)>>11) / (1 << 53) }

// splitter makes the folds of a log.
//
// Where the times tell old events from new ones, the first fold holds out the newest stretch of the log, the second the
// stretch before that, and so on, and each one's signals see only what is older. Where they do not, each fold holds out
// the last steps of a different part of the users.
type splitter struct {
	log     *Log
	profile *profile
	folds   int
	cuts    []int64 // fold i holds out the times from cuts[i] up to cuts[i-1]; nil if folds go by user
}

func newSplitter(log *Log, p *profile) *splitter {
	// A small log needs more folds to give enough cases, and can afford them.
	affordable := min(foldedEvents/(len(log.Events)+1), maxFolds)
	s := &splitter{log: log, profile: p, folds: max(affordable, minFolds)}

	// A user counts for a limited number of events, so that a few robots do not decide what is newest.
	times := newSample[int64]()
	for user := range log.users() {
		events := log.history(user)
		for i := len(events) - 1; i >= 0; i -= len(events)/(10*userCases) + 1 {
			if p.goal(&events[i]) {
				times.add(events[i].Time)
			}
		}
	}

	lateFrom := times.quantile(1 - mostHeldShare)
	if p.Timeless || lateFrom == times.quantile(0.5) || s.usersRunTogether(lateFrom) {
		return s
	}

	share := min(max(wantedCases/float64(max(affordable, 1)*times.seen), leastHeldShare), mostHeldShare)
	for number := range s.folds {
		s.cuts = append(s.cuts, times.quantile(1-share*float64(number+1)))
	}

	return s
}

// usersRunTogether reports whether the times say more about an event's place in its history than about when it
// happened: whether most users end together, or a user's end follows from the number of their events.
func (s *splitter) usersRunTogether(lateFrom int64) bool {
	var ends, lengths, goals []int64
	late := 0

	for user := 0; user < s.log.users(); user += s.log.users()/4096 + 1 {
		events := s.log.history(user)

		var count, end int64
		for i := range events {
			if s.profile.goal(&events[i]) {
				count, end = count+1, events[i].Time
			}
		}
		if count == 0 {
			continue
		}

		ends, lengths, goals = append(ends, end), append(lengths, int64(len(events))), append(goals, count)
		if end >= lateFrom {
			late++
		}
	}

	endTogether := late*2 > len(ends)

	return endTogether || rankCorrelation(ends, lengths) > 0.7 || rankCorrelation(ends, goals) > 0.7
}

// rankCorrelation is Spearman's correlation, or 0 if either side has only one value.
func rankCorrelation(x, y []int64) float64 {
	xRanks, yRanks := centeredRanks(x), centeredRanks(y)

	var xy, xx, yy float64
	for i := range xRanks {
		xy += xRanks[i] * yRanks[i]
		xx += xRanks[i] * xRanks[i]
		yy += yRanks[i] * yRanks[i]
	}

	return xy / max(math.Sqrt(xx*yy), 1e-9)
}

// centeredRanks returns, for each value, the number of smaller values less the number of larger ones.
func centeredRanks(values []int64) []float64 {
	sorted := slices.Sorted(slices.Values(values))

	ranks := make([]float64, len(values))
	for i, value := range values {
		smaller, _ := slices.BinarySearch(sorted, value)
		notLarger, _ := slices.BinarySearch(sorted, min(value, math.MaxInt64-1)+1)
		ranks[i] = float64(smaller - (len(values) - notLarger))
	}

	return ranks
}

// fold returns one of the folds. All but the first hide some items, if the items have content.
func (s *splitter) fold(number int, hasContent bool) *fold {
	f := &fold{number: number, keep: make([]uint16, s.log.users()), hideSome: hasContent && number > 0}

	var steps []testCase
	for user := range s.log.users() {
		steps = s.goalSteps(steps[:0], user)

		keep, held := s.holdOut(number, user, steps)
		f.keep[user] = uint16(keep)
		f.cases = appendSpread(f.cases, held, userCases)
	}

	return f
}

// holdOut returns how many of a user's events a fold keeps, and which of the user's goal steps it holds out.
func (s *splitter) holdOut(number, user int, steps []testCase) (keep int, held []testCase) {
	events := s.log.history(user)

	if s.cuts == nil {
		if len(steps) == 0 || splitmix.Hash(uint64(user))%uint64(s.folds) != uint64(number) {
			return len(events), nil
		}
		held = steps[max(len(steps)-max(heldSteps, len(steps)/5), 0):]

		return int(held[0].start), held
	}

	for keep < len(events) && events[keep].Time < s.cuts[number] {
		keep++
	}
	held = slices.DeleteFunc(steps, func(c testCase) bool {
		return int(c.start) < keep || number > 0 && events[c.start].Time >= s.cuts[number-1]
	})

	return keep, held
}

// goalSteps appends the steps of a user that have a goal event and something before them to predict it from.
func (s *splitter) goalSteps(steps []testCase, user int) []testCase {
	events := s.log.history(user)
	anyPositive := false

	for start, end := 0, 0; start < len(events); start = end {
		hasGoal, hasPositive := false, false
		for end < len(events) && (end == start || s.profile.sameStep(&events[end-1], &events[end])) {
			hasGoal = hasGoal || s.profile.goal(&events[end])
			hasPositive = hasPositive || s.profile.positive(&events[end])
			end++
		}

		if hasGoal && anyPositive && !continuesOrder(events[:start], events[start].Order) {
			steps = append(steps, testCase{user: int32(user), start: uint16(start), end: uint16(end)})
		}
		anyPositive = anyPositive || hasPositive
	}

	return steps
}

// continuesOrder reports whether an order has lines among the last events of a history, with other events after them.
func continuesOrder(history []Event, order uint32) bool {
	return order != 0 && slices.ContainsFunc(newest(history, maxBasket), func(e Event) bool { return e.Order == order })
}

// appendSpread appends up to most of the cases, evenly spaced.
func appendSpread(to, cases []testCase, most int) []testCase {
	n := min(len(cases), most)
	for i := range n {
		to = append(to, cases[(i+1)*len(cases)/n-1])
	}

	return to
}

// setAside parts cases by user: some to report on, and the others to fit the ranker on.
func setAside(cases []testCase) (reported, fitted []testCase) {
	seed := func(c testCase) uint64 { return splitmix.Hash(^uint64(c.user)) }
	slices.SortStableFunc(cases, func(a, b testCase) int { return cmp.Compare(seed(a), seed(b)) })

	n := min(int(math.Ceil(reportedShare*float64(len(cases)))), reportedCases)
	for n > 0 && n < len(cases) && cases[n].user == cases[n-1].user {
		n++
	}

	return cases[:n], cases[n:]
}
