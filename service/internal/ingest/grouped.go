package ingest

import (
	"context"
	"hash/maphash"
	"iter"
	"strings"

	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/spool"
	"github.com/covisit/covisit/store"
)

// GroupedSpec describes records that are stored as one row for each group, as ratings are for each user. A file's
// records come in any order, so they are packed into a spool, which sorts them by group on disk.
type GroupedSpec[Record, Row any] struct {
	Input[Record]
	// Pack names a record's group and its key within that group, and appends its other fields to the payload.
	Pack func(record *Record, payload spool.Payload) (group, key []byte, packed spool.Payload)
	// Unpack makes a group's row, and says how many records that holds once each key counts only once. It may reuse
	// the memory of the previous row.
	Unpack func(group spool.Group, previous Row) (row Row, records int)
	// Check, unless nil, is shown each row once. It may refuse a row, and with it the whole upload.
	Check func(Row) error
	// Store writes the rows, which come in order of their groups' IDs.
	Store func(context.Context, store.Upload, iter.Seq2[Row, error]) (store.Receipt, error)
	// Preview, unless nil, reads all the rows in a dry run, and returns the remarks that Store would make.
	Preview func(context.Context, store.Upload, iter.Seq2[Row, error]) (*store.Remarks, error)
}

// RunGrouped is Run for records that are stored in groups.
func RunGrouped[Record, Row any](
	ctx context.Context, up *Uploader, u Upload, spec GroupedSpec[Record, Row],
) (Report, error) {
	g := &grouper[Record, Row]{spec: spec, spool: up.NewSpool()}

	return Run(ctx, up, u, Spec[Record]{Input: spec.Input, Spool: g.spool, Hold: g.hold, Store: g.store, Preview: g.preview})
}

const maxReusedPayloadBytes = 64 << 10

// A grouper takes one upload's records and gives back its rows.
type grouper[Record, Row any] struct {
	spec  GroupedSpec[Record, Row]
	spool *spool.Spool
	sizes groupSizes
	// payload is reused for each record.
	payload spool.Payload
	// records counts those in the rows that have been given back.
	records int64
}

func (g *grouper[Record, Row]) hold(record *Record) error {
	group, key, payload := g.spec.Pack(record, g.payload[:0])

	// The buffer of a huge record, such as a text, is not kept: its memory is reserved only while its file is read.
	if cap(payload) <= maxReusedPayloadBytes {
		g.payload = payload
	}

	if err := g.sizes.add(group, len(payload)); err != nil {
		return err
	}

	return g.spool.Add(group, key, payload)
}

func (g *grouper[Record, Row]) store(ctx context.Context, target store.Upload) (store.Receipt, error) {
	return g.spec.Store(ctx, target, g.rows)
}

func (g *grouper[Record, Row]) preview(ctx context.Context, target store.Upload) (store.Receipt, error) {
	if g.spec.Preview == nil {
		err := readThrough(ctx, g.rows)

		return store.Receipt{Stored: g.records}, err
	}

	remarks, err := g.spec.Preview(ctx, target, g.rows)

	receipt := store.Receipt{Stored: g.records, Remarks: remarks}
	if remarks != nil {
		receipt.Stored -= remarks.Skipped
	}

	return receipt, err
}

// rows yields each group's row. It can be ranged over once.
func (g *grouper[Record, Row]) rows(yield func(Row, error) bool) {
	var row Row
	for group, err := range g.spool.Groups() {
		if err == nil {
			row, err = g.unpack(group, row)
		}

		if !yield(row, err) {
			return
		}
	}
}

func (g *grouper[Record, Row]) unpack(group spool.Group, previous Row) (Row, error) {
	row, records := g.spec.Unpack(group, previous)
	g.records += int64(records)

	// A row's texts are parts of one string, with those of the records that it has dropped as repeats. The store keeps
	// thousands of rows at once, so a row that would keep far more than it needs is made again from copies.
	const maxBytesPerRecord = 256
	if records < len(group.Records) && group.Bytes > maxBytesPerRecord*records {
		for i := range group.Records {
			record := &group.Records[i]
			record.Key = strings.Clone(record.Key)
			record.Fields = spool.Fields(strings.Clone(string(record.Fields)))
		}

		row, _ = g.spec.Unpack(group, row)
	}

	if g.spec.Check == nil {
		return row, nil
	}

	return row, g.spec.Check(row)
}

const (
	// maxGroupRows bounds the records of one group in an upload, since they are all in memory when it is unpacked.
	maxGroupRows = 2_000_000
	// bytesPerRow makes a long record count as several: once more for each so many bytes.
	bytesPerRow = 512
	// uncountedRows spares the uploads that are far too small to reach the limit any counting.
	uncountedRows = 50_000
	groupCounters = 1 << 13
)

// groupSizes notices a group that passes maxGroupRows while the file is still being read. To take fixed memory, it
// counts by a hash of the group's ID. Groups with one hash add up, which would matter only in an upload of many
// billions of rows.
type groupSizes struct {
	rows     int
	seed     maphash.Seed
	counters []int32
}

func (g *groupSizes) add(group []byte, bytes int) error {
	rows := 1 + bytes/bytesPerRow

	g.rows += rows
	if g.rows <= uncountedRows {
		return nil
	}

	if g.counters == nil {
		g.seed = maphash.MakeSeed()
		g.counters = make([]int32, groupCounters)
	}

	counter := &g.counters[maphash.Bytes(g.seed, group)%groupCounters]
	*counter += int32(rows)
	if *counter > maxGroupRows {
		return problem.Errorf(problem.TooLarge, "too_many_rows",
			"More than the limit of %d rows, or 1 GB, are for the one ID %.80q, so nothing was stored. "+
				"Check which column is which with dry_run=true on a part of the file.", maxGroupRows, group)
	}

	return nil
}
