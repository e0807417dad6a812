package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime/multipart"
	"net/textproto"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/schollz/progressbar/v3"
)

const standardInput = "-"

var textRecords = regexp.MustCompile(`^\x{FEFF}?\s*\[?\s*\{\s*"(name|text)"\s*:`)

// A form streams files as the body of one upload.
type form struct {
	contentType string
	body        *io.PipeReader
	bar         *progressbar.ProgressBar
	// failure takes an error in reading a file, which would otherwise pass for the network's.
	failure chan error
	// records, unless nil, says whether the files are JSON records, whatever their names.
	records *bool
	// sent says that the request has taken all of the files.
	sent atomic.Bool
}

// newForm checks the files first. With named, their names become data, and so must differ.
func newForm(s session, paths []string, named bool, records *bool) (*form, error) {
	if len(paths) == 0 {
		paths = []string{standardInput}
	}
	total, names := int64(0), map[string]bool{}
	for _, path := range paths {
		size, err := sizeOf(s, path)
		if err != nil {
			return nil, err
		}
		name := filepath.Base(path)
		if named && names[name] {
			return nil, failure{exitUsage, fmt.Sprintf("two files are named %q, so one text would replace the other; import them apart, with --name", name)}
		}
		if names[name], total = true, total+size; size < 0 || total < size {
			total = -1
		}
	}
	if named && records == nil && slices.Contains(paths, standardInput) {
		in := bufio.NewReader(s.In)
		head, err := in.Peek(64)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		if s.In = in; textRecords.Match(head) {
			return nil, failure{exitUsage, "the input starts like JSON records of texts; pass --records to read it so, or --no-records to store it as one text"}
		}
	}
	reader, writer := io.Pipe()
	parts := multipart.NewWriter(writer)
	f := &form{contentType: parts.FormDataContentType(), body: reader, bar: s.bar("uploading", cmp.Or(total, -1), true), failure: make(chan error, 1), records: records}
	go func() {
		for _, path := range paths {
			if err := f.add(parts, path, s.In); err != nil {
				if _, local := errors.AsType[*fs.PathError](err); local {
					f.failure <- err
				}
				writer.CloseWithError(err)
				return
			}
		}
		f.sent.Store(true)
		writer.CloseWithError(parts.Close())
	}()
	return f, nil
}

func (f *form) holdsRecords(path string) bool {
	if f.records != nil {
		return *f.records
	}
	extension := filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".zst"))
	return extension == ".json" || extension == ".jsonl" || extension == ".ndjson"
}

// sizeOf returns -1 for a stream.
func sizeOf(s session, path string) (int64, error) {
	if path == standardInput {
		if s.Typed {
			return 0, failure{exitUsage, "name a file to import, or pipe one in"}
		}
		return -1, nil
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		return 0, failure{exitUsage, fmt.Sprintf("cannot read %s: %v", path, errors.Unwrap(err))}
	case info.IsDir():
		return 0, failure{exitUsage, fmt.Sprintf("%s is a folder; name its files, as in %s", path, filepath.Join(path, "*"))}
	case info.Mode().IsRegular():
		return info.Size(), nil
	}
	return -1, nil
}

func (f *form) add(parts *multipart.Writer, path string, content io.Reader) error {
	header := textproto.MIMEHeader{"Content-Disposition": {`form-data; name="file"`}}
	if path != standardInput {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		content = file
		header.Set("Content-Disposition", multipart.FileContentDisposition("file", filepath.Base(path)))
	}
	// Only the type tells records of texts from a text that happens to be JSON.
	if f.holdsRecords(path) {
		header.Set("Content-Type", "application/json")
	}
	part, err := parts.CreatePart(header)
	if err == nil {
		_, err = io.Copy(part, io.TeeReader(content, progress{f.bar}))
	}
	return err
}

// progress drops the bar's errors, such as that a file has grown.
type progress struct{ bar *progressbar.ProgressBar }

func (p progress) Write(b []byte) (int, error) {
	_ = p.bar.Add(len(b))
	return len(b), nil
}

func (f *form) close() error {
	_ = f.body.Close()
	_ = f.bar.Finish()
	select {
	case err := <-f.failure:
		return err
	default:
		return nil
	}
}
