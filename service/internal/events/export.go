package events

import (
	"context"

	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/store"
)

// EventsTable exports the events that are kept, other than impressions.
func (s *Service) EventsTable() export.Table {
	return eventsTable("events", s.store.ExportEvents)
}

// ImpressionsTable exports the impressions that are kept. It has the columns of events, so that it uploads as they do.
func (s *Service) ImpressionsTable() export.Table {
	return eventsTable("impressions", s.store.ExportImpressions)
}

// An eventReader passes each of a dataset's events to a function.
type eventReader func(ctx context.Context, datasetID int64, each func(store.Event) error) error

func eventsTable(name string, read eventReader) export.Table {
	return export.Table{
		Name:  name,
		Model: store.ModelName(store.KindEvents),
		Columns: []tabular.Column{
			{Name: "user", Type: tabular.ID},
			{Name: "item", Type: tabular.ID},
			{Name: "time", Type: tabular.Time},
			// No two events have one ID, so the dictionary that Parquet keeps for a column of IDs would be no help.
			{Name: "id", Type: tabular.Prose, Optional: true},
			{Name: "type", Type: tabular.ID},
			{Name: "value", Type: tabular.Float, Optional: true},
			{Name: "session", Type: tabular.ID, Optional: true},
			{Name: "order", Type: tabular.ID, Optional: true},
			{Name: "list_id", Type: tabular.ID, Optional: true},
		},
		Write: func(ctx context.Context, e *export.Export) error {
			return read(ctx, e.Versions.DatasetID, func(event store.Event) error { return writeEvent(e.Out, event) })
		},
	}
}

func writeEvent(out tabular.Writer, event store.Event) error {
	out.Text(event.User)
	out.Text(event.Item)
	out.Time(event.Time)
	out.Text(event.ID)
	out.Text(event.TypeOrView())

	if event.Value == nil {
		out.Null()
	} else {
		out.Float(*event.Value)
	}

	out.Text(event.Session)
	out.Text(event.Order)
	out.Text(event.ListID)

	return out.EndRow()
}
