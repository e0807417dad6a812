package jobs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoOtherPackageKnowsRiver(t *testing.T) {
	t.Parallel()
	var (
		module  = os.DirFS("../../..")
		imports = regexp.MustCompile(`"github\.com/riverqueue/.*"`)
		tables  = regexp.MustCompile(`\briver_[a-z]+`)
	)

	checked := 0
	err := fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && name != "." && (name == "store/internal/jobs" || strings.HasPrefix(entry.Name(), ".")) {
			return fs.SkipDir
		}
		if path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return nil
		}

		source, err := fs.ReadFile(module, name)
		if err != nil {
			return err
		}
		checked++

		assert.Empty(t, tables.FindString(string(source)), "%s names a table of River's", name)
		if path.Dir(name) != "migrations" {
			assert.Empty(t, imports.FindString(string(source)), "%s imports River", name)
		}
		return nil
	})
	require.NoError(t, err)
	assert.Positive(t, checked)
}
