// Command compat fails if the repository breaks a promise of the last release. docs/compatibility.md lists the
// promises. Run it through "make compat" and "make record-release".
//
// Each promise has a file: goapi.go (with stubs.go), openapi.go and frozen.go. What the last release looked like is
// recorded in the folder release, so no git history is needed. This is a module of its own, to keep apidiff and
// oasdiff out of covisit's go.mod.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A promise is one aspect of a release that later commits must keep.
type promise struct {
	subject string
	// baseline names the file that holds the release's snapshot.
	baseline string
	snapshot func() (string, error)
	// compare returns a message for each incompatible change between two snapshots.
	compare func(released, current string) ([]string, error)
}

var errIncompatible = errors.New("these changes break the last release; docs/compatibility.md says how to avoid that")

func main() {
	root := flag.String("root", "../..", "the repository")
	baselines := flag.String("baselines", "release", "the folder that describes the last release")
	recording := flag.Bool("record", false, "record the repository as the last release")
	flag.Parse()

	run := check
	if *recording {
		run = record
	}
	if err := run(os.Stdout, promises(*root), *baselines); err != nil {
		fmt.Fprintln(os.Stderr, "compat:", err)
		os.Exit(1)
	}
}

func promises(root string) []promise {
	module := newGoModule(root)
	return []promise{
		{
			subject:  "Exported Go names",
			baseline: "go-api.txt",
			snapshot: module.stubs,
			compare:  module.compareStubs,
		},
		{
			subject:  "The HTTP API",
			baseline: "openapi.yaml",
			snapshot: func() (string, error) { return readText(filepath.Join(root, "openapi.yaml")) },
			compare:  compareOpenAPI,
		},
		{
			subject:  "Migrations and saved databases",
			baseline: "frozen.sha256",
			snapshot: func() (string, error) { return checksumFrozenFiles(os.DirFS(root)) },
			compare:  compareChecksums,
		},
	}
}

// check reports on every promise, and returns errIncompatible if any is broken.
func check(report io.Writer, promises []promise, baselines string) error {
	var verdict error
	for _, p := range promises {
		changes, err := p.incompatibleChanges(baselines)
		if err != nil {
			return fmt.Errorf("comparing with %s: %w", p.baseline, err)
		}

		if len(changes) == 0 {
			fmt.Fprintf(report, "%s: compatible\n", p.subject)
			continue
		}
		verdict = errIncompatible
		fmt.Fprintf(report, "%s: INCOMPATIBLE\n", p.subject)
		for _, change := range changes {
			fmt.Fprintf(report, "  %s\n", change)
		}
	}
	return verdict
}

func (p promise) incompatibleChanges(baselines string) ([]string, error) {
	released, err := readText(filepath.Join(baselines, p.baseline))
	if err != nil {
		return nil, err
	}
	current, err := p.snapshot()
	if err != nil {
		return nil, err
	}
	return p.compare(released, current)
}

// record replaces the baselines. It checks against the old ones first, so that recording cannot hide a break.
func record(report io.Writer, promises []promise, baselines string) error {
	if _, err := os.Stat(baselines); !errors.Is(err, fs.ErrNotExist) {
		if err := check(report, promises, baselines); err != nil {
			return err
		}
	}

	if err := os.MkdirAll(baselines, 0o750); err != nil {
		return err
	}
	for _, p := range promises {
		snapshot, err := p.snapshot()
		if err != nil {
			return fmt.Errorf("recording %s: %w", p.baseline, err)
		}
		if err := os.WriteFile(filepath.Join(baselines, p.baseline), []byte(snapshot), 0o600); err != nil {
			return err
		}
		fmt.Fprintf(report, "%s: recorded\n", p.subject)
	}
	return nil
}

func readText(path string) (string, error) {
	content, err := os.ReadFile(path)
	return string(content), err
}
