package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/problem"
)

// MemberOptions returns the options for reading one member of a zip archive.
func MemberOptions(options format.Options, member format.Member) format.Options {
	options.Name = member.Name
	options.ContentType = member.ContentType
	options.ContentEncoding = ""

	return options
}

// readArchive reads the members of a zip archive. A public data set's has files of several kinds, and its tags may pass
// for ratings, so all must have the same columns.
func (r *fileReader[Record]) readArchive(archive *format.Archive, options format.Options) error {
	var names []string
	for _, member := range archive.Members {
		names = append(names, member.Name)
	}

	if len(names) > 1 && !r.spec.FileNamesAreData {
		r.note(fmt.Sprintf("These files of the zip archive or folder were read: %s. To read only some, give include=.", listNames(names)))
	}
	if len(archive.PassedOver) > 0 {
		r.note(fmt.Sprintf("These files of the zip archive or folder were not read: %s. To read one, name it with include=.",
			listNames(archive.PassedOver)))
	}

	var columns []format.FileColumn
	r.survey = func(survey format.Survey) { columns = survey.Columns }
	defer func() { r.survey = nil }()

	var shapes memberShapes
	for _, member := range archive.Members {
		columns = nil

		layout, err := r.readMember(member, MemberOptions(options, member))
		if options.Columns != "" {
			columns = nil // The caller has said which of them matter.
		}
		if err == nil && !r.spec.FileNamesAreData {
			err = shapes.add(member.Name, layout, columns)
		}
		if err != nil {
			return adviseOnArchive(err, archive, names)
		}
	}

	return nil
}

// memberShapes keeps the first list of fields and the first list of columns that an archive's members have had.
type memberShapes struct {
	fields, columns memberShape
}

// A memberShape is the names of a member's fields or columns. The zero value is no member.
type memberShape struct {
	member string
	names  []string
	// isByPosition says that the order of the names matters.
	isByPosition bool
}

// incidentalFields may be in one file and not in the next of the same kind, as a day without purchases has no orders.
var incidentalFields = []string{"id", "type", "value", "session", "order", "list_id", "categories", "hidden", "price"}

// add refuses a member that differs from the first. Tables must have the same columns. The keys of JSON may differ from
// one object to the next, so of that only the main fields count.
func (s *memberShapes) add(member string, layout format.Layout, columns []format.FileColumn) error {
	fields := slices.Collect(maps.Keys(layout.Columns))
	fields = slices.DeleteFunc(fields, func(field string) bool { return slices.Contains(incidentalFields, field) })

	slices.Sort(fields)
	if err := s.fields.compare(memberShape{member: member, names: fields}); err != nil {
		return err
	}

	// A field's column goes by the field's name, however the header spells it.
	fieldOf := map[string]string{}
	for field, label := range layout.Columns {
		fieldOf[label] = field
	}

	shape := memberShape{member: member, isByPosition: !layout.Header}
	for _, column := range columns {
		if column.Position > 0 {
			label := cmp.Or(column.Name, strconv.Itoa(column.Position))
			shape.names = append(shape.names, cmp.Or(fieldOf[label], strings.ToLower(label)))
		}
	}

	return s.columns.compare(shape)
}

func (s *memberShape) compare(other memberShape) error {
	if len(other.names) == 0 { // The file is empty.
		return nil
	}
	if s.member == "" {
		*s = other
		return nil
	}

	mine, theirs := s.names, other.names
	if !s.isByPosition && !other.isByPosition {
		mine, theirs = slices.Sorted(slices.Values(mine)), slices.Sorted(slices.Values(theirs))
	}
	if slices.Equal(mine, theirs) {
		return nil
	}

	return problem.Errorf(problem.Unusable, "mixed_archive",
		"%.80q has %s, but %.80q has %s. They may hold different things, so nothing was stored. "+
			"If they belong together, name the columns that they share in columns=.",
		s.member, listNames(s.names), other.member, listNames(other.names))
}

// adviseOnArchive adds to the refusal of one of several members how to read only some.
func adviseOnArchive(err error, archive *format.Archive, names []string) error {
	refusal, ok := errors.AsType[*problem.Error](err)
	if !ok || refusal.Class != problem.Unusable || len(names) < 2 {
		return err
	}

	advised := *refusal
	advised.Detail = fmt.Sprintf("The zip archive or folder has %s. To read only some, give a name or a pattern, "+
		"as in include=%.80s or include=2024-*.csv. %s", listNames(names), path.Base(archive.Largest().Name), refusal.Detail)

	return &advised
}

func listNames(names []string) string {
	const maxNames = 10

	var quoted []string
	for _, name := range names[:min(len(names), maxNames)] {
		quoted = append(quoted, fmt.Sprintf("%.80q", name))
	}
	if len(names) > maxNames {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-maxNames))
	}

	return strings.Join(quoted, ", ")
}
