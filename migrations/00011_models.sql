-- +goose Up

-- The copy at the end must see the writes that commit while it waits for its lock, whatever the database's default.
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;

-- One row for each model of a dataset. A model reads one or more kinds of data, and every write to one of them
-- raises its input version. A build is owed while that differs from the built version.
CREATE TABLE covisit.models (
    dataset_id     bigint NOT NULL REFERENCES covisit.datasets ON DELETE CASCADE,
    name           text COLLATE "C" NOT NULL,
    input_version  bigint NOT NULL DEFAULT 0,

    built_version  bigint NOT NULL DEFAULT 0,
    built_at       timestamptz,
    built_settings jsonb,
    built_counts   jsonb,
    stale_since    timestamptz,

    -- The newest build job. Changes share it until it starts; after that they need another.
    job_id         bigint,
    job_started    boolean NOT NULL DEFAULT false,
    -- An urgent job does not wait for the cooldown that follows each build.
    job_urgent     boolean NOT NULL DEFAULT false,
    cooldown_until timestamptz NOT NULL DEFAULT now(),

    PRIMARY KEY (dataset_id, name)
) WITH (fillfactor = 50);

-- The two views and the function that read a build's description take it from the new table.
-- Replacing them, rather than dropping them, keeps their grants.
CREATE OR REPLACE VIEW covisit.word_pairs AS
SELECT d.name AS dataset, w.word, o.word AS neighbor, p.count,
       n / r AS relative_frequency,
       ln(n * t / (r * k)) / ln(2::float8) AS pmi,
       14 + ln(2 * n / (r + k)) / ln(2::float8) AS log_dice,
       (n - r * k / t) / sqrt(n) AS t_score,
       sign(n * t - r * k) * (
           covisit.g2_term(n, r * k / t) + covisit.g2_term(r - n, r * (t - k) / t) +
           covisit.g2_term(k - n, (t - r) * k / t) + covisit.g2_term(t - r - k + n, (t - r) * (t - k) / t)
       ) AS llr
FROM covisit.datasets d
JOIN covisit.models m ON m.dataset_id = d.id AND m.name = 'texts'
JOIN covisit.counted_words w ON w.dataset_id = d.id
CROSS JOIN unnest(covisit.unpack(w.neighbors), covisit.unpack(w.counts)) AS p (number, count)
-- OFFSET keeps this a look-up by key. Without statistics, the planner would pair every word with every other.
CROSS JOIN LATERAL (
    SELECT word, neighbor_total FROM covisit.counted_words WHERE dataset_id = d.id AND number = p.number OFFSET 0
) o
CROSS JOIN LATERAL (
    SELECT p.count::float8, w.total::float8, o.neighbor_total::float8, (m.built_counts -> 'total')::float8
) AS figures (n, r, k, t);

CREATE OR REPLACE VIEW covisit.related_items AS
SELECT d.name AS dataset, a.item, p.related, p.together,
       p.together / (a.plays::float8 * b.plays) AS relatedness,
       p.together / a.baskets::float8 AS confidence,
       p.together * (m.built_counts -> 'baskets')::float8 / (a.baskets::float8 * b.baskets) AS lift
FROM covisit.datasets d
JOIN covisit.models m ON m.dataset_id = d.id AND m.name = 'events'
JOIN covisit.related_lists a ON a.dataset_id = d.id
CROSS JOIN unnest(a.others, covisit.unpack(a.together)) AS p (related, together)
-- OFFSET keeps this a look-up by key, whatever the statistics say.
CROSS JOIN LATERAL (SELECT plays, baskets FROM covisit.related_lists WHERE dataset_id = d.id AND item = p.related OFFSET 0) b;

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION covisit.recommendations(
    dataset text, user_id text,
    max_rows integer DEFAULT 10, include_seen boolean DEFAULT false, fallback boolean DEFAULT true
) RETURNS TABLE (rank bigint, item text, score float8, source text)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
-- The planner cannot know how long the arrays are, and a nested loop over them takes minutes.
SET enable_nestloop = off SET jit = off SET work_mem = '64MB'
AS $$
WITH model AS (
    SELECT d.id, m.built_settings ->> 'preference' AS preference,
           (m.built_settings ->> 'min_rating')::float8 AS min_rating
    FROM covisit.datasets d
    JOIN covisit.models m ON m.dataset_id = d.id AND m.name = 'ratings'
    WHERE d.name = $1
), items AS NOT MATERIALIZED (
    SELECT * FROM covisit.rated_items WHERE dataset_id = (SELECT id FROM model)
), own AS (
    SELECT unnest(u.items) AS item, unnest(u.ratings) AS rating
    FROM covisit.user_ratings u
    WHERE u.dataset_id = (SELECT id FROM model) AND u.user_id = $2
), catalog AS NOT MATERIALIZED (
    SELECT * FROM covisit.catalog_items WHERE dataset_id = (SELECT id FROM model)
), in_own_categories AS (
    SELECT item FROM catalog
    WHERE categories && ARRAY(
        SELECT DISTINCT unnest(c.categories) FROM own JOIN catalog c USING (item)
        WHERE coalesce(own.rating, 1) >= coalesce((SELECT min_rating FROM model), '-infinity'))
), preferences AS (
    SELECT i.raters, i.neighbors, i.counts, i.weights,
           CASE (SELECT preference FROM model)
               WHEN 'binary' THEN 1
               WHEN 'log' THEN CASE WHEN o.rating <= -1 THEN 0 ELSE ln(1 + o.rating) END
               ELSE o.rating
           END::numeric AS preference
    FROM (SELECT own.item, coalesce(own.rating, 1) AS rating FROM own) o
    JOIN items i ON i.item = o.item
    WHERE o.rating >= coalesce((SELECT min_rating FROM model), '-infinity')
), overlap AS (
    SELECT rater, sum(preference) AS weight
    FROM (SELECT unnest(raters) AS rater, preference FROM preferences) p
    GROUP BY rater
), terms AS (
    -- The whole matrix: C·p = Aᵀ(A·p).
    SELECT a.number, overlap.weight AS term
    FROM (SELECT number, unnest(raters) AS rater FROM items) a
    JOIN overlap USING (rater)
    UNION ALL
    -- Kept neighbors.
    SELECT unnest(covisit.unpack(neighbors)), preference * unnest(coalesce(weights, covisit.unpack(counts)::float8[]))::numeric
    FROM preferences WHERE raters IS NULL
), scores AS (
    SELECT number, sum(term) AS total FROM terms GROUP BY number HAVING sum(term) > 0
)
SELECT row_number() OVER (ORDER BY s.total DESC NULLS LAST, s.total IS NULL AND k.item IS NULL,
                                   CASE WHEN s.total IS NULL THEN i.users END DESC, i.number),
       i.item, coalesce(s.total, 0)::float8,
       CASE WHEN s.total IS NOT NULL THEN 'model' WHEN k.item IS NOT NULL THEN 'category' ELSE 'popular' END
FROM items i
LEFT JOIN scores s USING (number)
LEFT JOIN in_own_categories k ON k.item = i.item
WHERE ($5 OR s.total IS NOT NULL) AND ($4 OR i.item NOT IN (SELECT own.item FROM own))
  AND i.item NOT IN (SELECT c.item FROM catalog c WHERE c.hidden)
ORDER BY 1
LIMIT $3
$$;
-- +goose StatementEnd
COMMENT ON FUNCTION covisit.recommendations IS 'A user''s recommendations from the ratings model alone, without hidden items.';

-- Each kind of data has one model of its own name, which takes over its versions, its results and its job.
-- The lock keeps a write from slipping in between the copy and the dropping of the columns.
LOCK covisit.holdings;

INSERT INTO covisit.models (
    dataset_id, name, input_version, built_version, built_at, built_settings, built_counts, stale_since,
    job_id, job_started, job_urgent, cooldown_until)
SELECT dataset_id, kind, data_version, built_version, built_at, built_settings, built_counts, stale_since,
       job_id, job_started, job_hurried, rest_until
FROM covisit.holdings;

-- A holding is left to say that a dataset has data of a kind, and how many rows.
ALTER TABLE covisit.holdings
    DROP data_version, DROP stale_since,
    DROP built_version, DROP built_at, DROP built_settings, DROP built_counts,
    DROP job_id, DROP job_started, DROP job_hurried, DROP rest_until;
