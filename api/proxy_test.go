package api_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/testkit/apitest"
)

const proxyConfig = `daemon off; master_process off; pid nginx.pid; error_log stderr;
	events {}
	http {
		client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
		access_log off;
		server {
			listen unix:%s;
			%s
		}
	}`

// behindDocumentedProxy starts nginx with the block in docs/access.md. The client reaches it under any host's name.
func behindDocumentedProxy(t *testing.T, s *apitest.Server) *http.Client {
	t.Helper()
	page, err := os.ReadFile("../docs/access.md")
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)```nginx\n(.*?)```").FindStringSubmatch(string(page))
	require.NotNil(t, block)
	require.Contains(t, block[1], "127.0.0.1:8080")

	folder, err := os.MkdirTemp("", "nginx") //nolint:usetesting // A socket's path must be shorter than t.TempDir's may be.
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(folder)) })
	socket := filepath.Join(folder, "socket")
	config := fmt.Appendf(nil, proxyConfig, socket, strings.ReplaceAll(block[1], "127.0.0.1:8080", s.Address()))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "nginx.conf"), config, 0o600))

	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx" // Debian keeps it off an ordinary user's PATH.
	}
	nginx := exec.CommandContext(t.Context(), program, "-p", folder, "-c", "nginx.conf", "-e", "stderr")
	nginx.Stderr = t.Output()
	require.NoError(t, nginx.Start(), "make test installs nginx")
	t.Cleanup(func() { _ = nginx.Wait() }) // The test's context has killed it.

	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	require.Eventually(t, func() bool {
		conn, err := dial(t.Context(), "", "")
		return err == nil && conn.Close() == nil
	}, 30*time.Second, 5*time.Millisecond, "nginx does not listen")

	return &http.Client{Transport: &http.Transport{DialContext: dial}}
}

// A proxiedAnswer is a response whose body has been read.
type proxiedAnswer struct {
	request *http.Request
	header  http.Header
	body    string
}

func TestTheDocumentedNginxBlock(t *testing.T) {
	t.Parallel()
	const origin = "http://shop.example:8443"
	const base = origin + "/covisit"
	s := apitest.Start(t, apitest.Options{API: api.Options{KeylessHosts: []string{"shop.example"}}})
	client := behindDocumentedProxy(t, s)

	send := func(status int, method, url, body string) proxiedAnswer {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
		require.NoError(t, err)
		request.Header.Set("Origin", origin) // The server refuses this unless it sees the same Host, port included.
		request.Header.Set("X-Forwarded-Prefix", "/from-the-caller")

		response, err := client.Do(request)
		require.NoError(t, err)
		defer response.Body.Close()
		content, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		require.Equal(t, status, response.StatusCode, "%s %s: %.500s", method, url, content)

		return proxiedAnswer{request: response.Request, header: response.Header, body: string(content)}
	}
	follow := func(from proxiedAnswer, reference string) proxiedAnswer {
		t.Helper()
		target, err := from.request.URL.Parse(reference)
		require.NoError(t, err)

		return send(200, "GET", target.String(), "")
	}

	// The upload is past the 1 MB that nginx takes by default.
	items := "item,title\na/b,Slash\na%2Fb,Percent\na//b?c d#e,Others\n" + strings.Repeat("x,"+strings.Repeat("y", 500)+"\n", 2500)
	send(200, "POST", base+shop+"/items", items)
	for path, title := range map[string]string{"a%2Fb": "Slash", "a%252Fb": "Percent", "a%2F%2Fb%3Fc%20d%23e": "Others", "z?item=a%2Fb": "Slash"} {
		assert.Contains(t, send(200, "GET", base+shop+"/items/"+path, "").body, title)
	}

	send(200, "POST", base+shop+"/ratings", "user,item\nann,a/b\n")
	patched := send(200, "PATCH", base+shop+"/settings", `{"ratings": {"measure": "cosine"}}`)
	link := regexp.MustCompile(`^<(.+)>; rel="monitor"$`).FindStringSubmatch(patched.header.Get("Link"))
	require.NotNil(t, link)
	assert.Contains(t, follow(patched, link[1]).body, `"state"`)

	for _, start := range []string{"/", "/docs", "/docs/"} {
		page := send(200, "GET", base+start, "")
		references := regexp.MustCompile(`(?:src=|href=|"swaggerJsonUrl":)"([^"]+)"`).FindAllStringSubmatch(page.body, -1)
		require.Len(t, references, 6, start)
		for _, reference := range references {
			follow(page, reference[1])
		}
	}

	description := send(200, "GET", base+"/openapi.yaml", "")
	server := regexp.MustCompile(`servers:\n  - url: (\S+)`).FindStringSubmatch(description.body)
	require.NotNil(t, server)
	follow(description, server[1]+"v1/datasets")

	send(400, "GET", origin+"/%63ovisit/healthz", "")
}

func TestALinkTakesOnlyAPlainPrefix(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	s.Post(t, shop+"/ratings", "user,item\nann,tea\n").Is(t, 200)

	neighbors := 0
	for sent, want := range map[string]string{
		"/a/b-1.2/": "/a/b-1.2", "/": "", "covisit": "", "//other.example": "", `/\other.example`: "",
		"https://other.example": "", "/a/../b": "", "/a>; rel=next": "", "/a, /b": "", "/" + strings.Repeat("a", 300): "",
	} {
		neighbors++
		answer := s.Do(t, apitest.Request{
			Method: "PATCH", Target: shop + "/settings", Header: map[string]string{"X-Forwarded-Prefix": sent},
			Body: fmt.Sprintf(`{"ratings": {"neighbors": %d}}`, neighbors),
		})

		assert.Regexp(t, `^<`+regexp.QuoteMeta(want)+`/v1/jobs/\d+>; rel="monitor"$`, answer.Is(t, 200).Header.Get("Link"), sent)
	}
}
