package cli

import (
	"bufio"
	"errors"
	"io"
	"mime/multipart"
	"net/textproto"
	"os"
	"path/filepath"
	"regexp"
	"sync/atomic"

	"github.com/schollz/progressbar/v3"
)

// standardInput is the path that stands for standard input.
const standardInput = "-"

// textRecordsStart matches the start of JSON or JSON Lines whose records are texts, as an export of texts has them.
var textRecordsStart = regexp.MustCompile(`^\x{FEFF}?\s*\[?\s*\{\s*"(name|text)"\s*:`)

// checkFiles refuses, before anything is sent, the paths that cannot be uploaded. It returns the files' total size, or
// unknownSize. A text is stored under the name of its file, so the names of texts must differ.
func (s session) checkFiles(paths []string, include string, areTexts bool) (int64, error) {
	var total int64
	hasStream := false
	seenNames := map[string]bool{}

	for _, path := range paths {
		size, err := s.fileSize(path, include)
		if err != nil {
			return 0, err
		}

		// A folder's texts are named by their paths within it, so its own name does not matter.
		if areTexts && !isFolder(path) {
			name := filepath.Base(path)
			if seenNames[name] {
				return 0, exitErrorf(exitUsage,
					"two files are named %q, so one text would replace the other; import them apart, with --name", name)
			}
			seenNames[name] = true
		}

		if size == unknownSize {
			hasStream = true
		} else {
			total += size
		}
	}

	// A progress bar cannot have a total of 0.
	if hasStream || total == 0 {
		return unknownSize, nil
	}
	return total, nil
}

// fileSize returns unknownSize for a stream, such as standard input or a named pipe.
func (s session) fileSize(path, include string) (int64, error) {
	if path == standardInput {
		if s.InIsTerminal {
			return 0, exitErrorf(exitUsage, "name a file to import, or pipe one in")
		}
		return unknownSize, nil
	}

	info, err := os.Stat(path)
	switch {
	case err != nil:
		return 0, exitErrorf(exitUsage, "cannot read %s: %v", path, errors.Unwrap(err))
	case info.IsDir():
		return folderSize(path, include)
	case info.Mode().IsRegular():
		return info.Size(), nil
	default:
		return unknownSize, nil
	}
}

// refuseTextRecords fails if standard input looks like JSON records of texts. It has no extension to go by, and would
// be stored as one text. Since this reads ahead, the caller must read on from the returned reader.
func refuseTextRecords(stdin io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(stdin)
	start, err := buffered.Peek(64)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}

	if textRecordsStart.Match(start) {
		return nil, exitErrorf(exitUsage, "the input starts like JSON records of texts; "+
			"pass --records to read it so, or --no-records to store it as one text")
	}
	return buffered, nil
}

// uploadFiles are the files of one upload.
type uploadFiles struct {
	paths []string
	stdin io.Reader
	// totalSize may be unknownSize.
	totalSize int64
	// typeOf returns a file's media type, or "".
	typeOf func(path string) string
	// include chooses among the files of a folder.
	include string
}

// multipartBody is a request body that streams files as a multipart form, without holding them in memory.
type multipartBody struct {
	reader      *io.PipeReader
	contentType string

	files uploadFiles
	bar   *progressbar.ProgressBar

	// fileErr receives an error in reading a file, which the HTTP client would report as one of the network.
	fileErr chan error
	// allSent says that the HTTP client has taken all of the files.
	allSent atomic.Bool
}

// newMultipartBody starts a goroutine that writes the files as the body is read. The caller must close the body.
func newMultipartBody(files uploadFiles, bar *progressbar.ProgressBar) *multipartBody {
	reader, writer := io.Pipe()
	form := multipart.NewWriter(writer)
	body := &multipartBody{
		reader:      reader,
		contentType: form.FormDataContentType(),
		files:       files,
		bar:         bar,
		fileErr:     make(chan error, 1),
	}

	go func() {
		err := body.writeForm(form)
		if isFileError(err) {
			body.fileErr <- err
		}
		writer.CloseWithError(err)
	}()

	return body
}

func (b *multipartBody) writeForm(form *multipart.Writer) error {
	for _, path := range b.files.paths {
		if err := b.writePart(form, path); err != nil {
			return err
		}
	}

	b.allSent.Store(true)
	return form.Close()
}

func (b *multipartBody) writePart(form *multipart.Writer, path string) error {
	if isFolder(path) {
		part, err := form.CreateFormFile("file", filepath.Base(path))
		if err != nil {
			return err
		}
		return writeFolder(part, path, b.files.include, progressWriter{b.bar})
	}

	content := b.files.stdin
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

	if contentType := b.files.typeOf(path); contentType != "" {
		header.Set("Content-Type", contentType)
	}

	part, err := form.CreatePart(header)
	if err != nil {
		return err
	}

	_, err = io.Copy(part, io.TeeReader(content, progressWriter{b.bar}))
	return err
}

// close ends the streaming, and returns the error in reading a file, if there was one.
func (b *multipartBody) close() error {
	_ = b.reader.Close()
	finishBar(b.bar)

	select {
	case err := <-b.fileErr:
		return err
	default:
		return nil
	}
}
