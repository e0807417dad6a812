-- +goose Up

CREATE TABLE covisit.saved_scenarios (
    dataset_id bigint NOT NULL REFERENCES covisit.datasets ON DELETE CASCADE,
    name       text COLLATE "C" NOT NULL,
    definition jsonb NOT NULL,
    PRIMARY KEY (dataset_id, name)
);

-- It rises with every change to a dataset's scenarios, so that a server can tell whether those in its memory are current.
ALTER TABLE covisit.datasets ADD scenarios_version bigint NOT NULL DEFAULT 0;

CREATE VIEW covisit.scenarios AS
SELECT d.name AS dataset, s.name, s.definition
FROM covisit.datasets d
JOIN covisit.saved_scenarios s ON s.dataset_id = d.id;
COMMENT ON VIEW covisit.scenarios IS 'The saved scenarios.';
