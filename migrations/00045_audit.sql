-- Who changed what.

-- +goose Up

CREATE TABLE audit (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- Null for what belongs to no project: a sign-in, or a project's deletion.
    project_id   integer REFERENCES projects ON DELETE CASCADE,
    at           timestamptz NOT NULL DEFAULT clock_timestamp(),
    actor        text NOT NULL,
    action       text NOT NULL,
    -- What it was done to, such as "cluster 12", and what else there is to say. Neither holds a run's text.
    target       text NOT NULL,
    detail       text NOT NULL,
    -- The clusters and the issue whose pages show it. An entry outlasts them.
    clusters     bigint[] NOT NULL,
    repo_id      integer REFERENCES repos ON DELETE SET NULL,
    issue_number integer
);
CREATE INDEX ON audit (project_id, id);
-- Uploads outnumber all the rest.
CREATE INDEX ON audit (project_id, id) WHERE action <> 'upload';
CREATE INDEX ON audit USING gin (clusters) WHERE clusters <> '{}';
CREATE INDEX ON audit (repo_id, issue_number) WHERE repo_id IS NOT NULL;
