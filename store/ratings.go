package store

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/covisit/covisit/store/internal/wire"
)

// The table user_ratings has one row for each user, with parallel arrays of items, values and times. The values are
// NULL if all are 1, and the times if none is known.

// chunkRatings is about how many ratings a merge sends in one round trip.
const chunkRatings = 20_000

// Rating is what one user thought of an item.
type Rating struct {
	Item  string
	Value float64
	// Time is zero where it is unknown.
	Time time.Time
}

// UserRatings are one user's ratings of distinct items, in bytewise order of item.
type UserRatings struct {
	User    string
	Ratings []Rating
}

// RatingsUpload is ratings to be stored.
type RatingsUpload struct {
	Upload
	// Users yields each user once, in bytewise order: that is the order of locking, so uploads cannot deadlock.
	// The ratings need be valid only until the next user.
	Users iter.Seq2[UserRatings, error]
	// Merge joins a user's stored ratings with the uploaded ones. Its error refuses the upload.
	Merge func(stored []Rating, uploaded UserRatings) ([]Rating, error)
	// AdviseFirst, if not nil, gives the receipt's note for a dataset's first upload of ratings. It is told what the
	// dataset's settings override.
	AdviseFirst func(overrides json.RawMessage) (string, error)
}

// PutRatings stores ratings, all or none, and asks for a build.
func (s *Store) PutRatings(ctx context.Context, u RatingsUpload) (Receipt, error) {
	var hasMerges bool
	readLocked := func(batch *pgx.Batch, dataset int64) {
		read := batch.Queue(`SELECT `+hasMergesSQL, dataset)
		read.QueryRow(func(row pgx.Row) error { return row.Scan(&hasMerges) })
	}

	// Only a first or a replacing upload fills, so one that merges pays nothing for the advice.
	var advice string
	fill := func(ctx context.Context, tx pgx.Tx, dataset int64) (stored int64, err error) {
		advice, err = u.adviseIfFirst(ctx, tx, dataset)
		if err != nil {
			return 0, err
		}

		stored, err = u.fill(ctx, tx, dataset)
		if err != nil || !hasMerges {
			return stored, err
		}

		replaced, err := u.moveCopiedRatings(ctx, tx, dataset)
		return stored - replaced, err
	}

	merge := func(ctx context.Context, tx pgx.Tx, dataset int64) (stored, added int64, err error) {
		if !hasMerges {
			return u.merge(ctx, tx, dataset, u.storeUsers)
		}

		if err := ratingsTurnLock(dataset).Exclusive(ctx, tx); err != nil {
			return 0, 0, err
		}
		return u.merge(ctx, tx, dataset, u.storeUnderPresentIDs)
	}

	return s.upload(ctx, u.Upload, loader{
		kind:       KindRatings,
		table:      "user_ratings",
		fill:       fill,
		merge:      merge,
		readLocked: readLocked,
		finish: func(receipt *Receipt) {
			if advice != "" {
				receipt.Remarks = &Remarks{Notes: []string{advice}}
			}
		},
	})
}

// adviseIfFirst returns the upload's advice, or "" if the dataset has had ratings before.
func (u RatingsUpload) adviseIfFirst(ctx context.Context, tx pgx.Tx, dataset int64) (string, error) {
	if u.AdviseFirst == nil {
		return "", nil
	}

	held, err := holdsKind(ctx, tx, dataset, KindRatings)
	if err != nil || held {
		return "", err
	}

	overrides, err := readOverrides(ctx, tx, dataset)
	if err != nil {
		return "", err
	}
	return u.AdviseFirst(overrides)
}

func (u RatingsUpload) fill(ctx context.Context, tx pgx.Tx, dataset int64) (stored int64, err error) {
	columns := []string{"dataset_id", "user_id", "items", "ratings", "times"}
	err = copyInto(ctx, tx, "user_ratings", columns, func(out *wire.Copy) error {
		for user, err := range u.Users {
			if err != nil {
				return err
			}

			if err := out.Row(); err != nil {
				return err
			}

			out.Int8(dataset)
			out.Text(user.User)
			encodeRatings(out, user.Ratings)
			stored += int64(len(user.Ratings))
		}
		return nil
	})
	return stored, err
}

// encodeRatings writes a user's three arrays.
func encodeRatings(out *wire.Copy, ratings []Rating) {
	wire.ArrayOf(out, pgtype.TextOID, ratings, func(r *Rating) { out.Text(r.Item) })

	if hasValues(ratings) {
		wire.ArrayOf(out, pgtype.Float8OID, ratings, func(r *Rating) { out.Float8(r.Value) })
	} else {
		out.Null()
	}

	if hasTimes(ratings) {
		wire.ArrayOf(out, pgtype.TimestamptzOID, ratings, func(r *Rating) { out.Time(r.Time) })
	} else {
		out.Null()
	}
}

// decodeRatings reads a user's three arrays. It overwrites buffer, if that is large enough, rather than allocate.
func decodeRatings(buffer []Rating, items, values, times []byte) []Rating {
	ratings := slices.Grow(buffer[:0], wire.Len(items))
	for item := range wire.Texts(items) {
		ratings = append(ratings, Rating{Item: item, Value: 1})
	}

	ratings = wire.Fill(ratings, values, func(r *Rating, value []byte) { r.Value = wire.Float8(value) })
	return wire.Fill(ratings, times, func(r *Rating, value []byte) { r.Time = wire.Time(value) })
}

func hasValues(ratings []Rating) bool {
	return slices.ContainsFunc(ratings, func(r Rating) bool { return r.Value != 1 })
}

func hasTimes(ratings []Rating) bool {
	return slices.ContainsFunc(ratings, func(r Rating) bool { return !r.Time.IsZero() })
}

// A storeUsersFunc writes some users' ratings among the stored ones, and returns how many of those were replaced.
type storeUsersFunc func(ctx context.Context, tx pgx.Tx, dataset int64, users []UserRatings) (replaced int, err error)

func (u RatingsUpload) merge(ctx context.Context, tx pgx.Tx, dataset int64, storeUsers storeUsersFunc) (stored, added int64, err error) {
	var (
		chunk []UserRatings
		size  int
	)
	flush := func() error {
		replaced, err := storeUsers(ctx, tx, dataset, chunk)
		if err != nil {
			return err
		}

		stored += int64(size)
		added += int64(size - replaced)
		chunk, size = chunk[:0], 0
		return nil
	}

	for user, err := range u.Users {
		if err != nil {
			return 0, 0, err
		}

		chunk = append(chunk, UserRatings{User: user.User, Ratings: slices.Clone(user.Ratings)})
		size += len(user.Ratings)
		if size >= chunkRatings {
			if err := flush(); err != nil {
				return 0, 0, err
			}
		}
	}

	if err := flush(); err != nil {
		return 0, 0, err
	}
	return stored, added, nil
}

// storeUsers is the storeUsersFunc for distinct users, none of whose IDs has been merged.
func (u RatingsUpload) storeUsers(ctx context.Context, tx pgx.Tx, dataset int64, users []UserRatings) (replaced int, err error) {
	existing, err := insertNewUsers(ctx, tx, dataset, users)
	if err != nil {
		return 0, err
	}
	return u.mergeExistingUsers(ctx, tx, dataset, existing)
}

// insertNewUsers stores the users who have no row yet. It locks the rows of the others, and returns those users.
func insertNewUsers(ctx context.Context, tx pgx.Tx, dataset int64, users []UserRatings) ([]UserRatings, error) {
	var existing []UserRatings
	batch := &pgx.Batch{}
	for _, user := range users {
		arrays := newRatingArrays(user.Ratings)

		// DO UPDATE … WHERE false locks an existing row without writing or returning it.
		insert := batch.Queue(`
			INSERT INTO covisit.user_ratings (dataset_id, user_id, items, ratings, times) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (dataset_id, user_id) DO UPDATE SET items = NULL WHERE false
			RETURNING true`, dataset, user.User, arrays.items, arrays.values, arrays.times)
		insert.Query(func(inserted pgx.Rows) error {
			if !inserted.Next() {
				existing = append(existing, user)
			}
			return nil
		})
	}

	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return nil, fmt.Errorf("inserting ratings: %w", err)
	}
	return existing, nil
}

// mergeExistingUsers rewrites the rows of users, which the caller has locked, with their uploaded ratings merged in.
// It returns how many stored ratings were replaced.
func (u RatingsUpload) mergeExistingUsers(
	ctx context.Context, tx pgx.Tx, dataset int64, users []UserRatings,
) (replaced int, err error) {
	// Each user is merged as their row arrives, and the updates then go in a second round trip.
	var (
		reads, updates pgx.Batch
		refusal        error
	)
	for _, user := range users {
		read := reads.Queue(`
			SELECT items, ratings, times FROM covisit.user_ratings WHERE dataset_id = $1 AND user_id = $2`, dataset, user.User)
		read.QueryRow(func(row pgx.Row) error {
			var stored ratingArrays
			if err := row.Scan(&stored.items, &stored.values, &stored.times); err != nil {
				return err
			}

			merged, err := u.Merge(stored.ratings(), user)
			if err != nil {
				refusal = err
				return err
			}

			replaced += len(stored.items) + len(user.Ratings) - len(merged)

			arrays := newRatingArrays(merged)
			updates.Queue(`
				UPDATE covisit.user_ratings SET items = $3, ratings = $4, times = $5 WHERE dataset_id = $1 AND user_id = $2`,
				dataset, user.User, arrays.items, arrays.values, arrays.times)
			return nil
		})
	}

	err = tx.SendBatch(ctx, &reads).Close()
	if refusal != nil {
		return 0, refusal
	}
	if err != nil {
		return 0, fmt.Errorf("reading the ratings to merge with: %w", err)
	}

	if err := tx.SendBatch(ctx, &updates).Close(); err != nil {
		return 0, fmt.Errorf("updating ratings: %w", err)
	}
	return replaced, nil
}

// ratingArrays are a user's three arrays as pgx sends and scans them. A merge needs these, because a batch of
// statements cannot ask for the format that package wire reads.
type ratingArrays struct {
	items  []string
	values []float64
	times  []pgtype.Timestamptz
}

func newRatingArrays(ratings []Rating) ratingArrays {
	var arrays ratingArrays
	withValues := hasValues(ratings)
	withTimes := hasTimes(ratings)
	for _, r := range ratings {
		arrays.items = append(arrays.items, r.Item)
		if withValues {
			arrays.values = append(arrays.values, r.Value)
		}
		if withTimes {
			arrays.times = append(arrays.times, pgtype.Timestamptz{Time: r.Time, Valid: !r.Time.IsZero()})
		}
	}
	return arrays
}

func (a ratingArrays) ratings() []Rating {
	ratings := make([]Rating, len(a.items))
	for i, item := range a.items {
		ratings[i] = Rating{Item: item, Value: 1}
		if a.values != nil {
			ratings[i].Value = a.values[i]
		}
		if a.times != nil {
			ratings[i].Time = a.times[i].Time.UTC()
		}
	}
	return ratings
}

// RatingsOf returns a user's ratings as of now and, in the same round trip, the versions of the dataset's ratings.
func (s *Store) RatingsOf(ctx context.Context, dataset, user string) (Versions, []Rating, error) {
	versions, all, err := s.readRatings(ctx, dataset, []string{user}, ratingsRead{withTimes: true})
	if err != nil {
		return Versions{}, nil, err
	}
	if all[0] == nil {
		return versions, []Rating{}, nil
	}
	return versions, all[0], nil
}

// UntimedRatingsOf is RatingsOf without the ratings' times, and far cheaper for many callers at once.
func (s *Store) UntimedRatingsOf(ctx context.Context, dataset, user string) (Versions, []Rating, error) {
	versions, ratings, err := sharedRatingsOf(ctx, s.reads, dataset, user)
	if err != nil || !isLeftUnread(ratings) {
		return versions, ratings, err
	}

	versions, all, err := s.RatingsOfMany(ctx, dataset, []string{user})
	if err != nil {
		return Versions{}, nil, err
	}
	return versions, all[0], nil
}

// RatingsOfMany is UntimedRatingsOf for several users, in their order.
func (s *Store) RatingsOfMany(ctx context.Context, dataset string, users []string) (Versions, [][]Rating, error) {
	return s.readRatings(ctx, dataset, users, ratingsRead{})
}

// SizedRatings is one user's ratings, or only their size.
type SizedRatings struct {
	Ratings []Rating
	// Bytes is about the memory that the ratings take, or would take.
	Bytes int64
	// Unread says that the ratings were too many to read without being asked for.
	Unread bool
}

// ShortRatingsOf returns the users' ratings as of now, in their order, and the versions of the dataset's ratings.
// Of a user with more than a few thousand it returns only the size, so that the caller can make room for them first.
func (s *Store) ShortRatingsOf(
	ctx context.Context, dataset string, users []string, withTimes bool,
) (versions Versions, sized []SizedRatings, err error) {
	var all [][]Rating
	if len(users) == 1 && !withTimes {
		all = make([][]Rating, 1)
		versions, all[0], err = sharedRatingsOf(ctx, s.reads, dataset, users[0])
	} else {
		versions, all, err = s.readRatings(ctx, dataset, users, ratingsRead{withTimes: withTimes, onlyShort: true})
	}
	if err != nil {
		return Versions{}, nil, err
	}

	sized = make([]SizedRatings, len(users))
	for i, ratings := range all {
		if !isLeftUnread(ratings) {
			sized[i] = SizedRatings{Ratings: ratings, Bytes: decodedBytes(ratings)}
			continue
		}

		sized[i], err = s.measureRatings(ctx, versions.DatasetID, users[i])
		if err != nil {
			return Versions{}, nil, err
		}
	}
	return versions, sized, nil
}

const (
	// A short history's items take at most maxShortStoredBytes in the table, where they may be compressed, and its
	// ratings at most maxShortBytes in memory. The service's shortHistoryBytes must equal the second.
	maxShortStoredBytes = 32 << 10
	maxShortBytes       = 256 << 10

	ratingBytes = int64(unsafe.Sizeof(Rating{}))
)

// decodedBytes returns the memory that decodeRatings took. It keeps a copy of the array, in which each item has
// a length of 4 bytes before it.
func decodedBytes(ratings []Rating) int64 {
	bytes := (ratingBytes + 4) * int64(len(ratings))
	for i := range ratings {
		bytes += int64(len(ratings[i].Item))
	}
	return bytes
}

// measureRatings returns the size of a user's ratings without reading them.
func (s *Store) measureRatings(ctx context.Context, dataset int64, user string) (SizedRatings, error) {
	// Appending to the array has it decompressed. The sum gives a row even if the user has just been erased.
	sized := SizedRatings{Unread: true}
	err := s.pool.QueryRow(ctx, `
		SELECT coalesce(sum(pg_column_size(items || ''::text) + $3::bigint * cardinality(items)), 0)::bigint
		FROM covisit.user_ratings WHERE dataset_id = $1 AND user_id = $2`, dataset, user, ratingBytes).Scan(&sized.Bytes)
	if err != nil {
		return SizedRatings{}, fmt.Errorf("measuring a user's ratings: %w", err)
	}
	return sized, nil
}

// ratingsOfMany is the answer to a batch of requests for ratings.
type ratingsOfMany struct {
	versions Versions
	ratings  [][]Rating
}

// shortRatingsOfMany is the query that concurrent requests share. It leaves long histories unread.
func (s *Store) shortRatingsOfMany(ctx context.Context, dataset string, users []string) (ratingsOfMany, error) {
	versions, ratings, err := s.readRatings(ctx, dataset, users, ratingsRead{onlyShort: true})

	return ratingsOfMany{versions: versions, ratings: ratings}, err
}

// sharedRatingsOf returns a user's ratings, and their versions, from the dataset's next shared query.
func sharedRatingsOf(ctx context.Context, reads *readBatcher[ratingsOfMany], dataset, user string) (Versions, []Rating, error) {
	all, index, err := reads.ask(ctx, dataset, user)
	if err != nil {
		return Versions{}, nil, err
	}

	return all.versions, all.ratings[index], nil
}

// ratingsRead says what readRatings reads.
type ratingsRead struct{ withTimes, onlyShort bool }

// isLeftUnread reports whether readRatings passed over a user's ratings for being too many. It marks those by a slice
// that is empty but not nil.
func isLeftUnread(ratings []Rating) bool { return ratings != nil && len(ratings) == 0 }

// readRatings returns the versions of a dataset's ratings, and each user's ratings or nil, from one query.
func (s *Store) readRatings(
	ctx context.Context, dataset string, users []string, read ratingsRead,
) (Versions, [][]Rating, error) {
	maxStoredBytes := math.MaxInt32
	if read.onlyShort {
		maxStoredBytes = maxShortStoredBytes
	}

	// There is a row for each user, and every row starts with the versions. The subquery in unnest hides the number of
	// users from the planner, and LIMIT forces a look-up by key for each, so that one cached plan serves every call.
	rows, _ := s.pool.Query(ctx, `
		SELECT `+versionColumns+`, wanted.position, u.fits,
			CASE WHEN u.fits THEN u.items END, CASE WHEN u.fits THEN u.ratings END, CASE WHEN u.fits AND $4 THEN u.times END
		FROM `+versionTables+`
		LEFT JOIN unnest((SELECT $3::text[])) WITH ORDINALITY wanted (user_id, position) ON true
		LEFT JOIN LATERAL (
			SELECT items, ratings, times, pg_column_size(items) <= $5 AS fits FROM covisit.user_ratings
			WHERE dataset_id = d.id AND user_id = wanted.user_id LIMIT 1) u ON true
		WHERE d.name = $1`, binaryResults, dataset, KindRatings.model(), users, read.withTimes, maxStoredBytes)

	var (
		v          Versions
		hasDataset bool
	)
	all := make([][]Rating, len(users))
	err := eachRawRow(rows, "reading users' ratings", func(row [][]byte) error {
		if !hasDataset {
			hasDataset = true
			err := rows.Scan(&v.DatasetID, &v.Data, &v.Built, &v.BuiltAt, &v.JobID, &v.Catalog, nil, nil, nil, nil, nil)
			if err != nil {
				return fmt.Errorf("reading the versions of the ratings: %w", err)
			}
		}

		position, fits, items, values, times := row[6], row[7], row[8], row[9], row[10]
		if fits == nil {
			return nil // The user has no ratings.
		}

		bytes := int64(len(items)) + ratingBytes*int64(wire.Len(items))
		if items == nil || read.onlyShort && bytes > maxShortBytes {
			all[wire.Int8(position)-1] = []Rating{}
		} else {
			all[wire.Int8(position)-1] = decodeRatings(nil, items, values, times)
		}
		return nil
	})
	if err != nil {
		return Versions{}, nil, err
	}
	if !hasDataset {
		return Versions{}, nil, ErrNoDataset
	}
	return v, all, nil
}

// RatingsReader reads all of a dataset's ratings for a job.
type RatingsReader struct {
	DatasetID int64
	// Rows is about how many there are.
	Rows int64

	tx pgx.Tx
}

// RatingColumns are one user's ratings as parallel slices.
type RatingColumns struct {
	Items  [][]byte
	Values []float64
	// Times is empty where none was asked for or is known, and otherwise zero for a rating without one.
	Times []time.Time
}

// Ratings returns a reader of the dataset's ratings.
func (b *Build) Ratings() RatingsReader {
	return RatingsReader{DatasetID: b.DatasetID, Rows: b.rowCounts[KindRatings], tx: b.tx}
}

// EachUser calls visit with each user's ratings, which are valid only during the call. Users come in order
// of ID, so that the same data gives the same results however it was uploaded.
func (r RatingsReader) EachUser(ctx context.Context, withTimes bool, visit func(RatingColumns)) error {
	if err := preferIndexOrder(ctx, r.tx); err != nil {
		return err
	}

	rows, _ := r.tx.Query(ctx, `
		SELECT items, ratings, CASE WHEN $2 THEN times END FROM covisit.user_ratings
		WHERE dataset_id = $1 ORDER BY user_id`, binaryResults, r.DatasetID, withTimes)

	var user RatingColumns
	return eachRawRow(rows, "reading user_ratings", func(row [][]byte) error {
		user.Items = slices.AppendSeq(user.Items[:0], wire.Elements(row[0]))
		user.Values = wire.AppendFloat8s(user.Values[:0], row[1])
		for len(user.Values) < len(user.Items) {
			user.Values = append(user.Values, 1)
		}

		user.Times = wire.Fill(user.Times[:0], row[2], func(t *time.Time, value []byte) { *t = wire.Time(value) })

		visit(user)
		return nil
	})
}
