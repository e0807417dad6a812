package api

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/covisit/covisit/internal/memory"
)

const (
	// answerTimeout is how long a client has to take an answer that is not streamed.
	answerTimeout = time.Minute
	// answerChunkBytes is the usual size of the chunks in which a large answer is held.
	answerChunkBytes = 64 << 10
)

// writeJSON returns an error only if it has written nothing, so the caller can still answer with a problem.
func writeJSON[T any](ctx context.Context, w http.ResponseWriter, status int, contentType string, value T) error {
	encoded := &answerBuffer{
		ctx:    ctx,
		meter:  memory.Meter{Purpose: "The answer", Remedy: "Ask for fewer rows with limit"},
		chunks: make([][]byte, 1),
	}

	// This writes what encoding/json would, but in pieces, so that a huge answer is refused before it is all in memory.
	if err := json.MarshalWrite(encoded, value, jsonv1.DefaultOptionsV1()); err != nil {
		return fmt.Errorf("encode the answer: %w", err)
	}
	encoded.append([]byte{'\n'})

	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(encoded.size))
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(answerTimeout))
	w.WriteHeader(status)

	for _, chunk := range encoded.chunks {
		_, _ = w.Write(chunk) // If this fails the client has left, and there is nobody to tell.
	}

	return nil
}

// An answerBuffer collects an answer under the memory budget. It has chunks, since one slice would need three times
// the answer's size while it doubled.
type answerBuffer struct {
	ctx    context.Context
	meter  memory.Meter
	chunks [][]byte
	size   int
}

func (b *answerBuffer) Write(p []byte) (int, error) {
	if err := b.meter.Add(b.ctx, int64(len(p))); err != nil {
		return 0, err
	}

	b.append(p)

	return len(p), nil
}

func (b *answerBuffer) append(p []byte) {
	last := len(b.chunks) - 1
	if len(b.chunks[last])+len(p) > answerChunkBytes {
		b.chunks = append(b.chunks, make([]byte, 0, max(answerChunkBytes, len(p))))
		last++
	}

	b.chunks[last] = append(b.chunks[last], p...)
	b.size += len(p)
}
