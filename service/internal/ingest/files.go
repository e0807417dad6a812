package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/problem"
)

const (
	maxListedErrors = 100
	maxFileNotes    = 20
	// largeFormBytes is the size from which a form is a large upload, even if none of its files is large.
	largeFormBytes = 1 << 20
)

// errEnoughBadRows stops the reading of an upload that will be refused anyway.
var errEnoughBadRows = errors.New("enough bad rows to refuse the upload")

// A fileReader reads the files of one upload, hands their records to the Spec, and counts their rows.
type fileReader[Record any] struct {
	upload       Upload
	spec         Spec[Record]
	options      format.Options
	watch        *watch
	skipsBadRows bool

	filesRead   int
	report      Report
	fingerprint *fingerprint
}

func newFileReader[Record any](u Upload, spec Spec[Record], options format.Options, w *watch) *fileReader[Record] {
	return &fileReader[Record]{
		upload:       u,
		spec:         spec,
		options:      options,
		watch:        w,
		skipsBadRows: u.skipsBadRows(spec.SkipBadRows),
		report:       Report{Errors: []problem.RowError{}, DryRun: u.DryRun},
		fingerprint:  newFingerprint(u, spec.Variant),
	}
}

// readAll reads every file, and returns an error if the upload must not be stored.
func (r *fileReader[Record]) readAll() error {
	for file, err := range r.upload.Files {
		if err != nil {
			return err
		}

		if r.filesRead > 0 && r.upload.Reading.Name != "" {
			return problem.BadParameter("name= would give every file of the form one name, and keep only the last. " +
				"Leave it out, and each is named after its file.")
		}

		if r.fingerprint.bytes > largeFormBytes {
			if err := r.options.Large(); err != nil {
				return err
			}
		}

		if err := r.read(file); err != nil {
			return err
		}
	}

	return r.checkTotals()
}

func (r *fileReader[Record]) read(file File) error {
	options := r.options
	options.Name = cmp.Or(options.Name, file.Name)
	options.ContentType = file.ContentType
	options.ContentEncoding = file.ContentEncoding

	var fileErrors []problem.RowError
	sink := format.Sink[Record]{
		Record: func(_ int, record *Record) error {
			r.report.Rows++
			return r.spec.Hold(record)
		},
		Ignored: func() {
			r.report.Rows++
			r.report.Ignored++
		},
		Note: r.note,
		Bad: func(bad format.RowError) error {
			row := problem.RowError{File: file.Name, Line: bad.Line, Column: bad.Column, Message: bad.Message}
			fileErrors = appendListed(fileErrors, row)

			return r.countBadRow(row)
		},
	}

	before := r.report
	layout, err := r.spec.Read(io.TeeReader(r.watch.follow(file.Body), r.fingerprint), options, sink)
	if errors.Is(err, errEnoughBadRows) {
		return r.refuse(fmt.Sprintf("At least %d rows are bad", maxListedErrors))
	}
	if err != nil {
		return ExplainUnreadable(file.Name, err)
	}

	// A file without one good row was misread or is the wrong file, so it is refused even where bad rows are skipped.
	rows := r.report.Rows - before.Rows
	skipped := r.report.Skipped - before.Skipped
	if rows > 0 && skipped == rows {
		return badRows("Every row of the file is bad", "Correct it", fileErrors)
	}

	if r.filesRead == 0 {
		r.report.Layout = layout
	}
	r.filesRead++

	r.fingerprint.endFile(layout.Encoding)
	if r.spec.FileNamesAreData {
		r.fingerprint.addFileName(file.Name)
	}

	return nil
}

// note adds a note on a file to the report, unless an earlier file had the same.
func (r *fileReader[Record]) note(note string) {
	if len(r.report.Notes) < maxFileNotes && !slices.Contains(r.report.Notes, note) {
		r.report.Notes = append(r.report.Notes, note)
	}
}

func (r *fileReader[Record]) countBadRow(row problem.RowError) error {
	r.report.Rows++
	r.report.Skipped++
	r.report.Errors = appendListed(r.report.Errors, row)

	if !r.skipsBadRows && r.report.Skipped == maxListedErrors {
		return errEnoughBadRows
	}

	return nil
}

// checkTotals refuses an upload for what shows only once all its files have been read.
func (r *fileReader[Record]) checkTotals() error {
	switch {
	case r.report.Skipped > 0 && !r.skipsBadRows:
		return r.refuse(fmt.Sprintf("%d of %d rows cannot be read", r.report.Skipped, r.report.Rows))

	case r.fingerprint.bytes == 0:
		return problem.Errorf(problem.Unusable, "no_rows",
			"The upload is empty. Send a file as the body (curl --data-binary @FILE) or in a form (curl -F file=@FILE).")

	case r.report.Rows == r.report.Ignored && r.upload.replaces():
		return problem.Errorf(problem.Unusable, "no_rows",
			"The upload has no rows, so mode=replace would only erase the data. To do that, delete the dataset.")

	default:
		return nil
	}
}

// refuse returns the error for an upload that has bad rows and does not skip them.
func (r *fileReader[Record]) refuse(cause string) error {
	remedy := "Correct the file"
	if r.report.Skipped < r.report.Rows {
		remedy += ", or pass on_error=skip to store the good rows"
	}

	return badRows(cause, remedy, r.report.Errors)
}

// appendListed appends a bad row to a list that is not yet full.
func appendListed(listed []problem.RowError, row problem.RowError) []problem.RowError {
	if len(listed) == maxListedErrors {
		return listed
	}

	return append(listed, row)
}

func badRows(cause, remedy string, rows []problem.RowError) error {
	first := rows[0]
	place := fmt.Sprint("line ", first.Line)
	if first.File != "" {
		place += fmt.Sprintf(" of %.80q", first.File)
	}

	refusal := problem.Errorf(problem.Unusable, "bad_rows", "%s, so nothing was stored. %s. The first is %s: %s",
		cause, remedy, place, first.Message)
	refusal.Rows = rows

	return refusal
}

// limitFlags names the flag behind each of the reader's limits, by the code of its error.
var limitFlags = map[string]string{
	"expands_too_far":  "--max-expanded-size",
	"line_too_long":    "--max-line-size",
	"text_too_long":    "--max-text-size",
	"nesting_too_deep": "--max-nesting",
}

// ExplainUnreadable turns an error of package format into one for the caller, and returns any other as it is. The
// file's name may be empty.
func ExplainUnreadable(fileName string, err error) error {
	unreadable, ok := errors.AsType[*format.Error](err)
	if !ok {
		return err
	}

	explained := &problem.Error{Code: unreadable.Code, Detail: unreadable.Error()}
	switch unreadable.Kind {
	case format.BadOption:
		explained.Class = problem.BadRequest
		explained.Code = "bad_parameter"
	case format.TooLarge:
		explained.Class = problem.TooLarge
		if flag, ok := limitFlags[unreadable.Code]; ok {
			explained.Detail += " (see " + flag + ")"
		}
	default:
		explained.Class = problem.Unusable
	}

	if fileName != "" {
		explained.Detail = fmt.Sprintf("%.80q: %s", fileName, explained.Detail)
	}
	if unreadable.Line > 0 {
		explained.Rows = []problem.RowError{{File: fileName, Line: unreadable.Line, Message: unreadable.Message}}
	}

	return explained
}
