// Package tempfile makes temporary files that leave nothing behind.
package tempfile

import (
	"errors"
	"os"
)

// A File is gone once it is closed. It is unlinked from the start, so that it cannot outlive a server that is killed.
type File struct {
	*os.File
	// isLinked says that the system has refused to unlink an open file, as Windows does.
	isLinked bool
}

// Create makes an empty file in a folder or, for "", in the system's folder for temporary files.
func Create(dir, prefix string) (*File, error) {
	file, err := os.CreateTemp(dir, prefix)
	if err != nil {
		return nil, err
	}

	err = os.Remove(file.Name())

	return &File{File: file, isLinked: err != nil}, nil
}

// Close frees the disk space. Its error rarely matters, since nothing in the file is needed any more.
func (f *File) Close() error {
	err := f.File.Close()

	if f.isLinked {
		return errors.Join(err, os.Remove(f.Name()))
	}

	return err
}
