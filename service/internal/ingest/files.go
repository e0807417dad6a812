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
	maxFileNotes = 20
	// largeFormBytes is the size from which a form is a large upload, even if none of its files is large.
	largeFormBytes = 1 << 20
)

// errEnoughBadRows stops the reading of an upload that will be refused anyway.
var errEnoughBadRows = errors.New("enough bad rows to refuse the upload")

// A fileReader reads the files of one upload, hands their records to the Spec, and counts their rows.
type fileReader[Record any] struct {
	upload       Upload
	spec         Spec[Record]
	read         *Read
	skipsBadRows bool

	filesRead   int
	report      Report
	bad         BadRows
	fingerprint *fingerprint
	// survey, unless nil, is told of each file's own columns.
	survey func(format.Survey)
}

func newFileReader[Record any](u Upload, spec Spec[Record], read *Read) *fileReader[Record] {
	return &fileReader[Record]{
		upload:       u,
		spec:         spec,
		read:         read,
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

		if r.fingerprint.bytes > largeFormBytes {
			if err := r.read.Options.Large(); err != nil {
				return err
			}
		}

		if err := r.readFile(file); err != nil {
			return err
		}
	}

	r.report.Errors = append(r.report.Errors, r.bad.Listed...)

	return r.checkTotals()
}

// readFile reads one file of the request, which may be an archive of several.
func (r *fileReader[Record]) readFile(file File) error {
	options := r.read.Options
	options.Name = file.Name
	options.ContentType = file.ContentType
	options.ContentEncoding = file.ContentEncoding

	body := io.TeeReader(r.read.Follow(file.Body), r.fingerprint)
	if r.spec.TakesNoArchives {
		_, err := r.readContent(body, options)
		return err
	}

	archive, err := format.OpenArchive(body, options)
	if err != nil {
		return ExplainUnreadable(file.Name, err)
	}
	defer archive.Close()

	if archive.IsZip {
		return r.readArchive(archive, options)
	}

	_, err = r.readMember(archive.Members[0], options)

	return err
}

func (r *fileReader[Record]) readMember(member format.Member, options format.Options) (format.Layout, error) {
	content, err := member.Open()
	if err != nil {
		return format.Layout{}, ExplainUnreadable(options.Name, err)
	}
	defer content.Close()

	return r.readContent(content, options)
}

// readContent reads the records of a file, whose name is in the options.
func (r *fileReader[Record]) readContent(content io.Reader, options format.Options) (format.Layout, error) {
	fileName := options.Name
	options.Name = cmp.Or(r.upload.Reading.Name, fileName)

	if r.filesRead > 0 && r.upload.Reading.Name != "" {
		return format.Layout{}, problem.BadParameter("name= would give every file of the upload one name, and keep only the last. " +
			"Leave it out, and each is named after its file.")
	}

	var bad BadRows
	rowsBefore := r.report.Rows

	layout, err := r.spec.Read(content, options, r.newSink(fileName, &bad))
	rows := int(r.report.Rows - rowsBefore)
	r.bad.NoteLayout(layout)

	switch {
	case errors.Is(err, errEnoughBadRows):
		r.bad.Remedy = bad.Remedy
		return layout, r.bad.Refuse(fmt.Sprintf("At least %d rows are bad, so nothing was stored", maxListedErrors), int(r.report.Rows))
	case err != nil:
		return layout, ExplainUnreadable(fileName, err)

	// These files were misread or are the wrong ones, so they are refused even where bad rows are skipped.
	case rows > 0 && bad.Count == rows:
		return layout, bad.Refuse("Every row of the file is bad, so nothing was stored", rows)
	case bad.ShowMisreading():
		return layout, bad.Refuse(fmt.Sprintf("%d of %d rows cannot be read, so nothing was stored", bad.Count, rows), rows)
	}

	r.addLayout(layout)
	r.filesRead++

	r.fingerprint.endFile(layout.Encoding)
	if r.spec.FileNamesAreData {
		r.fingerprint.addFileName(fileName)
	}

	return layout, nil
}

// newSink returns the sink for one file, which counts its bad rows in ofFile too.
func (r *fileReader[Record]) newSink(fileName string, ofFile *BadRows) format.Sink[Record] {
	return format.Sink[Record]{
		Record: func(_ int, record *Record) error {
			r.report.Rows++
			return r.spec.Hold(record)
		},
		Ignored: func() {
			r.report.Rows++
			r.report.Ignored++
		},
		Bad: func(bad format.RowError) error {
			row := problem.RowError{File: fileName, Line: bad.Line, Column: bad.Column, Message: bad.Message}
			ofFile.Add(row)

			return r.countBadRow(row)
		},
		Note:    r.note,
		Survey:  r.survey,
		Misread: func(remedy string) { ofFile.Remedy = remedy },
	}
}

func (r *fileReader[Record]) addLayout(layout format.Layout) {
	if r.filesRead == 0 {
		r.report.Layout = layout
		r.report.IgnoredColumns = []string{}
	}

	for _, name := range layout.IgnoredColumns {
		r.report.IgnoredColumns = format.AppendIgnored(r.report.IgnoredColumns, name)
	}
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
	r.bad.Add(row)

	if !r.skipsBadRows && r.report.Skipped == maxListedErrors {
		return errEnoughBadRows
	}

	return nil
}

// checkTotals refuses an upload for what shows only once all its files have been read.
func (r *fileReader[Record]) checkTotals() error {
	switch {
	case r.report.Skipped > 0 && !r.skipsBadRows:
		return r.bad.Refuse(fmt.Sprintf("%d of %d rows cannot be read, so nothing was stored", r.report.Skipped, r.report.Rows), int(r.report.Rows))

	case r.fingerprint.bytes == 0:
		return problem.ErrEmptyUpload

	case r.report.Rows == r.report.Ignored && r.upload.replaces():
		return problem.Errorf(problem.Unusable, "no_rows",
			"The upload has no rows, so mode=replace would only erase the data. To do that, delete the dataset.")

	default:
		return nil
	}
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
