package localpg

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

const oldestMajor = 14

// packageFolders are where package managers put the server programs that they keep off PATH.
var packageFolders = []string{
	"/usr/lib/postgresql/*/bin",         // Debian, Ubuntu
	"/usr/pgsql-*/bin",                  // Red Hat
	"/usr/libexec/postgresql*",          // Alpine
	"/opt/homebrew/opt/postgresql*/bin", // Homebrew on Apple silicon
	"/usr/local/opt/postgresql*/bin",    // Homebrew on Intel
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// installation is a folder with postgres and initdb in it.
type installation struct {
	bin     string
	major   int
	release func() error // to call once the programs have stopped running
}

// source says where Postgres's programs may come from.
type source struct {
	// folders are searched in order.
	folders []string
	// download serves a machine without Postgres, and cache holds what it fetched before.
	download, cache embeddedpostgres.BinaryProvider
}

// systemSource searches PATH, then the package managers' folders.
func systemSource() source {
	var packaged []string
	for _, pattern := range packageFolders {
		matches, _ := filepath.Glob(pattern) // The patterns are well formed.
		slices.Reverse(matches)              // Newest first.
		packaged = append(packaged, matches...)
	}

	return source{
		folders:  append(filepath.SplitList(os.Getenv("PATH")), packaged...),
		download: downloader{},
		cache:    downloader{offline: true},
	}
}

// find returns programs of the cluster's major version or, when that is 0, of any supported one. It prefers those that
// are installed, then an earlier download, and downloads only on a machine that has no usable Postgres at all.
func (s source) find(
	ctx context.Context, cluster string, major int, owner account, logger *slog.Logger,
) (installation, error) {
	newestOther := 0 // the newest installed version that cannot open the cluster
	for _, folder := range s.folders {
		found, err := inspect(folder, owner)
		if err != nil || found.major < oldestMajor {
			continue
		}
		if major == 0 || found.major == major {
			return found, nil
		}
		newestOther = max(newestOther, found.major)
	}

	wanted := cmp.Or(major, defaultMajor)
	release, downloadable := releases[wanted]
	if !downloadable {
		return installation{}, versionError(cluster, major, cmp.Or(newestOther, defaultMajor))
	}

	if cached, err := acquire(ctx, s.cache, wanted, owner); err == nil {
		return cached, nil
	}
	if newestOther != 0 {
		return installation{}, versionError(cluster, major, newestOther)
	}

	logger.InfoContext(ctx, "Postgres is not installed; downloading it once", "version", release)
	downloaded, err := acquire(ctx, s.download, wanted, owner)
	if err != nil {
		return installation{}, fmt.Errorf("no usable Postgres is installed, and fetching one failed (%w): "+
			"install it (%s), or pass --database-url", err, installHint(major))
	}

	return downloaded, nil
}

// inspect returns the installation in a folder, with its version. It asks for that as the owner, which also rules out
// programs that the owner cannot run.
func inspect(folder string, owner account) (installation, error) {
	// A relative entry of PATH would run whatever lies in the working directory.
	if !filepath.IsAbs(folder) {
		return installation{}, exec.ErrDot
	}

	postgres, err := filepath.EvalSymlinks(filepath.Join(folder, "postgres"))
	if err != nil {
		return installation{}, err
	}
	bin := filepath.Dir(postgres)
	if _, err := os.Stat(filepath.Join(bin, "initdb")); err != nil {
		return installation{}, err
	}

	output, err := owner.command(postgres, "--version").CombinedOutput()
	if err != nil {
		return installation{}, fmt.Errorf("%w: %s", err, strings.TrimSpace(string(output)))
	}

	match := versionPattern.FindSubmatch(output)
	if match == nil {
		return installation{}, fmt.Errorf("%s reports the unknown version %q", postgres, output)
	}
	major, err := strconv.Atoi(string(match[1]))
	if err != nil {
		return installation{}, err
	}

	return installation{bin: bin, major: major, release: func() error { return nil }}, nil
}

func installHint(major int) string {
	if major == 0 {
		return fmt.Sprintf("apt install postgresql, or brew install postgresql@%d", defaultMajor)
	}

	return fmt.Sprintf("apt install postgresql-%[1]d, or brew install postgresql@%[1]d", major)
}

// versionError explains that a cluster was written by one major version, while only another is available.
func versionError(cluster string, written, available int) error {
	remedy := fmt.Sprintf("install Postgres %d (%s)", written, installHint(written))
	if written < oldestMajor {
		remedy = fmt.Sprintf("upgrade it to %d with pg_upgrade", available)
	} else if written < available {
		remedy += fmt.Sprintf(", or upgrade the folder to %d with pg_upgrade", available)
	}

	return fmt.Errorf("%s was written by Postgres %d, which version %d cannot open, and was left untouched: %s; "+
		"docs/database.md has the upgrade steps", cluster, written, available, remedy)
}
