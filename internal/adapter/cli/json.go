package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/covisit/covisit/client"
)

// maxDocumentBytes is more than the server takes for a scenario or for settings.
const maxDocumentBytes = 8 << 20

// members are those of a JSON object. They go to the server as they were written, so that it can name a misspelled one.
type members map[string]json.RawMessage

// parseObject reads a JSON object. Its error says what is wrong, and where.
func parseObject(document []byte) (members, error) {
	var object members
	err := json.Unmarshal(document, &object)

	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(document[:min(int(syntax.Offset), len(document))], []byte("\n"))
		return nil, fmt.Errorf("not JSON, at line %d: %s", line, printable(syntax.Error()))
	}
	if err != nil || object == nil {
		return nil, errors.New("not a JSON object, which stands between { and }")
	}
	return object, nil
}

// jsonObject is a flag whose value is a JSON object. It is empty if the flag was not given.
type jsonObject string

// UnmarshalText is called by the flag parser.
func (o *jsonObject) UnmarshalText(text []byte) error {
	if _, err := parseObject(text); err != nil {
		return fmt.Errorf(`%w. Put it in single quotes, as in '{"region": "EU"}'`, err)
	}

	*o = jsonObject(text)
	return nil
}

// readObject reads a JSON object from a file, or from standard input.
func (s session) readObject(path string) (members, error) {
	name, source := "standard input", s.In
	if path != standardInput {
		file, err := os.Open(path)
		if err != nil {
			return nil, exitErrorf(exitUsage, "cannot read %s: %v", path, errors.Unwrap(err))
		}
		defer file.Close()

		name, source = path, file
	}

	// Editors and shells on Windows save with a byte order mark, and some as UTF-16.
	decoded := transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	document, err := io.ReadAll(io.LimitReader(decoded, maxDocumentBytes+1))
	switch {
	case err != nil:
		return nil, exitErrorf(exitUsage, "cannot read %s: %v", name, err)
	case len(document) > maxDocumentBytes:
		return nil, exitErrorf(exitUsage, "%s has over %d MiB; is it the right file?", name, maxDocumentBytes>>20)
	case len(bytes.TrimSpace(document)) == 0:
		return nil, exitErrorf(exitUsage, "%s is empty; it must have a JSON object, unless arguments take its place (see --help)", name)
	}

	object, err := parseObject(document)
	if err != nil {
		return nil, exitErrorf(exitUsage, "%s is %v", name, err)
	}
	return object, nil
}

// toJSON encodes a value of a type for which that cannot fail.
func toJSON[T string | bool | int | []string | map[string]int | []client.Pin | client.Fatigue | members](value T) json.RawMessage {
	encoded, _ := json.Marshal(value) // A pin has no times here, and members are JSON that has been parsed.
	return encoded
}

// htmlUnescaper undoes the escapes that only matter inside a web page, and that make an expression hard to read. An
// escaped backslash is matched too, so that what follows it is not taken for an escape.
var htmlUnescaper = strings.NewReplacer(`\\`, `\\`, `\u003c`, "<", `\u003e`, ">", `\u0026`, "&")

// readableJSON returns the same JSON for a person to read. What a terminal would act on is escaped.
func readableJSON(document []byte) string {
	var readable strings.Builder
	for _, r := range htmlUnescaper.Replace(string(document)) {
		if r != '\n' && isControl(r) {
			fmt.Fprintf(&readable, `\u%04x`, r)
		} else {
			readable.WriteRune(r)
		}
	}

	return readable.String()
}
