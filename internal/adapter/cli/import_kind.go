package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/covisit/covisit/client"
	"github.com/covisit/covisit/internal/format"
)

// The server says what a file holds, for an import that names no kind.

var kindNames = []string{"ratings", "items", "texts", "restaurants", "shops", "events"}

// recordTypes has the media type of each format that holds records of texts only if it is declared.
var recordTypes = map[string]string{"json": format.TypeJSON, "jsonl": format.TypeJSON, "csv": format.TypeCSV}

const (
	// inspectedBytes is as much of a file as the server looks at.
	inspectedBytes = 256 << 10
	// maxInspectedFiles bounds the requests for an import of very many files.
	maxInspectedFiles = 20
)

// separateKind takes the first argument after the dataset for a file, unless it is a kind.
func (c *importCommand) separateKind() error {
	if c.Kind == "" || slices.Contains(kindNames, c.Kind) {
		return nil
	}

	if _, err := os.Stat(c.Kind); err != nil && c.Kind != standardInput {
		return exitErrorf(exitUsage, "%s is neither a file (%v) nor one of the kinds %s",
			printable(c.Kind), errors.Unwrap(err), strings.Join(kindNames, ", "))
	}

	c.Files = slices.Concat([]string{c.Kind}, c.Files)
	c.Kind = ""
	return nil
}

// findKind sets the kind to the likeliest one for the files, which must all have the same. Since it may read ahead on
// standard input, it replaces the session's.
func (c *importCommand) findKind(ctx context.Context, s *session) error {
	if c.Replace {
		return exitErrorf(exitUsage, "--replace erases data, so name the kind, as in `covisit import %s ratings FILE --replace`", c.Dataset)
	}

	if c.PropertiesOnly {
		c.Kind = "texts"
		return nil
	}

	paths := c.paths()
	if _, err := s.checkFiles(paths, c.Include, false); err != nil {
		return err
	}

	var first string
	for _, path := range paths[:min(len(paths), maxInspectedFiles)] {
		likeliest, err := c.inspectPath(ctx, s, path)
		if err != nil {
			return err
		}

		if c.Kind != "" && likeliest.Kind != c.Kind {
			return exitErrorf(exitUsage, "%s seems to hold %s, and %s %s; import them apart, or name the kind",
				printable(first), c.Kind, printable(path), printable(likeliest.Kind))
		}
		c.Kind, first = likeliest.Kind, cmp.Or(first, path)

		// The server tells records of texts from one text only by their media type.
		if c.Kind == "texts" && len(paths) == 1 && !isFolder(path) {
			c.inspectedType = new(recordTypes[likeliest.Format])
		}
	}

	if !slices.Contains(kindNames, c.Kind) {
		return exitErrorf(exitUsage, "the server takes the file for %s, which this version cannot import; name the kind", printable(c.Kind))
	}

	s.notef("Reading it as %s. If that is wrong, name the kind before the file.", c.Kind)
	return nil
}

// inspectPath returns the likeliest kind of a file, of standard input, or of a folder's largest file.
func (c importCommand) inspectPath(ctx context.Context, s *session, path string) (client.InspectedKind, error) {
	if path == standardInput {
		buffered := bufio.NewReaderSize(s.In, inspectedBytes)
		s.In = buffered

		start, err := buffered.Peek(inspectedBytes)
		if err != nil && !errors.Is(err, io.EOF) {
			return client.InspectedKind{}, err
		}

		likeliest, err := c.inspect(ctx, *s, bytes.NewReader(start))
		if err == nil && needsWholeFile(likeliest) && len(start) == inspectedBytes {
			err = exitErrorf(exitUsage, "the start of the input does not show what it holds; name the kind")
		}
		return likeliest, err
	}

	if isFolder(path) {
		files, err := listFolder(path, c.Include)
		if err != nil {
			return client.InspectedKind{}, err
		}

		path = slices.MaxFunc(files, func(a, b folderFile) int { return cmp.Compare(a.size, b.size) }).path
		c.Include = ""
	}

	return c.inspectFile(ctx, *s, path)
}

func (c importCommand) inspectFile(ctx context.Context, s session, path string) (client.InspectedKind, error) {
	info, err := os.Stat(path)
	if err != nil {
		return client.InspectedKind{}, err
	}
	if !info.Mode().IsRegular() {
		return client.InspectedKind{}, exitErrorf(exitUsage, "%s can be read only once, so name the kind of data that it holds", printable(path))
	}

	file, err := os.Open(path)
	if err != nil {
		return client.InspectedKind{}, err
	}
	defer file.Close()

	likeliest, err := c.inspect(ctx, s, io.NewSectionReader(file, 0, inspectedBytes))
	if err != nil || !needsWholeFile(likeliest) || info.Size() <= inspectedBytes {
		return likeliest, err
	}
	return c.inspect(ctx, s, io.NewSectionReader(file, 0, info.Size()))
}

// needsWholeFile reports whether a file is of a format that has its index at the end.
func needsWholeFile(likeliest client.InspectedKind) bool {
	return likeliest.Problem != nil && likeliest.Problem.Code == "invalid_file"
}

func (c importCommand) inspect(ctx context.Context, s session, content io.Reader) (client.InspectedKind, error) {
	applyFlags := func(_ context.Context, request *http.Request) error {
		request.URL.RawQuery = c.readingParameters().Encode()
		return nil
	}

	answer, err := s.api.InspectFileWithBodyWithResponse(ctx, nil, "application/octet-stream", content, applyFlags)
	if err != nil {
		return client.InspectedKind{}, err
	}
	if answer.JSON200 == nil || len(answer.JSON200.Kinds) == 0 {
		return client.InspectedKind{}, errNotCovisit
	}
	return answer.JSON200.Kinds[0], nil
}
