-- +goose Up

-- These are as in catalog_items, under the setting texts.properties.
ALTER TABLE covisit.named_texts
    ADD properties json,
    ADD set_aside json;

CREATE OR REPLACE VIEW covisit.texts AS
SELECT d.name AS dataset, t.name, octet_length(t.content) AS bytes, t.content AS text,
       coalesce(t.properties::jsonb, '{}') AS properties
FROM covisit.datasets d
JOIN covisit.named_texts t ON t.dataset_id = d.id;

-- The tokens of all texts as of the last build, as one stream of bytes in rows. Results that were built on Spark, or
-- before this table, have none.
CREATE TABLE covisit.token_stream_parts (
    dataset_id bigint NOT NULL,
    part       integer NOT NULL,
    number     integer NOT NULL,
    bytes      bytea NOT NULL,
    PRIMARY KEY (dataset_id, part, number)
);
ALTER TABLE covisit.token_stream_parts ALTER bytes SET STORAGE EXTERNAL;

-- What is known of a restaurant apart from its dishes. It may have a row here, in restaurant_dishes, or in both.
CREATE TABLE covisit.shop_records (
    dataset_id    bigint NOT NULL,
    restaurant_id text COLLATE "C" NOT NULL,
    name          text NOT NULL,
    -- These are as in catalog_items, under the setting restaurants.properties.
    properties    json,
    set_aside     json,
    PRIMARY KEY (dataset_id, restaurant_id)
);

CREATE VIEW covisit.shops AS
SELECT d.name AS dataset, s.restaurant_id, nullif(s.name, '') AS restaurant_name,
       coalesce(s.properties::jsonb, '{}') AS properties
FROM covisit.datasets d
JOIN covisit.shop_records s ON s.dataset_id = d.id;
COMMENT ON VIEW covisit.shops IS 'Every stored shop.';

CREATE OR REPLACE VIEW covisit.top_restaurants AS
SELECT d.name AS dataset, r.rank, r.restaurant_id, coalesce(nullif(s.name, ''), nullif(r.name, '')) AS name,
       r.rating, r.dishes, r.sales, coalesce(s.properties::jsonb, '{}') AS properties
FROM covisit.datasets d
JOIN covisit.ranked_restaurants r ON r.dataset_id = d.id
LEFT JOIN covisit.shop_records s ON s.dataset_id = r.dataset_id AND s.restaurant_id = r.restaurant_id;
