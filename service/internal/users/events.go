package users

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// EventsQuery asks for a page of one user's events. Its rules can have no boost and no caps.
type EventsQuery struct {
	itemlist.ItemQuery
	User string
	// Types, if there are any, keeps only the events of those types. Their case does not matter.
	Types []string
}

// Event is something that a user did with an item.
type Event struct {
	Item    string    `json:"item"`
	Title   string    `json:"title,omitempty"`
	Type    string    `json:"type"`
	Time    time.Time `json:"time"`
	Value   *float64  `json:"value,omitempty"`
	Session string    `json:"session,omitempty"`
	Order   string    `json:"order,omitempty"`
	ListID  string    `json:"list_id,omitempty"`
	ID      string    `json:"id,omitempty"`
	// Properties has those of the fields asked for that the item has. It is nil where none were asked for.
	Properties *property.Values `json:"properties,omitempty"`
}

// Events lists a user's events as of now, newest first. Impressions are not among them. It needs no build.
func (s *Service) Events(ctx context.Context, q EventsQuery) (paging.Ranking[Event], error) {
	q.Types = sliceutil.Map(q.Types, format.FoldEventType)
	if slices.Contains(q.Types, "") {
		return paging.Ranking[Event]{}, problem.BadParameter("type is empty; name one, or leave the parameter out.")
	}

	return s.list(ctx, listing{EventsQuery: q})
}

// Impressions is Events for the impressions.
func (s *Service) Impressions(ctx context.Context, q itemlist.ItemQuery, user string) (paging.Ranking[Event], error) {
	return s.list(ctx, listing{EventsQuery: EventsQuery{ItemQuery: q, User: user}, impressions: true})
}

// A listing is a request to either of the two lists.
type listing struct {
	EventsQuery
	impressions bool
}

func (q listing) check() error {
	if q.Rules.Boost != "" || len(q.Rules.MaxPer) > 0 {
		return problem.BadParameter("Events are listed by time, so boost and max_per do not apply.")
	}

	return cmp.Or(itemlist.Check(q.ItemQuery), check.ID("user", q.User))
}

// list does not run the ranking pipeline, which lists each item once. It takes only the List's tests and titles.
func (s *Service) list(ctx context.Context, q listing) (paging.Ranking[Event], error) {
	if err := q.check(); err != nil {
		return paging.Ranking[Event]{}, err
	}

	versions, err := s.store.Versions(ctx, q.Dataset, store.KindEvents)
	if err != nil {
		return paging.Ranking[Event]{}, err
	}

	items, err := s.catalogs.Snapshot(ctx, versions)
	if err != nil {
		return paging.Ranking[Event]{}, err
	}

	list, err := itemlist.New(itemlist.Request{ItemQuery: q.ItemQuery}, items)
	if err != nil {
		return paging.Ranking[Event]{}, err
	}

	page, err := s.findPage(ctx, q, versions, list)
	if err != nil {
		return paging.Ranking[Event]{}, err
	}

	rows := make([]Event, len(page))
	for i, event := range page {
		rows[i] = describe(event, list)
	}

	return itemlist.NewRanking(list, rows, paging.AsOf(versions.Data, versions.BuiltAt)), nil
}

// findPage returns the events of the page. If there are none, it has the list say why.
func (s *Service) findPage(ctx context.Context, q listing, versions store.Versions, list *itemlist.List) ([]store.Event, error) {
	meter := memory.Meter{Purpose: "Listing a user's events", Remedy: "Lower offset or limit"}
	types := sliceutil.Set(q.Types)
	filter := list.Filter(ctx)

	hasEvents := false
	events, err := s.store.UserEvents(ctx, store.UserEventsQuery{
		DatasetID:   versions.DatasetID,
		User:        q.User,
		Impressions: q.impressions,
		Limit:       paging.End(q.Page),
		Reserve:     func(bytes int64) error { return meter.Add(ctx, bytes) },
		Keep: func(e store.Event) bool {
			hasEvents = true
			isOfType := len(types) == 0 || types[e.TypeOrView()]

			return isOfType && !list.Drops(e.Item) && (filter == nil || filter.Passes(e.Item))
		},
	})
	if err != nil {
		return nil, err
	}
	if filter != nil && filter.Err() != nil {
		return nil, filter.Err()
	}

	if len(events) == 0 {
		return nil, s.noteWhyEmpty(ctx, q, versions, list, hasEvents)
	}

	page := paging.Cut(events, q.Page)

	return page, meter.Add(ctx, int64(len(page))*list.PropertyBytes())
}

// noteWhyEmpty gives the list its reason. hasEvents says that the user has some, of which the request keeps none.
func (s *Service) noteWhyEmpty(ctx context.Context, q listing, versions store.Versions, list *itemlist.List, hasEvents bool) error {
	isMerged, err := s.store.IsMerged(ctx, versions.DatasetID, q.User)
	if err != nil {
		return err
	}

	switch {
	case slices.Contains(q.Types, store.EventImpression):
		list.NoteIfEmpty("Impressions are not among a user's events; see `impressions`.")
	case hasEvents:
		list.NoteIfEmpty("Each of this user's events is of another type, or its item is hidden or left out by the request.")
	case isMerged:
		list.NoteIfEmpty("This ID has been merged into another user, who has its events.")
	case versions.Data == 0:
		list.NoteMissingData(ctx, s.store, store.KindEvents)
	case q.impressions:
		list.NoteIfEmpty("This user has no impressions.")
	default:
		list.NoteIfEmpty("This user has no events.")
	}

	return nil
}

func describe(e store.Event, list *itemlist.List) Event {
	title, details := list.Describe(itemlist.Row{Item: e.Item})

	return Event{
		Item:       e.Item,
		Title:      title,
		Type:       e.TypeOrView(),
		Time:       e.Time,
		Value:      e.Value,
		Session:    e.Session,
		Order:      e.Order,
		ListID:     e.ListID,
		ID:         e.ID,
		Properties: details.Properties,
	}
}
