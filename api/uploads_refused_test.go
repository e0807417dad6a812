package api_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/api"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

func TestARefusedUploadChangesNothing(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := startShop(t)
	before := s.Get(t, "/v1/datasets").Body
	for _, c := range []struct {
		query, body  string
		status       int
		code, detail string
	}{
		{"", "u1,a,1\nu1,b,NaN\n", 422, "bad_rows", "on_error=skip"},
		{"", "u1,a,1\nu1,b,Inf\n", 422, "bad_rows", "line 2"},
		{"", "u1,a,1\nu1,b,\n", 422, "bad_rows", "line 2"},
		{"", "u1,a,1\nu1,b\x00c,1\n", 422, "bad_rows", "line 2"},
		{"", "u1,a,1\nu1," + strings.Repeat("x", 513) + ",1\n", 422, "bad_rows", "512"},
		{"", "", 422, "no_rows", "empty"},
		{"?mode=replace", "u1,a,1\nu1,b,x\n", 422, "bad_rows", "1 of 2"},
		{"?mode=replace", "user,item\n", 422, "no_rows", "erase"},
		{"?on_error=skip", "user,item,rating\nu1,a,x\n", 422, "bad_rows", "Every row"},
		{"?mode=append", "u1,a\n", 400, "bad_parameter", "merge, replace"},
		{"?on_error=ignore", "u1,a\n", 400, "bad_parameter", "fail, skip"},
		{"?on_repeat=max", "u1,a\n", 400, "bad_parameter", "last, sum"},
		{"?timeout=3601", "u1,a\n", 400, "bad_parameter", "3600"},
		{"?timeout=NaN", "u1,a\n", 400, "bad_parameter", "timeout"},
		{"?dry_run", "u1,a\n", 400, "bad_parameter", "true or false"},
		{"?dry_run=true&dry_run=false", "u1,a\n", 400, "bad_parameter", "once"},
		{"?dryrun=true", "u1,a\n", 400, "unknown_parameter", "dry_run"},
	} {
		t.Run(fmt.Sprintf("%s %.30q", c.query, c.body), func(t *testing.T) {
			for _, dataset := range []string{shop, "/v1/datasets/new"} {
				assert.Contains(t, s.Post(t, dataset+"/ratings"+c.query, c.body).Fails(t, c.status, c.code).Detail, c.detail)
			}
		})
	}

	assert.JSONEq(t, before, s.Get(t, "/v1/datasets").Body)
	assert.Equal(t, u1Scores, scores(t, s.Get(t, forU1)))
}

func TestOnlyTheFirstHundredBadRowsAreListed(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	file := "user,item,rating\nu,a,1\n" + strings.Repeat("u,b,x\n", 150)
	problem := s.Post(t, shop+"/ratings", file).Fails(t, 422, "bad_rows")
	require.Len(t, problem.Errors, 100)
	assert.Equal(t, 102, problem.Errors[99].Line)

	report := upload(t, s, shop+"/ratings?on_error=skip", file)
	assert.Equal(t, counts{Rows: 151, Stored: 1, Skipped: 150}, countsOf(report))
	assert.Equal(t, problem.Errors, report.Errors)
}

func TestAFormIsRefusedAsAWhole(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	good := apitest.File{Name: "good.csv", Content: "u,a,1\nu,b,2\n"}
	mixed := apitest.File{Name: "mixed.csv", Content: "u,c,1\nu,d,x\n"}
	bad := apitest.File{Name: "bad.csv", Content: "user,item,rating\n\nu,e,x\n"}

	problem := s.Do(t, apitest.Form(t, shop+"/ratings", good, mixed)).Fails(t, 422, "bad_rows")
	assert.Contains(t, problem.Detail, `line 2 of "mixed.csv"`)
	assert.Equal(t, "mixed.csv", problem.Errors[0].File)

	// Rows that were skipped in an earlier file are not why this one is refused.
	problem = s.Do(t, apitest.Form(t, shop+"/ratings?on_error=skip", mixed, bad)).Fails(t, 422, "bad_rows")
	assert.Contains(t, problem.Detail, `line 3 of "bad.csv"`)
	assert.Len(t, problem.Errors, 1)

	// Skipping would not help, so it is not offered.
	assert.NotContains(t, s.Do(t, apitest.Form(t, shop+"/ratings", good, bad)).Fails(t, 422, "bad_rows").Detail, "on_error")

	s.Do(t, apitest.Form(t, shop+"/ratings")).Fails(t, 422, "no_rows")

	form := apitest.Form(t, shop+"/ratings", good)
	whole := form.Body
	form.Body, _, _ = strings.Cut(whole, "u,b")
	s.Do(t, form).Fails(t, 400, "bad_form")
	form.Body = strings.Replace(whole, `name="file"; filename="good.csv"`, `name="mode"`, 1)
	assert.Contains(t, s.Do(t, form).Fails(t, 400, "bad_parameter").Detail, "query")

	assert.Empty(t, datasetNames(t, s.Get(t, "/v1/datasets")))
}

func TestAClientThatHangsUpStoresNothing(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	rows := strings.Repeat("ann,tea,1\n", 1000)
	for _, rest := range []string{
		fmt.Sprintf("Content-Length: %d\r\n\r\n%s", 2*len(rows), rows),
		fmt.Sprintf("Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n", len(rows), rows),
		"Content-Length: 1000\r\n\r\n" + `{"user":"ann","item":"tea"}` + "\n",
		"Content-Length: 1000\r\n\r\n" + `[{"user":"ann","item":"tea"}]`,
	} {
		t.Run(fmt.Sprintf("%.30q", rest), func(t *testing.T) {
			conn, err := net.Dial("tcp", s.Address())
			require.NoError(t, err)
			_, err = io.WriteString(conn, "POST "+shop+"/ratings?on_error=skip HTTP/1.1\r\nHost: localhost\r\n"+rest)
			require.NoError(t, err)
			// Closing one direction lets the test see when the server has finished.
			require.NoError(t, conn.(*net.TCPConn).CloseWrite())
			response, err := http.ReadResponse(bufio.NewReader(conn), nil)
			require.NoError(t, err)
			body, err := io.ReadAll(response.Body)
			require.NoError(t, err)
			apitest.Answer{Status: response.StatusCode, Body: string(body)}.Fails(t, 400, "body_cut_short")
			require.NoError(t, conn.Close())
		})
	}

	assert.Empty(t, datasetNames(t, s.Get(t, "/v1/datasets")))
}

func TestTheBodyLimit(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true, API: api.Options{MaxUploadBytes: 1000}})
	full := strings.Repeat("ann,tea,1\n", 100)
	for _, chunked := range []bool{false, true} {
		for _, request := range []apitest.Request{
			{Method: "POST", Target: shop + "/ratings?on_error=skip", Body: full + "\n"},
			apitest.Form(t, shop+"/ratings", apitest.File{Name: "a.csv", Content: full}),
		} {
			request.Chunked = chunked
			assert.Contains(t, s.Do(t, request).Fails(t, 413, "body_too_large").Detail, "1000 bytes")
		}
	}

	assert.Empty(t, datasetNames(t, s.Get(t, "/v1/datasets")))
	report := apitest.OK[service.Report](t, s.Do(t, apitest.Request{Method: "POST", Target: shop + "/ratings", Body: full, Chunked: true}))
	assert.EqualValues(t, 100, report.Rows)
}
