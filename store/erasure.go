package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/covisit/covisit/store/internal/jobs"
)

// An erasure has two parts. Erase removes a record from the data at once, and requests a build of every model that
// read it. A job then waits for those builds, and for any copy in Redis, so that the caller has one thing to watch.

// Erasure names a record to remove: a user, an item, with both a rating, or else a text or a restaurant.
type Erasure struct {
	Dataset                      string
	User, Item, Text, Restaurant string
	// Hurry makes the builds urgent, so that they skip the cooldown.
	Hurry bool
}

// An erasure is an Erasure as it is carried out, which can be of many users.
type erasure struct {
	Erasure
	// named are the users whom the caller has named. It is nil for any other record.
	named []string
	// users are the IDs to remove with all that they have: the named ones, and once merged has been read, those in it.
	users userSet
	// merged has every ID that has been merged into the same user as a named one, or into a named one.
	merged mergedIDs
	// bulk says that finding nothing is no error, so that a request can be repeated.
	bulk bool
}

// removeFunc takes a record out of one kind of a dataset's data, and returns how many rows that was.
type removeFunc func(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error)

// A removal is the part of an erasure that concerns one kind of data.
type removal struct {
	kind   Kind
	remove removeFunc
	// exclusive keeps uploads of the kind out meanwhile.
	exclusive bool
	// leavesTombstone says that the row stays for now, so that the holding's number of rows does not fall yet.
	leavesTombstone bool
}

func (r removal) lock(ctx context.Context, tx pgx.Tx, dataset int64) error {
	if r.exclusive {
		return dataLock(dataset, r.kind).Exclusive(ctx, tx)
	}
	return dataLock(dataset, r.kind).Shared(ctx, tx)
}

// removals returns the erasure's parts. Their kinds always come in the same order, which is that of locking.
func (e erasure) removals() []removal {
	switch {
	case e.users != nil:
		return []removal{
			// An upload locks its users in order, and a DELETE in any order, so with several users they could deadlock.
			{kind: KindRatings, remove: e.users.removeRatings, exclusive: len(e.users) > 1},
			{kind: KindEvents, remove: eventsOfUsers(e.users).erase, exclusive: true},
		}
	case e.User != "":
		return []removal{{kind: KindRatings, remove: e.removeRatings}}
	case e.Item != "":
		return []removal{
			{kind: KindRatings, remove: e.removeRatings, exclusive: true},
			{kind: KindEvents, remove: eventsOfItem(e.Item).erase, exclusive: true},
			{kind: KindItems, remove: e.writeTombstone, exclusive: true, leavesTombstone: true},
		}
	case e.Text != "":
		return []removal{{kind: KindTexts, remove: e.removeText, exclusive: true}}
	default:
		return []removal{
			{kind: KindRestaurants, remove: e.removeRestaurant, exclusive: true},
			{kind: KindShops, remove: e.removeShop, exclusive: true},
		}
	}
}

// erasureJob is the type of a job that waits for an erasure's builds.
const erasureJob = "erase"

// erasureArgs are the arguments of an erasure's job. They do not name what was erased, since jobs are kept.
type erasureArgs struct {
	jobArgs
	// Versions has, for each model to wait for, the first input version that lacks the record.
	// The catalog's is also the version of the tombstone, if there is one.
	Versions    map[ModelName]int64 `json:"versions"`
	Removed     map[Kind]int64      `json:"removed"`
	BadMessages int64               `json:"bad_messages"`
	Pins        int64               `json:"pins,omitempty"`
	Impressions int64               `json:"impressions,omitempty"`
	Merges      int64               `json:"merges,omitempty"`
	// UsersFound is how many of a bulk erasure's users had anything to remove. It is nil for any other erasure.
	UsersFound *int `json:"users_found,omitempty"`
	// Epoch is the first of the dataset's events that lacks the record, which a copy of the live lists must reach.
	// It is nil if the erasure cannot concern those lists.
	Epoch *int64 `json:"epoch,omitempty"`
}

// Kind implements jobs.Args.
func (erasureArgs) Kind() string { return erasureJob }

// Erase removes a record from the data, and returns a job that is done once it is gone from the results too.
// It returns ErrNoRecord if there was nothing to remove. A user goes with all the IDs that merges have joined to theirs.
func (s *Store) Erase(ctx context.Context, e Erasure) (Job, error) {
	if e.User != "" && e.Item == "" {
		return s.erase(ctx, erasure{Erasure: e, named: []string{e.User}, users: newUserSet(e.User)})
	}
	return s.erase(ctx, erasure{Erasure: e})
}

// EraseUsers is Erase for many users, with one job and one build of each model. It is no error if none of the
// users is found. hurry is as in an Erasure.
func (s *Store) EraseUsers(ctx context.Context, dataset string, users []string, hurry bool) (Job, error) {
	e := Erasure{Dataset: dataset, Hurry: hurry}
	return s.erase(ctx, erasure{Erasure: e, named: users, users: newUserSet(users...), bulk: true})
}

func (s *Store) erase(ctx context.Context, e erasure) (Job, error) {
	defer s.noteTokensEnded()

	var job Job
	err := s.writeTo(ctx, e.Dataset, e.removals()[0].kind, func(tx pgx.Tx) error {
		dataset, err := lockDataset(ctx, tx, e.Dataset)
		if err != nil {
			return err
		}

		if e.users != nil {
			e.merged, err = e.users.addMergedIDs(ctx, tx, dataset.ID)
			if err != nil {
				return err
			}
		}

		args, changes, err := e.removeFromData(ctx, tx, dataset)
		if err != nil {
			return err
		}

		if e.isOfItem() {
			args.Pins, err = removePins(ctx, tx, dataset.ID, e.Item)
			if err != nil {
				return err
			}
		}

		onlyModelHasIt := false
		if e.isOfItem() && len(changes) == 0 {
			onlyModelHasIt, err = forYouHasItem(ctx, tx, dataset.ID, e.Item)
			if err != nil {
				return err
			}
		}

		if !e.bulk && !onlyModelHasIt && len(args.removedCounts()) == 0 {
			return ErrNoRecord
		}

		if e.bulk {
			args.UsersFound = new(e.countFound())
			changes, err = s.addStaleKinds(ctx, tx, dataset.ID, e.removals(), changes)
			if err != nil {
				return err
			}
		}

		if e.bulk || args.Removed[KindEvents] > 0 || args.Removed[KindItems] > 0 {
			args.Epoch, err = currentEpoch(ctx, tx, dataset.ID)
			if err != nil {
				return err
			}
		}

		if onlyModelHasIt {
			args.Versions, err = s.retrainWithout(ctx, tx, dataset, e.Hurry)
		} else {
			args.Versions, err = s.rebuildWithout(ctx, tx, dataset, changes, e.Hurry)
		}
		if err != nil {
			return err
		}
		if args.Removed[KindItems] > 0 {
			if err := s.dropOrKeepTombstone(ctx, tx, dataset, args.Versions); err != nil {
				return err
			}
		}

		id, err := s.queue.Insert(ctx, tx, args, jobs.InsertOptions{Queue: jobs.ErasureQueue})
		if err != nil {
			return err
		}

		job, err = jobByID(ctx, tx, id)
		if err != nil {
			return err
		}
		return s.endTokens(ctx, tx, e.Dataset, e.users.sorted()...)
	})
	return job, s.endTokensIfNoRecord(ctx, e, err)
}

// removeFromData carries out the removals. It returns the job's arguments, still without their versions,
// and the changes to record.
func (e erasure) removeFromData(
	ctx context.Context, tx pgx.Tx, dataset datasetRef,
) (erasureArgs, []holdingChange, error) {
	args := erasureArgs{Removed: map[Kind]int64{}}
	var changes []holdingChange

	for _, r := range e.removals() {
		if err := r.lock(ctx, tx, dataset.ID); err != nil {
			return erasureArgs{}, nil, err
		}

		removed, err := r.remove(ctx, tx, dataset.ID)
		if err != nil {
			return erasureArgs{}, nil, fmt.Errorf("erasing from the %s of %s: %w", r.kind, dataset.Name, err)
		}
		if removed == 0 {
			continue
		}

		args.Removed[r.kind] = removed
		change := holdingChange{kind: r.kind}
		if !r.leavesTombstone {
			change.rows = -removed
		}
		changes = append(changes, change)
	}

	var err error
	args.BadMessages, err = e.removeBadMessages(ctx, tx, dataset.ID)
	if err != nil {
		return erasureArgs{}, nil, err
	}

	args.Impressions, err = e.removeImpressions(ctx, tx, dataset.ID)
	if err != nil {
		return erasureArgs{}, nil, err
	}

	args.Merges, err = e.merged.delete(ctx, tx, dataset.ID)
	if err != nil {
		return erasureArgs{}, nil, err
	}

	// The job's kind is the first that lost rows. If none did, at most bad messages, impressions and merges have gone.
	kind := KindEvents
	if len(changes) > 0 {
		kind = changes[0].kind
	}
	args.jobArgs = newJobArgs(dataset, kind)
	return args, changes, nil
}

// countFound returns how many of the named users had anything to remove. A merge counts for both of its IDs.
func (e erasure) countFound() int {
	for id, into := range e.merged {
		e.users.markFound(id)
		e.users.markFound(into)
	}

	count := 0
	for user := range newUserSet(e.named...) {
		if e.users[user] {
			count++
		}
	}
	return count
}

// isOfItem reports whether the erasure is of an item with all that it has, and not of one rating.
func (e erasure) isOfItem() bool { return e.Item != "" && e.User == "" }

// removesEvents reports whether the erasure is of users or of an item.
func (e erasure) removesEvents() bool {
	return slices.ContainsFunc(e.removals(), func(r removal) bool { return r.kind == KindEvents })
}

// removeBadMessages deletes those that mention the record, if events go too: a bad message is an event that could not
// be read.
func (e erasure) removeBadMessages(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
	switch {
	case !e.removesEvents():
		return 0, nil
	case e.users != nil:
		return deleteBadMessagesMentioning(ctx, tx, dataset, e.users.sorted(), e.users.markFound)
	default:
		return deleteBadMessagesMentioning(ctx, tx, dataset, []string{e.Item}, func(string) {})
	}
}

// removeImpressions deletes the record's, if events go too. No model reads them, so that calls for no build.
func (e erasure) removeImpressions(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
	switch {
	case !e.removesEvents():
		return 0, nil
	case e.users != nil:
		return deleteImpressions(ctx, tx, dataset, eventsOfUsers(e.users))
	default:
		return deleteImpressions(ctx, tx, dataset, eventsOfItem(e.Item))
	}
}

// addStaleKinds adds a change of no rows for each kind that lost none, but that a stale model reads. The erasure may
// repeat one whose builds are still to come, and its job must not be done while the results have the users.
func (s *Store) addStaleKinds(
	ctx context.Context, tx pgx.Tx, dataset int64, removals []removal, changes []holdingChange,
) ([]holdingChange, error) {
	// The changes are put in the order of the removals, which is that of locking.
	var all []holdingChange
	for _, r := range removals {
		i := slices.IndexFunc(changes, func(c holdingChange) bool { return c.kind == r.kind })
		if i >= 0 {
			all = append(all, changes[i])
			continue
		}

		var stale bool
		err := tx.QueryRow(ctx, `
			SELECT EXISTS (
				SELECT FROM covisit.holdings h JOIN covisit.models m USING (dataset_id)
				WHERE dataset_id = $1 AND h.kind = $2 AND m.name = ANY ($3) AND `+awaitsBuild+`)`,
			dataset, r.kind, s.models.Load().readersOf(r.kind)).Scan(&stale)
		if err != nil {
			return nil, fmt.Errorf("finding the builds that are owed: %w", err)
		}

		if stale {
			all = append(all, holdingChange{kind: r.kind})
		}
	}
	return all, nil
}

// rebuildWithout records the changes that an erasure made, and requests a build of every model that reads them.
// It returns the version that each must reach.
func (s *Store) rebuildWithout(
	ctx context.Context, tx pgx.Tx, dataset datasetRef, changes []holdingChange, isAwaited bool,
) (map[ModelName]int64, error) {
	stale, err := s.recordChanges(ctx, tx, dataset.ID, changes...)
	if err != nil {
		return nil, err
	}
	return s.requestErasureBuilds(ctx, tx, dataset, stale, isAwaited)
}

// retrainWithout is rebuildWithout for an item that has left the data already, and that only the Trained models have.
func (s *Store) retrainWithout(ctx context.Context, tx pgx.Tx, dataset datasetRef, isAwaited bool) (map[ModelName]int64, error) {
	models := s.models.Load()
	stale, err := models.raiseVersions(ctx, tx, &pgx.Batch{}, dataset.ID, models.trained())
	if err != nil {
		return nil, err
	}
	return s.requestErasureBuilds(ctx, tx, dataset, stale, isAwaited)
}

func (s *Store) requestErasureBuilds(
	ctx context.Context, tx pgx.Tx, dataset datasetRef, stale []staleModel, isAwaited bool,
) (map[ModelName]int64, error) {
	versions := map[ModelName]int64{}
	for _, model := range stale {
		if model.Trained {
			if err := model.requireReplacement(ctx, tx, dataset.ID); err != nil {
				return nil, err
			}
		}

		if _, err := s.requestBuild(ctx, tx, dataset, model, erasurePriority(isAwaited)); err != nil {
			return nil, err
		}
		versions[model.Name] = model.inputVersion
	}
	return versions, nil
}

func (e Erasure) removeText(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
	if err := forgetNotesQuoting(ctx, tx, dataset, KindTexts, e.Text); err != nil {
		return 0, err
	}

	return scanRemoved(tx.QueryRow(ctx, `
		DELETE FROM covisit.named_texts WHERE dataset_id = $1 AND name = $2
		RETURNING 1`, dataset, e.Text))
}

func (e Erasure) removeRestaurant(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
	return scanRemoved(tx.QueryRow(ctx, `
		DELETE FROM covisit.restaurant_dishes WHERE dataset_id = $1 AND restaurant_id = $2
		RETURNING cardinality(dish_ids)`, dataset, e.Restaurant))
}

func (e Erasure) removeShop(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
	if err := forgetNotesQuoting(ctx, tx, dataset, KindShops, e.Restaurant); err != nil {
		return 0, err
	}

	return scanRemoved(tx.QueryRow(ctx, `
		DELETE FROM covisit.shop_records WHERE dataset_id = $1 AND restaurant_id = $2
		RETURNING 1`, dataset, e.Restaurant))
}

// scanRemoved reads how many records a deleted row held, which is 0 if there was no such row.
func scanRemoved(row pgx.Row) (int64, error) {
	var records int64
	err := row.Scan(&records)
	if errors.Is(err, pgx.ErrNoRows) {
		return 0, nil
	}
	return records, err
}

// removeRatings takes an item from one user's ratings or, without a user, from everybody's.
func (e Erasure) removeRatings(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
	const position = `array_position(items, $2)`
	where := `dataset_id = $1 AND $2 = ANY (items)`
	args := []any{dataset, e.Item}
	if e.User != "" {
		where += ` AND user_id = $3`
		args = append(args, e.User)
	}

	rows, _ := tx.Query(ctx, `
		UPDATE covisit.user_ratings SET
			items = array_remove(items, $2),
			ratings = ratings[:`+position+` - 1] || ratings[`+position+` + 1:],
			times = times[:`+position+` - 1] || times[`+position+` + 1:]
		WHERE `+where+`
		RETURNING user_id, items = '{}'`, args...)
	var (
		user    string
		isEmpty bool
		emptied []string
	)
	updated, err := pgx.ForEachRow(rows, []any{&user, &isEmpty}, func() error {
		if isEmpty {
			emptied = append(emptied, user)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}

	_, err = tx.Exec(ctx, `DELETE FROM covisit.user_ratings WHERE dataset_id = $1 AND user_id = ANY ($2)`, dataset, emptied)
	return updated.RowsAffected(), err
}

// erase deletes the events that the filter picks. They may have been counted, so it also raises the stream's epoch,
// which has every server count afresh.
func (f eventFilter) erase(ctx context.Context, tx pgx.Tx, dataset int64) (int64, error) {
	removed, err := deleteEvents(ctx, tx, dataset, f)
	if err != nil || removed == 0 {
		return 0, err
	}

	_, err = tx.Exec(ctx, `
		UPDATE covisit.event_streams SET
			epoch = epoch + 1, changed_at = now(),
			newest = (SELECT max(newest) FROM covisit.event_batches WHERE dataset_id = $1)
		WHERE dataset_id = $1`, dataset)
	return removed, err
}

// workOnErasure ends an erasure's job if its builds have ended, and Redis has followed or been waited for long enough.
// Otherwise the job snoozes, and holds no worker.
func (s *Store) workOnErasure(ctx context.Context, attempt *jobs.Attempt, _ erasureArgs) error {
	return attempt.Run(ctx, func(ctx context.Context, tx pgx.Tx) (json.RawMessage, error) {
		var args erasureArgs
		if err := attempt.ReadArgs(ctx, tx, &args); err != nil {
			return nil, err
		}

		if err := awaitBuilds(ctx, tx, args, attempt.QueuedAt); err != nil {
			return nil, err
		}

		copyReached, err := awaitCopy(ctx, tx, args)
		if err != nil {
			return nil, err
		}
		if !copyReached {
			s.log.WarnContext(ctx, "an erasure has not reached Redis", "job", attempt.JobID, "dataset", args.Dataset)
		}

		if args.Removed[KindItems] == 0 {
			return args.result(copyReached)
		}

		rebuilds, err := s.dropLeftoverTombstone(ctx, tx, args)
		if err != nil {
			return nil, err
		}
		if len(rebuilds) == 0 {
			return args.result(copyReached)
		}

		// These builds cannot start until this transaction commits, so a later attempt waits for them.
		maps.Copy(args.Versions, rebuilds)
		return nil, jobs.Continue(args)
	})
}

// awaitBuilds returns nil if every model has reached its version. Otherwise its error snoozes the erasure's job or,
// if a build has failed or been cancelled, fails it.
func awaitBuilds(ctx context.Context, tx pgx.Tx, args erasureArgs, erasedAt time.Time) error {
	const status = "the record is gone from the data but not yet from the results"

	for name, version := range args.Versions {
		if err := awaitBuild(ctx, tx, args.DatasetID, name, version, erasedAt, status); err != nil {
			return err
		}
	}
	return nil
}

// erasureResult is what an erasure's job shows once it is done.
type erasureResult struct {
	Removed    map[string]int64 `json:"removed"`
	UsersFound *int             `json:"users_found,omitempty"`
	Warning    string           `json:"warning,omitempty"`
}

const copyWarning = "Redis has not followed, and may still hold what was erased. " +
	"A server with --redis-url removes that once it can; its log has the cause."

// removedCounts returns how many records of each sort were removed, but for the sorts that lost none.
func (a erasureArgs) removedCounts() map[string]int64 {
	removed := map[string]int64{}
	for kind, rows := range a.Removed {
		name := string(kind)
		if kind == KindRestaurants {
			name = "dishes"
		}
		removed[name] = rows
	}
	if a.BadMessages > 0 {
		removed["bad_messages"] = a.BadMessages
	}
	if a.Pins > 0 {
		removed["pins"] = a.Pins
	}
	if a.Impressions > 0 {
		removed["impressions"] = a.Impressions
	}
	if a.Merges > 0 {
		removed["merges"] = a.Merges
	}
	return removed
}

// result returns the job's erasureResult.
func (a erasureArgs) result(copyReached bool) (json.RawMessage, error) {
	result := erasureResult{Removed: a.removedCounts(), UsersFound: a.UsersFound}
	if !copyReached {
		result.Warning = copyWarning
	}
	return json.Marshal(result)
}
