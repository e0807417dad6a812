package ratings

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/service/internal/servicetest"
)

func TestAMergeReservesForTheStoredRatingsOfAChunk(t *testing.T) {
	t.Parallel()

	const users, items = 20, 2000

	var stored, oneEach strings.Builder
	for user := range users {
		fmt.Fprintf(&oneEach, "%d,new\n", user)
		for item := range items {
			fmt.Fprintf(&stored, "%d,%d\n", user, item)
		}
	}

	upload := func(server *servicetest.Server, file string) error {
		s := New(server.Store, server.Uploader, server.Models, server.Catalog)
		_, err := s.Upload(t.Context(), Upload{Upload: servicetest.Upload(file)})

		return err
	}

	roomy := servicetest.New(t, servicetest.Options{})
	require.NoError(t, upload(roomy, stored.String()))

	// One piece of work may take 3 MiB there.
	small := servicetest.Options{URL: roomy.URL, MemoryBytes: 54 << 20}

	refusing := servicetest.New(t, small)
	servicetest.RequireCode(t, "not_enough_memory", upload(refusing, oneEach.String()))
	assert.Zero(t, refusing.Memory.Reserved())

	assert.NoError(t, upload(servicetest.New(t, small), "0,new\n"))
}
