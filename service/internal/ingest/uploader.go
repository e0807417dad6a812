package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/internal/memory"
	"github.com/covisit/covisit/service/internal/jobs"
	"github.com/covisit/covisit/service/internal/limits"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

// Options configures an Uploader.
type Options struct {
	Store  *store.Store
	Jobs   *jobs.Service
	Memory *memory.Budget
	// Limits must have their defaults filled in.
	Limits limits.Limits
	// TempDir is where large uploads are spooled.
	TempDir string
	// Metrics may be nil.
	Metrics prometheus.Registerer
}

// Uploader holds what a server's uploads share. It is safe for concurrent use.
type Uploader struct {
	store   *store.Store
	jobs    *jobs.Service
	budget  *memory.Budget
	limits  limits.Limits
	tempDir string

	largeUploads          *limits.Semaphore
	rowsRead, rowsSkipped *prometheus.CounterVec
}

// NewUploader returns an Uploader.
func NewUploader(o Options) *Uploader {
	metrics := promauto.With(o.Metrics)

	return &Uploader{
		store:        o.Store,
		jobs:         o.Jobs,
		budget:       o.Memory,
		limits:       o.Limits,
		tempDir:      o.TempDir,
		largeUploads: limits.NewUploadSemaphore(o.Limits),
		rowsRead: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "covisit_rows_read_total",
			Help: "Rows read from uploads and topics, good and bad.",
		}, []string{"kind"}),
		rowsSkipped: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "covisit_rows_skipped_total",
			Help: "Bad rows found in uploads and topics.",
		}, []string{"kind"}),
	}
}

// Limits returns the server's limits.
func (up *Uploader) Limits() limits.Limits { return up.limits }

// Memory returns the server's memory budget.
func (up *Uploader) Memory() *memory.Budget { return up.budget }

// NewSpool returns an empty spool in the server's temporary folder, for a Spec.
func (up *Uploader) NewSpool() *spool.Spool {
	// An upload fills one run while it sorts another, which takes about four times a run's size. Runs are small enough
	// for the most uploads at once to fit, or they would all wait for each other's memory.
	const runsPerUpload, minRunBytes = 4, 1 << 20

	share := up.budget.Capacity() / int64(runsPerUpload*up.limits.Uploads)

	return &spool.Spool{Dir: up.tempDir, RunBytes: int(min(max(share, minRunBytes), spool.MaxRunBytes))}
}

// CountRows adds to the metrics of rows read and rows skipped.
func (up *Uploader) CountRows(kind store.Kind, read, skipped int64) {
	up.rowsRead.WithLabelValues(string(kind)).Add(float64(read))
	up.rowsSkipped.WithLabelValues(string(kind)).Add(float64(skipped))
}

// FormatOptions returns the caller's choices with the server's limits, in the form that package format takes.
func (up *Uploader) FormatOptions(r Reading) format.Options {
	reading := limits.OnReading(up.limits)
	reading.PropertyPageBytes = up.budget.Largest() / 2

	return format.Options{
		Name:        r.Name,
		NameIsGiven: r.Name != "",
		Sheet:       r.Sheet,
		Columns:     r.Columns,
		Encoding:    r.Encoding,
		TimeFormat:  r.TimeFormat,
		Timezone:    r.Timezone,
		Separator:   r.Separator,
		Header:      r.Header,
		Format:      r.Format,
		LogFormat:   r.LogFormat,
		ItemPattern: r.ItemPattern,
		UserField:   r.UserField,
		IDField:     r.IDField,
		Type:        r.Type,

		IgnoreRobots:      r.IgnoreRobots,
		Layout:            r.Layout,
		CategorySeparator: r.CategorySeparator,
		Include:           r.Include,
		Missing:           r.missing(),

		TempDir: up.tempDir,
		Limits:  reading,
	}
}

// Input says how the files of one kind of data are read.
type Input[Record any] struct {
	Kind store.Kind
	// Read parses one file.
	Read func(io.Reader, format.Options, format.Sink[Record]) (format.Layout, error)
	// SkipBadRows says that bad rows are skipped unless the caller says otherwise.
	SkipBadRows bool
	// ExpectsRepeats says that the caller has chosen what becomes of repeated records.
	ExpectsRepeats bool
	// OnRepeats, unless empty, ends the note on an upload of which most rows are duplicates, after "9 of 10 rows".
	OnRepeats string
	// TakesNoArchives says that a zip archive goes to Read as it is.
	TakesNoArchives bool

	// The rest goes into the upload's fingerprint, which tells a retry from another upload under the same
	// idempotency key.

	// Variant holds any parameter of this kind's own that changes what is stored.
	Variant string
	// FileNamesAreData says that a file's name is stored, as that of a text is.
	FileNamesAreData bool
}

// Spec says how the records of one upload are read, held and stored.
type Spec[Record any] struct {
	Input[Record]
	// Spool is where the records are held. Run puts it under the memory budget, and closes it before it waits for a build.
	Spool *spool.Spool
	// Hold keeps a record until Store or Preview is called. The record's memory is reused after it returns.
	Hold func(*Record) error
	// Store writes the records that are held.
	Store func(context.Context, store.Upload) (store.Receipt, error)
	// Preview returns the receipt that Store would, without a job. It is for a dry run.
	Preview func(context.Context, store.Upload) (store.Receipt, error)
}

// Run reads an upload's files, stores their records, and waits for the build if the caller wants that.
func Run[Record any](ctx context.Context, up *Uploader, u Upload, spec Spec[Record]) (Report, error) {
	if err := u.check(); err != nil {
		return Report{}, err
	}

	report, err := readAndStore(ctx, up, u, spec)
	if err != nil {
		return Report{}, err
	}

	if u.Wait > 0 && report.Job != nil {
		*report.Job = up.jobs.Await(ctx, *report.Job, time.Now().Add(u.Wait))
		report.Pending = !report.Job.State.Ended()
	}

	return report, nil
}

// A Read is what the reading of one request's files holds of the server: memory, and perhaps a turn among large uploads.
type Read struct {
	// Options have the hooks that take those.
	Options format.Options

	watch       *watch
	reservation *memory.Reservation
	release     func()
}

// StartReading returns a Read for a dataset, which must be ended.
func (up *Uploader) StartReading(ctx context.Context, dataset string, r Reading) *Read {
	read := &Read{
		Options: up.FormatOptions(r),
		watch:   &watch{ctx: ctx, tempDir: up.tempDir, now: time.Now},
		reservation: up.budget.NewReservation("This upload",
			"Send it in smaller parts, or as CSV that is not compressed with zstd --long"),
		release: func() {},
	}

	read.Options.Reserve = read.reservation.Reserver(ctx)
	read.Options.Check = read.watch.check

	// Only large uploads count against the limit, and the size is not known beforehand. So the semaphore is
	// acquired in the middle of reading, when the reader calls Large.
	read.Options.Large = sync.OnceValue(func() error {
		release, err := up.largeUploads.Acquire(ctx, dataset)
		if err != nil {
			return err
		}

		read.release = release

		return nil
	})

	return read
}

// Follow returns a reader of the next file's body, whose reading stops if the client goes.
func (r *Read) Follow(body io.Reader) io.Reader { return r.watch.follow(body) }

// End gives back all that the reading has held.
func (r *Read) End() {
	r.watch.close()
	r.reservation.Release()
	r.release()
}

func readAndStore[Record any](ctx context.Context, up *Uploader, u Upload, spec Spec[Record]) (Report, error) {
	read := up.StartReading(ctx, u.Dataset, u.Reading)
	defer read.End()

	read.Options.ExpectsRepeats = spec.ExpectsRepeats

	spec.Spool.Reserve = read.Options.Reserve
	defer spec.Spool.Close()

	files := newFileReader(u, spec, read)
	err := files.readAll()
	up.CountRows(spec.Kind, files.report.Rows, files.report.Skipped)
	if err != nil {
		return Report{}, up.preferKeyReused(ctx, u, spec.Kind, err)
	}

	receipt, err := storeOrPreview(ctx, u, spec, files.fingerprint.sum())
	if err != nil {
		return Report{}, fmt.Errorf("store %s: %w", spec.Kind, err)
	}

	report := files.report
	report.Job = receipt.Job
	report.Stored = receipt.Stored
	if receipt.Remarks != nil {
		report.Skipped += receipt.Remarks.Skipped
	}
	report.Duplicates = report.Rows - report.Stored - report.Skipped - report.Ignored

	if spec.OnRepeats != "" && !spec.ExpectsRepeats && isMostlyDuplicates(report) {
		report.Notes = append(report.Notes, fmt.Sprintf("%d of %d rows %s", report.Duplicates, report.Rows, spec.OnRepeats))
	}

	if receipt.Remarks != nil {
		report.Properties = receipt.Remarks.Properties
		report.Notes = slices.Concat(receipt.Remarks.Notes, report.Notes)
	}

	return report, nil
}

// isMostlyDuplicates reports whether more than half of many rows were repeats. An upload that was merely sent again, and
// so has stored nothing, does not count.
func isMostlyDuplicates(r Report) bool {
	const manyRows = 20

	return r.Rows >= manyRows && r.Stored > 0 && 2*r.Duplicates > r.Rows
}

func storeOrPreview[Record any](
	ctx context.Context, u Upload, spec Spec[Record], fingerprint []byte,
) (store.Receipt, error) {
	target := store.Upload{Dataset: u.Dataset, Replace: u.replaces()}

	if u.DryRun {
		return spec.Preview(ctx, target)
	}

	target.Hurry = u.Wait > 0 // A build that somebody waits for skips its cooldown.
	target.Key = u.IdempotencyKey
	target.Fingerprint = fingerprint

	return spec.Store(ctx, target)
}

// readThrough reads a dry run's rows and drops them, for the sake of what their sequence counts and checks on the way.
func readThrough[Row any](ctx context.Context, rows iter.Seq2[Row, error]) error {
	for _, err := range rows {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}

	return nil
}

// preferKeyReused returns the error to show for an upload whose content was refused. If its idempotency key has been
// used, an earlier body was accepted under that key and so this one differs, which is the mistake to point out.
func (up *Uploader) preferKeyReused(ctx context.Context, u Upload, kind store.Kind, refusal error) error {
	known, ok := errors.AsType[*problem.Error](refusal)
	contentRefused := ok && known.Class == problem.Unusable
	if !contentRefused || u.IdempotencyKey == "" || u.DryRun {
		return refusal
	}

	used, err := up.store.KeyUsed(ctx, u.Dataset, kind, u.IdempotencyKey)
	if err == nil && used {
		return store.ErrKeyReused
	}

	return refusal
}
