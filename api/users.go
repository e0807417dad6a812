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
