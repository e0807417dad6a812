package api_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

type counts struct{ Rows, Stored, Duplicates, Skipped, Ignored int64 }

func countsOf(r service.Report) counts {
	return counts{r.Rows, r.Stored, r.Duplicates, r.Skipped, r.Ignored}
}

func TestEveryFormOfUploadStoresTheSame(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	const tea, jam = `{"user":7,"item":"thé","rating":4.5}`, `{"user":"7","item":"jam","rating":2}`
	for i, c := range []struct{ query, contentType, body string }{
		{"", "application/x-www-form-urlencoded", "7,thé,4.5\n7,jam,2"},
		{"", "text/csv", "\ufeffRating,User ID,item\r\n4.5,7,thé\r\n\r\n2,7,\"jam\"\r\n"},
		{"", "", "7\tthé\t4.5\n7\tjam\t2\n"},
		{"", "", "7::thé::4.5::1365029107\n7::jam::2::1365029108\n"},
		{"", "application/json", "[" + tea + "," + jam + "]"},
		{"", "text/plain", tea + "\n" + jam + "\n"},
		{"", "text/csv; charset=windows-1252", "7,th\xe9,4.5\n7,jam,2\n"},
		{"?encoding=windows-1252", "", "7,th\xe9,4.5\n7,jam,2\n"},
		{"?separator=;&header=false", "", "7;thé;4.5\n7;jam;2\n"},
		{"?columns=user:who,item:1,rating:stars", "", "what,who,stars\nthé,7,4.5\njam,7,2\n"},
	} {
		t.Run(fmt.Sprintf("%s %s %.20q", c.query, c.contentType, c.body), func(t *testing.T) {
			dataset := fmt.Sprint("/v1/datasets/d", i)
			request := apitest.Request{Method: "POST", Target: dataset + "/ratings" + c.query, Header: map[string]string{"Content-Type": c.contentType}, Body: c.body}
			assert.Equal(t, counts{Rows: 2, Stored: 2}, countsOf(apitest.OK[service.Report](t, s.Do(t, request))))
			assert.Equal(t, []string{"thé=4.5", "jam=2"}, ratings(t, s.Get(t, dataset+"/users/7/ratings")))
		})
	}

	report := apitest.OK[service.Report](t, s.Do(t, apitest.Form(t, shop+"/ratings",
		apitest.File{Name: "a.tsv", Content: "user\titem\trating\n7\tjam\t5"},
		apitest.File{Name: "b.json", Content: tea},
		apitest.File{Name: "c.csv", Content: "7,jam,2"})))
	assert.Equal(t, counts{Rows: 3, Stored: 2, Duplicates: 1}, countsOf(report))
	assert.Equal(t, "\t", report.Separator)
	assert.True(t, report.Header)
	assert.Equal(t, []string{"thé=4.5", "jam=2"}, ratings(t, s.Get(t, shop+"/users/7/ratings")))

	upload(t, s, shop+"/ratings?time_format=%25d/%25m/%25Y&timezone=Asia/Tokyo", "8,tea,1,02/03/2024\n")
	assert.Contains(t, s.Get(t, shop+"/users/8/ratings").Body, "2024-03-01T15:00:00Z")
}

func TestWait(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	assert.EqualValues(t, "queued", upload(t, s, shop+"/ratings", "u,a\n").Job.State)

	for _, timeout := range []string{"0", "0.05"} {
		t.Run(timeout, func(t *testing.T) {
			report := apitest.As[service.Report](t, s.Post(t, shop+"/ratings?wait=true&timeout="+timeout, "u,b\n"), 202)
			assert.EqualValues(t, "queued", report.Job.State)
			assert.EqualValues(t, 1, report.Stored)
		})
	}

	s.RunBuilds(t)
	assert.EqualValues(t, "done", upload(t, s, shop+"/ratings?wait=true", "v,b\n").Job.State)
	assert.Equal(t, []string{"b=2", "a=1"}, scores(t, s.Get(t, shop+"/popular")))

	s.HoldBuilds()
	s.Service.Drain()
	s.Post(t, shop+"/ratings?wait=true&timeout=3600", "w,b\n").Is(t, 202)
}

func TestDryRunReportsAndStoresNothing(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	const file = "u,a,1\nu,a,2\nu,b,x\nv,a,1\n"
	dry := upload(t, s, shop+"/ratings?dry_run=true&wait=true&on_error=skip", file)
	assert.Equal(t, counts{Rows: 4, Stored: 2, Duplicates: 1, Skipped: 1}, countsOf(dry))
	assert.True(t, dry.DryRun)
	assert.Nil(t, dry.Job)
	s.Post(t, shop+"/ratings?dry_run=true", file).Fails(t, 422, "bad_rows")
	assert.Empty(t, datasetNames(t, s.Get(t, "/v1/datasets")))

	stored := upload(t, s, shop+"/ratings?on_error=skip", file)
	assert.Equal(t, countsOf(dry), countsOf(stored))
	assert.Equal(t, dry.Errors, stored.Errors)
	require.Len(t, stored.Errors, 1)
	assert.Equal(t, 3, stored.Errors[0].Line)
	assert.Equal(t, "rating", stored.Errors[0].Column)

	upload(t, s, shop+"/ratings?dry_run=true&mode=replace", "w,c\n")
	assert.Equal(t, []string{"a=2"}, ratings(t, s.Get(t, shop+"/users/u/ratings")))
}

func TestReplaceSwapsOneDatasetsRatings(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	upload(t, s, "/v1/datasets/other/ratings", "u2,kept\n")
	upload(t, s, shop+"/ratings?mode=replace&on_repeat=sum&wait=true", "u1,i101,1\nu1,i101,1\n")
	assert.Equal(t, []string{"i101=1"}, scores(t, s.Get(t, shop+"/popular")))
	assert.Equal(t, []string{"i101=2"}, ratings(t, s.Get(t, shop+"/users/u1/ratings")))
	assert.Empty(t, ratings(t, s.Get(t, shop+"/users/u2/ratings")))
	assert.Equal(t, []string{"kept=1"}, ratings(t, s.Get(t, "/v1/datasets/other/users/u2/ratings")))
}
