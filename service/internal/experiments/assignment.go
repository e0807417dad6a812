package experiments

import (
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/covisit/covisit/store"
)

// Assign returns the index of a user's variant, which is the control for the user "". It is the same on every server and
// at every time, and says nothing of the user's variant in another experiment.
func Assign(e store.Experiment, user string) int {
	if user == "" {
		return slices.Index(e.Variants, e.Control)
	}

	// Users of running experiments would change sides if this hash changed.
	hash := xxhash.Sum64String(strconv.FormatInt(e.ID, 10) + "\x00" + e.Name + "\x00" + user)
	draw := float64(hash>>11) / (1 << 53)

	for i, share := range e.Shares {
		draw -= share
		if draw < 0 {
			return i
		}
	}

	// The shares may add up to a little less than 1.
	return len(e.Shares) - 1
}
