-- +goose Up

-- The variants are in order of name, and a list ID has the index of its own. None of this changes but stopped_at.
CREATE TABLE covisit.saved_experiments (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dataset_id bigint NOT NULL REFERENCES covisit.datasets ON DELETE CASCADE,
    name       text COLLATE "C" NOT NULL,
    scenario   text COLLATE "C" NOT NULL, -- the one that requests name
    variants   text[] NOT NULL,
    scenarios  text[] NOT NULL, -- those of the variants
    shares     float8[] NOT NULL,
    control    text NOT NULL,
    metric     text NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    stopped_at timestamptz,
    UNIQUE (dataset_id, name)
);

-- Every purchase from this time on is in user_feedback. No impression or click of a list is earlier, so no earlier
-- purchase can count in a report. NULL: the dataset has had no such event.
ALTER TABLE covisit.event_streams ADD feedback_since timestamptz;

-- What each user adds to the two tables of totals below. The three change together with the events.
CREATE TABLE covisit.user_feedback (
    dataset_id bigint NOT NULL,
    user_id    text COLLATE "C" NOT NULL,
    record     bytea NOT NULL,
    PRIMARY KEY (dataset_id, user_id)
) WITH (fillfactor = 70, toast_tuple_target = 8160);
ALTER TABLE covisit.user_feedback ALTER record SET STORAGE EXTERNAL;

-- The users of a span of days are those of its rows whose previous_day is before the span. Days count from 1970, in UTC.
CREATE TABLE covisit.scenario_totals (
    dataset_id   bigint NOT NULL,
    day          integer NOT NULL,
    previous_day integer NOT NULL, -- the last earlier day on which these users had an impression
    users        bigint NOT NULL,
    impressions  bigint NOT NULL,
    clicks       bigint NOT NULL,
    purchases    bigint NOT NULL,
    revenue      numeric NOT NULL,
    scenario     text COLLATE "C" NOT NULL,
    PRIMARY KEY (dataset_id, scenario, day, previous_day)
) WITH (fillfactor = 70);

-- Sums over a variant's users. The squares and the product are of each user's own figures.
CREATE TABLE covisit.variant_totals (
    dataset_id               bigint NOT NULL,
    experiment_id            bigint NOT NULL REFERENCES covisit.saved_experiments ON DELETE CASCADE,
    users                    bigint NOT NULL,
    clickers                 bigint NOT NULL,
    buyers                   bigint NOT NULL,
    switchers                bigint NOT NULL, -- have also been shown another variant
    impressions              bigint NOT NULL,
    clicks                   bigint NOT NULL,
    impressions_squared      bigint NOT NULL,
    clicks_squared           bigint NOT NULL,
    clicks_times_impressions bigint NOT NULL,
    variant                  integer NOT NULL,
    revenue                  numeric NOT NULL,
    revenue_squared          numeric NOT NULL,
    PRIMARY KEY (experiment_id, variant)
) WITH (fillfactor = 50);

-- Impressions and clicks once more, by user: a row for the items of one moment. Fatigue reads it, and it tells which
-- batches hold a user's impressions.
CREATE TABLE covisit.exposures (
    dataset_id bigint NOT NULL,
    batch      bigint NOT NULL,
    time       timestamptz NOT NULL,
    clicked    boolean NOT NULL,
    user_id    text COLLATE "C" NOT NULL,
    items      text[] COLLATE "C" NOT NULL
);

INSERT INTO covisit.exposures
SELECT b.dataset_id, b.number, e.time, false, e.user_id, array_agg(e.item)
FROM covisit.impression_batches b CROSS JOIN unnest(b.users, b.items, b.times) AS e (user_id, item, time)
GROUP BY b.dataset_id, b.number, e.time, e.user_id;

CREATE INDEX ON covisit.exposures (dataset_id, user_id, time);
CREATE INDEX ON covisit.exposures (time);

CREATE VIEW covisit.scenario_reports AS
SELECT d.name AS dataset, t.scenario, date '1970-01-01' + t.day AS day,
       sum(t.users)::bigint AS users, sum(t.impressions)::bigint AS impressions, sum(t.clicks)::bigint AS clicks,
       coalesce(sum(t.clicks)::float8 / nullif(sum(t.impressions), 0), 0) AS ctr,
       sum(t.purchases)::bigint AS purchases, trim_scale(sum(t.revenue)) AS revenue
FROM covisit.datasets d
JOIN covisit.scenario_totals t ON t.dataset_id = d.id
GROUP BY d.name, t.scenario, t.day
HAVING sum(t.impressions + t.clicks + t.purchases) > 0;
COMMENT ON VIEW covisit.scenario_reports IS 'Each scenario''s impressions, clicks and credited purchases, by day in UTC.';

CREATE VIEW covisit.experiments AS
SELECT d.name AS dataset, e.name, e.scenario, e.control, e.metric, e.started_at, e.stopped_at
FROM covisit.datasets d
JOIN covisit.saved_experiments e ON e.dataset_id = d.id;
COMMENT ON VIEW covisit.experiments IS 'The experiments, running and stopped.';

CREATE VIEW covisit.experiment_reports AS
SELECT d.name AS dataset, e.name AS experiment, v.variant, v.scenario, v.share,
       coalesce(t.users, 0) AS users, coalesce(t.impressions, 0) AS impressions, coalesce(t.clicks, 0) AS clicks,
       coalesce(t.clicks::float8 / nullif(t.impressions, 0), 0) AS ctr,
       coalesce(t.buyers::float8 / nullif(t.users, 0), 0) AS conversion,
       coalesce(t.revenue::float8 / nullif(t.users, 0), 0) AS revenue_per_user
FROM covisit.datasets d
JOIN covisit.saved_experiments e ON e.dataset_id = d.id
CROSS JOIN unnest(e.variants, e.scenarios, e.shares) WITH ORDINALITY AS v (variant, scenario, share, position)
LEFT JOIN covisit.variant_totals t ON t.experiment_id = e.id AND t.variant = v.position - 1;
COMMENT ON VIEW covisit.experiment_reports IS 'The figures of each variant of each experiment.';
