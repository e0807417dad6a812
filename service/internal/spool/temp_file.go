package spool

import "os"

// A TempFile is gone once it is closed. It is unlinked from the start, so that it cannot outlive a server that is killed.
type TempFile struct {
	*os.File
	// isLinked says that the system has refused to unlink an open file, as Windows does.
	isLinked bool
}

// CreateTempFile makes an empty file in a folder or, for "", in the system's folder for temporary files.
func CreateTempFile(dir, prefix string) (*TempFile, error) {
	file, err := os.CreateTemp(dir, prefix)
	if err != nil {
		return nil, err
	}

	err = os.Remove(file.Name())

	return &TempFile{File: file, isLinked: err != nil}, nil
}

// Close frees the disk space. It reports no error, since nothing in the file is needed any more.
func (f *TempFile) Close() {
	_ = f.File.Close()

	if f.isLinked {
		_ = os.Remove(f.Name())
	}
}
