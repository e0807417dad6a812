package catalog_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/property"
	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/servicetest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func snapshotOf(t *testing.T, server *servicetest.Server) *catalog.Snapshot {
	t.Helper()

	versions, err := server.Store.ModelVersions(t.Context(), servicetest.Dataset, catalog.Model)
	require.NoError(t, err)

	snapshot, err := server.Catalog.Snapshot(t.Context(), versions)
	require.NoError(t, err)

	return snapshot
}

func TestAFieldThatARecordLacksKeepsItsValue(t *testing.T) {
	t.Parallel()
	server := servicetest.New(t, servicetest.Options{})

	server.PutItems("item,title,categories\ntea,Tea,hot|drinks\n")
	server.PutItems(`{"item": "tea", "title": "Green tea"}` + "\n" + `{"item": "tea", "hidden": true}` + "\n")

	item, err := server.Catalog.Item(t.Context(), servicetest.Dataset, "tea", false)
	require.NoError(t, err)
	assert.Equal(t, catalog.Item{Item: "tea", Title: "Green tea", Categories: []string{"hot", "drinks"}, Hidden: true, Properties: property.Values{}}, item)

	file, err := server.Export(server.Catalog.ItemsTable(), export.Query{})
	require.NoError(t, err)
	assert.Equal(t, "item,title,categories,hidden\ntea,Green tea,hot|drinks,true\n", file)

	_, err = server.Catalog.Item(t.Context(), servicetest.Dataset, "jam", false)
	servicetest.RequireCode(t, "item_not_found", err)
}

func TestASnapshotFollowsAnotherServersChangesAndNeverChangesItself(t *testing.T) {
	t.Parallel()
	writer := servicetest.New(t, servicetest.Options{})
	reader := servicetest.New(t, servicetest.Options{URL: writer.URL})

	writer.Patch(`{}`)
	assert.Zero(t, snapshotOf(t, reader).Version())

	writer.PutItems("item,title\ntea,Tea\njam,Jam\n")
	first := snapshotOf(t, reader)
	assert.Same(t, first, snapshotOf(t, reader))

	writer.PutItems("item,title\ntea,Green tea\noat,Oats\n")
	second := snapshotOf(t, reader)

	writer.PutItems("item,title\ntea,Black tea\n")
	assert.Equal(t, "Black tea", snapshotOf(t, reader).Find("tea").Title)

	assert.Equal(t, "Tea", first.Find("tea").Title)
	assert.Equal(t, "Green tea", second.Find("tea").Title)
	assert.Equal(t, "Jam", second.Find("jam").Title)
	assert.Greater(t, second.Version(), first.Version())
	assert.Greater(t, second.Bytes(), first.Bytes())

	// One item goes and another comes, which leaves as many as before.
	_, err := writer.Datasets.EraseItem(t.Context(), datasets.Erasure{Dataset: servicetest.Dataset}, "jam")
	require.NoError(t, err)
	writer.PutItems("item,title\nrye,Rye\n")

	last := snapshotOf(t, reader)
	assert.Zero(t, last.Find("jam"))
	assert.Equal(t, "Rye", last.Find("rye").Title)
}
