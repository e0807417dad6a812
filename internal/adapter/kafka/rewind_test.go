package kafka

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/covisit/covisit/internal/adapter/kafka/kafkatest"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

const allBadWarning = "every Kafka message is bad"

func TestATopicOfBadMessagesIsWarnedOfOnceUntilAnEventComes(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 1)
	cluster.Produce(0, slices.Repeat([]string{"no JSON"}, 3))
	f := startReader(t, cluster, nil, Connection{})
	f.awaitLog(allBadWarning)
	f.awaitMetric(f.metrics.allBad, 1)

	cluster.Produce(0, slices.Repeat([]string{"no JSON"}, 3))
	f.awaitEvents(cluster, 0)

	cluster.Produce(0, plays(0, 1))
	f.awaitMetric(f.metrics.allBad, 0)
	assert.Equal(t, 1, f.logged(allBadWarning))
	assert.Zero(t, f.logged("no JSON"))
}

func TestRunningReadersFollowARewindOnAnotherServer(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 4)
	for partition := range int32(4) {
		cluster.Produce(partition, plays(0, 25))
	}

	first := startReader(t, cluster, nil, Connection{})
	second := startReader(t, cluster, first.server.Another(t, apitest.Options{}), Connection{})
	first.awaitEvents(cluster, 100)
	second.awaitLog("reading Kafka partitions")

	withoutReader := first.server.Another(t, apitest.Options{})
	withoutReader.Post(t, "/v1/datasets/tv/kafka/rewind", `{"topic": "`+topic+`"}`).Is(t, 200)

	// These may reach a reader before it has noticed, and must not move its partition past the older ones.
	cluster.Produce(0, plays(25, 5))

	first.awaitEvents(cluster, 205)
	for _, f := range []*testReader{first, second} {
		require.Zero(t, f.logged("level=ERROR"), "a rewind is neither an outage nor a jump")
	}
}

func TestAJumpThatWasDecidedBeforeARewindSkipsNothingAfterIt(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 1)
	cluster.Produce(0, plays(0, 5))
	f := startReader(t, cluster, nil, Connection{})
	f.awaitEvents(cluster, 5)

	// A stopped reader cannot notice the rewind, as a running one cannot until its next check.
	f.stop()
	f.server.Post(t, "/v1/datasets/tv/kafka/rewind", `{"topic": "`+topic+`"}`).Is(t, 200)

	err := f.handleFetchError(t.Context(), 0, &kgo.ErrDecompressTooLarge{NextOffset: 6})
	require.ErrorIs(t, err, service.ErrFeedRewound)

	offsets, err := f.feed.Offsets(t.Context())
	require.NoError(t, err)
	assert.Empty(t, offsets)
}
