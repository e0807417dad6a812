package api

import "net/http"

type rewindBody struct {
	Topic string `json:"topic"`
}

func (s *server) RewindTopic(w http.ResponseWriter, r *http.Request, dataset string) {
	request, err := decodeBody[rewindBody](s.openJSON(w, r), `{"topic": "plays"}`)
	if err != nil {
		fail(w, r, err)
		return
	}

	err = s.service.RewindTopic(r.Context(), dataset, request.Topic)
	respond(w, r, request, err)
}
