package datasets

import (
	"context"
	"fmt"
	"strings"

	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// describeAll describes datasets, each with its warning.
func (s *Service) describeAll(ctx context.Context, stored ...store.Dataset) ([]Dataset, error) {
	feeds, err := s.store.FeedStates(ctx, sliceutil.Map(stored, func(d store.Dataset) string { return d.Name })...)
	if err != nil {
		return nil, err
	}

	return sliceutil.Map(stored, func(d store.Dataset) Dataset {
		described := describe(d)
		described.Warning = warnOfBadTopics(d.Name, feeds[d.Name])

		return described
	}), nil
}

// warnOfBadTopics returns some sentences for each topic whose messages are all bad. They quote none, since it takes an
// admin to see those.
func warnOfBadTopics(dataset string, feeds []store.FeedState) string {
	var warnings []string
	for _, feed := range feeds {
		if feed.AllBad {
			warnings = append(warnings, fmt.Sprintf(
				"Every message of the Kafka topic %[1]q is bad (%[2]d in a row), so it gives no events. "+
					"GET /v1/datasets/%[3]s/bad-messages says why. Once the --kafka flags are corrected, "+
					"POST /v1/datasets/%[3]s/kafka/rewind reads the topic again.", feed.Topic, feed.BadInARow, dataset))
		}
	}

	return strings.Join(warnings, " ")
}
