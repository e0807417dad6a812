package settings

import (
	"slices"

	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

// ForYou say what the for-you model predicts, and when it is trained again.
type ForYou struct {
	// Goal is nil for events of any type.
	Goal *EventTypes `json:"goal"`
	// RetrainSeconds is nil if the model is trained only on request.
	RetrainSeconds *int64 `json:"retrain_seconds"`
}

func (f ForYou) check() error {
	if err := nilOrBetween("for_you.retrain_seconds", f.RetrainSeconds, 1, MaxSeconds); err != nil {
		return err
	}

	switch {
	case f.Goal == nil:
		return nil
	case len(f.Goal.All()) == 0:
		return problem.BadParameter("for_you.goal is empty; name a type, or set it to null for any.")
	case slices.Contains(f.Goal.All(), store.EventImpression):
		return problem.BadParameter("for_you.goal cannot have impression, which says only that an item was shown.")
	default:
		return f.Goal.check("for_you.goal")
	}
}
