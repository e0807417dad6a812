// Package browser serves the library that sites put on their pages, which docs/browser.md describes.
//
// covisit.js is the library, and is served as it is written. covisit.d.ts declares and documents what it exports.
package browser

import (
	"crypto/sha256"
	_ "embed" // It is needed for go:embed.
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/klauspost/compress/gzhttp"
)

var (
	//go:embed covisit.js
	library string
	//go:embed covisit.d.ts
	types string
)

// cacheControl spares most page views a request for the library. An upgrade reaches a browser with its second page
// after the hour.
const cacheControl = "public, max-age=3600, stale-while-revalidate=86400"

// Files returns a handler for each of the library's paths.
func Files() map[string]http.Handler {
	return map[string]http.Handler{
		"/covisit.js":   file(library, "text/javascript; charset=utf-8"),
		"/covisit.d.ts": file(types, "text/plain; charset=utf-8"),
	}
}

func file(content, contentType string) http.Handler {
	// The tag is weak because it stands for the compressed form too.
	etag := fmt.Sprintf(`W/"%.12x"`, sha256.Sum256([]byte(content)))

	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Type", contentType)
		header.Set("Cache-Control", cacheControl)
		header.Set("ETag", etag)

		// A browser loads a module from another origin only under CORS.
		header.Set("Access-Control-Allow-Origin", "*")

		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	}))
}
