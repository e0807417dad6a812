package format

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A Member is one file of an upload: a file within a zip archive, or else the whole of what was sent.
type Member struct {
	// Name is its path in the archive. It is empty if there is no archive.
	Name string
	// ContentType is told from the name's extension, as by ContentTypeByName.
	ContentType string
	// Bytes is its size, unpacked. It is 0 if there is no archive.
	Bytes int64
	// Open returns its content. A failed read of an archive's member gives an *Error.
	Open func() (io.ReadCloser, error)
}

// An Archive is the members of what was sent. It must be closed.
type Archive struct {
	// Members are in the order of their names, so that later days' files come later.
	Members []Member
	// IsZip is false if what was sent is a single file, which is then the only member.
	IsZip bool
	// PassedOver names the members that describe the others, such as a README.
	PassedOver []string

	rs *readState
}

// Largest returns the member that is most likely the data, where the others only describe it.
func (a *Archive) Largest() Member {
	return slices.MaxFunc(a.Members, func(x, y Member) int { return cmp.Compare(x.Bytes, y.Bytes) })
}

// Close removes the archive's temporary file.
func (a *Archive) Close() {
	if a.rs != nil {
		a.rs.close()
	}
}

// OpenArchive copies a zip archive to disk and lists it, and passes any other file on as it is. A workbook or another
// office document is no archive here, though it is a zip file. Errors are as for ReadRatings.
func OpenArchive(r io.Reader, o Options) (*Archive, error) {
	var magic [len(zipMagic)]byte
	n, err := readUpTo(r, magic[:])
	if err != nil {
		return nil, err
	}

	content := io.MultiReader(bytes.NewReader(magic[:n]), r)
	if string(magic[:n]) != zipMagic {
		return singleFile(content, o)
	}

	o.Limits = o.Limits.withDefaults()
	rs := &readState{Options: o, memory: o.Reserve.NewMeter()}

	archive, err := openZipArchive(content, rs)
	if err != nil {
		rs.close()
		return nil, rs.stoppedOr(err)
	}

	archive.rs = rs
	return archive, nil
}

// readUpTo fills p, unless r ends first. Unlike io.ReadFull, it tells that from a reader's own io.ErrUnexpectedEOF.
func readUpTo(r io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var read int
		read, err = r.Read(p[n:])
		n += read
	}
	return n, ignoreEOF(err)
}

func singleFile(content io.Reader, o Options) (*Archive, error) {
	if o.Include != "" {
		return nil, unusable("content_mismatch", 0, "include= chooses among the files of a zip archive, but this is none; leave it out")
	}

	open := func() (io.ReadCloser, error) { return io.NopCloser(content), nil }
	return &Archive{Members: []Member{{Open: open}}}, nil
}

func openZipArchive(content io.Reader, rs *readState) (*Archive, error) {
	if _, err := path.Match(rs.Include, ""); err != nil {
		return nil, badOption("invalid_include", "include=%s is no pattern; give a name, or one such as ratings*.csv", quote(rs.Include))
	}
	if err := rs.markLarge(); err != nil {
		return nil, err
	}

	file, err := copyToTempFile(checkedReader{r: content, rs: rs}, rs)
	if err != nil {
		return nil, err
	}

	directory, err := openZip(file, rs)
	if err != nil {
		return nil, explainZipError(err)
	}

	if slices.ContainsFunc(directory.File, marksDocument) {
		rs.memory.Release() // The directory is not kept.
		return singleFile(file, rs.Options)
	}
	return listMembers(directory.File, rs)
}

// marksDocument reports whether a part shows its zip file to be one document, of Office, OpenDocument or EPUB.
func marksDocument(part *zip.File) bool {
	name := partName(part)
	return name == "[content_types].xml" || name == "xl/workbook.xml" || name == "mimetype"
}

var describesOthers = regexp.MustCompile(`^(?i:read_?me|licen[cs]e|copying|citation|changelog)([^a-zA-Z].*)?$`)

func listMembers(parts []*zip.File, rs *readState) (*Archive, error) {
	archive := &Archive{IsZip: true}

	var names []string
	var total uint64
	for _, part := range parts {
		name := strings.ReplaceAll(part.Name, `\`, "/")
		if strings.HasSuffix(name, "/") || IsSystemFile(name) || part.Mode()&os.ModeSymlink != 0 {
			continue
		}
		names = append(names, name)

		if rs.Include == "" && describesOthers.MatchString(path.Base(name)) {
			archive.PassedOver = append(archive.PassedOver, name)
			continue
		}
		if !IsIncluded(name, rs.Include) {
			continue
		}

		// archive/zip reads no more of a member than the size that it declares.
		limit := uint64(rs.Limits.ExpandedBytes)
		total += min(part.UncompressedSize64, limit+1)
		if total > limit {
			return nil, expandsTooFar(rs.Limits.ExpandedBytes)
		}

		archive.Members = append(archive.Members, Member{
			Name:        name,
			ContentType: ContentTypeByName(name),
			Bytes:       int64(part.UncompressedSize64),
			Open:        func() (io.ReadCloser, error) { return openMember(part, rs) },
		})
	}

	if len(archive.Members) == 0 {
		if len(names) == 0 {
			return nil, unusable("no_rows", 0, "the zip archive holds no files; send one that does")
		}
		return nil, unusable("no_rows", 0, "none of the zip archive's files (%s) is to be read; name one with include=", quoteAll(names))
	}

	slices.SortStableFunc(archive.Members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return archive, nil
}

// IsSystemFile reports whether a path, with slashes, is of a file that a system or a program has left in a folder, such as
// .DS_Store or Spark's _SUCCESS.
func IsSystemFile(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		isHidden := strings.HasPrefix(part, ".") && part != "." && part != ".."
		isLeftOver := slices.Contains([]string{"__MACOSX", "Thumbs.db", "desktop.ini", "_SUCCESS", "_metadata", "_common_metadata"}, part)
		if isHidden || isLeftOver || strings.HasPrefix(part, "~$") {
			return true
		}
	}
	return false
}

// IsIncluded reports whether include= chooses a path, by the whole of it or by its last part. "" chooses all.
func IsIncluded(name, include string) bool {
	if include == "" || name == include || path.Base(name) == include {
		return true
	}

	// A malformed pattern matches nothing.
	byPath, _ := path.Match(include, name)
	byBase, _ := path.Match(include, path.Base(name))
	return byPath || byBase
}

var (
	jsonFileName  = regexp.MustCompile(`(?i)\.(json|jsonl|ndjson)(\.gz|\.zst)?$`)
	tableFileName = regexp.MustCompile(`(?i)\.(csv|tsv)(\.gz|\.zst)?$`)
)

// ContentTypeByName returns the media type of JSON or of delimited text for a file that is named as such, and otherwise "".
// Only that tells records of texts from one text that happens to look like them.
func ContentTypeByName(name string) string {
	switch {
	case jsonFileName.MatchString(name):
		return TypeJSON
	case tableFileName.MatchString(name):
		return TypeCSV
	default:
		return ""
	}
}

func openMember(part *zip.File, rs *readState) (io.ReadCloser, error) {
	const encryptedFlag = 1
	if part.Flags&encryptedFlag != 0 {
		return nil, unusable("unsupported_format", 0, "the file has a password; make the zip archive without one")
	}

	content, err := part.Open()
	if err != nil {
		return nil, rs.stoppedOr(explainZipError(err))
	}
	return memberReader{content}, nil
}

// A memberReader explains the errors of a member's content.
type memberReader struct{ io.ReadCloser }

func (m memberReader) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	if ignoreEOF(err) != nil {
		return n, explainZipError(err)
	}
	return n, err
}

func explainZipError(err error) error {
	if _, isDiskError := errors.AsType[*os.PathError](err); isDiskError {
		return err
	}
	if errors.Is(err, zip.ErrAlgorithm) {
		return unusable("unsupported_format", 0, "the zip archive is compressed in a way other than Deflate; make it with that")
	}

	return unusable("invalid_file", 0, "the zip archive or xlsx file is cut short or damaged (%.200q); "+
		"save it again, and send it with curl --data-binary", err.Error())
}
