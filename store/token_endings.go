package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/internal/storelimits"
	"github.com/covisit/covisit/store/internal/pg"
)

// Tokens are signed and not stored, so only their endings are here. A merge or an erasure ends the tokens of a user, and
// deleting a dataset ends all of its own. Endings are numbered in the order of their commits. A token holds the newest
// number at its making, and a later ending of its user or its dataset ends it, whatever any server's clock says.

const (
	// allUsers stands for the user in the ending of a whole dataset's tokens. No user has an empty ID.
	allUsers = ""
	// clockMicrosSQL is the database's time, in the unit of an ending's number.
	clockMicrosSQL = `(extract(epoch FROM clock_timestamp()) * 1000000)::bigint`
)

// ErrTokenEnded says that a token's user has been merged or erased, or its dataset deleted.
var ErrTokenEnded = errors.New("the token has ended")

// TokenSubjects returns the subjects whose endings concern a user's tokens: the user, and the whole dataset.
func (s *Store) TokenSubjects(dataset, user string) [2]int64 {
	return [2]int64{s.tokenSubject(dataset, user), s.tokenSubject(dataset, allUsers)}
}

// tokenSubject is short, since every server holds all endings in memory. Among a million of them, a token still meets
// another user's by a chance of only 1 in 10^13.
func (s *Store) tokenSubject(dataset, user string) int64 {
	hash := s.secret.key("tokens of " + dataset + " " + user)

	return int64(binary.BigEndian.Uint64(hash))
}

// endTokens ends the present tokens of some users, who must differ. It must be the last step of its transaction, because
// all other endings wait until that commits. The caller defers noteTokensEnded.
func (s *Store) endTokens(ctx context.Context, tx pgx.Tx, dataset string, users ...string) error {
	if len(users) == 0 {
		return nil
	}

	subjects := make([]int64, len(users))
	for i, user := range users {
		subjects[i] = s.tokenSubject(dataset, user)
	}

	// The clock keeps the numbers rising when old rows have expired, and when the database is restored from a backup.
	batch := &pgx.Batch{}
	tokenEndingsLock.QueueExclusive(batch)
	batch.Queue(`
		INSERT INTO covisit.token_endings (subject, number)
		SELECT unnest($1::bigint[]), (SELECT greatest(max(number) + 1, `+clockMicrosSQL+`) FROM covisit.token_endings)
		ON CONFLICT (subject) DO UPDATE SET number = excluded.number`, subjects)
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return fmt.Errorf("ending tokens: %w", err)
	}
	return nil
}

// endTokensIfNoRecord passes on the error of a user's erasure. One that found nothing has been rolled back, but the user
// may be a visitor who has a token and has sent nothing yet, so it ends their tokens all the same.
func (s *Store) endTokensIfNoRecord(ctx context.Context, e erasure, erasureErr error) error {
	if e.users == nil || !errors.Is(erasureErr, ErrNoRecord) {
		return erasureErr
	}

	err := s.writeTo(ctx, e.Dataset, wholeDataset, func(tx pgx.Tx) error {
		return s.endTokens(ctx, tx, e.Dataset, e.users.sorted()...)
	})
	if err != nil {
		return err
	}
	return erasureErr
}

// noteTokensEnded follows every transaction that calls endTokens. Even one that reports an error may have been committed.
func (s *Store) noteTokensEnded() { s.tokensEndedAt.Store(new(time.Now())) }

// TokensEndedAt returns when this Store last may have ended tokens, or the zero time. It makes no query.
func (s *Store) TokensEndedAt() time.Time {
	endedAt := s.tokensEndedAt.Load()
	if endedAt == nil {
		return time.Time{}
	}
	return *endedAt
}

// TokenEndings calls visit with each ending whose number is above after, in order. Several may have one number.
func (s *Store) TokenEndings(ctx context.Context, after int64, visit func(subject, number int64) error) error {
	return s.readPromptly(ctx, func(db pg.DB) error {
		var subject, number int64

		rows, _ := db.Query(ctx, `SELECT subject, number FROM covisit.token_endings WHERE number > $1 ORDER BY number`, after)
		_, err := pgx.ForEachRow(rows, []any{&subject, &number}, func() error { return visit(subject, number) })
		if err != nil {
			return fmt.Errorf("reading the endings of tokens: %w", err)
		}
		return nil
	})
}

// NewestTokenEndings returns the number of the newest ending of all, and of the newest that concerns a user's tokens, as
// of one moment at which the dataset exists. Either is 0 if there is none.
func (s *Store) NewestTokenEndings(ctx context.Context, dataset, user string) (ofAll, ofUser int64, err error) {
	subjects := s.TokenSubjects(dataset, user)

	err = s.pool.QueryRow(ctx, `
		SELECT (SELECT coalesce(max(number), 0) FROM covisit.token_endings),
		       coalesce(greatest((SELECT number FROM covisit.token_endings WHERE subject = $2),
		                         (SELECT number FROM covisit.token_endings WHERE subject = $3)), 0)
		FROM covisit.datasets WHERE name = $1`, dataset, subjects[0], subjects[1]).Scan(&ofAll, &ofUser)
	if err != nil {
		return 0, 0, ifNoRows(ErrNoDataset, fmt.Errorf("reading the newest endings of tokens: %w", err))
	}
	return ofAll, ofUser, nil
}

// TokenCheck has an upload of events dropped if the token that sent it has ended by the time of its commit. A server
// hears of an ending up to a second late, and that must bring back neither an erased user nor a deleted dataset.
type TokenCheck struct {
	User string
	// LastEnding is the number of the newest ending when the token was made.
	LastEnding int64
}

// TokenCheckAt returns the check of a token that was made for a user at a time. It is only as exact as the caller's clock
// agrees with the database's.
func TokenCheckAt(user string, at time.Time) *TokenCheck {
	return &TokenCheck{User: user, LastEnding: at.UnixMicro()}
}

// findEndedTokens tells, under the lock of the dataset's events, which uploads' tokens have ended. If that is all of them
// it returns ErrTokenEnded, so that the transaction is rolled back and creates no dataset.
func (s *Store) findEndedTokens(ctx context.Context, tx pgx.Tx, uploads []EventsUpload) ([]bool, error) {
	var all []int64
	subjects := make([][2]int64, len(uploads))
	for i, upload := range uploads {
		if upload.Token != nil {
			subjects[i] = s.TokenSubjects(upload.Dataset, upload.Token.User)
			all = append(all, subjects[i][:]...)
		}
	}

	hasEnded := make([]bool, len(uploads))
	if len(all) == 0 {
		return hasEnded, nil
	}

	endings, err := lookUpTokenEndings(ctx, tx, all)
	if err != nil {
		return nil, err
	}

	for i, upload := range uploads {
		hasEnded[i] = upload.Token != nil && max(endings[subjects[i][0]], endings[subjects[i][1]]) > upload.Token.LastEnding
	}

	if !slices.Contains(hasEnded, false) {
		return nil, ErrTokenEnded
	}
	return hasEnded, nil
}

// lookUpTokenEndings returns the numbers of those of some subjects that have an ending.
func lookUpTokenEndings(ctx context.Context, tx pgx.Tx, subjects []int64) (map[int64]int64, error) {
	var subject, number int64
	endings := map[int64]int64{}

	rows, _ := tx.Query(ctx, `SELECT subject, number FROM covisit.token_endings WHERE subject = ANY ($1)`, subjects)
	_, err := pgx.ForEachRow(rows, []any{&subject, &number}, func() error {
		endings[subject] = number
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("looking up the endings of tokens: %w", err)
	}
	return endings, nil
}

// expireTokenEndings deletes the endings whose tokens have all expired. It passes over rows that are being written, so
// that it cannot deadlock with an erasure of many users.
func (s *Store) expireTokenEndings(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, `
		DELETE FROM covisit.token_endings WHERE subject IN (
			SELECT subject FROM covisit.token_endings WHERE number < (SELECT `+clockMicrosSQL+` - $1)
			FOR UPDATE SKIP LOCKED)`, storelimits.TokenEndingLifetime.Microseconds())
	if err != nil {
		return fmt.Errorf("expiring the endings of tokens: %w", err)
	}
	return nil
}
