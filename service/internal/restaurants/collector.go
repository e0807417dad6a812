package restaurants

import (
	"context"

	"github.com/covisit/covisit/compute"
	"github.com/covisit/covisit/internal/fraction"
	"github.com/covisit/covisit/internal/memory"
)

const (
	stringBytes = 16
	// slotBytes is what a restaurant takes in a model's slices: two strings, a tally, and its sums as floats.
	slotBytes = 2*stringBytes + 32 + 16
	// stepBytes is how much is reserved at a time for what those point to.
	stepBytes = 64 << 10
)

// An addFunc takes the next restaurant of a model.
type addFunc func(id, name string, tally compute.Tally)

// collect makes a model of the restaurants that each adds, and adds its memory to a reservation as it grows. If that
// fails, it ends the context that it gave to each, and returns the failure.
func collect(
	ctx context.Context, reservation *memory.Reservation, each func(context.Context, addFunc) error,
) (*model, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	c := collector{model: &model{}, reservation: reservation}
	err := each(ctx, func(id, name string, tally compute.Tally) {
		if ctx.Err() != nil {
			return
		}
		if err := c.add(ctx, id, name, tally); err != nil {
			stop(err)
		}
	})

	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, err
	}

	c.model.means, err = compute.NewMeansContext(ctx, c.tallies)

	return c.model, err
}

// A collector holds a model whose restaurants are still arriving.
type collector struct {
	model       *model
	tallies     []compute.Tally
	reservation *memory.Reservation
	// spare is what has been reserved for texts and fractions, and is not taken yet.
	spare int
}

func (c *collector) add(ctx context.Context, id, name string, tally compute.Tally) error {
	const roundingBytes = 8 // that the allocator adds to the two texts

	if len(c.tallies) == cap(c.tallies) {
		if err := c.grow(ctx); err != nil {
			return err
		}
	}

	textBytes := len(id) + len(name) + roundingBytes
	c.spare -= textBytes + fraction.Bytes(tally.Sum) + fraction.Bytes(tally.WeightedSum)
	if c.spare < 0 {
		if err := c.reservation.Grow(ctx, int64(stepBytes-c.spare)); err != nil {
			return err
		}
		c.spare = stepBytes
	}

	c.model.ids = append(c.model.ids, id)
	c.model.names = append(c.model.names, name)
	c.model.textBytes += textBytes
	c.tallies = append(c.tallies, tally)

	return nil
}

// grow makes room for a quarter more restaurants. The old slices are copied one at a time, and the room for the floats,
// which are made last, goes some way to cover that.
func (c *collector) grow(ctx context.Context) error {
	const minSlots = 64

	more := max(len(c.tallies)/4, minSlots)
	if err := c.reservation.Grow(ctx, slotBytes*int64(more)); err != nil {
		return err
	}

	size := len(c.tallies) + more
	c.model.ids = withCapacity(c.model.ids, size)
	c.model.names = withCapacity(c.model.names, size)
	c.tallies = withCapacity(c.tallies, size)

	return nil
}

// withCapacity copies values to a slice with exactly that capacity. That of slices.Grow may be much larger.
func withCapacity[T any](values []T, capacity int) []T {
	return append(make([]T, 0, capacity), values...)
}
