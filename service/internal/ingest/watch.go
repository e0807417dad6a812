package ingest

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/covisit/covisit/internal/tempfile"
)

const (
	// A body is read ahead once less than slowBytes of it have been taken in slowInterval of work.
	slowInterval = 500 * time.Millisecond
	slowBytes    = 1 << 20
)

// A readsAhead is a file's Body that comes from a connection. A server learns that a client has gone only once it has
// read all that the client sent, and a few kilobytes of a compressed file can take minutes to get through.
type readsAhead interface {
	// ReadAhead copies the rest of the request to an empty file, from which it is then read.
	ReadAhead(file io.ReadWriteSeeker) error
}

// A watch stops the reading of one upload when its client has gone. It is not safe for concurrent use.
type watch struct {
	ctx     context.Context
	tempDir string
	// now is time.Now, except in tests.
	now func() time.Time

	// body is that of the file being read.
	body io.Reader
	// intervalStart is moved on by the time spent waiting for the client, so that only work counts.
	intervalStart   time.Time
	bytesInInterval int

	// ahead holds the rest of the request, once that has been read ahead.
	ahead *tempfile.File
}

// follow returns a reader of the next file's body.
func (w *watch) follow(body io.Reader) io.Reader {
	w.body = body
	if w.intervalStart.IsZero() {
		w.intervalStart = w.now()
	}

	return w
}

func (w *watch) Read(p []byte) (int, error) {
	asked := w.now()
	n, err := w.body.Read(p)

	w.intervalStart = w.intervalStart.Add(w.now().Sub(asked))
	w.bytesInInterval += n

	return n, err
}

// check is format.Options.Check.
func (w *watch) check() error {
	if err := w.ctx.Err(); err != nil {
		return err
	}

	now := w.now()
	if now.Sub(w.intervalStart) < slowInterval {
		return nil
	}

	isSlow := w.bytesInInterval < slowBytes
	w.intervalStart = now
	w.bytesInInterval = 0

	if body, ok := w.body.(readsAhead); ok && isSlow && w.ahead == nil {
		return w.readAhead(body)
	}

	return nil
}

func (w *watch) readAhead(body readsAhead) error {
	file, err := tempfile.Create(w.tempDir, "covisit-upload-")
	if err != nil {
		return fmt.Errorf("spool the upload: %w", err)
	}
	w.ahead = file

	return body.ReadAhead(watchedFile{ReadWriteSeeker: file, watch: w})
}

func (w *watch) close() {
	if w.ahead != nil {
		_ = w.ahead.Close()
	}
}

// A watchedFile stops a long read ahead, as the watch stops any other reading.
type watchedFile struct {
	io.ReadWriteSeeker
	watch *watch
}

func (f watchedFile) Write(p []byte) (int, error) {
	if err := f.watch.check(); err != nil {
		return 0, err
	}

	return f.ReadWriteSeeker.Write(p)
}
