package api_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, text)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return packed.String()
}

func TestEachLimitNamesItsFlag(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{
		HoldBuilds: true, API: api.Options{MaxUploadBytes: 1000},
		Limits: service.Limits{ExpandedBytes: 5000, LineBytes: 100, TextBytes: 200, Nesting: 2, UserItems: 2, TextWindow: 3},
	})

	for flag, answer := range map[string]apitest.Answer{
		"--max-upload-size":   s.Post(t, shop+"/ratings", strings.Repeat("a,b\n", 251)),
		"--max-expanded-size": s.Post(t, shop+"/ratings", gzipped(t, strings.Repeat("a,b\n", 1251))),
		"--max-line-size":     s.Post(t, shop+"/ratings", "a,"+strings.Repeat("b", 100)),
		"--max-text-size":     s.Post(t, shop+"/texts", strings.Repeat("a ", 101)),
		"--max-nesting":       s.Post(t, shop+"/ratings", `{"user": "a", "item": "b", "c": [[1]]}`),
		"--max-user-items":    s.Post(t, shop+"/ratings?dry_run=true", "a,x\na,y\na,z\n"),
	} {
		t.Run(flag, func(t *testing.T) {
			require.Contains(t, answer.Is(t, 413).Body, flag)
		})
	}

	require.Contains(t, s.Patch(t, shop+"/settings", `{"texts": {"window": 4}}`).Fails(t, 422, "bad_setting").Detail, "--max-text-window")
	require.Empty(t, datasetNames(t, s.Get(t, "/v1/datasets")))

	upload(t, s, shop+"/ratings", "bob,x\nbob,y\nbob,y\n")
	require.Contains(t, s.Post(t, shop+"/ratings", "ann,x\nbob,z\n").Fails(t, 413, "too_many_items").Detail, `"bob"`)
	require.Empty(t, ratings(t, s.Get(t, shop+"/users/ann/ratings")))
	upload(t, s, shop+"/ratings", "bob,x,2\n")
}

func TestEndlessRowsOfOneUserAreRefused(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	s.Post(t, shop+"/ratings", gzipped(t, strings.Repeat("a,b\n", 2_100_000))).Fails(t, 413, "too_many_rows")
}

// beginUpload sends the first bytes of a longer body.
func beginUpload(t *testing.T, s *apitest.Server, target string, start string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", s.Address())
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", target, 2*len(start), start)
	require.NoError(t, err)
	return conn
}

func TestAStalledClientIsCutOff(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true, API: api.Options{StallTimeout: 50 * time.Millisecond}})
	answer, _ := io.ReadAll(beginUpload(t, s, shop+"/ratings", "ann,tea\n"))
	require.Contains(t, string(answer), "--stall-timeout")
	answer, _ = io.ReadAll(beginUpload(t, s, "/no/route", "ann,tea\n"))
	require.Contains(t, string(answer), "route_not_found")
}

func TestLargeUploadsOfOneDatasetLeaveRoomForOthers(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true, Limits: service.Limits{Uploads: 2}})
	text := strings.Repeat("tea and jam\n", 200_000)
	large := gzipped(t, text)
	var stalled net.Conn
	require.Eventually(t, func() bool {
		stalled = beginUpload(t, s, shop+"/texts", text)
		if strings.Contains(s.Post(t, shop+"/texts?dry_run=true", large).Body, "--max-uploads") {
			return true
		}
		_ = stalled.Close() // It came second.
		return false
	}, time.Minute, 10*time.Millisecond)

	upload(t, s, shop+"/texts", "small ones are not limited")
	upload(t, s, "/v1/datasets/other/texts", large)

	require.NoError(t, stalled.Close())
	require.Eventually(t, func() bool { return s.Post(t, shop+"/texts", large).Status == 200 }, time.Minute, 10*time.Millisecond)
}

func TestWritesThatWaitForALockLeaveConnectionsForOthers(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	tx, err := s.SQL(t).Begin(t.Context())
	require.NoError(t, err)
	_, err = tx.Exec(t.Context(), `SELECT FROM covisit.user_ratings FOR UPDATE`)
	require.NoError(t, err)
	var writers sync.WaitGroup
	for range 60 {
		writers.Go(func() { assert.Equal(t, 200, s.Post(t, shop+"/ratings?on_repeat=sum", "u1,tea\n").Status) })
	}

	require.Eventually(t, func() bool { return s.Metric(t, `covisit_rows_read_total{kind="ratings"}`) == 21+60 }, time.Minute, 10*time.Millisecond)
	upload(t, s, "/v1/datasets/other/ratings?wait=true", "ann,tea\n")
	require.NotEmpty(t, scores(t, s.Get(t, shop+"/popular")))
	require.NoError(t, tx.Rollback(t.Context()))
	writers.Wait()
	require.Equal(t, "tea=60", ratings(t, s.Get(t, shop+"/users/u1/ratings"))[0])
}
