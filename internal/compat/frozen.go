package main

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// frozenFiles match the files that never change once released. Users' databases have applied the migrations, and
// the saved databases stand for those in the upgrade tests.
var frozenFiles = []string{"migrations/*.sql", "cmd/covisit/testdata/saved/*"}

// checksumFrozenFiles lists the frozen files as sha256sum would.
func checksumFrozenFiles(repository fs.FS) (string, error) {
	var list strings.Builder
	for _, pattern := range frozenFiles {
		paths, err := fs.Glob(repository, pattern)
		if err != nil {
			return "", fmt.Errorf("finding %s: %w", pattern, err)
		}

		for _, path := range paths {
			content, err := fs.ReadFile(repository, path)
			if err != nil {
				return "", err
			}
			fmt.Fprintf(&list, "%x  %s\n", sha256.Sum256(content), path)
		}
	}
	return list.String(), nil
}

// compareChecksums names each released file that differs or is gone. New files are welcome.
func compareChecksums(released, current string) ([]string, error) {
	currentLines := slices.Collect(strings.Lines(current))

	var changes []string
	for line := range strings.Lines(released) {
		if !slices.Contains(currentLines, line) {
			_, path, _ := strings.Cut(strings.TrimSpace(line), "  ")
			changes = append(changes, path+": changed or removed")
		}
	}
	return changes, nil
}
