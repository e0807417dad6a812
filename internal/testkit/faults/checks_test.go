package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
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

	data := map[string]map[*kind]table{"own": {}, "shared": {}}

	for _, w := range r.writers {
		stored, err := r.checkWhole(ctx, w)
		if err != nil {
			return err
		}
		maps.Copy(stored, data[w.dataset][w.kind])
		data[w.dataset][w.kind] = stored
	}

	for dataset, tables := range data {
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

// awaitFresh waits until the dataset's results include every change, and checks its numbers of rows.
func (r *rig) awaitFresh(ctx context.Context, dataset string, data map[*kind]table) error {
	type holding struct {
		Rows  int
		Fresh bool
	}
	var summary struct{ Ratings, Items, Texts, Restaurants, Events *holding }
	for stale := true; stale; time.Sleep(poll * 10) {
		body, err := read(ctx, r.servers[0].URL+"/v1/datasets/"+dataset)
		if err != nil {
			return fmt.Errorf("%w: %w; unfinished jobs: %v", errStale, err, r.unfinishedJobs())
		}
		if err := json.Unmarshal(body, &summary); err != nil {
			return err
		}

		stale = false
		for k, h := range map[*kind]*holding{
			ratings: summary.Ratings,
			catalog: summary.Items,
			texts:   summary.Texts,
			dishes:  summary.Restaurants,
			events:  summary.Events,
		} {
			rows := len(data[k])
			if k == events {
				rows = 0
				for _, count := range data[k] {
					rows += number(count)
				}
			}

			if h == nil {
				h = &holding{Fresh: true}
			}
			if h.Rows != rows {
				return fmt.Errorf("%w: %s counts %d rows of %s, not %d", errWrongResults, dataset, h.Rows, k.route, rows)
			}
			stale = stale || !h.Fresh
		}
	}
	return nil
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
				url := server.URL + "/v1/datasets/" + dataset + "/" + e.path + "&limit=1000"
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

func list(ctx context.Context, url string, fields []string) (table, error) {
	body, err := read(ctx, url)
	if err != nil {
		return nil, err
	}

	var answer struct{ Results []map[string]json.RawMessage }
	err = json.Unmarshal(body, &answer)
	t := table{}
	for _, row := range answer.Results {
		var values []string
		for _, field := range fields {
			values = append(values, strings.Trim(string(row[field]), `"`))
		}
		t[values[0]] = strings.Join(values[1:], ",")
	}
	return t, err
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
