package ingest

import (
	"crypto/sha256"
	"fmt"
	"hash"
)

// A fingerprint tells a retry from another upload under the same idempotency key. It covers the files and not the
// request's body, since a form's boundary changes with each retry.
//
// Fingerprints are stored for a day, so what goes into one must not change between releases.
type fingerprint struct {
	hash hash.Hash
	// wanted is false for an upload without a key, whose content is then counted but not hashed.
	wanted bool
	// bytes counts the content of the files so far.
	bytes int64
}

// newFingerprint starts with the parameters that change what an upload stores.
func newFingerprint(u Upload, variant string) *fingerprint {
	f := &fingerprint{hash: sha256.New(), wanted: u.IdempotencyKey != ""}
	if !f.wanted {
		return f
	}

	r := u.Reading
	headerGiven := r.Header != nil
	hasHeader := headerGiven && *r.Header
	parameters := []string{
		variant, r.Name, r.Sheet, r.Columns, r.TimeFormat, r.Timezone, r.Separator,
		r.Format, r.LogFormat, r.ItemPattern, r.UserField, r.IDField,
	}
	if r.Type != "" { // Without it, the fingerprint stays what earlier releases stored.
		parameters = append(parameters, r.Type)
	}
	fmt.Fprintf(f.hash, "%t %t %t %q\n", u.replaces(), headerGiven, hasHeader, parameters)

	if r.IgnoreRobots || r.Layout != "" || r.CategorySeparator != "" || r.Include != "" || len(r.missing()) > 0 {
		fmt.Fprintf(f.hash, "%t %q %q %q %q\n", r.IgnoreRobots, r.Layout, r.CategorySeparator, r.Include, r.missing())
	}

	return f
}

// Write takes the content of the files as they are read.
func (f *fingerprint) Write(p []byte) (int, error) {
	f.bytes += int64(len(p))
	if !f.wanted {
		return len(p), nil
	}

	return f.hash.Write(p)
}

// endFile marks where a file ends, and adds the encoding that it was read in.
func (f *fingerprint) endFile(encoding string) { fmt.Fprintf(f.hash, "\n%d %s\n", f.bytes, encoding) }

func (f *fingerprint) addFileName(name string) { fmt.Fprintf(f.hash, "%q\n", name) }

func (f *fingerprint) sum() []byte { return f.hash.Sum(nil) }
