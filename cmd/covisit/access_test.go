package main

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/adapter/kafka"
	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/internal/testkit/proctest"
)

func withFlags(database string, flags ...string) proctest.Options {
	return proctest.Options{Args: append([]string{"--database-url", database}, flags...)}
}

func TestANetworkTakesAKeyOrTheInsecureFlag(t *testing.T) {
	t.Parallel()
	database := pgtest.URL(t)
	refused := proctest.Launch(t, withFlags(database, "--listen", "0.0.0.0:0"))
	require.Equal(t, 1, refused.Wait())
	require.Contains(t, refused.Log(), "set COVISIT_ADMIN_KEY")

	statusOf := func(o proctest.Options) int {
		s := proctest.Start(t, o)
		defer s.Stop()
		status, _ := s.Do(http.MethodGet, "/v1/datasets", nil)
		return status
	}

	require.Equal(t, http.StatusOK, statusOf(withFlags(database, "--listen", "0.0.0.0:0", "--insecure")))
	require.Equal(t, http.StatusUnauthorized, statusOf(withFlags(database, "--listen", "0.0.0.0:0", "--admin-key", "sesame")))
	require.Equal(t, http.StatusUnauthorized, statusOf(withFlags(database, "--listen", "0.0.0.0:0")), "the key is stored")
}

func TestAKeyWorksOverTLSAndIsNeverLogged(t *testing.T) {
	t.Parallel()
	cert, key := proctest.Certificate(t)
	trust, err := kafka.TLSFiles{CA: cert}.Load()
	require.NoError(t, err)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())

	options := withFlags(pgtest.URL(t), "--listen", free.Addr().String(), "--tls-cert", cert, "--tls-key", key,
		"--log-level", "debug", "--max-upload-size", "1KiB")
	options.Env = []string{"COVISIT_ADMIN_KEY=open-sesame\n"}
	s := proctest.Launch(t, options)
	await(t, "the server", func() bool { return strings.Contains(s.Log(), "https://") })

	client := &http.Client{Transport: &http.Transport{TLSClientConfig: trust, ForceAttemptHTTP2: true}}
	defer client.CloseIdleConnections()
	post := func(secret, body string) int {
		address := "https://" + free.Addr().String() + ratingsPath + "?wait=true"
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Authorization", "bearer "+secret)
		answer, err := client.Do(request)
		require.NoError(t, err)
		defer answer.Body.Close()
		return answer.StatusCode
	}

	require.Equal(t, http.StatusOK, post("open-sesame", example(t)))
	require.Equal(t, http.StatusUnauthorized, post("wrong-sesame", example(t)))
	require.Equal(t, http.StatusRequestEntityTooLarge, post("open-sesame", strings.Repeat("a,b\n", 257)))

	client.CloseIdleConnections()
	s.Stop()
	require.NotContains(t, s.Log(), "sesame")
}

func TestTheFlagsForBrowsersReachTheAPI(t *testing.T) {
	t.Parallel()

	var proxy, network proxyNetwork
	require.NoError(t, proxy.UnmarshalText([]byte("::ffff:127.0.0.1")))
	require.NoError(t, network.UnmarshalText([]byte("10.0.0.0/8")))

	flags := accessFlags{TokenRateLimit: 0, NewVisitorRateLimit: 2, TrustedProxy: []proxyNetwork{proxy, network}}
	options := flags.apiOptions(&net.TCPAddr{IP: net.IPv6loopback})

	require.Negative(t, options.TokenRateLimit, "0 lifts the limit")
	require.Equal(t, 2.0, options.NewVisitorRateLimit)
	require.Equal(t, "[127.0.0.1/32 10.0.0.0/8]", fmt.Sprint(options.TrustedProxies))
}

func TestWrongAccessAndLimitFlagsAreRefused(t *testing.T) {
	t.Parallel()
	database := pgtest.URL(t)

	for flags, cause := range map[string]string{
		"--cors-origin https://shop.example/":    "nothing after",
		"--console-images https://cdn.example;x": "--console-images",
		"--rate-limit=-1":                        "--rate-limit",
		"--token-rate-limit=-1":                  "--token-rate-limit",
		"--trusted-proxy nginx":                  "10.0.0.0/8",
		"--tls-cert cert.pem":                    "--tls-key",
		"--tls-cert main.go --tls-key main.go":   "read --tls-cert",
		"--max-uploads 0":                        "above 0",
		"--cache-size lots":                      "512MiB",
		"--max-text-size 2GB":                    "under 1GiB",
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()

			s := proctest.Launch(t, withFlags(database, strings.Fields(flags)...))
			require.NotZero(t, s.Wait())
			require.Contains(t, s.Log(), cause)
		})
	}
}

func TestHidingAndErasingReachRedisWithoutWaitingForTheNextRound(t *testing.T) {
	t.Parallel()
	redis := proctest.NewRedis(t).Start()
	s := proctest.Start(t, withFlags(pgtest.URL(t), "--redis-url", redis.URL))
	change := func(method, path, body string) {
		status, answer := s.Do(method, tv+path, strings.NewReader(body))
		require.Equal(t, http.StatusOK, status, answer)
	}

	awaitList := func(want string) {
		await(t, want, func() bool {
			return strings.Join(redis.Client.ZRange(t.Context(), "covisit:tv:related:a", 0, -1).Val(), " ") == want
		})
	}

	change(http.MethodPatch, "/settings", `{"events": {"publish_seconds": 86400, "min_support": 1}}`)
	change(http.MethodPost, "/events", "ann,a,1700000000\nann,b,1700000000\nann,c,1700000000\nbob,a,1700000000\nbob,d,1700000000\n")
	awaitList("b c d")

	change(http.MethodPost, "/items", `{"item": "b", "hidden": true}`)
	awaitList("c d")

	change(http.MethodDelete, "/users/bob", "")
	awaitList("c")

	change(http.MethodDelete, "/items/c", "")
	awaitList("")
	require.Zero(t, redis.Client.Exists(t.Context(), "covisit:tv:related:c", "covisit:tv:related:d").Val())
}
