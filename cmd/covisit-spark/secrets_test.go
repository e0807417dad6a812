//go:build spark

package main

import (
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (r *rig) sparkPage(path string) string {
	r.Helper()
	response, err := http.Get(setting(r.T, "SPARK_UI") + path)
	require.NoError(r, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(r, err)
	require.Equal(r, http.StatusOK, response.StatusCode, path)
	return string(page)
}

// sparkAPI returns an answer of Spark's REST API about the Connect server.
func (r *rig) sparkAPI(path string) string {
	r.Helper()
	const applications = "/api/v1/applications/"
	return r.sparkPage(applications + decode[[]struct{ ID string }](r, r.sparkPage(applications))[0].ID + path)
}

// requireNoPassword looks wherever a build leaves text, and for the data's text too in Spark's statements.
func (r *rig) requireNoPassword() {
	r.Helper()
	password, _ := r.database.User.Password()
	sources := map[string]string{"jobs": r.call(http.MethodGet, "/v1/jobs?limit=1000", ""), "the server's log": r.server.Log()}
	for _, path := range []string{"/connect/?sqlstat.pageSize=10000", "/environment/", "/jobs/", "/SQL/"} {
		sources[path] = r.sparkPage(path)
	}
	for _, path := range []string{"/sql?length=10000", "/jobs", "/stages", "/environment"} {
		sources[path] = r.sparkAPI(path)
	}

	files := r.logs
	require.NoError(r, filepath.WalkDir(setting(r.T, "SPARK_LOGS"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))

	var events strings.Builder
	for _, path := range files {
		content, err := os.ReadFile(path)
		require.NoError(r, err)
		sources[path] = string(content)
		if strings.Contains(path, "/events/") {
			events.Write(content)
		}
	}

	// These do show what was sent, so they would show a password.
	sent := regexp.MustCompile(`jdbc:postgresql://` + r.database.Host + r.database.Path)
	require.True(r, sent.MatchString(sources["/connect/?sqlstat.pageSize=10000"]), "the UI does not show the options")
	require.True(r, sent.MatchString(events.String()), "the event log does not show the options")
	for source, text := range sources {
		assert.Zero(r, strings.Count(text, password), "the password is in %s", source)
		assert.False(r, strings.Contains(text, "DROP TABLE") || strings.Contains(text, "x');"), "a user's text is in %s", source)
	}
}
