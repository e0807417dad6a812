package ingest

import (
	"context"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/usage/usagetest"
	"github.com/covisit/covisit/service/internal/jobs"
	"github.com/covisit/covisit/service/internal/limits"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

func newTestUploader(t *testing.T, budget *memory.Budget) *Uploader {
	t.Helper()

	return NewUploader(Options{
		Jobs: jobs.New(nil, nil), Memory: budget, Limits: limits.WithDefaults(limits.Limits{}), TempDir: t.TempDir(),
	})
}

// uploadItems uploads ratings as each user's last item, and passes those rows to keep.
func uploadItems(ctx context.Context, up *Uploader, file string, keep func(item string)) (Report, error) {
	u := Upload{Dataset: "shop", Files: func(yield func(File, error) bool) { yield(File{Body: strings.NewReader(file)}, nil) }}

	return RunGrouped(ctx, up, u, GroupedSpec[format.Rating, string]{
		Input: Input[format.Rating]{Kind: store.KindRatings, Read: format.ReadRatings},
		Pack: func(r *format.Rating, payload spool.Payload) (group, key []byte, packed spool.Payload) {
			return r.User, r.Item, payload
		},
		Unpack: func(group spool.Group, _ string) (string, int) { return group.Records[len(group.Records)-1].Key, 1 },
		Store: func(_ context.Context, _ store.Upload, rows iter.Seq2[string, error]) (store.Receipt, error) {
			var receipt store.Receipt
			for row, err := range rows {
				if err != nil {
					return store.Receipt{}, err
				}

				keep(row)
				receipt.Stored++
			}

			return receipt, nil
		},
	})
}

func madeUpRatings(rows, users int) string {
	var file strings.Builder
	file.WriteString("user,item\n")
	for i := range rows {
		fmt.Fprintf(&file, "user%d,item%d\n", i%users, i)
	}

	return file.String()
}

func TestLargeUploadsLoadSideBySideUnderTheSmallestBudget(t *testing.T) {
	t.Parallel()

	const users = 40_000

	budget := memory.NewBudget(memory.MinBudget)
	up := newTestUploader(t, budget)
	file := madeUpRatings(2*users, users)

	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			report, err := uploadItems(t.Context(), up, file, func(string) { assert.Positive(t, budget.Reserved()) })
			assert.NoError(t, err)
			assert.Equal(t, int64(users), report.Stored)
		})
	}
	group.Wait()

	assert.Zero(t, budget.Reserved())
}

func TestAnUploadThatCannotFitIsRefusedAndGivesItsMemoryBack(t *testing.T) {
	t.Parallel()

	for name, file := range map[string]string{
		"one user with very many rows": madeUpRatings(300_000, 1),
		"a zstd window of 128 MiB":     "\x28\xb5\x2f\xfd\x00\x88\x21\x00\x00u,i\n",
		"a line of a million cells":    strings.Repeat(",", 1<<20-1) + "x\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			budget := memory.NewBudget(memory.MinBudget)
			_, err := uploadItems(t.Context(), newTestUploader(t, budget), file, func(string) {})

			require.Error(t, err)
			assert.Equal(t, "not_enough_memory", problem.Explain(err).Code, "%v", err)
			assert.Zero(t, budget.Reserved())
		})
	}
}

func TestASmallUploadWaitsWhileOtherWorkHasTheMemory(t *testing.T) {
	t.Parallel()

	budget := memory.NewBudget(memory.MinBudget)
	for range 2 {
		_, err := budget.Reserve(t.Context(), budget.Capacity()/2, "Other work", "")
		require.NoError(t, err)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()

	_, err := uploadItems(ctx, newTestUploader(t, budget), good, func(string) {})
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

// This test measures the heap, so it is not parallel.
func TestARowDoesNotKeepTheRepeatsThatItDropped(t *testing.T) {
	var file strings.Builder
	for user := range 100 {
		file.WriteString(strings.Repeat(fmt.Sprintf("user%d,%s\n", user, strings.Repeat("i", 500)), 200))
	}

	before := usagetest.LiveHeap()

	var rows []string
	_, err := uploadItems(t.Context(), newTestUploader(t, memory.NewBudget(1<<30)), file.String(),
		func(item string) { rows = append(rows, item) })
	require.NoError(t, err)

	assert.Less(t, usagetest.LiveHeap()-before, int64(file.Len()/4))
	assert.Len(t, rows, 100)
	assert.Positive(t, file.Len())
}

// A testBody takes a set time for each read, on a clock that only it and the test move.
type testBody struct {
	now       time.Time
	readTime  time.Duration
	readAhead int
}

func (b *testBody) Read(p []byte) (int, error) {
	b.now = b.now.Add(b.readTime)
	return len(p), nil
}

func (b *testBody) ReadAhead(io.ReadWriteSeeker) error {
	b.readAhead++
	return nil
}

func TestOnlyABodyThatIsSlowToWorkThroughIsReadAhead(t *testing.T) {
	t.Parallel()

	for name, c := range map[string]struct {
		bytes              int
		readTime, workTime time.Duration
		readAhead          int
	}{
		"an ordinary file":   {bytes: 2 * slowBytes, workTime: slowInterval},
		"a slow client":      {bytes: 100, readTime: time.Minute, workTime: time.Millisecond},
		"a file that swells": {bytes: 100, workTime: slowInterval, readAhead: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			body := &testBody{now: time.Now(), readTime: c.readTime}
			w := watch{
				ctx: t.Context(), tempDir: t.TempDir(), now: func() time.Time { return body.now },
			}
			defer w.close()

			file := w.follow(body)
			for range 3 {
				_, err := file.Read(make([]byte, c.bytes))
				require.NoError(t, err)

				body.now = body.now.Add(c.workTime)
				require.NoError(t, w.check())
			}
			assert.Equal(t, c.readAhead, body.readAhead)

			left, err := os.ReadDir(w.tempDir)
			require.NoError(t, err)
			assert.Empty(t, left)
		})
	}
}
