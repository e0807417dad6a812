package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/covisit/covisit/client"
)

type deleteCommand struct {
	Dataset    deleteDatasetCommand   `cmd:"" help:"Delete a dataset with its data, settings, scenarios and results."`
	User       eraseUserCommand       `cmd:"" help:"Erase a user's ratings and events."`
	Item       eraseItemCommand       `cmd:"" help:"Erase an item's catalog record, ratings, events and pins."`
	Rating     eraseRatingCommand     `cmd:"" help:"Erase one user's rating of an item."`
	Text       eraseTextCommand       `cmd:"" help:"Erase a text."`
	Restaurant eraseRestaurantCommand `cmd:"" help:"Erase a restaurant with its dishes and its shop."`
}

type deleteDatasetCommand struct {
	Dataset string `arg:""`
	Yes     bool   `help:"Do not ask first. A script must give this." short:"y"`
	serverFlags
}

func (c deleteDatasetCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		if !c.Yes {
			if err := c.confirm(ctx, s); err != nil {
				return err
			}
		}

		if _, err := s.api.DeleteDatasetWithResponse(ctx, c.Dataset); err != nil {
			return err
		}

		s.notef("The dataset %s is deleted.", c.Dataset)
		return nil
	})
}

// confirm says what would be lost, and returns an error unless a person then agrees.
func (c deleteDatasetCommand) confirm(ctx context.Context, s session) error {
	if !s.InIsTerminal || !s.ErrIsTerminal {
		return exitErrorf(exitUsage, "deleting a dataset cannot be undone; to go ahead without being asked, give --yes")
	}

	answer, err := s.api.GetDatasetWithResponse(ctx, c.Dataset)
	if err != nil {
		return err
	}
	if answer.JSON200 == nil {
		return errNotCovisit
	}

	held := answer.JSON200
	fmt.Fprintf(s.Err, "Delete %s at %s for good? It holds %s. [y/N] ", printable(c.Dataset), s.url, formatCounts(map[string]int64{
		"ratings": zeroIfNil(held.Ratings).Rows,
		"items":   zeroIfNil(held.Items).Rows,
		"texts":   zeroIfNil(held.Texts).Rows,
		"dishes":  zeroIfNil(held.Restaurants).Rows,
		"shops":   zeroIfNil(held.Shops).Rows,
		"events":  zeroIfNil(held.Events).Rows,
	}))

	// A read of the keyboard cannot be cancelled, and Ctrl-C must not have to wait for Enter.
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(s.In).ReadString('\n') // The end of the input is a no.
		typed <- strings.ToLower(strings.TrimSpace(line))
	}()

	select {
	case <-ctx.Done():
		return ctx.Err()
	case reply := <-typed:
		if reply != "y" && reply != "yes" {
			return exitErrorf(exitInterrupted, "nothing was deleted")
		}
		return nil
	}
}

// erasureFlags are the flags of every command that erases a record.
type erasureFlags struct {
	Wait bool `default:"true" help:"Wait until the results are rid of it too." negatable:""`
	serverFlags
}

type eraseUserCommand struct {
	Dataset string `arg:""`
	User    string `arg:""`
	erasureFlags
}

func (c eraseUserCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.EraseUserParams{User: &c.User, Wait: &c.Wait, Timeout: new(answerAtOnce)}
		answer, err := s.api.EraseUserWithResponse(ctx, c.Dataset, idInQuery, &params)
		if err != nil {
			return err
		}

		return c.finish(ctx, s, cmp.Or(answer.JSON200, answer.JSON202))
	})
}

type eraseItemCommand struct {
	Dataset string `arg:""`
	Item    string `arg:""`
	erasureFlags
}

func (eraseItemCommand) Help() string {
	return `To keep its ratings and only stop listing it, import the item with hidden set to true.`
}

func (c eraseItemCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.EraseItemParams{Item: &c.Item, Wait: &c.Wait, Timeout: new(answerAtOnce)}
		answer, err := s.api.EraseItemWithResponse(ctx, c.Dataset, idInQuery, &params)
		if err != nil {
			return err
		}

		return c.finish(ctx, s, cmp.Or(answer.JSON200, answer.JSON202))
	})
}

type eraseRatingCommand struct {
	Dataset string `arg:""`
	User    string `arg:""`
	Item    string `arg:""`
	erasureFlags
}

func (c eraseRatingCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.EraseRatingParams{User: &c.User, Item: &c.Item, Wait: &c.Wait, Timeout: new(answerAtOnce)}
		answer, err := s.api.EraseRatingWithResponse(ctx, c.Dataset, idInQuery, idInQuery, &params)
		if err != nil {
			return err
		}

		return c.finish(ctx, s, cmp.Or(answer.JSON200, answer.JSON202))
	})
}

type eraseTextCommand struct {
	Dataset string `arg:""`
	Name    string `arg:""`
	erasureFlags
}

func (c eraseTextCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.EraseTextParams{Name: &c.Name, Wait: &c.Wait, Timeout: new(answerAtOnce)}
		answer, err := s.api.EraseTextWithResponse(ctx, c.Dataset, idInQuery, &params)
		if err != nil {
			return err
		}

		return c.finish(ctx, s, cmp.Or(answer.JSON200, answer.JSON202))
	})
}

type eraseRestaurantCommand struct {
	Dataset string `arg:""`
	ID      string `arg:""`
	erasureFlags
}

func (c eraseRestaurantCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		params := client.EraseRestaurantParams{ID: &c.ID, Wait: &c.Wait, Timeout: new(answerAtOnce)}
		answer, err := s.api.EraseRestaurantWithResponse(ctx, c.Dataset, idInQuery, &params)
		if err != nil {
			return err
		}

		return c.finish(ctx, s, cmp.Or(answer.JSON200, answer.JSON202))
	})
}

var erasureFollowUp = followUp{
	label:           "erasing",
	ifWaitFails:     "It is gone from the data, but the results may still have it.",
	ifPendingFormat: "It is gone from the data. Job %s takes it out of the results.",
}

type erasureResult struct {
	Removed map[string]int64 `json:"removed"`
	Warning string           `json:"warning"`
}

// finish waits for an erasure's job if --wait is on, and says what was removed.
func (f erasureFlags) finish(ctx context.Context, s session, started *client.Job) error {
	return finishChange(ctx, s, started, f.Wait, erasureFollowUp, func(_ string, result erasureResult) {
		fmt.Fprintf(s.Out, "Erased %s.\n", formatCounts(result.Removed))
		if result.Warning != "" {
			s.notef("%s", result.Warning)
		}
	})
}

// formatCounts lists the kinds of record of which there are any, as in "items: 1, ratings: 12".
func formatCounts(counts map[string]int64) string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		if counts[kind] > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d", printable(kind), counts[kind]))
		}
	}

	return cmp.Or(strings.Join(parts, ", "), "no records")
}
