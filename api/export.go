package api

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/covisit/covisit/api/internal/oapi"
	"github.com/covisit/covisit/internal/panics"
	"github.com/covisit/covisit/service"
)

// downloadChunkBytes is how much of a download a client must take within the stall timeout.
const downloadChunkBytes = 64 << 10

func (s *server) ExportTable(w http.ResponseWriter, r *http.Request, dataset, table string, p oapi.ExportTableParams) {
	if err := checkReference(r, p.Reference); err != nil {
		fail(w, r, err)
		return
	}

	query := exportQuery(dataset, table, p)
	file, err := s.service.DescribeExport(r.Context(), query)
	if err != nil {
		fail(w, r, err)
		return
	}

	d := &download{w: w, controller: http.NewResponseController(w), file: file, stallTimeout: s.options.StallTimeout}
	if r.Method == http.MethodHead {
		err = s.tryExport(r.Context(), query)
	} else {
		// HTTP/1.0 has no chunked encoding, so only a length can tell a whole file from a broken connection.
		if !r.ProtoAtLeast(1, 1) {
			query.Measured = func(bytes int64) { w.Header().Set("Content-Length", strconv.FormatInt(bytes, 10)) }
		}

		// The middleware's recovery would append a problem document to the file, and end it as if it were whole.
		err = panics.Catch(func() error { return s.service.Export(r.Context(), query, d) })
	}

	switch {
	case err == nil:
		d.finish()
	case !d.started:
		fail(w, r, err)
	default:
		abort(w, r, err)
	}
}

// tryExport finds the mistakes that only the data shows, such as an unknown property or word, by making the first row
// and discarding it. Every table that takes such a parameter takes a limit too. Without one it makes nothing.
func (s *server) tryExport(ctx context.Context, q service.ExportQuery) error {
	namesData := q.Filter != "" || len(q.Fields) > 0 || q.GroupBy != "" || q.Word != "" || q.Phrase != "" || q.Reference != ""
	if !namesData {
		return nil
	}

	q.Limit = new(1)

	return s.service.Export(ctx, q, io.Discard)
}

func exportQuery(dataset, table string, p oapi.ExportTableParams) service.ExportQuery {
	return service.ExportQuery{
		Dataset:     dataset,
		Table:       table,
		Format:      valueOr(p.Format, ""),
		Name:        valueOr(p.Name, ""),
		Context:     valueOr(p.Context, ""),
		ListIDs:     valueOr(p.ListIDs, false),
		Limit:       p.Limit,
		IncludeSeen: p.IncludeSeen,
		BOM:         p.Bom,

		Filter: valueOr(p.Filter, ""),
		Sort:   valueOr(p.Sort, ""),
		Fields: parseFields(valueOr(p.Fields, "")),

		Phrase:         valueOr(p.Q, ""),
		Word:           valueOr(p.Word, ""),
		Prefix:         valueOr(p.Prefix, ""),
		Near:           valueOr(p.Near, ""),
		Direction:      valueOr(p.Direction, ""),
		Reference:      valueOr(p.Reference, ""),
		N:              p.N,
		Width:          p.Width,
		Window:         p.Window,
		MinCount:       valueOr(p.MinCount, 0),
		WithoutMirrors: !valueOr(p.Mirrored, true),

		RankBy:    valueOr(p.RankBy, ""),
		GroupBy:   valueOr(p.GroupBy, ""),
		Prior:     p.Prior,
		MinDishes: valueOr(p.MinDishes, 0),
		Filtered:  valueOr(p.Filtered, ""),
	}
}

// A download streams a file as the answer. It sends no header until the first byte is written, so an error before
// that can still be answered with a problem document.
type download struct {
	w            http.ResponseWriter
	controller   *http.ResponseController
	file         service.ExportFile
	stallTimeout time.Duration
	started      bool
}

func (d *download) Write(p []byte) (int, error) {
	// Over HTTP/2 a deadline expires even between writes, while the server is working out what comes next.
	defer func() { _ = d.controller.SetWriteDeadline(time.Time{}) }()

	written := 0
	for chunk := range slices.Chunk(p, downloadChunkBytes) {
		_ = d.controller.SetWriteDeadline(time.Now().Add(d.stallTimeout))
		d.start()

		n, err := d.w.Write(chunk)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// start sends the header, the first time that it is called.
func (d *download) start() {
	if d.started {
		return
	}
	d.started = true

	// The file is named after its dataset and table, and neither name needs escaping.
	d.w.Header().Set("Content-Disposition", `attachment; filename="`+d.file.Name+`"`)
	d.w.Header().Set("Content-Type", d.file.MediaType)
	d.w.Header().Set("Cache-Control", "no-store")
	d.w.WriteHeader(http.StatusOK)
}

// finish sets a deadline for what net/http still has in its buffer, and sends the header if nothing was written.
func (d *download) finish() {
	_ = d.controller.SetWriteDeadline(time.Now().Add(d.stallTimeout))
	d.start()
}

// abort cuts the connection in the middle of an answer, so that no client takes the part for the whole.
// The status has been sent by then, so only the log and the metrics get the true one.
func abort(w http.ResponseWriter, r *http.Request, err error) {
	if recorder, ok := w.(*recordingWriter); ok {
		recorder.err = err
		recorder.status = statusOf[service.Explain(err).Class]
		// net/http cancels the context when the client hangs up, and also when a write to it fails.
		if r.Context().Err() != nil {
			recorder.status = statusClientClosedRequest
		}
	}
	panic(http.ErrAbortHandler)
}
