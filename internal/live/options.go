package live

import "math"

// Options says what counts. A field below 1, other than RepeatSeconds, is taken as 1.
type Options struct {
	// WindowSeconds is the length of a window. Windows are cut from the Unix epoch.
	WindowSeconds int64
	// HorizonSeconds, rounded up to whole windows, is how much time counts. It ends with the window
	// of the newest event.
	HorizonSeconds int64
	// RepeatSeconds, if positive, cuts time into slices in which a user's events for one item are one play.
	RepeatSeconds int64
	// MinSupport is how many baskets must hold a pair for it to be listed.
	MinSupport int
	// MaxBasket is the most items that a basket may have. A larger one is taken to be a crawler's: it makes no pairs
	// and is not counted as a basket, though its plays count.
	MaxBasket int
}

// Start returns the first Unix second of the horizon when the newest event is at the given second.
func (o Options) Start(newest int64) int64 {
	o = o.clamped()
	lastWindow := floorDiv(newest, o.WindowSeconds)
	earlierWindows := o.windowsIn(o.HorizonSeconds) - 1

	// A very long horizon starts before the earliest second that an int64 can hold.
	if lastWindow < math.MinInt64/o.WindowSeconds+earlierWindows {
		return math.MinInt64
	}

	return (lastWindow - earlierWindows) * o.WindowSeconds
}

// windowAt returns the number of the window that holds a Unix second.
func (o Options) windowAt(second int64) windowNumber {
	return windowNumber(floorDiv(second, o.WindowSeconds))
}

// windowsIn returns how many windows it takes to cover a positive number of seconds.
func (o Options) windowsIn(seconds int64) int64 { return (seconds-1)/o.WindowSeconds + 1 }

func (o Options) clamped() Options {
	o.WindowSeconds = max(o.WindowSeconds, 1)
	o.HorizonSeconds = max(o.HorizonSeconds, 1)
	o.MinSupport = max(o.MinSupport, 1)
	o.MaxBasket = max(o.MaxBasket, 1)

	return o
}

// floorDiv divides by a positive length and rounds down. Go's division rounds toward zero, which would join the
// windows on either side of the epoch.
func floorDiv(second, length int64) int64 {
	if second%length < 0 {
		return second/length - 1
	}

	return second / length
}
