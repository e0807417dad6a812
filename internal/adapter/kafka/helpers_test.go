package kafka

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/adapter/kafka/kafkatest"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service"
)

const (
	topic        = kafkatest.Topic
	group        = "covisit-tv"
	waitTimeout  = time.Minute
	pollInterval = 50 * time.Millisecond
)

var plays = kafkatest.Plays

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// testReader is a running Reader for the dataset tv.
type testReader struct {
	*Reader
	t      *testing.T
	server *apitest.Server
	stop   func()

	logMu sync.Mutex
	lines strings.Builder
}

// startReader starts a reader, and a server for it if it is given none.
func startReader(t *testing.T, cluster *kafkatest.Cluster, server *apitest.Server, c Connection) *testReader {
	t.Helper()
	if server == nil {
		server = apitest.Start(t, apitest.Options{})
	}

	f := &testReader{t: t, server: server}
	feed, err := server.Service.Feed(service.FeedOptions{Dataset: "tv", Topic: topic})
	require.NoError(t, err)
	c.Brokers = cluster.ListenAddrs()
	log := slog.New(slog.NewTextHandler(io.MultiWriter(f, t.Output()), nil))
	f.Reader, err = New(feed, Options{Connection: c, Topic: topic, Group: group, Logger: log, Registry: prometheus.NewRegistry()})
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { f.Run(ctx) })
	f.stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(f.stop)
	return f
}

func (f *testReader) Write(line []byte) (int, error) {
	f.logMu.Lock()
	defer f.logMu.Unlock()
	return f.lines.Write(line)
}

func (f *testReader) logged(text string) int {
	f.logMu.Lock()
	defer f.logMu.Unlock()
	return strings.Count(f.lines.String(), text)
}

func (f *testReader) awaitLog(text string) {
	f.t.Helper()
	require.Eventually(f.t, func() bool { return f.logged(text) > 0 }, waitTimeout, pollInterval, "no line has %q", text)
}

func (f *testReader) awaitMetric(metric prometheus.Collector, want float64) {
	f.t.Helper()
	require.EventuallyWithT(f.t, func(c *assert.CollectT) { assert.Equal(c, want, testutil.ToFloat64(metric)) }, waitTimeout, pollInterval)
}

// awaitEvents waits until the stored offsets are the cluster's ends, and then requires this many events.
func (f *testReader) awaitEvents(cluster *kafkatest.Cluster, want int) {
	f.t.Helper()
	require.EventuallyWithT(f.t, func(c *assert.CollectT) {
		stored, err := f.feed.Offsets(f.t.Context())
		require.NoError(c, err)
		for _, p := range cluster.PartitionInfos(topic) {
			require.Equal(c, p.HighWatermark, stored[p.Partition], "partition %d", p.Partition)
		}
	}, waitTimeout, pollInterval)
	type dataset struct {
		Events struct {
			Rows int `json:"rows"`
		} `json:"events"`
	}

	require.Equal(f.t, want, apitest.OK[dataset](f.t, f.server.Get(f.t, "/v1/datasets/tv")).Events.Rows)
}

func (f *testReader) badMessages() []json.RawMessage {
	f.t.Helper()
	type list struct {
		Results []json.RawMessage `json:"results"`
	}
	return apitest.OK[list](f.t, f.server.Get(f.t, "/v1/datasets/tv/bad-messages")).Results
}
