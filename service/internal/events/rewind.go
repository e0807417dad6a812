package events

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// RewindTopic has a topic read into a dataset again from its start, by whichever servers follow it now or later.
// The events that it has given already stay.
func (s *Service) RewindTopic(ctx context.Context, dataset, topic string) error {
	if err := check.DatasetName(dataset); err != nil {
		return err
	}
	if err := format.CheckID(topic); err != nil {
		return problem.Errorf(problem.Unusable, "bad_body", `topic cannot be used: %v. Send one like {"topic": "plays"}.`, err)
	}

	err := s.store.RewindFeed(ctx, store.Feed{Dataset: dataset, Topic: topic})
	if errors.Is(err, store.ErrNoFeed) {
		return s.explainUnreadTopic(ctx, dataset, topic)
	}

	return err
}

// explainUnreadTopic returns the error for a topic that a dataset has never read, which names those that it has.
func (s *Service) explainUnreadTopic(ctx context.Context, dataset, topic string) error {
	states, err := s.store.FeedStates(ctx, dataset)
	if err != nil {
		return err
	}

	others := sliceutil.Map(states[dataset], func(state store.FeedState) string { return strconv.Quote(state.Topic) })
	advice := fmt.Sprintf("It has read %s.", strings.Join(others, ", "))

	if len(others) == 0 {
		if _, err := s.store.Versions(ctx, dataset, store.KindEvents); err != nil {
			return err
		}

		advice = "A server reads one with --kafka-topic and --kafka-dataset."
	}

	return problem.Errorf(problem.NotFound, "topic_not_found",
		"The dataset has never read a message of the topic %.80q, so there is nothing to rewind. %s", topic, advice)
}
