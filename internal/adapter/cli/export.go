package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/covisit/covisit/client"
)

var formatByExtension = map[string]string{".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}

// descriptorPath matches the names of files that the shell has opened for us, perhaps to append to.
var descriptorPath = regexp.MustCompile(`^/dev/std(out|err)$|^/(dev|proc/[^/]+)/fd/\d+$`)

type exportCommand struct {
	Dataset string `arg:""`
	Table   string `arg:"" help:"ratings, items, dishes, shops, events, impressions, merges or texts; or cooccurrence, recommendations, related, scenario, top-restaurants, words, word-pairs, neighbors, concordance, ngrams or keywords."`
	Format  string `help:"csv, jsonl, parquet or hadoop. The default goes by the output's extension, or without one is csv."`
	Output  string `help:"Write to this file, which appears only once it is whole." placeholder:"FILE" short:"o"`
	Limit   *int   `help:"Keep only the best: of each user's recommendations or scenario, of each item's related, of each group of top-restaurants, or of a list of words." placeholder:"N" short:"n"`
	Name    string `help:"The scenario whose list for each user is exported."`
	ListIDs bool   `help:"Add each list's ID to a scenario's rows, for reporting impressions and clicks." name:"list-ids"`
	contextFlag

	Filter string   `help:"An expression that chooses the texts of a table of words, or the restaurants of top-restaurants." placeholder:"EXPRESSION"`
	Fields []string `help:"The properties to add to concordance or top-restaurants." placeholder:"PROPERTY"`
	filteredFlag
	rankingFlags

	Query       string `group:"Tables of words" help:"The word or phrase of concordance or ngrams." placeholder:"PHRASE" short:"q"`
	Word        string `group:"Tables of words" help:"The word whose neighbors are exported."`
	Prefix      string `group:"Tables of words" help:"Only the words that start so."`
	Sort        string `group:"Tables of words" help:"The order of neighbors, concordance or keywords, as in their commands."`
	MinCount    *int64 `group:"Tables of words" help:"Leave out rarer pairs, neighbors, n-grams or keywords." placeholder:"N"`
	Mirrored    *bool  `group:"Tables of words" help:"Whether word-pairs has each pair both ways round." negatable:""`
	Width       *int   `group:"Tables of words" help:"How many tokens of context a concordance has on each side." placeholder:"N"`
	Near        string `group:"Tables of words" help:"Only the lines in which this word is a neighbor of the phrase." placeholder:"WORD"`
	Length      *int   `group:"Tables of words" help:"How many words an n-gram has." placeholder:"N"`
	Reference   string `group:"Tables of words" help:"The dataset that keywords compares with." placeholder:"DATASET"`
	windowFlags `group:"Tables of words"`
	serverFlags
}

func (exportCommand) Help() string {
	return `Examples:

	covisit export shop ratings -o ratings.parquet
	covisit export shop cooccurrence --format hadoop | head
	covisit export shop scenario --name weekly --context '{"region": "EU"}' -o mail.csv
	covisit export books concordance -q 'white whale' --sort right -o lines.csv
	covisit export city top-restaurants --group-by cuisine --rank-by bayesian -n 30 -o best.csv`
}

func (c exportCommand) Run(ctx context.Context, t Terminal) error {
	return c.withSession(t, func(s session) error {
		format, err := c.format()
		if err != nil {
			return err
		}

		answer, err := s.api.ExportTable(ctx, c.Dataset, c.Table, c.params(format))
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

// params leaves it to the server to refuse a flag that does not fit the table.
func (c exportCommand) params(format string) *client.ExportTableParams {
	return &client.ExportTableParams{
		Format:  nilIfZero(format),
		Limit:   c.Limit,
		Name:    nilIfZero(c.Name),
		Context: nilIfZero(string(c.Context)),
		ListIDs: nilIfZero(c.ListIDs),

		Filter:    nilIfZero(c.Filter),
		Fields:    nilIfZero(strings.Join(c.Fields, ",")),
		Filtered:  nilIfZero(c.Filtered),
		RankBy:    nilIfZero(c.RankBy),
		Prior:     c.Prior,
		MinDishes: c.MinDishes,
		GroupBy:   nilIfZero(c.GroupBy),

		Q:         nilIfZero(c.Query),
		Word:      nilIfZero(c.Word),
		Prefix:    nilIfZero(c.Prefix),
		Sort:      nilIfZero(c.Sort),
		MinCount:  c.MinCount,
		Mirrored:  c.Mirrored,
		Width:     c.Width,
		Near:      nilIfZero(c.Near),
		N:         c.Length,
		Reference: nilIfZero(c.Reference),
		Window:    c.Window,
		Direction: nilIfZero(c.Direction),
	}
}

// format returns the format to ask for, or "" for the server's default. Unless a flag names the format, it refuses an
// output whose extension would misdescribe the content.
func (c exportCommand) format() (string, error) {
	extension := strings.ToLower(filepath.Ext(c.Output))

	switch {
	case extension == ".gz" || extension == ".zst":
		return "", exitErrorf(exitUsage, "export does not compress; leave out --output, and pipe it through gzip or zstd")
	case c.Format != "":
		return c.Format, nil
	case formatByExtension[extension] != "":
		return formatByExtension[extension], nil
	case c.JSON:
		return "jsonl", nil
	case extension != "":
		return "", exitErrorf(exitUsage,
			"no format goes with %s; end the name in .csv, .jsonl or .parquet, or give --format", extension)
	default:
		return "", nil
	}
}

// save writes an export to a path. A device, a pipe or a descriptor is appended to, and any other file is replaced.
func (s session) save(path string, body io.Reader) error {
	existing, err := os.Stat(path)
	if err != nil {
		return s.replaceFile(path, nil, body) // If the path is more than absent, creating the file reports why.
	}

	if !existing.Mode().IsRegular() || descriptorPath.MatchString(filepath.Clean(path)) {
		return s.writeFile(path, os.O_APPEND, 0, body)
	}
	return s.replaceFile(path, existing, body)
}

// replaceFile writes to a temporary file and then renames it. So a failed export neither leaves a part under the
// file's name, nor destroys the existing file. The new file takes the permissions of existing, unless that is nil.
func (s session) replaceFile(path string, existing os.FileInfo, body io.Reader) error {
	// A symbolic link stays, and the file that it points to is replaced.
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}

	permissions := os.FileMode(0o666)
	if existing != nil {
		permissions = existing.Mode().Perm()
	}

	partial := path + ".partial"
	_ = os.Remove(partial) // One that an earlier run left behind would keep its own permissions.
	if err := s.writeFile(partial, os.O_CREATE|os.O_EXCL, permissions, body); err != nil {
		_ = os.Remove(partial)
		return err
	}

	if existing != nil {
		_ = os.Chmod(partial, permissions) // This only undoes the umask, and not every file system has permissions.
	}

	if err := os.Rename(partial, path); err != nil {
		_ = os.Remove(partial)
		return err
	}
	return nil
}

// writeFile opens a file with the given flags and downloads into it, showing the progress.
func (s session) writeFile(path string, flags int, permissions os.FileMode, body io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flags, permissions)
	if err != nil {
		return err
	}

	bar := s.bytesBar("exporting", unknownSize)
	defer finishBar(bar)

	if err := download(io.MultiWriter(file, bar), body); err != nil {
		_ = file.Close()
		return err
	}
	return file.Close()
}

// download copies an export's body. The server's only way to report an error after the status line is to break the
// connection, so a failure to read is explained as that.
func download(to io.Writer, body io.Reader) error {
	_, err := io.Copy(to, body)
	if err == nil || isFileError(err) || errors.Is(err, context.Canceled) {
		return err
	}

	return exitErrorf(exitUnavailable, "the export was cut short (%v); the server's log has the cause. Run it again", err)
}
