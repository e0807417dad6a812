package main

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/covisit/covisit/internal/adapter/kafka"
	"github.com/covisit/covisit/internal/adapter/kafka/kafkatest"
	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/internal/testkit/proctest"
)

const (
	partitions = 4
	tv         = "/v1/datasets/tv"
)

// following returns the options of a server on a new database that follows the cluster's topic into the dataset tv.
func following(t *testing.T, cluster *kafkatest.Cluster, args ...string) proctest.Options {
	t.Helper()
	options := onDatabase(pgtest.URL(t))
	options.Args = slices.Concat(options.Args, args, []string{
		"--kafka-brokers", strings.Join(cluster.ListenAddrs(), ","), "--kafka-topic", kafkatest.Topic, "--kafka-dataset", "tv",
	})
	return options
}

// await polls on the test's own goroutine, so that the condition may fail the test.
func await(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(proctest.Timeout); !condition(); time.Sleep(5 * pollInterval) {
		require.True(t, time.Now().Before(deadline), "waiting for %s", what)
	}
}

func TestJSONMayBeNamedAsTheFormatOfMessages(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 1)
	cluster.Produce(0, kafkatest.Plays(0, 3))
	s := proctest.Start(t, following(t, cluster, "--kafka-format", "json"))
	await(t, "the events", func() bool { return storedEvents(t, s) == 3 })
	s.Stop()
}

func TestMessagesWithoutATypeTakeThatOfTheFlag(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 1)
	cluster.Produce(0, []string{
		`{"user": "ann", "item": "v1", "time": 0, "value": 4.5, "order_id": "o1"}`,
		`{"user": "ann", "item": "v1", "time": 0, "event_type": "Return"}`,
	})
	s := proctest.Start(t, following(t, cluster, "--kafka-type", "purchase"))
	await(t, "the events", func() bool { return storedEvents(t, s) == 2 })

	_, exported := s.Do(http.MethodGet, tv+"/export/events", nil)
	assert.Contains(t, exported, "ann,v1,1970-01-01T00:00:00Z,,purchase,4.5,,o1,\nann,v1,1970-01-01T00:00:00Z,,return,,,,\n")
	s.Stop()
}

func storedEvents(t *testing.T, s *proctest.Server) int {
	t.Helper()
	_, body := s.Do(http.MethodGet, tv, nil)
	var dataset struct {
		Events struct {
			Rows int `json:"rows"`
		} `json:"events"`
	}

	require.NoError(t, json.Unmarshal([]byte(body), &dataset))
	return dataset.Events.Rows
}

// stream writes to every partition until the returned function is called, which gives all that was written.
func stream(t *testing.T, cluster *kafkatest.Cluster) (stop func() []string) {
	t.Helper()
	producer := cluster.Client(kgo.ProducerLinger(0))
	stopping := make(chan struct{})
	written := make(chan []string, 1)

	go func() {
		var all []string
		defer func() { written <- all }()
		for turn := int32(0); ; turn++ {
			select {
			case <-stopping:
				return
			case <-t.Context().Done():
				return
			case <-time.After(2 * time.Millisecond):
			}
			plays := kafkatest.Plays(len(all), 10)
			if !assert.NoError(t, producer.ProduceSync(t.Context(), kafkatest.Records(turn%partitions, plays)...).FirstErr()) {
				return
			}
			all = append(all, plays...)
		}
	}()
	return func() []string {
		close(stopping)
		return <-written
	}
}

// requireCountedOnce compares each server's answers with those for a plain upload of the same plays.
func requireCountedOnce(t *testing.T, plays []string, servers ...*proctest.Server) {
	t.Helper()
	status, body := servers[0].Do(http.MethodPost, "/v1/datasets/upload/events?wait=true", strings.NewReader(strings.Join(plays, "\n")))
	require.Equal(t, http.StatusOK, status, body)
	results := func(s *proctest.Server, path string) string {
		_, body := s.Do(http.MethodGet, path, nil)
		var answer struct {
			Results json.RawMessage `json:"results"`
		}
		require.NoError(t, json.Unmarshal([]byte(body), &answer))
		return string(answer.Results)
	}

	for _, list := range []string{"/trending", "/items/v1/related"} {
		for _, s := range servers {
			await(t, list, func() bool {
				want := results(servers[0], "/v1/datasets/upload"+list)
				return strings.Contains(want, `"v2"`) && results(s, tv+list) == want
			})
		}
	}

	require.Equal(t, len(plays), storedEvents(t, servers[0]))
}

func awaitAll(t *testing.T, s *proctest.Server, plays []string, killed time.Time) {
	t.Helper()
	await(t, "all plays", func() bool { return storedEvents(t, s) >= len(plays) })
	t.Logf("all %d plays were stored %.1f s after the kill", len(plays), time.Since(killed).Seconds())
}

func TestAServerKilledWhileReadingLosesAndDoublesNothing(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, partitions)
	options := following(t, cluster)
	s := proctest.Start(t, options)
	stop := stream(t, cluster)
	await(t, "the first plays", func() bool { return storedEvents(t, s) > 1000 })

	killed := time.Now()
	s.Kill()
	s = proctest.Start(t, options)
	plays := stop()
	awaitAll(t, s, plays, killed)
	requireCountedOnce(t, plays, s)
	s.Stop()
	assert.Empty(t, cluster.GroupInfo("covisit-tv").Members)
}

func TestAServerTakesOverFromAKilledOne(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, partitions)
	options := following(t, cluster)
	victim := proctest.Start(t, options)
	stop := stream(t, cluster)
	await(t, "the first plays", func() bool { return storedEvents(t, victim) > 0 })
	survivor := proctest.Start(t, options)
	await(t, "both to read", func() bool {
		_, metrics := survivor.Do(http.MethodGet, "/metrics", nil)
		return !strings.Contains(metrics, "\ncovisit_kafka_messages_total 0\n")
	})

	killed := time.Now()
	victim.Kill()
	plays := stop()
	for partition := range int32(partitions) {
		more := kafkatest.Plays(len(plays), 10)
		cluster.Produce(partition, more)
		plays = append(plays, more...)
	}

	awaitAll(t, survivor, plays, killed)
	requireCountedOnce(t, plays, survivor, proctest.Start(t, options))
}

func TestAccessLogsGoFromKafkaToRedisOverTLS(t *testing.T) {
	t.Parallel()
	cert, key := proctest.Certificate(t)
	secure, err := kafka.TLSFiles{CA: cert, Cert: cert, Key: key}.Load()
	require.NoError(t, err)
	cluster := kafkatest.Start(t, 1, kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "ann", "barley"),
		kfake.TLS(&tls.Config{Certificates: secure.Certificates, ClientCAs: secure.RootCAs, ClientAuth: tls.RequireAndVerifyClientCert}))
	var lines []string
	for _, play := range [][2]string{{"ann", "a"}, {"ann", "b"}, {"bob", "a"}, {"bob", "b"}} {
		lines = append(lines, fmt.Sprintf(`%s [01/Jan/2020:00:00:00 +0000] "GET /watch?v=%s HTTP/1.1" 200`, play[0], play[1]))
	}

	cluster.Produce(0, lines, kgo.DialTLSConfig(secure), kgo.SASL(scram.Auth{User: "ann", Pass: "barley"}.AsSha512Mechanism()))

	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	_, port, _ := net.SplitHostPort(free.Addr().String())
	require.NoError(t, free.Close())
	redis := proctest.NewRedis(t).Start("--bind", "127.0.0.1", "--tls-port", port,
		"--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no")

	options := following(t, cluster, "--redis-url", "rediss://:"+proctest.RedisPassword+"@127.0.0.1:"+port,
		"--kafka-format", "nginx", "--kafka-log-format", `$cookie_uid [$time_local] "$request" $status`,
		"--kafka-item-pattern", `v=(\w+)`, "--kafka-user-field", "cookie_uid",
		"--kafka-tls-ca", cert, "--kafka-tls-cert", cert, "--kafka-tls-key", key, "--kafka-sasl", "scram-sha-512", "--kafka-sasl-user", "ann")
	options.Env = []string{"COVISIT_KAFKA_SASL_PASSWORD=barley", "SSL_CERT_FILE=" + cert}
	s := proctest.Start(t, options)
	await(t, "the list", func() bool { return redis.Client.ZScore(t.Context(), "covisit:tv:related:a", "b").Val() == 0.5 })
	s.Stop()
}

func TestAServerWorksWithoutItsBrokersAndRedis(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 1)
	redis := proctest.NewRedis(t)
	cluster.SetDown(true)
	s := proctest.Start(t, following(t, cluster, "--redis-url", redis.URL))
	succeed := func(method, path, body string) {
		status, answer := s.Do(method, path, strings.NewReader(body))
		require.Less(t, status, http.StatusMultipleChoices, answer)
	}

	succeed(http.MethodPost, tv+"/events", strings.Join(kafkatest.Plays(0, 100), "\n"))
	succeed(http.MethodPatch, tv+"/settings", `{"events": {"publish_seconds": 1}}`)
	await(t, "the outage's line", func() bool { return strings.Contains(s.Log(), "write to Redis") })

	published := func() bool { return redis.Client.ZCard(t.Context(), "covisit:tv:related:v1").Val() > 0 }
	redis.Start()
	await(t, "the lists", published)
	require.NoError(t, redis.Client.FlushAll(t.Context()).Err())
	await(t, "the lists, after a flush", published)
	succeed(http.MethodDelete, tv, "")
	await(t, "the keys to go", func() bool {
		size, err := redis.Client.DBSize(t.Context()).Result()
		return err == nil && size == 0
	})

	s.Stop()
	assert.NotContains(t, s.Log(), proctest.RedisPassword)
}

func TestAFollowerWaitsForItsDatabaseAtStart(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.Start(t, 1)
	cluster.Produce(0, kafkatest.Plays(0, 10))
	options := following(t, cluster)
	config, err := pgx.ParseConfig(options.Args[1])
	require.NoError(t, err)
	admin, err := pgx.Connect(t.Context(), pgtest.URL(t))
	require.NoError(t, err)
	defer admin.Close(t.Context())
	allow := func(allowed bool) {
		_, err := admin.Exec(t.Context(), fmt.Sprint("ALTER DATABASE ", config.Database, " ALLOW_CONNECTIONS ", allowed))
		require.NoError(t, err)
	}

	allow(false)
	s := proctest.Launch(t, options)
	await(t, "the outage's line", func() bool { return strings.Contains(s.Log(), "waiting for the database") })
	allow(true)
	s.AwaitReady()
	await(t, "the plays", func() bool { return storedEvents(t, s) == 10 })

	options.Args[1] = strings.Replace(options.Args[1], "/"+config.Database, "/absent", 1)
	assert.Equal(t, 1, proctest.Launch(t, options).Wait(), "a wrong name is no outage")
}

func TestWrongKafkaAndRedisFlagsAreRefused(t *testing.T) {
	t.Parallel()

	assertRefused := func(t *testing.T, base proctest.Options, flags, cause string) {
		t.Helper()

		s := proctest.Launch(t, proctest.Options{Args: slices.Concat(base.Args, strings.Fields(flags))})
		assert.Equal(t, 1, s.Wait())
		assert.Contains(t, s.Log(), cause)
		assert.NotContains(t, s.Log(), "sesame")
	}

	t.Run("only a topic", func(t *testing.T) {
		t.Parallel()
		assertRefused(t, onDatabase(pgtest.URL(t)), "--kafka-topic plays", "needs --kafka-brokers and --kafka-dataset")
	})

	base := following(t, kafkatest.Start(t, 1))
	for flags, cause := range map[string]string{
		"--kafka-brokers SSL://127.0.0.1":                                        "no scheme",
		"--kafka-brokers 127.0.0.1:port":                                         "HOST:PORT",
		"--kafka-tls-cert cert.pem":                                              "needs --kafka-tls-key",
		"--kafka-tls-ca main.go":                                                 "no PEM certificate",
		"--kafka-sasl-password sesame":                                           "needs --kafka-sasl and --kafka-sasl-user",
		"--kafka-sasl GSSAPI --kafka-sasl-user ann --kafka-sasl-password sesame": "use PLAIN",
		"--kafka-format nginx":                                                   "item_pattern",
		"--redis-url redis://:sesame%zz@127.0.0.1":                               "percent-encode",
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			assertRefused(t, base, flags, cause)
		})
	}
}
