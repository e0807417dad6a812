package service

import (
	"context"
	"io"

	"github.com/covisit/covisit/service/internal/export"
)

type (
	// ExportQuery asks for a whole table.
	ExportQuery = export.Query
	// ExportFile describes the file that an export makes.
	ExportFile = export.File
)

// DescribeExport checks a query and names its file, without making it.
func (s *Service) DescribeExport(ctx context.Context, q ExportQuery) (ExportFile, error) {
	return s.exports.Describe(ctx, q)
}

// Export writes a table to w, as of one moment. After an error, what has been written may look like a whole
// file, and the caller must see that it is not taken for one.
func (s *Service) Export(ctx context.Context, q ExportQuery, w io.Writer) error {
	return s.exports.Write(ctx, q, w)
}
