// Package kafkatest runs a fake Kafka cluster (kfake) in a test's process, on loopback.
// Start returns one; its methods produce messages and simulate outages.
package kafkatest

import (
	"fmt"
	"net"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Topic is the topic that Produce and Kcat write to.
const Topic = "plays"

// Cluster is closed when the test ends.
type Cluster struct {
	*kfake.Cluster
	tb        testing.TB
	kcatSetup sync.Once

	mu    sync.Mutex
	down  bool
	conns []net.Conn
}

// Start starts two brokers, with Topic unless partitions is 0.
func Start(tb testing.TB, partitions int32, options ...kfake.Opt) *Cluster {
	tb.Helper()

	c := &Cluster{tb: tb}
	options = append(options, kfake.NumBrokers(2), kfake.ListenFn(c.listen))
	if partitions > 0 {
		options = append(options, kfake.SeedTopics(partitions, Topic))
	}

	var err error
	c.Cluster, err = kfake.NewCluster(options...)
	require.NoError(tb, err)
	tb.Cleanup(c.Close)

	return c
}

// SetDown starts or ends an outage, during which every connection is closed at once. The brokers keep listening
// meanwhile, so that no other test can take their ports.
func (c *Cluster) SetDown(down bool) {
	c.mu.Lock()
	defer c.mu.Unlock()

	c.down = down
	if down {
		for _, conn := range c.conns {
			conn.Close()
		}
		c.conns = nil
	}
}

func (c *Cluster) listen(network, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(c.tb.Context(), network, address)
	if err != nil {
		return nil, fmt.Errorf("listening for a broker: %w", err)
	}
	return trackingListener{Listener: listener, cluster: c}, nil
}

// trackingListener records a broker's connections in its cluster, so that SetDown can close them.
type trackingListener struct {
	net.Listener
	cluster *Cluster
}

func (l trackingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}

	l.cluster.mu.Lock()
	defer l.cluster.mu.Unlock()

	l.cluster.conns = append(l.cluster.conns, conn)
	if l.cluster.down {
		conn.Close()
	}
	return conn, nil
}

// Client returns a client that writes to Topic, each record to the partition that it names.
func (c *Cluster) Client(options ...kgo.Opt) *kgo.Client {
	c.tb.Helper()

	options = append(options,
		kgo.SeedBrokers(c.ListenAddrs()...),
		kgo.DefaultProduceTopic(Topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
	)
	client, err := kgo.NewClient(options...)
	require.NoError(c.tb, err)
	c.tb.Cleanup(client.Close)

	return client
}

// Produce writes messages to a partition through a new client.
func (c *Cluster) Produce(partition int32, messages []string, options ...kgo.Opt) {
	c.tb.Helper()

	client := c.Client(options...)
	defer client.Close()

	require.NoError(c.tb, client.ProduceSync(c.tb.Context(), Records(partition, messages)...).FirstErr())
}

// Kcat writes messages with kcat, which shares no code with our client.
func (c *Cluster) Kcat(messages []string, args ...string) {
	c.tb.Helper()
	c.kcatSetup.Do(c.advertiseOldProduceVersions)

	brokers := strings.Join(c.ListenAddrs(), ",")
	args = append([]string{"-P", "-b", brokers, "-t", Topic, "-X", "message.timeout.ms=30000"}, args...)
	kcat := exec.CommandContext(c.tb.Context(), "kcat", args...) //nolint:gosec // The test chooses the arguments.
	kcat.Stdin = strings.NewReader(strings.Join(messages, "\n") + "\n")

	output, err := kcat.CombinedOutput()
	require.NoError(c.tb, err, string(output))
}

// advertiseOldProduceVersions makes the brokers claim to support Produce from version 0. Without that, kcat silently
// turns off every compression but zstd.
func (c *Cluster) advertiseOldProduceVersions() {
	versions, err := kmsg.NewPtrApiVersionsRequest().RequestWith(c.tb.Context(), c.Client())
	require.NoError(c.tb, err)

	for i, key := range versions.ApiKeys {
		if key.ApiKey == kmsg.Produce.Int16() {
			versions.ApiKeys[i].MinVersion = 0
		}
	}

	c.ControlKey(kmsg.ApiVersions.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		answer := *versions
		answer.Version = request.GetVersion()
		return &answer, nil, true
	})
}

// Records addresses messages to a partition.
func Records(partition int32, messages []string) []*kgo.Record {
	records := make([]*kgo.Record, len(messages))
	for i, message := range messages {
		records[i] = &kgo.Record{Partition: partition, Value: []byte(message)}
	}
	return records
}

// Plays returns n made-up events of one window, numbered from first. They have no IDs, so one that is read twice
// also counts twice.
func Plays(first, n int) []string {
	plays := make([]string, n)
	for i := range plays {
		number := first + i
		plays[i] = fmt.Sprintf(`{"user":"u%d","item":"v%d","time":"2020-01-01T00:00:00Z"}`, number/3, number%7)
	}
	return plays
}
