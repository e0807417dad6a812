-- +goose Up

ALTER TABLE covisit.models
    -- When the newest job was requested. The setting max_stale_seconds counts from then.
    ADD job_queued_at      timestamptz NOT NULL DEFAULT now(),
    -- A prompt job, which an erasure asks for, waits only in proportion to build_duration.
    ADD job_prompt         boolean NOT NULL DEFAULT false,
    -- How long a build takes under the present settings, or NULL if that is not known.
    ADD build_duration     interval,
    -- The part of the cooldown that holds even when the writes pause.
    ADD min_cooldown_until timestamptz,
    -- After a failure, only an urgent job starts before this.
    ADD backoff_until      timestamptz,

    -- The streak of recent writes that nobody waited for: when the last came, how many there were, and the longest
    -- time between two. If no other has come by writes_pause_at, the cooldown ends.
    ADD written_at         timestamptz,
    ADD streak_writes      integer NOT NULL DEFAULT 0,
    ADD streak_longest_gap interval NOT NULL DEFAULT '0',
    ADD writes_pause_at    timestamptz;

-- One row for each attempt at a build or a trial that is running. Its server deletes the row however the attempt ends,
-- so one that is left over says that the server died.
CREATE TABLE covisit.open_attempts (
    attempt    text PRIMARY KEY,
    -- What was being done, such as building one model of one dataset. Several jobs can do the same work.
    work       text NOT NULL,
    job_id     bigint NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now()
);

-- The job queue of version 1.0 rebuilt its indexes every night. When that had to wait over a minute for another
-- transaction, it left an invalid copy behind, which every change to a job then had to update.
-- +goose StatementBegin
DO $$
DECLARE
    leftover regclass;
BEGIN
    FOR leftover IN
        SELECT i.indexrelid FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
        WHERE i.indrelid = to_regclass('covisit.river_job') AND NOT i.indisvalid AND c.relname ~ '_cc(new|old)[0-9]*$'
    LOOP
        EXECUTE format('DROP INDEX %s', leftover);
    END LOOP;
END
$$;
-- +goose StatementEnd
