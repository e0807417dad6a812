package faults

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/pgtest"
	"github.com/covisit/covisit/internal/testkit/proctest"
)

// TestLargeAllocationsAfterManySmallOnes first spreads a server's heap over all that it may take. Then come uploads whose
// zstd windows fit in none of the gaps that are left.
func TestLargeAllocationsAfterManySmallOnes(t *testing.T) {
	server := proctest.Start(t, proctest.Options{Args: []string{"--database-url=" + pgtest.URL(t)}, DataLimit: 1 << 30})

	ratings := madeUp("user,item\n", 500_000, func(r *rand.Rand, _ int) string {
		return fmt.Sprint("user", r.IntN(50_000), ",item", r.IntN(10_000), "\n")
	})

	var wideWindow bytes.Buffer
	encoder, err := zstd.NewWriter(&wideWindow, zstd.WithWindowSize(128<<20))
	require.NoError(t, err)
	_, err = encoder.Write(ratings())
	require.NoError(t, err)
	require.NoError(t, encoder.Close())

	uploadAtOnce := func(clients int, file []byte) {
		upload := extremeRequest{method: http.MethodPost, target: "/v1/datasets/a/ratings?dry_run=true", body: file}

		var running sync.WaitGroup
		for range clients {
			running.Go(func() {
				outcome, err := upload.send(t.Context(), server.URL, proctest.Timeout)
				assert.NoError(t, err)
				assert.Contains(t, []string{"200", "503 memory_busy"}, outcome)
			})
		}
		running.Wait()
	}

	for range 2 {
		uploadAtOnce(20, ratings())
		uploadAtOnce(12, wideWindow.Bytes())
	}

	mustDo(t, server, http.MethodPost, "/v1/datasets/a/ratings?wait=true", "ann,tea\n")
}
