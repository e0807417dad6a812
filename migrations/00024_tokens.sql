-- +goose Up

ALTER TABLE covisit.api_keys
    DROP CONSTRAINT api_keys_role_check,
    ADD CONSTRAINT api_keys_role_check CHECK (role IN ('read', 'write', 'admin', 'public'));

-- A row ends the tokens that were made before it, for one user or for a whole dataset. It outlives the dataset.
CREATE TABLE covisit.token_endings (
    -- A keyed hash of the dataset's name and the user's ID, because an erased ID must be kept nowhere.
    subject bigint PRIMARY KEY,
    -- It rises in the order of commits, and is about the time of the ending in microseconds since 1970.
    number  bigint NOT NULL
);

CREATE INDEX ON covisit.token_endings (number);
