package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) EraseUser(w http.ResponseWriter, r *http.Request, dataset, user string, p oapi.EraseUserParams) {
	erase(w, r, dataset, p.Wait, p.Timeout, func(e service.Erasure) (service.Job, error) {
		return s.service.EraseUser(r.Context(), e, user)
	})
}

func (s *server) EraseUsers(w http.ResponseWriter, r *http.Request, dataset string, p oapi.EraseUsersParams) {
	users, err := decodeUsers(s.openJSON(w, r))
	if err != nil {
		fail(w, r, err)
		return
	}

	erase(w, r, dataset, p.Wait, p.Timeout, func(e service.Erasure) (service.Job, error) {
		return s.service.EraseUsers(r.Context(), e, users)
	})
}

func (s *server) EraseRating(w http.ResponseWriter, r *http.Request, dataset, user, item string, p oapi.EraseRatingParams) {
	erase(w, r, dataset, p.Wait, p.Timeout, func(e service.Erasure) (service.Job, error) {
		return s.service.EraseRating(r.Context(), e, user, item)
	})
}

func (s *server) EraseItem(w http.ResponseWriter, r *http.Request, dataset, item string, p oapi.EraseItemParams) {
	erase(w, r, dataset, p.Wait, p.Timeout, func(e service.Erasure) (service.Job, error) {
		return s.service.EraseItem(r.Context(), e, item)
	})
}

func (s *server) EraseText(w http.ResponseWriter, r *http.Request, dataset, name string, p oapi.EraseTextParams) {
	erase(w, r, dataset, p.Wait, p.Timeout, func(e service.Erasure) (service.Job, error) {
		return s.service.EraseText(r.Context(), e, name)
	})
}

func (s *server) EraseRestaurant(w http.ResponseWriter, r *http.Request, dataset, id string, p oapi.EraseRestaurantParams) {
	erase(w, r, dataset, p.Wait, p.Timeout, func(e service.Erasure) (service.Job, error) {
		return s.service.EraseRestaurant(r.Context(), e, id)
	})
}

// An eraseFunc removes records from the data, and returns the job that removes them from the results too.
type eraseFunc func(service.Erasure) (service.Job, error)

// erase answers with 202 only if the caller asked to wait for the job and the wait ran out.
func erase(w http.ResponseWriter, r *http.Request, dataset string, wait *bool, timeout *float64, remove eraseFunc) {
	duration, err := waitDuration(wait, timeout)
	if err != nil {
		fail(w, r, err)
		return
	}

	job, err := remove(service.Erasure{Dataset: dataset, Wait: duration})
	timedOut := duration > 0 && !job.State.Ended()
	respondOrAccept(w, r, job, timedOut, err)
}
