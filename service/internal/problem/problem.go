// Package problem holds the errors that are safe to show to a caller, and decides what to say of all others.
//
// Every code is listed in docs/errors.md. A test finds the codes in the source, so write each as a literal.
package problem

import (
	"errors"
	"fmt"
)

// Class is the broad cause of an Error, which tells the caller what to do about it.
type Class int

// The classes of error.
const (
	Internal     Class = iota // a fault of ours
	BadRequest                // a parameter is wrong
	NotFound                  // the dataset, record or job does not exist
	Conflict                  // the request contradicts what is stored
	TooLarge                  // the request is past a limit
	Unusable                  // the content cannot be used
	Unavailable               // the same request may succeed later
	Unauthorized              // a key is missing or unknown
	Forbidden                 // the key does not allow this
	TooFrequent               // the key is past its rate limit
)

// Error is a failure that is safe to show to the caller.
type Error struct {
	Class Class
	// Code is stable, for programs to match on.
	Code string
	// Detail names the cause and the remedy.
	Detail string
	// Rows are the first bad rows of a file.
	Rows []RowError
	// Suggestions are the words that may have been meant by one that is not found.
	Suggestions []string
}

func (e *Error) Error() string { return e.Detail }

// RowError is a bad row of an upload.
type RowError struct {
	// File is set where the upload is a form or a zip archive.
	File    string `json:"file,omitempty"`
	Line    int    `json:"line"`
	Column  string `json:"column"`
	Message string `json:"message"`
}

// Errorf returns an Error whose detail is formatted as by fmt.Sprintf.
func Errorf(class Class, code, format string, args ...any) *Error {
	return &Error{Class: class, Code: code, Detail: fmt.Sprintf(format, args...)}
}

// BadParameter returns the Error for a parameter that is wrong.
func BadParameter(format string, args ...any) *Error {
	return Errorf(BadRequest, "bad_parameter", format, args...)
}

// TokenForbidden returns the Error for something that a token may not do.
func TokenForbidden(format string, args ...any) *Error {
	return Errorf(Forbidden, "token_forbidden", format, args...)
}

// The errors that more than one package returns.
var (
	ErrKeyRequired = Errorf(Unauthorized, "key_required",
		"This server needs a key. Send one in the header Authorization: Bearer KEY.")

	ErrEmptyUpload = Errorf(Unusable, "no_rows",
		"The upload is empty. Send a file as the body (curl --data-binary @FILE) or in a form (curl -F file=@FILE).")

	ErrShuttingDown = Errorf(Unavailable, "shutting_down",
		"This server is shutting down; use another, or try again shortly.")

	ErrDatabaseDown = Errorf(Unavailable, "database_unavailable",
		"The database is out of reach, read-only or out of resources; the server's log has the cause. "+
			"Try again shortly. A write may have been stored all the same, so give uploads an Idempotency-Key.")
)

// AsFaultOfBody turns the refusal of a parameter into that of a body's content, and returns any other error as it is.
func AsFaultOfBody(err error) error {
	refusal, ok := errors.AsType[*Error](err)
	if !ok || refusal.Class != BadRequest {
		return err
	}

	code := refusal.Code
	if code == "bad_parameter" {
		code = "bad_body"
	}

	return Errorf(Unusable, code, "%s", refusal.Detail)
}
