package api

import (
	"fmt"
	"io"
)

// An uploadBody is a request's body that the service can have read ahead. net/http notices that a client has gone only
// once the body has been read to its end, which for a small file that expands far may be minutes away.
type uploadBody struct{ rest io.Reader }

func (b *uploadBody) Read(p []byte) (int, error) { return b.rest.Read(p) }

// ReadAhead copies the rest of the body to an empty file, from which it is then read.
func (b *uploadBody) ReadAhead(file io.ReadWriteSeeker) error {
	if _, err := io.Copy(file, b.rest); err != nil {
		return fmt.Errorf("read the body ahead: %w", err)
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return fmt.Errorf("read the body ahead: %w", err)
	}

	b.rest = file

	return nil
}
