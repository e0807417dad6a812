package kafka

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/covisit/covisit/internal/adapter/kafka/kafkatest"
)

func TestAllPartitionsAreReadInEveryCompression(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 5)
	for i, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		cluster.Kcat(plays(0, 100), "-z", codec, "-p", strconv.Itoa(i))
	}

	var codecs []uint8
	for witness := cluster.Client(kgo.ConsumeTopics(topic)); len(codecs) < 500; {
		fetches := witness.PollFetches(t.Context())
		require.NoError(t, fetches.Err())
		fetches.EachRecord(func(r *kgo.Record) { codecs = append(codecs, r.Attrs.CompressionType()) })
	}

	slices.Sort(codecs)
	require.Equal(t, []uint8{0, 1, 2, 3, 4}, slices.Compact(codecs), "kcat may fall back to no compression")

	cluster.Produce(0, plays(0, 2*batchMessages))
	f := startReader(t, cluster, nil, Connection{})
	f.awaitEvents(cluster, 500+2*batchMessages)
	f.awaitMetric(f.metrics.read, 500+2*batchMessages)

	added, err := kadm.NewClient(cluster.Client()).CreatePartitions(t.Context(), 1, topic)
	require.NoError(t, err)
	require.NoError(t, added.Error())
	cluster.Produce(5, plays(0, 10))
	f.awaitEvents(cluster, 510+2*batchMessages)
}

func TestBadMessagesAreKeptAndNeverBlock(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 1)
	bad := []string{"not json", `{"user":"ann"}`, "\x00\xff\xfe", `{"user":"ann","item":"v1","time":"soon"}`, strings.Repeat("[", 500_000)}
	cluster.Produce(0, slices.Concat(plays(0, 2), bad, []string{`{"user":"ann","item":"timeless"}`}))
	f := startReader(t, cluster, nil, Connection{})
	f.awaitEvents(cluster, 3)
	assert.Len(t, f.badMessages(), len(bad))
}

func TestABatchPastTheLimitIsReportedAndPassed(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 1)
	cluster.Produce(0, plays(0, 2))
	cluster.Produce(0, []string{strings.Repeat(" ", maxBatchBytes+1)},
		kgo.ProducerBatchMaxBytes(maxBatchBytes+1<<20), kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	cluster.Produce(0, plays(2, 3))
	f := startReader(t, cluster, nil, Connection{})
	f.awaitEvents(cluster, 5)
	assert.Equal(t, 1.0, testutil.ToFloat64(f.metrics.lost))
	assert.Len(t, f.badMessages(), 1)
}

func TestTransactionsAndCompactionLeaveHarmlessHoles(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 0)
	require.NoError(t, cluster.CreateTopic(topic, 2, map[string]string{"cleanup.policy": "compact,delete"}))
	plain := cluster.Client()
	for i, record := range kafkatest.Records(1, plays(0, 4)) {
		record.Key = []byte{"abbc"[i]}
		require.NoError(t, plain.ProduceSync(t.Context(), record).FirstErr())
	}

	cluster.Compact()
	producer := cluster.Client(kgo.TransactionalID("logs"))
	for _, outcome := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit, kgo.TryAbort} {
		require.NoError(t, producer.BeginTransaction())
		records := kafkatest.Records(0, plays(0, 10))
		for _, record := range records {
			record.Key = record.Value
		}
		require.NoError(t, producer.ProduceSync(t.Context(), records...).FirstErr())
		require.NoError(t, producer.EndTransaction(t.Context(), outcome))
	}

	f := startReader(t, cluster, nil, Connection{})
	f.awaitEvents(cluster, 13)
	f.stop()

	// Retention takes all that was read, the last marker included.
	require.NoError(t, cluster.DeleteRecords(topic, 0, cluster.PartitionInfo(topic, 0).HighWatermark))
	require.NoError(t, plain.ProduceSync(t.Context(), kgo.KeyStringRecord("a", plays(0, 1)[0])).FirstErr())
	f = startReader(t, cluster, f.server, Connection{})
	f.awaitEvents(cluster, 14)
	assert.Zero(t, testutil.ToFloat64(f.metrics.jumps))
	assert.Empty(t, f.badMessages())
}

func TestPositionsComeFromTheDatabaseAlone(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 1)
	cluster.Produce(0, plays(0, 10))
	first := startReader(t, cluster, nil, Connection{})
	first.awaitEvents(cluster, 10)
	first.awaitMetric(first.metrics.read, 10)
	first.stop()
	left := cluster.GroupInfo(group)
	assert.Empty(t, left.Members)
	require.EqualValues(t, 10, left.Commits[topic][0].Offset)

	// Another database, in a group whose commits say that all has been read.
	startReader(t, cluster, nil, Connection{}).awaitEvents(cluster, 10)
}

func TestOnlyAJumpThatMovesTheOffsetIsCounted(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 1)
	cluster.Produce(0, plays(0, 5))
	f := startReader(t, cluster, nil, Connection{})
	f.awaitEvents(cluster, 5)
	f.stop()
	for range 2 {
		require.NoError(t, f.jump(t.Context(), 0, 5, 8, "a test"))
	}

	f.awaitMetric(f.metrics.jumps, 1)
	f.awaitMetric(f.metrics.lost, 3)
	assert.Equal(t, 1, f.logged("cannot go on"))
}
