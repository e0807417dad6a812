package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// folderOf returns a folder with files of these paths and contents.
func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()

	folder := t.TempDir()
	for name, content := range files {
		path := filepath.Join(folder, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}

	return folder
}

func TestImportAsksTheServerForTheKind(t *testing.T) {
	s := start(t)

	for file, kind := range map[string]string{
		"ratings.csv": "ratings", "items.csv": "items", "plays.csv": "events", "dishes.tsv": "restaurants", "words.txt": "texts",
	} {
		_, stderr := s.run(0, "import shop --dry-run "+examples+file)
		require.Contains(t, stderr, "Reading it as "+kind+".", file)
	}

	// The start of standard input is inspected, and then stored with the rest.
	s.stdin = "user,item,rating\n" + strings.Repeat("ann,tea,1\n", 30_000)
	require.Contains(t, s.output("import shop --on-repeat=sum"), "Stored 1 of 30000 rows")

	s.stdin = `{"name": "a", "text": "tea"}` + "\n" + `{"name": "b", "text": "jam"}`
	require.Contains(t, s.output("import shop - --no-wait"), "Stored 2 of 2 rows")

	require.Contains(t, s.failure(2, "import shop "+examples+"ratings.csv "+examples+"items.csv"), "import them apart")
	require.Contains(t, s.failure(2, "import shop "+examples+"ratings.csv --replace"), "name the kind")
	require.Contains(t, s.failure(2, "import shop rating x.csv"), "one of the kinds ratings, items")
}

func TestImportOfAFolderPrintsWhatWasNotRead(t *testing.T) {
	s := start(t)
	folder := folderOf(t, map[string]string{
		"2024/march.csv": "user,item,rating,shop\nann,tea,5,north\nNA,jam,4,north\n",
		"2024/april.csv": "userId,shop,sku,rating\nbo,south,tea,3\n",
		"catalog.txt":    "item,title\ntea,Tea\n",
		".git/config":    "[core]",
	})

	require.Contains(t, s.failure(6, "import shop "+folder), "--include=")

	stdout, stderr := s.run(0, "import shop --dry-run --include *.csv "+folder)
	require.Contains(t, stdout, "Would store 3 of 3 rows")
	require.Contains(t, stdout, "Columns not read: shop\n")
	require.Contains(t, stderr, "--missing=NA")

	stdout, stderr = s.run(0, "import shop ratings --include *.csv --missing NA --on-error skip "+folder)
	require.Contains(t, stdout, "Stored 2 of 3 rows")
	require.Contains(t, stderr, "2024/march.csv:3: ")

	s.stdin = "tea,jam,rice\ntea\njam,tea\n"
	require.Contains(t, s.failure(6, "import shop events"), "--layout=baskets")
	require.Contains(t, s.output("import shop events --layout baskets --no-wait"), "Stored 6 of 6 rows")
}
