package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
)

// outage logs a run of failures once, and its end.
type outage struct {
	log          *slog.Logger
	began, ended string

	mu      sync.Mutex
	failing bool
	// cause is the last one logged. A new one is worth a line, since it has another remedy.
	cause string
}

// report takes the result of an attempt.
func (o *outage) report(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	cause := knownCause(err)
	switch {
	case err == nil && o.failing:
		o.log.InfoContext(ctx, o.ended)
		o.failing, o.cause = false, ""
	case err != nil && (!o.failing || cause != "" && cause != o.cause):
		o.log.ErrorContext(ctx, o.began, "error", err)
		o.failing, o.cause = true, cause
	}
}

// knownCause is empty for timeouts and broken connections, whose wording varies from one attempt to the next.
func knownCause(err error) string {
	if refusal, ok := errors.AsType[*kerr.Error](err); ok {
		return refusal.Message
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "certificate"
	}
	return ""
}
