// Package inspect says what a file holds, by reading its start as each kind of data with the readers that uploads use. So
// the rows that it shows are those that an upload would store.
//
// kinds.go reads the sample as each kind, and ranking.go decides which is likeliest.
package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/problem"
)

// Request asks what a file holds.
type Request struct {
	// Files yields the file, or its start. Any further ones are not looked at.
	Files   iter.Seq2[ingest.File, error]
	Reading ingest.Reading
	// Kind, unless empty, is the only kind to try.
	Kind string
}

// Inspection has the kinds that a file could be, likeliest first.
type Inspection struct {
	Kinds []Kind `json:"kinds"`
}

// Kind is how an upload of one kind would read the start of a file.
type Kind struct {
	Kind string `json:"kind"`
	// Rows are the first records. There are none if there is a problem.
	Rows    []Row              `json:"rows"`
	Problem *Problem           `json:"problem,omitempty"`
	Errors  []problem.RowError `json:"errors"`
	Notes   []string           `json:"notes"`
	format.Layout
	FileColumns []format.FileColumn `json:"file_columns"`

	// records are all those of the sample, problem or not.
	records []Row
	survey  format.Survey
}

// Problem is why an upload would be refused.
type Problem struct {
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

// Service inspects files. It is safe for concurrent use.
type Service struct {
	uploader *ingest.Uploader
}

// New returns a Service that shares an uploader's limits.
func New(uploader *ingest.Uploader) *Service { return &Service{uploader: uploader} }

// Inspect reads the start of a file as each kind. What is wrong with the file is each kind's problem, and no error.
func (s *Service) Inspect(ctx context.Context, request Request) (Inspection, error) {
	if err := check.EmptyOrOneOf("kind", request.Kind, kindNames()...); err != nil {
		return Inspection{}, err
	}

	// No dataset has an empty name, so inspections count among the large uploads as a dataset of their own.
	read := s.uploader.StartReading(ctx, "", request.Reading)
	defer read.End()

	// The rows that are kept of all the readings take several times the sample.
	const rowsBytes = 4 << 20
	if err := read.Options.Reserve(rowsBytes); err != nil {
		return Inspection{}, err
	}

	for file, err := range request.Files {
		if err != nil {
			return Inspection{}, err
		}

		options := read.Options
		options.ContentType = cmp.Or(format.ContentTypeByName(file.Name), file.ContentType)
		options.ContentEncoding = file.ContentEncoding
		options.Name = file.Name

		kinds, err := inspectFile(read.Follow(file.Body), options, request)
		if isFaultOfFile(err) {
			return Inspection{Kinds: refuseAll(request, err)}, nil
		}
		return Inspection{Kinds: kinds}, ingest.ExplainUnreadable("", err)
	}

	return Inspection{}, problem.ErrEmptyUpload
}

// isFaultOfFile reports whether an error says that the content cannot be read.
func isFaultOfFile(err error) bool {
	unreadable, ok := errors.AsType[*format.Error](err)
	return ok && unreadable.Kind == format.Unusable
}

func inspectFile(body io.Reader, options format.Options, request Request) ([]Kind, error) {
	archive, err := format.OpenArchive(body, options)
	if err != nil {
		return nil, err
	}
	defer archive.Close()

	member := archive.Largest()
	if archive.IsZip {
		options = ingest.MemberOptions(options, member)
	}

	content, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()

	sample, err := format.TakeSample(content, options)
	if err != nil {
		return nil, err
	}
	defer sample.Close()

	kinds, err := readAsEachKind(sample, options, request)
	if len(archive.Members) > 1 {
		note := fmt.Sprintf("Of the zip archive's %d files, only the largest was inspected, which is %.80q. "+
			"An upload reads them all, unless include= chooses.", len(archive.Members), member.Name)

		for i := range kinds {
			kinds[i].Notes = append(kinds[i].Notes, note)
		}
	}

	return kinds, err
}

func refuseAll(request Request, err error) []Kind {
	var kinds []Kind
	for _, reader := range request.readers() {
		kind := newKind(string(reader.name))
		kind.refuse(ingest.ExplainUnreadable("", err))
		kinds = append(kinds, *kind)
	}

	return kinds
}

func newKind(name string) *Kind {
	return &Kind{
		Kind:        name,
		Rows:        []Row{},
		Errors:      []problem.RowError{},
		Notes:       []string{},
		Layout:      format.Layout{Columns: map[string]string{}, IgnoredColumns: []string{}},
		FileColumns: []format.FileColumn{},
	}
}

func (k *Kind) refuse(err error) {
	refusal := problem.Explain(err)
	k.Problem = &Problem{Code: refusal.Code, Detail: refusal.Detail}
}
