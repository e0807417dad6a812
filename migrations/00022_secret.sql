-- +goose Up

-- One row. Every server of the database signs tokens and list IDs with keys that it derives from this.
CREATE TABLE covisit.signing_secret (secret bytea NOT NULL);

-- Without an extension, random UUIDs are Postgres's only strong random numbers. Each has 122 random bits.
INSERT INTO covisit.signing_secret
VALUES (sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())));
