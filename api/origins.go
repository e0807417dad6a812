package api

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/rs/cors"

	"github.com/covisit/covisit/service"
)

// newCORS returns nil for an empty list of origins, which the library would take to mean all origins.
func newCORS(origins []string) *cors.Cors {
	if len(origins) == 0 {
		return nil
	}

	return cors.New(cors.Options{
		AllowedOrigins: origins,
		AllowedMethods: []string{
			http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete,
		},
		AllowedHeaders: []string{"Authorization", "Content-Type", "Content-Encoding", "Idempotency-Key", requestIDHeader},
		ExposedHeaders: []string{"Retry-After", "Link", "Content-Disposition", requestIDHeader},
		MaxAge:         3600,
	})
}

// checkOrigin refuses requests from the pages of other sites, unless their origin is allowed. Leaving out the CORS
// headers would only hide the answer: a browser sends a simple POST without a preflight.
func (s *server) checkOrigin(next http.Handler) http.Handler {
	withCORS := next
	if s.cors != nil {
		withCORS = s.cors.Handler(next)
	}

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isRead(r.Method) && libraryFiles[r.URL.Path] != nil {
			next.ServeHTTP(w, r)
			return
		}

		if isCrossOrigin(r) && (s.cors == nil || !s.cors.OriginAllowed(r)) {
			fail(w, r, refusal(service.Forbidden, "origin_forbidden",
				"Pages of this origin may not call the server. Pass it in --cors-origin to let them."))
			return
		}
		withCORS.ServeHTTP(w, r)
	})
}

// isCrossOrigin reports whether a page of another origin made the request. Following a link does not count.
func isCrossOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")

	// The browser's own verdict is best, since a proxy may have rewritten Host.
	switch r.Header.Get("Sec-Fetch-Site") {
	case "same-origin", "none":
		return false
	case "cross-site", "same-site":
		followsLink := origin == "" && isRead(r.Method) && r.Header.Get("Sec-Fetch-Mode") == "navigate"
		return !followsLink
	}

	if origin == "" {
		return false
	}
	originURL, err := url.Parse(origin)
	return err != nil || !strings.EqualFold(originURL.Host, r.Host)
}

// isKeylessHost reports whether a server without keys may answer under this Host. It guards against DNS rebinding,
// in which a site points its own name at this server's address so that its pages pass as same-origin.
func (s *server) isKeylessHost(host string) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	if name == "localhost" || name == "" {
		return true
	}
	if _, err := netip.ParseAddr(name); err == nil {
		return true
	}

	return slices.ContainsFunc(s.options.KeylessHosts, func(allowed string) bool {
		return allowed == "*" || strings.EqualFold(allowed, name)
	})
}
