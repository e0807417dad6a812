-- +goose Up

DROP INDEX covisit.catalog_items_dataset_id_version_idx;

-- A random number that an item keeps for as long as it is in the catalog. It says nothing of the item's ID.
ALTER TABLE covisit.catalog_items ADD surrogate_key bigint NOT NULL DEFAULT (random() * 2 ^ 53)::bigint;

-- Every row has a version above 0. The condition only keeps the planner from using this index to find one item, which
-- it does for a dataset that its statistics have not seen yet, and which reads the dataset's whole catalog.
CREATE INDEX catalog_items_by_version ON covisit.catalog_items (dataset_id, version) WHERE version > 0;

-- The newest removals from each catalog, by which a server drops an item without reading the catalog again.
CREATE TABLE covisit.catalog_removals (
    dataset_id    bigint NOT NULL REFERENCES covisit.datasets ON DELETE CASCADE,
    version       bigint NOT NULL,
    surrogate_key bigint NOT NULL,
    PRIMARY KEY (dataset_id, version)
);
