package spool_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/usage/usagetest"
	"github.com/covisit/covisit/service/internal/spool"
)

// This test measures the heap, so it is not parallel.
func TestASpoolReservesWhatItTakes(t *testing.T) {
	type row struct {
		id, key, text string
		_             [2]int64
	}

	for name, c := range map[string]struct{ records, groups, payloadBytes int }{
		"a group for each record": {240_000, 240_000, 4},
		"one group":               {200_000, 1, 4},
		"huge records":            {3, 3, 10 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			payload := make(spool.Payload, c.payloadBytes)
			recorder := usagetest.NewRecorder()

			s := spool.Spool{Dir: t.TempDir(), RunBytes: 4 << 20, Reserve: recorder.Reserve}
			defer s.Close()

			for i := range c.records {
				require.NoError(t, s.Add(fmt.Append(nil, i%c.groups), []byte("key"), payload))
			}

			// The rows and their encoding stand in for those of the store.
			var rows []row
			var encoded []byte
			groups := 0
			for group, err := range s.Groups() {
				require.NoError(t, err)

				rows, encoded = rows[:0], encoded[:0]
				for _, record := range group.Records {
					rows = append(rows, row{id: group.ID, key: record.Key, text: string(record.Fields)})
					encoded = append(append(encoded, record.Fields...), make([]byte, 40)...)
				}

				groups++
				if groups == c.groups {
					recorder.Sample()
					require.NotEmpty(t, rows)
					require.NotEmpty(t, encoded)
				}
			}

			// Samples can miss a sort in the background, and this caller keeps no earlier rows as the store does.
			recorder.Check(t, 2.5)
			require.Len(t, payload, c.payloadBytes)
		})
	}
}
