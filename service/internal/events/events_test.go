package events

import (
	"log/slog"
	"math/rand/v2"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/service/internal/export"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/servicetest"
	"github.com/covisit/covisit/service/internal/spool"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func TestAnUploadIsStoredInOrderOfTimeAndOnceForEachID(t *testing.T) {
	t.Parallel()

	server := servicetest.New(t, servicetest.Options{})
	s := New(server.Store, server.Uploader, slog.Default(), nil)

	const (
		header = "user,item,time,id,type,value,session,order,list_id\n"
		later  = "ann,v2,2020-01-01T10:05:00Z,e2,purchase,4.5,s1,o1,l1\n"
		sooner = "ann,v1,2020-01-01T10:00:00Z,e1,view,,,,\n"
	)

	dryRun := servicetest.Upload(header + later + sooner + later)
	dryRun.DryRun = true

	counted, err := s.Upload(t.Context(), dryRun)
	require.NoError(t, err)
	stored, err := s.Upload(t.Context(), servicetest.Upload(header+later+sooner+later))
	require.NoError(t, err)

	assert.Equal(t, []int64{2, 1}, []int64{counted.Stored, counted.Duplicates})
	assert.Equal(t, []int64{2, 1}, []int64{stored.Stored, stored.Duplicates})

	file, err := server.Export(s.EventsTable(), export.Query{})
	require.NoError(t, err)
	assert.Equal(t, header+sooner+later, file)
}

func TestADryRunNotesWhatIsOutsideTheHorizonAsTheUploadDoes(t *testing.T) { //nolint:tparallel // The steps build on each other.
	t.Parallel()

	server := servicetest.New(t, servicetest.Options{})
	s := New(server.Store, server.Uploader, slog.Default(), nil)

	const (
		header = "user,item,time,id,type\n"
		old    = "ann,v1,2019-01-01T10:00:00Z,"
		recent = "ann,v2,2020-01-01T10:00:00Z,"
	)

	for _, step := range []struct{ name, rows, want string }{
		{"an ID that comes twice", old + "e1,view\n" + old + "e1,view\n" + recent + "e2,view\n", "1 of 3 events are outside"},
		{"an ID that is stored", old + "e1,view\n" + old + "e3,view\n", "1 of 2 events are outside"},
		{"an ID on both sides of the horizon", recent + "e4,view\n" + old + "e4,view\n", "1 of 2 events are outside"},
		{"no IDs", old + ",view\n" + old + ",view\n" + recent + ",view\n", "2 of 3 events are outside"},
		{"an impression", old + "e5,impression\n" + old + "e6,view\n", "1 of 1 events are outside"},
	} {
		t.Run(step.name, func(t *testing.T) {
			dryRun := servicetest.Upload(header + step.rows)
			dryRun.DryRun = true

			previewed, err := s.Upload(t.Context(), dryRun)
			require.NoError(t, err)
			stored, err := s.Upload(t.Context(), servicetest.Upload(header+step.rows))
			require.NoError(t, err)

			require.NotEmpty(t, stored.Notes)
			assert.Contains(t, stored.Notes[0], step.want)
			assert.Equal(t, stored.Notes, previewed.Notes)
		})
	}
}

func TestEventsWithEqualTimesKeepTheFilesOrderAcrossRuns(t *testing.T) {
	t.Parallel()

	// There are more rows than a group takes, in dozens of runs. Each one's ID is its row's number.
	const rows = 70_000
	held := &eventSpool{spool: &spool.Spool{Dir: t.TempDir(), RunBytes: 64 << 10}}
	defer held.spool.Close()

	random := rand.New(rand.NewPCG(1, 2))
	want := map[int64][]string{}
	for row := range rows {
		second := random.Int64N(8)*20 - 80
		id := strconv.Itoa(row)
		want[second] = append(want[second], id)

		event := format.Event{User: []byte("ann"), Item: []byte("tea"), ID: []byte(id), Time: time.Unix(second, 0)}
		require.NoError(t, held.add(&event))
	}

	got := map[int64][]string{}
	for event, err := range held.events {
		require.NoError(t, err)
		got[event.Time.Unix()] = append(got[event.Time.Unix()], event.ID)
	}

	assert.Equal(t, want, got)
}

func TestTimeGroupsSortAsTheirTimesDo(t *testing.T) {
	t.Parallel()

	before1970, after1970 := timeGroup(time.Unix(-600, 0), 1<<20), timeGroup(time.Unix(600, 0), 0)
	sameMinuteLaterRows := timeGroup(time.Unix(601, 0), 1<<16)

	assert.Less(t, string(before1970[:]), string(after1970[:]))
	assert.Less(t, string(after1970[:]), string(sameMinuteLaterRows[:]))
}

func TestAFeedStoresEachMessageOnceAndKeepsTheBadOnes(t *testing.T) {
	t.Parallel()

	server := servicetest.New(t, servicetest.Options{})
	s := New(server.Store, server.Uploader, slog.Default(), nil)

	feed, err := s.Feed(FeedOptions{Dataset: servicetest.Dataset, Topic: "plays"})
	require.NoError(t, err)

	sent := time.Date(2020, 1, 1, 10, 0, 0, 0, time.UTC)
	messages := []Message{
		{Offset: 0, Value: []byte(`{"user": "ann", "item": "v1"}`), Time: sent},
		{Offset: 1, Value: []byte("{\x00\xff"), Time: sent},
	}
	for range 2 {
		require.NoError(t, feed.Store(t.Context(), messages))
	}

	offsets, err := feed.Offsets(t.Context())
	require.NoError(t, err)
	assert.Equal(t, map[int32]int64{0: 2}, offsets)

	file, err := server.Export(s.EventsTable(), export.Query{})
	require.NoError(t, err)
	assert.Equal(t, "user,item,time,id,type,value,session,order,list_id\nann,v1,2020-01-01T10:00:00Z,,view,,,,\n", file)

	bad, err := s.BadMessages(t.Context(), servicetest.Dataset, paging.Page{Limit: 10})
	require.NoError(t, err)
	assert.Len(t, bad.Results, 1)
}
