package export

import (
	"context"
	"fmt"
	"io"

	"github.com/covisit/covisit/internal/tempfile"
	"github.com/covisit/covisit/service/internal/problem"
)

// maxMeasuredBytes bounds the disk that one export takes.
const maxMeasuredBytes = 2 << 30

// writeMeasured makes the whole file on disk, tells its size, and only then writes it to w. That is for HTTP/1.0,
// where a client can tell a whole answer from a broken one only by its Content-Length.
func (e *Export) writeMeasured(ctx context.Context, w io.Writer, tempDir string) error {
	file, err := tempfile.Create(tempDir, "covisit-export-")
	if err != nil {
		return fmt.Errorf("spool the export: %w", err)
	}
	defer file.Close()

	spooled := &boundedWriter{to: file, limit: maxMeasuredBytes}
	if err := e.write(ctx, spooled); err != nil {
		return err
	}

	e.Query.Measured(spooled.size)

	if _, err := io.Copy(w, io.NewSectionReader(file, 0, spooled.size)); err != nil {
		return fmt.Errorf("send the spooled export: %w", err)
	}

	return nil
}

// boundedWriter counts what is written through it, and refuses to pass its limit.
type boundedWriter struct {
	to          io.Writer
	size, limit int64
}

func (b *boundedWriter) Write(p []byte) (int, error) {
	b.size += int64(len(p))
	if b.size > b.limit {
		return 0, problem.Errorf(problem.TooLarge, "export_too_large",
			"The export is larger than the limit of %d bytes for HTTP/1.0. "+
				"Ask over HTTP/1.1, which has none; behind nginx, set proxy_http_version 1.1.", b.limit)
	}

	return b.to.Write(p)
}
