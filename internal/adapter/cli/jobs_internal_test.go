package cli

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/client"
)

func TestWaitingGoesOnWithTheJobThatTakesOver(t *testing.T) {
	t.Parallel()

	for name, c := range map[string]struct {
		state        client.JobState
		result, want string
	}{
		"running":   {client.JobStateRunning, `null`, "1"},
		"done":      {client.JobStateDone, `{"version": 3}`, ""},
		"cancelled": {client.JobStateCancelled, ``, ""},
		"replaced":  {client.JobStateCancelled, `{"replaced_by": "2"}`, "2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, c.want, jobToFollow(client.Job{ID: "1", State: c.state, Result: json.RawMessage(c.result)}))
		})
	}
}
