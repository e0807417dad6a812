package api_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// requireTexts compares a dataset's texts and their properties with some JSON Lines.
func requireTexts(t *testing.T, s *apitest.Server, dataset, want string) {
	t.Helper()
	require.Equal(t, want, s.Get(t, dataset+"/export/texts?format=jsonl").Is(t, http.StatusOK).Body)
}

func postAs(t *testing.T, s *apitest.Server, target, contentType, body string) apitest.Answer {
	t.Helper()
	return s.Do(t, apitest.Request{Method: http.MethodPost, Target: target, Body: body, Header: map[string]string{"Content-Type": contentType}})
}

func TestTextsComeWithPropertiesInEveryForm(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})

	const (
		table  = "name,text,year\na,\"Calm, they said.\nRough, it was.\nSo, so.\",1850\nb,Ahoy,\n"
		stored = `{"name":"a","text":"Calm, they said.\nRough, it was.\nSo, so.","year":1850}` + "\n" +
			`{"name":"b","text":"Ahoy","year":null}` + "\n"
	)
	postAs(t, s, shop+"/texts", "text/csv", table).Is(t, http.StatusOK)
	requireTexts(t, s, shop, stored)

	for name, c := range map[string]struct{ query, contentType, body string }{
		"csv":       {"", "text/csv; charset=utf-8", exported(t, s, "texts?bom=true")},
		"jsonl":     {"", "application/jsonl", stored},
		"parquet":   {"", "", exported(t, s, "texts?format=parquet")},
		"zip":       {"", "", zipOf(t, "corpus/part.csv", table)},
		"wildcard":  {"columns=*", "", table},
		"renamed":   {"columns=name:id,text:story,year:published", "", strings.Replace(table, "name,text,year", "id,story,published", 1)},
		"positions": {"columns=name:1,text:2,year:3", "", strings.TrimPrefix(table, "name,text,year\n")},
		"tabs":      {"", "text/tab-separated-values", "name\ttext\tyear\r\na\t\"Calm, they said.\nRough, it was.\nSo, so.\"\t1850\r\nb\tAhoy\t\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dataset := "/v1/datasets/" + name

			report := apitest.OK[service.Report](t, postAs(t, s, dataset+"/texts?"+c.query, c.contentType, c.body))
			assert.Equal(t, map[string]string{"year": "number"}, report.Properties)
			requireTexts(t, s, dataset, stored)
		})
	}
}

func TestAWholeBookFitsInOneCell(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})

	// Every line would pass for a row, and together they are longer than any other kind's row may be.
	book := numbered("", "Line #,and \"more\" of it than fits in a usual row.\r\n", 30_000)

	for name, c := range map[string]struct{ header, query, book string }{
		"named":             {"name,text\n", "columns=*", book},
		"positions":         {"", "columns=name:1,text:2", book},
		"unknown-names":     {"doc,story\n", "columns=name:1,text:2&header=true", book},
		"short-by-position": {"", "columns=name:1,text:2", strings.Repeat("In a gale; at sea\nof the whale; and more\n", 20)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			var file strings.Builder
			require.NoError(t, csv.NewWriter(&file).WriteAll([][]string{{"book", c.book}, {"copy", c.book}, {"note", "Short."}}))
			assert.EqualValues(t, 3, upload(t, s, "/v1/datasets/"+name+"/texts?"+c.query, c.header+file.String()).Rows)

			same := apitest.Rows[struct{ Name string }](t, s.SQL(t), `SELECT name FROM covisit.texts WHERE dataset = $1 AND text = $2`, name, c.book)
			assert.Len(t, same, 2)
		})
	}
}

func TestQuotesInUnquotedTabSeparatedTextsJoinNoRows(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})

	assert.EqualValues(t, 3, upload(t, s, shop+"/texts?columns=*", "name\ttext\na\t\"Call me, he said\nb\tplain\nc\tand so it ends.\"\n").Stored)
	assert.EqualValues(t, 1, upload(t, s, shop+"/texts?columns=*", "name\ttext\nd\t\"One\n\tindented\n\tparagraph\"\n").Stored)
}

func TestAFileIsOneTextUnlessItIsSaidToHoldRecords(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})

	report := upload(t, s, shop+"/texts?name=table", "name,text\na,b\n")
	assert.Equal(t, "text", report.Format)
	requireNotes(t, report, "may be a table")

	for query, table := range map[string]string{"": "id,tweet\n1,hi\n", "?name=play": "speaker,text\nAhab,Avast\n"} {
		report = apitest.OK[service.Report](t, postAs(t, s, shop+"/texts"+query, "text/csv", table))
		assert.Equal(t, "text", report.Format)
		requireNotes(t, report, "columns=text:body,*")
	}

	assert.Equal(t, "csv", apitest.OK[service.Report](t, postAs(t, s, shop+"/texts", "text/csv", "sep=;\nname;text\na;b\n")).Format)
	assert.Equal(t, "text", inspect(t, s, "", "Text, context and meaning\nThis essay is short.\nIt ends here.\n")[0].Format)
	assert.NotEqual(t, "texts", inspect(t, s, "", "user,content,timestamp\nann,v1,1700000000\nbo,v1,1700000060\n")[0].Kind)

	requireNotes(t, upload(t, s, shop+"/texts?name=poem", "Content\nto lie, and dream\n"))
	s.Post(t, shop+"/texts?columns=text:body", "Call me Ishmael.\n").Fails(t, 422, "missing_column")
}

func TestATextKeepsThePropertiesThatAnUploadLacks(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/texts", zipOf(t, "a.txt", "old words", "b.txt", "other words"))

	const about = shop + "/texts?properties_only=true&wait=true"
	report := upload(t, s, about, "file,year,author\na.txt,1850,Ann\nb.txt,1900,Bo\n")
	assert.Equal(t, map[string]string{"year": "number", "author": "text"}, report.Properties)

	upload(t, s, shop+"/texts?name=a.txt", "new words")
	upload(t, s, about, `{"name": "b.txt", "author": null}`)
	const stored = `{"name":"a.txt","text":"new words","author":"Ann","year":1850}` + "\n" +
		`{"name":"b.txt","text":"other words","author":null,"year":1900}` + "\n"
	requireTexts(t, s, shop, stored)
	assert.Equal(t, []string{"b.txt: other [words]"}, lines(t, s, "q=words&filter=text.year>1850"))

	for _, dryRun := range []string{"&dry_run=true", ""} {
		const unknown = "name,year\na.txt,1850\nb,1\nc,2\n"
		assert.Contains(t, s.Post(t, about+dryRun, unknown).Fails(t, 422, "text_not_found").Detail, `["b" "c"]`)

		report = upload(t, s, about+dryRun+"&on_error=skip", unknown)
		assert.Equal(t, []int64{3, 1, 2, 0}, []int64{report.Rows, report.Stored, report.Skipped, report.Duplicates})
	}

	retried := apitest.Request{
		Method: http.MethodPost, Target: about + "&on_error=skip", Body: "name,year\nb,1\na.txt,1850\n", Header: map[string]string{"Idempotency-Key": "k"},
	}
	first, again := apitest.OK[service.Report](t, s.Do(t, retried)), apitest.OK[service.Report](t, s.Do(t, retried))
	assert.EqualValues(t, 1, again.Skipped)
	assert.Equal(t, first.Notes, again.Notes)

	s.Post(t, about+"&mode=replace", "name,year\na.txt,1\n").Fails(t, 400, "bad_parameter")
	assert.Equal(t, map[string]string{"genre": "text"}, upload(t, s, about+"&dry_run=true", "name,genre\na.txt,x\n").Properties)
	requireTexts(t, s, shop, stored)

	var listed struct{ Results json.RawMessage }
	require.NoError(t, json.Unmarshal([]byte(s.Get(t, shop+"/texts?filter=text.year>0&offset=1").Body), &listed))
	assert.JSONEq(t, `[{"name": "b.txt", "bytes": 11, "properties": {"year": 1900}}]`, string(listed.Results))
}

func TestChangingTheTypeOfATextsPropertyLosesNoValue(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/texts?columns=*", "name,text,year\na,sea,1850\n")
	requireNotes(t, upload(t, s, shop+"/texts?columns=*&wait=true", "name,text,year\nb,sea,unknown\n"), `{"texts": {"properties": {"year": "text"}}}`)
	assert.Equal(t, []string{"a: [sea]"}, lines(t, s, "q=sea&filter=text.year!=nil"))

	s.Patch(t, shop+"/settings?wait=true", `{"texts": {"properties": {"year": "text"}}}`).Is(t, http.StatusOK)
	assert.Equal(t, []string{"b: [sea]"}, lines(t, s, `q=sea&filter=text.year=="unknown"`))

	s.Patch(t, shop+"/settings", `{"texts": {"properties": {"name": "text"}}}`).Fails(t, 422, "bad_setting")
}

func TestABuildTokenizesOnlyTheTextsThatHaveChanged(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})

	tokenized := func(jobID string) int {
		t.Helper()
		var job struct {
			Result struct {
				Tokenized int `json:"tokenized_texts"`
			}
		}
		require.NoError(t, json.Unmarshal([]byte(s.Get(t, "/v1/jobs/"+jobID).Body), &job))
		return job.Result.Tokenized
	}
	uploaded := func(query, body string) int {
		t.Helper()
		return tokenized(fmt.Sprint(upload(t, s, shop+"/texts?wait=true&columns=*"+query, body).Job.ID))
	}
	patched := func(patch string) int {
		t.Helper()
		s.Patch(t, shop+"/settings?wait=true", `{"texts": `+patch+`}`).Is(t, http.StatusOK)
		return tokenized(fmt.Sprint(apitest.OK[service.Dataset](t, s.Get(t, shop)).Texts.JobID))
	}

	assert.Equal(t, 3, uploaded("", "name,text\na,The sea\nc,a secret sea\ne,sea-bed\n"))

	s = s.Restart(t, apitest.Options{})
	assert.Equal(t, 1, uploaded("", "name,text\nb,open sea\n"))
	assert.Equal(t, 1, uploaded("", "name,text,year\na,The sea,1850\nb,calm sea,1851\n"))
	assert.Equal(t, 0, patched(`{"lowercase": true, "window": 3, "stop_words": ["a"]}`))
	assert.Equal(t, 4, patched(`{"dictionary": ["sea-bed"]}`))

	s.Delete(t, shop+"/texts/c?wait=true").Is(t, http.StatusOK)
	assert.Equal(t, []string{"a: The [sea]", "b: calm [sea]"}, lines(t, s, "q=sea"))
	assert.Empty(t, apitest.Rows[struct{ Number int }](t, s.SQL(t),
		`SELECT number FROM covisit.token_stream_parts WHERE position('secret' IN bytes) > 0`), "an erased text leaves no word behind")

	upload(t, s, "/v1/datasets/fresh/texts?columns=*", exported(t, s, "texts"))
	s.Patch(t, "/v1/datasets/fresh/settings?wait=true", s.Get(t, shop+"/settings").Body).Is(t, http.StatusOK)
	assert.Equal(t, s.Get(t, "/v1/datasets/fresh/export/word-pairs").Body, exported(t, s, "word-pairs"))
}

// The first release stored no index, and a build on Spark stores none.
func TestResultsWithoutAStoredIndexAreSearchedAllTheSame(t *testing.T) {
	t.Parallel()
	s := startLibrary(t)
	want := s.Get(t, shop+"/concordance?q=whale&fields=*").Is(t, http.StatusOK).Body

	s = s.Restart(t, apitest.Options{HoldBuilds: true})
	assert.Equal(t, want, s.Get(t, shop+"/concordance?q=whale&fields=*").Body)

	removed, err := s.SQL(t).Exec(t.Context(), `DELETE FROM covisit.token_stream_parts`)
	require.NoError(t, err)
	require.Positive(t, removed.RowsAffected())

	s = s.Restart(t, apitest.Options{HoldBuilds: true})
	assert.Equal(t, want, s.Get(t, shop+"/concordance?q=whale&fields=*").Body)
}
