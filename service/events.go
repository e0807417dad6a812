package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/events"
	"github.com/covisit/covisit/store"
)

type (
	// Feed turns a topic's messages into events, each exactly once.
	Feed = events.Feed
	// FeedOptions names a topic to read into a dataset.
	FeedOptions = events.FeedOptions
	// Message is a message of a topic.
	Message = events.Message
	// BadMessage is a message of a topic that could not be read.
	BadMessage = store.BadMessage
)

// UploadEvents stores plays, which show in the live lists at once.
func (s *Service) UploadEvents(ctx context.Context, u Upload) (Report, error) {
	return s.events.Upload(ctx, u)
}

// Feed checks the options and returns a feed. It does no I/O.
func (s *Service) Feed(o FeedOptions) (*Feed, error) {
	return s.events.Feed(o)
}

// BadMessages lists a dataset's recent bad messages, newest first.
func (s *Service) BadMessages(ctx context.Context, dataset string, page Page) (Listing[BadMessage], error) {
	return s.events.BadMessages(ctx, dataset, page)
}
