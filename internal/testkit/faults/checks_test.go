package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
)

var (
	errLostOrPartial = errors.New("a write is lost or partial")
	errRetry         = errors.New("a retry did not count exactly once")
	errStale         = errors.New("results did not catch up")
	errWrongResults  = errors.New("results differ from the model's")
)

// check is what follows every fault. Results come before retries, which would ask for new builds.
func (r *rig) check() error {
	ctx, cancel := context.WithTimeout(r.t.Context(), r.timeout)
	defer cancel()

	data := map[string]map[*kind]table{"own": {}, "shared": {}, "shop": {}}

	for _, w := range r.writers {
		stored, err := r.checkWhole(ctx, w)
		if err != nil {
			return err
		}
		maps.Copy(stored, data[w.dataset][w.kind])
		data[w.dataset][w.kind] = stored
	}

	_, data["shop"][ratings], data["shop"][events] = splitUsers(data["shop"][users])

	for _, dataset := range slices.Sorted(maps.Keys(data)) {
		tables := data[dataset]
		if err := r.awaitJobs(ctx, dataset); err != nil {
			return err
		}
		if err := r.awaitFresh(ctx, dataset, tables); err != nil {
			return err
		}

		err := r.checkResults(ctx, dataset, tables)
		for r.mayLag && errors.Is(err, errWrongResults) && ctx.Err() == nil {
			time.Sleep(10 * poll)
			err = r.checkResults(ctx, dataset, tables)
		}
		if err != nil {
			return err
		}
	}

	for _, w := range r.writers {
		if err := r.checkRetry(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

// checkWhole returns what is stored, if that is all that was acknowledged and all or none of what is in doubt.
func (r *rig) checkWhole(ctx context.Context, w *writer) (table, error) {
	stored, err := r.stored(ctx, w)
	if err != nil {
		return nil, err
	}

	without := differences(w.acknowledged, stored)
	switch {
	case w.inDoubt == nil && without == "":
	case w.inDoubt == nil:
		return nil, fmt.Errorf("%w: %s: %s", errLostOrPartial, w, without)
	case without == "":
		r.tally.add("writes in doubt, absent")
	default:
		if with := differences(w.inDoubt.after(w.acknowledged), stored); with != "" {
			return nil, fmt.Errorf("%w: %s: without the write in doubt, %s; with it, %s", errLostOrPartial, w, without, with)
		}
		r.tally.add("writes in doubt, whole")
	}
	return stored, nil
}

// checkRetry sends the write in doubt again or, without one, the last that was acknowledged.
func (r *rig) checkRetry(ctx context.Context, w *writer) error {
	if w.inDoubt != nil {
		w.acknowledge()
	}
	if w.last == nil {
		return nil
	}

	_, err := retry(ctx, func() ([]byte, error) { return send(w.request(ctx, r.servers[0].URL, w.last)) })
	if err != nil {
		return fmt.Errorf("%w: %s: %w", errRetry, w, err)
	}
	stored, err := r.stored(ctx, w)
	if err != nil {
		return err
	}
	if different := differences(w.acknowledged, stored); different != "" {
		return fmt.Errorf("%w: %s: %s", errRetry, w, different)
	}
	return nil
}

// awaitJobs waits until the dataset's jobs have ended, such as its merges, erasures and trainings.
func (r *rig) awaitJobs(ctx context.Context, dataset string) error {
	const unfinishedSQL = `SELECT id::text, j::text FROM covisit.river_job j WHERE finalized_at IS NULL AND args ->> 'dataset' = $1`

	for ; ; time.Sleep(poll * 10) {
		// A query that ctx interrupted would close the connection.
		unfinished, err := r.query(context.WithoutCancel(ctx), unfinishedSQL, dataset)
		if err != nil || len(unfinished) == 0 {
			return err
		}
		if ctx.Err() != nil {
			return fmt.Errorf("%w: unfinished jobs: %v", errStale, unfinished)
		}
	}
}

// awaitFresh waits until the dataset's results include every change, and checks its numbers of rows.
func (r *rig) awaitFresh(ctx context.Context, dataset string, data map[*kind]table) error {
	type holding struct {
		Rows  int
		Fresh bool
	}

	want := map[*kind]int{}
	for k, t := range data {
		want[k] = len(t)
	}
	var impressions int
	want[events], impressions = countEvents(data[events])

	for stale := true; stale; time.Sleep(poll * 10) {
		body, err := read(ctx, r.servers[0].URL+"/v1/datasets/"+dataset)
		if err != nil {
			return fmt.Errorf("%w: %w; unfinished jobs: %v", errStale, err, r.unfinishedJobs())
		}

		var summary struct {
			Ratings, Items, Texts, Restaurants, Shops, Events *holding
			ForYou                                            *holding `json:"for_you"`
			Impressions                                       int
		}
		if err := json.Unmarshal(body, &summary); err != nil {
			return err
		}
		if summary.Impressions != impressions {
			return fmt.Errorf("%w: %s counts %d impressions, not %d", errWrongResults, dataset, summary.Impressions, impressions)
		}

		stale = summary.ForYou != nil && !summary.ForYou.Fresh
		for k, h := range map[*kind]*holding{
			ratings: summary.Ratings,
			catalog: summary.Items,
			texts:   summary.Texts,
			dishes:  summary.Restaurants,
			shops:   summary.Shops,
			events:  summary.Events,
		} {
			if h == nil {
				h = &holding{Fresh: true}
			}
			if h.Rows != want[k] {
				return fmt.Errorf("%w: %s counts %d rows of %s, not %d", errWrongResults, dataset, h.Rows, k.name, want[k])
			}
			stale = stale || !h.Fresh
		}
	}
	return nil
}

func countEvents(data table) (others, impressions int) {
	for _, e := range parseEvents(data) {
		if e.eventType == "impression" {
			impressions += e.count
		} else {
			others += e.count
		}
	}
	return others, impressions
}

// checkResults compares every server's lists with those that the data should give.
func (r *rig) checkResults(ctx context.Context, dataset string, data map[*kind]table) error {
	for _, e := range expectations(data) {
		answers := map[string]table{}
		var err error
		if e.path == relatedPath {
			answers[relatedSQL], err = r.query(ctx, relatedSQL, dataset)
		}
		for _, server := range r.servers {
			if err == nil {
				url := server.URL + "/v1/datasets/" + dataset + "/" + e.path
				answers[url], err = list(ctx, url, e.fields)
			}
		}
		if err != nil {
			return err
		}

		for source, got := range answers {
			if different := differences(e.want, got); different != "" {
				return fmt.Errorf("%w: %s: %s", errWrongResults, source, different)
			}
		}
	}
	return nil
}

func (r *rig) stored(ctx context.Context, w *writer) (table, error) {
	stored, err := r.query(ctx, w.kind.stored, w.dataset)
	maps.DeleteFunc(stored, func(key, _ string) bool { return !strings.HasPrefix(key, w.prefix) })
	return stored, err
}

func (r *rig) query(ctx context.Context, sql string, args ...any) (table, error) {
	var key, value string
	t := table{}
	rows, _ := r.sql.Query(ctx, sql, args...)
	_, err := pgx.ForEachRow(rows, []any{&key, &value}, func() error {
		t[key] = value
		return nil
	})
	return t, err
}

func (r *rig) unfinishedJobs() table {
	jobs, _ := r.query(r.t.Context(), `SELECT id::text, j::text FROM covisit.river_job j WHERE state <> 'completed'`)
	return jobs
}

// A row is an object of an answer.
type row map[string]json.RawMessage

// list returns some fields of an answer's rows, by the first of those.
func list(ctx context.Context, url string, fields []string) (table, error) {
	readRows := listRows
	if strings.HasSuffix(url, "/report") {
		readRows = reportRows
	}
	rows, err := readRows(ctx, url)

	t := table{}
	for _, row := range rows {
		var values []string
		for _, field := range fields {
			values = append(values, strings.Trim(string(row[field]), `"`))
		}
		t[values[0]] = strings.Join(values[1:], ",")
	}
	return t, err
}

func listRows(ctx context.Context, url string) ([]row, error) {
	body, err := read(ctx, url+"&limit=1000")
	if err != nil {
		return nil, err
	}

	var answer struct{ Results []row }
	err = json.Unmarshal(body, &answer)
	return answer.Results, err
}

// reportRows returns a report's days, and then its totals as a row without a day.
func reportRows(ctx context.Context, url string) ([]row, error) {
	body, err := read(ctx, url)
	if err != nil {
		return nil, err
	}

	var (
		report struct{ Days []row }
		totals row
	)
	err = errors.Join(json.Unmarshal(body, &report), json.Unmarshal(body, &totals))
	return append(report.Days, totals), err
}

func read(ctx context.Context, url string) ([]byte, error) {
	return retry(ctx, func() ([]byte, error) { return get(ctx, url) })
}

// retry repeats a request for as long as it is told to.
func retry(ctx context.Context, request func() ([]byte, error)) ([]byte, error) {
	for {
		if body, err := request(); !errors.Is(err, errUnavailable) || ctx.Err() != nil {
			return body, err
		}
		time.Sleep(poll)
	}
}
