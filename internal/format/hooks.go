package format

import (
	"io"

	"github.com/covisit/covisit/internal/usage"
)

// stepsPerCheck is how many rows, or other small steps, are taken between two calls of [Options.Check].
const stepsPerCheck = 256

// markLarge calls [Options.Large].
func (rs *readState) markLarge() error {
	if rs.Large == nil {
		return nil
	}
	return rs.noteStop(rs.Large())
}

// check calls [Options.Check].
func (rs *readState) check() error {
	if rs.Check == nil {
		return nil
	}
	return rs.noteStop(rs.Check())
}

// step is check for each turn of a loop that may go on for long without reading the file.
func (rs *readState) step() error {
	rs.steps++
	if rs.steps%stepsPerCheck != 0 {
		return nil
	}
	return rs.check()
}

// newMeter returns a meter on [Options.Reserve]. What is on it is given back when the read ends.
func (rs *readState) newMeter() usage.Meter { return usage.Reserve(rs.reserve).NewMeter() }

// reserve takes memory until the read ends.
func (rs *readState) reserve(bytes int64) error { return rs.noteStop(rs.memory.Add(bytes)) }

// noteStop remembers an error of one of the caller's hooks. It may have to pass through a library, which would make it
// look like damage to the file.
func (rs *readState) noteStop(err error) error {
	if rs.stopped == nil {
		rs.stopped = err
	}
	return err
}

// stoppedOr returns the error of a hook if there was one, and otherwise err.
func (rs *readState) stoppedOr(err error) error {
	if rs.stopped != nil {
		return rs.stopped
	}
	return err
}

// A checkedReader calls [Options.Check] before each read. There is one on either side of every decompressor, so it
// does not matter what is skipped above it, nor how much or how little the bytes below it expand to.
type checkedReader struct {
	r  io.Reader
	rs *readState
}

func (c checkedReader) Read(p []byte) (int, error) {
	if err := c.rs.check(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

// A checkedReaderAt is a checkedReader for a library that reads a file where it likes.
type checkedReaderAt struct {
	r  io.ReaderAt
	rs *readState
}

func (c checkedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if err := c.rs.check(); err != nil {
		return 0, err
	}
	return c.r.ReadAt(p, offset)
}

// smallFileBytes is how much of a file, decompressed, may be read without a call of [Options.Large].
const smallFileBytes = 1 << 20

// A largeFileNotifier calls notify once, before the first read that starts past a number of bytes.
type largeFileNotifier struct {
	r      io.Reader
	left   int          // bytes until the file counts as large
	notify func() error // nil once it has been called
	err    error        // from notify; it fails every later read
}

func (l *largeFileNotifier) Read(p []byte) (int, error) {
	if l.left < 0 && l.notify != nil {
		l.err = l.notify()
		l.notify = nil
	}
	if l.err != nil {
		return 0, l.err
	}

	n, err := l.r.Read(p)
	l.left -= n
	return n, err
}
