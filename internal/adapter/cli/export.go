package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/covisit/covisit/client"
)

var formatOfExtension = map[string]string{".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}

type exportCommand struct {
	Dataset string `arg:""`
	Table   string `arg:"" help:"ratings, items, dishes, events or texts; or cooccurrence, recommendations, word-pairs, top-restaurants or related."`
	Format  string `help:"csv, jsonl, parquet or hadoop. The default goes by the output's extension, or without one is csv."`
	Output  string `help:"Write to this file, which appears only once it is whole." placeholder:"FILE" short:"o"`
	Limit   *int   `help:"Keep only the best: of each user's recommendations, of each item's related, or of top-restaurants." placeholder:"N" short:"n"`
	connection
}

func (exportCommand) Help() string {
	return "Examples:\n\n\tcovisit export shop ratings -o ratings.parquet\n\tcovisit export shop cooccurrence --format hadoop | head"
}

func (c exportCommand) Run(ctx context.Context, t Terminal) error {
	return c.run(t, func(s session) error {
		format, err := c.format()
		if err != nil {
			return err
		}
		answer, err := s.api.ExportTable(ctx, c.Dataset, c.Table, &client.ExportTableParams{Format: optional(format), Limit: c.Limit})
		if err != nil {
			return err
		}
		defer answer.Body.Close()
		if c.Output == "" || c.Output == "-" || c.Output == "/dev/stdout" {
			return download(s.Out, answer.Body)
		}
		return s.save(c.Output, answer.Body)
	})
}

// format never lets a file's name promise what its content is not, unless a flag says so.
func (c exportCommand) format() (string, error) {
	extension := strings.ToLower(filepath.Ext(c.Output))
	format := cmp.Or(c.Format, formatOfExtension[extension], map[bool]string{true: "jsonl"}[c.JSON])
	switch {
	case extension == ".gz" || extension == ".zst":
		return "", failure{exitUsage, "export does not compress; leave out --output, and pipe it through gzip or zstd"}
	case format == "" && extension != "":
		return "", failure{exitUsage, fmt.Sprintf("no format goes with %s; end the name in .csv, .jsonl or .parquet, or give --format", extension)}
	}
	return format, nil
}

func download(to io.Writer, from io.Reader) error {
	_, err := io.Copy(to, from)
	if _, local := errors.AsType[*os.PathError](err); err == nil || local || errors.Is(err, context.Canceled) {
		return err
	}
	return failure{exitUnavailable, fmt.Sprintf("the export was cut short (%v); the server's log has the cause. Run it again", err)}
}

// descriptor matches the names of files that the shell has opened, perhaps to append to.
var descriptor = regexp.MustCompile(`^/dev/std(out|err)$|^/(dev|proc/[^/]+)/fd/\d+$`)

// save never leaves half an export under the file's name, nor loses an earlier file to one.
func (s session) save(path string, content io.Reader) error {
	old, err := os.Stat(path)
	exists := err == nil
	if exists && (!old.Mode().IsRegular() || descriptor.MatchString(filepath.Clean(path))) {
		return s.write(path, os.O_APPEND, 0, content)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	partial, mode := path+".partial", os.FileMode(0o666)
	if exists {
		mode = old.Mode().Perm()
	}
	_ = os.Remove(partial) // One that was left behind would keep its own mode.
	err = s.write(partial, os.O_CREATE|os.O_EXCL, mode, content)
	if err == nil && exists {
		_ = os.Chmod(partial, mode) // This only undoes the umask, and not every file system has modes.
	}
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		_ = os.Remove(partial)
	}
	return err
}

func (s session) write(path string, flags int, mode os.FileMode, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, mode)
	if err != nil {
		return err
	}
	bar := s.bar("exporting", -1, true)
	err = cmp.Or(download(io.MultiWriter(file, bar), content), file.Close())
	_ = bar.Finish()
	return err
}
