package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
)

// outageLog logs when a run of failures starts and when it ends, instead of logging every failed retry.
type outageLog struct {
	log          *slog.Logger
	startMessage string
	endMessage   string

	mu      sync.Mutex
	failing bool
	// loggedCause is the cause that was logged last. A different one is logged too, since it has another remedy.
	loggedCause string
}

// record takes the result of an attempt. An attempt that was cut short by ctx counts as neither failure nor success.
func (o *outageLog) record(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}

	o.mu.Lock()
	defer o.mu.Unlock()

	if err == nil {
		if o.failing {
			o.log.InfoContext(ctx, o.endMessage)
		}
		o.failing = false
		o.loggedCause = ""
		return
	}

	cause := knownCause(err)
	isNewCause := cause != "" && cause != o.loggedCause
	if !o.failing || isNewCause {
		o.log.ErrorContext(ctx, o.startMessage, "error", err)
		o.failing = true
		o.loggedCause = cause
	}
}

// knownCause returns a name for the cause of an error that stays the same across attempts. It is empty for timeouts and
// broken connections, whose wording varies from one attempt to the next.
func knownCause(err error) string {
	if kafkaErr, ok := errors.AsType[*kerr.Error](err); ok {
		return kafkaErr.Message
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "certificate"
	}
	return ""
}
