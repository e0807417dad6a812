// Package servicetest gives the tests of one of the service's packages what that package stands on: a store on real
// Postgres, with its jobs, uploads, models and catalog. The package's TestMain must call pgtest.Main.
package servicetest

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/ingest"
	"github.com/covisit/covisit/service/internal/itemlist"
	"github.com/covisit/covisit/service/internal/jobs"
	"github.com/covisit/covisit/service/internal/limits"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/store"
)

const (
	// Dataset is the dataset that the helpers here write to and read from.
	Dataset = "shop"
	// Wait is long enough for any job of a test, on a busy machine too.
	Wait = 5 * time.Minute
)

// Options configures a Server. Zero values choose the defaults.
type Options struct {
	// URL names the database of another Server. The default is a new, empty one.
	URL string
	// MemoryBytes is the server's memory budget, as --memory sets it.
	MemoryBytes int64
	CacheBytes  int64
	Limits      limits.Limits
}

// Server is the part of one server's service that all products share.
type Server struct {
	URL      string
	Log      *slog.Logger
	Store    *store.Store
	Memory   *memory.Budget
	Jobs     *jobs.Service
	Models   *models.Registry
	Uploader *ingest.Uploader
	Catalog  *catalog.Service
	Datasets *datasets.Service

	// Background ends when Drain is called, or with the test.
	Background context.Context
	Drain      context.CancelFunc
	// RunTrial is what Work does with an evaluation or a tuning.
	RunTrial func(context.Context, *store.Trial) (json.RawMessage, error)

	t *testing.T
}

// New returns a Server that builds nothing until Work is called.
func New(t *testing.T, o Options) *Server {
	t.Helper()

	s := &Server{URL: o.URL, Log: slog.New(slog.DiscardHandler), t: t}
	if s.URL == "" {
		s.URL = pgtest.MigratedURL(t)
	}

	st, err := store.Open(t.Context(), store.Options{URL: s.URL, Logger: s.Log})
	require.NoError(t, err)
	t.Cleanup(st.Close)

	background, drain := context.WithCancel(t.Context())
	t.Cleanup(drain)

	bounds := limits.WithDefaults(o.Limits)

	s.Store = st
	s.Background = background
	s.Drain = drain
	s.Jobs = jobs.New(st, s.Background.Done())
	s.Memory = memory.NewBudget(cmp.Or(o.MemoryBytes, 4<<30))
	s.Models = models.NewRegistry(st, s.Jobs, s.Memory, cmp.Or(o.CacheBytes, 1<<30), nil)
	s.Uploader = ingest.NewUploader(ingest.Options{Store: st, Jobs: s.Jobs, Memory: s.Memory, Limits: bounds, TempDir: t.TempDir()})
	s.Catalog = catalog.New(st, s.Uploader, s.Models)
	s.Datasets = datasets.New(st, s.Jobs, s.Models, bounds)

	return s
}

// Work runs jobs until the test ends. Call it once the models are registered.
func (s *Server) Work() {
	s.Store.RegisterModels(s.Models.ForStore()...)

	stopped := make(chan struct{})
	s.t.Cleanup(func() { <-stopped })

	go func() {
		defer close(stopped)

		work := store.Work{Workers: 2, Build: s.Models.Build, Try: s.RunTrial, Ended: s.Jobs.NotifyEnded}
		if err := s.Store.Work(s.t.Context(), work); s.t.Context().Err() == nil {
			assert.Fail(s.t, "the worker stopped before the test did", "%v", err)
		}
	}()
}

// Patch changes the dataset's settings, and waits for the builds that follow.
func (s *Server) Patch(patch string) {
	s.t.Helper()

	patched, err := s.Datasets.PatchSettings(s.t.Context(),
		datasets.SettingsPatch{Dataset: Dataset, Patch: []byte(patch), Wait: Wait})
	require.NoError(s.t, err)
	require.False(s.t, patched.Pending)
}

// PutItems uploads catalog records.
func (s *Server) PutItems(file string) {
	s.t.Helper()

	_, err := s.Catalog.Upload(s.t.Context(), Upload(file))
	require.NoError(s.t, err)
}

// Export returns the dataset's table as a file. The query needs neither the dataset's name nor the table's.
func (s *Server) Export(table export.Table, q export.Query) (string, error) {
	q.Dataset = Dataset
	q.Table = table.Name

	var file strings.Builder
	err := export.New(s.Store, s.Models, s.Uploader.Limits(), s.t.TempDir(), table).Write(s.t.Context(), q, &file)

	return file.String(), err
}

// Upload returns an upload of these files, which have no names, to the dataset. It waits for no build.
func Upload(files ...string) ingest.Upload {
	return ingest.Upload{Dataset: Dataset, Files: func(yield func(ingest.File, error) bool) {
		for _, file := range files {
			if !yield(ingest.File{Body: strings.NewReader(file)}, nil) {
				return
			}
		}
	}}
}

// UploadAndWait is Upload, but waits for the build.
func UploadAndWait(files ...string) ingest.Upload {
	u := Upload(files...)
	u.Wait = Wait

	return u
}

// FirstPage returns a query for the top rows of one of the dataset's lists.
func FirstPage(limit int) itemlist.ItemQuery {
	return itemlist.ItemQuery{Dataset: Dataset, Page: paging.Page{Limit: limit}}
}

// RequireCode fails the test unless a caller would be shown an error with this code.
func RequireCode(t *testing.T, code string, err error) {
	t.Helper()

	require.Error(t, err)
	require.Equal(t, code, problem.Explain(err).Code, "the error was: %v", err)
}
