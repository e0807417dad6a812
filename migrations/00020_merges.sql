-- +goose Up

-- Each ID that has been merged into another user. Chains are kept flat, so no into_id is a user_id too.
CREATE TABLE covisit.merged_users (
    dataset_id bigint NOT NULL REFERENCES covisit.datasets ON DELETE CASCADE,
    job_id     bigint NOT NULL, -- the job after which into_id has what was stored under user_id
    merged_at  timestamptz NOT NULL DEFAULT now(),
    moved      boolean NOT NULL DEFAULT false, -- nothing is stored under user_id any more
    awaited    boolean NOT NULL, -- a caller has asked to wait for the job
    user_id    text COLLATE "C" NOT NULL,
    into_id    text COLLATE "C" NOT NULL,
    PRIMARY KEY (dataset_id, user_id)
);
CREATE INDEX ON covisit.merged_users (into_id, dataset_id);
CREATE INDEX ON covisit.merged_users (job_id);

-- A row for each dataset that has ever had a merge. The uploads of other datasets look up no IDs.
CREATE TABLE covisit.merge_queues (
    dataset_id     bigint PRIMARY KEY REFERENCES covisit.datasets ON DELETE CASCADE,
    next_job       bigint, -- the job that has not started, and that a new merge joins
    next_merges    integer NOT NULL DEFAULT 0, -- how many have joined it
    cooldown_until timestamptz NOT NULL DEFAULT '-infinity'
) WITH (fillfactor = 50);

CREATE VIEW covisit.merges AS
SELECT d.name AS dataset, m.user_id, m.into_id AS merged_into, m.merged_at AS time, m.moved
FROM covisit.datasets d
JOIN covisit.merged_users m ON m.dataset_id = d.id;
COMMENT ON VIEW covisit.merges IS 'Each ID that has been merged, with the user whom it now counts for.';
