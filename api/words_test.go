package api_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// neighbors spells a word's neighbors as "total: word=count …".
func neighbors(t *testing.T, s *apitest.Server, path string) string {
	t.Helper()
	list := apitest.OK[service.WordNeighbors](t, s.Get(t, shop+"/words/"+path))
	spelled := []string{fmt.Sprint(list.Total, ":")}
	for _, row := range list.Results {
		assert.Equal(t, float64(row.Count)/float64(list.Total), row.RelativeFrequency)
		spelled = append(spelled, fmt.Sprintf("%s=%d", row.Word, row.Count))
	}
	return strings.Join(spelled, " ")
}

func setTexts(t *testing.T, s *apitest.Server, settings string) {
	t.Helper()
	s.Patch(t, shop+"/settings?wait=true", `{"texts": null}`).Is(t, http.StatusOK)
	s.Patch(t, shop+"/settings?wait=true", `{"texts": {`+settings+`}}`).Is(t, http.StatusOK)
}

func TestTheWorkedExamplesOfWords(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/texts?wait=true", "W1 W2 W3 W4 W5 W6\njava is great - java is fun\n")
	for tokenizer, java := range map[string]string{
		"unicode": "6: is=3 great=2 fun=1", "hadoop": "6: great=2 is=2 fun=1", "whitespace": "6: great=2 is=2 -=1 fun=1",
	} {
		setTexts(t, s, `"tokenizer": "`+tokenizer+`"`)
		s = s.Restart(t, apitest.Options{})
		assert.Equal(t, "2: W2=1 W3=1", neighbors(t, s, "W1/neighbors"))
		assert.Equal(t, "4: W1=1 W2=1 W4=1 W5=1", neighbors(t, s, "W3/neighbors"))
		assert.Equal(t, "3: W3=1 W4=1 W6=1", neighbors(t, s, "W5/neighbors"))
		assert.Equal(t, java, neighbors(t, s, "java/neighbors"), tokenizer)
	}
}

func TestSettingsRecountTheStoredTexts(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/texts?wait=true", "The cat sat . Then\nthe cat ran\n")

	for settings, want := range map[string]string{
		`"window": 1, "direction": "left"`:                       "2: The=1 the=1",
		`"window": 1, "direction": "left", "lowercase": true`:    "2: the=2",
		`"direction": "right", "stop_words": ["sat"]`:            "2: Then=1 ran=1",
		`"direction": "left", "scope": "document"`:               "3: The=1 Then=1 the=1",
		`"direction": "right", "scope": "sentence", "window": 9`: "2: ran=1 sat=1",
	} {
		t.Run(settings, func(t *testing.T) {
			setTexts(t, s, settings)
			assert.Equal(t, want, neighbors(t, s, "cat/neighbors"))
		})
	}

	setTexts(t, s, `"tokenizer": "whitespace", "lowercase": true, "stop_words": ["THE"]`)
	assert.Equal(t, "3: cat=1 sat=1 then=1", neighbors(t, s, "-/neighbors?word=."))
	assert.Equal(t, "1: cat=1", neighbors(t, s, "RAN/neighbors"))
	assert.Contains(t, s.Get(t, shop+"/words/The/neighbors").Fails(t, http.StatusNotFound, "word_not_found").Detail, "stop word")
}

func TestPairsOfWordsAreTheSameInSQL(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	setTexts(t, s, `"tokenizer": "hadoop", "direction": "right"`)
	upload(t, s, shop+"/texts?wait=true", "new york is not new jersey - and new york is not old york\nold is old is old and new\n")

	for _, figure := range []string{"count", "relative_frequency", "pmi", "log_dice", "t_score", "llr"} {
		t.Run(figure, func(t *testing.T) {
			got := apitest.OK[service.Ranking[service.Collocation]](t, s.Get(t, shop+"/word-pairs?limit=1000&sort="+figure)).Results
			want := apitest.Rows[service.Collocation](t, s.SQL(t), `
			SELECT word, neighbor, count, relative_frequency, pmi, log_dice, t_score, llr FROM covisit.word_pairs
			ORDER BY round(`+figure+`::numeric, 9) DESC, word, neighbor`)
			require.Len(t, got, len(want))
			require.NotEmpty(t, got)
			for i, w := range want {
				g := got[i]
				require.Equal(t, []any{w.Word, w.Neighbor, w.Count}, []any{g.Word, g.Neighbor, g.Count})
				require.InDeltaSlice(t, []float64{w.RelativeFrequency, *w.PMI, *w.LogDice, *w.TScore, *w.LLR},
					[]float64{g.RelativeFrequency, *g.PMI, *g.LogDice, *g.TScore, *g.LLR}, 1e-9)
			}
		})
	}

	assert.Equal(t, "6: is=2 york=2", neighbors(t, s, "new/neighbors?min_count=2"))
	listed := apitest.OK[service.WordNeighbors](t, s.Get(t, shop+"/words/new/neighbors?offset=1&limit=1")).Results[0]
	assert.Equal(t, listed, apitest.OK[service.Collocation](t, s.Get(t, shop+"/words/new/neighbors/york")))
	assert.Equal(t, service.Collocation{Word: "old"}, apitest.OK[service.Collocation](t, s.Get(t, shop+"/words/jersey/neighbors/old")))
	s.Get(t, shop+"/words/new/neighbors/delhi").Fails(t, http.StatusNotFound, "word_not_found")
	s.Get(t, shop+"/word-pairs?sort=best").Fails(t, http.StatusBadRequest, "bad_parameter")

	want := []service.WordCount{{Word: "new", Count: 4}, {Word: "not", Count: 2}}
	assert.Equal(t, want, apitest.OK[service.Ranking[service.WordCount]](t, s.Get(t, shop+"/words?prefix=n")).Results)
	assert.Equal(t, want, apitest.Rows[service.WordCount](t, s.SQL(t), `SELECT word, count FROM covisit.words WHERE word LIKE 'n%' ORDER BY 1`))
}

func TestTextsAreNamedAndReplaced(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})

	texts := func() []service.TextSize {
		return apitest.OK[service.Ranking[service.TextSize]](t, s.Get(t, shop+"/texts")).Results
	}

	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	fmt.Fprint(zip, "tea old")
	require.NoError(t, zip.Close())
	s.Do(t, apitest.Request{Method: http.MethodPost, Target: shop + "/texts?name=a", Header: map[string]string{"Content-Encoding": "gzip"}, Body: packed.String()}).
		Is(t, http.StatusOK)
	s.Do(t, apitest.Form(t, shop+"/texts", apitest.File{Name: "b.txt", Content: "tea pot"}, apitest.File{Name: "c.txt", Content: "tea cup"})).Is(t, http.StatusOK)
	s.Do(t, apitest.Request{
		Method: http.MethodPost, Target: shop + "/texts?wait=true", Header: map[string]string{"Content-Type": "application/json"},
		Body: `[{"name": "a", "text": "tea older"}, {"name": "a", "text": "tea newest"}]`,
	}).Is(t, http.StatusOK)
	want := []service.TextSize{{Name: "a", Bytes: 10}, {Name: "b.txt", Bytes: 7}, {Name: "c.txt", Bytes: 7}}
	assert.Equal(t, want, texts())
	assert.Equal(t, want, apitest.Rows[service.TextSize](t, s.SQL(t), `SELECT name, bytes FROM covisit.texts ORDER BY name`))
	assert.Equal(t, "3: cup=1 newest=1 pot=1", neighbors(t, s, "tea/neighbors"))

	s.Do(t, apitest.Form(t, shop+"/texts?name=one", apitest.File{Name: "x", Content: "x"}, apitest.File{Name: "y", Content: "y"})).
		Fails(t, http.StatusBadRequest, "bad_parameter")
	assert.Contains(t, s.Post(t, shop+"/texts", "\xb2\xdc\xb2\xd9").Fails(t, http.StatusUnprocessableEntity, "invalid_text").Detail, "encoding=")

	// Without a name, the same text is stored once.
	upload(t, s, shop+"/texts?mode=replace", "tea again")
	upload(t, s, shop+"/texts?wait=true", "tea again")
	assert.Len(t, texts(), 1)
	assert.Equal(t, "1: again=1", neighbors(t, s, "tea/neighbors"))
}

func TestALineFarLongerThanATablesLimit(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	setTexts(t, s, `"window": 1, "direction": "right"`)
	upload(t, s, shop+"/texts?wait=true", strings.Repeat("tick tock ", 300_000))
	assert.Equal(t, "299999: tick=299999", neighbors(t, s, "tock/neighbors"))
}
