package cli

import (
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// unknownSize is the total of a progress bar that can only show that something is happening.
const unknownSize = -1

// bytesBar returns a progress bar for a transfer, which also shows the speed and the time left.
func (s session) bytesBar(label string, total int64) *progressbar.ProgressBar {
	return s.newBar(label, total, progressbar.OptionShowBytes(true), progressbar.OptionSetPredictTime(true))
}

// stepsBar returns a progress bar for work whose pace is too uneven to predict the time left.
func (s session) stepsBar(label string, total int64) *progressbar.ProgressBar {
	return s.newBar(label, total, progressbar.OptionShowBytes(false), progressbar.OptionSetPredictTime(false))
}

// newBar returns a progress bar that is drawn only if a person is watching.
func (s session) newBar(label string, total int64, options ...progressbar.Option) *progressbar.ProgressBar {
	output := io.Discard
	if s.ErrIsTerminal {
		output = s.Err
	}

	options = append(options,
		progressbar.OptionSetWriter(output),
		progressbar.OptionSetDescription(label),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
		progressbar.OptionSetSpinnerChangeInterval(0),
	)
	return progressbar.NewOptions64(total, options...)
}

// finishBar clears a bar from the screen.
func finishBar(bar *progressbar.ProgressBar) {
	_ = bar.Finish() // A bar that cannot be drawn does not fail the command.
}

// progressWriter advances a bar by the bytes written to it. Unlike the bar's own Write, it does not fail when they
// exceed the total, as they do if a file grows while it is read.
type progressWriter struct {
	bar *progressbar.ProgressBar
}

func (w progressWriter) Write(p []byte) (int, error) {
	_ = w.bar.Add(len(p))
	return len(p), nil
}
