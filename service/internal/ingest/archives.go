package ingest

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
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

// incidentalFields may be in one file and not in the next of the same kind, as a day without purchases has no orders.
var incidentalFields = []string{"id", "type", "value", "session", "order", "list_id", "categories", "hidden", "price"}

// readArchive reads the members of a zip archive. A public data set's has files of several kinds, and its tags may pass
// for ratings, so all must have the same fields.
func (r *fileReader[Record]) readArchive(archive *format.Archive, options format.Options) error {
	if len(archive.PassedOver) > 0 {
		r.note(fmt.Sprintf("These files of the zip archive or folder were not read: %s. To read one, name it with include=.",
			listNames(archive.PassedOver)))
	}

	var first string
	var firstFields []string
	for _, member := range archive.Members {
		layout, err := r.readMember(member, MemberOptions(options, member))
		if err != nil {
			return adviseOnArchive(err, archive)
		}

		fields := slices.Sorted(maps.Keys(layout.Columns))
		fields = slices.DeleteFunc(fields, func(field string) bool { return slices.Contains(incidentalFields, field) })
		if len(fields) == 0 || r.spec.FileNamesAreData { // It is empty, or a text.
			continue
		}

		if first == "" {
			first, firstFields = member.Name, fields
		} else if !slices.Equal(fields, firstFields) {
			return adviseOnArchive(problem.Errorf(problem.Unusable, "mixed_archive",
				"%.80q has %s, but %.80q has %s, so they may hold different things, and nothing was stored",
				first, strings.Join(firstFields, ", "), member.Name, strings.Join(fields, ", ")), archive)
		}
	}

	return nil
}

// adviseOnArchive adds to the refusal of one of several members how to read only the others.
func adviseOnArchive(err error, archive *format.Archive) error {
	refusal, ok := errors.AsType[*problem.Error](err)
	if !ok || refusal.Class != problem.Unusable || len(archive.Members) < 2 {
		return err
	}

	var names []string
	for _, member := range archive.Members {
		names = append(names, path.Base(member.Name))
	}

	advised := *refusal
	advised.Detail = fmt.Sprintf("The zip archive or folder has %s. To read only some, give include= a name or a pattern such as *.csv. %s",
		listNames(names), refusal.Detail)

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
