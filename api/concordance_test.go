package api_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/client"
	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// library is made up.
var library = map[string]string{
	"early": "“The white whale!” he cried.\r\nThe white\r\nwhale swam; the grey whale’s calf swam.",
	"late":  "A cafe\u0301 by the sea. The white ship left the white whale behind.",
}

// startLibrary starts a server whose shop has the library, in lower case.
func startLibrary(t *testing.T) *apitest.Server {
	t.Helper()
	s := apitest.Start(t, apitest.Options{})
	s.Patch(t, shop+"/settings", `{"texts": {"lowercase": true}}`).Is(t, http.StatusOK)

	records, err := json.Marshal([]map[string]any{
		{"name": "early", "text": library["early"], "year": 1851}, {"name": "late", "text": library["late"], "year": 1950},
	})
	require.NoError(t, err)
	postAs(t, s, shop+"/texts?wait=true", "application/json", string(records)).Is(t, http.StatusOK)

	return s
}

// escaped encodes a query that is written as people would read it.
func escaped(query string) string {
	var parameters []string
	for parameter := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(parameter, "=")
		parameters = append(parameters, name+"="+url.QueryEscape(value))
	}
	return strings.Join(parameters, "&")
}

// lines spells a concordance as "text: left [match] right".
func lines(t *testing.T, s *apitest.Server, query string) (spelled []string) {
	t.Helper()
	for _, line := range apitest.OK[client.Concordance](t, s.Get(t, shop+"/concordance?"+escaped(query))).Results {
		spelled = append(spelled, fmt.Sprintf("%s: %s[%s]%s", line.Text, line.Left, line.Match, line.Right))
	}
	return spelled
}

func TestAConcordanceShowsLinesAsTheyWereWritten(t *testing.T) {
	t.Parallel()
	s := startLibrary(t)

	for query, want := range map[string][]string{
		"q=WHITE whale&width=1":                                      {"early: The [white whale]!” he", "early: The [white\r\nwhale] swam", "late: the [white whale] behind"},
		"q=white whale&width=2&limit=1":                              {"early: “The [white whale]!” he cried"},
		"q=white whale&width=2&offset=2":                             {"late: left the [white whale] behind."},
		"q=white whale&width=1&sort=right":                           {"late: the [white whale] behind", "early: The [white whale]!” he", "early: The [white\r\nwhale] swam"},
		"q=swam&width=1&sort=left":                                   {"early: calf [swam].", "early: whale [swam]; the"},
		"q=the * whale*&width=0&offset=2":                            {"early: [the grey whale’s]", "late: [the white whale]"},
		"q=café&width=0":                                             {"late: [cafe\u0301]"},
		"q=whale&width=0&filter=text.year>1900":                      {"late: [whale]"},
		`q=s*&width=0&filter=text.name=="late"`:                      {"late: [sea]", "late: [ship]"},
		"q=white&width=1&near=ship":                                  {"late: The [white] ship"},
		"q=the&width=2&near=white&window=1&direction=right&offset=2": {"late: the sea. [The] white ship", "late: ship left [the] white whale"},
		"q=swam a": nil,
	} {
		t.Run(query, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, want, lines(t, s, query))
		})
	}

	all := apitest.OK[client.Concordance](t, s.Get(t, shop+"/concordance?q=*&limit=20&fields=year"))
	assert.EqualValues(t, 27, all.Total)
	for _, line := range all.Results {
		text := library[line.Text]
		assert.True(t, strings.HasSuffix(text[:line.Offset], line.Left) && strings.HasPrefix(text[line.Offset:], line.Match+line.Right), line)
		assert.Contains(t, *line.Properties, "year")
	}
}

func TestNGramsAreTheCommonestSequencesOfOneScope(t *testing.T) {
	t.Parallel()
	s := startLibrary(t)

	grams := func(query string) (spelled []string) {
		for _, gram := range apitest.OK[client.NGrams](t, s.Get(t, shop+"/ngrams?"+escaped(query))).Results {
			spelled = append(spelled, fmt.Sprintf("%s %d/%d", strings.Join(gram.Words, " "), gram.Count, gram.Texts))
		}
		return spelled
	}

	assert.Equal(t, []string{"the white 4/2", "white whale 2/2", "a café 1/1"}, grams("n=2&limit=3"))
	assert.Equal(t, []string{"white whale 2/2"}, grams("n=2&offset=1&min_count=2"))
	assert.Equal(t, []string{"the white whale 2/2", "the grey whale’s 1/1"}, grams("q=the * WHALE*"))
	assert.Equal(t, []string{"ship left 1/1", "white ship 1/1"}, grams("n=2&q=ship"))
	assert.Equal(t, []string{"the white 2/1"}, grams("n=2&min_count=2&filter=text.year<1900"))

	s.Patch(t, shop+"/settings?wait=true", `{"texts": {"scope": "document", "stop_lists": ["english"]}}`).Is(t, http.StatusOK)
	assert.Equal(t, []string{"white whale 3/2"}, grams("n=2&min_count=2"))
	assert.Len(t, lines(t, s, "q=the white"), 4, "a concordance finds stop words too")
	assert.Contains(t, s.Get(t, shop+"/ngrams?q=the").Body, "is a stop word")
}

func TestKeywordsCompareTwoDatasetsOrTwoPartsOfOne(t *testing.T) {
	t.Parallel()
	s := startLibrary(t)
	for name, text := range library {
		s.Patch(t, "/v1/datasets/"+name+"/settings", `{"texts": {"lowercase": true}}`).Is(t, http.StatusOK)
		upload(t, s, "/v1/datasets/"+name+"/texts?wait=true", text)
	}
	keywords := func(target string) service.Keywords {
		return apitest.OK[service.Keywords](t, s.Get(t, target+"&limit=100"))
	}

	parts := keywords(shop + "/keywords?filter=text.year%3C1900")
	assert.Equal(t, []int64{14, 13}, []int64{parts.Tokens, parts.ReferenceTokens})
	assert.Equal(t, parts.Results, keywords("/v1/datasets/early/keywords?reference=late").Results)
	assert.Equal(t, parts.Results, keywords(shop+"/keywords?filter=text.year%3C1900&reference=late").Results)

	// The table of "swam" is (2, 0, 12, 13).
	first, last := parts.Results[0], parts.Results[len(parts.Results)-1]
	assert.Equal(t, []any{"swam", int64(2), int64(0)}, []any{first.Word, first.Count, first.ReferenceCount})
	assert.InDelta(t, 2.775553, first.LLR, 1e-6)
	assert.InDelta(t, 1.893085, first.LogRatio, 1e-6)
	assert.Equal(t, "ship", last.Word)
	assert.Negative(t, last.LLR)

	s.Patch(t, "/v1/datasets/late/settings?wait=true", `{"texts": {"lowercase": false, "stop_words": ["swam"]}}`).Is(t, http.StatusOK)
	unlike := keywords("/v1/datasets/early/keywords?reference=late")
	assert.EqualValues(t, 12, unlike.Tokens, "a stop word of either side is left out of both")
	assert.Contains(t, strings.Join(unlike.Notes, " "), "texts.lowercase")

	assert.Contains(t, keywords(shop + "/keywords?filter=true").Notes[0], "none is left")
	assert.Contains(t, s.Get(t, shop+"/keywords?reference=none").Fails(t, 404, "dataset_not_found").Detail, "reference")

	s.Key = newKey(t, s, `{"role": "admin"}`).Secret
	s.Key = newKey(t, s, `{"role": "admin", "datasets": ["shop", "early"]}`).Secret
	for _, route := range []string{"/keywords", "/export/keywords"} {
		s.Get(t, shop+route+"?reference=early").Is(t, http.StatusOK)
		s.Get(t, shop+route+"?reference=late").Fails(t, 403, "dataset_forbidden")
		s.Get(t, shop+route+"?reference=none").Fails(t, 403, "dataset_forbidden")
	}
}

func TestAQuerysOwnWindowAndFilterGiveWhatABuildWould(t *testing.T) {
	t.Parallel()
	s := startLibrary(t)
	before := apitest.OK[service.Dataset](t, s.Get(t, shop)).Texts.Version

	const built = "/v1/datasets/built"
	s.Patch(t, built+"/settings", `{"texts": {"lowercase": true, "window": 4, "direction": "left"}}`).Is(t, http.StatusOK)
	upload(t, s, built+"/texts?wait=true", library["late"])

	const own = "window=4&direction=left&filter=text.year%3E1900"
	want := apitest.OK[service.WordNeighbors](t, s.Get(t, built+"/words/white/neighbors?sort=llr&offset=1"))
	got := apitest.OK[service.WordNeighbors](t, s.Get(t, shop+"/words/White/neighbors?sort=llr&offset=1&"+own))
	require.NotEmpty(t, want.Results)
	assert.Equal(t, want.Results, got.Results)
	assert.Equal(t, want.Total, got.Total)

	for _, neighbor := range []string{"the", "behind"} {
		assert.Equal(t, s.Get(t, built+"/words/white/neighbors/"+neighbor).Body, s.Get(t, shop+"/words/white/neighbors/"+neighbor+"?"+own).Body)
	}
	assert.Equal(t, s.Get(t, built+"/export/words").Body, exported(t, s, "words?filter=text.year%3E1900"))

	assert.Equal(t, "0:", neighbors(t, s, "swam/neighbors?"+own), "the word is known, but not in those texts")
	assert.Equal(t, before, apitest.OK[service.Dataset](t, s.Get(t, shop)).Texts.Version)
}

func TestPairsWithoutMirrorsComeOnceInTheirCommonerOrder(t *testing.T) { //nolint:tparallel // Its cases take turns on one server.
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/texts", "Moby Dick\nMoby Dick\nDick Moby\nb a\na b\nho ho\nzip code\n")

	for direction, want := range map[string]string{
		"both":  "Moby Dick 3, a b 2, ho ho 2, zip code 1",
		"right": "Moby Dick 2, a b 1, ho ho 1, zip code 1",
		"left":  "Dick Moby 2, a b 1, code zip 1, ho ho 1",
	} {
		t.Run(direction, func(t *testing.T) {
			setTexts(t, s, `"direction": "`+direction+`"`)
			mirrored := apitest.OK[client.WordPairs](t, s.Get(t, shop+"/word-pairs?sort=count"))
			once := apitest.OK[client.WordPairs](t, s.Get(t, shop+"/word-pairs?sort=count&mirrored=false"))

			var spelled []string
			for _, pair := range once.Results {
				assert.Contains(t, mirrored.Results, pair)
				spelled = append(spelled, fmt.Sprint(pair.Word, " ", *pair.Neighbor, " ", pair.Count))
			}
			assert.Equal(t, want, strings.Join(spelled, ", "))
			assert.ElementsMatch(t, once.Results, exportedRows[client.Collocation](t, s, "word-pairs?format=jsonl&mirrored=false"))
		})
	}
}

func TestEachListOfWordsIsExportedAsItIsListed(t *testing.T) {
	t.Parallel()
	s := startLibrary(t)

	for table, list := range map[string]string{
		"words?prefix=w":                             "words?prefix=w",
		"concordance?q=the&sort=right&width=2":       "concordance?q=the&sort=right&width=2",
		"ngrams?n=2&q=white":                         "ngrams?n=2&q=white",
		"keywords?filter=text.year%3E1900":           "keywords?filter=text.year%3E1900",
		"neighbors?word=white&sort=pmi":              "words/white/neighbors?sort=pmi",
		"neighbors?word=white&window=1&min_count=2":  "words/white/neighbors?window=1&min_count=2",
		"concordance?q=white&near=whale&window=1":    "concordance?q=white&near=whale&window=1",
		"keywords?reference=shop&filter=text.year>0": "keywords?reference=shop&filter=text.year>0",
	} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			want := apitest.OK[struct{ Results []map[string]any }](t, s.Get(t, shop+"/"+list+"&limit=1000")).Results
			require.NotEmpty(t, want)

			assert.Equal(t, want, exportedRows[map[string]any](t, s, table+"&format=jsonl"))
			assert.Equal(t, want[:1], exportedRows[map[string]any](t, s, table+"&format=jsonl&limit=1"))
			assert.True(t, strings.HasPrefix(exported(t, s, table+"&format=parquet"), "PAR1"))
		})
	}

	upload(t, s, shop+"/texts?wait=true&columns=*", "name,text,left\nsum,=cmd sum,x\n")
	assert.Equal(t, "text,offset,left,match,right,properties.left\nsum,5,\"'=cmd \",sum,,x\n", exported(t, s, "concordance?q=sum&fields=left"))
}

func TestHeadOnAnExportRefusesWhatGetWould(t *testing.T) {
	t.Parallel()
	s := startLibrary(t)
	upload(t, s, shop+"/restaurants?wait=true", "dish_id,restaurant_id,rating,sales\n1,inn,4,20\n")
	upload(t, s, shop+"/shops", "restaurant_id,city\ninn,Lyon\n")

	for table, status := range map[string]int{
		"words?filter=text.year>1900":                 200,
		"words?filter=text.yaer>1900":                 400,
		"ngrams?filter=(":                             400,
		"concordance?q=whale&fields=year":             200,
		"concordance?q=whale&fields=author":           400,
		"concordance?q=?!":                            400,
		"neighbors?word=white&format=parquet":         200,
		"neighbors?word=walrus":                       404,
		"keywords?reference=absent":                   404,
		"top-restaurants?group_by=city":               200,
		"top-restaurants?group_by=town":               400,
		"top-restaurants?filter=restaurant.town!=nil": 400,
	} {
		t.Run(table, func(t *testing.T) {
			t.Parallel()
			target := shop + "/export/" + table

			s.Get(t, target).Is(t, status)
			s.Do(t, apitest.Request{Method: http.MethodHead, Target: target}).Is(t, status)
		})
	}
}

func TestAWordThatIsNotFoundGetsTheNearOnes(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	s.Patch(t, shop+"/settings", `{"texts": {"stop_lists": ["english"]}}`).Is(t, http.StatusOK)
	upload(t, s, shop+"/texts?wait=true", "The ship’s ships, Moby Dick, a Café, whale whale while. 关云长")

	for word, want := range map[string]struct {
		near   []string
		advice string
	}{
		"ship's":    {[]string{"ship’s", "ships"}, `"ship’s"`},
		"cafe":      {[]string{"Café"}, "Did you mean"},
		"whael":     {[]string{"whale"}, "Did you mean"},
		"Moby Dick": {nil, "/concordance?q=Moby Dick"},
		"wha*":      {nil, "/concordance?q=wha*"},
		"云长":        {[]string{"关云长"}, "texts.dictionary"},
		"The":       {nil, "stop word"},
		"kraken":    {nil, "/words?prefix="},
	} {
		for _, query := range []string{"", "?window=1"} {
			t.Run(word+query, func(t *testing.T) {
				t.Parallel()
				problem := apitest.As[client.Problem](t, s.Get(t, shop+"/words/"+url.PathEscape(word)+"/neighbors"+query), 404)
				assert.Equal(t, "word_not_found", problem.Code)
				assert.Equal(t, want.near, problem.Suggestions)
				assert.Contains(t, problem.Detail, want.advice)
			})
		}
	}

	assert.Contains(t, s.Get(t, shop+"/concordance?q=ship's").Is(t, http.StatusOK).Body, "ship’s")
	assert.Contains(t, s.Get(t, shop+"/concordance?q=*'s").Is(t, http.StatusOK).Body, "*’s")
}

func TestTheDictionaryKeepsWordsWhole(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{})
	upload(t, s, shop+"/texts?name=t&wait=true", "关云长曰：云长大喜。An e-mail from New York.")

	cut := apitest.OK[service.Concordance](t, s.Get(t, shop+"/concordance?q=云长"))
	assert.EqualValues(t, 1, cut.Total, "the other is within 关云长")
	assert.Contains(t, strings.Join(cut.Notes, " "), "texts.dictionary")

	setTexts(t, s, `"dictionary": ["云长", "e-mail ", "New York"], "window": 1`)
	assert.Equal(t, "4: 曰=2 关=1 大喜=1", neighbors(t, s, "云长/neighbors"))
	assert.Equal(t, "2: New York=1 e-mail=1", neighbors(t, s, "from/neighbors"))
	assert.Equal(t, []string{"t: [from New York]"}, lines(t, s, "q=from New York&width=0"))
}

func TestBadQuestionsAboutWordsAreExplained(t *testing.T) {
	t.Parallel()
	s := startLibrary(t)

	for target, want := range map[string]string{
		"concordance?q=%20":                            "q is missing",
		"concordance?q=?!":                             "has no word",
		"concordance?q=%FF":                            "UTF-8",
		"concordance?q=" + strings.Repeat("a+", 21):    "21 words",
		"concordance?q=" + strings.Repeat("a", 1001):   "1001 bytes",
		"concordance?q=a&width=101":                    "width",
		"concordance?q=a&window=3":                     "only with near",
		"concordance?q=a&near=b+c":                     "one word",
		"concordance?q=a&filter=text.yaer>1":           `\"year\"`,
		"concordance?q=a&filter=item.year>1":           "sees text",
		"concordance?q=a&fields=author":                "no property of this dataset's texts",
		"ngrams?n=7":                                   "n is 7",
		"ngrams?n=2&q=a+b+c":                           "n is only 2",
		"keywords":                                     "reference=DATASET",
		"keywords?reference=No+Name":                   "cannot name a dataset",
		"words/white/neighbors?window=101":             "--max-text-window",
		"words/white/neighbors?direction=up":           "direction",
		"export/neighbors":                             "word is missing",
		"export/concordance":                           "q is missing",
		"export/word-pairs?filter=true":                "filter applies only to",
		"export/ngrams?format=hadoop":                  "must be one of",
		"export/top-restaurants?q=a":                   "q applies only to concordance, ngrams",
		"export/top-restaurants?rank_by=luck&limit=10": "rank_by",
	} {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			assert.Contains(t, strings.ReplaceAll(s.Get(t, shop+"/"+target).Is(t, 400).Body, `\u0027`, "'"), want)
		})
	}

	for patch, want := range map[string]string{
		`{"stop_lists": ["klingon"]}`: "english", `{"apostrophes": "drop"}`: "fold", `{"dictionary": ["a\nb"]}`: "one line",
		`{"dictionary": ["` + strings.Repeat(`云长", "`, 100_000) + `玄德"]}`: "200002 characters",
	} {
		assert.Contains(t, s.Patch(t, shop+"/settings", `{"texts": `+patch+`}`).Fails(t, 422, "bad_setting").Detail, want)
	}

	s.Patch(t, "/v1/datasets/bare/settings", `{}`).Is(t, http.StatusOK)
	for _, target := range []string{"concordance?q=a+*", "ngrams", "keywords?reference=shop", "words?filter=true", "word-pairs?mirrored=false"} {
		assert.Contains(t, s.Get(t, "/v1/datasets/bare/"+target).Is(t, http.StatusOK).Body, `"results":[]`, target)
	}
}
