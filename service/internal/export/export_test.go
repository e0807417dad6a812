package export_test

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/servicetest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// scores returns a table that gives each of the items the score 2, up to the limit.
func scores(items ...string) export.Table {
	return export.Table{
		Name:    "scores",
		Model:   catalog.Model,
		Columns: []tabular.Column{{Name: "item", Type: tabular.ID}, {Name: "score", Type: tabular.Float}},
		Line:    tabular.Line{Pattern: "{item}:{score}", Separators: ":\n"},
		Takes:   []string{"limit"},
		Write: func(_ context.Context, e *export.Export) error {
			for _, item := range items[:min(e.Limit(), len(items))] {
				e.Out.Text(item)
				e.Out.Float(2)

				if err := e.Out.EndRow(); err != nil {
					return err
				}
			}

			return nil
		},
	}
}

func TestExports(t *testing.T) {
	t.Parallel()
	server := servicetest.New(t, servicetest.Options{})

	_, err := server.Export(scores(), export.Query{})
	servicetest.RequireCode(t, "dataset_not_found", err)

	server.Patch(`{}`)

	for name, c := range map[string]struct {
		query export.Query
		file  string
	}{
		"csv by default": {export.Query{}, "item,score\ntea,2\njam,2\n"},
		"jsonl":          {export.Query{Format: "jsonl", Limit: new(1)}, `{"item":"tea","score":2}` + "\n"},
		"hadoop":         {export.Query{Format: "hadoop"}, "tea:2.0\njam:2.0\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			file, err := server.Export(scores("tea", "jam"), c.query)
			require.NoError(t, err)
			assert.Equal(t, c.file, file)

			var measured int64
			c.query.Measured = func(bytes int64) { measured = bytes }

			file, err = server.Export(scores("tea", "jam"), c.query)
			require.NoError(t, err)
			assert.Equal(t, c.file, file)
			assert.Len(t, file, int(measured))
		})
	}

	for name, c := range map[string]struct {
		table export.Table
		query export.Query
		code  string
	}{
		"an unknown format":     {scores(), export.Query{Format: "xml"}, "bad_parameter"},
		"hadoop without a line": {server.Catalog.ItemsTable(), export.Query{Format: "hadoop"}, "bad_parameter"},
		"a limit on plain data": {server.Catalog.ItemsTable(), export.Query{Limit: new(1)}, "bad_parameter"},
		"a limit of 0":          {scores(), export.Query{Limit: new(0)}, "bad_parameter"},
		"include_seen":          {scores(), export.Query{IncludeSeen: new(true)}, "bad_parameter"},
		"a BOM outside csv":     {scores(), export.Query{Format: "jsonl", BOM: new(true)}, "bad_parameter"},
		"a separator in an ID":  {scores("a:b"), export.Query{Format: "hadoop"}, "separator_in_id"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			_, err := server.Export(c.table, c.query)
			servicetest.RequireCode(t, c.code, err)
		})
	}
}

func TestDescribingNamesTheFileOrTheTablesThatThereAre(t *testing.T) {
	t.Parallel()
	server := servicetest.New(t, servicetest.Options{})
	server.Patch(`{}`)

	exports := export.New(server.Store, server.Models, server.Uploader.Limits(), t.TempDir(), scores(), server.Catalog.ItemsTable())

	file, err := exports.Describe(t.Context(), export.Query{Dataset: "shop", Table: "scores", Format: "hadoop"})
	require.NoError(t, err)
	assert.Equal(t, export.File{Name: "shop-scores.txt", MediaType: "text/plain; charset=utf-8"}, file)

	_, err = exports.Describe(t.Context(), export.Query{Dataset: "shop", Table: "users"})
	assert.ErrorContains(t, err, "These can be exported: scores, items.")
}
