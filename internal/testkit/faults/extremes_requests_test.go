package faults

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit"
)

var extremeDatasets = []string{"one", "two", "three"}

const datasetPath = "/v1/datasets/{dataset}"

type extremeRequest struct {
	method, target string
	body           []byte
	// group is what the request is counted under.
	group string
}

// A requestMaker makes up requests from openapi.yaml, so that a new route, parameter or setting is tried unasked.
type requestMaker struct {
	random   *rand.Rand
	settings *openapi3.Schema
	// reads only read. changes are the other routes of a dataset, but for its uploads, settings and deletion.
	reads, changes []describedRoute
}

type describedRoute struct {
	method, path string
	*openapi3.Operation
}

func newRequestMaker(t *testing.T, random *rand.Rand) *requestMaker {
	t.Helper()

	spec, err := openapi3.NewLoader().LoadFromData([]byte(covisit.OpenAPI()))
	require.NoError(t, err)

	m := &requestMaker{random: random, settings: spec.Components.Schemas["Settings"].Value}
	for _, path := range slices.Sorted(maps.Keys(spec.Paths.Map())) {
		operations := spec.Paths.Value(path).Operations()
		for _, method := range slices.Sorted(maps.Keys(operations)) {
			route := describedRoute{method, path, operations[method]}
			_, isUpload := extremeFiles[strings.TrimPrefix(path, datasetPath+"/")]

			switch {
			case !strings.HasPrefix(path, datasetPath+"/"), method == http.MethodPatch:
			case method == http.MethodGet || route.Extensions["x-role"] == "read":
				m.reads = append(m.reads, route)
			case !isUpload:
				m.changes = append(m.changes, route)
			}
		}
	}

	return m
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// widestScenario has every source, and a boost and a cap under which each must rank all its items.
const widestScenario = `{"sources": ["again", "bought-together", "for-you", "recommendations", "up-next", "similar", "related",
	"alike", "popular", "trending", "rising", "newest"],
	"boost": "len(item.id)", "max_per": {"categories": 1000}, "explore": 0.5, "fields": ["*"], "limit": 1000}`

// firstUploads gives every dataset data of every kind, and a scenario.
func (m *requestMaker) firstUploads() (requests []extremeRequest) {
	for _, dataset := range extremeDatasets {
		for _, route := range slices.Sorted(maps.Keys(extremeFiles)) {
			requests = append(requests, m.upload(dataset, route))
		}
	}

	// These come last, since a scenario needs its dataset.
	for _, dataset := range extremeDatasets {
		requests = append(requests, extremeRequest{
			method: http.MethodPut, target: "/v1/datasets/" + dataset + "/scenarios/i0", body: []byte(widestScenario), group: "changes",
		})
	}

	return requests
}

func (m *requestMaker) requests(n int) (requests []extremeRequest) {
	for len(requests) < n {
		dataset := pick(m.random, extremeDatasets...)

		switch roll := m.random.IntN(100); {
		case roll < 8:
			requests = append(requests, m.upload(dataset, pick(m.random, slices.Sorted(maps.Keys(extremeFiles))...)))
		case roll < 28:
			requests = append(requests, m.patch(dataset))
		case roll < 36:
			requests = append(requests, m.call(dataset, pick(m.random, m.changes...), "changes"))
		default:
			// Copies in a row reach the server at the same time, and so add up their memory.
			read := m.call(dataset, pick(m.random, m.reads...), "reads")
			requests = append(requests, slices.Repeat([]extremeRequest{read}, pick(m.random, 1, 1, 1, 1, 1, extremeClients))...)
		}
	}

	return requests
}

func (m *requestMaker) upload(dataset, route string) extremeRequest {
	return extremeRequest{
		method: http.MethodPost,
		target: fmt.Sprintf("/v1/datasets/%s/%s?mode=%s", dataset, route, pick(m.random, "merge", "replace")),
		body:   pick(m.random, extremeFiles[route]...)(),
		group:  "uploads",
	}
}

func (m *requestMaker) patch(dataset string) extremeRequest {
	return extremeRequest{method: http.MethodPatch, target: "/v1/datasets/" + dataset + "/settings", body: m.mergePatch(), group: "settings"}
}

// mergePatch changes one section of the settings. It leaves the engine alone, since no Spark worker runs here.
func (m *requestMaker) mergePatch() []byte {
	sections := slices.DeleteFunc(slices.Sorted(maps.Keys(m.settings.Properties)), func(s string) bool { return s == "engine" })
	section := pick(m.random, append(sections, "ratings", "ratings")...)
	value := m.value(section, m.settings.Properties[section].Value)

	// A measure's parameters are legal only beside that measure.
	if ratings, ok := value.(map[string]any); ok && section == "ratings" {
		maps.DeleteFunc(ratings, func(name string, parameters any) bool {
			_, isObject := parameters.(map[string]any)
			return isObject && name != ratings["measure"] && ratings["measure"] != "blend"
		})
	}

	body, _ := json.Marshal(map[string]any{section: value})

	return body
}

// call gives a route its path's parameters, about half of its others, and a body if it takes one.
func (m *requestMaker) call(dataset string, route describedRoute, group string) extremeRequest {
	path, query := strings.Replace(route.path, "{dataset}", dataset, 1), url.Values{}
	for _, reference := range route.Parameters {
		p := reference.Value
		value := m.value(p.Name, p.Schema.Value)

		values, isList := value.([]any)
		if !isList {
			values = []any{value}
		}

		if p.In == openapi3.ParameterInPath {
			path = strings.Replace(path, "{"+p.Name+"}", fmt.Sprint(value), 1)
		} else if p.In == openapi3.ParameterInQuery && m.random.IntN(2) == 0 {
			for _, one := range values[:min(len(values), 1000)] {
				query.Add(p.Name, fmt.Sprint(one))
			}
		}
	}

	request := extremeRequest{method: route.method, target: path + "?" + query.Encode(), group: group}

	switch {
	case route.RequestBody == nil:
	case route.RequestBody.Value.Content.Get("application/merge-patch+json") != nil:
		request.body = m.mergePatch()
	default:
		request.body, _ = json.Marshal(m.value("", route.RequestBody.Value.Content.Get("application/json").Schema.Value))
	}

	return request
}

// value returns a value that the schema allows, mostly at one of its ends.
func (m *requestMaker) value(name string, schema *openapi3.Schema) any {
	switch {
	case len(schema.Enum) > 0:
		return pick(m.random, schema.Enum...)
	case schema.Type.Includes("null") && m.random.IntN(4) == 0:
		return nil
	case schema.Type.Includes("boolean"):
		return m.random.IntN(2) == 0
	case schema.Type.Includes("integer"):
		return m.integer(schema)
	case schema.Type.Includes("number"):
		low, high := bounds(schema, -math.MaxFloat64, math.MaxFloat64)
		return pick(m.random, low, high, min(max(1, low), high))
	case schema.Type.Includes("array"):
		return m.list(name, schema)
	case schema.Type.Includes("object"):
		return m.object(schema)
	default:
		return m.id(name, pick(m.random, 0, 0, 1, 7))
	}
}

func (m *requestMaker) integer(schema *openapi3.Schema) int64 {
	if schema.Max != nil {
		low, high := bounds(schema, 0, 0)
		return int64(pick(m.random, low, high, high, math.Ceil(math.Sqrt(high))))
	}

	// Where the server sets the maximum, these include what it is likely to be.
	low, _ := bounds(schema, 0, 0)

	return pick(m.random, int64(low), int64(low), int64(low), 100, 100, 9_000_000, math.MaxInt32, math.MaxInt64)
}

func bounds(schema *openapi3.Schema, low, high float64) (float64, float64) {
	if schema.Min != nil {
		low = *schema.Min
	}
	if schema.Max != nil {
		high = *schema.Max
	}

	return low, high
}

func (m *requestMaker) list(name string, schema *openapi3.Schema) []any {
	longest := 30_000
	if schema.MaxItems != nil {
		longest = int(*schema.MaxItems)
	}

	if allowed := schema.Items.Value.Enum; len(allowed) > 0 {
		return allowed[m.random.IntN(len(allowed)):]
	}

	list := make([]any, pick(m.random, 1, longest))
	for i := range list {
		switch {
		case name == "pins":
			list[i] = map[string]any{"item": m.id("item", i), "position": 1 + 10*i}
		case schema.Items.Value.Type.Includes("object"):
			list[i] = map[string]any{"item": m.id("item", i)}
		default:
			list[i] = m.id(name, i)
		}
	}

	return list
}

func (m *requestMaker) object(schema *openapi3.Schema) map[string]any {
	object := map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		if slices.Contains(schema.Required, name) || m.random.IntN(2) == 0 {
			object[name] = m.value(name, schema.Properties[name].Value)
		}
	}

	return object
}

// id returns a text for a parameter or a member of that name. In every made-up file, number 0 has the most rows.
func (m *requestMaker) id(name string, n int) string {
	switch name {
	case "user", "users":
		return fmt.Sprint("u", n)
	case "word", "neighbor", "prefix", "stop_words":
		return fmt.Sprint("w", n)
	case "category":
		return fmt.Sprint("c", n)
	case "id":
		return fmt.Sprint("r", n)
	case "filter":
		return pick(m.random, `item.id endsWith "777"`, `"c1" in item.categories`, `item.title matches "(a|<)*x"`, `item.price < 1`)
	case "boost":
		return pick(m.random, `len(item.id)`, `"c1" in item.categories ? 1000 : 1`, `0`)
	case "max_per":
		return pick(m.random, "categories:1", "title:1000")
	case "fields":
		return pick(m.random, "*", "title")
	case "context":
		return `{"list": [` + strings.Repeat("0,", 4000) + `0]}`
	case "sort":
		return pick(m.random, "-title", "id")
	case "measure":
		return fmt.Sprint(pick(m.random, m.settings.Properties["ratings"].Value.Properties["measure"].Value.Enum...))
	case "table":
		return pick(m.random, "ratings", "items", "dishes", "events", "texts", "cooccurrence", "recommendations",
			"word-pairs", "top-restaurants", "related", "scenario")
	default:
		return fmt.Sprint("i", n)
	}
}
