// Package export writes a whole table of data or results as a file. It checks the query, picks the format and
// bounds the exports under way. Each product's package defines its own tables.
package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/covisit/covisit/internal/tabular"
	"github.com/covisit/covisit/service/internal/check"
	"github.com/covisit/covisit/service/internal/limits"
	"github.com/covisit/covisit/service/internal/models"
	"github.com/covisit/covisit/service/internal/paging"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
	"github.com/covisit/covisit/store"
)

// NoLimit is the limit of an export that asks for none. It is more rows than any list has.
const NoLimit = math.MaxInt32

const (
	formatCSV       = "csv"
	formatJSONLines = "jsonl"
	formatParquet   = "parquet"
	formatHadoop    = "hadoop"
)

var fileTypes = map[string]struct{ extension, mediaType string }{
	formatCSV:       {".csv", "text/csv; charset=utf-8"},
	formatJSONLines: {".jsonl", "application/jsonl"},
	formatParquet:   {".parquet", "application/vnd.apache.parquet"},
	formatHadoop:    {".txt", "text/plain; charset=utf-8"},
}

// Table is a table that can be exported.
type Table struct {
	Name string
	// Model is the model whose versions Write is given. For a table of data, it is the kind's own model.
	Model   store.ModelName
	Columns []tabular.Column
	// Line is the table's line in the hadoop format, or zero if it has none.
	Line tabular.Line
	// Takes has the names in the API of those of a Query's optional fields that apply.
	Takes []string
	// Check, unless nil, can refuse an export before it starts.
	Check func(context.Context, *Export) error
	// Write writes the rows to the Export's Out, a cell for each column in turn.
	Write func(context.Context, *Export) error
}

func (t Table) formats() []string {
	formats := []string{formatCSV, formatJSONLines, formatParquet}
	if t.Line.Pattern != "" {
		formats = append(formats, formatHadoop)
	}

	return formats
}

// File describes the file that an export makes.
type File struct {
	Name, MediaType string
}

// Service exports tables. It is safe for concurrent use.
type Service struct {
	store   *store.Store
	models  *models.Registry
	tables  []Table
	running *limits.Semaphore
	tempDir string
}

// New returns a Service for the tables, in the order in which an error is to list them.
func New(st *store.Store, registry *models.Registry, l limits.Limits, tempDir string, tables ...Table) *Service {
	return &Service{store: st, models: registry, tables: tables, running: limits.NewExportSemaphore(l), tempDir: tempDir}
}

// Describe checks a query and names its file, without making it.
func (s *Service) Describe(ctx context.Context, q Query) (File, error) {
	e, err := s.prepare(ctx, q)
	if err != nil {
		return File{}, err
	}

	fileType := fileTypes[e.Query.Format]

	return File{Name: q.Dataset + "-" + q.Table + fileType.extension, MediaType: fileType.mediaType}, nil
}

// Write writes a table to w, as of one moment. After an error, what has been written may look like a whole file.
func (s *Service) Write(ctx context.Context, q Query, w io.Writer) error {
	e, err := s.prepare(ctx, q)
	if err != nil {
		return err
	}

	release, err := s.running.Acquire(ctx, q.Dataset)
	if err != nil {
		return err
	}
	defer release()

	ctx, releaseResults := s.models.Cache().Hold(ctx)
	defer releaseResults()

	// A larger buffer only makes the file a little smaller, so it gets what is free, and evicts nothing.
	budget := s.models.Memory()
	buffer := budget.NewReservation("Buffering the export", "")
	defer buffer.Release()
	e.mayBuffer = func(bytes int64) bool { return bytes <= budget.Largest()/4 && buffer.TryResize(bytes) }

	if q.Measured != nil {
		return e.writeMeasured(ctx, w, s.tempDir)
	}

	return e.write(ctx, w)
}

// prepare checks a query, and that its dataset exists.
func (s *Service) prepare(ctx context.Context, q Query) (*Export, error) {
	table, err := s.find(q.Table)
	if err != nil {
		return nil, err
	}

	q.Format = cmp.Or(q.Format, formatCSV)
	e := &Export{Query: q, table: table}
	if err := cmp.Or(check.DatasetName(q.Dataset), s.checkParameters(q, table), e.check()); err != nil {
		return nil, err
	}

	e.Versions, err = s.store.ModelVersions(ctx, q.Dataset, table.Model)
	if err != nil {
		return nil, err
	}

	if table.Check != nil {
		return e, table.Check(ctx, e)
	}

	return e, nil
}

func (s *Service) find(name string) (Table, error) {
	names := sliceutil.Map(s.tables, func(t Table) string { return t.Name })

	i := slices.Index(names, name)
	if i < 0 {
		return Table{}, problem.Errorf(problem.NotFound, "table_not_found",
			"No table is named %.80q. These can be exported: %s.", name, strings.Join(names, ", "))
	}

	return s.tables[i], nil
}

// Export is one table on its way out, as a Table's Write sees it.
type Export struct {
	Query    Query
	Versions store.Versions
	// Out takes the cells, and writes them in the format that was asked for.
	Out tabular.Writer

	table Table
	file  io.Writer
	// mayBuffer reports whether the writer may hold that many bytes.
	mayBuffer func(bytes int64) bool
}

// Limit returns the query's limit, or NoLimit.
func (e *Export) Limit() int {
	if e.Query.Limit == nil {
		return NoLimit
	}

	return *e.Query.Limit
}

// Page returns the query's limit as a page from the top.
func (e *Export) Page() paging.Page { return paging.Page{Limit: e.Limit()} }

// IsHadoop reports whether the format is that of the classic Hadoop jobs' output.
func (e *Export) IsHadoop() bool { return e.Query.Format == formatHadoop }

// IsCSV reports whether the format is CSV, whose columns have no types.
func (e *Export) IsCSV() bool { return e.Query.Format == formatCSV }

// AddColumns appends columns that depend on the dataset to the table's own. It must be called before the first row.
// A name that is taken, as "rating" may be by a property, gets "properties." before it.
func (e *Export) AddColumns(columns []tabular.Column) {
	e.table.Columns = slices.Clip(e.table.Columns)

	for _, column := range columns {
		for slices.ContainsFunc(e.table.Columns, func(c tabular.Column) bool { return c.Name == column.Name }) {
			column.Name = "properties." + column.Name
		}
		e.table.Columns = append(e.table.Columns, column)
	}

	e.Out = e.newWriter()
}

// EndRow ends a row, and then returns the context's error. It is for rows that come from memory, since nothing else there
// notices that the client has gone.
func (e *Export) EndRow(ctx context.Context) error {
	if err := e.Out.EndRow(); err != nil {
		return err
	}

	return ctx.Err()
}

// CheckID refuses an ID that the format cannot write. Out would refuse it too, but by then the caller may have been
// told that the export succeeded. So a table calls this for all its IDs before it writes any, where that is cheap.
func (e *Export) CheckID(column, id string) error {
	if !e.IsHadoop() {
		return nil
	}

	return e.table.Line.Check(column, id)
}

// ScoresAreCounts makes the hadoop format write floats as whole numbers, as the classic jobs write counts. It must
// be called before the first row.
func (e *Export) ScoresAreCounts() {
	if !e.IsHadoop() {
		return
	}

	line := e.table.Line
	line.Counts = true
	e.Out = tabular.NewHadoop(e.file, e.table.Columns, line)
}

func (e *Export) check() error {
	q := e.Query

	switch {
	case !slices.Contains(e.table.formats(), q.Format):
		return problem.BadParameter("format is %.80q, but for %s it must be one of: %s.",
			q.Format, q.Table, strings.Join(e.table.formats(), ", "))

	case e.Limit() < 1 || e.Limit() > NoLimit:
		return problem.BadParameter("limit is %d, but must be from 1 to %d; leave it out to get every row.",
			e.Limit(), NoLimit)

	case q.BOM != nil && q.Format != formatCSV:
		return problem.BadParameter("bom applies only to format=csv; leave it out.")

	default:
		return nil
	}
}

func (e *Export) write(ctx context.Context, file io.Writer) error {
	e.file = file
	e.Out = e.newWriter()

	if err := e.table.Write(ctx, e); err != nil {
		return e.explain(err)
	}

	if err := e.Out.Close(); err != nil {
		return e.explain(err)
	}

	return nil
}

func (e *Export) newWriter() tabular.Writer {
	switch e.Query.Format {
	case formatJSONLines:
		return tabular.NewJSONLines(e.file, e.table.Columns)
	case formatParquet:
		return tabular.NewParquet(e.file, e.table.Columns, e.mayBuffer)
	case formatHadoop:
		return tabular.NewHadoop(e.file, e.table.Columns, e.table.Line)
	default:
		return tabular.NewCSV(e.file, e.table.Columns, e.Query.BOM)
	}
}

func (e *Export) explain(err error) error {
	if bad, ok := errors.AsType[*tabular.SeparatorError](err); ok {
		return problem.Errorf(problem.Unusable, "separator_in_id",
			"The %s %q holds %q, which is a separator in the hadoop lines of %s, and they have no quoting. "+
				"Export it as csv, jsonl or parquet, or change the ID.", bad.Column, bad.ID, bad.Separator, e.table.Name)
	}

	return fmt.Errorf("export %s: %w", e.table.Name, err)
}
