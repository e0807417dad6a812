package api

import (
	"net/http"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/service"
)

func (s *server) InspectFile(w http.ResponseWriter, r *http.Request, p oapi.InspectFileParams) {
	content := s.openUpload(w, r)

	inspection, err := s.service.Inspect(r.Context(), service.InspectRequest{
		Files: uploadedFiles(r.Header, &uploadBody{rest: content}),
		Kind:  valueOr(p.Kind, ""),
		Reading: service.Reading{
			Columns:           valueOr(p.Columns, ""),
			Encoding:          valueOr(p.Encoding, ""),
			TimeFormat:        valueOr(p.TimeFormat, ""),
			Timezone:          valueOr(p.Timezone, ""),
			Separator:         valueOr(p.Separator, ""),
			Header:            p.Header,
			Sheet:             valueOr(p.Sheet, ""),
			Include:           valueOr(p.Include, ""),
			Missing:           p.Missing,
			Layout:            valueOr(p.Layout, ""),
			CategorySeparator: valueOr(p.CategorySeparator, ""),
			Type:              valueOr(p.Type, ""),
			Format:            valueOr(p.Format, ""),
			LogFormat:         valueOr(p.LogFormat, ""),
			ItemPattern:       valueOr(p.ItemPattern, ""),
			UserField:         valueOr(p.UserField, ""),
			IDField:           valueOr(p.IDField, ""),
			IgnoreRobots:      valueOr(p.IgnoreRobots, false),
		},
	})

	content.drainUnlessTooLarge(err)
	respond(w, r, inspection, err)
}
