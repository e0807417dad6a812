-- +goose Up

ALTER TABLE covisit.catalog_items
    -- An object of the item's properties, each of the type that the setting items.properties gives it, or NULL for none.
    -- It is json and not jsonb because it is only written and read whole, which is then several times as fast.
    ADD properties json,
    -- When the item was first uploaded. It is NULL for an item that is older than this column.
    ADD added_at timestamptz;
