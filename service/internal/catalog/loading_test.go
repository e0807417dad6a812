package catalog_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/catalog"
	"github.com/covisit/covisit/service/internal/datasets"
	"github.com/covisit/covisit/service/internal/servicetest"
)

// madeUpItems returns a file of the items item0, item1 and so on, whose title and categories come from fields.
func madeUpItems(from, to int, fields func(number int) string) string {
	var file strings.Builder
	file.WriteString("item,title,categories\n")
	for number := from; number < to; number++ {
		fmt.Fprintf(&file, "item%d,%s\n", number, fields(number))
	}

	return file.String()
}

func titled(title string) func(int) string {
	return func(number int) string { return fmt.Sprintf("%s,c%d", title, number%10) }
}

func erase(t *testing.T, server *servicetest.Server, item string) {
	t.Helper()

	_, err := server.Datasets.EraseItem(t.Context(), datasets.Erasure{Dataset: servicetest.Dataset}, item)
	require.NoError(t, err)
}

func connect(t *testing.T, server *servicetest.Server) *pgx.Conn {
	t.Helper()

	conn, err := pgx.Connect(t.Context(), server.URL)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close(t.Context()) })

	return conn
}

func TestAnotherServerDropsAnErasedItemWithoutReadingTheRest(t *testing.T) {
	t.Parallel()
	writer := servicetest.New(t, servicetest.Options{})
	reader := servicetest.New(t, servicetest.Options{URL: writer.URL})
	writer.PutItems(madeUpItems(0, 6000, titled("First")))
	before := snapshotOf(t, reader)

	// The reader sees none of the steps between.
	writer.PutItems("item,title\nitem7,Changed and then erased\n")
	erase(t, writer, "item7")
	erase(t, writer, "item8")
	writer.PutItems("item,title\nitem8,Back again\n")

	after := snapshotOf(t, reader)
	assert.True(t, after.SharesOldestSegment(before))
	assert.Zero(t, after.Find("item7"))
	assert.Equal(t, "Back again", after.Find("item8").Title)
	assert.Empty(t, after.Find("item8").Categories)
	assert.Equal(t, "First", before.Find("item7").Title)

	var traces int
	require.NoError(t, connect(t, writer).QueryRow(t.Context(), `
		SELECT count(*) FROM pg_tables
		WHERE schemaname = 'covisit' AND query_to_xml(format('TABLE covisit.%I', tablename), true, false, '')::text ~ 'item7\M'`,
	).Scan(&traces))
	assert.Zero(t, traces, "tables that still have the ID")
}

func TestRemovalsThatTheDatabaseDoesNotListAreNoticed(t *testing.T) {
	t.Parallel()
	server := servicetest.New(t, servicetest.Options{})
	server.PutItems(madeUpItems(0, 3, titled("First")))
	snapshotOf(t, server)

	erase(t, server, "item0")
	_, err := connect(t, server).Exec(t.Context(), `DELETE FROM covisit.catalog_removals`)
	require.NoError(t, err)
	assert.Zero(t, snapshotOf(t, server).Find("item0"))

	replacement := servicetest.Upload(madeUpItems(2, 4, titled("Second")))
	replacement.Mode = "replace"
	_, err = server.Catalog.Upload(t.Context(), replacement)
	require.NoError(t, err)
	assert.Zero(t, snapshotOf(t, server).Find("item1"))
	assert.Equal(t, "Second", snapshotOf(t, server).Find("item2").Title)
}

// The planner's choices depend on its statistics, and on whether it has made one plan for all parameters.
func TestErasingAnItemAndFollowingThatReadFewRows(t *testing.T) {
	t.Parallel()
	const items = 5000

	for name, statements := range map[string]struct{ beforeUpload, afterUpload string }{
		"no statistics":                 {},
		"fresh statistics":              {afterUpload: `ANALYZE covisit.catalog_items`},
		"statistics of another dataset": {beforeUpload: `ANALYZE covisit.catalog_items`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := servicetest.New(t, servicetest.Options{})
			conn := connect(t, server)
			exec := func(sql string) {
				_, err := conn.Exec(t.Context(), sql)
				require.NoError(t, err)
			}

			exec(`ALTER TABLE covisit.catalog_items SET (autovacuum_enabled = off)`)
			if statements.beforeUpload != "" {
				exec(`INSERT INTO covisit.catalog_items (dataset_id, version, item, title, categories, hidden)
					SELECT -1, 1, n, '', '{}', false FROM generate_series(1, 5000) n`)
			}
			exec(statements.beforeUpload)
			server.PutItems(madeUpItems(0, items, titled("First")))
			exec(statements.afterUpload)

			for number := range 12 {
				snapshotOf(t, server)
				erase(t, server, fmt.Sprint("item", 4000+number))
			}

			// A connection reports what it has read when it closes, at the latest.
			server.Store.Close()
			require.Eventually(t, func() bool {
				var alone bool
				err := conn.QueryRow(t.Context(), `
					SELECT count(*) = 1 FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'`,
				).Scan(&alone)

				return err == nil && alone
			}, time.Minute, 10*time.Millisecond)

			var read int
			require.NoError(t, conn.QueryRow(t.Context(), `
				SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'catalog_items'`).Scan(&read))
			assert.InDelta(t, 2*items, read, 200, "the first load measures the catalog and reads it, and nothing else scans it")
		})
	}
}

func TestManyChangesAreMergedWithoutReadingTheCatalogAgain(t *testing.T) {
	t.Parallel()
	server := servicetest.New(t, servicetest.Options{})
	server.PutItems(madeUpItems(0, 12_000, titled("First")))
	first := snapshotOf(t, server)

	// A full read would now find this title, which has no new version.
	_, err := connect(t, server).Exec(t.Context(), `UPDATE covisit.catalog_items SET title = 'Reread' WHERE item = 'item11999'`)
	require.NoError(t, err)

	server.PutItems(madeUpItems(0, 5000, titled("Second")))
	changed := snapshotOf(t, server)
	assert.True(t, changed.SharesOldestSegment(first), "the read does not wait for the merge")
	assert.Equal(t, "Second", changed.Find("item4999").Title)

	for number := range 20 {
		server.PutItems(madeUpItems(number, number+1, titled("Third")))
		require.Equal(t, "Third", snapshotOf(t, server).Find(fmt.Sprint("item", number)).Title)
	}

	var merged *catalog.Snapshot
	require.Eventually(t, func() bool {
		merged = snapshotOf(t, server)
		return !merged.NeedsMerge() && server.Memory.Reserved() == int64(merged.Bytes())
	}, time.Minute, 10*time.Millisecond)

	assert.LessOrEqual(t, merged.Segments(), 2)
	assert.Less(t, merged.Bytes(), changed.Bytes())
	for id, title := range map[string]string{"item19": "Third", "item20": "Second", "item11999": "First"} {
		assert.Equal(t, title, merged.Find(id).Title, id)
	}
}

func liveHeap() int {
	// The second collection frees what the first took out of pools.
	runtime.GC()
	runtime.GC()

	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)

	return int(stats.HeapAlloc)
}

//nolint:paralleltest // It measures the whole process's heap.
func TestBytesIsCloseToTheHeap(t *testing.T) {
	for name, fields := range map[string]func(int) string{
		"bare IDs":               func(int) string { return "," },
		"long titles":            titled(strings.Repeat("word ", 40)),
		"many shared categories": func(n int) string { return fmt.Sprintf(",a%d|b%d|c%d|d%d|e%d|f%d", n%2, n%3, n%5, n%7, n%11, n%13) },
		"a category each":        func(n int) string { return fmt.Sprintf(",the made-up category of item number %d", n) },
	} {
		t.Run(name, func(t *testing.T) {
			server := servicetest.New(t, servicetest.Options{})
			server.PutItems(madeUpItems(0, 20_000, fields))
			bytes := snapshotOf(t, server).Bytes()

			held := liveHeap()
			server.Models.Cache().Evict(int64(bytes))
			assert.InEpsilon(t, held-liveHeap(), bytes, 0.15)
		})
	}
}

func TestACatalogThatCannotFitIsRefusedUntilItShrinks(t *testing.T) {
	t.Parallel()
	writer := servicetest.New(t, servicetest.Options{})
	reader := servicetest.New(t, servicetest.Options{URL: writer.URL, MemoryBytes: memory.MinBudget})
	writer.PutItems(madeUpItems(0, 50, titled("First")))
	snapshotOf(t, reader)

	conn := connect(t, writer)
	writer.PutItems(madeUpItems(0, 45, titled("Second")))
	_, err := conn.Exec(t.Context(), `UPDATE covisit.catalog_items SET title = repeat('x', 1 << 20) WHERE title = 'Second'`)
	require.NoError(t, err)

	versions, err := reader.Store.ModelVersions(t.Context(), servicetest.Dataset, catalog.Model)
	require.NoError(t, err)
	_, err = reader.Catalog.Snapshot(t.Context(), versions)
	servicetest.RequireCode(t, "not_enough_memory", err)
	require.ErrorContains(t, err, "Holding the catalog needs at least 45 MiB")

	// It would fit now, so only a server that does not read it again still refuses.
	_, err = conn.Exec(t.Context(), `UPDATE covisit.catalog_items SET title = 'Short'`)
	require.NoError(t, err)
	_, err = reader.Catalog.Snapshot(t.Context(), versions)
	servicetest.RequireCode(t, "not_enough_memory", err)

	writer.PutItems(madeUpItems(0, 1, titled("Third")))
	assert.Equal(t, "Third", snapshotOf(t, reader).Find("item0").Title)
}

func TestACatalogThatIsHeldDoesNotCountTwiceAfterAChange(t *testing.T) {
	t.Parallel()
	server := servicetest.New(t, servicetest.Options{})
	server.PutItems(madeUpItems(0, 6000, titled("First")))

	versions, err := server.Store.ModelVersions(t.Context(), servicetest.Dataset, catalog.Model)
	require.NoError(t, err)

	holding, release := server.Models.Cache().Hold(t.Context())
	held, err := server.Catalog.Snapshot(holding, versions)
	require.NoError(t, err)

	server.PutItems("item,title\nitem7,Changed\n")
	changed := snapshotOf(t, server)
	assert.Less(t, server.Memory.Reserved(), int64(changed.Bytes()+held.Bytes()/10))
	assert.Zero(t, server.Models.Cache().Evictable(), "the export would still have the memory")

	release()
	assert.Equal(t, int64(changed.Bytes()), server.Memory.Reserved())
}
