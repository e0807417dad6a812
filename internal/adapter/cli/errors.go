package cli

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/covisit/covisit/client"
)

// The exit codes of failures. Scripts depend on them, and docs/command-line.md lists them.
const (
	exitOther       = 1
	exitUsage       = 2
	exitUnavailable = 3
	exitKey         = 4
	exitNotFound    = 5
	exitRefused     = 6
	exitInterrupted = 130
)

var errNotCovisit = exitErrorf(exitUnavailable, "the answer is not covisit's; check --url or COVISIT_URL")

// exitError is an error with an exit code. The flag parser prints the message and exits with the code.
type exitError struct {
	code    int
	message string
}

func exitErrorf(code int, format string, args ...any) error {
	return exitError{code: code, message: fmt.Sprintf(format, args...)}
}

func (e exitError) Error() string { return e.message }
func (e exitError) ExitCode() int { return e.code }

// explain gives a command's error an exit code and a message that says what to do next. If the server refused the
// request, it also prints the details that the server sent.
func (s session) explain(err error) error {
	if errors.Is(err, context.Canceled) {
		return exitErrorf(exitInterrupted, "interrupted")
	}

	if problem, ok := errors.AsType[*client.Problem](err); ok {
		if s.asJSON {
			_ = json.NewEncoder(s.Out).Encode(problem) // If this fails, the problem is still reported on Err.
		}
		s.printBadRows(problem.Errors)
		return explainProblem(problem)
	}

	if requestErr, ok := errors.AsType[*url.Error](err); ok {
		return s.explainNoAnswer(requestErr.Err)
	}

	return err
}

// explainNoAnswer is for a request that did not get as far as an HTTP response.
func (s session) explainNoAnswer(cause error) error {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](cause); ok {
		return exitErrorf(exitUnavailable, "%v. To trust an authority of your own, set SSL_CERT_FILE", cause)
	}

	return exitErrorf(exitUnavailable,
		"no answer from %s (%v). Start a server with `covisit serve`, or set COVISIT_URL", s.url, cause)
}

// explainProblem is for a request that was answered with an error status.
func explainProblem(problem *client.Problem) error {
	detail := printable(inCommandTerms(problem.Detail))

	switch problem.Status {
	case http.StatusUnauthorized:
		return exitErrorf(exitKey, "the server needs a key that it knows; set COVISIT_KEY or pass --key")
	case http.StatusForbidden:
		return exitError{exitKey, detail}
	case http.StatusNotFound:
		return exitError{exitNotFound, detail}
	case http.StatusBadRequest:
		return exitError{exitUsage, detail}
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		// The API never redirects and the client follows no redirect, so --url needs correcting.
		return exitError{exitUsage, detail}
	case http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return exitError{exitRefused, detail}
	case http.StatusInternalServerError:
		// The server's detail ends by pointing to the request's ID.
		return fmt.Errorf("%s It is %s", detail, printable(problem.RequestID))
	default:
		return exitError{exitUnavailable, detail}
	}
}

// isFileError tells a failure of a local file from one of the network.
func isFileError(err error) bool {
	_, ok := errors.AsType[*fs.PathError](err)
	return ok
}

// quotedText matches a value as the server quotes it, such as a cell or an ID.
var quotedText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// inCommandTerms rewrites the server's advice, which names parameters and routes, to name flags and commands. What is
// quoted is the user's own, and stays as it is even if it looks like a parameter, as part of a URL may.
func inCommandTerms(message string) string {
	var rewritten strings.Builder

	done := 0
	for _, span := range quotedText.FindAllStringIndex(message, -1) {
		start, end := span[0], span[1]
		rewritten.WriteString(apiTermsToFlags.Replace(message[done:start]))
		rewritten.WriteString(message[start:end])
		done = end
	}
	rewritten.WriteString(apiTermsToFlags.Replace(message[done:]))

	return rewritten.String()
}

var apiTermsToFlags = strings.NewReplacer(
	"on_error=", "--on-error=",
	"on_repeat=", "--on-repeat=",
	"columns=", "--columns=",
	"encoding=", "--encoding=",
	"time_format=", "--time-format=",
	"timezone=", "--timezone=",
	"category_separator=", "--category-separator=",
	"separator=", "--separator=",
	"layout=", "--layout=",
	"missing=", "--missing=",
	"include=", "--include=",
	"ignore_robots=true", "--ignore-robots",
	"format=nginx", "--format=nginx",
	" (in a URL, % is %25)", "",
	" (in a URL, + is %2B)", "",
	" (in a URL, # is %23)", "",
	"to …/events", "as events",
	"to …/texts", "as texts",
	"to …/shops", "as shops",
	"reference=", "--reference=",
	"properties_only", "--properties-only",
	"see /concordance?q=", "run: covisit concordance DATASET ",
	"as in /concordance?q=", "as in: covisit concordance DATASET ",
	"/words?prefix= lists", "`covisit words` lists",
	"/texts lists", "`covisit texts` lists",
	"header=", "--header=",
	"type= cannot", "--type= cannot",
	"sheet=", "--sheet=",
	"mode=replace", "--replace",
	"item_pattern=", "--item-pattern=",
	"log_format=", "--log-format=",
	"user_field=", "--user-field=",
	"id_field=", "--id-field=",
	"dry_run=true", "--dry-run",
	"larger budget=", "larger --budget",
	"budget=", "--budget=",
	"force=true", "--force",
	"record=true", "--record",
	"with type=", "with --type=",
	"fallback=false", "--no-fallback",
	"as in name=", "as in --name=",
	"see `recommendations`", "see `recommend`",
	"POST some to its /ratings", "Add some with `covisit import DATASET ratings`",
	"POST some to its /events", "Add some with `covisit import DATASET events`",
	"POST some to its /items", "Add some with `covisit import DATASET items`",
	"POST its record to the dataset's /items", "Add its record with `covisit import DATASET items`",
	"GET its /scenarios to list them, or PUT one", "`covisit scenarios` lists them, and saves one",
	"GET its /experiments to list them, or PUT one", "`covisit experiments` lists them, and starts one",
	"POST to its /train", "Train it with `covisit train DATASET`",
	"and then to its /train", "and then run `covisit train DATASET`",
	"Its /train has been called: follow GET /v1/jobs/", "`covisit jobs` shows its training, which is job ",
	"POST …/tune or run", "run",
	"GET the settings to see", "`covisit settings` shows",
	"GET /v1/datasets lists", "`covisit datasets` lists",
	"GET /v1/keys lists", "`covisit keys` lists",
)
