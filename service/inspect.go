package service

import (
	"context"

	"github.com/covisit/covisit/service/internal/inspect"
)

type (
	// InspectRequest asks what a file holds.
	InspectRequest = inspect.Request
	// Inspection has the kinds of data that a file could be, likeliest first.
	Inspection = inspect.Inspection
	// InspectedKind is how an upload of one kind would read the start of a file.
	InspectedKind = inspect.Kind
	// InspectedRow is a record of any kind, as it would be stored.
	InspectedRow = inspect.Row
	// InspectedProblem is why an upload would be refused.
	InspectedProblem = inspect.Problem
)

// Inspect reads the start of a file as each kind of data, and stores nothing.
func (s *Service) Inspect(ctx context.Context, r InspectRequest) (Inspection, error) {
	return s.inspector.Inspect(ctx, r)
}
