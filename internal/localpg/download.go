package localpg

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"time"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

const (
	defaultMajor    = 17
	downloadTimeout = 15 * time.Minute
	// rootCache lies outside root's home, where the account that runs Postgres could not read it.
	rootCache = "/var/cache/covisit"
)

// releases are the builds that may be downloaded. The library carries each one's SHA-256, and
// go.sum pins the library.
var releases = map[int]embeddedpostgres.PostgresVersion{
	15: embeddedpostgres.V15,
	16: embeddedpostgres.V16,
	17: embeddedpostgres.V17,
	18: embeddedpostgres.V18,
}

// downloader fetches a release into the user's cache.
type downloader struct {
	offline bool // whether to look only in the cache
}

// Acquire implements embeddedpostgres.BinaryProvider.
func (d downloader) Acquire(
	ctx context.Context, request embeddedpostgres.BinaryRequest,
) (*embeddedpostgres.Installation, error) {
	provider := embeddedpostgres.DownloadProvider{Offline: d.offline, Client: &http.Client{Timeout: downloadTimeout}}
	if os.Geteuid() != 0 {
		return provider.Acquire(ctx, request)
	}

	provider.CacheDir = filepath.Join(rootCache, "postgres")
	return acquireShared(ctx, provider, request)
}

// acquireShared fetches a release for root. The provider makes its folders private, so they are opened up for the
// account that will run Postgres.
func acquireShared(
	ctx context.Context, provider embeddedpostgres.DownloadProvider, request embeddedpostgres.BinaryRequest,
) (*embeddedpostgres.Installation, error) {
	const public = 0o755
	if err := os.MkdirAll(provider.CacheDir, public); err != nil {
		return nil, err
	}

	fetched, err := provider.Acquire(ctx, request)
	if err != nil {
		return nil, err
	}

	if err := os.Chmod(filepath.Dir(fetched.Dir), public); err != nil {
		releaseErr := fetched.Release()
		return nil, errors.Join(err, releaseErr)
	}

	return fetched, nil
}

// acquire gets a major version from a provider, and checks that the owner can run it.
func acquire(
	ctx context.Context, provider embeddedpostgres.BinaryProvider, major int, owner account,
) (installation, error) {
	fetched, err := provider.Acquire(ctx, embeddedpostgres.BinaryRequest{
		Version: releases[major],
		GOOS:    runtime.GOOS,
		GOARCH:  runtime.GOARCH,
	})
	if err != nil {
		return installation{}, err
	}

	found, err := inspect(filepath.Join(fetched.Dir, "bin"), owner)
	if err != nil {
		releaseErr := fetched.Release()
		return installation{}, errors.Join(err, releaseErr)
	}
	found.release = fetched.Release

	return found, nil
}
