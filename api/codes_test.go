package api_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	// codeInSource matches each way in which the source spells out an error's code.
	codeInSource = regexp.MustCompile(
		`(?:\b(?:Errorf|refusal)\([\w.]+,\s+|\b(?:unusable|tooLarge)\(\s*|\bCode: +|s\.erase\(ctx, e, )"([a-z_]+)",`)
	// semaphoreInSource matches a semaphore, whose code is too_many_ and its name.
	semaphoreInSource = regexp.MustCompile(`newSemaphore\([\w.]+, "(\w+)"`)
	codeInDocs        = regexp.MustCompile("(?m)^\\| `(\\w+)` \\| \\d{3} ")
)

func TestTheDocsListEveryErrorCode(t *testing.T) {
	t.Parallel()

	source := readSource(t, "../api") + readSource(t, "../service") + readSource(t, "../internal/format")

	used := submatches(codeInSource, source)
	for _, name := range submatches(semaphoreInSource, source) {
		used = append(used, "too_many_"+name)
	}
	slices.Sort(used)

	page, err := os.ReadFile("../docs/errors.md")
	require.NoError(t, err)

	assert.ElementsMatch(t, slices.Compact(used), submatches(codeInDocs, string(page)))
}

// readSource returns all the Go source under a folder, without its tests.
func readSource(t *testing.T, dir string) string {
	t.Helper()

	var all strings.Builder
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}

		source, err := os.ReadFile(path)
		all.Write(source)

		return err
	})
	require.NoError(t, err)

	return all.String()
}

func submatches(pattern *regexp.Regexp, text string) []string {
	var found []string
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}

	return found
}
