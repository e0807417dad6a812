package format

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/covisit/covisit/internal/tempfile"
)

// openBinary opens an xlsx or Parquet file. Both have their index at the end, so the whole file goes to disk first.
func openBinary(r io.Reader, format string, rs *readState) (source, error) {
	if rs.Format == formatNginx {
		return nil, unusable("content_mismatch", 0,
			"format=nginx says that the file is a log, but it is %s; leave format= out", format)
	}

	if rs.Layout != "" && format == formatParquet {
		return nil, notItemLines(rs.Layout, format)
	}

	// Such a file is compressed within, so even a small one may take much memory.
	if err := rs.markLarge(); err != nil {
		return nil, err
	}

	file, err := copyToTempFile(r, rs)
	if err != nil {
		return nil, err
	}

	guarded := &guardedSource{format: format}
	if err := guarded.open(file, rs); err != nil {
		return nil, err
	}
	return guarded, nil
}

// copyToTempFile copies r to a file that is gone when the read ends.
func copyToTempFile(r io.Reader, rs *readState) (*io.SectionReader, error) {
	file, err := tempfile.Create(rs.TempDir, "upload-")
	if err != nil {
		return nil, fmt.Errorf("spool the upload: %w", err)
	}
	rs.closeLater(file)

	limit := rs.Limits.ExpandedBytes
	size, err := io.Copy(file, &limitedReader{r: r, left: limit, errTooLong: expandsTooFar(limit)})
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(file, 0, size), nil
}

// A limitedReader fails once it has read more than it may, where io.LimitedReader would end quietly.
type limitedReader struct {
	r          io.Reader
	left       int64
	errTooLong error
}

func (l *limitedReader) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	l.left -= int64(n)
	if l.left < 0 {
		return 0, l.errTooLong
	}
	return n, err
}

// A guardedSource wraps the xlsx or Parquet source. Their libraries meet a damaged file with errors of their own or
// with panics, and it turns both into an invalid_file error.
type guardedSource struct {
	source
	format string
}

func (g *guardedSource) open(file *io.SectionReader, rs *readState) (err error) {
	defer g.translateFailure(&err)

	if g.format == formatXLSX {
		g.source, err = openWorkbook(file, rs)
	} else {
		g.source, err = openParquet(file, rs)
	}
	if errors.Is(err, io.EOF) { // The file is cut short, not empty.
		return io.ErrUnexpectedEOF
	}
	return err
}

func (g *guardedSource) next(r *row) (err error) {
	defer g.translateFailure(&err)
	return g.source.next(r)
}

// translateFailure must be deferred directly, since it recovers from a panic.
func (g *guardedSource) translateFailure(err *error) {
	panicked := recover()
	if panicked != nil {
		*err = fmt.Errorf("%v", panicked)
	}
	if ignoreEOF(*err) == nil {
		return
	}

	_, isExplained := errors.AsType[*Error](*err)
	_, isDiskError := errors.AsType[*os.PathError](*err) // A full disk is not the file's fault.
	if isExplained || isDiskError {
		return
	}
	*err = unusable("invalid_file", 0,
		"the %s file is cut short or damaged (%.200q); save it again, and send it with curl --data-binary",
		g.format, (*err).Error())
}
