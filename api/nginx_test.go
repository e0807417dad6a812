package api_test

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
)

const (
	cookieLogFormat = `log_format cookie '$remote_addr [$time_iso8601] "$request" $status '
		'"$http_user_agent" "$cookie_uid" $request_id';`
	jsonLogFormat = `log_format json escape=json '{"time":"$msec","agent":"$http_user_agent","request":"$request",'
		'"method":"$request_method","uri":"$request_uri","status":"$status","uid":"$cookie_uid","id":"$request_id"}';`
	pathLogFormat = `log_format path '$time_local $cookie_uid $request_method "$host$uri$is_args$args" $status $request_id';`

	// One process that never changes user can read its folder, whether root starts it or not.
	nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log stderr;
		events {}
		http {
			client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
			` + cookieLogFormat + jsonLogFormat + pathLogFormat + `
			access_log combined.log combined; access_log cookie.log cookie; access_log json.log json; access_log path.log path;
			server {
				listen unix:%s;
				root .;
				location /about { return 200; }
			}
		}`
)

// nginxLogs has a real nginx answer raw requests, and returns what it logged, by format.
func nginxLogs(t *testing.T, requests []string) map[string]string {
	t.Helper()
	folder, err := os.MkdirTemp("", "nginx") //nolint:usetesting // A socket's path must be shorter than t.TempDir's may be.
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(folder)) })
	socket := filepath.Join(folder, "socket")
	require.NoError(t, os.WriteFile(filepath.Join(folder, "nginx.conf"), fmt.Appendf(nil, nginxConfig, socket), 0o600))
	require.NoError(t, os.Mkdir(filepath.Join(folder, "v"), 0o700))

	for _, video := range []string{"cats", `"猫"`, "100%41"} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, "v", video), []byte("a made-up video"), 0o600))
	}

	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx" // Debian keeps it off an ordinary user's PATH.
	}
	nginx := exec.CommandContext(t.Context(), program, "-p", folder, "-c", "nginx.conf", "-e", "stderr")
	nginx.Stderr = t.Output()
	require.NoError(t, nginx.Start(), "make test installs nginx")
	t.Cleanup(func() { _ = nginx.Wait() }) // The test's context has killed it.

	for _, request := range requests {
		var conn net.Conn
		require.Eventually(t, func() bool {
			conn, err = net.Dial("unix", socket)
			return err == nil
		}, 30*time.Second, 5*time.Millisecond, "nginx does not listen")
		require.NoError(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
		_, err = io.WriteString(conn, request)
		require.NoError(t, err)
		_, err = io.Copy(io.Discard, conn)
		require.NoError(t, err)
		require.NoError(t, conn.Close())
	}

	logs := map[string]string{}
	for _, name := range []string{"combined", "cookie", "json", "path"} {
		require.Eventually(t, func() bool { // nginx may log a request after it has answered.
			content, err := os.ReadFile(filepath.Join(folder, name+".log"))
			logs[name] = string(content)
			return err == nil && strings.Count(logs[name], "\n") == len(requests)
		}, 30*time.Second, 5*time.Millisecond, "the %s log lacks requests", name)
	}
	return logs
}

func rawRequest(start string, headers ...string) string {
	return strings.Join(append([]string{start + " HTTP/1.1", "Host: videos.example", "Connection: close"}, headers...), "\r\n") + "\r\n\r\n"
}

// ranked spells a list of live results as "item=figure".
func ranked(t *testing.T, a apitest.Answer, figure string) []string {
	t.Helper()
	var spelled []string
	for _, row := range apitest.OK[struct{ Results []map[string]any }](t, a).Results {
		spelled = append(spelled, fmt.Sprintf("%s=%v", row["item"], row[figure]))
	}
	return spelled
}

func TestLogsThatNginxWrote(t *testing.T) {
	t.Parallel()
	const ann, bob = "Cookie: theme=dark; uid=ann", `Cookie: uid=b"o\b`
	requests := []string{
		// Six plays with a cookie, and one without.
		rawRequest("GET /v/cats?from=home", ann, `User-Agent: say "hi" \x22 200 "`+"\xff"),
		rawRequest(`GET /v/"猫"`, ann),
		rawRequest("GET /v/%22%E7%8C%AB%22", bob),
		rawRequest("GET http://videos.example/v/cats", bob, "If-None-Match: *"),
		rawRequest("GET /v/100%2541", ann, "Range: bytes=0-3"),
		rawRequest("GET /v/100%2541", ann, "Range: bytes=4-"),
		rawRequest("GET /v/cats"),
		// No plays.
		rawRequest("HEAD /v/cats", ann),
		rawRequest("POST /v/cats", ann, "Content-Length: 0"),
		rawRequest("GET /v/gone", ann),
		rawRequest("GET /about", ann),
		rawRequest("GET /v/cats", ann, "Range: bytes=900-"),
		"\x16\x03\x01\x00\xa5\x01\x00\x00\xfc\"\\\r\n",
		"-\r\n",
	}
	logs := nginxLogs(t, requests)
	s := apitest.Start(t, apitest.Options{})

	byCookie := func(logFormat string) url.Values {
		return url.Values{"format": {"nginx"}, "log_format": {logFormat}, "user_field": {"cookie_uid"}, "id_field": {"$request_id"}}
	}

	for _, c := range []struct {
		name, log string
		query     url.Values
	}{
		{"combined", "combined", url.Values{"format": {"nginx"}}},
		{"cookie", "cookie", byCookie(cookieLogFormat)},
		{"path", "path", byCookie(pathLogFormat)},
		{"json-by-format", "json", byCookie(jsonLogFormat)},
		{"json-by-columns", "json", url.Values{"columns": {"user:uid,item:uri,time:time,id:id,status:status,method:method"}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.query.Set("item_pattern", `^/v/([^?]+)`)
			c.query.Set("wait", "true")
			dataset, events, log := "/v1/datasets/"+c.name, "/events?"+c.query.Encode(), logs[c.log]
			plays, cats, together := 6, "cats=2", `"猫"=2`
			if c.log == "combined" { // Every request has the same address, and none has an ID.
				plays, cats, together = 7, "cats=3", `"猫"=1`
			}
			// A window so long that it will not end between two of the requests.
			const longWindow = 100 * 365 * 24 * 3600
			settle := func(dataset string, repeatSeconds int) {
				s.Patch(t, dataset+"/settings", fmt.Sprintf(
					`{"events": {"window_seconds": %[1]d, "horizon_seconds": %[1]d, "repeat_seconds": %d, "min_support": 1}}`, longWindow, repeatSeconds)).Is(t, 200)
			}

			settle(dataset, 0)
			report := upload(t, s, dataset+events, log)
			require.Empty(t, report.Errors, log)
			require.EqualValues(t, len(requests), report.Rows, log)
			require.EqualValues(t, plays, report.Stored)
			require.EqualValues(t, len(requests)-plays, report.Ignored)
			require.Len(t, report.Notes, 1)
			require.Contains(t, report.Notes[0], "repeat_seconds")
			trending := []string{cats, `"猫"=2`, "100%41=2"}
			require.ElementsMatch(t, trending, ranked(t, s.Get(t, dataset+"/trending"), "plays"))
			require.ElementsMatch(t, []string{together, "100%41=1"}, ranked(t, s.Get(t, dataset+"/items/cats/related"), "together"))

			if c.log != "combined" {
				again := upload(t, s, dataset+events, log)
				require.Zero(t, again.Stored)
				require.EqualValues(t, plays, again.Duplicates)
				require.ElementsMatch(t, trending, ranked(t, s.Get(t, dataset+"/trending"), "plays"))
			}

			withoutRanges := upload(t, s, dataset+"-whole"+events, strings.Join(strings.SplitAfter(log, "\n")[:4], ""))
			require.EqualValues(t, 4, withoutRanges.Stored)
			require.Empty(t, withoutRanges.Notes)

			settle(dataset+"-once", longWindow)
			require.Empty(t, upload(t, s, dataset+"-once"+events, log).Notes)
			require.Contains(t, ranked(t, s.Get(t, dataset+"-once/trending"), "plays"), "100%41=1")
		})
	}
}
