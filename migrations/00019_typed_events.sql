-- +goose Up

-- Each of these is NULL where no event of the batch has one, so the batches that are stored need no rewriting.
-- An absent or empty type is a view, an absent value is NULL, and any other absent element is empty.
ALTER TABLE covisit.event_batches
    ADD types    text[] COLLATE "C",
    ADD amounts  float8[], -- the events' values
    ADD sessions text[] COLLATE "C",
    ADD orders   text[] COLLATE "C",
    ADD list_ids text[] COLLATE "C";
ALTER TABLE covisit.event_batches
    ALTER types SET STORAGE EXTERNAL,
    ALTER amounts SET STORAGE EXTERNAL,
    ALTER sessions SET STORAGE EXTERNAL,
    ALTER orders SET STORAGE EXTERNAL,
    ALTER list_ids SET STORAGE EXTERNAL;

-- Impressions outnumber all other events, and nothing that reads those wants them.
CREATE TABLE covisit.impression_batches (LIKE covisit.event_batches INCLUDING ALL) WITH (toast_tuple_target = 8160);

ALTER TABLE covisit.event_streams
    ADD impressions bigint NOT NULL DEFAULT 0,
    -- The last batch that user_histories includes. NULL: the dataset keeps no histories.
    ADD histories_through bigint;

-- For datasets that are trained, the events of event_batches once more, by user. A commit adds a row for each of
-- its users, and now and then joins a user's rows into one.
CREATE TABLE covisit.user_histories (
    dataset_id bigint NOT NULL,
    batch      bigint NOT NULL, -- orders a user's rows
    user_id    text COLLATE "C" NOT NULL,
    events     bytea NOT NULL, -- packed
    PRIMARY KEY (dataset_id, user_id, batch)
) WITH (toast_tuple_target = 8160);
ALTER TABLE covisit.user_histories ALTER events SET STORAGE EXTERNAL;

CREATE OR REPLACE VIEW covisit.events AS
SELECT d.name AS dataset, e.user_id, e.item, e.time, nullif(e.id, '') AS id,
       coalesce(nullif(e.type, ''), 'view') AS type, e.value,
       nullif(e.session, '') AS session, nullif(e.order_id, '') AS order_id, nullif(e.list_id, '') AS list_id
FROM covisit.datasets d
JOIN covisit.event_batches b ON b.dataset_id = d.id
CROSS JOIN unnest(b.users, b.items, b.times, b.ids, b.types, b.amounts, b.sessions, b.orders, b.list_ids)
    AS e (user_id, item, time, id, type, value, session, order_id, list_id);
COMMENT ON VIEW covisit.events IS 'Every stored event, but for impressions.';

CREATE VIEW covisit.impressions AS
SELECT d.name AS dataset, e.user_id, e.item, e.time, nullif(e.id, '') AS id,
       e.type, e.value,
       nullif(e.session, '') AS session, nullif(e.order_id, '') AS order_id, nullif(e.list_id, '') AS list_id
FROM covisit.datasets d
JOIN covisit.impression_batches b ON b.dataset_id = d.id
CROSS JOIN unnest(b.users, b.items, b.times, b.ids, b.types, b.amounts, b.sessions, b.orders, b.list_ids)
    AS e (user_id, item, time, id, type, value, session, order_id, list_id);
COMMENT ON VIEW covisit.impressions IS 'Every stored event of the type impression.';
