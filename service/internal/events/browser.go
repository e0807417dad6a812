package events

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/auth"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/settings"
	"github.com/covisit/covisit/store"
)

// BrowserUpload is events that a token sends for its user.
type BrowserUpload struct {
	Token auth.Token
	// Body is JSON, JSON Lines, or CSV with a header. The caller bounds its size, since it is read whole.
	Body io.Reader
	// Type is that of the events which have none of their own, or "" for view.
	Type string
	// IdempotencyKey, if not empty, makes a retry harmless.
	IdempotencyKey string
}

// UploadFromBrowser stores a token's events, or none of them if one asks for more than a token may do.
func (s *Service) UploadFromBrowser(ctx context.Context, u BrowserUpload) (ingest.Report, error) {
	current, err := settings.Read(ctx, s.store, u.Token.Dataset)
	if err != nil {
		return ingest.Report{}, err
	}

	reader := browserReader{user: u.Token.User, allowedTypes: current.Events.BrowserTypes.All()}
	held := &eventSpool{spool: s.uploader.NewSpool()}

	put := func(ctx context.Context, to store.Upload) (store.Receipt, error) {
		events, err := held.forCommit()
		if err != nil {
			return store.Receipt{}, err
		}

		check := &store.TokenCheck{User: u.Token.User, LastEnding: u.Token.LastEnding}
		upload := store.EventsUpload{Upload: to, Events: events, NeedsNoJob: true, Token: check}
		receipt, err := s.committer.put(ctx, upload, held.count)

		// A token may not ask for a job, nor know how the dataset's builds stand.
		receipt.Job = nil

		return receipt, err
	}

	upload := ingest.Upload{
		Dataset: u.Token.Dataset,
		Files:   func(yield func(ingest.File, error) bool) { yield(ingest.File{Body: u.Body}, nil) },
		Reading: ingest.Reading{Type: u.Type},
	}

	// Each user has idempotency keys of their own, so that a visitor cannot use up those of other callers.
	if u.IdempotencyKey != "" {
		upload.IdempotencyKey = derivedID(u.Token.User, u.IdempotencyKey)
	}

	return ingest.Run(ctx, s.uploader, upload, ingest.Spec[format.Event]{
		Input: ingest.Input[format.Event]{Kind: store.KindEvents, Read: reader.read, SkipBadRows: true, TakesNoArchives: true},
		Spool: held.spool,
		Hold:  held.add,
		Store: put,
	})
}

// derivedID returns an ID that is the same for the same parts, and shows none of them.
func derivedID(parts ...string) string {
	hash := sha256.Sum256([]byte(strings.Join(parts, "\x00")))

	return base64.RawURLEncoding.EncodeToString(hash[:16])
}

// A browserReader turns the rows of a token's upload into its user's events.
type browserReader struct {
	user         string
	allowedTypes []string
}

// read is the ingest.Input's Read.
func (r browserReader) read(body io.Reader, o format.Options, sink format.Sink[format.Event]) (format.Layout, error) {
	content, err := io.ReadAll(body)
	if err != nil {
		return format.Layout{}, err
	}

	rows, layout, err := parseBrowserRows(content)
	if err != nil {
		return format.Layout{}, err
	}

	// Rights come first, so that a bad row cannot hide something that is forbidden.
	for i := range rows {
		rows[i].eventType = cmp.Or(format.FoldEventType(rows[i].eventType), format.FoldEventType(o.Type))
		if err := r.checkRights(rows[i]); err != nil {
			return format.Layout{}, err
		}
	}

	now := time.Now()
	for _, row := range rows {
		if err := r.emit(row, now, sink); err != nil {
			return format.Layout{}, err
		}
	}

	return layout, nil
}

func (r browserReader) checkRights(row browserRow) error {
	if row.user != "" && row.user != r.user {
		return problem.TokenForbidden("A token may send only its own user's events, so nothing was stored. Leave user out.")
	}

	eventType := cmp.Or(row.eventType, store.EventView)
	if !slices.Contains(r.allowedTypes, eventType) {
		return problem.TokenForbidden("A token may not send events of the type %.80q, so nothing was stored. "+
			"Send them from the site's own server, or add the type to events.browser_types, which has: %s.",
			eventType, cmp.Or(strings.Join(r.allowedTypes, ", "), "none"))
	}

	return nil
}

// emit hands a row to the sink, as an event or as a bad row.
func (r browserReader) emit(row browserRow, now time.Time, sink format.Sink[format.Event]) error {
	if err := format.CheckID(row.item); err != nil {
		return sink.Bad(format.RowError{Line: row.line, Column: "item", Message: err.Error()})
	}

	if row.listID != "" && format.CheckID(row.listID) != nil {
		sink.Note("A list_id could not be read, and was left unset. Send it as the scenario's answer gave it.")
		row.listID = ""
	}

	event := format.Event{User: []byte(r.user), Item: []byte(row.item), Time: now, Type: row.eventType, ListID: []byte(row.listID)}

	// A row of a list is seen and clicked once at most. With an ID, neither a retry nor a replay counts again.
	if row.listID != "" && (row.eventType == store.EventImpression || row.eventType == store.EventClick) {
		event.ID = []byte(derivedID(r.user, row.listID, row.eventType, row.item))
	}

	return sink.Record(row.line, &event)
}
