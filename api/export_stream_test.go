package api_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// bigTexts is far more than the buffers between the database and a client hold.
var bigTexts = func() string {
	var file strings.Builder
	for i := range 128 {
		fmt.Fprintf(&file, `{"name":"%03d","text":"%s"}`+"\n", i, strings.Repeat("a", 1<<17))
	}
	return file.String()
}()

func startWithBigTexts(t *testing.T, o apitest.Options) *apitest.Server {
	t.Helper()
	o.HoldBuilds = true
	s := apitest.Start(t, o)
	s.Do(t, apitest.Request{
		Method: http.MethodPost, Target: shop + "/texts", Header: map[string]string{"Content-Type": "application/jsonl"}, Body: bigTexts,
	}).Is(t, http.StatusOK)
	return s
}

// beginDownload returns the answer to an export of the texts, with its body unread.
func beginDownload(t *testing.T, s *apitest.Server, protocol string) *http.Response {
	t.Helper()
	conn, err := net.Dial("tcp", s.Address())
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.(*net.TCPConn).SetReadBuffer(256<<10))
	_, err = fmt.Fprintf(conn, "GET %s/export/texts?format=jsonl %s\r\nHost: %s\r\n\r\n", shop, protocol, s.Address())
	require.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode)
	return response
}

func requireWhole(t *testing.T, body io.Reader) {
	t.Helper()
	file, err := io.ReadAll(body)
	require.NoError(t, err)
	if string(file) != bigTexts {
		t.Fatalf("got %d bytes that differ from the %d uploaded", len(file), len(bigTexts))
	}
}

func TestExportIsOfOneMoment(t *testing.T) {
	t.Parallel()
	s := startWithBigTexts(t, apitest.Options{})
	response := beginDownload(t, s, "HTTP/1.1")
	upload(t, s, shop+"/texts?mode=replace&name=999", "new")
	s.Delete(t, shop).Is(t, http.StatusNoContent)
	requireWhole(t, response.Body)
}

func TestExportBreaksWithItsDatabase(t *testing.T) {
	t.Parallel()
	s := startWithBigTexts(t, apitest.Options{})
	response := beginDownload(t, s, "HTTP/1.1")
	restore := s.CutDatabase(t)
	_, err := io.Copy(io.Discard, response.Body)
	restore()
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestExportWithoutChunksHasALength(t *testing.T) {
	t.Parallel()
	s := startWithBigTexts(t, apitest.Options{})
	response := beginDownload(t, s, "HTTP/1.0")
	assert.EqualValues(t, len(bigTexts), response.ContentLength)
	requireWhole(t, response.Body)
}

// pacedReader takes a pause before each megabyte.
type pacedReader struct {
	io.Reader
	pause <-chan time.Time
	taken int
}

func (r *pacedReader) Read(p []byte) (int, error) {
	if r.taken >= 1<<20 {
		r.taken = 0
		<-r.pause
	}
	n, err := r.Reader.Read(p)
	r.taken += n
	return n, err
}

func TestExportEndsForAStalledClientOnly(t *testing.T) {
	t.Parallel()
	const stallTimeout = 2 * time.Second
	s := startWithBigTexts(t, apitest.Options{API: api.Options{StallTimeout: stallTimeout}})
	stalled := beginDownload(t, s, "HTTP/1.1")
	requireWhole(t, &pacedReader{Reader: beginDownload(t, s, "HTTP/1.1").Body, pause: time.Tick(stallTimeout / 8)})

	const left = `covisit_http_requests_total{method="GET",route="/v1/datasets/{dataset}/export/{table}",status="499"}`
	require.Eventually(t, func() bool { return s.Metric(t, left) == 1 }, time.Minute, 20*time.Millisecond)
	_, err := io.Copy(io.Discard, stalled.Body)
	assert.Error(t, err)
}

func TestExportsAtOnceAreLimited(t *testing.T) {
	t.Parallel()
	s := startWithBigTexts(t, apitest.Options{Limits: service.Limits{Exports: 1}})
	response := beginDownload(t, s, "HTTP/1.1")
	s.Get(t, shop+"/export/ratings").Fails(t, http.StatusServiceUnavailable, "too_many_exports")
	requireWhole(t, response.Body)
	exported(t, s, "ratings")
}
