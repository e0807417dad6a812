package api_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

var (
	awkwardText = rapid.OneOf(
		rapid.SampledFrom([]string{"007", "7", "1.0", "1e3", " a ", " ", "null", "NaN", "user", "a|b", `["a"]`, `\"`, "=1+1", "'=", "\ufeffa", "茶", "שלום", "🙂"}),
		rapid.StringOfN(rapid.RuneFrom([]rune("ab \t\r\n\"'\\,;|:{}[]\x01\x7f\u0085\u2028\ufffdé")), 1, 6, -1),
		rapid.Just(strings.Repeat("é", 256)),
	)
	awkwardTime = rapid.Map(
		rapid.OneOf(rapid.Int64Range(-62135596799e6, 17e14), rapid.Int64Range(17e14-1e9, 17e14)),
		func(micros int64) string { return time.UnixMicro(micros).UTC().Format(time.RFC3339Nano) })
	bigText = rapid.Map(awkwardText, func(piece string) string { return strings.Repeat(piece, 1<<20/len(piece)+100) })
)

// A jsonField draws one member of a record, or "" to leave it out.
type jsonField func(*rapid.T) string

func always[V any](name string, values *rapid.Generator[V]) jsonField {
	return func(t *rapid.T) string {
		value, err := json.Marshal(values.Draw(t, name))
		require.NoError(t, err)
		return `"` + name + `":` + string(value)
	}
}

func sometimes[V any](name string, values *rapid.Generator[V]) jsonField {
	return func(t *rapid.T) string {
		if rapid.Bool().Draw(t, "has "+name) {
			return always(name, values)(t)
		}
		return ""
	}
}

func drawRecords(t *rapid.T, fields []jsonField) string {
	var file strings.Builder
	for range rapid.IntRange(1, 8).Draw(t, "records") {
		var members []string
		for _, field := range fields {
			if member := field(t); member != "" {
				members = append(members, member)
			}
		}
		file.WriteString("{" + strings.Join(members, ",") + "}\n")
	}
	return file.String()
}

func TestExportsUploadAgainToTheSameData(t *testing.T) {
	t.Parallel()
	s := apitest.Start(t, apitest.Options{HoldBuilds: true})
	db := s.SQL(t)
	for _, table := range []struct {
		name, route string
		fields      []jsonField
	}{
		{"ratings", "ratings", []jsonField{
			always("user", awkwardText), always("item", awkwardText), sometimes("rating", rapid.Float64Range(-1e15, 1e15)), sometimes("time", awkwardTime),
		}},
		{"items", "items", []jsonField{
			always("item", awkwardText), sometimes("title", awkwardText),
			sometimes("categories", rapid.SliceOfN(awkwardText, 0, 3)), sometimes("hidden", rapid.Bool()),
			sometimes("price", rapid.Float64Range(-1e15, 1e15)), sometimes("sale", rapid.Bool()), sometimes("since", awkwardTime),
			sometimes("regions", rapid.SliceOfN(awkwardText, 0, 3)),
			sometimes("Unit Name", rapid.Map(awkwardText, func(text string) string { return "a" + text })),
		}},
		{"dishes", "restaurants", []jsonField{
			always("dish_id", awkwardText), sometimes("dish_name", awkwardText), always("restaurant_id", awkwardText), sometimes("restaurant_name", awkwardText),
			sometimes("price", rapid.Float64Range(0, 1e12)), always("rating", rapid.Float64Range(0, 5)), always("sales", rapid.Int64Range(0, 1e12)),
		}},
		{"events", "events", []jsonField{
			always("user", awkwardText), always("item", awkwardText), sometimes("time", awkwardTime), sometimes("id", awkwardText),
			sometimes("type", awkwardText), sometimes("value", rapid.Float64Range(-1e15, 1e15)),
			sometimes("session", awkwardText), sometimes("order", awkwardText), sometimes("list_id", awkwardText),
		}},
		{"texts", "texts", []jsonField{
			sometimes("name", awkwardText), always("text", rapid.OneOf(awkwardText, rapid.Just(""), awkwardText, rapid.String().Filter(hasNoNUL), bigText)),
		}},
	} {
		t.Run(table.name, rapid.MakeCheck(func(t *rapid.T) {
			// store returns the rows as the SQL view shows them, which owes nothing to the export.
			store := func(dataset, contentType, file string) []struct{ Row string } {
				report := apitest.OK[service.Report](t, s.Do(t, apitest.Request{
					Method: http.MethodPost, Target: "/v1/datasets/" + dataset + "/" + table.route + "?mode=replace",
					Header: map[string]string{"Content-Type": contentType}, Body: file,
				}))
				require.Positive(t, report.Stored)
				return apitest.Rows[struct{ Row string }](t, db,
					`SELECT (to_jsonb(v) - 'dataset')::text COLLATE "C" FROM covisit.`+table.name+` v WHERE dataset = $1 ORDER BY 1`, dataset)
			}
			original := store("shop", "application/jsonl", drawRecords(t, table.fields))
			for _, format := range []string{"jsonl", "parquet"} {
				file := s.Get(t, shop+"/export/"+table.name+"?format="+format).Is(t, http.StatusOK)
				require.Equal(t, original, store(format, file.Header.Get("Content-Type"), file.Body), format)
			}
		}))
	}
}

func hasNoNUL(text string) bool { return !strings.Contains(text, "\x00") }
