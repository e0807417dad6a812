package api

import (
	"io"
	"net/http"

	"github.com/go-chi/chi/v5"
	"github.com/swaggest/swgui"
	"github.com/swaggest/swgui/v5emb"

	"github.com/covisit/covisit"
	"github.com/covisit/covisit/api/internal/browser"
)

// libraryFiles are the browser library's, by path. The pages of any site may load them.
var libraryFiles = browser.Files()

// mountDocs serves the API description, and a page that renders it from embedded files alone.
func mountDocs(router chi.Router) {
	router.Get("/openapi.yaml", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/yaml")
		_, _ = io.WriteString(w, covisit.OpenAPI())
	})

	router.Get("/docs", docsPage("./").ServeHTTP)
	router.Get("/docs/*", docsPage("../").ServeHTTP)
}

// docsPage serves the page and its files. Its URLs are relative, so that it works under a proxy's sub-path, and root
// leads from the page's own URL to the server's.
func docsPage(root string) http.Handler {
	return v5emb.NewHandlerWithConfig(swgui.Config{
		Title:            "covisit API",
		SwaggerJSON:      root + "openapi.yaml",
		BasePath:         root + "docs/",
		InternalBasePath: "/docs/",
		// The library's own script would resolve the description's URL as if the page were always a folder.
		SettingsUI: map[string]string{"url": "new URL(cfg.swaggerJsonUrl, location.href).href"},
	})
}

// mountLibrary serves the browser library and its types.
func mountLibrary(router chi.Router) {
	for path, file := range libraryFiles {
		router.Get(path, file.ServeHTTP)
	}
}

// mountConsole serves the web console or, if there is none, sends visitors to the documentation.
func mountConsole(router chi.Router, console http.Handler) {
	if console == nil {
		// http.Redirect would make the URL absolute, and so lose a proxy's sub-path.
		router.Get("/", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "./docs")
			w.WriteHeader(http.StatusFound)
		})
		return
	}

	router.Get("/", console.ServeHTTP)
	router.Get("/console/*", func(w http.ResponseWriter, r *http.Request) {
		interceptor := &notFoundInterceptor{ResponseWriter: w}
		console.ServeHTTP(interceptor, r)
		if interceptor.notFound {
			routeNotFound(w, r)
		}
	})
}

// A notFoundInterceptor discards an answer of 404, so that a problem document can be sent in its place.
type notFoundInterceptor struct {
	http.ResponseWriter
	notFound bool
}

func (w *notFoundInterceptor) WriteHeader(status int) {
	w.notFound = status == http.StatusNotFound
	if !w.notFound {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w *notFoundInterceptor) Write(p []byte) (int, error) {
	if w.notFound {
		return len(p), nil
	}
	return w.ResponseWriter.Write(p)
}
