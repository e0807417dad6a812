package ingest

import (
	"context"
	"encoding/hex"
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/jobs"
	"github.com/covisit/covisit/service/internal/limits"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

// collector is the destination of an upload of ratings. It keeps each user's items as one line.
type collector struct {
	skipBadRows bool
	target      store.Upload
	lines       []string
}

func (c *collector) upload(t *testing.T, u Upload, files ...string) (Report, error) {
	t.Helper()

	u.Dataset = "shop"
	u.Files = func(yield func(File, error) bool) {
		for i, file := range files {
			if !yield(File{Name: fmt.Sprint("part", i+1), Body: strings.NewReader(file)}, nil) {
				return
			}
		}
	}

	uploader := NewUploader(Options{
		Jobs:    jobs.New(nil, nil),
		Memory:  memory.NewBudget(1 << 30),
		Limits:  limits.WithDefaults(limits.Limits{LineBytes: 1000}),
		TempDir: t.TempDir(),
	})

	return RunGrouped(t.Context(), uploader, u, GroupedSpec[format.Rating, string]{
		Input: Input[format.Rating]{
			Kind: store.KindRatings, Read: format.ReadRatings, SkipBadRows: c.skipBadRows, Variant: "last",
		},
		Pack: func(r *format.Rating, payload spool.Payload) (group, key []byte, packed spool.Payload) {
			return r.User, r.Item, payload
		},
		Unpack: func(group spool.Group, _ string) (string, int) {
			words := []string{group.ID + ":"}
			for _, record := range group.Records {
				words = append(words, record.Key)
			}

			return strings.Join(words, " "), len(group.Records)
		},
		Store: c.store,
	})
}

func (c *collector) store(_ context.Context, target store.Upload, lines iter.Seq2[string, error]) (store.Receipt, error) {
	c.target = target

	var receipt store.Receipt
	for line, err := range lines {
		if err != nil {
			return store.Receipt{}, err
		}

		c.lines = append(c.lines, line)
		receipt.Stored += int64(strings.Count(line, " "))
	}

	return receipt, nil
}

const (
	good     = "user,item,rating\nbob,tea,4\nann,tea,5\n"
	halfGood = "user,item,rating\nann,jam,3\nann,oat,much\n"
	allBad   = "user,item,rating\nann,oat,much\n"
)

func TestTheFilesOfAnUploadAreGroupedTogether(t *testing.T) {
	t.Parallel()

	var c collector
	report, err := c.upload(t, Upload{OnError: "skip"}, good, halfGood)
	require.NoError(t, err)

	assert.Equal(t, []string{"ann: jam tea", "bob: tea"}, c.lines)
	assert.Equal(t, []int64{4, 3, 1, 0}, []int64{report.Rows, report.Stored, report.Skipped, report.Duplicates})

	require.Len(t, report.Errors, 1)
	assert.Equal(t, "part2", report.Errors[0].File)
	assert.Equal(t, 3, report.Errors[0].Line)
}

func TestADryRunCountsAndStoresNothing(t *testing.T) {
	t.Parallel()

	var c collector
	report, err := c.upload(t, Upload{DryRun: true}, good)
	require.NoError(t, err)

	assert.Equal(t, int64(2), report.Stored)
	assert.Empty(t, c.lines)
}

func TestARefusedUploadStoresNothing(t *testing.T) {
	t.Parallel()

	for name, c := range map[string]struct {
		upload      Upload
		skipBadRows bool
		files       []string
		code, says  string
	}{
		"a bad row":               {Upload{}, false, []string{good, halfGood}, "bad_rows", "1 of 4 rows cannot be read"},
		"a bad row when told to":  {Upload{OnError: "fail"}, true, []string{halfGood}, "bad_rows", "on_error=skip"},
		"a bad row in a replace":  {Upload{Mode: "replace"}, true, []string{halfGood}, "bad_rows", `line 3 of "part1"`},
		"a file with no good row": {Upload{}, true, []string{good, allBad}, "bad_rows", "Every row of the file is bad"},
		"a flood of bad rows": {
			Upload{}, false, []string{good + strings.Repeat("ann,oat,much\n", 500)}, "bad_rows", "At least 100 rows",
		},
		"no files":              {Upload{}, false, nil, "no_rows", "The upload is empty"},
		"a replace with no row": {Upload{Mode: "replace"}, false, []string{"user,item,rating\n"}, "no_rows", "only erase"},
		"a line past the limit": {
			Upload{}, false, []string{good + strings.Repeat("x", 2000) + "\n"}, "line_too_long", "(see --max-line-size)",
		},
		"an unknown mode": {Upload{Mode: "append"}, false, []string{good}, "bad_parameter", "merge, replace"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			destination := collector{skipBadRows: c.skipBadRows}
			_, err := destination.upload(t, c.upload, c.files...)

			require.ErrorContains(t, err, c.says)
			assert.Equal(t, c.code, problem.Explain(err).Code)
			assert.Empty(t, destination.lines)
		})
	}
}

func TestTheFingerprintCoversWhatIsStoredAndNothingElse(t *testing.T) {
	t.Parallel()

	fingerprintOf := func(u Upload, files ...string) string {
		u.IdempotencyKey = "key"

		var c collector
		_, err := c.upload(t, u, files...)
		require.NoError(t, err)

		return hex.EncodeToString(c.target.Fingerprint)
	}

	plain := fingerprintOf(Upload{}, "ann,tea,5\nbob,tea,4\n")

	// Release 1 stores this for the same upload, and a retry after an upgrade must still match it.
	assert.Equal(t, "2dfede05fa0ac052634c7608ab32ba90cd361f8c4522364ef0c4d54b174ce5a3", plain)

	assert.Equal(t, plain, fingerprintOf(Upload{Mode: "merge", OnError: "skip"}, "ann,tea,5\nbob,tea,4\n"))
	assert.NotEqual(t, plain, fingerprintOf(Upload{Mode: "replace"}, "ann,tea,5\nbob,tea,4\n"))
	assert.NotEqual(t, plain, fingerprintOf(Upload{Reading: Reading{Header: new(false)}}, "ann,tea,5\nbob,tea,4\n"))
	assert.NotEqual(t, plain, fingerprintOf(Upload{}, "ann,tea,5\n", "bob,tea,4\n"))
}

func TestOneHugeGroupIsRefusedButManySmallOnesAreNot(t *testing.T) {
	t.Parallel()

	const longRecord = 99 * bytesPerRow // It counts as 100 rows.

	var sizes groupSizes
	for i := range 2 * maxGroupRows / 100 {
		require.NoError(t, sizes.add(fmt.Append(nil, "user", i), longRecord))
	}

	var err error
	for i := 0; err == nil && i <= maxGroupRows/100; i++ {
		err = sizes.add([]byte("crawler"), longRecord)
	}

	assert.ErrorContains(t, err, `for the one ID "crawler"`)
}
