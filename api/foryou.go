package api

import (
	"fmt"
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service"
)

func (s *server) Train(w http.ResponseWriter, r *http.Request, dataset string, p oapi.TrainParams) {
	if err := refuseBody(s.openJSON(w, r), "budget=60"); err != nil {
		fail(w, r, err)
		return
	}

	// Whoever waits for a training expects to see it end, so the wait allows for its budget.
	budget := valueOr(p.Budget, service.DefaultBudgetSeconds)
	timeout := float64(defaultWaitSeconds)
	if budget > 0 {
		timeout = min(timeout+budget, maxWaitSeconds)
	}

	wait, err := waitDuration(p.Wait, new(valueOr(p.Timeout, timeout)))
	if err != nil {
		fail(w, r, err)
		return
	}

	request := service.TrainRequest{Dataset: dataset, BudgetSeconds: budget, Force: valueOr(p.Force, false), Wait: wait}
	job, err := s.service.Train(r.Context(), request)
	respondOrAccept(w, r, job, !job.State.Ended(), err)
}

func (s *server) ListForYou(w http.ResponseWriter, r *http.Request, dataset, user string, p oapi.ListForYouParams) {
	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.ScoredItem], error) {
		return s.service.ForYou(r.Context(), service.ForYouQuery(recommendationQuery(q, p.IncludeSeen, p.Fallback, p.Explain)), user)
	})
}

// forYouBody holds events that are not stored, and the user whose own they follow.
type forYouBody struct {
	User   jsonID `json:"user"`
	Events []struct {
		Item jsonID `json:"item"`
		Type string `json:"type"`
		// Time is a text or a number, as an ID is.
		Time    jsonID   `json:"time"`
		Value   *float64 `json:"value"`
		Session jsonID   `json:"session"`
		Order   jsonID   `json:"order"`
	} `json:"events"`
}

const forYouExample = `{"events": [{"item": "i101", "type": "cart"}]}`

func (b forYouBody) events() ([]service.ForYouEvent, error) {
	if b.Events == nil && b.User == "" {
		return nil, badBody(`"events" and "user" are both missing`, forYouExample)
	}

	events := make([]service.ForYouEvent, len(b.Events))
	for i, e := range b.Events {
		events[i] = service.ForYouEvent{
			Item: string(e.Item), Type: e.Type, Value: e.Value, Session: string(e.Session), Order: string(e.Order),
		}
		if e.Time == "" {
			continue
		}

		at, err := format.ParseTime(string(e.Time))
		if err != nil {
			return nil, badBody(fmt.Sprintf(`"events.%d.time" must be Unix seconds or milliseconds, `+
				`or a time such as "2027-01-31T09:00:00Z"`, i), forYouExample)
		}
		events[i].Time = at
	}

	return events, nil
}

func (s *server) ListForYouWithEvents(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListForYouWithEventsParams) {
	body, err := decodeBody[forYouBody](s.openJSON(w, r), forYouExample)
	if err != nil {
		fail(w, r, err)
		return
	}

	events, err := body.events()
	if err != nil {
		fail(w, r, err)
		return
	}

	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.ScoredItem], error) {
		query := service.ForYouQuery(recommendationQuery(q, p.IncludeSeen, p.Fallback, p.Explain))

		return s.service.ForYouAfter(r.Context(), query, string(body.User), events)
	})
}

func (s *server) ListAgain(w http.ResponseWriter, r *http.Request, dataset, user string, p oapi.ListAgainParams) {
	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.DueItem], error) {
		return s.service.Again(r.Context(), q, user)
	})
}

func (s *server) ListBoughtTogether(
	w http.ResponseWriter, r *http.Request, dataset, item string, p oapi.ListBoughtTogetherParams,
) {
	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.BoughtTogetherItem], error) {
		return s.service.BoughtTogether(r.Context(), service.BoughtTogetherQuery{ItemQuery: q, Sort: valueOr(p.Sort, "")}, item)
	})
}
