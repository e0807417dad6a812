-- +goose Up

CREATE TABLE covisit.saved_scenarios (
    dataset_id bigint NOT NULL REFERENCES covisit.datasets ON DELETE CASCADE,
    name       text COLLATE "C" NOT NULL,
    definition jsonb NOT NULL,
    PRIMARY KEY (dataset_id, name)
);

-- A count of the changes to a dataset's scenarios, by which a server can tell whether those in its memory are current.
CREATE TABLE covisit.scenario_versions (
    dataset_id bigint PRIMARY KEY REFERENCES covisit.datasets ON DELETE CASCADE,
    version    bigint NOT NULL
);

CREATE VIEW covisit.scenarios AS
SELECT d.name AS dataset, s.name, s.definition
FROM covisit.datasets d
JOIN covisit.saved_scenarios s ON s.dataset_id = d.id;
COMMENT ON VIEW covisit.scenarios IS 'The saved scenarios.';
