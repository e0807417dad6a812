package faults

import (
	"bytes"
	"net"
	"net/http"
	"regexp"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// hangUp has each writer drop its connection: halfway through a body, plain or in chunks, or before it has the answer.
func (r *rig) hangUp() {
	before := r.writesEnded()
	var clients sync.WaitGroup
	for _, w := range r.writers {
		clients.Go(func() { assert.NoError(r.t, r.sendAndHangUp(w)) })
	}
	clients.Wait()

	for deadline := time.Now().Add(r.timeout); r.writesEnded() < before+len(r.writers); time.Sleep(4 * poll) {
		require.True(r.t, time.Now().Before(deadline), "requests outlive their clients")
	}
}

func (r *rig) sendAndHangUp(w *writer) error {
	request := w.request(r.t.Context(), r.servers[0].URL, w.next())
	if w.random.IntN(2) == 0 {
		request.ContentLength = -1
	}

	var wire bytes.Buffer
	if err := request.Write(&wire); err != nil {
		return err
	}

	sent := wire.Bytes()
	if w.random.IntN(3) > 0 {
		// At the end of a line where there is one, so that what arrives is a good file.
		start := bytes.Index(sent, []byte("\r\n\r\n")) + 4
		sent = sent[:start+(len(sent)-start)/2]
		sent = sent[:max(start, bytes.LastIndexByte(sent, '\n')+1)]
	}

	conn, err := net.Dial("tcp", request.URL.Host)
	if err != nil {
		return err
	}
	defer conn.Close()

	_, err = conn.Write(sent)
	if err == nil && len(sent) == wire.Len() && w.random.IntN(2) == 0 {
		_, err = conn.Read(make([]byte, 1)) // The answer has answered.
		return err
	}

	time.Sleep(time.Duration(w.random.IntN(20)) * time.Millisecond)
	return err
}

var writeCounts = regexp.MustCompile(`(?m)^covisit_http_requests_total\{method="(?:POST|PUT|PATCH|DELETE)".*status="(\d+)"\} (\d+)$`)

// writesEnded counts the writes that the server is done with, since a client that has left cannot tell.
func (r *rig) writesEnded() (n int) {
	_, metrics := r.servers[0].Do(http.MethodGet, "/metrics", nil)
	for _, match := range writeCounts.FindAllStringSubmatch(metrics, -1) {
		require.NotEqual(r.t, "500", match[1])
		n += number(match[2])
	}
	return n
}
