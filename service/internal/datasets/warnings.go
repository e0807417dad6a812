package datasets

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/covisit/covisit/service/internal/models"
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
		described.Warning = strings.Join(slices.Concat(warnOfBadTopics(d.Name, feeds[d.Name]), warnOfRejectedModels(d)), " ")

		return described
	}), nil
}

// warnOfBadTopics returns some sentences for each topic whose messages are all bad. They quote none, since it takes an
// admin to see those.
func warnOfBadTopics(dataset string, feeds []store.FeedState) []string {
	var warnings []string
	for _, feed := range feeds {
		if feed.AllBad {
			warnings = append(warnings, fmt.Sprintf(
				"Every message of the Kafka topic %[1]q is bad (%[2]d in a row), so it gives no events. "+
					"GET /v1/datasets/%[3]s/bad-messages says why. Once the --kafka flags are corrected, "+
					"POST /v1/datasets/%[3]s/kafka/rewind reads the topic again.", feed.Topic, feed.BadInARow, dataset))
		}
	}

	return warnings
}

// warnOfRejectedModels returns some sentences if the for-you model is older than its last training.
func warnOfRejectedModels(d store.Dataset) []string {
	if d.ForYou == nil || d.ForYou.BuiltCounts[models.RejectedTrainings] == 0 {
		return nil
	}

	return []string{fmt.Sprintf(
		"The last training gave a clearly worse for-you model (%d in a row), so an older one serves. Its job's notes say why. "+
			"To replace it all the same, POST /v1/datasets/%s/train?force=true.", d.ForYou.BuiltCounts[models.RejectedTrainings], d.Name)}
}
