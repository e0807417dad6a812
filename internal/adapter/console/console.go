// Package console serves the web console: static files that call the public API from the browser.
//
// The console itself is in the folder static, and starts at main.js. The other files here serve only to check it, and
// are not part of the binary.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed static
var static embed.FS

// contentSecurityPolicy allows nothing inline, and nothing from another host but the images of the origins that take the
// place of %s. It requires Trusted Types but allows no policy that could make one, so no text can be turned into markup.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src %s; " +
	"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

// imageOriginsTag tells the page which images it may load, so that it neither tries the others nor leaves gaps for them.
const imageOriginsTag = `<meta name="image-origins" content="%s">`

// contentTypes stands in for the system's table, which may be wrong. A browser refuses a module of the wrong type.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Handler serves the page at / and its files under /console/. Any other path is 404.
// The page may load a catalog's images from the given origins, such as https://cdn.example, or with "*" from any.
func Handler(imageOrigins ...string) http.Handler {
	imageSources := strings.Join(append([]string{"'self'"}, imageOrigins...), " ")

	return handler{
		policy:       fmt.Sprintf(contentSecurityPolicy, imageSources),
		imageOrigins: strings.Join(imageOrigins, " "),
	}
}

type handler struct {
	policy       string
	imageOrigins string
}

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, ok := fileName(r.URL.Path)
	if !ok {
		http.NotFound(w, r)
		return
	}

	content, err := static.ReadFile("static/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}

	if name == "index.html" {
		filledTag := fmt.Appendf(nil, imageOriginsTag, html.EscapeString(h.imageOrigins))
		content = bytes.Replace(content, fmt.Appendf(nil, imageOriginsTag, ""), filledTag, 1)
	}

	header := w.Header()
	header.Set("Content-Type", contentTypes[path.Ext(name)])
	header.Set("Content-Security-Policy", h.policy)
	header.Set("Referrer-Policy", "no-referrer")

	// The browser revalidates every file, so that after an upgrade it never mixes the modules of two versions.
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))

	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

// fileName returns the name within the folder static that a URL's path asks for, if the path is the console's.
func fileName(urlPath string) (name string, ok bool) {
	if urlPath == "/" {
		return "index.html", true
	}
	return strings.CutPrefix(urlPath, "/console/")
}
