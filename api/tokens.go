package api

import (
	"bytes"
	"io"
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

// maxBrowserBodyBytes bounds what a stranger can send. It has room for 100 events whose IDs are all of the longest.
const maxBrowserBodyBytes = 256 << 10

type tokenBody struct {
	User       *jsonID `json:"user"`
	TTLSeconds *int64  `json:"ttl_seconds"`
}

func (s *server) CreateToken(w http.ResponseWriter, r *http.Request, dataset string) {
	// The answer holds the token.
	w.Header().Set("Cache-Control", "no-store")

	document, err := io.ReadAll(s.openJSON(w, r))
	if err != nil {
		fail(w, r, err)
		return
	}
	if len(bytes.TrimSpace(document)) == 0 {
		document = []byte("{}")
	}

	body, err := decodeDocument[tokenBody](document, `{"user": "u1", "ttl_seconds": 3600}`)
	if err != nil {
		fail(w, r, err)
		return
	}

	request := service.TokenRequest{Dataset: dataset, User: (*string)(body.User), TTLSeconds: body.TTLSeconds}
	token, err := s.service.CreateToken(r.Context(), caller(r), request)
	respond(w, r, token, err)
}

// isBrowser reports whether a caller may be any stranger, since it has only what a page gives away.
func isBrowser(key service.Key) bool { return key.Token != nil || key.Role == service.RolePublic }

// uploadBrowserEvents is UploadEvents for a token.
func (s *server) uploadBrowserEvents(w http.ResponseWriter, r *http.Request, token *service.Token, p oapi.UploadEventsParams) {
	for name := range r.URL.Query() {
		if name != "type" {
			fail(w, r, tokenForbidden("A token may not upload with the parameter %s, so nothing was stored. Leave it out.", name))
			return
		}
	}

	encoding := r.Header.Get("Content-Encoding")
	if encoding != "" && encoding != "identity" {
		fail(w, r, tokenForbidden("A token may not send a compressed body, so nothing was stored. Send the events as they are."))
		return
	}

	report, err := s.service.UploadBrowserEvents(r.Context(), service.BrowserUpload{
		Token:          *token,
		Body:           s.openJSON(w, r),
		Type:           valueOr(p.Type, ""),
		IdempotencyKey: valueOr(p.IdempotencyKey, ""),
	})

	// To a token, too many bytes are as forbidden as too many events.
	if err != nil && service.Explain(err).Class == service.TooLarge {
		err = tokenForbidden("A token may send %d bytes at a time, so nothing was stored. Send the events in parts.", maxBrowserBodyBytes)
	}

	respond(w, r, report, err)
}
