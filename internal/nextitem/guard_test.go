package nextitem

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestClearlyWorse(t *testing.T) {
	const items, users = 100, 800

	// In these logs an item is followed by the one that is a stride on. Two events a user keep the trainings quick.
	random := rand.New(rand.NewPCG(6, 0))
	stride := func(by int32) func() []int32 {
		return func() []int32 {
			first := random.Int32N(items)
			return []int32{first, (first + by) % items}
		}
	}
	oldLog := func() Log {
		random = rand.New(rand.NewPCG(6, 0))
		log := Log{Items: items, Types: views}
		log.addSessions(users, stride(1))

		return log
	}

	serving, _ := train(t, oldLog())
	numbers := make([]int32, items)
	for i := range numbers {
		numbers[i] = int32(i)
	}

	tests := []struct {
		name  string
		add   func(log *Log)
		worse bool
	}{
		{"no change", func(*Log) {}, false},
		{"growth", func(log *Log) { log.addSessions(users, stride(1)) }, false},
		{"drift", func(log *Log) { log.addSessions(3*users, stride(7)) }, false},
		{"harmless noise", func(log *Log) { log.addSessions(users/4, func() []int32 { return noise(random, items) }) }, false},
		{"robots that push an item", func(log *Log) {
			log.addSessions(3*users, func() []int32 { return []int32{random.Int32N(items), 0} })
		}, true},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			log := oldLog()
			test.add(&log)

			_, report, err := Train(t.Context(), log, Options{Budget: time.Hour, Serving: serving, ServingItems: numbers})
			require.NoError(t, err)

			assert.Equal(t, test.worse, report.ClearlyWorse)
			assert.Equal(t, test.name == "no change", report.Serving == nil, "it is compared on cases that it has not seen")
			if test.name == "drift" {
				assert.Greater(t, report.Serving.Model.MRR, 2*report.Serving.Serving.MRR)
			}
		})
	}
}

func TestATrainingThatRanOutOfTimeIsWorseThanALearnedModel(t *testing.T) {
	serving, _ := learnedModel(t)
	log := browsingLog(learnedUsers)

	numbers := make([]int32, log.Items)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	options := Options{Budget: time.Nanosecond, Serving: serving, ServingItems: numbers}

	hurried, report, err := Train(t.Context(), log, options)
	require.NoError(t, err)
	assert.True(t, report.ClearlyWorse)

	options.Serving = hurried
	_, report, err = Train(t.Context(), log, options)
	require.NoError(t, err)
	assert.False(t, report.ClearlyWorse, "it is no worse than another like it")
}
