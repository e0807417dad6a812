package api_test

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/client"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// zipOf returns an archive of files, each given as its name and then its content.
func zipOf(t *testing.T, namesAndContents ...string) string {
	t.Helper()

	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for i := 0; i < len(namesAndContents); i += 2 {
		member, err := archive.Create(namesAndContents[i])
		require.NoError(t, err)

		_, err = member.Write([]byte(namesAndContents[i+1]))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())

	return file.String()
}

func TestAZipArchiveIsItsFiles(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true, Limits: service.Limits{ExpandedBytes: 1 << 20}})

	days := zipOf(t,
		"days/", "", "days/02.csv", "item,user,rating,shop\na,u,5,x\n", "days/01.jsonl", `{"user":"u","item":"a","rating":1,"note":""}`,
		"days/README.txt", "Made up.", "__MACOSX/days/._01.csv", "\x00\x05", "days/.DS_Store", "\x00", "days/empty.csv", "")
	report := upload(t, s, shop+"/ratings", days)
	assert.EqualValues(t, 2, report.Rows)
	assert.Equal(t, []string{"note", "shop"}, report.IgnoredColumns)
	assert.Contains(t, notesOf(report), "days/README.txt")
	assert.Equal(t, []string{"a=5"}, ratings(t, s.Get(t, shop+"/users/u/ratings")), "the files go by name")

	mixed := zipOf(t, "ml/ratings.csv", "userId,movieId,rating\nu,b,4\n", "ml/tags.csv", "userId,movieId,tag\nu,a,dull\n")
	assert.Contains(t, s.Post(t, shop+"/ratings", mixed).Fails(t, 422, "mixed_archive").Detail, "include=")
	upload(t, s, shop+"/ratings?include=rat*.csv", mixed)
	assert.EqualValues(t, 2, upload(t, s, shop+"/ratings?dry_run=true&columns=user:userId,item:movieId", mixed).Stored)
	assert.EqualValues(t, 2, upload(t, s, shop+"/ratings?dry_run=true", zipOf(t, "a.csv", "uid,sku\nu,c\n", "b.csv", "u,d\n")).Stored)

	for name, c := range map[string]struct {
		query, file string
		status      int
		code        string
	}{
		"a bad row":         {"", zipOf(t, "a.csv", "u,c,1\n", "b.csv", "u,d,1\nu,e,x\n"), 422, "bad_rows"},
		"other columns":     {"", zipOf(t, "a.csv", "user,item\nu,c\n", "b.csv", "user,item,tag\nu,d,x\n"), 422, "mixed_archive"},
		"a header in one":   {"", zipOf(t, "a.csv", "item,user\nc,u\n", "b.csv", "d,u\n"), 422, "mixed_archive"},
		"cut short":         {"", mixed[:len(mixed)-30], 422, "invalid_file"},
		"damaged content":   {"", strings.Replace(days, days[150:160], "0123456789", 1), 422, "invalid_file"},
		"nothing included":  {"?include=x.csv", mixed, 422, "no_rows"},
		"no pattern":        {"?include=[", mixed, 400, "bad_parameter"},
		"no archive":        {"?include=x.csv", "u,c,1\n", 422, "content_mismatch"},
		"one within":        {"", zipOf(t, "inner.zip", mixed), 422, "unsupported_format"},
		"a document":        {"", zipOf(t, "[Content_Types].xml", "", "word/document.xml", "u,c"), 422, "unsupported_format"},
		"too much together": {"", zipOf(t, "a", strings.Repeat("\n", 600_000), "b", strings.Repeat("\n", 600_000)), 413, "expands_too_far"},
	} {
		problem := s.Post(t, shop+"/ratings"+c.query, c.file).Fails(t, c.status, c.code)
		if name == "a bad row" {
			assert.Equal(t, "b.csv", problem.Errors[0].File)
		}
	}
	assert.Equal(t, []string{"a=5", "b=4"}, ratings(t, s.Get(t, shop+"/users/u/ratings")))

	upload(t, s, shop+"/texts", zipOf(t, "1850/sea.txt", "The sea.", "1851/sea.txt", "The sea again.", "more.jsonl", `{"name":"n","text":"x"}`))

	var names []string
	for _, text := range apitest.OK[client.Texts](t, s.Get(t, shop+"/texts")).Results {
		names = append(names, text.Name)
	}
	assert.Equal(t, []string{"1850/sea.txt", "1851/sea.txt", "n"}, names)
}
