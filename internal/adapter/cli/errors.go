package cli

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/covisit/covisit/client"
)

// The exit codes, beside 0 and 1.
const (
	exitUsage       = 2
	exitUnavailable = 3
	exitKey         = 4
	exitNotFound    = 5
	exitRefused     = 6
	exitInterrupted = 130
)

var errNotCovisit = failure{exitUnavailable, "the answer is not covisit's; check --url or COVISIT_URL"}

// failure is an error with an exit code, which the flag parser honors.
type failure struct {
	code    int
	message string
}

func (f failure) Error() string { return f.message }
func (f failure) ExitCode() int { return f.code }

func (c connection) explain(s session, err error) error {
	problem, refused := errors.AsType[*client.Problem](err)
	unreachable, unsent := errors.AsType[*url.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return failure{exitInterrupted, "interrupted"}
	case refused:
		if s.asJSON {
			_ = json.NewEncoder(s.Out).Encode(problem) // The error is told either way.
		}
		s.listBadRows(problem.Errors)
		return explainProblem(problem)
	case untrusted:
		return failure{exitUnavailable, fmt.Sprintf("%v. To trust an authority of your own, set SSL_CERT_FILE", unreachable.Err)}
	case unsent:
		return failure{exitUnavailable, fmt.Sprintf("no answer from %s (%v). Start a server with `covisit serve`, or set COVISIT_URL", c.URL, unreachable.Err)}
	}
	return err
}

func explainProblem(p *client.Problem) error {
	detail := printable(asFlags(p.Detail))
	switch p.Status {
	case http.StatusUnauthorized:
		return failure{exitKey, "the server needs a key that it knows; set COVISIT_KEY or pass --key"}
	case http.StatusForbidden:
		return failure{exitKey, detail}
	case http.StatusNotFound:
		return failure{exitNotFound, detail}
	case http.StatusBadRequest, http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return failure{exitUsage, detail}
	case http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return failure{exitRefused, detail}
	case http.StatusInternalServerError:
		return fmt.Errorf("%s It is %s", detail, printable(p.RequestID))
	}
	return failure{exitUnavailable, detail}
}

// asFlags rewrites the server's advice in the command line's terms.
var asFlags = strings.NewReplacer(
	"on_error=", "--on-error=", "on_repeat=", "--on-repeat=", "columns=", "--columns=", "encoding=", "--encoding=", "time_format=", "--time-format=",
	"timezone=", "--timezone=", "separator=", "--separator=", "header=", "--header=", "sheet=", "--sheet=", "mode=replace", "--replace",
	"item_pattern=", "--item-pattern=", "log_format=", "--log-format=", "user_field=", "--user-field=", "id_field=", "--id-field=",
	"dry_run=true", "--dry-run", "budget=", "--budget=", "GET /v1/datasets lists", "`covisit datasets` lists", "GET /v1/keys lists", "`covisit keys` lists",
).Replace
