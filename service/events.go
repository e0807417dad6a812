package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/events"
	"github.com/covisit/covisit/store"
)

type (
	// BrowserUpload is events that a token sends for its user.
	BrowserUpload = events.BrowserUpload
	// Feed turns a topic's messages into events, each exactly once.
	Feed = events.Feed
	// FeedOptions names a topic to read into a dataset.
	FeedOptions = events.FeedOptions
	// FeedState says whether a topic's messages can be read, and which generation of it is being read.
	FeedState = store.FeedState
	// Message is a message of a topic.
	Message = events.Message
	// BadMessage is a message of a topic that could not be read.
	BadMessage = store.BadMessage
)

// ErrFeedRewound means that a feed did not store messages, because its topic has been rewound since they were fetched.
var ErrFeedRewound = store.ErrFeedRewound

// UploadEvents stores plays, which show in the live lists at once.
func (s *Service) UploadEvents(ctx context.Context, u Upload) (Report, error) {
	return s.events.Upload(ctx, u)
}

// UploadBrowserEvents stores a token's events, or none of them if one asks for more than a token may do.
func (s *Service) UploadBrowserEvents(ctx context.Context, u BrowserUpload) (Report, error) {
	return s.events.UploadFromBrowser(ctx, u)
}

// Feed checks the options and returns a feed. It does no I/O.
func (s *Service) Feed(o FeedOptions) (*Feed, error) {
	return s.events.Feed(o)
}

// RewindTopic has a topic read into a dataset again from its start. The events that it has given already stay.
func (s *Service) RewindTopic(ctx context.Context, dataset, topic string) error {
	return s.events.RewindTopic(ctx, dataset, topic)
}

// BadMessages lists a dataset's recent bad messages, newest first.
func (s *Service) BadMessages(ctx context.Context, dataset string, page Page) (Listing[BadMessage], error) {
	return s.events.BadMessages(ctx, dataset, page)
}
