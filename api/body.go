package api

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/internal/strictjson"
	"github.com/covisit/covisit/service"
)

const (
	maxJSONBytes = 4 << 20
	// jsonExpansion is about the most memory that a byte of JSON takes while it is decoded and used. A list of
	// one-digit IDs is the worst case.
	jsonExpansion = 24
	// drainTimeout is how long the server goes on reading an upload that it has refused.
	drainTimeout = 2 * time.Second
)

// setReadDeadline bounds the wait for a body that no handler reads. net/http discards such a body before it answers,
// and would otherwise wait for ever on a client that stalls.
func (s *server) setReadDeadline(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ContentLength != 0 {
			_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(s.options.StallTimeout))
		}
		next.ServeHTTP(w, r)
	})
}

// A body reads a request's body, with limits on its size and on its stalls. Its errors are fit to show to the caller.
type body struct {
	reader       io.Reader
	controller   *http.ResponseController
	stallTimeout time.Duration
	errTooLarge  error
	// reserve, unless nil, is told of each read, and can refuse the body for want of memory.
	reserve func(bytes int) error
	// started says that Read has asked the connection for data.
	started bool
	// err ended the reading, and is what every later Read returns.
	err error
}

func (s *server) openUpload(w http.ResponseWriter, r *http.Request) *body {
	return s.openBody(w, r, s.options.MaxUploadBytes,
		"The body is larger than the limit of %d bytes (--max-upload-size). Compress it, or send it in parts.")
}

func (s *server) openJSON(w http.ResponseWriter, r *http.Request) *body {
	maxBytes := int64(maxJSONBytes)
	if isBrowser(caller(r)) {
		maxBytes = maxBrowserBodyBytes
	}

	b := s.openBody(w, r, maxBytes, "The body is larger than this route's limit of %d bytes. Send it in parts.")

	// Memory is reserved as the bytes come, so a client that only announces a large body holds none.
	meter := memory.Meter{Purpose: "The request's body", Remedy: "Send it in parts"}
	b.reserve = func(bytes int) error { return meter.Add(r.Context(), jsonExpansion*int64(bytes)) }

	return b
}

// openBody limits a body to maxBytes. tooLargeFormat is the message for a longer one, with a verb for the limit.
func (s *server) openBody(w http.ResponseWriter, r *http.Request, maxBytes int64, tooLargeFormat string) *body {
	b := &body{
		reader:       http.MaxBytesReader(w, r.Body, maxBytes),
		controller:   http.NewResponseController(w),
		stallTimeout: s.options.StallTimeout,
		errTooLarge:  refusal(service.TooLarge, "body_too_large", tooLargeFormat, maxBytes),
	}
	if r.ContentLength > maxBytes {
		b.err = b.errTooLarge
	}
	return b
}

func (b *body) Read(p []byte) (int, error) {
	if b.err != nil {
		return 0, b.err
	}

	b.started = true
	_ = b.controller.SetReadDeadline(time.Now().Add(b.stallTimeout))
	n, err := b.reader.Read(p)

	if b.reserve != nil {
		if shortage := b.reserve(n); shortage != nil {
			b.err = shortage
			return 0, b.err
		}
	}

	if errors.Is(err, io.EOF) {
		// Left in place, the deadline would cancel a request that waits for its build.
		_ = b.controller.SetReadDeadline(time.Time{})
		b.err = err
	} else if err != nil {
		b.err = b.explain(err)
	}
	return n, b.err
}

// explain words a failed read for the caller.
func (b *body) explain(err error) error {
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return b.errTooLarge
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return refusal(service.BadRequest, "body_stalled",
			"Nothing of the body came for %v (--stall-timeout), so nothing was stored. Send it again.", b.stallTimeout)
	}
	return refusal(service.BadRequest, "body_cut_short",
		"The body ended before it was complete, so nothing was stored. Send it again.")
}

// drain discards what is left of a body that was read in part. Many clients look at no answer until they have sent
// everything, and would see a broken connection in place of the refusal.
func (b *body) drain() {
	if !b.started || b.err != nil {
		return
	}
	_ = b.controller.SetReadDeadline(time.Now().Add(drainTimeout))
	_, _ = io.Copy(io.Discard, b.reader)
}

// drainUnlessTooLarge is drain for a request that has ended with err. Reading on would defeat a limit on size.
func (b *body) drainUnlessTooLarge(err error) {
	if err == nil || service.Explain(err).Class != service.TooLarge {
		b.drain()
	}
}

// decodeBody reads a small JSON body, under any Content-Type. A refusal quotes the example.
func decodeBody[T any](content *body, example string) (T, error) {
	document, err := io.ReadAll(content)
	if err != nil {
		var none T
		return none, err
	}
	return decodeDocument[T](document, example)
}

// decodeDocument is decodeBody for a body that has been read.
func decodeDocument[T any](document []byte, example string) (T, error) {
	var decoded T
	err := strictjson.Decode(document, &decoded)
	if errors.Is(err, strictjson.ErrSyntax) {
		return decoded, refusal(service.BadRequest, "bad_json", "%v. Send one like %s.", err, example)
	}
	if err != nil {
		return decoded, badBody(err.Error(), example)
	}
	return decoded, nil
}

func badBody(problem, example string) error {
	return refusal(service.Unusable, "bad_body", "%s. Send a body like %s.", problem, example)
}

// refuseBody fails if a body could hold options, which must not be ignored in silence. It lets a very short one
// through, since many clients send {} or null with every POST.
func refuseBody(content io.Reader, exampleOption string) error {
	const maxBytes = len("null")
	start, err := io.ReadAll(io.LimitReader(content, int64(maxBytes)+1))
	if err != nil {
		return err
	}
	if len(start) > maxBytes {
		return badParameter("This route takes no body. Its options go in the URL's query, as in ?%s.", exampleOption)
	}
	return nil
}

// A jsonID is an ID in a JSON body. A number stands for its digits, as it does in an upload.
type jsonID string

func (id *jsonID) UnmarshalJSON(value []byte) error {
	isNumber := value[0] == '-' || (value[0] >= '0' && value[0] <= '9')
	if isNumber {
		*id = jsonID(value)
		return nil
	}
	return json.Unmarshal(value, (*string)(id))
}

// idStrings returns nil only for nil, since a list that is absent may mean something else than an empty one.
func idStrings(ids []jsonID) []string {
	if ids == nil {
		return nil
	}

	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = string(id)
	}

	return texts
}

type usersBody struct {
	Users []jsonID `json:"users"`
}

// decodeUsers reads the body of a route that takes many users at once.
func decodeUsers(content *body) ([]string, error) {
	const example = `{"users": ["u1", "u2"]}`

	request, err := decodeBody[usersBody](content, example)
	if err != nil {
		return nil, err
	}
	if request.Users == nil {
		return nil, badBody(`"users" is missing`, example)
	}

	return idStrings(request.Users), nil
}
