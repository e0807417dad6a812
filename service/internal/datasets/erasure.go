package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

// maxErasedUsers is the most users that one erasure takes.
const maxErasedUsers = 10_000

// Erasure asks for a record to be removed from a dataset's data, and then from its results.
type Erasure struct {
	Dataset string
	// Wait is how long to wait for the results; 0 does not wait.
	Wait time.Duration
}

// urgent reports whether the builds skip their cooldown, as they do when somebody waits for them.
func (e Erasure) urgent() bool { return e.Wait > 0 }

// EraseUser removes a user's ratings and events.
func (s *Service) EraseUser(ctx context.Context, e Erasure, user string) (store.Job, error) {
	if err := cmp.Or(check.DatasetName(e.Dataset), check.ID("user", user)); err != nil {
		return store.Job{}, err
	}

	return s.erase(ctx, e, "user_not_found", store.Erasure{User: user})
}

// EraseUsers removes the ratings and events of many users, in one job. Repeats and unknown users are no error, even if
// nobody is found, so a request can safely be sent again.
func (s *Service) EraseUsers(ctx context.Context, e Erasure, users []string) (store.Job, error) {
	if err := cmp.Or(check.DatasetName(e.Dataset), checkErasedUsers(users)); err != nil {
		return store.Job{}, err
	}

	job, err := s.store.EraseUsers(ctx, e.Dataset, users, e.urgent())
	if err != nil {
		return store.Job{}, err
	}

	return s.awaitErasure(ctx, e, job), nil
}

func checkErasedUsers(users []string) error {
	if len(users) == 0 || len(users) > maxErasedUsers {
		return problem.BadParameter("users has %d IDs, but one erasure takes from 1 to %d.", len(users), maxErasedUsers)
	}

	for i, user := range users {
		if err := check.ID(fmt.Sprintf("users[%d]", i), user); err != nil {
			return err
		}
	}

	return nil
}

// EraseRating removes one user's rating of an item.
func (s *Service) EraseRating(ctx context.Context, e Erasure, user, item string) (store.Job, error) {
	if err := cmp.Or(check.DatasetName(e.Dataset), check.ID("user", user), check.ID("item", item)); err != nil {
		return store.Job{}, err
	}

	return s.erase(ctx, e, "rating_not_found", store.Erasure{User: user, Item: item})
}

// EraseItem removes an item's catalog record, ratings and events.
func (s *Service) EraseItem(ctx context.Context, e Erasure, item string) (store.Job, error) {
	if err := cmp.Or(check.DatasetName(e.Dataset), check.ID("item", item)); err != nil {
		return store.Job{}, err
	}

	return s.erase(ctx, e, "item_not_found", store.Erasure{Item: item})
}

// EraseText removes a text.
func (s *Service) EraseText(ctx context.Context, e Erasure, name string) (store.Job, error) {
	if err := cmp.Or(check.DatasetName(e.Dataset), check.ID("name", name)); err != nil {
		return store.Job{}, err
	}

	return s.erase(ctx, e, "text_not_found", store.Erasure{Text: name})
}

// EraseRestaurant removes a restaurant with its dishes.
func (s *Service) EraseRestaurant(ctx context.Context, e Erasure, id string) (store.Job, error) {
	if err := cmp.Or(check.DatasetName(e.Dataset), check.ID("id", id)); err != nil {
		return store.Job{}, err
	}

	return s.erase(ctx, e, "restaurant_not_found", store.Erasure{Restaurant: id})
}

// erase removes a record from the data at once. The job that it returns is done when every model that read the
// record has been rebuilt without it.
func (s *Service) erase(ctx context.Context, e Erasure, notFoundCode string, record store.Erasure) (store.Job, error) {
	record.Dataset = e.Dataset
	record.Hurry = e.urgent()

	job, err := s.store.Erase(ctx, record)
	if errors.Is(err, store.ErrNoRecord) {
		return store.Job{}, problem.Errorf(problem.NotFound, notFoundCode,
			"The dataset holds no such %s, so there is nothing to erase.", strings.TrimSuffix(notFoundCode, "_not_found"))
	}
	if err != nil {
		return store.Job{}, err
	}

	return s.awaitErasure(ctx, e, job), nil
}

// awaitErasure waits for a job for as long as the erasure asks, and returns it as it is then.
func (s *Service) awaitErasure(ctx context.Context, e Erasure, job store.Job) store.Job {
	if e.Wait <= 0 {
		return job
	}

	return s.jobs.Await(ctx, job, time.Now().Add(e.Wait))
}
