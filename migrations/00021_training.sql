-- +goose Up

ALTER TABLE covisit.models
    -- What the last request for a training asked for. NULL: the model is not one that is trained.
    ADD training_options jsonb,
    -- The input version that that request made.
    ADD requested_version bigint NOT NULL DEFAULT 0,
    -- Results of an earlier version than this must be replaced, however badly the new ones validate.
    ADD replace_before bigint NOT NULL DEFAULT 0;
CREATE INDEX ON covisit.models (name) WHERE training_options IS NOT NULL;

-- A trained model is only ever read whole, so each of its parts is one stream of bytes, cut into rows.
CREATE TABLE covisit.for_you_parts (
    dataset_id bigint NOT NULL,
    part       integer NOT NULL,
    number     integer NOT NULL,
    bytes      bytea NOT NULL,
    PRIMARY KEY (dataset_id, part, number)
);
ALTER TABLE covisit.for_you_parts ALTER bytes SET STORAGE EXTERNAL;
