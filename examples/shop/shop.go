package main

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"log"
	"net/http"
	"net/url"
	"slices"
	"sync"
)

//go:embed static
var static embed.FS

const (
	sessionCookie = "shop_session"
	maxBodyBytes  = 64 << 10
)

type product struct {
	Item       string   `json:"item"`
	Title      string   `json:"title"`
	Categories []string `json:"categories"`
	Brand      string   `json:"brand"`
	Price      float64  `json:"price"`
	Stock      float64  `json:"stock"`
}

type order struct {
	ID    string    `json:"id"`
	Lines []product `json:"lines"`
}

// A shop goes on selling while covisit is down, so it only logs the errors of that.
type shop struct {
	covisit  recommender
	products []product

	mu sync.Mutex
	// users has who is logged in, by session cookie.
	users map[string]string
}

// newShop returns the handler for a shop that is served at an origin.
func newShop(ctx context.Context, c config, origin string) (http.Handler, error) {
	covisit, err := newRecommender(c)
	if err != nil {
		return nil, err
	}
	if err := covisit.checkAsPage(ctx, origin); err != nil {
		return nil, err
	}

	products, err := covisit.products(ctx)
	if err != nil {
		return nil, err
	}

	pages, err := fs.Sub(static, "static")
	if err != nil {
		return nil, fmt.Errorf("open the pages: %w", err)
	}

	s := &shop{covisit: covisit, products: products, users: map[string]string{}}
	routes := http.NewServeMux()
	routes.Handle("GET /", http.FileServerFS(pages))
	routes.HandleFunc("GET /picture", s.picture)
	routes.HandleFunc("GET /api/shop", s.describe)
	routes.HandleFunc("POST /api/login", s.login)
	routes.HandleFunc("POST /api/logout", s.logout)
	routes.HandleFunc("POST /api/token", s.token)
	routes.HandleFunc("POST /api/checkout", s.checkout)
	return secure(routes, c.Server)
}

// secure refuses other sites' forms, and gives the pages a strict policy, of which covisit needs two sources.
func secure(next http.Handler, covisitURL string) (http.Handler, error) {
	u, err := url.Parse(covisitURL)
	if err != nil {
		return nil, fmt.Errorf("read covisit's URL: %w", err)
	}
	policy := fmt.Sprintf("default-src 'self'; script-src 'self' %[1]s; connect-src 'self' %[1]s; frame-ancestors 'none'", u.Scheme+"://"+u.Host)

	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		next.ServeHTTP(w, r)
	})), nil
}

// describe answers with all that a page needs to start.
func (s *shop) describe(w http.ResponseWriter, r *http.Request) {
	respond(w, struct {
		User     string    `json:"user"`
		Products []product `json:"products"`
		Covisit  config    `json:"covisit"`
	}{s.user(r), s.products, s.covisit.config})
}

// login takes anybody for who they say they are. A real shop checks a password first.
func (s *shop) login(w http.ResponseWriter, r *http.Request) {
	var form struct{ User, VisitorToken string }
	if err := readJSON(w, r, &form); err != nil || form.User == "" {
		http.Error(w, "Give a name to log in with.", http.StatusBadRequest)
		return
	}

	if form.VisitorToken != "" {
		logFailure(s.covisit.merge(r.Context(), form.VisitorToken, form.User))
	}

	session := rand.Text()
	s.mu.Lock()
	s.users[session] = form.User
	s.mu.Unlock()

	//nolint:gosec // The example is served over plain HTTP, so the cookie cannot be Secure.
	http.SetCookie(w, &http.Cookie{Name: sessionCookie, Value: session, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	w.WriteHeader(http.StatusNoContent)
}

func (s *shop) logout(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	delete(s.users, sessionOf(r))
	s.mu.Unlock()

	w.WriteHeader(http.StatusNoContent)
}

// token answers with covisit's token for the user who is logged in, or with null.
func (s *shop) token(w http.ResponseWriter, r *http.Request) {
	user := s.user(r)
	if user == "" {
		respond[*string](w, nil)
		return
	}

	token, err := s.covisit.userToken(r.Context(), user)
	if err != nil {
		logFailure(err)
		http.Error(w, "There are no recommendations at the moment.", http.StatusBadGateway)
		return
	}
	respond(w, token)
}

// checkout takes the prices from the shop's own records, which is why the page does not report purchases itself.
func (s *shop) checkout(w http.ResponseWriter, r *http.Request) {
	var form struct {
		Items        []string
		VisitorToken string
	}
	if err := readJSON(w, r, &form); err != nil || len(form.Items) == 0 {
		http.Error(w, "Put something in the cart first.", http.StatusBadRequest)
		return
	}

	o := order{ID: rand.Text()[:10]}
	for _, item := range form.Items {
		p, found := s.product(item)
		if !found || p.Stock <= 0 {
			http.Error(w, "Something in the cart is no longer for sale. Remove it.", http.StatusConflict)
			return
		}
		o.Lines = append(o.Lines, p)
	}

	// The order stands even if the customer does not wait for the answer.
	logFailure(s.covisit.reportOrder(context.WithoutCancel(r.Context()), o, s.user(r), form.VisitorToken))
	respond(w, o)
}

func (s *shop) product(item string) (p product, found bool) {
	i := slices.IndexFunc(s.products, func(p product) bool { return p.Item == item })
	if i < 0 {
		return product{}, false
	}
	return s.products[i], true
}

// user returns who is logged in, or "".
func (s *shop) user(r *http.Request) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.users[sessionOf(r)]
}

func sessionOf(r *http.Request) string {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return ""
	}
	return cookie.Value
}

func readJSON[T any](w http.ResponseWriter, r *http.Request, into *T) error {
	return json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBodyBytes)).Decode(into)
}

func respond[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	logFailure(json.NewEncoder(w).Encode(body))
}

func logFailure(err error) {
	if err != nil {
		log.Println(err)
	}
}
