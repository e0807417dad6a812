package nextitem

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestObviousOrders(t *testing.T) {
	const a, b, c, d, e = 4, 3, 2, 1, 0

	tests := []struct {
		name     string
		sessions [][]int32
		history  []int32
		want     []int32
	}{
		{"next before later", [][]int32{{a, b, c}}, []int32{a}, []int32{b, c}},
		{"later before earlier", [][]int32{{a, b, c}}, []int32{b}, []int32{c}},
		{"commoner follower first", [][]int32{{a, b}, {a, b}, {a, c}}, []int32{a}, []int32{b, c}},
		{"newest item counts most", [][]int32{{a, b}, {c, d}}, []int32{c, a}, []int32{b, d}},
		{"popular follower", [][]int32{{a, b, c}, {d, b}, {e, b}, {b}, {b}, {b}, {b}}, []int32{a}, []int32{b}},
		{"cycle", [][]int32{{a, b, c, a, b, c, a, b, c}}, []int32{a, b, c, a}, []int32{b}},
		{"no history", [][]int32{{a, b}, {b}, {b}, {a}, {c}}, nil, []int32{b, a, c, e, d}},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			for _, copies := range []int{1, 3, 10} {
				log := Log{Items: 5, Types: views}
				for range copies {
					for _, session := range test.sessions {
						log.addRepeated(1, session...)
					}
				}

				m, report := train(t, log)

				assert.Equal(t, TooLittleData, report.Ranker)
				assert.Equal(t, test.want, itemsOf(rank(m, clicks(0, test.history...)))[:len(test.want)], "%d copies", copies)
			}
		})
	}
}

func TestViewedItemIsTheAnswerWhereUsersBuyWhatTheyView(t *testing.T) {
	log := Log{Items: 6, Types: shop}
	for user := range int32(30) {
		events := clicks(int64(user)*hour, (user+1)%6, user%6, user%6)
		events[2].Type = 1
		log.addUser(events)
	}

	m, _ := train(t, log)

	assert.EqualValues(t, 3, rank(m, clicks(0, 3))[0].Item)
}

func TestUsualItemsComeFirstWhereUsersRefillTheirOrders(t *testing.T) {
	// Every order has the user's usual item, and two that they never get again.
	orders := func(usual, other int32) []Event {
		var events []Event
		for order := range int32(4) {
			for _, item := range []int32{usual, other + 2*order, other + 2*order + 1} {
				events = append(events, Event{Time: int64(order) * hour, Item: item, Order: uint32(order + 1), Type: 1})
			}
		}

		return events
	}

	log := Log{Items: 30, Types: shop}
	for user := range int32(10) {
		log.addUser(orders(user, 10+user))
	}
	m, _ := train(t, log)

	assert.EqualValues(t, 3, rank(m, orders(3, 12)[:9])[0].Item)
}

func TestNoSignOfInterest(t *testing.T) {
	log := Log{Items: 4, Types: []Type{{Name: "rating", Goal: true}}}
	for user := range int64(10) {
		events := clicks(user*hour, 0, 1, 2, 3)
		events[0].Value, events[1].Value, events[2].Value, events[3].Value = 5, 1, 5, 4
		events[2].Negative = true
		log.addUser(events)
	}
	m, _ := train(t, log)

	t.Run("in training", func(t *testing.T) {
		assert.Equal(t, []int64{10, 0, 0, 10}, []int64{m.Count(0), m.Count(1), m.Count(2), m.Count(3)})
		assert.EqualValues(t, 3, rank(m, []Event{{Item: 0, Value: 5}})[0].Item)
	})

	histories := map[string][]Event{
		"a low rating":       {{Item: 0, Value: 2}},
		"a return afterward": {{Item: 0, Value: 5}, {Item: 0, Value: 5, Negative: true}},
		"unknown items":      {{Item: -1, Value: 5}, {Item: 99, Value: 5}},
	}
	for name, history := range histories {
		t.Run(name, func(t *testing.T) {
			assert.False(t, slices.ContainsFunc(rank(m, history), func(row Scored) bool { return row.Personal }))
		})
	}
}

func TestOneTotalOrder(t *testing.T) {
	eachRanker(t, func(t *testing.T, m *Model) {
		t.Helper()

		m = m.WithNewItems([][]Term{shelfTerms(5), nil})
		random := rand.New(rand.NewPCG(2, 0))
		reused := m.NewScorer()

		for _, length := range []int{0, 1, 3, 20, 300, 12_000, 2} {
			history := make([]Event, length)
			for i := range history {
				history[i] = Event{
					Time: random.Int64() - random.Int64(), Item: random.Int32N(int32(m.Items())+2) - 1,
					Type: uint8(random.IntN(256)), Value: float32(random.NormFloat64()), Negative: random.IntN(9) == 0,
				}
			}

			all := rank(m, history)
			require.Len(t, slices.Compact(slices.Sorted(slices.Values(itemsOf(all)))), m.Items())
			require.LessOrEqual(t, all[0].Score, 1.0)
			require.Positive(t, all[len(all)-1].Score)
			for i, row := range all[1:] {
				require.True(t, row.Score < all[i].Score || row.Score == all[i].Score && row.Item > all[i].Item)
			}

			reused.Score(history)
			for _, limit := range []int{0, 3, 40, 1000, 7} {
				every := 1 + random.Int32N(5)
				skip := func(item int32) bool { return item%every != 0 }
				want := slices.DeleteFunc(slices.Clone(all), func(row Scored) bool { return skip(row.Item) })

				require.True(t, slices.Equal(want[:min(limit, len(want))], reused.Best(limit, skip)))
				reused.Explain(all[0].Item, 2)
			}
		}
	})
}

func TestBestPersonalIsBestWithoutThePopular(t *testing.T) {
	eachRanker(t, func(t *testing.T, m *Model) {
		t.Helper()

		s := m.NewScorer()
		s.Score(clicks(0, 3, 4))
		want := slices.DeleteFunc(slices.Clone(s.Best(m.Items(), nil)), func(row Scored) bool { return !row.Personal })

		require.Greater(t, len(want), 3)
		assert.Equal(t, want, s.BestPersonal(m.Items(), nil))
		assert.Equal(t, want[1:3], s.BestPersonal(2, func(item int32) bool { return item == want[0].Item }))
	})
}

func TestMadeUpTimesRankLikeUsualOnes(t *testing.T) {
	m, _ := learnedModel(t)
	want := rank(m, clicks(0, 11, 12, 13))

	for name, gap := range map[string]int64{"equal": 0, "a microsecond apart": 1, "longer than any in training": hour} {
		t.Run(name, func(t *testing.T) {
			history := []Event{{Item: 11}, {Item: 12, Time: gap}, {Item: 13, Time: 2 * gap}}
			assert.Equal(t, want, rank(m, history))
		})
	}
}

func TestScoringDoesNotAllocate(t *testing.T) {
	m, _ := learnedModel(t)
	s, history := m.NewScorer(), clicks(0, 11, 12, 13, 55)

	assert.Zero(t, testing.AllocsPerRun(5, func() {
		s.Score(history)
		s.Best(m.Items(), nil)
	}))
}

func TestReasonsAreTrue(t *testing.T) {
	eachRanker(t, func(t *testing.T, m *Model) {
		t.Helper()

		scoreOf := func(history []Event, item int32) float64 {
			rows := rank(m, history)
			return rows[slices.Index(itemsOf(rows), item)].Score
		}

		// The history's items are from three shelves.
		history := clicks(0, 11, 52, 93)
		s := m.NewScorer()
		s.Score(history)

		for _, row := range slices.Clone(s.Best(15, nil)) {
			reasons := s.Explain(row.Item, 3)
			require.NotEmpty(t, reasons)
			assert.Equal(t, row.Item/shelfItems, reasons[0].Item/shelfItems)

			var total float64
			for _, reason := range reasons {
				total += reason.Share
			}
			assert.LessOrEqual(t, total, 1.0)

			without := func(item int32) float64 {
				return scoreOf(slices.DeleteFunc(slices.Clone(history), func(e Event) bool { return e.Item == item }), row.Item)
			}
			assert.Less(t, without(reasons[0].Item), row.Score)
			for _, event := range history {
				assert.LessOrEqual(t, without(reasons[0].Item), without(event.Item), "no other item's absence costs more")
			}
		}

		s.Score(nil)
		assert.Empty(t, s.Explain(11, 3))
	})
}

func TestColdItems(t *testing.T) {
	eachRanker(t, func(t *testing.T, m *Model) {
		t.Helper()

		history := clicks(0, 31, 32)

		t.Run("in the catalog", func(t *testing.T) {
			assert.Zero(t, m.Count(30))
			assert.Contains(t, itemsOf(rank(m, history))[:shelfItems], int32(30))
		})

		t.Run("added later", func(t *testing.T) {
			const first = browsedItems
			extended := m.WithNewItems([][]Term{shelfTerms(31)}).WithNewItems([][]Term{{{777, 1}}, {{777, 1}}})

			assert.Equal(t, first, m.Items())
			assert.Contains(t, itemsOf(rank(extended, history))[:shelfItems+1], int32(first))
			assert.EqualValues(t, 3, rank(extended, clicks(0, first))[1].Item/shelfItems)

			s := extended.NewScorer()
			s.Score(clicks(0, first+1))
			reasons := s.Explain(first+2, 5)
			require.Len(t, reasons, 1, "they share a term that training did not meet")
			assert.EqualValues(t, first+1, reasons[0].Item)
		})

		t.Run("do not flood a list", func(t *testing.T) {
			flooded := m.WithNewItems(slices.Repeat([][]Term{shelfTerms(31)}, 1000))
			cold := countFunc(rank(flooded, history)[:shelfItems-1], func(row Scored) bool { return m.Count(row.Item) == 0 })

			assert.LessOrEqual(t, cold, 2)
		})
	})
}
