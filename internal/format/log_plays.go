package format

import (
	"bytes"
	"fmt"
	"regexp"
)

const exampleItemPattern = `item_pattern=^/videos/([^/?]+)`

var combinedLogStart = regexp.MustCompile(`^\S+ - \S+ \[\d\d/\w{3}/\d{4}:[^\]]*\] "`)

func looksLikeAccessLog(start []byte) bool {
	start = firstBytes(start, 256)
	// The cheap search spares most small uploads the regular expression.
	return bytes.Contains(start, []byte(`] "`)) && combinedLogStart.Match(start)
}

// requestedFolder captures the first folder of a request's path, if it is plain enough to be its own pattern.
var requestedFolder = regexp.MustCompile(`"GET (/[\w-]{1,40}/)[^ ?]`)

// adviseOnAccessLog returns the remedy for a log that has not been declared, with a pattern for its commonest folder.
func adviseOnAccessLog(start []byte) string {
	counts := map[string]int{}
	commonest := "/"
	for _, match := range requestedFolder.FindAllSubmatch(firstBytes(start, sampleBytes), -1) {
		folder := string(match[1])

		counts[folder]++
		if counts[folder] > counts[commonest] {
			commonest = folder
		}
	}

	return "upload it as events, and give format=nginx and a pattern for the items in its URIs, " +
		"such as item_pattern=^" + commonest + "([^/?]+) (in a URL, + is %2B)"
}

// A playFilter picks the plays from the HTTP requests in an access log, be it nginx's own format, JSON or CSV.
// A play is a successful GET, by a known user, of a URI that matches item_pattern=.
type playFilter struct {
	pattern *regexp.Regexp // nil if the item's cell holds the item itself, and not a URI
	// chosenFields are those of the status and the method that columns= names. Every row must have them.
	chosenFields []int
	itemBuffer   []byte // backs the current row's item
	unmatched    string // the first URI that the pattern did not match
}

func newPlayFilter(itemPattern string, choices []columnChoice) (*playFilter, error) {
	p := &playFilter{chosenFields: chosenRequestFields(choices)}
	if itemPattern == "" {
		return p, nil
	}

	pattern, err := regexp.Compile(itemPattern)
	if err != nil {
		return nil, badOption("invalid_item_pattern",
			"item_pattern=%s is not a regular expression (%v); write it like %s",
			quote(itemPattern), err, exampleItemPattern)
	}
	if pattern.NumSubexp() == 0 {
		return nil, badOption("invalid_item_pattern",
			"item_pattern=%s has no group; put the item in parentheses, as in %s (in a URL, + is %%2B)",
			quote(itemPattern), exampleItemPattern)
	}

	p.pattern = pattern
	return p, nil
}

// chosenRequestFields returns those of the status and the method that columns= names.
func chosenRequestFields(choices []columnChoice) []int {
	var fields []int
	for _, f := range []int{eventStatus, eventMethod} {
		if choices != nil && choices[f].isSet() {
			fields = append(fields, f)
		}
	}
	return fields
}

// apply rejects a row that is malformed, marks one as ignored if it is no play, and otherwise leaves the play's item in
// the item's cell. It reports whether the request was a range request.
func (p *playFilter) apply(r *row) (partial bool) {
	for _, f := range p.chosenFields {
		if !r.has(f) {
			name := r.fields[f].name
			r.reject(name, "the object lacks the key that columns= gives for the "+name+"; add it, or correct columns=")
		}
	}

	status := r.trimmed(eventStatus)
	if r.has(eventStatus) && !isStatus(status) {
		r.reject("status",
			fmt.Sprintf("%s is not an HTTP status; give one such as 200, or correct columns=", quote(status)))
		return false
	}
	method, _, _ := bytes.Cut(r.trimmed(eventMethod), []byte(" ")) // The cell may be a whole request line.

	// A "-" must not become an ID, or all events without one would count as one event, or share one session.
	for f := eventID; f < numOrdinaryEventFields; f++ {
		if r.has(f) && isUnset(r.cells[f].text) {
			r.cells[f].present = false
		}
	}
	if isUnset(r.cells[eventUser].text) {
		r.cells[eventUser].text = nil
	}

	switch {
	case r.has(eventStatus) && !isSuccess(status):
		r.ignored = true
	case r.has(eventMethod) && string(method) != "GET":
		r.ignored = true
	case !r.hasValue(eventUser) && !r.has(eventSession) && !r.has(eventOrder):
		r.ignored = true
	case p.pattern != nil:
		found := p.extractItem(&r.cells[eventItem])
		r.ignored = !found
	}

	return string(status) == "206"
}

// extractItem replaces the URI or the request line in a cell by the item that the pattern finds in it.
// It reports whether there is one.
func (p *playFilter) extractItem(c *cell) bool {
	uri := c.text
	if !bytes.HasPrefix(uri, []byte("/")) && bytes.Contains(uri, []byte(" HTTP/")) {
		method, target := splitRequestLine(uri)
		if len(target) > 0 {
			if string(method) != "GET" {
				return false
			}
			uri = target
		}
	}

	match := p.pattern.FindSubmatchIndex(uri)
	if match == nil {
		if p.unmatched == "" {
			p.unmatched = Shorten(uri, maxIDBytes)
		}
		return false
	}
	start, end := match[2], match[3] // of the first group
	if start == end {
		return false
	}

	// Whatever nginx has percent-decoded already must not be decoded twice.
	encodedFrom := min(max(start, c.decodedBytes), end)
	p.itemBuffer = append(p.itemBuffer[:0], uri[start:encodedFrom]...)
	p.itemBuffer = appendPercentDecoded(p.itemBuffer, uri[encodedFrom:end])
	c.text = p.itemBuffer
	return true
}

// splitRequestLine cuts a line such as "GET /a?b HTTP/1.1". Like nginx's $request_uri, the URI has no scheme or host.
func splitRequestLine(line []byte) (method, uri []byte) {
	method, uri, _ = bytes.Cut(line, []byte(" "))

	lastSpace := bytes.LastIndexByte(uri, ' ')
	if lastSpace >= 0 && bytes.HasPrefix(uri[lastSpace:], []byte(" HTTP/")) {
		uri = uri[:lastSpace]
	}
	uri = bytes.TrimSpace(uri)

	if bytes.HasPrefix(uri, []byte("http")) {
		_, hostAndPath, _ := bytes.Cut(uri, []byte("://"))
		pathStart := bytes.IndexByte(hostAndPath, '/')
		if pathStart >= 0 {
			uri = hostAndPath[pathStart:]
		}
	}
	return method, uri
}

// isUnset reports whether a value is what nginx logs for a variable that has none.
func isUnset(value []byte) bool { return len(value) == 0 || string(value) == "-" }

// isSuccess reports whether a valid status is 2xx, or 304, which tells the viewer to play a copy from its cache.
func isSuccess(status []byte) bool { return status[0] == '2' || string(status) == "304" }

func isStatus(text []byte) bool {
	return len(text) == 3 && isDigit(text[0]) && isDigit(text[1]) && isDigit(text[2])
}
