package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/covisit/covisit/client"
)

// maxSettingDepth is the most parts in a setting's name. The last may be a property's name, which may have dots.
const maxSettingDepth = 3

// jobLink finds the job's ID in a Link header of an answer to a change of settings.
var jobLink = regexp.MustCompile(`/v1/jobs/(\d+)>`)

type settingsCommand struct {
	Show showSettingsCommand `cmd:"" default:"withargs" help:"Show a dataset's settings."`
	Set  setSettingsCommand  `cmd:"" help:"Change settings, and wait for the results."`
}

type showSettingsCommand struct {
	Dataset string `arg:""`
	serverFlags
}

func (showSettingsCommand) Help() string {
	return `Example:

	covisit settings shop`
}

func (c showSettingsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		answer, err := s.api.GetSettingsWithResponse(ctx, c.Dataset)
		if err != nil {
			return err
		}

		return printAnswer(s, answer.Body, answer.JSON200, func(client.Settings) {
			s.printNamedValues(flattenSettings("", answer.Body))
		})
	})
}

type setSettingsCommand struct {
	Dataset string   `arg:"" help:"Made if it does not exist."`
	Changes []string `arg:"" help:"NAME=VALUE, a JSON merge patch, or a file that has one. - or none is standard input." name:"change" optional:""`
	Wait    bool     `default:"true" help:"Wait until the results follow the new settings." negatable:""`
	serverFlags
}

func (setSettingsCommand) Help() string {
	return `All the changes are made together or not at all. The value null restores a default, except that
for_you.retrain_seconds=null turns retraining off.

Examples:

	covisit settings set shop items.only_catalog=true items.private=margin,cost
	covisit settings set shop ratings.measure=rp3 ratings.rp3.beta=0.2 ratings.min_rating=null
	covisit settings set shop for_you.goal=cart,purchase for_you.retrain_seconds=null
	covisit settings set shop '{"ratings": {"neighbors": 50}}'
	covisit settings shop --json | covisit settings set copy`
}

func (c setSettingsCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		patch, err := c.patch(s)
		if err != nil {
			return err
		}

		params := client.PatchSettingsParams{Wait: &c.Wait, Timeout: new(answerAtOnce)}
		answer, err := s.api.PatchSettingsWithBodyWithResponse(ctx, c.Dataset, &params,
			"application/merge-patch+json", bytes.NewReader(patch))
		if err != nil {
			return err
		}

		err = printAnswer(s, answer.Body, cmp.Or(answer.JSON200, answer.JSON202), func(client.Settings) {
			if changed := settingsNamedIn(patch, answer.Body); len(changed) > 0 {
				s.printNamedValues(changed)
			}
		})
		if err != nil || !c.Wait {
			return err
		}

		return s.waitForLinkedJobs(ctx, answer.HTTPResponse.Header.Values("Link"))
	})
}

// patch joins the command's changes into one JSON merge patch.
func (c setSettingsCommand) patch(s session) (json.RawMessage, error) {
	changes := c.Changes
	if len(changes) == 0 {
		if s.InIsTerminal {
			return nil, exitErrorf(exitUsage, "name a change, such as items.only_catalog=true, or pipe a JSON patch in")
		}
		changes = []string{standardInput}
	}

	patch := json.RawMessage(`{}`)
	for _, change := range changes {
		next, err := s.readChange(change)
		if err != nil {
			return nil, err
		}

		patch, err = jsonpatch.MergeMergePatches(patch, next)
		if err != nil {
			return nil, exitErrorf(exitUsage, "%s conflicts with an earlier change: %v", change, err)
		}
	}

	return patch, nil
}

// readChange returns the patch that one argument stands for.
func (s session) readChange(change string) (json.RawMessage, error) {
	if strings.HasPrefix(strings.TrimSpace(change), "{") {
		object, err := parseObject([]byte(change))
		if err != nil {
			return nil, exitErrorf(exitUsage, "the patch is %v", err)
		}
		return toJSON(object), nil
	}

	if name, value, isAssignment := strings.Cut(change, "="); isAssignment {
		return assignmentPatch(strings.TrimSpace(name), strings.TrimSpace(value)), nil
	}

	if _, err := os.Stat(change); err != nil && change != standardInput {
		return nil, exitErrorf(exitUsage, "%s is no file; to change a setting, write NAME=VALUE with no spaces", change)
	}

	object, err := s.readObject(change)
	if err != nil {
		return nil, err
	}
	return toJSON(object), nil
}

// assignmentPatch returns the patch for NAME=VALUE. The value is JSON, but a text needs no quotes, and a list of texts
// only commas.
func assignmentPatch(name, value string) json.RawMessage {
	nest := func(patch json.RawMessage) json.RawMessage {
		for _, part := range slices.Backward(strings.SplitN(name, ".", maxSettingDepth)) {
			patch = toJSON(members{part: patch})
		}
		return patch
	}

	patch := nest(toJSON(value))
	if json.Valid([]byte(value)) {
		patch = nest(json.RawMessage(value))
	}

	// The client's types tell what a setting takes. Any other mismatch is left for the server to explain.
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(patch, &client.Settings{}))
	switch {
	case !isMismatch || strings.HasPrefix(value, "[") || strings.HasPrefix(value, "{"):
		return patch
	case mismatch.Type.Kind() == reflect.Slice:
		return nest(toJSON(splitList(value)))
	case mismatch.Type.Kind() == reflect.String:
		return nest(toJSON(value))
	default:
		return patch
	}
}

// splitList returns the texts between commas. It is never nil, which would be null in JSON and restore a default.
func splitList(text string) []string {
	list := []string{}
	for element := range strings.SplitSeq(text, ",") {
		if element = strings.TrimSpace(element); element != "" {
			list = append(list, element)
		}
	}
	return list
}

// flattenSettings lists the values in a JSON document under their dotted names, in order of name.
func flattenSettings(name string, document json.RawMessage) []namedValue {
	var object members
	if json.Unmarshal(document, &object) != nil || len(object) == 0 {
		return []namedValue{{name, readableJSON(document)}}
	}

	var rows []namedValue
	for _, member := range slices.Sorted(maps.Keys(object)) {
		rows = append(rows, flattenSettings(strings.TrimPrefix(name+"."+member, "."), object[member])...)
	}
	return rows
}

// settingsNamedIn returns those of the settings that a patch names, or that are in a group which it names as a whole.
func settingsNamedIn(patch, settings json.RawMessage) []namedValue {
	changes := flattenSettings("", patch)

	return slices.DeleteFunc(flattenSettings("", settings), func(setting namedValue) bool {
		return !slices.ContainsFunc(changes, func(change namedValue) bool {
			return strings.HasPrefix(setting.name+".", change.name+".")
		})
	})
}

// waitForLinkedJobs waits for the builds that a change of settings has started.
func (s session) waitForLinkedJobs(ctx context.Context, links []string) error {
	for _, match := range jobLink.FindAllStringSubmatch(strings.Join(links, ","), -1) {
		if _, err := s.waitForJob(ctx, client.Job{ID: match[1], State: client.JobStateQueued}, "building"); err != nil {
			s.notef("The settings are changed, but the results do not follow them yet.")
			return err
		}
	}
	return nil
}
