package api_test

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

// endlessNewlines returns a few megabytes of zstd that would take hours to read.
func endlessNewlines(t *testing.T) []byte {
	t.Helper()

	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)

	return bytes.Repeat(encoder.EncodeAll(bytes.Repeat([]byte("\n"), 8<<20), nil), 10_000)
}

func TestAnUploadThatExpandsFarEndsWithItsClient(t *testing.T) {
	t.Parallel()

	file := endlessNewlines(t)

	var form bytes.Buffer
	parts := multipart.NewWriter(&form)
	for range 2 {
		part, err := parts.CreateFormFile("file", "ratings.csv.zst")
		require.NoError(t, err)
		_, err = part.Write(file)
		require.NoError(t, err)
	}
	require.NoError(t, parts.Close())

	for name, c := range map[string]struct {
		contentType string
		body        []byte
		unsent      int
	}{
		"a whole body":        {"text/csv", file, 0},
		"a body that is cut":  {"text/csv", file, 1},
		"a form of two files": {parts.FormDataContentType(), form.Bytes(), 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			s := apitest.Start(t, apitest.Options{HoldBuilds: true, Limits: service.Limits{ExpandedBytes: 1 << 50}})

			conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", s.Address())
			require.NoError(t, err)
			defer conn.Close()
			require.NoError(t, conn.SetDeadline(time.Now().Add(2*time.Minute)))

			header := fmt.Sprintf("POST %s/ratings HTTP/1.1\r\nHost: %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n",
				shop, s.Address(), c.contentType, len(c.body)+c.unsent)
			_, err = io.Copy(conn, io.MultiReader(strings.NewReader(header), bytes.NewReader(c.body)))
			require.NoError(t, err)

			// To the server this is a client that has gone, but the test can still see when the request ends.
			require.NoError(t, conn.(*net.TCPConn).CloseWrite())

			answer, err := io.ReadAll(conn)
			require.NoError(t, err)
			assert.NotContains(t, string(answer), "200 OK")
		})
	}
}
