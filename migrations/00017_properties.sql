-- +goose Up

ALTER TABLE covisit.catalog_items
    -- An object of the item's properties, each of the type that the setting items.properties gives it, or NULL for none.
    -- It is json and not jsonb because it is only written and read whole, which is then several times as fast.
    ADD properties json,
    -- An object of texts that are not in use, or NULL for none: cells that did not fit their property's type, and values
    -- as they were before it was changed or removed. A change of type starts from these, so that it loses nothing.
    ADD set_aside json,
    -- When the item was first uploaded. It is NULL for an item that is older than this column.
    ADD added_at timestamptz;

CREATE OR REPLACE VIEW covisit.items AS
SELECT d.name AS dataset, c.item, nullif(c.title, '') AS title, c.categories, c.hidden,
       coalesce(c.properties::jsonb, '{}') AS properties
FROM covisit.datasets d
JOIN covisit.catalog_items c ON c.dataset_id = d.id;
