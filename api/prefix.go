package api

import (
	"net/http"
	"regexp"
	"strings"
)

// A proxy may serve the API under a sub-path. Browsers resolve relative URLs, so the pages and the redirect use those,
// and work under any proxy. A Link header stays an absolute path, since clients may append it to the server's address,
// and so it needs the proxy to name the sub-path.

const (
	prefixHeader   = "X-Forwarded-Prefix"
	maxPrefixBytes = 256
)

// plainPath matches segments of unreserved characters that do not start with a dot. Anybody can send the header, and
// such a path cannot name another host, climb out of a folder, or end the URL that it is put into.
var plainPath = regexp.MustCompile(`^(/[\w~-][\w.~-]*)+$`)

// publicPath returns the path under which the caller reaches one of the server's own.
func publicPath(r *http.Request, path string) string {
	prefix := strings.TrimSuffix(r.Header.Get(prefixHeader), "/")
	if len(prefix) > maxPrefixBytes || !plainPath.MatchString(prefix) {
		return path
	}
	return prefix + path
}
