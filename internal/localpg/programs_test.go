package localpg

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var quiet = slog.New(slog.DiscardHandler)

// fakeInstallation returns a bin folder whose postgres only reports a version.
func fakeInstallation(t *testing.T, version string) string {
	t.Helper()
	bin := filepath.Join(t.TempDir(), "bin")
	writeFile(t, filepath.Join(bin, "initdb"), "")
	script := "#!/bin/sh\necho 'postgres (PostgreSQL) " + version + "'\n"
	require.NoError(t, os.WriteFile(filepath.Join(bin, "postgres"), []byte(script), 0o700))
	return bin
}

// Not parallel: a script cannot be run while another test's fork still holds it open for writing.
func TestChoosesPrograms(t *testing.T) {
	from := source{download: noProvider(), cache: noProvider(), folders: []string{
		t.TempDir(), fakeInstallation(t, "13.9"), fakeInstallation(t, "16.2 (Debian)"), fakeInstallation(t, "14beta1"),
	}}
	for written, want := range map[int]int{0: 16, 14: 14, 16: 16} {
		t.Run(fmt.Sprint("cluster of version ", written), func(t *testing.T) {
			found, err := from.find(t.Context(), "data", written, account{}, quiet)
			require.NoError(t, err)
			assert.Equal(t, want, found.major)
		})
	}

	_, err := from.find(t.Context(), "data", 15, account{}, quiet)
	require.ErrorContains(t, err, "apt install postgresql-15")
	require.ErrorContains(t, err, "upgrade the folder to 16 with pg_upgrade")

	fetched := fakeInstallation(t, "17.1")
	provider := embeddedpostgres.ProviderFunc(func(
		_ context.Context, r embeddedpostgres.BinaryRequest,
	) (*embeddedpostgres.Installation, error) {
		assert.Equal(t, embeddedpostgres.V17, r.Version)
		return &embeddedpostgres.Installation{Dir: filepath.Dir(fetched), Release: func() error { return nil }}, nil
	})
	found, err := source{download: provider, cache: noProvider()}.find(t.Context(), "data", 0, account{}, quiet)
	require.NoError(t, err, "with nothing installed, the download serves")
	assert.Equal(t, 17, found.major)

	from.cache = provider
	found, err = from.find(t.Context(), "data", 17, account{}, quiet)
	require.NoError(t, err, "a cluster made by a download outlasts the installation of another version")
	assert.Equal(t, 17, found.major)
}

func TestFailedDownloadNamesThePackage(t *testing.T) {
	t.Parallel()
	for want, status := range map[string]int{"SHA-256 mismatch": http.StatusOK, "HTTP 404": http.StatusNotFound} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				assert.Contains(t, r.URL.Path, releases[defaultMajor])
				w.WriteHeader(status)
				fmt.Fprint(w, "not the pinned archive")
			}))
			defer mirror.Close()

			dir := t.TempDir()
			_, err := start(t.Context(), Options{Dir: dir}, source{
				download: embeddedpostgres.DownloadProvider{BaseURL: mirror.URL, CacheDir: t.TempDir()},
				cache:    noProvider(),
			})
			require.ErrorContains(t, err, want)
			require.ErrorContains(t, err, "apt install postgresql")
			assert.NoDirExists(t, filepath.Join(dir, clusterName))
		})
	}
}

func TestLogWriterJoinsAndBoundsLines(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	w := &logWriter{logger: slog.New(slog.NewTextHandler(&log, nil))}
	fmt.Fprint(w, strings.Repeat("LOG:  routine\n", 2*tailLines), "WARN")
	fmt.Fprint(w, "ING:  disk\n", strings.Repeat("x", 3*maxLineSize), "\n")

	require.Len(t, w.tail, tailLines)
	assert.Equal(t, []string{"WARNING:  disk", strings.Repeat("x", maxLineSize)}, w.tail[tailLines-2:])
	assert.Contains(t, log.String(), "level=WARN")
	assert.NotContains(t, log.String(), "routine")
}
