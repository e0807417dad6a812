-- +goose Up

ALTER TABLE covisit.rated_items
    -- How often each of the weights occurs in a row, packed; NULL if each occurs once.
    ADD repeats bytea,
    -- A hash of the row, by which a build tells that it need not write it again; NULL if it is not known.
    ADD digest  bigint;
ALTER TABLE covisit.rated_items ALTER repeats SET STORAGE EXTERNAL;

-- Returns one weight for each neighbor, from the columns weights and repeats.
-- +goose StatementBegin
CREATE FUNCTION covisit.expand(weights float8[], repeats bytea) RETURNS float8[]
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE
    times    integer[] := covisit.unpack(repeats);
    runs     float8[] := weights || '{}'::float8[]; -- A copy, or each subscript might fetch a long value again.
    expanded float8[] := '{}';
BEGIN
    IF times IS NULL THEN
        RETURN weights;
    END IF;

    FOR run IN 1 .. cardinality(times) LOOP
        FOR copy IN 1 .. times[run] LOOP
            expanded := array_append(expanded, runs[run]);
        END LOOP;
    END LOOP;
    RETURN expanded;
END
$$;
-- +goose StatementEnd

-- Replacing the view and the function, rather than dropping them, keeps their grants.
CREATE OR REPLACE VIEW covisit.item_neighbors AS
SELECT d.name AS dataset, i.item, n.rank,
       (SELECT o.item FROM covisit.rated_items o WHERE o.dataset_id = d.id AND o.number = n.number) AS neighbor,
       coalesce(n.weight, n.count) AS score
FROM covisit.datasets d
JOIN covisit.rated_items i ON i.dataset_id = d.id
CROSS JOIN unnest(covisit.unpack(i.neighbors), covisit.unpack(i.counts), covisit.expand(i.weights, i.repeats))
    WITH ORDINALITY AS n (number, count, weight, rank);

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
        WHERE coalesce(own.rating, 1) > 0 AND coalesce(own.rating, 1) >= coalesce((SELECT min_rating FROM model), '-infinity'))
), preferences AS (
    SELECT i.raters, i.neighbors, i.counts, i.weights, i.repeats,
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
    SELECT unnest(covisit.unpack(neighbors)),
           preference * unnest(coalesce(covisit.expand(weights, repeats), covisit.unpack(counts)::float8[]))::numeric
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
  AND (NOT EXISTS (SELECT FROM covisit.datasets WHERE name = $1 AND settings @> '{"items": {"only_catalog": true}}')
       OR i.item IN (SELECT c.item FROM catalog c))
ORDER BY 1
LIMIT $3
$$;
-- +goose StatementEnd
