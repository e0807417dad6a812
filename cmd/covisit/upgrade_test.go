package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/internal/testkit/proctest"
)

const (
	savedFolder = "testdata/saved"
	// savedAdminKey opens the saved databases that have keys.
	savedAdminKey = "made-up-admin-key-of-the-saved-databases"
	keysQuestion  = "/v1/keys"
)

var saveAs = flag.String("save", "", "first save a database and its answers, as this code makes them, under this name")

func TestDatabasesSavedByEarlierSchemasGiveTheSameAnswers(t *testing.T) {
	t.Parallel()
	if *saveAs != "" {
		saveDatabase(t, filepath.Join(savedFolder, *saveAs))
	}

	dumps, err := filepath.Glob(filepath.Join(savedFolder, "*.sql"))
	require.NoError(t, err)
	require.NotEmpty(t, dumps)
	for _, path := range dumps {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			dump, err := os.ReadFile(path)
			require.NoError(t, err)
			recorded, err := os.ReadFile(strings.TrimSuffix(path, ".sql") + ".json")
			require.NoError(t, err)
			var then answers
			require.NoError(t, json.Unmarshal(recorded, &then))

			database := pgtest.URL(t)
			_, err = connectTo(t, database).Exec(t.Context(), string(dump))
			require.NoError(t, err)
			s := proctest.Start(t, onDatabase(database))
			if _, hasKeys := then[keysQuestion]; hasKeys {
				s.Key = savedAdminKey
			}

			requireSameAnswers(t, then, askAll(t, s, database, slices.Collect(maps.Keys(then))))
			requireWritable(t, s)
			if _, hasShop := then["/v1/datasets/shop/scenarios"]; hasShop {
				requireShopGoesOn(t, s)
			}
		})
	}
}

// requireWritable checks that a database of storeEveryKind's takes more data, and builds on the old.
func requireWritable(t *testing.T, s *proctest.Server) {
	t.Helper()
	for _, dataset := range []string{"all", "new"} {
		send(t, s, http.MethodPost, dataset+"/ratings?wait=true", "dee,a\n")
	}
	_, body := s.Do(http.MethodGet, "/v1/datasets/all/popular?limit=1", nil)
	require.Empty(t, firstDifference(json.RawMessage(`{"results": [{"item": "a", "score": 4}]}`), json.RawMessage(body)))
}

// requireShopGoesOn checks what a database of storeShop's holds but no answer shows: the secret that signed its lists'
// IDs, and its merges. It also trains again beside the stored model.
func requireShopGoesOn(t *testing.T, s *proctest.Server) {
	t.Helper()
	var impressions struct {
		Results []struct {
			ListID string `json:"list_id"`
		} `json:"results"`
	}
	require.NoError(t, json.Unmarshal([]byte(send(t, s, "GET", "shop/users/ann/impressions?limit=100", "")), &impressions))
	oldestList := impressions.Results[len(impressions.Results)-1].ListID

	clicks := func() int {
		var report struct {
			Clicks int `json:"clicks"`
		}
		require.NoError(t, json.Unmarshal([]byte(send(t, s, "GET", "shop/scenarios/home/report", "")), &report))
		return report.Clicks
	}

	// The click counts only if the list's signature still holds, and visitor still stands for ann, whose list it was.
	before := clicks()
	send(t, s, "POST", "shop/events", fmt.Sprintf(`{"user": "visitor", "item": "cup", "type": "click", "list_id": %q}`, oldestList))
	require.Equal(t, before+1, clicks())
	require.Contains(t, send(t, s, "GET", "shop/users/ann/events", ""), `"item":"cup"`)

	require.Contains(t, send(t, s, "POST", "shop/train?wait=true", ""), `"replaced":true`)
}

// needlessLines are comments, psql's own commands, and a setting that Postgres lacks before version 17.
var needlessLines = regexp.MustCompile(`(?m)^(--.*|\\.*|SET transaction_timeout.*|)\n`)

func saveDatabase(t *testing.T, path string) {
	t.Helper()
	database := pgtest.URL(t)
	options := onDatabase(database)
	options.Env = append(options.Env, "COVISIT_ADMIN_KEY="+savedAdminKey)
	s := proctest.Start(t, options)
	s.Key = savedAdminKey

	storeEveryKind(t, s)
	for _, key := range []string{`{"role": "read", "name": "reports"}`, `{"role": "public", "datasets": ["shop"]}`} {
		status, body := s.Do(http.MethodPost, "/v1/keys", strings.NewReader(key))
		require.Equal(t, http.StatusCreated, status, body)
	}

	asked := append(slices.Clone(questions), keysQuestion)
	recorded := askAll(t, s, database, asked)
	s.Stop()

	var lines []string
	for _, question := range asked {
		line, err := json.Marshal(answers{question: recorded[question]})
		require.NoError(t, err)
		lines = append(lines, string(line[1:len(line)-1]))
	}

	dump := runPostgresTool(t, database, "pg_dump", "--schema=covisit", "--no-owner", "--no-privileges", "--inserts")
	dump = "-- Made-up data, saved by upgrade_test.go. Never edit it.\n" + needlessLines.ReplaceAllString(dump, "")
	require.NoError(t, os.MkdirAll(savedFolder, 0o755))
	require.NoError(t, os.WriteFile(path+".sql", []byte(dump), 0o644))
	require.NoError(t, os.WriteFile(path+".json", []byte("{\n"+strings.Join(lines, ",\n")+"\n}\n"), 0o644))
}
