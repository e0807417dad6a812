package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/program"
	"github.com/covisit/covisit/service"
)

// limitFlags bound what clients may send, and what a server does at once.
type limitFlags struct {
	MaxUploadSize   byteSize         `default:"4GiB"   help:"An upload's body."`
	MaxExpandedSize byteSize         `default:"16GiB"  help:"A file, decompressed."`
	MaxLineSize     byteSize         `default:"1MiB"   help:"A line, a row or a JSON record."`
	MaxTextSize     byteSize         `default:"128MiB" help:"One text."`
	MaxNesting      int              `default:"32"     help:"The depth of a JSON record."`
	MaxUserItems    int              `default:"100000" help:"The items that one user has rated."`
	MaxTextWindow   int              `default:"100"    help:"The setting texts.window."`
	MaxUploads      int              `default:"32"     help:"Uploads of over 1 MiB at once."`
	MaxExports      int              `default:"4"      help:"Exports at once."`
	MaxBuilds       int              `default:"2"      help:"Builds at once, and as many evaluations or tunings."`
	Memory          byteSize         `help:"All that the server holds and builds. The default is three quarters of what its cgroup, the machine and ulimit -d allow." placeholder:"SIZE"`
	CacheSize       byteSize         `default:"1GiB"   help:"The results kept in memory."`
	HeaderTimeout   program.Duration `default:"10s"    help:"How long a client may take over its headers."`
	StallTimeout    program.Duration `default:"1m"     help:"How long a client may stall in a body or an export."`
}

// Validate is called by the flag parser.
func (f limitFlags) Validate() error {
	smallestCount := min(f.MaxNesting, f.MaxUserItems, f.MaxTextWindow, f.MaxUploads, f.MaxExports, f.MaxBuilds)
	shortestTimeout := min(f.HeaderTimeout, f.StallTimeout)
	if smallestCount < 1 || shortestTimeout <= 0 {
		return errors.New("every --max- flag and time-out must be above 0; to lift a limit, set it high")
	}

	if f.MaxTextSize >= humanize.GiByte {
		return errors.New("--max-text-size must be under 1GiB, which is the most that Postgres holds in one value")
	}

	if f.Memory != 0 && f.Memory < memory.MinBudget {
		return fmt.Errorf("--memory must be at least %s", humanize.IBytes(memory.MinBudget))
	}

	return nil
}

// embeddedPostgresBytes is about what the embedded Postgres takes: its shared buffers, and its sessions' own memory.
const embeddedPostgresBytes = 384 << 20

// memoryBudget returns the flag's value or, without one, what the server's limits leave beside its database.
func (f limitFlags) memoryBudget(db database) int64 {
	switch {
	case f.Memory != 0:
		return int64(f.Memory)
	case db.embedded != nil:
		return memory.DefaultBudget(embeddedPostgresBytes)
	default:
		return memory.DefaultBudget(0)
	}
}

// serviceLimits returns those of the limits that the service enforces on its callers.
func (f limitFlags) serviceLimits() service.Limits {
	return service.Limits{
		ExpandedBytes: int64(f.MaxExpandedSize),
		LineBytes:     int(f.MaxLineSize),
		TextBytes:     int(f.MaxTextSize),
		Nesting:       f.MaxNesting,
		UserItems:     f.MaxUserItems,
		TextWindow:    f.MaxTextWindow,
		Uploads:       f.MaxUploads,
		Exports:       f.MaxExports,
	}
}

// byteSize is a flag's number of bytes, written like 512MiB or 2GB.
type byteSize int64

// maxByteSize leaves room for arithmetic on a size, which would overflow near the largest int64.
const maxByteSize = math.MaxInt64 / 4

// UnmarshalText is called by the flag parser.
func (s *byteSize) UnmarshalText(text []byte) error {
	bytes, err := humanize.ParseBytes(string(text))
	if err != nil || bytes == 0 || bytes > maxByteSize {
		return fmt.Errorf("%q is not a size such as 512MiB or 2GB", text)
	}

	*s = byteSize(bytes)
	return nil
}
