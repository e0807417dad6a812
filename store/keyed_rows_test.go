package store_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/store"
)

func TestAChangeOfOneItemReadsOneRowOfACatalogThatIsNotAnalyzedYet(t *testing.T) {
	t.Parallel()
	s := newServer(t)

	items := make([]store.CatalogChange, 2000)
	for i := range items {
		items[i].ID = "i" + strconv.Itoa(i)
	}
	putItems := func(dataset string) {
		_, err := s.PutCatalog(t.Context(), store.Upload{Dataset: dataset}, rowsOf(items...))
		require.NoError(t, err)
	}

	// The statistics know only another dataset.
	s.exec(`ALTER TABLE covisit.catalog_items SET (autovacuum_enabled = false)`)
	putItems("other")
	s.exec(`ANALYZE covisit.catalog_items`)
	putItems(dataset)

	// The triggers record how many rows the connection has read, before and after each DELETE.
	s.exec(`
		CREATE TABLE public.rows_read (moment text, so_far bigint);
		CREATE FUNCTION public.record_rows_read() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO public.rows_read
			SELECT TG_WHEN, seq_tup_read + idx_tup_fetch FROM pg_stat_xact_all_tables WHERE relid = TG_RELID;
			RETURN NULL;
		END $$;
		CREATE TRIGGER before_delete BEFORE DELETE ON covisit.catalog_items EXECUTE FUNCTION public.record_rows_read();
		CREATE TRIGGER after_delete AFTER DELETE ON covisit.catalog_items EXECUTE FUNCTION public.record_rows_read()`)

	s.hide("i7")

	assert.EqualValues(t, 1, value[int64](s, `
		SELECT (sum(so_far) FILTER (WHERE moment = 'AFTER') - sum(so_far) FILTER (WHERE moment = 'BEFORE'))::bigint
		FROM public.rows_read`))
}

func TestAMergeReservesTheLargeRowsThatItReads(t *testing.T) {
	t.Parallel()
	s := newServer(t)

	const nameBytes = 100_000
	upload := func(shop store.ShopChange, reserve func(bytes int64) error) error {
		_, err := s.UploadShops(t.Context(), store.PropertyUpload[store.ShopChange]{
			Upload: store.Upload{Dataset: dataset}, Changes: rowsOf(shop), Reserve: reserve,
		})
		return err
	}
	require.NoError(t, upload(store.ShopChange{ID: "large", Name: strings.Repeat("x", nameBytes), HasName: true}, nil))
	require.NoError(t, upload(store.ShopChange{ID: "small", Name: "x", HasName: true}, nil))

	var held, most int64
	require.NoError(t, upload(store.ShopChange{ID: "large"}, func(bytes int64) error {
		held += bytes
		most = max(most, held)
		return nil
	}))
	assert.GreaterOrEqual(t, most, int64(nameBytes))
	assert.Zero(t, held)

	errFull := errors.New("no memory")
	refuse := func(int64) error { return errFull }
	assert.NoError(t, upload(store.ShopChange{ID: "small"}, refuse))
	assert.ErrorIs(t, upload(store.ShopChange{ID: "large"}, refuse), errFull)
	assert.EqualValues(t, nameBytes, value[int64](s, `SELECT length(name) FROM covisit.shop_records WHERE restaurant_id = 'large'`))
}
