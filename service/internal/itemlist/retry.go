package itemlist

import (
	"errors"

	"github.com/covisit/covisit/store"
)

// maxAttempts bounds how often a list is started again because a build replaced the results under it.
const maxAttempts = 5

// RetryIfReplaced returns what makePage does. A source may read rows of its results while it answers, and a build may
// have replaced them. The versions are then read again, and the page made anew, so that it never mixes two builds.
func RetryIfReplaced[Page any](makePage func() (Page, error), readVersions func() error) (Page, error) {
	for attempt := 1; ; attempt++ {
		page, err := makePage()
		if !errors.Is(err, store.ErrResultsReplaced) || attempt == maxAttempts {
			return page, err
		}

		if err := readVersions(); err != nil {
			var none Page
			return none, err
		}
	}
}
