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
)

// Inspect reads the start of a file as each kind of data, and stores nothing.
func (s *Service) Inspect(ctx context.Context, r InspectRequest) (Inspection, error) {
	return s.inspector.Inspect(ctx, r)
}
