package kafka

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/covisit/covisit/internal/adapter/kafka/kafkatest"
	"github.com/covisit/covisit/internal/testkit/pgtest"
)

func TestAbsentBrokersAndAMissingTopicAreWaitedFor(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 0)
	cluster.SetDown(true)
	f := startReader(t, cluster, nil, Connection{})
	f.awaitLog(f.brokerOutage.startMessage)
	cluster.SetDown(false)
	f.awaitLog("UNKNOWN_TOPIC_OR_PARTITION")
	require.NoError(t, cluster.CreateTopic(topic, 2, nil))
	cluster.Produce(1, plays(0, 10))
	f.awaitEvents(cluster, 10)
	f.awaitMetric(f.metrics.up, 1)
	assert.Equal(t, 2, f.logged(f.brokerOutage.startMessage), "once for each cause")

	cluster.SetDown(true)
	f.awaitMetric(f.metrics.up, 0)
	cluster.SetDown(false)
	cluster.Produce(1, plays(10, 10))
	f.awaitEvents(cluster, 20)
}

func TestMessagesWaitForTheDatabase(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 2)
	cluster.Produce(0, plays(0, 10))
	f := startReader(t, cluster, nil, Connection{})
	f.awaitEvents(cluster, 10)
	f.awaitMetric(f.metrics.read, 10)

	name := f.server.SQL(t).Config().Database
	admin, err := pgx.Connect(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	defer admin.Close(t.Context())
	exec := func(sql string, args ...any) {
		_, err := admin.Exec(t.Context(), sql, args...)
		require.NoError(t, err)
	}

	exec(`ALTER DATABASE ` + name + ` ALLOW_CONNECTIONS false`)
	exec(`SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = $1 AND application_name <> ''`, name)
	cluster.Produce(0, plays(10, 20))
	cluster.Produce(1, plays(30, 30))
	f.awaitLog(f.databaseOutage.startMessage)
	f.awaitMetric(f.metrics.lag, 50)

	exec(`ALTER DATABASE ` + name + ` ALLOW_CONNECTIONS true`)
	f.awaitEvents(cluster, 60)
	f.awaitMetric(f.metrics.lag, 0)
	assert.Equal(t, 1, f.logged(f.databaseOutage.startMessage))
}

func TestOffsetsLostWhileStoppedAreReported(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 1)
	cluster.Produce(0, plays(0, 15))
	require.NoError(t, cluster.DeleteRecords(topic, 0, 5))
	f := startReader(t, cluster, nil, Connection{})
	f.awaitEvents(cluster, 10)
	f.stop()
	assert.Empty(t, f.badMessages(), "what expired before the first start is no loss")

	cluster.Produce(0, plays(15, 10))
	require.NoError(t, cluster.DeleteRecords(topic, 0, 22))
	f = startReader(t, cluster, f.server, Connection{})
	f.awaitEvents(cluster, 13)
	f.stop()
	assert.Equal(t, 7.0, testutil.ToFloat64(f.metrics.lost))
	assert.Equal(t, 1, f.logged("from=15 to=22"))

	require.NoError(t, cluster.DeleteTopic(topic))
	require.NoError(t, cluster.CreateTopic(topic, 1, nil))
	cluster.Produce(0, plays(25, 4))
	f = startReader(t, cluster, f.server, Connection{})
	f.awaitEvents(cluster, 17)
	assert.Equal(t, 1, f.logged("from=25 to=0"))
	assert.Len(t, f.badMessages(), 2)
}

func TestOffsetsLostWhileReadingAreReported(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 1)
	cluster.Produce(0, plays(0, 10))
	f := startReader(t, cluster, nil, Connection{})
	f.awaitEvents(cluster, 10)

	stalled := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.KafkaStorageError, Count: -1})
	require.NoError(t, stalled.Wait(t.Context(), 1))
	cluster.Produce(0, plays(10, 10))
	require.NoError(t, cluster.DeleteRecords(topic, 0, 17))
	stalled.Remove()
	f.awaitEvents(cluster, 13)
	assert.Equal(t, 7.0, testutil.ToFloat64(f.metrics.lost))

	// The new topic is longer than the old, so its offsets alone give nothing away.
	require.NoError(t, cluster.DeleteTopic(topic))
	require.NoError(t, cluster.CreateTopic(topic, 1, nil))
	cluster.Produce(0, plays(20, 30))
	f.awaitEvents(cluster, 43)
	assert.Equal(t, 2.0, testutil.ToFloat64(f.metrics.jumps))
}
