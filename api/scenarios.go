package api

import (
	"net/http"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

// scenarioBody is a scenario whose pins may name their items by numbers, as every other body may.
type scenarioBody struct {
	service.Scenario
	Pins []struct {
		service.Pin
		Item jsonID `json:"item"`
	} `json:"pins"`
}

func (b scenarioBody) scenario() service.Scenario {
	scenario := b.Scenario
	for _, pin := range b.Pins {
		pin.Pin.Item = string(pin.Item)
		scenario.Pins = append(scenario.Pins, pin.Pin)
	}

	return scenario
}

func (s *server) PutScenario(w http.ResponseWriter, r *http.Request, dataset, name string) {
	const example = `{"sources": ["recommendations", "popular"], "filter": "item.stock > 0", "max_per": {"brand": 2}}`

	body, err := decodeBody[scenarioBody](s.openJSON(w, r), example)
	if err != nil {
		fail(w, r, err)
		return
	}

	saved, err := s.service.PutScenario(r.Context(), dataset, name, body.scenario())
	respond(w, r, saved, err)
}

func (s *server) GetScenario(w http.ResponseWriter, r *http.Request, dataset, name string) {
	scenario, err := s.service.Scenario(r.Context(), dataset, name)
	respond(w, r, scenario, err)
}

func (s *server) DeleteScenario(w http.ResponseWriter, r *http.Request, dataset, name string) {
	respondEmpty(w, r, s.service.DeleteScenario(r.Context(), dataset, name))
}

func (s *server) ListScenarios(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListScenariosParams) {
	list, err := s.service.Scenarios(r.Context(), dataset, page(p.Limit, p.Offset, defaultRecordLimit))
	respond(w, r, list, err)
}

// scenarioParams holds the parameters that the three routes for a scenario's list share.
type scenarioParams = oapi.RankParams

func scenarioQuery(r *http.Request, dataset string, p scenarioParams) service.ScenarioQuery {
	return service.ScenarioQuery{
		Dataset:     dataset,
		Limit:       p.Limit,
		Offset:      valueOr(p.Offset, 0),
		Exclude:     valueOr(p.Exclude, nil),
		Categories:  valueOr(p.Category, nil),
		Explain:     valueOr(p.Explain, false),
		SeesPrivate: seesPrivate(r),
	}
}

func (s *server) ListScenarioItems(
	w http.ResponseWriter, r *http.Request, dataset, name string, p oapi.ListScenarioItemsParams,
) {
	query := scenarioQuery(r, dataset, sharedParams[scenarioParams](p))
	query.User = valueOr(p.User, "")
	query.Items = valueOr(p.Item, nil)
	query.Context = []byte(valueOr(p.Context, ""))
	query.Record = valueOr(p.Record, false)

	s.respondWithScenarioItems(w, r, query, name)
}

// respondWithScenarioItems answers with a saved scenario's list, if the caller may ask for it in that way.
func (s *server) respondWithScenarioItems(w http.ResponseWriter, r *http.Request, query service.ScenarioQuery, name string) {
	key := caller(r)
	query.Token = key.Token

	if query.Record && key.Token == nil && !key.Role.Includes(service.RoleWrite) {
		fail(w, r, refusal(service.Forbidden, "role_forbidden",
			"record=true takes the role write or a token, and this key's role is %s. Use another key.", key.Role))
		return
	}

	// Nobody is shown the rows of an answer that has no body.
	query.Record = query.Record && r.Method != http.MethodHead

	list, err := s.service.ScenarioItems(r.Context(), query, name)
	respond(w, r, list, err)
}

// subjectBody says whom and what a scenario's list is for.
type subjectBody struct {
	User       jsonID          `json:"user"`
	Items      []jsonID        `json:"items"`
	Candidates []jsonID        `json:"candidates"`
	Context    *jsontext.Value `json:"context"`
}

func (b subjectBody) addTo(query service.ScenarioQuery) service.ScenarioQuery {
	query.InBody = true
	query.User = string(b.User)
	query.Items = idStrings(b.Items)
	query.Candidates = idStrings(b.Candidates)
	query.Context = valueOr(b.Context, nil)

	return query
}

func (s *server) ListScenarioItemsForRequest(
	w http.ResponseWriter, r *http.Request, dataset, name string, p oapi.ListScenarioItemsForRequestParams,
) {
	body, err := decodeBody[subjectBody](s.openJSON(w, r), `{"user": "u1", "candidates": ["i101", "i102"]}`)
	if err != nil {
		fail(w, r, err)
		return
	}

	query := scenarioQuery(r, dataset, sharedParams[scenarioParams](p))
	query.Record = valueOr(p.Record, false)

	s.respondWithScenarioItems(w, r, body.addTo(query), name)
}

type rankBody struct {
	subjectBody
	Scenario *scenarioBody `json:"scenario"`
}

func (s *server) Rank(w http.ResponseWriter, r *http.Request, dataset string, p oapi.RankParams) {
	const example = `{"user": "u1", "scenario": {"sources": ["recommendations", "popular"]}}`

	body, err := decodeBody[rankBody](s.openJSON(w, r), example)
	if err != nil {
		fail(w, r, err)
		return
	}
	if body.Scenario == nil {
		fail(w, r, badBody(`"scenario" is missing`, example))
		return
	}

	list, err := s.service.Rank(r.Context(), body.addTo(scenarioQuery(r, dataset, p)), body.Scenario.scenario())
	respond(w, r, list, err)
}

func (s *server) GetScenarioReport(w http.ResponseWriter, r *http.Request, dataset, name string, p oapi.GetScenarioReportParams) {
	query := service.ScenarioReportQuery{Dataset: dataset, Scenario: name, From: valueOr(p.From, ""), Until: valueOr(p.Until, "")}

	report, err := s.service.ScenarioReport(r.Context(), query)
	respond(w, r, report, err)
}
