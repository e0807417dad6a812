// Package ingest holds the steps that every upload goes through, whatever its kind of data:
//
//  1. All files are read and their rows checked before the database is touched, so that a slow client holds no lock.
//     A zip archive counts as its files (archives.go).
//  2. The records are stored in one transaction, or only counted in a dry run. A check of a whole group, such as of
//     one user's ratings, can still refuse them here.
//  3. The caller may wait for the build that follows.
//
// The first two steps are in the memory budget, and end with their client (watch.go).
//
// A product's package describes its records in a Spec and calls Run. Where the records are stored as one row for
// each user, item or restaurant, it describes them in a GroupedSpec and calls RunGrouped. Records with
// properties take a DescribedSpec and RunDescribed.
package ingest

import (
	"cmp"
	"io"
	"iter"
	"time"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

const maxIdempotencyKeyBytes = 255

// Upload is one or more files of one kind, stored together or not at all.
type Upload struct {
	Dataset string
	// Files yields each file once the one before has been read.
	Files   iter.Seq2[File, error]
	Reading Reading
	// Mode is "merge" (the default) or "replace".
	Mode string
	// OnError is "fail" or "skip". The default depends on the kind and the mode.
	OnError string
	DryRun  bool
	// Wait is how long to wait for results that include the upload; 0 does not wait.
	Wait time.Duration
	// IdempotencyKey, if not empty, makes a retry harmless.
	IdempotencyKey string
}

func (u Upload) check() error {
	if err := check.DatasetName(u.Dataset); err != nil {
		return err
	}

	if len(u.IdempotencyKey) > maxIdempotencyKeyBytes {
		return problem.BadParameter("Idempotency-Key has %d bytes, but may have %d at most.",
			len(u.IdempotencyKey), maxIdempotencyKeyBytes)
	}

	return cmp.Or(
		check.EmptyOrOneOf("mode", u.Mode, "merge", "replace"),
		check.EmptyOrOneOf("on_error", u.OnError, "fail", "skip"),
	)
}

func (u Upload) replaces() bool { return u.Mode == "replace" }

// skipsBadRows reports whether the good rows are stored though some are bad. An upload that replaces the data
// skips only if asked to, since the rows that it skipped would be lost.
func (u Upload) skipsBadRows(byDefault bool) bool {
	if u.OnError != "" {
		return u.OnError == "skip"
	}

	return byDefault && !u.replaces()
}

// File is a file of an upload.
type File struct {
	// Name is empty unless the file came in a form.
	Name                         string
	ContentType, ContentEncoding string
	Body                         io.Reader
}

// Reading settles what a file leaves ambiguous. Empty fields are told from the content.
type Reading struct {
	Columns, Encoding, TimeFormat, Timezone, Separator, Sheet string
	// Name names a text, in place of its file's name.
	Name   string
	Header *bool
	// Format is "nginx" for an access log of events, which the next four describe.
	Format, LogFormat, ItemPattern, UserField, IDField string
	// Type is that of the events which have none of their own.
	Type string
	// IgnoreRobots leaves the requests of robots out of a log.
	IgnoreRobots bool
	// Layout is "baskets" or "lists" for ratings or events whose lines hold several items each.
	Layout string
	// CategorySeparator stands between an item's categories.
	CategorySeparator string
	// Include is a name or a pattern that chooses among the files of a zip archive.
	Include string
	// Missing, unless nil, has the spellings of an empty cell.
	Missing *[]string
}

func (r Reading) missing() []string {
	if r.Missing == nil {
		return nil
	}

	return *r.Missing
}

// Report says what became of an upload's rows. Rows is the sum of the next four.
type Report struct {
	Rows       int64              `json:"rows"`
	Stored     int64              `json:"stored"`
	Duplicates int64              `json:"duplicates"`
	Skipped    int64              `json:"skipped"`
	Ignored    int64              `json:"ignored"`
	Errors     []problem.RowError `json:"errors"`
	// Notes give advice on what was read.
	Notes []string `json:"notes,omitempty"`
	// Properties has the type of each property that the upload made.
	Properties map[string]string `json:"properties,omitempty"`
	// Job is nil where nothing needs building.
	Job    *store.Job `json:"job"`
	DryRun bool       `json:"dry_run,omitempty"`
	// Layout is how the first file was read, but with the ignored columns of all the files.
	format.Layout
	// Pending says that the caller waited, and the job has not ended.
	Pending bool `json:"-"`
}
