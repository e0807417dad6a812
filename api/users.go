package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) ListUsers(w http.ResponseWriter, r *http.Request, dataset string, p oapi.ListUsersParams) {
	users, err := s.service.Users(r.Context(), service.UsersQuery{
		Dataset: dataset,
		After:   valueOr(p.After, ""),
		Limit:   valueOr(p.Limit, defaultRecordLimit),
	})
	respond(w, r, users, err)
}

func (s *server) ListUserEvents(w http.ResponseWriter, r *http.Request, dataset, user string, p oapi.ListUserEventsParams) {
	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.UserEvent], error) {
		return s.service.UserEvents(r.Context(), service.UserEventsQuery{ItemQuery: q, User: user, Types: valueOr(p.Type, nil)})
	})
}

func (s *server) ListUserImpressions(
	w http.ResponseWriter, r *http.Request, dataset, user string, p oapi.ListUserImpressionsParams,
) {
	respondWithList(w, r, dataset, p, func(q service.ItemQuery) (service.Ranking[service.UserEvent], error) {
		return s.service.UserImpressions(r.Context(), q, user)
	})
}

type mergeBody struct {
	Into *jsonID `json:"into"`
}

func (s *server) MergeUser(w http.ResponseWriter, r *http.Request, dataset, user string, p oapi.MergeUserParams) {
	duration, err := waitDuration(p.Wait, p.Timeout)
	if err != nil {
		fail(w, r, err)
		return
	}

	const example = `{"into": "u1"}`
	request, err := decodeBody[mergeBody](s.openJSON(w, r), example)
	if err != nil {
		fail(w, r, err)
		return
	}
	if request.Into == nil {
		fail(w, r, badBody(`"into" is missing`, example))
		return
	}

	job, err := s.service.MergeUser(r.Context(), service.Merge{Dataset: dataset, User: user, Into: string(*request.Into), Wait: duration})
	timedOut := duration > 0 && !job.State.Ended()
	respondOrAccept(w, r, job, timedOut, err)
}
