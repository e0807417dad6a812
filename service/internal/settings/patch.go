package settings

import (
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/covisit/covisit/internal/strictjson"
	"github.com/covisit/covisit/service/internal/limits"
	"github.com/covisit/covisit/service/internal/problem"
)

// Change is what a patch does to a dataset's settings.
type Change struct {
	Before, After Settings
	// Overrides are what to store.
	Overrides json.RawMessage
}

// Apply lays a JSON merge patch (RFC 7396) over a dataset's overrides. It refuses a patch that has an unknown name,
// or that would leave any setting out of its range.
func Apply(overrides, patch json.RawMessage, l limits.Limits) (Change, error) {
	before, err := Resolve(overrides)
	if err != nil {
		return Change{}, err
	}

	if err := strictjson.Decode(patch, &Settings{}); err != nil {
		return Change{}, badSetting("%v. GET the settings to see them all.", err)
	}

	patched, err := jsonpatch.MergePatch(overrides, patch)
	if err != nil {
		return Change{}, badSetting("The patch cannot be applied: %v.", err)
	}

	patched, err = keepRetrainingOff(patched, patch)
	if err != nil {
		return Change{}, fmt.Errorf("turn retraining off: %w", err)
	}

	after, err := Resolve(patched)
	if err != nil {
		return Change{}, err
	}

	if err := validate(before, after, l); err != nil {
		return Change{}, badSetting("%v", err)
	}

	patched, err = normalizeNumbers(patched)
	if err != nil {
		return Change{}, fmt.Errorf("normalize the settings' numbers: %w", err)
	}

	return Change{Before: before, After: after, Overrides: patched}, nil
}

// keepRetrainingOff stores the null that a patch gives for_you.retrain_seconds. Any other null in a merge patch restores
// a default, but this one turns retraining off.
func keepRetrainingOff(patched, patch json.RawMessage) (json.RawMessage, error) {
	var asked struct {
		ForYou struct {
			RetrainSeconds json.RawMessage `json:"retrain_seconds"`
		} `json:"for_you"`
	}
	if err := json.Unmarshal(patch, &asked); err != nil {
		return nil, err
	}
	if string(asked.ForYou.RetrainSeconds) != "null" {
		return patched, nil
	}

	addNull, err := jsonpatch.DecodePatch([]byte(`[{"op": "add", "path": "/for_you/retrain_seconds", "value": null}]`))
	if err != nil {
		return nil, err
	}

	return addNull.Apply(patched)
}

// normalizeNumbers rewrites each number as the float64 that it is read as. Postgres refuses to store a number such
// as 1e-99999 in JSON, which Go reads as 0.
func normalizeNumbers(document json.RawMessage) (json.RawMessage, error) {
	var members map[string]any
	if err := json.Unmarshal(document, &members); err != nil {
		return nil, err
	}

	return json.Marshal(members)
}

func badSetting(format string, args ...any) error {
	return problem.Errorf(problem.Unusable, "bad_setting", format, args...)
}
