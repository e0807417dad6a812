package nextitem

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLearnedRankerBeatsTheBaselines(t *testing.T) {
	_, report := learnedModel(t)

	assert.False(t, report.CutShort)
	assert.Greater(t, report.Model.MRR, report.FixedSum.MRR)
	assert.Greater(t, report.Model.MRR, report.OwnHistory.MRR)
	assert.Greater(t, report.FixedSum.MRR, report.Followers.MRR)
	assert.Greater(t, report.Followers.MRR, report.Popular.MRR)
}

func TestAnotherTrainingOfTheSameLog(t *testing.T) {
	want, wantReport := learnedModel(t)
	log := browsingLog(learnedUsers)

	var held, peak int64
	var progress []float64
	m, report, err := Train(t.Context(), log, Options{
		Workers: 1, Budget: time.Hour, MemoryBytes: littleMemory,
		Progress: func(done float64) { progress = append(progress, done) },
		Reserve: func(bytes int64) error {
			held += bytes
			peak = max(peak, held)
			return nil
		},
	})
	require.NoError(t, err)

	t.Run("gives the same model with other workers", func(t *testing.T) {
		assert.True(t, bytes.Equal(encode(t, want), encode(t, m)))
		assert.Equal(t, wantReport, report)
	})
	t.Run("reserves no more than the estimate", func(t *testing.T) {
		assert.EqualValues(t, m.Bytes(), held)
		assert.LessOrEqual(t, peak, Options{Workers: 1, MemoryBytes: littleMemory}.TrainingBytes(len(log.Events), log.Items, log.terms()))
	})
	t.Run("reports progress", func(t *testing.T) {
		assert.True(t, slices.IsSorted(progress))
		assert.Equal(t, 1.0, progress[len(progress)-1])
	})
}

func TestBytesCoverWhatIsInUse(t *testing.T) {
	inUse := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)

		return int(stats.HeapAlloc)
	}

	random := rand.New(rand.NewPCG(3, 0))
	log := Log{Items: 20_000, Types: views}
	for item := range log.Items {
		log.Content = append(log.Content, shelfTerms(item))
	}
	log.addSessions(200, func() []int32 { return noise(random, 300) })
	history := make([]Event, maxHistory)
	for i := range history {
		history[i].Item = int32(i)
	}

	before := inUse()
	m, _ := train(t, log)
	withModel := inUse()
	s := m.NewScorer()
	s.Score(history)
	withScorer := inUse()

	assert.InEpsilon(t, m.Bytes(), withModel-before, 0.15)
	assert.LessOrEqual(t, withScorer-withModel, m.ScorerBytes())
	runtime.KeepAlive(s)
	runtime.KeepAlive(log)
}

func TestNoiseScoresAtChance(t *testing.T) {
	const items = 1000

	// Each changes a session that starts an hour after the one before.
	shapes := map[string]struct {
		users  int
		change func(events []Event)
	}{
		"sessions over time": {learnedUsers, func([]Event) {}},
		"all at one time": {500, func(events []Event) {
			for i := range events {
				events[i].Time = 0
			}
		}},
		"an order that repeats its item": {500, func(events []Event) {
			for i := 1; i < len(events); i++ {
				events[i].Item, events[i].Order = events[1].Item, 7
			}
		}},
		"equal times that repeat their item": {500, func(events []Event) {
			for i := 1; i < len(events); i++ {
				events[i] = events[1]
			}
		}},
	}

	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(4, 0))
			log := Log{Items: items, Types: views}
			for user := range int64(shape.users) {
				events := clicks(user*hour, noise(random, items)...)
				shape.change(events)
				log.addUser(events)
			}

			_, report := train(t, log)

			// Chance is 0.02, and a leak would give nearly 1.
			require.GreaterOrEqual(t, report.Cases, 10)
			for _, accuracy := range []Accuracy{report.Model, report.FixedSum, report.Followers, report.OwnHistory} {
				assert.Less(t, accuracy.HitRate, 0.04+2/float64(report.Cases))
			}
		})
	}
}

func TestFolds(t *testing.T) {
	shapes := map[string]struct {
		start  func(user, length int64) int64
		byTime bool
	}{
		"users come one after another": {func(user, _ int64) int64 { return user * hour }, true},
		"users start together":         {func(_, _ int64) int64 { return 0 }, false},
		"users end together":           {func(_, length int64) int64 { return -length * minute }, false},
	}

	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(5, 0))
			log := Log{Items: 1, Types: views}
			for user := range int64(300) {
				length := 2 + random.Int64N(20)
				log.addUser(clicks(shape.start(user, length), make([]int32, length)...))
			}

			s := newSplitter(&log, new(newProfile(&log, 0)))
			require.Equal(t, shape.byTime, s.cuts != nil)

			met := map[testCase]bool{}
			for number := range s.folds {
				f := s.fold(number, false)
				require.NotEmpty(t, f.cases)

				for _, c := range f.cases {
					require.LessOrEqual(t, len(f.kept(&log, int(c.user))), int(c.start), "the signals stop before the case")
					require.False(t, met[c], "a case is in one fold")
					met[c] = true
				}

				reported, fitted := setAside(f.cases)
				for _, c := range reported {
					require.False(t, slices.ContainsFunc(fitted, func(other testCase) bool { return other.user == c.user }))
				}
			}
		})
	}
}

func TestTinyBudgetGivesAUsableModel(t *testing.T) {
	m, report, err := Train(t.Context(), browsingLog(learnedUsers), Options{Budget: time.Nanosecond})
	require.NoError(t, err)

	assert.True(t, report.CutShort)
	assert.Equal(t, OutOfTime, report.Ranker)
	for _, row := range rank(m, clicks(0, 31))[:5] {
		assert.EqualValues(t, 3, row.Item/shelfItems)
	}
}

func TestEmptyLogs(t *testing.T) {
	for name, log := range map[string]Log{"nothing": {}, "only a catalog": {Items: 2, Content: [][]Term{{{1, 1}}}}} {
		t.Run(name, func(t *testing.T) {
			m, report := train(t, log)
			m, err := Read(bytes.NewReader(encode(t, m)), nil)
			require.NoError(t, err)

			assert.Equal(t, TooLittleData, report.Ranker)
			assert.Len(t, rank(m, clicks(0, 0)), log.Items)
		})
	}
}

func TestBadLogs(t *testing.T) {
	logs := map[string]Log{
		"has item 2":        {Items: 2, Types: views, Events: clicks(0, 2), Starts: []int{0, 1}},
		"has type 0":        {Items: 2, Events: clicks(0, 1), Starts: []int{0, 1}},
		"starts must run":   {Items: 2, Types: views, Events: clicks(0, 1)},
		"end before":        {Items: 2, Types: views, Events: clicks(0, 1), Starts: []int{0, 2, 1}},
		"content for 1 ite": {Content: [][]Term{nil}},
	}

	for message, log := range logs {
		t.Run(message, func(t *testing.T) {
			_, _, err := Train(t.Context(), log, Options{})
			assert.ErrorContains(t, err, message)
		})
	}
}

func TestStoppedTrainingGivesBackItsMemory(t *testing.T) {
	log := browsingLog(30)
	shortage := errors.New("no memory")

	for name, want := range map[string]error{"shortage": shortage, "cancelled": context.Canceled} {
		t.Run(name, func(t *testing.T) {
			// The training is stopped at each of its reservations in turn, until it has no more.
			for stopAt := 1; ; stopAt++ {
				ctx, cancel := context.WithCancel(t.Context())
				var held int64
				calls := 0

				_, _, err := Train(ctx, log, Options{Reserve: func(bytes int64) error {
					if bytes > 0 {
						calls++
					}
					if bytes > 0 && calls == stopAt {
						if errors.Is(want, shortage) {
							return shortage
						}
						cancel()
					}
					held += bytes

					return nil
				}})
				cancel()

				if calls < stopAt {
					require.Greater(t, stopAt, 4)
					return
				}
				require.ErrorIs(t, err, want)
				require.Zero(t, held)
			}
		})
	}
}
