-- +goose Up

-- How far the copy of a dataset's lists has got, so that any server can tell whether an erasure has reached it.
-- A copy that was made before this migration counts as outdated until a server has checked it.
ALTER TABLE covisit.published_datasets
    -- The copy holds nothing that had been removed from this dataset by this epoch and this version of its catalog.
    ADD dataset_id      bigint NOT NULL DEFAULT 0,
    ADD epoch           bigint NOT NULL DEFAULT 0,
    ADD catalog_version bigint NOT NULL DEFAULT 0,
    -- The input version of the events that the copy was last known to hold in full, or 0.
    ADD data_version    bigint NOT NULL DEFAULT 0,
    -- When the copy was found to lack a removal. It is NULL again once a round has made one.
    ADD behind_since    timestamptz;
